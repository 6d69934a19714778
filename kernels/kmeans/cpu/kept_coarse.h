/* Ruling out bundles by bytes, of which AVX2 multiplies and ranks twice as many as shorts.
 *
 * The shorts of points and centroids are scaled down, rounded and clamped into a box. Clamping
 * brings no two rows farther apart, so the distance of their bytes, less what rounding lost, bounds
 * that of their shorts from below. A point meets the shorts of its best bundle by bytes, and then
 * of those that the bound leaves. The bound on the rest counts as a runner-up's score. */
#ifndef KMEANS_CPU_KEPT_COARSE_H
#define KMEANS_CPU_KEPT_COARSE_H

#include "kmeans/cpu/kept_margins.h"

typedef struct {
    int side;   /* no byte is larger */
    int factor; /* a byte is a short times this, over 2^15 */
    float loss; /* the most that rounding took from a centroid */
    i64 credit; /* the visits that it has saved time for so far */
} coarsening;

#ifndef ISA_avx2

#define has_coarse(p) false
#define open_coarse(p, edge) ((coarsening){0})
#define rank_coarsely(p, task, by) ((void)0)

#else

/* Two tiles fill the vectors. A visit names a bundle's first cluster above a point's place. */
enum { COARSE_POINTS = 2 * KEPT_POINTS, PLACE_BITS = 6 };

typedef int16_t int16s __attribute__((vector_size(VECTOR_BYTES), may_alias));

typedef union {
    int16s vectors[TILE_VECTORS];
    int16_t lanes[COARSE_POINTS];
} coarse_scores;

FUNCTION i64 bundle_count(const pass *p) {
    return round_up(p->is.clusters, BUNDLE) / BUNDLE;
}

enum { LEAST_COARSE_STEPS = 3 };

FUNCTION bool has_coarse(const pass *p) {
    return has_bundles(p) && kept_steps(p) >= LEAST_COARSE_STEPS && p->is.clusters >= 320;
}

/* A coarse score is a whole one less this, and so fits a short. */
FUNCTION int coarse_bias(const pass *p, const coarsening *by) {
    return p->is.features * by->side * by->side / 2;
}

/* The box reaches to `edge` units. A centroid gets its start, and then a pair of bytes for each
 * step, all twice over. Points have the side added, which the start takes off again. */
static coarsening open_coarse(const pass *p, double edge) {
    enum { WIDEST_SIDE = 90 }; /* two products of twice this and this fit a short */
    int side = MIN(WIDEST_SIDE, (int)sqrt((INT16_MAX - 1.0) / p->is.features));
    coarsening made = {side, (int)(side * 0x1p15 / CLAMP(edge, 2 * side, RADIUS)), 0,
                       4 * COARSE_POINTS * bundle_count(p)};
    u32 *own = p->coarse;
    for (i64 j = 0, steps = kept_steps(p); j < bundle_count(p) * BUNDLE; j++, own += 1 + steps) {
        int norm = 0, sum = 0;
        float lost = 0;
        memset(own, 0, (1 + steps) * sizeof *own);
        for (int f = 0; f < p->is.features; f++) {
            int scaled = shorts_of(p, j)[f] * made.factor, rounded = (scaled + (1 << 14)) >> 15;
            int byte = CLAMP(rounded, -side, side);
            float rest = (float)(scaled - rounded * (1 << 15)) * 0x1p-15F;
            norm += byte * byte, sum += byte, lost += rest * rest;
            own[1 + f / 2] |= (u8)byte * 0x10001U << f % 2 * 8;
        }
        made.loss = MAX(made.loss, sqrt(lost));
        int start = j < p->is.clusters ? norm / 2 - side * sum - coarse_bias(p, &made) : INT16_MAX;
        own[0] = (u16)start * 0x10001U;
    }
    return made;
}

/* Packing works within halves of a vector. */
FUNCTION wide_ints in_order(wide_ints packed) {
    return _mm256_permute4x64_epi64(packed, 0xd8);
}

/* The points of two tiles, which have these vectors between them. */
enum { COARSE_VECTORS = 2 * TILE_VECTORS };

typedef struct {
    int16s bytes[MOST_BUNDLED_FEATURES / 2][TILE_VECTORS];
    floats norms[COARSE_VECTORS];        /* of their bytes */
    floats losses[COARSE_VECTORS];       /* by rounding, with a centroid's */
    int32s half_norms[COARSE_VECTORS];   /* of their shorts, rounded up */
    const int32s *pairs[COARSE_VECTORS]; /* the first step of their shorts */
    tagged_ranks *ranks;
} coarse_points;

FUNCTION void coarsen_points(const coarsening *by, i64 steps, coarse_points *some) {
    wide_ints factor = _mm256_set1_epi16((short)by->factor),
              side = _mm256_set1_epi16((short)by->side);
    wide_ints bytes[COARSE_VECTORS][MOST_BUNDLED_FEATURES / 2];
    for (int v = 0; v < COARSE_VECTORS; v++) {
        words norms = {0}, fine_norms = {0}, lost = {0};
        for (i64 step = 0; step < steps; step++) {
            words pairs = (words)some->pairs[v][step * TILE_VECTORS];
            wide_ints near = _mm256_min_epi16(_mm256_mulhrs_epi16((wide_ints)pairs, factor), side);
            near = _mm256_max_epi16(near, (wide_ints) - (int16s)side);
            norms = add_products(norms, (words)near, (words)near, SHORTS);
            fine_norms = add_products(fine_norms, pairs, pairs, SHORTS);
            /* The product's last 15 bits, signed, in 2^-13 of a byte and rounded down. */
            words rests = (words)_mm256_srai_epi16(
                _mm256_slli_epi16(_mm256_mullo_epi16((wide_ints)pairs, factor), 1), 3);
            lost = add_products(lost, rests, rests, SHORTS);
            bytes[v][step] = _mm256_add_epi16(near, side);
        }
        some->norms[v] = __builtin_convertvector((int32s)norms, floats);
        some->losses[v] = WIDE(sqrt_ps)(__builtin_convertvector((int32s)lost, floats)) * 0x1p-13F +
                          by->loss + 0.01F;
        some->half_norms[v] = (int32s)(((uint32s)fine_norms + 1) >> 1);
    }
    for (i64 step = 0; step < steps; step++)
        for (i64 v = 0; v < TILE_VECTORS; v++)
            some->bytes[step][v] =
                (int16s)in_order(_mm256_packus_epi16(bytes[2 * v][step], bytes[2 * v + 1][step]));
}

FUNCTION void lower_to_coarse_scores(const coarse_points *some, const u32 *centroids, i64 steps,
                                     wide_ints *least) {
    wide_ints sums[NARROW_BLOCK][TILE_VECTORS];
    UNROLL
    for (i64 step = 0; step < steps; step++) {
        wide_ints points[TILE_VECTORS];
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++)
            points[v] = (wide_ints) * (const volatile int16s *)&some->bytes[step][v];
        UNROLL
        for (i64 b = 0; b < NARROW_BLOCK; b++) {
            const u32 *own = centroids + b * (1 + steps);
            UNROLL
            for (int v = 0; v < TILE_VECTORS; v++) {
                sums[b][v] = _mm256_add_epi16(
                    step ? sums[b][v] : (wide_ints)_mm256_set1_epi32((int)own[0]),
                    _mm256_maddubs_epi16(points[v], _mm256_set1_epi32((int)own[1 + step])));
                /* Or the compiler takes all products first. */
                __asm__ volatile("" : "+x"(sums[b][v]));
            }
        }
    }
    UNROLL
    for (int i = 0; i < NARROW_BLOCK * TILE_VECTORS; i++)
        least[i % TILE_VECTORS] =
            _mm256_min_epi16(least[i % TILE_VECTORS], sums[i / TILE_VECTORS][i % TILE_VECTORS]);
}

/* Stores each bundle's least. */
FUNCTION void score_coarsely(const pass *p, const coarse_points *some, i64 steps,
                             coarse_scores *scores) {
    const u32 *centroids = p->coarse;
    for (i64 bundle = 0, count = bundle_count(p); bundle < count; bundle++) {
        wide_ints least[TILE_VECTORS];
        for (int v = 0; v < TILE_VECTORS; v++)
            least[v] = _mm256_set1_epi16(INT16_MAX);
#pragma GCC unroll 1
        for (int j = 0; j < BUNDLE; j += NARROW_BLOCK, centroids += NARROW_BLOCK * (1 + steps))
            lower_to_coarse_scores(some, centroids, steps, least);
        for (int v = 0; v < TILE_VECTORS; v++)
            scores[bundle].vectors[v] = (int16s)least[v];
    }
}

/* Lists each point's best bundle, and takes that out of the scores. */
FUNCTION void list_best(const pass *p, coarse_scores *scores, u32 *visits) {
    coarse_scores best;
    for (int v = 0; v < TILE_VECTORS; v++) {
        int16s least = scores->vectors[v], which = {0}, number = {0};
        for (i64 bundle = 0; bundle < bundle_count(p); bundle++, number += 1) {
            int16s own = scores[bundle].vectors[v];
            which = (int16s)_mm256_max_epi16((wide_ints)which, (wide_ints)(number & (own < least)));
            least = (int16s)_mm256_min_epi16((wide_ints)least, (wide_ints)own);
        }
        best.vectors[v] = which;
    }
    for (u32 at = 0; at < COARSE_POINTS; at++) {
        visits[at] = (u32)best.lanes[at] * BUNDLE << PLACE_BITS | at;
        scores[best.lanes[at]].lanes[at] = INT16_MAX;
    }
}

/* Ranks the least score of each listed bundle by shorts. The list is read on to a whole vector. */
FUNCTION void visit_bundles(const pass *p, const coarse_points *some, i64 steps, const u32 *visits,
                            i64 count) {
    for (i64 first = 0; first < count; first += FLOAT_LANES) {
        floats leasts[FLOAT_LANES];
        for (int i = 0; i < FLOAT_LANES; i++) {
            u32 visit = visits[first + i], at = visit % (1 << PLACE_BITS);
            words sums[BUNDLE / FLOAT_LANES];
            score_bundle(p, some->pairs[at / FLOAT_LANES], at % FLOAT_LANES, steps, SHORTS,
                         visit >> PLACE_BITS, sums);
            leasts[i] = least_of((floats)sums[0], (floats)sums[1], true);
        }
        floats least = least_of_lanes(leasts);
        for (i64 i = 0; i < MIN(FLOAT_LANES, count - first); i++) {
            u32 visit = visits[first + i], at = visit % (1 << PLACE_BITS), lane = at % FLOAT_LANES;
            tagged_ranks *own = some->ranks + at / FLOAT_LANES;
            int32_t score = ((int32s)least)[i], best = (int32_t)f32_bits(own->least[lane]);
            int32_t loser = MAX(score, best), second = (int32_t)f32_bits(own->second[lane]);
            int32_t tag = p->tagged[visit >> PLACE_BITS].tag, before = own->tags[lane];
            own->tags[lane] = before ^ ((before ^ tag) & -(score < best));
            own->least[lane] = f32_from_bits(MIN(score, best));
            own->second[lane] = f32_from_bits(MIN(second, loser));
        }
    }
}

/* Any limit is right. Bundles above this one leave room for the margin of shorts. */
FUNCTION int32s coarse_limit(const pass *p, const coarsening *by, const coarse_points *some,
                             int v) {
    floats square = doubled((floats)((uint32s)some->ranks[v].least + (uint32s)some->half_norms[v]));
    floats far = WIDE(sqrt_ps)(WIDE(max_ps)(square, (floats){0})) + 16;
    far = 1.003F * (far * ((float)by->factor * 0x1p-15F) + some->losses[v]);
    floats limit = (far * far - some->norms[v]) / 2 - (float)coarse_bias(p, by);
    return __builtin_convertvector(WIDE(min_ps)(limit, splat_float(INT16_MAX - 1)), int32s);
}

/* No centroid with this coarse score, or a higher one, has a lower whole score. */
FUNCTION floats bound_of(const pass *p, const coarsening *by, const coarse_points *some, int v,
                         int32s score) {
    enum { FARTHEST_UNITS = 50000 }; /* its score does not overflow */
    floats square =
        2 * __builtin_convertvector(score + coarse_bias(p, by), floats) + some->norms[v];
    floats far = 0.999F * WIDE(sqrt_ps)(WIDE(max_ps)(square, (floats){0})) - some->losses[v];
    far = WIDE(min_ps)(WIDE(max_ps)(far, (floats){0}) * (0x1p15F / (float)by->factor),
                       splat_float(FARTHEST_UNITS));
    uint32s half = (uint32s) __builtin_convertvector(0.4999F * far * far, int32s);
    return (floats)(half - (uint32s)some->half_norms[v] + (WHOLE_BIAS - 1));
}

/* Lists the other bundles that the points must visit, bounds the rest, and returns the list's end.
 */
FUNCTION u32 *list_rivals(const pass *p, const coarsening *by, const coarse_points *some,
                          coarse_scores *scores, u32 *end) {
    int16s most[TILE_VECTORS];
    coarse_scores beyond;
    for (int v = 0; v < TILE_VECTORS; v++) {
        most[v] =
            (int16s)in_order(_mm256_packs_epi32((wide_ints)coarse_limit(p, by, some, 2 * v),
                                                (wide_ints)coarse_limit(p, by, some, 2 * v + 1)));
        beyond.vectors[v] = INT16_MAX + (int16s){0};
    }
    u64 *masks = (u64 *)(scores + bundle_count(p));
    for (i64 bundle = 0; bundle < bundle_count(p); bundle++) {
        wide_ints within[TILE_VECTORS];
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++) {
            int16s own = scores[bundle].vectors[v], is_within = own <= most[v];
            within[v] = (wide_ints)is_within;
            beyond.vectors[v] = (int16s)_mm256_min_epi16(
                (wide_ints)beyond.vectors[v],
                _mm256_max_epi16((wide_ints)own, (wide_ints)(is_within ^ INT16_MIN)));
        }
        masks[bundle] =
            (u32)_mm256_movemask_epi8(in_order(_mm256_packs_epi16(within[0], within[1]))) |
            (u64)(u16)_mm256_movemask_epi8(in_order(_mm256_packs_epi16(within[2], within[2])))
                << 32;
    }
    for (int v = 0; v < COARSE_VECTORS; v++) {
        __m128i narrow;
        memcpy(&narrow, beyond.lanes + (i64)v * FLOAT_LANES, sizeof narrow);
        floats bound = bound_of(p, by, some, v, (int32s)_mm256_cvtepi16_epi32(narrow));
        some->ranks[v].second = least_of(some->ranks[v].second, bound, true);
    }
    /* A few are written whether they count or not, since a branch would be mispredicted. */
    for (i64 bundle = 0; bundle < bundle_count(p); bundle++) {
        u64 rest = masks[bundle];
        u32 *next = end;
        end += __builtin_popcountll(rest);
        do {
            UNROLL
            for (int i = 0; i < 4; i++, rest &= rest - 1)
                *next++ = (u32)(bundle * BUNDLE << PLACE_BITS) |
                          __builtin_ctzll(rest | (u64)1 << (COARSE_POINTS - 1));
        } while (rest);
    }
    memset(end, 0, FLOAT_LANES * sizeof *end);
    return end;
}

/* Returns how many bundles were visited beside the best. */
FUNCTION i64 rank_two_tiles(const pass *p, const coarsening *by, coarse_points *some, i64 steps) {
    coarse_scores *scores = (coarse_scores *)p->scores;
    u32 *visits = (u32 *)(scores + 2 * bundle_count(p));
    coarsen_points(by, steps, some);
    score_coarsely(p, some, steps, scores);
    for (int v = 0; v < COARSE_VECTORS; v++)
        some->ranks[v] = no_tagged_ranks();
    list_best(p, scores, visits);
    visit_bundles(p, some, steps, visits, COARSE_POINTS);
    i64 count = list_rivals(p, by, some, scores, visits) - visits;
    visit_bundles(p, some, steps, visits, count);
    for (int v = 0; v < COARSE_VECTORS; v++)
        open_bundles(p, some->pairs[v], steps, SHORTS, some->ranks + v);
    return count;
}

/* Takes pairs of tiles off the task, for as long as that pays. */
RARE_FUNCTION void rank_coarsely(const pass *shared, ranking_task *task, coarsening *by) {
    pass p = *shared;
    for (; task->count >= 2 && by->credit > 0; task->count -= 2, task->ranks += COARSE_VECTORS) {
        coarse_points some;
        some.ranks = task->ranks;
        for (int v = 0; v < COARSE_VECTORS; v += TILE_VECTORS) {
            for (int i = 0; i < TILE_VECTORS; i++)
                some.pairs[v + i] = task->first->steps[0] + i;
            task->first = (const kept_tile *)((const char *)task->first + tile_bytes(&p));
        }
        by->credit += bundle_count(&p) * kept_steps(&p) * 3 / 2;
        UNROLL
        for (int steps = LEAST_COARSE_STEPS; steps <= MOST_BUNDLED_FEATURES / 2; steps++)
            if (steps == kept_steps(&p))
                by->credit -= rank_two_tiles(&p, by, &some, steps);
    }
}

#endif
#endif
