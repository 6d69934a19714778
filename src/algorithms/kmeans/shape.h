/* How the work is cut up on a device. No shape changes an exact result. */
#ifndef KMEANS_SHAPE_H
#define KMEANS_SHAPE_H

#include <gpubench/algorithm.h>

#include "algorithms/kmeans/filter.h"
#include "kmeans/staged/layout.h"

typedef enum { KMEANS_ONE_PASS, KMEANS_THREE_STAGE, KMEANS_TILED, KMEANS_FILTERED } kmeans_method;

/* As kernels/kmeans/staged/strips.h describes them. */
typedef struct {
    int features, sharers, group_size;
    int64_t parts, groups;
} kmeans_strips;

typedef struct {
    kmeans_method method;
    bool for_gpu, held;
    int group_size, item_points, replicas; /* as kernels/kmeans/tile.h describes them */
    int64_t tile;                          /* a span is a multiple of this */
    int64_t longest_span;                  /* more would overflow a cell */
    int64_t chosen_span;                   /* by the user, or 0 */
    int64_t shortest_span;                 /* less would be outweighed by merging the table */
    int64_t groups_wanted;

    int update_size, centroid_items; /* as kernels/kmeans/centroid.h describes them */

    /* As kernels/kmeans/staged/stage.h describes them. */
    int team, depth, sharers, run;
    int ordered_iterations, order_size, ordered_span, bins, window;
    kmeans_filter filter;   /* all zero for other methods */
    kmeans_slicing slicing; /* all zero without one */
    kmeans_strips strips;   /* all zero where the points are ordered, if at all */
} kmeans_shape;

typedef struct {
    const gb_setup *setup;
    const kmeans_constants *is;
    bool is_three_stage;
    int64_t largest_batch; /* in points */
    double batch_bytes;    /* of the points and labels on the device */
} kmeans_task;

/* False on a CPU, which computes on the points where they lie. */
bool kmeans_wants_gpu_shape(const gb_setup *setup);

/* GB_UNSUPPORTED if the settings ask for a method that cannot serve. */
gb_status kmeans_choose_shape(kmeans_task task, kmeans_shape *shape);

static inline bool kmeans_is_staged(const kmeans_shape *shape) {
    return shape->method == KMEANS_TILED || shape->method == KMEANS_FILTERED;
}

/* For each point of a staged batch. One that moves is listed where it leaves, too. */
static inline size_t kmeans_list_bytes(const kmeans_constants *is) {
    return (is->keeps_sums ? 2 : 1) * sizeof(entry);
}

/* The places for packed centroids, with their padding. */
int64_t kmeans_packed_clusters(const kmeans_shape *shape, const kmeans_constants *is);

/* How many of count points each group takes. */
int64_t kmeans_span(const kmeans_shape *shape, int64_t count);

/* How many blocks of the filter share out count points. */
int64_t kmeans_filter_blocks(const kmeans_shape *shape, int64_t count);

#endif
