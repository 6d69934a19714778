/* A thread's sums, with one feature per lane. Points wait in a list for each cluster, so that a
 * batch of them adds up in registers. A cluster's cells take the batches' sums, and are merged into
 * the shared sums when they are full and when the group ends. */
#ifndef KMEANS_CPU_ACCUMULATE_H
#define KMEANS_CPU_ACCUMULATE_H

#include <glib.h>

#include "kmeans/cpu/pass.h"

FUNCTION words *cells_of(const pass *p, i64 cluster) {
    return p->cells + cluster * p->feature_vectors * HALVES;
}

FUNCTION i64 *limbs_of(const pass *p, i64 cluster, i64 feature) {
    return (i64 *)p->sums + cluster * p->is.limbs * p->is.features + feature;
}

/* A half weighs as much as this digit. */
FUNCTION int last_digit_of(int half) {
    return (half + 1) * HALF_DIGITS - 1;
}

FUNCTION real rounder_of(int half) {
    real scale = ROUNDER;
    for (int i = 0; i < last_digit_of(half); i++)
        scale *= NEXT_DIGIT;
    return scale;
}

/* One lock for a cluster's shared sums costs less than an atomic for each. */
FUNCTION GMutex *lock_of(i64 cluster) {
    static struct { _Alignas(64) GMutex mutex; } locks[64];
    return &locks[cluster % 64].mutex;
}

FUNCTION void add_to_limbs(i64 *restrict limbs, i64 stride, ints halves, int count) {
    for (int lane = 0; lane < count; lane++)
        limbs[lane] += HALF_DIGITS == 1 ? halves[lane] : halves[lane] & DIGIT_MASK;
    for (int lane = 0; HALF_DIGITS == 2 && lane < count; lane++)
        limbs[stride + lane] += halves[lane] >> DIGIT_BITS;
}

FUNCTION void merge_cells(const pass *p, i64 cluster, int half) {
    i64 features = p->is.features;
    const words *cells = cells_of(p, cluster) + half;
    i64 *limbs = limbs_of(p, cluster, 0) + (p->is.unit_limb - last_digit_of(half)) * features;
    for (i64 v = 0; v < p->feature_vectors; v++, cells += HALVES, limbs += LANES) {
        if (lanes_left(features, v) == LANES)
            add_to_limbs(limbs, features, (ints)*cells, LANES);
        else
            add_to_limbs(limbs, features, (ints)*cells, lanes_left(features, v));
    }
}

/* The masses are left alone where they are NULL. */
RARE_FUNCTION void merge_cluster(const pass *p, i64 cluster) {
    words *cells = cells_of(p, cluster);
    i64 features = p->is.features;
    g_mutex_lock(lock_of(cluster));
    for (int i = 0; p->is.exact && i < HALVES; i++)
        merge_cells(p, cluster, i);
    for (i64 f = 0; !p->is.exact && f < features; f++)
        ((double *)p->sums)[cluster * features + f] +=
            ((reals)cells[f / LANES * HALVES])[f % LANES];
    if (p->masses)
        p->masses[cluster] += p->tallies[cluster].terms - 2 * p->tallies[cluster].leavers;
    g_mutex_unlock(lock_of(cluster));
    memset(cells, 0, p->feature_vectors * HALVES * sizeof *cells);
    p->tallies[cluster] = (tally){0};
}

/* Leaves room for a batch. `p` may be a copy of `shared`, whose fields can stay in registers. */
FUNCTION void count_terms(const pass *shared, const pass *p, i64 cluster, int count, bool leave) {
    tally *own = &p->tallies[cluster];
    if (leave)
        own->leavers += count;
    own->terms += count;
    if (own->terms > (p->is.exact ? CELL_CAPACITY : FLOAT_CHAIN) - BATCH)
        merge_cluster(shared, cluster);
}

enum { NOWHERE = -1 };

/* Points that all join one cluster, leave one, or both. */
typedef struct {
    i64 to, from;
    int size; /* rows of zeros make it a multiple of four */
    const real *rows[BATCH];
} batch;

/* Adds x's halves to two sums that began as the rounders, and have room for four values. Sets bits
 * in the lanes of `differences` where the halves do not add up to x. Products with -1 keep the
 * multipliers busy too. */
FUNCTION words split_lanes(reals x, reals *sums, words differences) {
    reals upper = sums[0] + x, rest = x - add_product(sums[0], splat(-1), upper);
    reals lower = sums[1] + rest, taken = add_product(sums[1], splat(-1), lower);
    sums[0] = upper, sums[1] = lower;
    return (words)or_xor((ints)differences, (ints)taken, (ints)rest);
}

/* Doubling drops the sign, which differs for -0. */
FUNCTION bool are_equal(words differences) {
    return is_zero((ints)(differences + differences));
}

FUNCTION bool are_in_range(reals magnitudes, reals units) {
    return lanes_at_most(magnitudes, units * LARGEST_DIGIT) == ALL_LANES;
}

/* Their bits exceed the halves by those of the rounders. */
FUNCTION void add_sums(words *halves, const reals *sums, reals units) {
    UNROLL
    for (int i = 0; i < HALVES; i++)
        halves[i] += (words)sums[i] - (words)(units * rounder_of(i));
}

/* The same for a lone vector. */
FUNCTION words add_split(reals x, reals units, words *halves, words differences) {
    reals sums[HALVES] = {units * rounder_of(0), units * rounder_of(1)};
    differences = split_lanes(x, sums, differences);
    add_sums(halves, sums, units);
    return differences;
}

FUNCTION void add_misfit(const pass *p, i64 cluster, i64 feature, real unit, real x) {
    if (cluster == NOWHERE)
        return;
    g_mutex_lock(lock_of(cluster));
    wide_add(wide_sum_at(limbs_of(p, cluster, feature), p->is.features, unit, p->is.unit_limb), x);
    g_mutex_unlock(lock_of(cluster));
}

/* For what lies below the window, in units. No merge touches those limbs, so it needs no lock, for
 * which the threads would queue wherever small values are common. */
FUNCTION void add_remainder(const pass *p, i64 cluster, i64 feature, double rest) {
    for (i64 limb = p->is.unit_limb - 1; cluster != NOWHERE && rest != 0; limb--) {
        rest *= 1 << DIGIT_BITS;
        i64 digit = (i64)rest;
        rest -= (double)digit;
        if (digit)
            global_add_i64(limbs_of(p, cluster, feature) + limb * p->is.features, digit);
    }
}

/* Takes what does not fit straight to the shared sums, and returns the rest. */
RARE_FUNCTION reals without_misfits(const pass *p, const batch *some, i64 v, reals x) {
    reals units = p->units[v], rests = x;
    for (int i = 0; i < HALVES; i++)
        rests -= rests + units * rounder_of(i) - units * rounder_of(i);
    unsigned fit =
        lanes_equal(rests, splat(0)) & lanes_at_most(magnitude(x), units * LARGEST_DIGIT);
    for (unsigned others = fit ^ ALL_LANES; others; others &= others - 1) {
        i64 lane = __builtin_ctz(others), f = v * LANES + lane;
        real unit = units[lane];
        double rest = (double)rests[lane] / unit;
        if (fabs(x[lane]) <= unit * LARGEST_DIGIT && rest * unit == rests[lane]) {
            add_remainder(p, some->to, f, rest);
            add_remainder(p, some->from, f, -rest);
            x[lane] -= rests[lane];
        } else {
            add_misfit(p, some->to, f, unit, x[lane]);
            add_misfit(p, some->from, f, unit, -x[lane]);
            x[lane] = 0;
        }
    }
    return x;
}

FUNCTION void add_halves(const pass *p, const batch *some, i64 v, const words *halves) {
    UNROLL
    for (int i = 0; i < HALVES; i++) {
        if (some->to != NOWHERE)
            cells_of(p, some->to)[v * HALVES + i] += halves[i];
        if (some->from != NOWHERE)
            cells_of(p, some->from)[v * HALVES + i] -= halves[i];
    }
}

RARE_FUNCTION void add_part_with_care(const pass *p, const batch *some, i64 v) {
    words halves[HALVES] = {{0}};
    reals units = p->units[v];
    for (int i = 0, count = lanes_left(p->is.features, v); i < some->size; i++) {
        reals x = load_part(some->rows[i], v, count);
        words own[HALVES] = {{0}};
        if (__builtin_expect(!are_equal(add_split(x, units, own, (words){0})) ||
                                 !are_in_range(magnitude(x), units),
                             0)) {
            own[0] = own[1] = (words){0};
            add_split(without_misfits(p, some, v, x), units, own, (words){0});
        }
        halves[0] += own[0], halves[1] += own[1];
    }
    add_halves(p, some, v, halves);
}

/* A test for each value would cost as much as its halves, so one waits for the batch's end. In
 * pairs, two rows share a vector. */
FUNCTION void add_part(const pass *p, const batch *some, i64 v, int count, bool in_pairs) {
    words halves[HALVES] = {{0}}, differences = {0};
    reals units = in_pairs ? lower_halves(p->units[v], p->units[v]) : p->units[v], largest = {0};
    const char *ahead = *p->ahead;
    i64 step = p->ahead_bytes * count / LANES;
    for (int i = 0; i < some->size; i += 4) {
        UNROLL
        for (int row = 0; row < 4; row += VECTOR_BYTES < 64 || in_pairs ? 2 : 1)
            prefetch(ahead + (i + row) * step);
        reals sums[HALVES] = {units * rounder_of(0), units * rounder_of(1)};
        UNROLL
        for (int row = 0; row < 4; row += 1 + in_pairs) {
            const real *const *rows = some->rows + i + row;
            /* A point that moves may come from memory. */
            if (count == LANES)
                prefetch(rows[0] + v * LANES + 128 / sizeof(real));
            reals x = in_pairs ? load_halves(rows[0] + v * LANES, rows[1] + v * LANES, count)
                               : load_part(rows[0], v, count);
            differences = split_lanes(x, sums, differences);
        }
        add_sums(halves, sums, units);
    }
    *p->ahead = ahead + some->size * step;
    for (int i = 0, checked = p->is.has_outliers ? some->size : 0; i < checked; i++)
        largest = greater(largest, magnitude(load_part(some->rows[i], v, count)));
    for (int i = 0; in_pairs && i < HALVES; i++)
        halves[i] += (words)swap_halves((reals)halves[i]);
    if (__builtin_expect(are_equal(differences) && are_in_range(largest, units), 1))
        add_halves(p, some, v, halves);
    else
        add_part_with_care(p, some, v);
}

FUNCTION void add_exactly(const pass *p, const batch *some) {
    i64 whole = p->is.features / LANES;
    int left = p->is.features % LANES;
    for (i64 v = 0; v < whole; v++)
        add_part(p, some, v, LANES, false);
    if (left > LANES / 2)
        add_part(p, some, whole, left, false);
    else if (left)
        add_part(p, some, whole, left, true);
}

/* Rough sums are not kept, so no point leaves. */
FUNCTION void add_roughly(const pass *p, const batch *some) {
    for (i64 v = 0; v < p->feature_vectors; v++) {
        reals sum = {0};
        for (int i = 0; i < some->size; i++)
            sum += load_part(some->rows[i], v, lanes_left(p->is.features, v));
        *(reals *)(cells_of(p, some->to) + v * HALVES) += sum;
    }
}

FUNCTION void find_listed(const pass *p, const u32 *listed, int size, batch *some) {
    if (size == BATCH && p->is.feature_stride == 1 && p->is.point_stride <= UINT32_MAX) {
        for (int i = 0; i < BATCH; i++)
            some->rows[i] = point_of(p, p->first) + (u64)listed[i] * (u32)p->is.point_stride;
        return;
    }
    for (int i = 0; i < BATCH; i++)
        some->rows[i] = p->zeros;
    for (int i = 0; i < size; i++)
        some->rows[i] = row_of(p, p->first + listed[i], i);
}

/* The lists are of the points that join each cluster, of those that leave it, and of pairs. */
RARE_FUNCTION void add_list(const pass *p, i64 list) {
    int size = (int)MIN(p->list_sizes[list], p->batch_size);
    p->list_sizes[list] -= size;
    batch some;
    i64 k = p->is.clusters, pair = list - 2 * k;
    some.to = list < k ? list : pair < 0 ? NOWHERE : pair / k;
    some.from = list < k ? NOWHERE : pair < 0 ? list - k : pair % k;
    some.size = (int)round_up(size, 4);
    find_listed(p, p->lists[list], size, &some);
    memcpy(p->lists[list], p->lists[list] + p->batch_size, LISTED_ABREAST * sizeof(u32));
    if (p->is.exact)
        add_exactly(p, &some);
    else
        add_roughly(p, &some);
    if (some.to != NOWHERE)
        count_terms(p, p, some.to, size, false);
    if (some.from != NOWHERE)
        count_terms(p, p, some.from, size, true);
}

/* Many virtual machines let no load pass a store whose address is unknown. Points that were listed
 * one by one would each wait for the last one's place, so several find theirs first. */
FUNCTION void list_abreast(const pass *shared, const pass *p, const u32 *points, const u32 *lists,
                           int count) {
    u32 own[LISTED_ABREAST], places[LISTED_ABREAST], sizes = 0;
    UNROLL
    for (int i = 0; i < count; i++)
        own[i] = lists[i];
    UNROLL
    for (int i = 0; i < count; i++) {
        u32 size = p->list_sizes[own[i]];
        sizes |= p->list_sizes[own[i]] = size + 1;
        places[i] = own[i] * LIST_ROOM + size;
    }
    UNROLL
    for (int i = 0; i < count; i++)
        ((u32 *)p->lists)[places[i]] = points[i];
    for (int i = 0; __builtin_expect(sizes >= p->batch_size, 0) && i < count; i++)
        if (p->list_sizes[lists[i]] >= p->batch_size)
            add_list(shared, lists[i]);
}

/* The points are counted from the group's first. */
RARE_FUNCTION void list_points(const pass *shared, const u32 *points, const u32 *lists, int count) {
    pass p = *shared;
    int i = 0;
    for (; i + LISTED_ABREAST <= count; i += LISTED_ABREAST)
        list_abreast(shared, &p, points + i, lists + i, LISTED_ABREAST);
    for (; i < count; i++)
        list_abreast(shared, &p, points + i, lists + i, 1);
}

FUNCTION void find_places(const pass *p, const tile *t, u32 *points) {
    for (int i = 0; i < TILE_POINTS; i++)
        points[i] = (u32)(t->indices[i] - p->first);
}

FUNCTION void narrow_labels(const tile_labels *labels, u32 *narrow) {
    for (int i = 0; i < TILE_POINTS; i++)
        narrow[i] = (u32)labels->lanes[i];
}

/* Lists would cost more than short points do. They are split as they lie, several to a vector, and
 * then added half a vector at a time. The lanes past a point's end gather its neighbour's values,
 * which no merge reads. False, with nothing added, if any value does not fit. */
FUNCTION bool add_short_points(const pass *shared, const tile *t, bool exact) {
    typedef real_word half __attribute__((vector_size(VECTOR_BYTES / 2), aligned(1), may_alias));
    typedef real half_reals __attribute__((vector_size(VECTOR_BYTES / 2)));
    pass p = *shared;
    p.feature_vectors = 1;
    p.is.exact = exact;
    i64 features = p.is.features, vectors = TILE_VECTORS * features;
    const real *values = point_of(&p, t->indices[0]);
    words parts[HALVES][TILE_VECTORS * SHORT_FEATURES + 1], differences = {0};
    for (i64 v = 0, f = 0; v < vectors; v++, f = f + 1 < features ? f + 1 : 0) {
        reals x = load(values + v * LANES), units = p.short_units[f];
        words halves[HALVES] = {{0}};
        differences = add_split(x, units, halves, differences);
        if (exact && p.is.has_outliers && !are_in_range(magnitude(x), units))
            return false;
        parts[0][v] = exact ? halves[0] : (words)x;
        parts[1][v] = halves[1];
    }
    if (exact && !are_equal(differences))
        return false;
    parts[0][vectors] = parts[1][vectors] = (words){0};
    for (i64 at = 0; at < TILE_POINTS; at++) {
        i64 cluster = t->nearest.lanes[at];
        UNROLL
        for (int i = 0; i < HALVES; i++) {
            half *cell = (half *)(cells_of(&p, cluster) + i);
            half part = *(half *)((real_word *)parts[i] + at * features);
            if (exact)
                *cell += part;
            else if (i == 0)
                *cell = (half)((half_reals)*cell + (half_reals)part);
        }
        count_terms(shared, &p, cluster, 1, false);
    }
    return true;
}

/* Adds points that were in no cluster. */
static void add_tile(const pass *p, const tile *t) {
    if (p->is.features <= SHORT_FEATURES && is_flat(p, t) &&
        (p->is.exact ? add_short_points(p, t, true) : add_short_points(p, t, false)))
        return;
    u32 points[TILE_POINTS], clusters[TILE_POINTS];
    find_places(p, t, points);
    narrow_labels(&t->nearest, clusters);
    list_points(p, points, clusters, t->size);
}

/* The points of a list that did not fill may have left the cache. */
FUNCTION void ask_for_listed(const pass *p, i64 list) {
    for (u32 i = 0; i < p->list_sizes[list]; i++) {
        const real *point = point_of(p, p->first + p->lists[list][i]);
        prefetch(point);
        prefetch(point + MIN(p->is.features, LANES) - 1);
    }
}

static void finish_sums(const pass *p) {
    enum { LEAD = 4 };
    for (i64 list = -LEAD; list < list_count(p); list++) {
        if (list + LEAD < list_count(p))
            ask_for_listed(p, list + LEAD);
        if (list >= 0 && p->list_sizes[list])
            add_list(p, list);
    }
    for (i64 j = 0; j < p->is.clusters; j++)
        if (p->tallies[j].terms)
            merge_cluster(p, j);
}

#endif
