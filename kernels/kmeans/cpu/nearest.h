/* Labelling a tile by the defined distance. */
#ifndef KMEANS_CPU_NEAREST_H
#define KMEANS_CPU_NEAREST_H

#include "kmeans/cpu/pass.h"

enum { MOST_ABREAST = VECTOR_REGISTERS / 16, LONG_ABREAST = 4 };

/* Each lane's two least distances so far. */
typedef struct {
    reals least, second;
    ints nearest;
} lane_ranks;

FUNCTION lane_ranks no_ranks(void) {
    return (lane_ranks){splat(REAL_INFINITY), splat(REAL_INFINITY), splat_int(0)};
}

FUNCTION void rank_lanes(lane_ranks *ranks, reals distances, i64 cluster, bool with_second) {
    if (with_second)
        ranks->second = lesser(ranks->second, greater(distances, ranks->least));
    ranks->nearest = if_less(distances, ranks->least, splat_int((lane_int)cluster), ranks->nearest);
    ranks->least = lesser(distances, ranks->least);
}

FUNCTION void store_ranks(tile *t, int v, lane_ranks ranks) {
    t->nearest.vectors[v] = ranks.nearest;
    t->least.vectors[v] = ranks.least;
    t->second.vectors[v] = ranks.second;
}

/* For points of up to a vector. Centroids that go abreast share the tile's loads. Past the last one
 * it is repeated, and cannot win twice. */
FUNCTION void label_columns(const pass *p, tile *t, i64 features, int abreast, bool prunes) {
    const reals *ahead = tile_ahead(p, t);
    lane_ranks ranks[TILE_VECTORS];
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
        ranks[v] = no_ranks();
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
            for (int v = 0; v < TILE_VECTORS; v++)
                rank_lanes(&ranks[v], distances[c][v], j + c, prunes && j + c < p->is.clusters);
        }
    }
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
        store_ranks(t, v, ranks[v]);
}

/* With a constant count of features, the tile stays in registers. */
FUNCTION void label_short_points(const pass *p, tile *t, bool prunes) {
    if (p->is.features == 2)
        label_columns(p, t, 2, 1, prunes);
    else if (p->is.features == 3)
        label_columns(p, t, 3, 1, prunes);
    else if (p->is.features == 4)
        label_columns(p, t, 4, 1, prunes);
    else
        label_columns(p, t, p->is.features, MOST_ABREAST, prunes);
}

/* Takes some centroids' distances on by count features. */
FUNCTION void add_squares(const reals *columns, int count, const real *centroids, i64 features,
                          int abreast, reals *distances) {
    reals sums[LONG_ABREAST];
    UNROLL
    for (int c = 0; c < abreast; c++)
        sums[c] = distances[c];
    UNROLL
    for (int f = 0; f < LANES; f++) {
        if (f >= count)
            break;
        UNROLL
        for (int c = 0; c < abreast; c++) {
            reals difference = columns[f] - centroids[c * features + f];
            sums[c] = multiply_add(difference, difference, sums[c]);
        }
    }
    UNROLL
    for (int c = 0; c < abreast; c++)
        distances[c] = sums[c];
}

/* A square of points and features is turned in registers, and meets every centroid there. */
FUNCTION void add_square(const pass *p, const lane_rows *rows, i64 part, int count) {
    i64 d = p->is.features, k = p->is.clusters, j = 0;
    reals columns[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++) {
        prefetch(rows->ahead[i] + part * LANES);
        columns[i] = load_part(rows->now[i], part, count);
    }
    deinterleave(columns, LANES);
    const real *centroids = p->centroids + part * LANES;
    for (; j + LONG_ABREAST <= k; j += LONG_ABREAST)
        add_squares(columns, count, centroids + j * d, d, LONG_ABREAST, p->scores + j);
    if (k - j == 3)
        add_squares(columns, count, centroids + j * d, d, 3, p->scores + j);
    else if (k - j == 2)
        add_squares(columns, count, centroids + j * d, d, 2, p->scores + j);
    else if (k - j == 1)
        add_squares(columns, count, centroids + j * d, d, 1, p->scores + j);
}

static void label_long_points(const pass *shared, tile *t) {
    pass p = *shared;
    for (int v = 0; v < TILE_VECTORS; v++) {
        store_ranks(t, v, no_ranks());
        if (v * LANES >= t->size)
            continue;
        lane_rows rows;
        find_rows(&p, t, v, &rows);
        memset(p.scores, 0, p.is.clusters * sizeof *p.scores);
        i64 part = 0;
        for (; part < p.is.features / LANES; part++)
            add_square(&p, &rows, part, LANES);
        if (part < p.feature_vectors)
            add_square(&p, &rows, part, p.is.features % LANES);
        lane_ranks ranks = no_ranks();
        for (int j = 0; j < p.is.clusters; j++)
            rank_lanes(&ranks, p.scores[j], j, true);
        store_ranks(t, v, ranks);
    }
}

static void label_by_distance(const pass *p, tile *t) {
    if (p->feature_vectors > 1) {
        label_long_points(p, t);
        return;
    }
    load_columns(p, t);
    if (p->is.prunes)
        label_short_points(p, t, true);
    else
        label_short_points(p, t, false);
}

#endif
