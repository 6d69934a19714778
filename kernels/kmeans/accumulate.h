/* Adding a labelled tile to the group's tables, in the two ways of Lutz and others, "Efficient
 * k-Means on GPUs" (DaMoN 2018). A sign of -1 takes its points away instead. */
#ifndef KMEANS_ACCUMULATE_H
#define KMEANS_ACCUMULATE_H

#include "kmeans/table.h"

/* The size of the local array through which sum_tile passes labels between items. */
#define SHARED_LABELS (HELD ? 1 : TILE_POINTS)

FUNCTION void count_tile(const tile *t, int sign, count_table table) {
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++)
        if (place(p) < t->size && is_cluster(t->nearest[p]))
            add_count(table, t->nearest[p], sign);
}

#if HELD

/* Cluster-merge: each item adds its own points. */
FUNCTION void sum_tile(const tile *t, int sign, sum_table table, LOCAL int *shared_labels) {
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        if (place(p) < t->size && is_cluster(t->nearest[p])) {
            bool all_fit = true;
            UNROLL
            for (int f = 0; f < FEATURES; f++)
                all_fit &= add_value(table, t->nearest[p], f, (real)sign * t->held[p][f]);
            if (!all_fit)
                add_leftovers(table.sums, table.units, t->nearest[p], point_at(t, place(p)), sign,
                              0, FEATURES, 1);
        }
    }
}

#elif GROUP_SIZE == 1 && EXACT && REPLICAS && FEATURE_STRIDE == 1

#include "kmeans/serial/accumulate.h"

#else

#define WANTED_PARTNERS (FEATURES > 16 ? 32 : FEATURES > 4 ? 8 : FEATURES > 1 ? 2 : 1)
#define PARTNERS (WANTED_PARTNERS < GROUP_SIZE ? WANTED_PARTNERS : GROUP_SIZE)

/* Feature-sum: neighbouring items share out one point's features, so that their loads and atomics
 * touch neighbouring words. The tile is still in cache from labelling. */
FUNCTION void sum_tile(const tile *t, int sign, sum_table table, LOCAL int *shared_labels) {
    for (int p = 0; p < ITEM_POINTS; p++)
        shared_labels[place(p)] = t->nearest[p];
    BARRIER();
    for (int at = ITEM / PARTNERS; at < t->size; at += GROUP_SIZE / PARTNERS) {
        int cluster = shared_labels[at];
        if (!is_cluster(cluster))
            continue;
        GLOBAL const real *point = point_at(t, at);
        bool all_fit = true;
        for (int f = ITEM % PARTNERS; f < FEATURES; f += PARTNERS)
            all_fit &= add_value(table, cluster, f, (real)sign * point[(i64)f * FEATURE_STRIDE]);
        if (!all_fit)
            add_leftovers(table.sums, table.units, cluster, point, sign, ITEM % PARTNERS, FEATURES,
                          PARTNERS);
    }
    BARRIER();
}

#endif

#endif
