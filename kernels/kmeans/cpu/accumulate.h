/* A thread's sums, with one feature per lane. A cluster's cells are merged into the shared sums
 * when they are full and when the group ends.
 *
 * An exact cell adds up the raw bits of rounded values, which exceed their digits by the bits of
 * the rounder. It may wrap; the merge takes all that excess off at once. */
#ifndef KMEANS_CPU_ACCUMULATE_H
#define KMEANS_CPU_ACCUMULATE_H

#include <glib.h>

#include "kmeans/cpu/pass.h"

FUNCTION words *cells_of(const pass *p, i64 cluster) {
    return p->cells + cluster * p->feature_vectors * DIGITS;
}

FUNCTION i64 *limbs_of(const pass *p, i64 cluster, i64 feature) {
    return (i64 *)p->sums + cluster * p->is.limbs * p->is.features + feature;
}

FUNCTION real rounder_of(int digit) {
    real scale = ROUNDER;
    for (int i = 0; i < digit; i++)
        scale *= NEXT_DIGIT;
    return scale;
}

/* One lock for a cluster's shared sums costs less than an atomic for each. */
FUNCTION GMutex *lock_of(i64 cluster) {
    static struct { _Alignas(64) GMutex mutex; } locks[64];
    return &locks[cluster % 64].mutex;
}

FUNCTION void merge_cells(const pass *p, i64 cluster, int digit) {
    i64 features = p->is.features;
    const words *cells = cells_of(p, cluster) + digit;
    i64 *limbs = limbs_of(p, cluster, 0) + (p->is.unit_limb - digit) * features;
    real_word count = p->counts[cluster];
    for (i64 v = 0; v < p->feature_vectors; v++, cells += DIGITS, limbs += LANES) {
        ints sums = (ints)(*cells - count * (words)(p->units[v] * rounder_of(digit)));
        if (features - v * LANES >= LANES)
            for (int lane = 0; lane < LANES; lane++)
                limbs[lane] += sums[lane];
        else
            for (int lane = 0; lane < features - v * LANES; lane++)
                limbs[lane] += sums[lane];
    }
}

/* The masses are left alone where they are NULL. */
RARE_FUNCTION void merge_cluster(const pass *p, i64 cluster) {
    words *cells = cells_of(p, cluster);
    i64 features = p->is.features;
    g_mutex_lock(lock_of(cluster));
    for (int i = 0; p->is.exact && i < DIGITS; i++)
        merge_cells(p, cluster, i);
    for (i64 f = 0; !p->is.exact && f < features; f++)
        ((double *)p->sums)[cluster * features + f] +=
            ((reals)cells[f / LANES * DIGITS])[f % LANES];
    if (p->masses)
        p->masses[cluster] += p->counts[cluster] - 2 * p->leavers[cluster];
    g_mutex_unlock(lock_of(cluster));
    memset(cells, 0, p->feature_vectors * DIGITS * sizeof *cells);
    p->counts[cluster] = p->leavers[cluster] = 0;
}

static void merge_clusters(const pass *p) {
    for (int j = 0; j < p->is.clusters; j++)
        if (p->counts[j])
            merge_cluster(p, j);
}

RARE_FUNCTION void add_lane_by_lane(const pass *p, reals x, i64 cluster, i64 v) {
    reals units = p->units[v];
    words *cells = cells_of(p, cluster) + v * DIGITS;
    for (int lane = 0; lane < LANES; lane++) {
        int digits[DIGITS];
        bool fits = split_into_digits(x[lane], units[lane], digits);
        for (int i = 0; i < DIGITS; i++)
            cells[i][lane] +=
                real_bits(units[lane] * rounder_of(i)) + (real_word)(fits ? digits[i] : 0);
        if (!fits) {
            i64 *limbs = limbs_of(p, cluster, v * LANES + lane);
            g_mutex_lock(lock_of(cluster));
            wide_add(wide_sum_at(limbs, p->is.features, units[lane], p->is.unit_limb), x[lane]);
            g_mutex_unlock(lock_of(cluster));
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
    const reals *ahead = tile_ahead(p, t);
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
FUNCTION void add_points(const pass *shared, const tile *t, u64 chosen, bool leave, bool exact,
                         point_form form) {
    pass p = *shared;
    if (form != ANY_POINTS)
        p.feature_vectors = p.is.feature_stride = 1;
    if (form == FULL_VECTOR)
        p.is.features = LANES;
    reals first_units = p.units[0], sign = splat(leave ? -1 : 1);
    for (; chosen; chosen &= chosen - 1) {
        int at = __builtin_ctzll(chosen);
        i64 cluster = t->nearest.lanes[at], index = t->indices[at];
        words *cells = cells_of(&p, cluster);
        for (i64 v = 0; v < p.feature_vectors; v++, cells += DIGITS) {
            reals x = load_features(&p, index, v) * sign;
            if (!exact)
                *cells = (words)((reals)*cells + x);
            else if (!add_digits(&p, cells, x, form != ANY_POINTS ? first_units : p.units[v]))
                add_lane_by_lane(shared, x, cluster, v);
        }
        if (leave)
            p.leavers[cluster]++;
        if (++p.counts[cluster] == (exact ? CELL_CAPACITY : FLOAT_CHAIN))
            merge_cluster(shared, cluster);
    }
}

/* Adds the points whose bits are set in chosen to their clusters, or lets them leave. */
static void add_tile(const pass *p, const tile *t, u64 chosen, bool leave) {
    if (p->is.exact && !leave && is_flat(p, t) && chosen == every_point(t) && add_flat_tile(p, t))
        return;
    bool is_one_vector = p->feature_vectors == 1 && p->is.feature_stride == 1;
    if (p->is.exact && is_one_vector && p->is.features == LANES)
        add_points(p, t, chosen, leave, true, FULL_VECTOR);
    else if (p->is.exact && is_one_vector)
        add_points(p, t, chosen, leave, true, PART_OF_VECTOR);
    else if (p->is.exact)
        add_points(p, t, chosen, leave, true, ANY_POINTS);
    else if (is_one_vector)
        add_points(p, t, chosen, false, false, PART_OF_VECTOR);
    else
        add_points(p, t, chosen, false, false, ANY_POINTS);
}

#endif
