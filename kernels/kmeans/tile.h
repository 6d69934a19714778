/* What all k-means kernels share. A group takes `span` consecutive points, a tile at a time, and
 * each of its items has ITEM_POINTS points of a tile, GROUP_SIZE apart.
 *
 * The host defines REAL_BITS, LABEL_BITS, FEATURES, CLUSTERS, GROUP_SIZE, ITEM_POINTS, and
 *   HELD            1 when an item keeps its points in registers from labelling to adding
 *   REPLICAS        copies of the group's table of sums; 0 when not even one fits
 *   EXACT           1 for integer sums, with LIMBS and UNIT_LIMB; 0 for floating-point ones
 *   TEAM            1, but for the kernels of staged.cl
 *   IN_PLACE        1 when the points lie in host memory, with POINT_STRIDE and FEATURE_STRIDE */
#ifndef KMEANS_TILE_H
#define KMEANS_TILE_H

#include "real.h"

#if LABEL_BITS == 8
typedef u8 stored_label;
#elif LABEL_BITS == 16
typedef u16 stored_label;
#else
typedef u32 stored_label;
#endif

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
        GLOBAL i64 *RESTRICT masses

#define TILE_POINTS (GROUP_SIZE * ITEM_POINTS)

typedef struct {
    GLOBAL const real *points;
    GLOBAL stored_label *labels;
    int size; /* the last tile may not be full */
    int nearest[ITEM_POINTS];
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

/* A place past the end repeats the last point, so that only stores need a guard. */
FUNCTION GLOBAL const real *point_at(const tile *t, int at) {
    return t->points + (i64)min(at, t->size - 1) * POINT_STRIDE;
}

/* Features are loaded 16 bytes at a time wherever the layout aligns them. */
#if IN_PLACE || FEATURES * REAL_BITS % 128
#define PACK 1
#else
#define PACK (128 / REAL_BITS)
#endif

/* Where a feature stands in a row of the global sums. A staged item adds a pack of features, one
 * after another, and its neighbours' atomics should meanwhile touch neighbouring words. */
FUNCTION i64 sum_place(int feature) {
    return TEAM > 1 ? feature % PACK * (FEATURES / PACK) + feature / PACK : feature;
}

FUNCTION void load_pack(GLOBAL const real *from, real *to) {
#if PACK == 4
    float4 pack = *(GLOBAL const float4 *)from;
    to[0] = pack.x, to[1] = pack.y, to[2] = pack.z, to[3] = pack.w;
#elif PACK == 2
    double2 pack = *(GLOBAL const double2 *)from;
    to[0] = pack.x, to[1] = pack.y;
#else
    to[0] = from[0];
#endif
}

FUNCTION void open_tile(tile *t, GLOBAL const real *points, GLOBAL stored_label *labels, i64 first,
                        i64 end) {
    t->points = points + first * POINT_STRIDE;
    t->labels = labels + first;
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

FUNCTION void load_labels(tile *t) {
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++)
        t->nearest[p] = (int)t->labels[min(place(p), t->size - 1)];
}

#endif
