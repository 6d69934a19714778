/* One table of sums in local memory, for several groups that never wait for each other.
 *
 * Each group counts how often it uses a cluster's cells. When that reaches its limit, the cluster
 * is due: the group takes what the cells hold to the global sums before it adds more. So a cell
 * never has more from one group than the limit and two batches. */
#ifndef KMEANS_STAGED_COMMON_H
#define KMEANS_STAGED_COMMON_H

#include "kmeans/staged/stage.h"
#include "kmeans/table.h"

#define USE_LIMIT(groups, batch)                                                                   \
    (EXACT ? CELL_CAPACITY / (groups)-2 * (batch) : FLOAT_CHAIN - (batch))

typedef struct {
    int uses[TABLE_TALLIES];
    u16 due[TABLE_TALLIES]; /* a ring */
    u32 dues;               /* since the group began */
} usage;

FUNCTION void clear_usage(LOCAL usage *self, int item, int items) {
    for (int j = item; j < TABLE_TALLIES; j += items)
        self->uses[j] = 0;
    if (item == 0)
        self->dues = 0;
}

FUNCTION void count_use(LOCAL usage *self, count_table counts, int cluster, int sign, int limit) {
    add_count(counts, cluster, sign);
    if (REPLICAS && local_add_i32(self->uses + cluster, 1) == limit - 1)
        self->due[local_add_i32(&self->dues, 1) % CLUSTERS] = (u16)cluster;
}

/* The table as if it began at a cluster's feature, so that the others are constant offsets. */
FUNCTION sum_table table_from(sum_table table, int cluster, int feature) {
    table.cells += feature;
    table.cells += REPLICAS ? cluster * ROW_CELLS : 0;
    table.sums += (i64)cluster * LIMBS * FEATURES + feature;
    return table;
}

/* In CUDA even a call that is never made slows the filter by up to a tenth. */
#if defined(__CUDACC__)
#define SELDOM_FUNCTION FUNCTION
#else
#define SELDOM_FUNCTION OUT_OF_LINE RARE_FUNCTION
#endif

/* Adds sign * point straight to the global sums, in every step-th feature from first to end. */
SELDOM_FUNCTION void add_widely(GLOBAL total *sums, GLOBAL const real *units, i64 cluster,
                                GLOBAL const real *point, int sign, int first, int end, int step) {
#if EXACT
#pragma unroll 1
    for (int f = first; f < end; f += step)
        wide_add(wide_sum_at(sums + cluster * LIMBS * FEATURES + f, FEATURES, units[f], UNIT_LIMB),
                 (real)sign * point[f]);
#endif
}

/* Only exact cells may be taken while others add to them. */
FUNCTION void take_cells_at(sum_table table, LOCAL cell *at, int apart, int cluster, int feature) {
    total parts[VALUE_CELLS];
    UNROLL
    for (int i = 0; i < VALUE_CELLS; i++, at += apart) {
#if EXACT
        parts[i] = local_exchange_i32(at, 0);
#else
        parts[i] = *at, *at = 0;
#endif
    }
    add_totals(table, cluster, feature, parts);
}

FUNCTION void take_cells(sum_table table, int cluster, int feature) {
    take_cells_at(table, table.cells + cluster * ROW_CELLS + feature, FEATURES, cluster, feature);
}

/* Barriers must keep it apart from count_use. It returns the next call's `done`. */
FUNCTION u32 merge_due(LOCAL usage *self, u32 done, sum_table table, int item, int items) {
#pragma unroll 1
    for (; REPLICAS && done != self->dues; done++) {
        int cluster = self->due[done % CLUSTERS];
        if (item == 0)
            self->uses[cluster] = 0;
#pragma unroll 1
        for (int f = item; f < FEATURES; f += items)
            take_cells(table, cluster, f);
    }
    return done;
}

FUNCTION void open_table(sum_table table, count_table counts, int item, int items) {
    const uint4 zeros = {0, 0, 0, 0};
    for (int i = item; i < (TABLE_CELLS * (int)sizeof(cell) + 15) / 16; i += items)
        ((LOCAL uint4 *)table.cells)[i] = zeros;
    for (int j = item; j < TABLE_TALLIES; j += items)
        counts.tallies[j] = 0;
}

/* Tables begin at different clusters, or their atomics would queue for the same words. */
FUNCTION void close_table(sum_table table, count_table counts, int item, int items) {
    for (int at = item; REPLICAS && at < CLUSTERS * FEATURES; at += items)
        take_cells(table, (at / FEATURES + (int)GROUP_INDEX) % CLUSTERS, at % FEATURES);
    for (int j = item; REPLICAS && j < CLUSTERS; j += items)
        if (counts.tallies[j])
            global_add_i64(counts.masses + j, (i64)counts.tallies[j]);
}

/* For declaring the cells, with room for `spare` more that are never merged. */
#define COMMON_CELLS(name, spare)                                                                  \
    LOCAL_ARRAY __attribute__((aligned(16))) cell name[TABLE_CELLS + 3 + (spare)]

#endif
