/* How a task is cut into tiles, one for each group. */
#ifndef REDUCE_TILES_H
#define REDUCE_TILES_H

#include "algorithms/reduce/reduce.h"
#include "base/numbers.h"

enum { REDUCE_MOST_TILES = 1 << 30 };

/* The names are those of teams.cl. All are zero for the other kernels. */
typedef struct {
    int down, vector, item_sums, item_batch;
    int64_t steps;
} reduce_teams;

typedef struct {
    const char *file, *kernel;
    bool for_gpu;
    /* The block as the kernels see it: a sum of neighbouring values is one row or one column. */
    int64_t origin, rows, cols, pitch;
    int64_t tile_rows, tile_cols, row_tiles, col_tiles;
    int64_t parts; /* the tiles that one sum spans */
    int group_size;
    reduce_teams teams;
    int64_t depth; /* the most roundings that a value passes through, where additions round */
} reduce_shape;

static inline void reduce_count_tiles(int op, reduce_shape *shape) {
    shape->row_tiles = gb_ceil_div(shape->rows, shape->tile_rows);
    shape->col_tiles = gb_ceil_div(shape->cols, shape->tile_cols);
    shape->parts =
        (op == OP_ROWWISE ? 1 : shape->row_tiles) * (op == OP_COLWISE ? 1 : shape->col_tiles);
}

static inline int64_t reduce_sums_in_tile(int op, const reduce_shape *shape) {
    return op == OP_ROWWISE ? shape->tile_rows : op == OP_COLWISE ? shape->tile_cols : 1;
}

/* Of a binary tree. */
static inline int reduce_levels_of(int64_t leaves) {
    return 64 - leading_zeros(leaves - 1);
}

static inline int reduce_fitting_group_size(const gb_setup *setup, int wanted) {
    while (wanted > gb_device_about(setup->device)->max_group_size)
        wanted /= 2;
    return wanted;
}

#endif
