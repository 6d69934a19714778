/* Decides between a few candidates from a point's stored halves, and so spares reading the point.
 *
 * Where several centroids share a cluster of points, the margin holds them all. But they are close
 * together, and rounding the point moves their distances alike. So a team holds two at a time, as
 * floats in the frame, against the halves.
 *
 * As in margin.h the point is p + a. The centroids are c + e, with |e| <= B = FRAME_ERROR (P + F),
 * where F bounds |p - c| + |a| + |e|. The difference of the true squared distances is then that of
 * the |p - c|^2, within 2 |a| |c_i - c_j| + 4 B F. Another B F covers rounding each p - c. */
#ifndef KMEANS_STAGED_PAIRWISE_H
#define KMEANS_STAGED_PAIRWISE_H

#include "kmeans/staged/candidates.h"

#define MOST_COMPARED 4
#define SQUARES_ERROR ((FEATURES / 4 + 10) / (float)(1 << 24)) /* of a team's sum of squares */

/* Squared distances: from the point to each centroid, and between the two. */
typedef struct {
    float first, second, apart;
} squares;

#if TENSOR
FUNCTION float from_teammate(float value, int apart) {
    asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 0x1f, %2;"
                 : "+f"(value)
                 : "r"(apart), "r"(0xfU << (ITEM & (WARP - TEAM))));
    return value;
}
#endif

FUNCTION void add_pair_squares(squares *self, quartet halves, float4 first, float4 second) {
    const float one[4] = {first.x, first.y, first.z, first.w};
    const float other[4] = {second.x, second.y, second.z, second.w};
    UNROLL
    for (int i = 0; i < 4; i++) {
        float u = quartet_value(halves, i) - one[i], v = quartet_value(halves, i) - other[i];
        self->first = fma(u, u, self->first);
        self->second = fma(v, v, self->second);
        self->apart = fma(u - v, u - v, self->apart);
    }
}

FUNCTION squares share_of_pair(GLOBAL quartet *blocks, u32 row, GLOBAL const u32 *packed, int first,
                               int second, int member) {
    enum { PAIRS = STORED_STEPS / 2 };
    GLOBAL const float4 *one = (GLOBAL const float4 *)(packed + framed_word(first)) + member;
    GLOBAL const float4 *other = (GLOBAL const float4 *)(packed + framed_word(second)) + member;
    squares self = {0, 0, 0};
#pragma unroll 4
    for (int step = 0; step < 2 * PAIRS; step += 2) {
        uint4 both = *(GLOBAL const uint4 *)member_halves(blocks, row, member, step, 2);
        quartet even = {both.x, both.y}, odd = {both.z, both.w};
        add_pair_squares(&self, even, one[step * TEAM], other[step * TEAM]);
        add_pair_squares(&self, odd, one[(step + 1) * TEAM], other[(step + 1) * TEAM]);
    }
    if (stands_alone(2 * PAIRS))
        add_pair_squares(&self, *member_halves(blocks, row, member, 2 * PAIRS, 1),
                         one[2 * PAIRS * TEAM], other[2 * PAIRS * TEAM]);
    return self;
}

/* Teams go their own ways here. So without tensor cores, each member finds all four shares. */
FUNCTION squares measure_pair(GLOBAL quartet *blocks, u32 row, GLOBAL const u32 *packed, int first,
                              int second) {
    squares whole = share_of_pair(blocks, row, packed, first, second, TENSOR ? MEMBER : 0);
#if TENSOR
    UNROLL
    for (int apart = 1; apart < TEAM; apart *= 2) {
        whole.first += from_teammate(whole.first, apart);
        whole.second += from_teammate(whole.second, apart);
        whole.apart += from_teammate(whole.apart, apart);
    }
#else
    for (int member = 1; member < TEAM; member++) {
        squares share = share_of_pair(blocks, row, packed, first, second, member);
        whole.first += share.first, whole.second += share.second;
        whole.apart += share.apart;
    }
#endif
    return whole;
}

/* The least by which the squared distances differ, both true and defined. It decides nothing unless
 * it is positive. */
FUNCTION float lead_of(squares whole, rounding point, bound_terms all) {
    float far = 1.01F * (rough_sqrt(fmax(whole.first, whole.second)) + point.error) +
                2 * FRAME_ERROR * point.length;
    float halves = 2 * point.error * rough_sqrt(whole.apart);
    float floats = 5 * FRAME_ERROR * (point.length + far) * far + 2 * SQUARES_ERROR * far * far;
    float defined = 2 * (DEFINED_ERROR * far * far + all.underflow * all.underflow);
    float lead = fabs(whole.first - whole.second) - 1.01F * (halves + floats + defined);
    return 1.01F * (point.length + far) < all.reach && lead > 0 ? lead : 0;
}

typedef struct {
    int cluster;
    float lead; /* over all other candidates, or 0 if that is not certain */
} verdict;

FUNCTION verdict compare_in_turn(LOCAL const candidates *team, int count, GLOBAL quartet *blocks,
                                 u32 row, bound_terms all, GLOBAL const u32 *packed) {
    rounding point = *rounding_at(blocks, row);
    verdict best = {nth_candidate(team, 0), SCORE_INFINITY};
#pragma unroll 1
    for (int n = 1; n < count && best.lead > 0; n++) {
        int second = nth_candidate(team, n);
        squares whole = measure_pair(blocks, row, packed, best.cluster, second);
        best.lead = fmin(best.lead, lead_of(whole, point, all));
        best.cluster = whole.second < whole.first ? second : best.cluster;
    }
    return best;
}

/* This member's candidates, once the team has only one. All centroids are in one band. */
FUNCTION candidates only_candidate(int cluster) {
    int column = cluster / 8 * 2 + cluster % 2;
    candidates found = {(u16)(cluster % 8 / 2 == MEMBER ? 1 << column : 0), 0, 0, 0};
    return found;
}

/* A team begins with its first doubtful point, whichever that is, so that teams work together. */
FUNCTION void judge_points(LOCAL const candidates *found, const own_points *own, bound_terms all,
                           GLOBAL const u32 *packed, verdict *verdicts) {
    u32 waiting = 0;
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        int count = team_count(found + point_place(p) * TEAM);
        waiting |= count > 1 && count <= MOST_COMPARED ? 1U << p : 0;
    }
#pragma unroll 1
    for (; waiting; waiting &= waiting - 1) {
        int turn = lowest_one(waiting);
        LOCAL const candidates *team = found + point_place(turn) * TEAM;
        u32 row = 0;
        UNROLL
        for (int p = 0; p < ITEM_POINTS; p++)
            row = p == turn ? own->rows[p] : row;
        verdict best = compare_in_turn(team, team_count(team), own->blocks, row, all, packed);
        UNROLL
        for (int p = 0; p < ITEM_POINTS; p++)
            verdicts[p] = p == turn ? best : verdicts[p];
    }
}

/* Narrows a tile's candidates, and its bounds if it has any. Every item must call it. */
FUNCTION void compare_candidates(bool compares, LOCAL candidates *found, LOCAL bounds *bounded,
                                 const own_points *own, bound_terms all, GLOBAL const u32 *packed) {
    verdict verdicts[ITEM_POINTS] = {{0}};
    warp_barrier();
    if (compares)
        judge_points(found, own, all, packed, verdicts);
    warp_barrier();
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        if (verdicts[p].lead > 0)
            found[place(p)] = only_candidate(verdicts[p].cluster);
        /* The gap is least if the winner is as far as it can be. */
        if (verdicts[p].lead > 0 && bounded && MEMBER == p) {
            LOCAL bounds *both = bounded + point_place(p);
            float far = rough_sqrt(both->near * both->near + verdicts[p].lead);
            both->far = far < both->far ? far : both->far;
        }
    }
}

#endif
