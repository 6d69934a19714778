/* Labelling points of few features among many centroids. A k-d partition cuts the centroids into
 * leaves, and a point meets only those whose box lies as near as the best of its nearest box.
 *
 * A box's distance is the defined one to its nearest place. Rounding is monotonic, so no centroid
 * inside has a smaller one, and no margin is needed. */
#ifndef KMEANS_CPU_BOXES_H
#define KMEANS_CPU_BOXES_H

#include "kmeans/cpu/nearest.h"

/* A leaf has a row of LEAF values for each feature, and then one of the clusters' numbers. */
FUNCTION real *leaf_of(const pass *p, i64 leaf) {
    return p->leaves + leaf * (p->is.features + 1) * LEAF;
}

/* ---- Cutting. Any partition is right. A key has a coordinate above a cluster's number. ---- */

FUNCTION const real *centroid_of(const pass *p, u64 key) {
    return p->centroids + (i64)(u32)key * p->is.features;
}

/* Going by a sample. */
FUNCTION int widest_feature(const pass *p, const u64 *keys, i64 count) {
    int widest = 0;
    real most = 0;
    for (int f = 0; f < p->is.features; f++) {
        real spread = 0;
        for (i64 i = 0; i < LEAF; i++)
            spread += fabs(centroid_of(p, keys[i * count / (LEAF + 1)])[f] -
                           centroid_of(p, keys[(i + 1) * count / (LEAF + 1)])[f]);
        widest = spread > most ? f : widest;
        most = spread > most ? spread : most;
    }
    return widest;
}

/* Quickselect, without a branch on any key. No two are equal. */
FUNCTION void put_least_first(u64 *keys, i64 count, i64 wanted) {
    while (wanted > 0 && wanted < count) {
        i64 middle = (i64)((u64)count * 0x9e3779b9U >> 32), less = 0;
        u64 pivot = keys[middle];
        keys[middle] = keys[count - 1];
        for (i64 i = 0; i < count - 1; i++) {
            u64 key = keys[i];
            keys[i] = keys[less];
            keys[less] = key;
            less += key < pivot;
        }
        keys[count - 1] = keys[less];
        keys[less] = pivot;
        if (less >= wanted)
            count = less;
        else
            keys += less + 1, count -= less + 1, wanted -= less + 1;
    }
}

FUNCTION void halve(const pass *p, u64 *keys, i64 count, i64 wanted) {
    int f = widest_feature(p, keys, count);
    for (i64 i = 0; i < count; i++) {
        u32 bits = f32_bits((float)centroid_of(p, keys[i])[f]);
        keys[i] = (u64)(bits ^ (-(bits >> 31) | 1U << 31)) << 32 | (u32)keys[i];
    }
    put_least_first(keys, count, wanted);
}

/* In the order of their numbers. Spare places are infinitely far, where the first wins anyway. */
FUNCTION void fill_leaf(const pass *p, i64 leaf) {
    i64 d = p->is.features, count = MIN(LEAF, p->is.clusters - leaf * LEAF);
    u32 found[LEAF], sorted[LEAF];
    for (i64 i = 0; i < LEAF; i++)
        found[i] = i < count ? (u32)p->keys[leaf * LEAF + i] : UINT32_MAX;
    for (i64 i = 0; i < count; i++) {
        int place = 0;
#pragma omp simd reduction(+ : place)
        for (int other = 0; other < LEAF; other++)
            place += found[other] < found[i];
        sorted[place] = found[i];
    }
    real *rows = leaf_of(p, leaf);
    for (i64 f = 0; f < d; f++) {
        interval side = {REAL_INFINITY, -REAL_INFINITY};
        for (i64 i = 0; i < count; i++) {
            real x = rows[f * LEAF + i] = centroid_of(p, sorted[i])[f];
            side = (interval){MIN(x, side.low), MAX(x, side.high)};
        }
        for (i64 i = count; i < LEAF; i++)
            rows[f * LEAF + i] = REAL_INFINITY;
        p->boxes[leaf * d + f] = side;
    }
    for (i64 i = 0; i < LEAF; i++)
        rows[d * LEAF + i] = i < count ? (real)sorted[i] : 0;
}

static void cut_into_leaves(const pass *shared) {
    pass p = *shared;
    i64 k = p.is.clusters, leaves = leaf_count(&p);
    for (i64 j = 0; j < k; j++)
        p.keys[j] = j;
    for (i64 parts = 1; parts < leaves; parts *= 2) {
        for (i64 i = 0; i < parts; i++) {
            i64 first = i * leaves / parts * LEAF, end = (i + 1) * leaves / parts * LEAF;
            i64 middle = (2 * i + 1) * leaves / (2 * parts) * LEAF;
            if (middle > first)
                halve(&p, p.keys + first, MIN(end, k) - first, middle - first);
        }
    }
    for (i64 leaf = 0; leaf < leaves; leaf++)
        fill_leaf(&p, leaf);
}

/* ---- Searching ---- */

/* Leaves every box's distances in the scores, and each point's nearest box in the tile. */
FUNCTION void measure_boxes(const pass *p, tile *t) {
    lane_ranks ranks[TILE_VECTORS];
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
        ranks[v] = no_ranks();
    for (i64 leaf = 0; leaf < leaf_count(p); leaf++) {
        reals distances[TILE_VECTORS] = {{0}};
        for (i64 f = 0; f < p->is.features; f++) {
            interval side = p->boxes[leaf * p->is.features + f];
            UNROLL
            for (int v = 0; v < TILE_VECTORS; v++) {
                reals x = p->columns[f * TILE_VECTORS + v];
                reals difference = x - lesser(greater(x, splat(side.low)), splat(side.high));
                distances[v] = multiply_add(difference, difference, distances[v]);
            }
        }
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++) {
            p->scores[leaf * TILE_VECTORS + v] = distances[v];
            rank_lanes(&ranks[v], distances[v], leaf, false);
        }
    }
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
        t->nearest.vectors[v] = ranks[v].nearest;
}

/* The ranks have a centroid in each lane, and its number as a real. */
FUNCTION lane_ranks measure_leaf(const pass *p, i64 at, i64 leaf) {
    const real *rows = leaf_of(p, leaf), *point = (const real *)p->columns + at;
    reals distances[LEAF / LANES] = {{0}};
    for (i64 f = 0; f < p->is.features; f++, rows += LEAF) {
        UNROLL
        for (i64 i = 0; i < LEAF / LANES; i++) {
            reals difference = point[f * TILE_POINTS] - load(rows + i * LANES);
            distances[i] = multiply_add(difference, difference, distances[i]);
        }
    }
    lane_ranks ranks = {distances[0], splat(REAL_INFINITY), (ints)load(rows)};
    UNROLL
    for (i64 i = 1; i < LEAF / LANES; i++) {
        reals loser = greater(distances[i], ranks.least);
        ranks.second = i == 1 ? loser : (reals)lesser(ranks.second, loser);
        ranks.nearest =
            if_less(distances[i], ranks.least, (ints)load(rows + i * LANES), ranks.nearest);
        ranks.least = lesser(distances[i], ranks.least);
    }
    return ranks;
}

/* Leaves are in no order, so the numbers settle a tie. */
FUNCTION void merge_ranks(lane_ranks *met, lane_ranks more, bool prunes) {
    ints lower = (ints)lesser((reals)more.nearest, (reals)met->nearest);
    if (prunes)
        met->second = lesser(lesser(met->second, more.second), greater(more.least, met->least));
    met->nearest = if_less(met->least, more.least, met->nearest,
                           if_less(more.least, met->least, more.nearest, lower));
    met->least = lesser(more.least, met->least);
}

FUNCTION reals least_of_each(const lane_ranks *met) {
    reals least[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++)
        least[i] = met[i].least;
    return fold(least, LEAST);
}

/* Lists the other leaves that a vector's points must visit, and bounds the distances to the rest.
 */
FUNCTION u32 *list_visits(const pass *p, tile *t, const lane_ranks *met, i64 v, u32 *end,
                          bool prunes) {
    reals bound = least_of_each(met + v * LANES), beyond = splat(REAL_INFINITY);
    reals others = __builtin_convertvector(t->nearest.vectors[v], reals);
    for (i64 leaf = 0; leaf < leaf_count(p); leaf++, others -= 1) {
        reals distances = p->scores[leaf * TILE_VECTORS + v];
        unsigned lanes = lanes_at_most(distances, bound) & ~lanes_equal(others, splat(0));
        end = list_lanes(end, lanes, (u32)(leaf * VISIT_STEP + v * LANES));
        if (prunes)
            beyond =
                lesser(beyond, (reals)if_less(bound, distances, (ints)distances, (ints)beyond));
    }
    t->second.vectors[v] = beyond;
    return end;
}

FUNCTION void choose_among_lanes(tile *t, const lane_ranks *met, i64 v, bool prunes) {
    reals clusters[LANES], seconds[LANES];
    t->least.vectors[v] = least_of_each(met + v * LANES);
    UNROLL
    for (i64 i = 0, at = v * LANES; i < LANES; i++)
        clusters[i] = (reals)if_less(splat(t->least.lanes[at + i]), met[at + i].least,
                                     (ints)splat(REAL_INFINITY), met[at + i].nearest);
    reals nearest = fold(clusters, LEAST);
    t->nearest.vectors[v] = __builtin_convertvector(nearest, ints);
    if (!prunes)
        return;
    for (i64 i = 0, at = v * LANES; i < LANES; i++, at++)
        seconds[i] = (reals)if_less(splat(0), magnitude((reals)met[at].nearest - nearest[i]),
                                    (ints)met[at].least, (ints)met[at].second);
    t->second.vectors[v] = lesser(t->second.vectors[v], fold(seconds, LEAST));
}

FUNCTION void search_leaves(const pass *shared, tile *t, bool prunes) {
    pass p = *shared;
    for (int at = 0; at < TILE_POINTS; at++) {
        const real *point = point_of(&p, t->indices[place_of(t, 0, at)]);
        prefetch(point_of(&p, t->indices[place_of(t, 0, at) + t->lead]));
        for (i64 f = 0; f < p.is.features; f++)
            ((real *)p.columns)[f * TILE_POINTS + at] = point[f * p.is.feature_stride];
    }
    measure_boxes(&p, t);
    lane_ranks met[TILE_POINTS];
    for (i64 at = 0; at < TILE_POINTS; at++)
        met[at] = measure_leaf(&p, at, t->nearest.lanes[at]);
    u32 *end = p.visits;
    for (i64 v = 0; v < TILE_VECTORS; v++)
        end = list_visits(&p, t, met, v, end, prunes);
    for (const u32 *next = p.visits; next < end; next++) {
        i64 at = *next % VISIT_STEP;
        merge_ranks(met + at, measure_leaf(&p, at, *next / VISIT_STEP), prunes);
    }
    for (i64 v = 0; v < TILE_VECTORS; v++)
        choose_among_lanes(t, met, v, prunes);
}

static void label_by_boxes(const pass *p, tile *t) {
    if (p->is.prunes)
        search_leaves(p, t, true);
    else
        search_leaves(p, t, false);
}

#endif
