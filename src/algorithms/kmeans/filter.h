/* The host's side of the filter in kernels/kmeans/staged: its shape, and its frame. */
#ifndef KMEANS_FILTER_H
#define KMEANS_FILTER_H

#include <gpubench/algorithm.h>

#include "kmeans/cpu/kernels.h"

enum { KMEANS_FIRST_TENSOR_GPU = 80 }; /* the compute capability that brought mma.m16n8k16 */

/* As kernels/kmeans/staged/stage.h describes them. */
typedef struct {
    int group_size, item_points, depth, resident;
    int legs, leg_steps, stored_steps, chunk_clusters, band_clusters, ring_slots;
    bool tensor, keeps_halves, has_table;
    int64_t groups; /* no fewer than can run at once */
} kmeans_filter;

typedef struct {
    const gb_device_info *device;
    const kmeans_constants *is;
    int real_bytes;
    int64_t points;       /* in the largest batch */
    int64_t table, local; /* the bytes of a table of sums, and the most in a portable group */
    int group_size, item_points; /* as the user wishes, or 0 */
} kmeans_filter_task;

/* It leaves keeps_halves false. */
kmeans_filter kmeans_fit_filter(kmeans_filter_task task);

/* Of that many rows of stored halves. */
size_t kmeans_halves_bytes(const kmeans_filter *filter, int64_t rows);

/* Whether many of the first centroids are too close together for half precision to tell apart. */
bool kmeans_is_crowded(const gb_array *points, const gb_array *start);

/* Fills a zeroed vector of the points' type, as kernels/kmeans/staged/layout.h lays it out. */
void kmeans_choose_frame(const gb_array *points, const gb_array *frame);

#endif
