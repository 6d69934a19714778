/* The centroids that the scores cannot rule out for a point. There is usually one, and otherwise
 * two or three. */
#ifndef KMEANS_STAGED_CANDIDATES_H
#define KMEANS_STAGED_CANDIDATES_H

#include "kmeans/staged/scores.h"

/* One member's candidates: where some columns cross the best band, the two best, or all. */
typedef struct __attribute__((aligned(8))) {
    u16 columns; /* a bit each */
    u16 best_band, second_band, last_place;
} candidates;

FUNCTION candidates candidates_within(const ranking *ranks, float threshold) {
    u32 columns = 0;
    UNROLL
    for (int c = 0; c < COLUMNS; c++)
        columns |= ranks->columns[c] > threshold ? 0 : 1U << c;
    int last = BANDS == 1 || band_score(ranks->second) > threshold ? 0
               : band_score(ranks->third) > threshold              ? 1
                                                                   : BANDS - 1;
    candidates found = {(u16)columns, (u16)(ranks->best & BAND_MASK),
                        (u16)(ranks->second & BAND_MASK), (u16)last};
    return found;
}

FUNCTION int candidate_count(candidates some) {
    return count_ones(some.columns) * (some.last_place + 1);
}

/* Where a band crosses the first of some columns. */
FUNCTION int crossing(int band, u32 columns, int member) {
    return band * BAND_CLUSTERS + column_cluster(lowest_one(columns), member);
}

FUNCTION int team_count(LOCAL const candidates *team) {
    int count = 0;
    UNROLL
    for (int member = 0; member < TEAM; member++)
        count += candidate_count(team[member]);
    return count;
}

/* A place past the last centroid stands for the last. */
FUNCTION int nth_candidate(LOCAL const candidates *team, int n) {
    int member = 0;
    while (n >= candidate_count(team[member]))
        n -= candidate_count(team[member++]);
    candidates some = team[member];
    u32 columns = some.columns;
    for (; n > some.last_place; n -= some.last_place + 1)
        columns &= columns - 1;
    int band = some.last_place == BANDS - 1 ? n : n ? some.second_band : some.best_band;
    return min(crossing(band, columns, member), CLUSTERS - 1);
}

/* No less than the packed length of this member's centroid with the best score, if it has one. */
FUNCTION float longest_leader(const ranking *ranks, float best, GLOBAL const u32 *packed) {
    candidates some = candidates_within(ranks, BANDS > 1 && best < 0 ? 0 : best);
    if (candidate_count(some) == 1)
        return packed_length(packed, crossing(some.best_band, some.columns, MEMBER));
    return some.columns ? SCORE_INFINITY : 0;
}

/* A team's one candidate, or NO_CLUSTER. */
FUNCTION int sole_candidate(LOCAL const candidates *team) {
    candidates only = team[0];
    int columns = 0, finder = 0;
    UNROLL
    for (int member = 0; member < TEAM; member++) {
        candidates some = team[member];
        columns += count_ones(some.columns);
        only = some.columns ? some : only;
        finder = some.columns ? member : finder;
    }
    bool is_sole = columns == 1 && only.last_place == 0;
    return is_sole ? crossing(only.best_band, only.columns, finder) : NO_CLUSTER;
}

/* A member's least score, its candidates apart. */
FUNCTION float runner_up(const ranking *ranks, float threshold) {
    float second = band_score(ranks->second), third = band_score(ranks->third);
    float least = second > threshold ? second : third > threshold ? third : SCORE_INFINITY;
    UNROLL
    for (int c = 0; c < COLUMNS; c++)
        least = ranks->columns[c] > threshold ? fmin(least, ranks->columns[c]) : least;
    return least;
}

/* Of MY_POINT. */
FUNCTION leader find_leader(LOCAL u32 *cells, const ranking *ranks, rounding mine,
                            bound_terms terms, GLOBAL const u32 *packed) {
    leader best = {0, lift_of(mine), bias_of(mine, terms), 0};
    float leasts[ITEM_POINTS], lengths[ITEM_POINTS];
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        leasts[p] = team_least(cells, lowest(ranks[p].columns));
        best.score = p == MY_POINT ? leasts[p] - best.lift : best.score;
    }
    if (!MAY_BIAS || (TENSOR && !terms.are_uneven))
        return best;
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++)
        lengths[p] = longest_leader(ranks + p, leasts[p], packed);
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        float most = -team_least(cells, -lengths[p]);
        best.length = p == MY_POINT ? fmin(most, half_above(terms.longest)) : best.length;
    }
    return best;
}

/* This member's candidates for each point. With keeps_gaps it returns MY_POINT's bounds. */
FUNCTION bounds find_candidates(LOCAL u32 *cells, const ranking *ranks, rounding mine,
                                bound_terms terms, GLOBAL const u32 *packed, bool keeps_gaps,
                                candidates *found) {
    leader best = find_leader(cells, ranks, mine, terms, packed);
    float second = 0, thresholds[ITEM_POINTS];
    float my_threshold = threshold_of(best, mine, terms) + best.lift;
    my_threshold = BANDS > 1 && my_threshold < 0 ? 0 : my_threshold;
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        thresholds[p] = from_member(cells, my_threshold, p);
        found[p] = candidates_within(&ranks[p], thresholds[p]);
    }
    bounds none = {0, 0};
    if (!keeps_gaps)
        return none;
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        float least = team_least(cells, runner_up(&ranks[p], thresholds[p]));
        second = p == MY_POINT ? least : second;
    }
    return bounds_of(unbiased(best), second - best.lift, mine, terms);
}

FUNCTION void keep_scaled_gap(selection chosen, u32 row, bounds both, real scale) {
    keep_gap(chosen, row, (float)(both.near / scale), (float)(both.far / scale));
}

#endif
