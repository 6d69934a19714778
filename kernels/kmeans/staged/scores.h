/* Ranks the centroids for an item's points, by the scores that margin.h defines.
 *
 * The centroids come in chunks, and the features in legs. With one leg an item's points stay
 * in registers. With more it loads them for each chunk, a leg ahead of their use.
 *
 * Ranking must cost less than the products. An item's scores form a grid of bands by columns, and
 * it keeps each column's least and the three least of the bands' leasts, for about 1.6 operations a
 * score. A low score lies where a low band crosses a low column.
 *
 * Integers have a minimum of three on Hopper, and floats do not. So a point's scores are lifted by
 * a little over half its squared length, and their bits compared. Any that stays negative is out of
 * order, but below all others, and counts as a candidate. */
#ifndef KMEANS_STAGED_SCORES_H
#define KMEANS_STAGED_SCORES_H

#include "kmeans/staged/points.h"
#if RING_SLOTS
#include "kmeans/staged/hopper.h"
#else
#include "kmeans/staged/products.h"
#endif

#define COLUMNS (BAND_CLUSTERS / TEAM)
#define CHUNK_BANDS (CHUNK_CLUSTERS / BAND_CLUSTERS)
#define BANDS (CHUNKS * CHUNK_BANDS)

/* A band's least has the band's number in its last bits. */
#define SMEARED(bits, by) ((bits) | (bits) >> (by))
#define BAND_MASK SMEARED(SMEARED(SMEARED(SMEARED(BANDS - 1, 1), 2), 4), 8)

typedef struct {
    float columns[COLUMNS];
    int best, second, third; /* of the bands */
} ranking;

FUNCTION int order_of(float score) {
    return (int)f32_bits(score);
}

/* Left to itself, the compiler regroups the operands and finds few of these. */
FUNCTION int least_of(int a, int b, int c) {
#if TENSOR
    asm("{ .reg .s32 t; min.s32 t, %0, %1; min.s32 %0, t, %2; }" : "+r"(a) : "r"(b), "r"(c));
    return a;
#else
    return min(min(a, b), c);
#endif
}

FUNCTION float lower(float a, float b, float c) {
    return BANDS > 1 ? f32_from_bits((u32)least_of(order_of(a), order_of(b), order_of(c)))
                     : fmin(fmin(a, b), c);
}

FUNCTION float lowest(const float *scores) {
    float least = scores[COLUMNS - 1];
    UNROLL
    for (int c = 0; c < COLUMNS - 1; c += 2)
        least = lower(least, scores[c], scores[c + 2 < COLUMNS ? c + 1 : c]);
    return least;
}

/* No score of that band is lower, unless it is negative. */
FUNCTION float band_score(int band) {
    return f32_from_bits((u32)(band & ~BAND_MASK));
}

FUNCTION void clear_ranking(ranking *self) {
    UNROLL
    for (int c = 0; c < COLUMNS; c++)
        self->columns[c] = SCORE_INFINITY;
    self->best = self->second = self->third = order_of(SCORE_INFINITY);
}

FUNCTION int band_least(const float *scores, int band) {
    return (order_of(lowest(scores)) & ~BAND_MASK) | band;
}

/* One band, or two that follow each other. */
FUNCTION void rank_bands(ranking *self, const float *scores, int band, bool are_two) {
    const float *next = are_two ? scores + COLUMNS : scores;
    UNROLL
    for (int c = 0; c < COLUMNS; c++)
        self->columns[c] = BANDS > 1 ? lower(self->columns[c], scores[c], next[c]) : scores[c];
    if (BANDS == 1)
        return;
    int one = band_least(scores, band),
        other = are_two ? band_least(next, band + 1) : order_of(SCORE_INFINITY);
    int low = min(one, other), high = max(one, other);
    self->third = least_of(self->third, max(self->second, low), max(self->best, high));
    self->second = least_of(self->second, max(self->best, low), high);
    self->best = min(self->best, low);
}

/* It is a normal half times its weight, so that the product adds just this. */
FUNCTION float lift_of(rounding point) {
    float wanted = (0.5F + 4 * SUM_ERROR + HALF_ERROR) * point.length * point.length / LIFT_WEIGHT;
    float held = fmin(wanted + LEAST_NORMAL_HALF, (float)LARGEST_HALF);
    return BANDS > 1 ? half_value(two_halves(held, 0), 0) * LIFT_WEIGHT : 0;
}

/* Whether the last quartet depends on the point. If not, measuring it can wait for the products. */
#define HAS_OWN_WEIGHTS (BANDS > 1 || MAY_BIAS)

/* After the last leg is fetched: the rounding of MY_POINT, and the last quartets of all. */
FUNCTION rounding find_weights(const own_points *own, LOCAL u32 *cells, rounding mine,
                               LOCAL const bound_terms *terms, quartet *weights) {
    if (HAS_OWN_WEIGHTS)
        mine = close_points(own, cells, mine);
    quartet last = last_quartet(lift_of(mine), bias_of(mine, *terms));
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        weights[p] = last;
        if (HAS_OWN_WEIGHTS)
            weights[p].second = f32_bits(from_member(cells, f32_from_bits(last.second), p));
    }
    return mine;
}

FUNCTION void weigh_leg(leg_halves last, const quartet *weights) {
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++)
        last[LEG_STEPS - 1][p] = MEMBER == TEAM - 1 ? weights[p] : last[LEG_STEPS - 1][p];
}

/* The compiler would gather a product's four registers from the loaded ones anew for every use. An
 * operation with a zero that it cannot know makes it do so once. */
FUNCTION void arrange_leg(leg_halves fetched, u32 zero, leg_halves arranged) {
    UNROLL
    for (int i = 0; i < LEG_STEPS * ITEM_POINTS; i++) {
        int step = i / ITEM_POINTS, p = i % ITEM_POINTS;
        quartet halves = fetched[step][p];
#if LEGS > 1 || (RING_SLOTS == 0 && CLUSTERS > 16)
        halves.first ^= zero, halves.second ^= zero;
#endif
        arranged[step][p] = halves;
    }
}

/* Returns the rounding of MY_POINT. */
FUNCTION rounding rank_centroids(own_points *own, feed *centroids, u32 zero, LOCAL u32 *cells,
                                 LOCAL const bound_terms *terms, ranking *ranks) {
    enum { WEIGHS_EARLY = (LEGS == 1) | RELOADS };
    leg_halves next, now;
    quartet weights[ITEM_POINTS];
    rounding mine = stored_rounding(own);
    open_points(own, next);
    fetch_leg(own, 0, next);
    rewind_feed(centroids);
    if (WEIGHS_EARLY)
        mine = find_weights(own, cells, mine, terms, weights);
    if (LEGS == 1)
        weigh_leg(next, weights);
    arrange_leg(next, zero, now);
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++)
        clear_ranking(&ranks[p]);

    chunk_scores scores = {{0}};
#if CHUNKS <= 4 && LEGS == 1
    UNROLL
#else
#pragma unroll 1
#endif
    for (int chunk = 0; chunk < CHUNKS; chunk++) {
#if LEGS == 1
        multiply_leg(centroids, scores, now, cells);
#else
        UNROLL
        for (int i = 0; i < ITEM_POINTS * CHUNK_CLUSTERS / TEAM; i++)
            scores[i % ITEM_POINTS][i / ITEM_POINTS] = 0;
#pragma unroll 1
        for (int leg = 1; leg < LEGS; leg++) {
            fetch_leg(own, leg, next);
            multiply_leg(centroids, scores, now, cells);
            arrange_leg(next, zero, now);
        }
        if (!WEIGHS_EARLY)
            mine = find_weights(own, cells, mine, terms, weights);
        weigh_leg(now, weights);
        if (chunk + 1 < CHUNKS)
            fetch_leg(own, 0, next);
        multiply_leg(centroids, scores, now, cells);
        arrange_leg(next, zero, now);
#endif
        if (!HAS_OWN_WEIGHTS)
            mine = close_points(own, cells, mine);
        UNROLL
        for (int b = 0; b < CHUNK_BANDS; b += 2) {
            UNROLL
            for (int p = 0; p < ITEM_POINTS; p++)
                rank_bands(&ranks[p], scores[p] + b * COLUMNS, chunk * CHUNK_BANDS + b,
                           b + 1 < CHUNK_BANDS);
        }
    }
    return mine;
}

#endif
