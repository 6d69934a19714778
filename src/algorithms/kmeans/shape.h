/* How the work is cut up on a device. No shape changes an exact result. */
#ifndef KMEANS_SHAPE_H
#define KMEANS_SHAPE_H

#include <gpubench/algorithm.h>

#include "kmeans/cpu/kernels.h"

typedef struct {
    bool for_gpu, held;
    int group_size, item_points, replicas; /* as kernels/kmeans/tile.h describes them */
    int64_t tile;                          /* a span is a multiple of this */
    int64_t longest_span;                  /* more would overflow a cell */
    int64_t chosen_span;                   /* by the user, or 0 */
    int64_t shortest_span;                 /* less would be outweighed by merging the table */
    int64_t groups_wanted;
} kmeans_shape;

/* False on a CPU, which computes on the points where they lie. */
bool kmeans_wants_gpu_shape(const gb_setup *setup);

kmeans_shape kmeans_choose_shape(const gb_setup *setup, const kmeans_constants *constants);

/* How many of count points each group takes. */
int64_t kmeans_span(const kmeans_shape *shape, int64_t count);

#endif
