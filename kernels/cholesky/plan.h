/* What the host's analysis hands to the kernels of the multifrontal Cholesky solver. */
#ifndef CHOLESKY_PLAN_H
#define CHOLESKY_PLAN_H

#include "portable.h"

enum {
    CHOLESKY_GROUP = 256,
    CHOLESKY_LANES = 8, /* columns are padded to whole vectors of so many rows */
    CHOLESKY_ASSEMBLED_COLUMNS = 48,
    CHOLESKY_GROUP_STEP = 24,
    CHOLESKY_GROUP_TILE = 64,
};

/* The lower triangle of a dense matrix, by columns. Its first columns are the pivots' and stay as
 * a panel of L. The rest are the update, which its parent adds up. Row `side` is the right-hand
 * side, so that factoring also substitutes forwards. */
typedef struct {
    i64 panel, update;   /* where they start in their buffers */
    int pivots, side;    /* in scalars */
    int height, skipped; /* of a panel's column, and the rows that an update's lacks */
    int rows;            /* where its vertices start among the plan's rows and places */
    int first_entry, end_entry, first_child, end_child, padding;
} cholesky_front;

/* A block of the matrix below the diagonal, which a factor's end names as 2 * factor + end. */
typedef struct {
    int row_end;
    int row, column; /* in blocks of the front. The row is -1 if another entry leads here */
    int next;        /* the entry of a parallel factor, or -1 */
} cholesky_entry;

/* Operation 0 assembles a front. Then odd ones factor some pivots, and even ones update later
 * columns. An operation's parts can run at the same time. */
enum { CHOLESKY_ALL = -1 };

typedef struct {
    int first_front, end_front; /* fronts are in postorder, so this can be a subtree */
    int operation, part;        /* both may be CHOLESKY_ALL */
} cholesky_job;

/* Its arrays follow it, at these bytes from its start. */
typedef struct {
    i64 fronts;   /* cholesky_front */
    i64 children; /* a copy of each front that has a parent, by parent */
    i64 rows;     /* for each block row of each front, its vertex; and one more */
    i64 places;   /* the same rows' places in the parent */
    i64 entries, jobs;
    i64 launches; /* each one's first job: those that factor, then those that substitute */
    int launch_counts[2], vertices, padding;
} cholesky_plan;

/* The system has each vertex's diagonal block and right-hand side, which the solution replaces.
 * Each factor's block follows, with its first end's rows. Blocks are dense, by rows. */
FUNCTION i64 cholesky_diagonal_at(int block_side, i64 vertex) {
    return vertex * block_side * (block_side + 1);
}

FUNCTION i64 cholesky_vector_at(int block_side, i64 vertex) {
    return cholesky_diagonal_at(block_side, vertex + 1) - block_side;
}

FUNCTION i64 cholesky_factor_at(int block_side, i64 vertices, i64 factor) {
    return cholesky_diagonal_at(block_side, vertices) + factor * block_side * block_side;
}

/* ---- Cutting a front into parts, which changes no bits ---- */

FUNCTION int cholesky_least(int a, int b) {
    return a < b ? a : b;
}

FUNCTION int cholesky_parts_of(int count, int size) {
    return (count + size - 1) / size;
}

/* The pivots of one operation. */
FUNCTION int cholesky_step(bool is_serial) {
    return is_serial ? 96 : CHOLESKY_GROUP_STEP;
}

FUNCTION int cholesky_operations(cholesky_front front, bool is_serial) {
    return 1 + 2 * cholesky_parts_of(front.pivots, cholesky_step(is_serial));
}

/* The product of some pivots' columns, to be taken from a rectangle of the front. */
typedef struct {
    int first_pivot, end_pivot, first_column, end_column, first_row, end_row;
} cholesky_tile;

/* After 2^k times an odd number of steps, the last 2^k update the next 2^k, as in a recursive
 * factorisation. So most products are deep. The front's update takes all pivots at the end. */
FUNCTION cholesky_tile cholesky_updated(cholesky_front front, int operation, bool is_serial) {
    int steps = operation / 2, step = cholesky_step(is_serial);
    int done = cholesky_least(steps * step, front.pivots), depth = (steps & -steps) * step;
    bool is_last = done == front.pivots;
    cholesky_tile all = {is_last ? 0 : done - depth,
                         done,
                         done,
                         is_last ? front.side : cholesky_least(done + depth, front.pivots),
                         done,
                         front.side + 1};
    return all;
}

FUNCTION int cholesky_tile_columns(bool is_serial) {
    return is_serial ? 96 : CHOLESKY_GROUP_TILE;
}

FUNCTION int cholesky_tile_rows(bool is_serial) {
    return is_serial ? 384 : CHOLESKY_GROUP_TILE;
}

FUNCTION int cholesky_first_row(int column, bool is_serial) {
    return is_serial ? column / CHOLESKY_LANES * CHOLESKY_LANES : column;
}

FUNCTION int cholesky_tiles_across(cholesky_tile all, bool is_serial) {
    return cholesky_parts_of(all.end_column - all.first_column, cholesky_tile_columns(is_serial));
}

/* Tiles start at the diagonal, so the last ones of later columns are empty. */
FUNCTION cholesky_tile cholesky_part(cholesky_tile all, int part, bool is_serial) {
    int across = cholesky_tiles_across(all, is_serial);
    all.first_column += part % across * cholesky_tile_columns(is_serial);
    all.end_column =
        cholesky_least(all.first_column + cholesky_tile_columns(is_serial), all.end_column);
    all.first_row = cholesky_first_row(all.first_column, is_serial) +
                    part / across * cholesky_tile_rows(is_serial);
    all.end_row = cholesky_least(all.first_row + cholesky_tile_rows(is_serial), all.end_row);
    return all;
}

FUNCTION int cholesky_parts(cholesky_front front, int operation, bool is_serial) {
    if (operation == 0)
        return cholesky_parts_of(front.side, CHOLESKY_ASSEMBLED_COLUMNS);
    cholesky_tile all = cholesky_updated(front, operation + operation % 2, is_serial);
    int rows = all.end_row - cholesky_first_row(all.first_row, is_serial);
    if (operation % 2)
        return is_serial ? 1 : cholesky_parts_of(rows, CHOLESKY_GROUP - CHOLESKY_GROUP_STEP);
    return cholesky_tiles_across(all, is_serial) *
           cholesky_parts_of(rows, cholesky_tile_rows(is_serial));
}

#endif
