/* A thread's sums, with one feature per lane. A cluster's cells are merged into the shared sums
 * when they are full and when the group ends.
 *
 * An exact cell adds up the raw bits of rounded values, which exceed their digits by the bits of
 * the rounder. It may wrap; the merge takes all that excess off at once. */
#ifndef KMEANS_CPU_ACCUMULATE_H
#define KMEANS_CPU_ACCUMULATE_H

#include "kmeans/cpu/pass.h"

FUNCTION words *cells_of(const pass *p, i64 cluster) {
    return p->cells + cluster * p->feature_vectors * DIGITS;
}

FUNCTION i64 *limbs_of(const pass *p, i64 cluster, i64 feature) {
    return (i64 *)p->sums + cluster * p->is.limbs * p->is.features + feature;
}

FUNCTION real_word excess_of(real unit, int digit) {
    real scale = ROUNDER;
    for (int i = 0; i < digit; i++)
        scale *= NEXT_DIGIT;
    return real_bits(unit * scale);
}

/* The masses are left alone where they are NULL. */
RARE_FUNCTION void merge_cluster(const pass *p, i64 cluster) {
    words *cells = cells_of(p, cluster);
    i64 features = p->is.features;
    for (i64 f = 0; f < features; f++) {
        const words *digits = cells + f / LANES * DIGITS;
        if (!p->is.exact)
            global_add_f64((double *)p->sums + cluster * features + f, ((reals)*digits)[f % LANES]);
        for (int i = 0; p->is.exact && i < DIGITS; i++) {
            real_word excess = p->counts[cluster] * excess_of(p->units[f / LANES][f % LANES], i);
            lane_int sum = (lane_int)(digits[i][f % LANES] - excess);
            if (sum)
                global_add_i64(limbs_of(p, cluster, f) + (p->is.unit_limb - i) * features, sum);
        }
    }
    memset(cells, 0, p->feature_vectors * DIGITS * sizeof *cells);
    if (p->masses)
        global_add_i64(p->masses + cluster, p->counts[cluster]);
    p->counts[cluster] = 0;
}

static void merge_clusters(const pass *p) {
    for (int j = 0; j < p->is.clusters; j++)
        if (p->counts[j])
            merge_cluster(p, j);
}

RARE_FUNCTION void add_lane_by_lane(const pass *p, i64 index, i64 cluster, i64 v) {
    reals x = load_features(p, index, v), units = p->units[v];
    words *cells = cells_of(p, cluster) + v * DIGITS;
    for (int lane = 0; lane < LANES; lane++) {
        int digits[DIGITS];
        bool fits = split_into_digits(x[lane], units[lane], digits);
        for (int i = 0; i < DIGITS; i++)
            cells[i][lane] += excess_of(units[lane], i) + (real_word)(fits ? digits[i] : 0);
        if (!fits) {
            i64 *limbs = limbs_of(p, cluster, v * LANES + lane);
            wide_add(wide_sum_at(limbs, p->is.features, units[lane], p->is.unit_limb), x[lane]);
        }
    }
}

/* The last digit's value, and what it should be. They are equal where a lane fits. */
typedef struct {
    reals taken, wanted;
} last_digit;

/* split_into_digits on every lane, but for its test of the range. */
FUNCTION last_digit take_digits(reals x, reals units, words *digits) {
    reals rest = x, part = {0};
    real scale = ROUNDER;
    UNROLL
    for (int i = 0; i < DIGITS; i++) {
        rest = i ? rest - part : rest;
        reals rounder = units * scale, rounded = rest + rounder;
        digits[i] = (words)rounded;
        part = rounded - rounder;
        scale *= NEXT_DIGIT;
    }
    return (last_digit){part, rest};
}

/* Returns a bit for each lane that fits. */
FUNCTION unsigned split_lanes(const pass *p, reals x, reals units, words *digits) {
    last_digit last = take_digits(x, units, digits);
    unsigned fitting = lanes_equal(last.wanted, last.taken);
    if (__builtin_expect(p->is.has_outliers, 0))
        fitting &= lanes_at_most(magnitude(x), units * LARGEST_DIGIT);
    return fitting;
}

/* False, with nothing added, if any lane does not fit. */
FUNCTION bool add_digits(const pass *p, words *cells, reals x, reals units) {
    words digits[DIGITS];
    if (__builtin_expect(split_lanes(p, x, units, digits) != ALL_LANES, 0))
        return false;
    UNROLL
    for (int i = 0; i < DIGITS; i++)
        cells[i] += digits[i];
    return true;
}

/* Short points are split as they lie, several to a vector, and then added half a vector at a time.
 * The lanes past a point's end gather its neighbour's digits, which no merge reads. False, with
 * nothing added, if any value does not fit. */
static bool add_short_points(const pass *shared, const tile *t) {
    typedef real_word half __attribute__((vector_size(VECTOR_BYTES / 2), aligned(1), may_alias));
    pass p = *shared;
    p.feature_vectors = 1;
    i64 features = p.is.features, vectors = TILE_VECTORS * features;
    const real *values = p.points + t->indices[0] * features;
    words digits[DIGITS][TILE_VECTORS * SHORT_FEATURES + 1];
    unsigned fitting = ALL_LANES;
    for (i64 v = 0; v < vectors; v += features) {
        for (i64 f = 0; f < features; f++) {
            words split[DIGITS];
            fitting &= split_lanes(&p, load(values + (v + f) * LANES), p.short_units[f], split);
            UNROLL
            for (int i = 0; i < DIGITS; i++)
                digits[i][v + f] = split[i];
        }
    }
    if (fitting != ALL_LANES)
        return false;
    for (int i = 0; i < DIGITS; i++)
        digits[i][vectors] = (words){0};
    for (i64 at = 0; at < TILE_POINTS; at++) {
        i64 cluster = t->nearest.lanes[at];
        UNROLL
        for (int i = 0; i < DIGITS; i++)
            *(half *)(cells_of(&p, cluster) + i) +=
                *(half *)((real_word *)digits[i] + at * features);
        if (++p.counts[cluster] == CELL_CAPACITY)
            merge_cluster(shared, cluster);
    }
    return true;
}

/* Adds or subtracts a flat tile's digits. Returns a bit for each feature whose values all fit. */
FUNCTION unsigned move_digits(const pass *p, const tile *t, real_word sign) {
    int features = p->is.features;
    const real *point = p->points + t->indices[0] * features;
    words *cells = p->cells, differences = {0};
    reals units = p->units[0];
    /* Labelling is too short to wait for all of memory, so this fetches a part. */
    const reals *ahead = tile_ahead(p, t->indices[0] + TILE_POINTS);
    UNROLL
    for (int at = 0; at < TILE_POINTS; at++, point += features) {
        words digits[DIGITS], *own = cells + (i64)t->nearest.lanes[at] * DIGITS;
        if (at % 2 == 0)
            prefetch(ahead + at / 2);
        last_digit last = take_digits(load_first(point, features), units, digits);
        differences |= (words)last.taken ^ (words)last.wanted;
        UNROLL
        for (int i = 0; i < DIGITS; i++)
            own[i] += sign * digits[i];
    }
    return lanes_equal((reals)differences, splat(0));
}

enum { FEW_CLUSTERS = 16 };

/* With few clusters, tests and counts for each point would cost as much as its digits. So they wait
 * for the tile's end. False, with the digits taken back, if any value does not fit. */
static bool add_points_untested(const pass *p, const tile *t) {
    for (int j = 0; j < p->is.clusters; j++)
        if (p->counts[j] + TILE_POINTS >= CELL_CAPACITY)
            merge_cluster(p, j);
    if (move_digits(p, t, 1) != ALL_LANES) {
        move_digits(p, t, -1);
        return false;
    }
    reals labels[TILE_VECTORS];
    for (int v = 0; v < TILE_VECTORS; v++)
        labels[v] = __builtin_convertvector(t->nearest.vectors[v], reals);
    for (int j = 0; j < p->is.clusters; j++)
        for (int v = 0; v < TILE_VECTORS; v++)
            p->counts[j] += __builtin_popcount(lanes_equal(labels[v], splat((real)j)));
    return true;
}

static bool add_flat_tile(const pass *p, const tile *t) {
    if (p->is.features <= SHORT_FEATURES)
        return add_short_points(p, t);
    return p->is.features <= LANES && p->is.clusters <= FEW_CLUSTERS && !p->is.has_outliers &&
           add_points_untested(p, t);
}

typedef enum { ANY_POINTS, PART_OF_VECTOR, FULL_VECTOR } point_form;

/* The copy of the pass lets its fields stay in registers across the stores. */
FUNCTION void add_points(const pass *shared, const tile *t, u64 chosen, bool exact,
                         point_form form) {
    pass p = *shared;
    if (form != ANY_POINTS)
        p.feature_vectors = p.is.feature_stride = 1;
    if (form == FULL_VECTOR)
        p.is.features = LANES;
    reals first_units = p.units[0];
    for (; chosen; chosen &= chosen - 1) {
        int at = __builtin_ctzll(chosen);
        i64 cluster = t->nearest.lanes[at], index = t->indices[at];
        words *cells = cells_of(&p, cluster);
        for (i64 v = 0; v < p.feature_vectors; v++, cells += DIGITS) {
            reals x = load_features(&p, index, v);
            if (!exact)
                *cells = (words)((reals)*cells + x);
            else if (!add_digits(&p, cells, x, form != ANY_POINTS ? first_units : p.units[v]))
                add_lane_by_lane(shared, index, cluster, v);
        }
        if (++p.counts[cluster] == (exact ? CELL_CAPACITY : FLOAT_CHAIN))
            merge_cluster(shared, cluster);
    }
}

/* Adds the points whose bits are set in chosen. */
static void add_tile(const pass *p, const tile *t, u64 chosen) {
    if (p->is.exact && is_flat(p, t) && chosen == ((u64)1 << TILE_POINTS) - 1 &&
        add_flat_tile(p, t))
        return;
    bool is_one_vector = p->feature_vectors == 1 && p->is.feature_stride == 1;
    if (p->is.exact && is_one_vector && p->is.features == LANES)
        add_points(p, t, chosen, true, FULL_VECTOR);
    else if (p->is.exact && is_one_vector)
        add_points(p, t, chosen, true, PART_OF_VECTOR);
    else if (p->is.exact)
        add_points(p, t, chosen, true, ANY_POINTS);
    else if (is_one_vector)
        add_points(p, t, chosen, false, PART_OF_VECTOR);
    else
        add_points(p, t, chosen, false, ANY_POINTS);
}

#endif
