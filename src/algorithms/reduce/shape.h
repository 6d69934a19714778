/* How a task is cut into tiles, one for each group. */
#ifndef REDUCE_SHAPE_H
#define REDUCE_SHAPE_H

#include "algorithms/reduce/reduce.h"

typedef struct {
    const char *file, *kernel;
    bool for_gpu;
    /* The block as the kernels see it: a sum of neighbouring values is one row or one column. */
    int64_t origin, rows, cols, pitch;
    int64_t tile_rows, tile_cols, row_tiles, col_tiles;
    int group_size;
    int down, vector; /* of teams.cl; 0 for the other kernels */
    bool shares_sums; /* a sum spans several tiles */
    int64_t depth;    /* the most roundings that a value passes through, where additions round */
} reduce_shape;

reduce_shape reduce_tiled_shape(const gb_setup *setup, const reduce_task *task);
reduce_shape reduce_naive_shape(const gb_setup *setup, const reduce_task *task);

#endif
