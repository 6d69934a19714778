/* The filter can add up the points that change their cluster by itself. With REPLICAS they go to
 * the table of common.h, and in the first iteration, when all points move, short ones are still in
 * cache. Without, they go straight to the global sums, which pays while they are few. */
#ifndef KMEANS_STAGED_MOVES_H
#define KMEANS_STAGED_MOVES_H

#include "kmeans/staged/common.h"
#include "kmeans/staged/sharing.h"

#define MAY_ADD (ORDERED_ITERATIONS < ALL_ITERATIONS)
#define MOVERS (SHARERS < GROUP_SIZE ? SHARERS : GROUP_SIZE)
#define SIDE_BY_SIDE (GROUP_SIZE / MOVERS)
#define MOVES_IN_FLIGHT ((512 / REAL_BITS + ITEM_FEATURES - 1) / ITEM_FEATURES)

FUNCTION bool adds_moves(i64 iteration) {
    return ORDERED_ITERATIONS == 0 ? true : MAY_ADD ? iteration >= ORDERED_ITERATIONS : false;
}

/* False, having added nothing, if some value has no digits. Zeros past the last feature go to other
 * cells. */
FUNCTION bool add_move(sum_table table, move point, int feature, const splitter *splitters,
                       const real *values) {
    cell parts[ITEM_FEATURES][VALUE_CELLS];
    bool all_fit = true;
    UNROLL
    for (int j = 0; j < ITEM_FEATURES; j++) {
#if EXACT
        all_fit &= split_by(values[j], splitters[j], parts[j]);
#else
        parts[j][0] = values[j];
#endif
    }
    if (!all_fit)
        return false;
    UNROLL
    for (int sign = 1; sign >= -1; sign -= 2) {
        if (sign < 0 && !leaves(point))
            break;
        sum_table own = table_from(table, sign > 0 ? point.to : point.from, feature);
        UNROLL
        for (int j = 0; j < ITEM_FEATURES; j++)
            if (EXACT || has_feature(feature, j))
                add_cells(own, 0, j * SHARERS, sign, parts[j]);
    }
    return true;
}

FUNCTION void move_widely(sum_table table, GLOBAL const real *points, move point, int feature) {
    GLOBAL const real *row = points + (i64)point.row * FEATURES;
#pragma unroll 1
    for (int sign = leaves(point) ? -1 : 1; sign <= 1; sign += 2)
        add_widely(table.sums, table.units, sign > 0 ? point.to : point.from, row, sign, feature,
                   FEATURES, SHARERS);
}

/* Or the compiler finds it anew for each move, from a special register. */
FUNCTION LOCAL cell *held_address(LOCAL cell *cells) {
#if defined(__CUDACC__) && REPLICAS
    u32 address = (u32)__cvta_generic_to_shared(cells);
    asm volatile("mov.u32 %0, %0;" : "+r"(address));
    cells = (cell *)__cvta_shared_to_generic(address);
#endif
    return cells;
}

FUNCTION void add_share(sum_table table, GLOBAL const real *points, LOCAL const move *moves,
                        int count, int feature) {
    splitter splitters[ITEM_FEATURES];
    UNROLL
    for (int j = 0; j < ITEM_FEATURES; j++)
        splitters[j] = splitter_of(table.units[min(feature + j * SHARERS, FEATURES - 1)]);
    table.cells = held_address(table.cells);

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
                !add_move(table, moves[first + m * SIDE_BY_SIDE], feature, splitters, values[m]))
                misfits |= 1U << m;
#pragma unroll 1
        for (; misfits; misfits &= misfits - 1)
            move_widely(table, points, moves[first + lowest_one(misfits) * SIDE_BY_SIDE], feature);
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
