/* A launch's arguments, and the tile of the matrix that falls to each group. */
#ifndef REDUCE_JOB_H
#define REDUCE_JOB_H

#include "reduce/element.h"

/* The block is column-major, starts at matrix[origin], and has its columns `pitch` apart. */
#define JOB_ARGUMENTS                                                                              \
    GLOBAL const element *RESTRICT matrix, GLOBAL i64 *limbs, GLOBAL result *RESTRICT sums,        \
        i64 origin, i64 rows, i64 cols, i64 pitch, i64 tile_rows, i64 tile_cols, i64 row_tiles,    \
        i64 shared_sums, i64 op, i64 no_diag

#define JOB_FROM_ARGUMENTS(op, no_diag)                                                            \
    {                                                                                              \
        matrix + origin, limbs, sums, rows, cols, pitch, tile_rows, tile_cols, row_tiles,          \
            shared_sums, (int)(op), (int)(no_diag)                                                 \
    }

typedef struct {
    GLOBAL const element *block;
    GLOBAL i64 *limbs; /* limb i of sum j is limbs[i * shared_sums + j] */
    GLOBAL result *sums;
    i64 rows, cols, pitch;
    i64 tile_rows, tile_cols, row_tiles;
    i64 shared_sums; /* 0 when each sum lies within one tile, and otherwise the count of sums */
    int op, no_diag;
} job;

typedef struct {
    i64 row, row_end, col, col_end;
} region;

FUNCTION region tile_of(const job *j, i64 group) {
    /* There are fewer than 2^31 groups, and a GPU divides 64 bits slowly. */
    i64 across = (u32)group / (u32)j->row_tiles, down = group - across * j->row_tiles;
    region tile = {down * j->tile_rows, least((down + 1) * j->tile_rows, j->rows),
                   across * j->tile_cols, least((across + 1) * j->tile_cols, j->cols)};
    if (j->op == OP_SYMMETRIC) {
        /* The longest columns go first, so that the last groups to start are short. */
        i64 end = j->cols - tile.col;
        tile.col = j->cols - tile.col_end;
        tile.col_end = end;
    }
    return tile;
}

/* The part of a tile that belongs to one sum. */
FUNCTION region region_of_sum(const job *j, region tile, i64 sum) {
    if (j->op == OP_COLWISE) {
        tile.col = sum;
        tile.col_end = sum + 1;
    } else if (j->op == OP_ROWWISE) {
        tile.row = sum;
        tile.row_end = sum + 1;
    }
    return tile;
}

/* How often an element counts. */
FUNCTION int weight_at(const job *j, i64 row, i64 col) {
    if (row == col)
        return !j->no_diag;
    return j->op != OP_SYMMETRIC ? 1 : row < col ? 2 : 0;
}

#endif
