/* The filter can add up the points that change their cluster by itself. With REPLICAS a group has a
 * table of sums, and in the first iteration, when all points move, they are still in cache.
 * Without, they go straight to the global sums, which pays while they are few. */
#ifndef KMEANS_STAGED_MOVES_H
#define KMEANS_STAGED_MOVES_H

#include "kmeans/staged/sharing.h"

#define MAY_ADD (ORDERED_ITERATIONS < ALL_ITERATIONS)
#define MOVERS (SHARERS < GROUP_SIZE ? SHARERS : GROUP_SIZE)
#define SIDE_BY_SIDE (GROUP_SIZE / MOVERS)
#define MOVES_IN_FLIGHT ((512 / REAL_BITS + ITEM_FEATURES - 1) / ITEM_FEATURES)

typedef struct {
    u32 row;
    int from, to; /* the first may be NO_CLUSTER */
} move;

FUNCTION bool adds_moves(i64 iteration) {
    return ORDERED_ITERATIONS == 0 ? true : MAY_ADD ? iteration >= ORDERED_ITERATIONS : false;
}

FUNCTION bool leaves(move point) {
    return KEEPS_SUMS ? point.from != NO_CLUSTER : false;
}

FUNCTION void count_moves(count_table table, LOCAL const move *moves, int count) {
    for (int at = ITEM; at < count; at += GROUP_SIZE) {
        add_count(table, moves[at].to, 1);
        if (leaves(moves[at]))
            add_count(table, moves[at].from, -1);
    }
}

/* False if some value needs add_leftovers. */
FUNCTION bool add_move(sum_table table, move point, int feature, const real *units,
                       const real *values) {
    cell parts[ITEM_FEATURES][VALUE_CELLS];
    bool all_fit = true;
    UNROLL
    for (int j = 0; j < ITEM_FEATURES; j++)
        all_fit &= split_value(values[j], units[j], parts[j]);
    UNROLL
    for (int sign = 1; sign >= -1; sign -= 2) {
        if (sign < 0 && !leaves(point))
            break;
        UNROLL
        for (int j = 0; j < ITEM_FEATURES; j++)
            if (has_feature(feature, j))
                add_cells(table, sign > 0 ? point.to : point.from, feature + j * SHARERS, sign,
                          parts[j]);
    }
    return all_fit;
}

FUNCTION void move_leftovers(sum_table table, GLOBAL const real *points, move point, int feature) {
    GLOBAL const real *row = points + (i64)point.row * FEATURES;
    add_leftovers(table.sums, table.units, point.to, row, 1, feature, FEATURES, SHARERS);
    if (leaves(point))
        add_leftovers(table.sums, table.units, point.from, row, -1, feature, FEATURES, SHARERS);
}

FUNCTION void add_share(sum_table table, GLOBAL const real *points, LOCAL const move *moves,
                        int count, int feature) {
    real units[ITEM_FEATURES];
    load_share(table.units, feature, units);

#pragma unroll 1
    for (int first = ITEM / MOVERS; first < count; first += MOVES_IN_FLIGHT * SIDE_BY_SIDE) {
        real values[MOVES_IN_FLIGHT][ITEM_FEATURES];
        UNROLL
        for (int m = 0; m < MOVES_IN_FLIGHT; m++) {
            u32 row = moves[min(first + m * SIDE_BY_SIDE, count - 1)].row;
            load_share(points + (i64)row * FEATURES, feature, values[m]);
        }
        u32 misfits = 0;
        UNROLL
        for (int m = 0; m < MOVES_IN_FLIGHT; m++)
            if (first + m * SIDE_BY_SIDE < count &&
                !add_move(table, moves[first + m * SIDE_BY_SIDE], feature, units, values[m]))
                misfits |= 1U << m;
#pragma unroll 1
        for (int at = first; misfits; misfits >>= 1, at += SIDE_BY_SIDE)
            if (misfits & 1)
                move_leftovers(table, points, moves[at], feature);
    }
}

FUNCTION void add_moves(sum_table table, GLOBAL const real *points, LOCAL const move *moves,
                        int count) {
    if (ITEM / MOVERS >= min(count, SIDE_BY_SIDE))
        return;
#pragma unroll 1
    for (int first = 0; first < SHARERS; first += MOVERS)
        if (first + ITEM % MOVERS < SHARERS)
            add_share(table, points, moves, count, first + ITEM % MOVERS);
}

#endif
