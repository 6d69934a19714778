/* The centroids that the filter cannot rule out for a point, and the choice among them by the
 * definition.
 *
 * There is usually one, and otherwise two or three. A defined distance is a long chain, so a group
 * saves up doubtful points until it has a candidate for most of its items. Their differences pass
 * through local memory, DEPTH features at a time, because a row is best loaded by neighbours. */
#ifndef KMEANS_STAGED_RECHECK_H
#define KMEANS_STAGED_RECHECK_H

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
    int last = BANDS == 1 || ranks->second > threshold ? 0
               : ranks->third > threshold              ? 1
                                                       : BANDS - 1;
    candidates found = {(u16)columns, (u16)ranks->best_band, (u16)ranks->second_band, (u16)last};
    return found;
}

FUNCTION int candidate_count(candidates some) {
    return count_ones(some.columns) * (some.last_place + 1);
}

/* Where a band crosses the first of some columns. */
FUNCTION int crossing(int band, u32 columns, int member) {
    return band * BAND_CLUSTERS + column_cluster(count_ones(~columns & (columns - 1)), member);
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

typedef struct {
    candidates found[TEAM];
    u32 row;
    int before; /* its cluster so far */
#if PRUNED
    float far; /* no centroid is nearer, but for the candidates */
#endif
} doubt;

typedef struct __attribute__((aligned(8))) {
    u32 row;
    int cluster;
} pairing;

#define PITCH (DEPTH + 1)

typedef struct {
    doubt doubts[SAVED_DOUBTS(GROUP_SIZE) + GROUP_POINTS];
    pairing pairs[GROUP_SIZE];
    real differences[GROUP_SIZE * PITCH];
    choice answers[GROUP_SIZE];
    int asked; /* candidates */
} inquiry;

/* LOADERS neighbours take a pack each of one pair's next features, and then of later pairs'. */
FUNCTION void load_differences(LOCAL inquiry *self, int pairs, GLOBAL const real *points,
                               GLOBAL const real *centroids, int first_feature) {
    enum {
        LOADERS = DEPTH / PACK,
        APART = GROUP_SIZE / LOADERS,
        MOST = PACK * REAL_BITS > 64 ? 8 : 16,
        AT_ONCE = LOADERS < MOST ? LOADERS : MOST,
    };
    int own = ITEM % LOADERS * PACK, feature = first_feature + own;
#pragma unroll 1
    for (int first = ITEM / LOADERS; first < pairs && feature < FEATURES;
         first += AT_ONCE * APART) {
        real x[AT_ONCE][PACK], c[AT_ONCE][PACK];
        UNROLL
        for (int i = 0; i < AT_ONCE; i++) {
            pairing pair = self->pairs[min(first + i * APART, pairs - 1)];
            load_pack(points + feature + (u64)pair.row * FEATURES, x[i]);
            load_pack(centroids + feature + (u64)(u32)pair.cluster * FEATURES, c[i]);
        }
        UNROLL
        for (int i = 0; i < AT_ONCE * PACK; i++)
            self->differences[(first + i / PACK * APART) * PITCH + own + i % PACK] =
                x[i / PACK][i % PACK] - c[i / PACK][i % PACK];
    }
}

/* The defined distance of this item's pair, if it has one. */
FUNCTION real defined_distance(LOCAL inquiry *self, int pairs, GLOBAL const real *points,
                               GLOBAL const real *centroids) {
    real distance = 0;
#pragma unroll 1
    for (int first = 0; first < FEATURES; first += DEPTH) {
        load_differences(self, pairs, points, centroids, first);
        BARRIER();
        UNROLL
        for (int f = 0; f < DEPTH; f++) {
            bool is_there = ITEM < pairs && (f < FEATURES % DEPTH || first + DEPTH <= FEATURES);
            real difference = is_there ? self->differences[ITEM * PITCH + f] : 0;
            distance = fma(difference, difference, distance);
        }
        BARRIER();
    }
    return distance;
}

/* The choice for one doubt, for each item that has one. The items number their candidates, and take
 * them in rounds. */
FUNCTION choice settle(LOCAL inquiry *self, LOCAL const doubt *own, bool has_doubt,
                       GLOBAL const real *points, GLOBAL const real *centroids) {
    u32 count = 0, first = 0;
    if (has_doubt) {
        for (int member = 0; member < TEAM; member++)
            count += candidate_count(own->found[member]);
        first = (u32)local_add_i32(&self->asked, (int)count);
    }
    BARRIER();
    u32 all = (u32)self->asked;
    choice best = no_choice();
    for (u32 done = 0; done < all; done += GROUP_SIZE) {
        u32 from = max(first, done), end = min(first + count, done + GROUP_SIZE);
#pragma unroll 1
        for (u32 i = from; i < end; i++) {
            pairing pair = {own->row, nth_candidate(own->found, (int)(i - first))};
            self->pairs[i - done] = pair;
        }
        BARRIER();
        int pairs = (int)min(all - done, (u32)GROUP_SIZE);
        choice answer = no_choice();
        answer.distance = defined_distance(self, pairs, points, centroids);
        answer.cluster = self->pairs[min(ITEM, pairs - 1)].cluster;
        self->answers[ITEM] = answer;
        BARRIER();
#pragma unroll 1
        for (u32 i = from; i < end; i++)
            best = better(best, self->answers[i - done]);
    }
    if (ITEM == 0)
        self->asked = 0;
    return best;
}

#endif
