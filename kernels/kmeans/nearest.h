/* Labelling a tile, in three shapes that do the same arithmetic: a chain of fma over ascending
 * features, and a strict comparison over ascending centroids, so that ties go to the lowest. */
#ifndef KMEANS_NEAREST_H
#define KMEANS_NEAREST_H

#include "kmeans/tile.h"

FUNCTION void open_ranking(tile *t, int p) {
    t->least[p] = t->second[p] = REAL_INFINITY;
    t->nearest[p] = 0;
}

FUNCTION void rank_distance(tile *t, int p, real distance, int cluster) {
    if (PRUNED && cluster < CLUSTERS)
        t->second[p] = fmin(t->second[p], fmax(distance, t->least[p]));
    t->nearest[p] = distance < t->least[p] ? cluster : t->nearest[p];
    t->least[p] = fmin(distance, t->least[p]);
}

#if HELD

/* Few features: each centroid is loaded once for all of the item's points. */
FUNCTION void find_nearest(tile *t, GLOBAL const real *centroids) {
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++)
        open_ranking(t, p);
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
            rank_distance(t, p, distance, j);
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
    reals least = REAL_INFINITY, second = REAL_INFINITY;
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
            reals loser = distances[b] < least ? least : distances[b];
            if (PRUNED && first + b < CLUSTERS)
                second = loser < second ? loser : second;
            nearest = distances[b] < least ? (indices)(first + b) : nearest;
            least = distances[b] < least ? distances[b] : least;
        }
    }
    vstore16(convert_int16(nearest), 0, t->nearest);
    vstore16(least, 0, t->least);
    vstore16(second, 0, t->second);
}

#else

#define BLOCK (CLUSTERS < 1024 / REAL_BITS ? CLUSTERS : 1024 / REAL_BITS)

/* Many features: the point streams past a block of centroids, whose distances stay in registers.
 * Past the last centroid a block repeats it, which cannot win twice. */
FUNCTION void rank_centroids(tile *t, int p, GLOBAL const real *centroids) {
    GLOBAL const real *point = point_at(t, place(p));
    open_ranking(t, p);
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
        for (int b = 0; b < BLOCK; b++)
            rank_distance(t, p, distances[b], first + b);
    }
}

FUNCTION void find_nearest(tile *t, GLOBAL const real *centroids) {
    for (int p = 0; p < ITEM_POINTS; p++)
        rank_centroids(t, p, centroids);
}

#endif

#endif
