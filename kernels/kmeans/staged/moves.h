/* With REPLICAS, a group of the filter has a table of sums, and adds up the points that change
 * their cluster. In the first iteration that is all of them, and they are still in cache. */
#ifndef KMEANS_STAGED_MOVES_H
#define KMEANS_STAGED_MOVES_H

#include "kmeans/staged/sharing.h"

#define SIDE_BY_SIDE (GROUP_SIZE / SHARERS)
#define MOVES_IN_FLIGHT ((512 / REAL_BITS + ITEM_FEATURES - 1) / ITEM_FEATURES)

typedef struct {
    u32 row;
    int from, to; /* the first may be NO_CLUSTER */
} move;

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

FUNCTION void add_move(sum_table table, GLOBAL const real *points, move point, const real *units,
                       const real *values) {
    int feature = ITEM % SHARERS;
    cell parts[ITEM_FEATURES][VALUE_CELLS];
    bool all_fit = true;
    UNROLL
    for (int j = 0; j < ITEM_FEATURES; j++)
        all_fit &= split_value(values[j], units[j], parts[j]);
    UNROLL
    for (int sign = 1; sign >= -1; sign -= 2) {
        if (sign < 0 && !leaves(point))
            break;
        int cluster = sign > 0 ? point.to : point.from;
        UNROLL
        for (int i = 0; i < ITEM_FEATURES * VALUE_CELLS; i++) {
            int j = i / VALUE_CELLS, digit = i % VALUE_CELLS;
            if (has_feature(feature, j))
                add_cell(table, cluster, digit, feature + j * SHARERS, sign * parts[j][digit]);
        }
        if (!all_fit)
            add_leftovers(table.sums, table.units, cluster, points + (i64)point.row * FEATURES,
                          sign, feature, FEATURES, SHARERS);
    }
}

FUNCTION void add_moves(sum_table table, GLOBAL const real *points, LOCAL const move *moves,
                        int count) {
    int feature = ITEM % SHARERS, first = ITEM / SHARERS;
    if (first >= min(count, SIDE_BY_SIDE))
        return;
    real units[ITEM_FEATURES];
    load_share(table.units, feature, units);

#pragma unroll 1
    for (; first < count; first += MOVES_IN_FLIGHT * SIDE_BY_SIDE) {
        real values[MOVES_IN_FLIGHT][ITEM_FEATURES];
        UNROLL
        for (int m = 0; m < MOVES_IN_FLIGHT; m++) {
            u32 row = moves[min(first + m * SIDE_BY_SIDE, count - 1)].row;
            load_share(points + (i64)row * FEATURES, feature, values[m]);
        }
        UNROLL
        for (int m = 0; m < MOVES_IN_FLIGHT; m++)
            if (first + m * SIDE_BY_SIDE < count)
                add_move(table, points, moves[first + m * SIDE_BY_SIDE], units, values[m]);
    }
}

#endif
