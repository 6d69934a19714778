/* Labelling a tile: by the defined distance, or by a filter that costs half as much.
 *
 * With y = x - centre and z = c - centre, the score |z|^2/2 - y.z orders centroids as the distance
 * does, for one fma per feature. Write u for the unit roundoff and Z for the largest |z|. To first
 * order, rounding moves the gap between two scores away from half the gap between the defined
 * distances by at most
 *     (d+3) u (2 Z^2 + |y|^2)   in the two scores,
 *         4 u (Z^2 + |y|^2)     in centring, and
 *     (d+2) u |x - c|^2         in the defined distances.
 * A point whose runner-up lies farther off than that has its label; the others are recomputed. */
#ifndef KMEANS_CPU_NEAREST_H
#define KMEANS_CPU_NEAREST_H

#include <float.h>

#include "kmeans/cpu/pass.h"

#if REAL_BITS == 32
typedef double wider_real;
#define REAL_LIMIT(name) FLT_##name
#else
typedef long double wider_real;
#define REAL_LIMIT(name) DBL_##name
#endif

enum { MOST_ABREAST = VECTOR_REGISTERS / 16 };

/* Centroids that go abreast share the tile's loads. Past the last one it is repeated, and cannot
 * win twice. */
FUNCTION void nearest_by_distance(const pass *p, tile *t, i64 features, int abreast,
                                  const reals *ahead) {
    reals least[TILE_VECTORS];
    ints nearest[TILE_VECTORS];
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++) {
        least[v] = splat(REAL_INFINITY);
        nearest[v] = splat_int(0);
    }
    for (int j = 0; j < p->is.clusters; j += abreast) {
        reals distances[MOST_ABREAST][TILE_VECTORS] = {{{0}}};
        const reals *part = ahead + (j < TILE_VECTORS ? j : 0) * features;
        for (i64 f = 0; f < features; f++) {
            UNROLL
            for (int c = 0; c < abreast; c++) {
                prefetch(part + (j ? 0 : c * features) + f);
                i64 centroid = j + c < p->is.clusters ? j + c : j;
                reals coordinate = splat(p->centroids[centroid * features + f]);
                UNROLL
                for (int v = 0; v < TILE_VECTORS; v++) {
                    reals difference = p->columns[f * TILE_VECTORS + v] - coordinate;
                    distances[c][v] = multiply_add(difference, difference, distances[c][v]);
                }
            }
        }
        UNROLL
        for (int c = 0; c < abreast; c++) {
            UNROLL
            for (int v = 0; v < TILE_VECTORS; v++) {
                nearest[v] = if_less(distances[c][v], least[v], splat_int(j + c), nearest[v]);
                least[v] = lesser(distances[c][v], least[v]);
            }
        }
    }
    memcpy(t->nearest.vectors, nearest, sizeof nearest);
}

/* With a constant count of features, the tile stays in registers. */
static void label_by_distance(const pass *p, tile *t, const reals *ahead) {
    load_columns(p, t);
    if (p->is.features == 2)
        nearest_by_distance(p, t, 2, 1, ahead);
    else if (p->is.features == 3)
        nearest_by_distance(p, t, 3, 1, ahead);
    else if (p->is.features == 4)
        nearest_by_distance(p, t, 4, 1, ahead);
    else
        nearest_by_distance(p, t, p->is.features, MOST_ABREAST, ahead);
}

/* By their counts of vector operations. The margin below assumes d u <= 2^-8. */
FUNCTION bool filter_pays(const pass *p) {
    i64 d = p->is.features, k = p->is.clusters;
    i64 by_filter = round_up(k, BLOCK) * (d + 5) + 3 * d + 16, by_distance = k * (2 * d + 3);
    return 5 * by_filter < 4 * by_distance && d <= 1 << 16 && p->end - p->first >= TILE_POINTS;
}

/* Centres the centroids on their mean, and returns Z^2. */
static real prepare_filter(const pass *p) {
    i64 d = p->is.features, k = p->is.clusters;
    memset(p->centre, 0, d * sizeof(real));
    for (i64 j = 0; j < k; j++)
        for (i64 f = 0; f < d; f++)
            p->centre[f] += p->centroids[j * d + f] / (real)k;
    real largest = 0;
    for (i64 j = 0; j < round_up(k, BLOCK); j++) {
        wider_real norm = 0;
        for (i64 f = 0; f < d; f++) {
            real z = j < k ? p->centroids[j * d + f] - p->centre[f] : 0;
            p->directions[(j / BLOCK * d + f) * BLOCK + j % BLOCK] = -z;
            norm += (wider_real)z * z;
        }
        p->half_norms[j] = j < k ? (real)(norm / 2) : REAL_INFINITY;
        largest = isnan(norm) ? REAL_INFINITY : fmax(largest, (real)norm);
    }
    return largest;
}

typedef struct {
    reals best[TILE_VECTORS], second[TILE_VECTORS];
} ranking;

FUNCTION void rank_block(const pass *p, tile *t, i64 first, ranking *ranks, const reals *ahead) {
    const real *directions = p->directions + first * p->is.features;
    reals scores[BLOCK][TILE_VECTORS];
    UNROLL
    for (int b = 0; b < BLOCK; b++) {
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++)
            scores[b][v] = splat(p->half_norms[first + b]);
    }
    for (i64 f = 0; f < p->is.features; f++) {
        prefetch(ahead + f);
        UNROLL
        for (int b = 0; b < BLOCK; b++) {
            reals direction = splat(directions[f * BLOCK + b]);
            UNROLL
            for (int v = 0; v < TILE_VECTORS; v++)
                scores[b][v] =
                    multiply_add(p->columns[f * TILE_VECTORS + v], direction, scores[b][v]);
        }
    }
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++) {
        reals best = ranks->best[v], second = ranks->second[v];
        ints nearest = t->nearest.vectors[v];
        UNROLL
        for (int b = 0; b < BLOCK; b++) {
            nearest = if_less(scores[b][v], best, splat_int((lane_int)(first + b)), nearest);
            second = lesser(second, greater(scores[b][v], best));
            best = lesser(scores[b][v], best);
        }
        ranks->best[v] = best;
        ranks->second[v] = second;
        t->nearest.vectors[v] = nearest;
    }
}

/* Returns a bit for each point of the tile whose label is certain. */
static u64 label_by_filter(const pass *p, tile *t, real largest_norm, const reals *ahead) {
    load_columns(p, t);
    reals norms[TILE_VECTORS] = {{0}};
    for (i64 f = 0; f < p->is.features; f++) {
        prefetch(ahead + f);
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++) {
            reals y = p->columns[f * TILE_VECTORS + v] -= splat(p->centre[f]);
            norms[v] = multiply_add(y, y, norms[v]);
        }
    }
    ranking ranks;
    for (int v = 0; v < TILE_VECTORS; v++) {
        ranks.best[v] = ranks.second[v] = splat(REAL_INFINITY);
        t->nearest.vectors[v] = splat_int(0);
    }
    for (i64 first = 0; first < p->is.clusters; first += BLOCK) {
        ahead += first / BLOCK < TILE_VECTORS - 1 ? p->is.features : 0;
        rank_block(p, t, first, &ranks, ahead);
    }

    /* A quarter more covers the higher orders, and the floor covers underflow. */
    real terms = (real)(p->is.features + 7);
    real relative = (real)1.25 * terms * REAL_LIMIT(EPSILON) / 2, floor = terms * REAL_LIMIT(MIN);
    u64 certain = 0;
    for (int v = 0; v < TILE_VECTORS; v++) {
        reals reach = norms[v] + 2 * largest_norm;
        reals distance = magnitude(norms[v] + 2 * ranks.best[v]);
        reals margin = (reach + distance) * relative + floor;
        unsigned cannot_overflow = lanes_at_most(reach, splat(REAL_LIMIT(MAX) / 16));
        unsigned is_clear = lanes_at_most(margin, ranks.second[v] - ranks.best[v]);
        certain |= (u64)(cannot_overflow & is_clear) << (v * LANES);
    }
    return certain;
}

#endif
