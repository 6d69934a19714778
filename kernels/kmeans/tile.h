/* What all k-means kernels share. A group takes `span` consecutive points, a tile at a time, and
 * each of its items has ITEM_POINTS points of a tile, GROUP_SIZE apart.
 *
 * The host defines REAL_BITS, LABEL_BITS, FEATURES, CLUSTERS, GROUP_SIZE, ITEM_POINTS, and
 *   HELD            1 when an item keeps its points in registers from labelling to adding
 *   REPLICAS        copies of the group's table of sums; 0 when not even one fits
 *   EXACT           1 for integer sums, with LIMBS and UNIT_LIMB; 0 for floating-point ones
 *   KEEPS_SUMS      1 when sums and masses last, and a pass moves only the points that change label
 *   PRUNED          1 when a pass labels only a selection of the points
 *   PAIRS_DIGITS    1 when two digits of every point fit one limb: see table.h
 *   TEAM, FILTERED  1 and 0, but for the kernels of staged.cl
 *   IN_PLACE        1 when the points lie in host memory, with POINT_STRIDE and FEATURE_STRIDE */
#ifndef KMEANS_TILE_H
#define KMEANS_TILE_H

#include "kmeans/selection.h"

#if LABEL_BITS == 8
typedef u8 stored_label;
#elif LABEL_BITS == 16
typedef u16 stored_label;
#else
typedef u32 stored_label;
#endif

/* A point's cluster before the first iteration, when its label has all bits set. */
#define NO_CLUSTER (-1)

FUNCTION int cluster_of(stored_label label) {
    return label < CLUSTERS ? (int)label : NO_CLUSTER;
}

#if EXACT
typedef i64 total;
#else
typedef double total;
#endif

/* Every pass over the points takes the same arguments. */
#define PASS_ARGUMENTS                                                                             \
    GLOBAL const real *RESTRICT points, i64 count, i64 span,                                       \
        GLOBAL const real *RESTRICT centroids, GLOBAL const real *RESTRICT units,                  \
        GLOBAL stored_label *RESTRICT labels, GLOBAL total *RESTRICT sums,                         \
        GLOBAL i64 *RESTRICT masses, GLOBAL pruning *RESTRICT pruning_state

#define TILE_POINTS (GROUP_SIZE * ITEM_POINTS)

typedef struct {
    GLOBAL const real *points;
    GLOBAL stored_label *labels;
    selection chosen;
    i64 first; /* in the selection. Without PRUNED, the pointers start there */
    int size;  /* the last tile may not be full */
    int nearest[ITEM_POINTS];
    real least[ITEM_POINTS], second[ITEM_POINTS]; /* distances, for PRUNED */
#if HELD
    real held[ITEM_POINTS][FEATURES];
#endif
} tile;

FUNCTION i64 span_end(i64 count, i64 span) {
    return min(count, (GROUP_INDEX + 1) * span);
}

/* Where this item's p-th point stands in the tile. */
FUNCTION int place(int p) {
    return p * GROUP_SIZE + ITEM;
}

FUNCTION i64 row_at(const tile *t, int at) {
    return PRUNED ? chosen_row(t->chosen, t->first + at) : at;
}

/* A place past the end repeats the last point, so that only stores need a guard. */
FUNCTION GLOBAL const real *point_at(const tile *t, int at) {
    return t->points + row_at(t, min(at, t->size - 1)) * POINT_STRIDE;
}

/* Features are loaded up to 16 bytes at a time, as far as the layout aligns them. */
#if IN_PLACE || FEATURES % 2
#define PACK 1
#elif FEATURES % 4 || REAL_BITS == 64
#define PACK 2
#else
#define PACK 4
#endif

FUNCTION void load_pack(GLOBAL const real *from, real *to) {
#if PACK == 4
    float4 pack = *(GLOBAL const float4 *)from;
    to[0] = pack.x, to[1] = pack.y, to[2] = pack.z, to[3] = pack.w;
#elif PACK == 2 && REAL_BITS == 32
    float2 pack = *(GLOBAL const float2 *)from;
    to[0] = pack.x, to[1] = pack.y;
#elif PACK == 2
    double2 pack = *(GLOBAL const double2 *)from;
    to[0] = pack.x, to[1] = pack.y;
#else
    to[0] = from[0];
#endif
}

FUNCTION void open_tile(tile *t, GLOBAL const real *points, GLOBAL stored_label *labels,
                        selection chosen, i64 first, i64 end) {
    t->points = points + (PRUNED ? 0 : first) * POINT_STRIDE;
    t->labels = labels + (PRUNED ? 0 : first);
    t->chosen = chosen;
    t->first = first;
    t->size = (int)min(end - first, (i64)TILE_POINTS);
#if HELD
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        UNROLL
        for (int f = 0; f < FEATURES; f += PACK)
            load_pack(point_at(t, place(p)) + (i64)f * FEATURE_STRIDE, &t->held[p][f]);
    }
#endif
}

FUNCTION void store_labels(const tile *t) {
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++)
        if (place(p) < t->size)
            t->labels[place(p)] = (stored_label)t->nearest[p];
}

/* Stores the labels that change. Then `nearest` has the cluster that each point joins, and `left`
 * the one that it leaves, or NO_CLUSTER. */
FUNCTION void change_labels(tile *t, int *left) {
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        left[p] = t->nearest[p];
        if (place(p) < t->size) {
            i64 row = row_at(t, place(p));
            left[p] = cluster_of(t->labels[row]);
            if (left[p] != t->nearest[p])
                t->labels[row] = (stored_label)t->nearest[p];
            keep_defined_gap(t->chosen, row, t->least[p], t->second[p]);
        }
        if (left[p] == t->nearest[p])
            left[p] = t->nearest[p] = NO_CLUSTER;
    }
}

/* Whether a tile's cluster stands for something to add. */
FUNCTION bool is_cluster(int cluster) {
    return !KEEPS_SUMS || cluster != NO_CLUSTER;
}

FUNCTION void load_labels(tile *t) {
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++)
        t->nearest[p] = (int)t->labels[min(place(p), t->size - 1)];
}

#endif
