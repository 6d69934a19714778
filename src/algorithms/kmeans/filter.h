/* The host's side of the filter in kernels/kmeans/staged: its shape, and its frame. */
#ifndef KMEANS_FILTER_H
#define KMEANS_FILTER_H

#include <gpubench/algorithm.h>

#include "kmeans/cpu/kernels.h"

enum {
    KMEANS_FIRST_TENSOR_GPU = 80, /* the compute capability that brought mma.m16n8k16 */
    KMEANS_HOPPER = 90,
    KMEANS_FEW_CLUSTERS = 64,      /* an item ranks their scores as one band */
    KMEANS_LONG_POINT_BYTES = 768, /* the filter's tiles of these outgrow the caches */
};

/* As kernels/kmeans/staged/sliced.h describes them. */
typedef struct {
    int gangs, lane_features, group_size;
    int64_t groups;
} kmeans_slicing;

/* As kernels/kmeans/staged/stage.h describes them. */
typedef struct {
    int group_size, item_points, depth, block_groups, resident;
    int legs, leg_steps, stored_steps, chunk_clusters, band_clusters, ring_slots;
    bool tensor, keeps_halves, pairwise, has_table;
    int64_t resident_blocks; /* about as many as run at once */
    int64_t blocks;          /* no fewer than can run at once */
} kmeans_filter;

typedef struct {
    const gb_device_info *device;
    const kmeans_constants *is;
    int real_bytes;
    int64_t points;       /* in the largest batch */
    int64_t table, local; /* the bytes of a table of sums, and the most in a portable group */
    int group_size, item_points; /* as the user wishes, or 0 */
} kmeans_filter_task;

/* Without a table: for about how many iterations it pays to add up the moves in another pass. */
double kmeans_iterations_worth_ordering(const kmeans_constants *is, int64_t points);

/* It leaves keeps_halves and pairwise false. */
kmeans_filter kmeans_fit_filter(kmeans_filter_task task);

/* Without gangs if the sliced pass cannot serve, or with `must_pay` if it would be no faster. */
kmeans_slicing kmeans_fit_slicing(kmeans_filter_task task, const kmeans_filter *filter,
                                  bool must_pay);

/* Of a group. Hopper's own instructions come with 227 KiB. */
int64_t kmeans_most_local_bytes(const gb_device_info *device, int64_t portable);

/* Of that many rows of stored halves. */
size_t kmeans_halves_bytes(const kmeans_filter *filter, int64_t rows);

/* Whether many of the first centroids are too close together for half precision to tell apart. */
bool kmeans_is_crowded(const gb_array *points, const gb_array *start);

/* Fills a zeroed vector of the points' type, as kernels/kmeans/staged/layout.h lays it out. */
void kmeans_choose_frame(const gb_array *points, const gb_array *frame);

#endif
