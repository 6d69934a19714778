/* Labelling a tile, in three shapes that do the same arithmetic: a chain of fma over ascending
 * features, and a strict comparison over ascending centroids, so that ties go to the lowest. */
#ifndef KMEANS_NEAREST_H
#define KMEANS_NEAREST_H

#include "kmeans/tile.h"

#if HELD

/* Few features: each centroid is loaded once for all of the item's points. */
FUNCTION void find_nearest(tile *t, GLOBAL const real *centroids) {
    real least[ITEM_POINTS];
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        least[p] = REAL_INFINITY;
        t->nearest[p] = 0;
    }
#pragma unroll 4
    for (int j = 0; j < CLUSTERS; j++) {
        real centroid[FEATURES];
        UNROLL
        for (int f = 0; f < FEATURES; f += PACK)
            load_pack(centroids + j * FEATURES + f, &centroid[f]);
        UNROLL
        for (int p = 0; p < ITEM_POINTS; p++) {
            real distance = 0;
            UNROLL
            for (int f = 0; f < FEATURES; f++) {
                real difference = t->held[p][f] - centroid[f];
                distance = fma(difference, difference, distance);
            }
            t->nearest[p] = distance < least[p] ? j : t->nearest[p];
            least[p] = fmin(distance, least[p]);
        }
    }
}

#elif defined(__OPENCL_VERSION__) && GROUP_SIZE == 1 && ITEM_POINTS == 16

#if REAL_BITS == 32
typedef float16 reals;
typedef int16 indices;
#else
typedef double16 reals;
typedef long16 indices;
#endif

#define BLOCK (CLUSTERS < 4 ? CLUSTERS : 4)

/* A CPU: one point per vector lane, and a block of centroids to keep its fma units busy. Past the
 * last centroid a block repeats it, which cannot win twice. */
FUNCTION void find_nearest(tile *t, GLOBAL const real *centroids) {
    reals columns[FEATURES];
    for (int f = 0; f < FEATURES; f++) {
        real lanes[ITEM_POINTS];
        UNROLL
        for (int p = 0; p < ITEM_POINTS; p++)
            lanes[p] = point_at(t, p)[(i64)f * FEATURE_STRIDE];
        columns[f] = vload16(0, lanes);
    }
    reals least = REAL_INFINITY;
    indices nearest = 0;
    for (int first = 0; first < CLUSTERS; first += BLOCK) {
        reals distances[BLOCK];
        UNROLL
        for (int b = 0; b < BLOCK; b++)
            distances[b] = 0;
        for (int f = 0; f < FEATURES; f++) {
            UNROLL
            for (int b = 0; b < BLOCK; b++) {
                i64 j = min(first + b, CLUSTERS - 1);
                reals difference = columns[f] - centroids[j * FEATURES + f];
                distances[b] = fma(difference, difference, distances[b]);
            }
        }
        UNROLL
        for (int b = 0; b < BLOCK; b++) {
            nearest = distances[b] < least ? (indices)(first + b) : nearest;
            least = distances[b] < least ? distances[b] : least;
        }
    }
    vstore16(convert_int16(nearest), 0, t->nearest);
}

#else

#define BLOCK (CLUSTERS < 1024 / REAL_BITS ? CLUSTERS : 1024 / REAL_BITS)

/* Many features: the point streams past a block of centroids, whose distances stay in registers.
 * Past the last centroid a block repeats it, which cannot win twice. */
FUNCTION int nearest_to(GLOBAL const real *point, GLOBAL const real *centroids) {
    real least = REAL_INFINITY;
    int nearest = 0;
    for (int first = 0; first < CLUSTERS; first += BLOCK) {
        real distances[BLOCK];
        UNROLL
        for (int b = 0; b < BLOCK; b++)
            distances[b] = 0;
        for (int f = 0; f < FEATURES; f += PACK) {
            real x[PACK], centroid[PACK];
            load_pack(point + (i64)f * FEATURE_STRIDE, x);
            UNROLL
            for (int b = 0; b < BLOCK; b++) {
                i64 j = CLUSTERS % BLOCK ? min(first + b, CLUSTERS - 1) : first + b;
                load_pack(centroids + j * FEATURES + f, centroid);
                UNROLL
                for (int i = 0; i < PACK; i++)
                    distances[b] = fma(x[i] - centroid[i], x[i] - centroid[i], distances[b]);
            }
        }
        UNROLL
        for (int b = 0; b < BLOCK; b++) {
            nearest = distances[b] < least ? first + b : nearest;
            least = fmin(distances[b], least);
        }
    }
    return nearest;
}

FUNCTION void find_nearest(tile *t, GLOBAL const real *centroids) {
    for (int p = 0; p < ITEM_POINTS; p++)
        t->nearest[p] = nearest_to(point_at(t, place(p)), centroids);
}

#endif

#endif
