/* The choice among a point's candidates by the definition.
 *
 * A defined distance is a long chain, so a group saves up doubtful points until it has a candidate
 * for most of its items. Their differences pass through local memory, DEPTH features at a time,
 * because a row is best loaded by neighbours. For long points that is slow, and estimates come
 * first, which settle all but near ties. */
#ifndef KMEANS_STAGED_RECHECK_H
#define KMEANS_STAGED_RECHECK_H

#include "kmeans/staged/candidates.h"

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
    real distances[GROUP_SIZE];
    int asked; /* candidates */
} inquiry;

/* Each round of loads fills GROUP_SIZE slots with DEPTH differences. Few pairs get several slots
 * each, 2 to this power apart, and so wait for memory less often. */
FUNCTION int stride_bits(int pairs) {
    return 64 - leading_zeros((pairs - 1) | 3);
}

/* LOADERS neighbours take a pack each of one slot, and then of later slots. */
FUNCTION void load_differences(LOCAL inquiry *self, int pairs, GLOBAL const real *points,
                               GLOBAL const real *centroids, int first_feature) {
    enum {
        LOADERS = DEPTH / PACK,
        APART = GROUP_SIZE / LOADERS,
        MOST = PACK * REAL_BITS > 64 ? 8 : 16,
        AT_ONCE = LOADERS < MOST ? LOADERS : MOST,
    };
    int own = ITEM % LOADERS * PACK, bits = stride_bits(pairs);
#pragma unroll 1
    for (int first = ITEM / LOADERS; first < GROUP_SIZE; first += AT_ONCE * APART) {
        real x[AT_ONCE][PACK], c[AT_ONCE][PACK];
        UNROLL
        for (int i = 0; i < AT_ONCE; i++) {
            int slot = first + i * APART;
            pairing pair = self->pairs[min(slot & ((1 << bits) - 1), pairs - 1)];
            u32 feature = min(first_feature + (slot >> bits) * DEPTH + own, FEATURES - PACK);
            load_pack(points + ((u64)pair.row * FEATURES + feature), x[i]);
            load_pack(centroids + ((u64)(u32)pair.cluster * FEATURES + feature), c[i]);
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
    int bits = stride_bits(pairs);
    real distance = 0;
#pragma unroll 1
    for (int first = 0; first < FEATURES; first += DEPTH * (GROUP_SIZE >> bits)) {
        load_differences(self, pairs, points, centroids, first);
        GROUP_BARRIER();
#pragma unroll 1
        for (int slot = ITEM, at = first; ITEM < pairs && slot < GROUP_SIZE && at < FEATURES;
             slot += 1 << bits, at += DEPTH) {
            UNROLL
            for (int f = 0; f < DEPTH; f++) {
                bool is_there = f < FEATURES % DEPTH || at + DEPTH <= FEATURES;
                real difference = is_there ? self->differences[slot * PITCH + f] : 0;
                distance = fma(difference, difference, distance);
            }
        }
        GROUP_BARRIER();
    }
    return distance;
}

/* ---- Estimates ---- */

enum {
    LINE_PACKS = 1024 / REAL_BITS / PACK,
    MOST_LANES = TENSOR ? WARP : DEPTH,
    LANES = MOST_LANES < LINE_PACKS ? MOST_LANES : LINE_PACKS, /* that share out a pair */
    KEPT_LANES = LANES < DEPTH ? LANES : DEPTH, /* whose sums pass through local memory */
    LANE_PACKS = (FEATURES + LANES * PACK - 1) / (LANES * PACK),
    /* An item has DEEP packs of WIDE pairs in flight. */
    ROOM = 1024 / REAL_BITS / PACK,
    TRIPS = (LANE_PACKS + ROOM - 1) / ROOM,
    DEEP = (LANE_PACKS + TRIPS - 1) / TRIPS,
    WIDE = ROOM / DEEP < LANES ? ROOM / DEEP : LANES,
};

FUNCTION void add_lane_squares(const pairing *pairs, GLOBAL const real *points,
                               GLOBAL const real *centroids, int first, real *sums) {
    real x[WIDE * DEEP][PACK] = {{0}}, c[WIDE * DEEP][PACK] = {{0}};
    UNROLL
    for (int i = 0; i < WIDE * DEEP; i++) {
        int ahead = i % DEEP * LANES * PACK;
        if (first < FEATURES - ahead) {
            load_pack(points + first + (u64)pairs[i / DEEP].row * FEATURES + ahead, x[i]);
            load_pack(centroids + first + (u64)(u32)pairs[i / DEEP].cluster * FEATURES + ahead,
                      c[i]);
        }
    }
    join_warp();
    UNROLL
    for (int i = 0; i < WIDE * DEEP * PACK; i++) {
        real difference = x[i / PACK][i % PACK] - c[i / PACK][i % PACK];
        sums[i / PACK / DEEP] = fma(difference, difference, sums[i / PACK / DEEP]);
    }
}

FUNCTION real from_lane_apart(real value, int apart) {
#if TENSOR
    u64 bits = real_bits(value);
    u32 words[2] = {(u32)bits, (u32)(bits >> 32)};
    UNROLL
    for (int i = 0; i < REAL_BITS / 32; i++)
        asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 0x1f, -1;" : "+r"(words[i]) : "r"(apart));
    value = real_from_bits((real_word)((u64)words[1] << 32 | words[0]));
#endif
    return value;
}

/* The same terms as the defined distance, in the order in which they are best loaded. */
FUNCTION real estimated_distance(LOCAL inquiry *self, int pairs, GLOBAL const real *points,
                                 GLOBAL const real *centroids) {
    enum { APART = GROUP_SIZE / LANES };
    int lane = ITEM & (LANES - 1);
#pragma unroll 1
    for (int done = 0; done < pairs; done += WIDE * APART) {
        int first = done + ITEM / LANES;
        pairing own[WIDE];
        real sums[WIDE] = {0};
        UNROLL
        for (int w = 0; w < WIDE; w++)
            own[w] = self->pairs[min(first + w * APART, pairs - 1)];
#pragma unroll 1
        for (int trip = 0; trip < TRIPS; trip++)
            add_lane_squares(own, points, centroids, (trip * DEEP * LANES + lane) * PACK, sums);
        UNROLL
        for (int w = 0; w < WIDE; w++) {
            UNROLL
            for (int apart = LANES / 2; apart >= KEPT_LANES; apart /= 2)
                sums[w] += from_lane_apart(sums[w], apart);
            if (first + w * APART < pairs && lane < KEPT_LANES)
                self->differences[(first + w * APART) * PITCH + lane] = sums[w];
        }
    }
    GROUP_BARRIER();
    real distance = 0;
    UNROLL
    for (int i = 0; i < KEPT_LANES; i++)
        distance += self->differences[min(ITEM, pairs - 1) * PITCH + i];
    return distance;
}

/* Whether the definition must choose as the estimates did. Each of those passes through at most
 * LANE_PACKS * PACK + LANES roundings, where a defined distance has FEATURES. */
FUNCTION bool is_clear(choice best) {
    const real ulp = (real)1 / ((i64)1 << FRACTION_BITS);
    const real least_normal = real_from_bits((real_word)1 << FRACTION_BITS);
    real most =
        best.distance * (1 + (real)1.01 * (FEATURES + LANE_PACKS * PACK + LANES + 4) * ulp) +
        least_normal;
    return most < fmin(best.second, 1 / least_normal);
}

/* ---- The choice ---- */

/* For each item that has a doubt. The items number their candidates, and take them in rounds. One
 * doubt may have all, so its item only says whose they are, and each item finds its own. */
FUNCTION choice choose(LOCAL inquiry *self, LOCAL const doubt *own, bool has_doubt, bool estimates,
                       GLOBAL const real *points, GLOBAL const real *centroids) {
    u32 count = 0, first = 0;
    if (has_doubt) {
        count = (u32)team_count(own->found);
        first = (u32)local_add_i32(&self->asked, (int)count);
    }
    GROUP_BARRIER();
    u32 all = (u32)self->asked;
    choice best = no_choice();
    for (u32 done = 0; done < all; done += GROUP_SIZE) {
        u32 from = max(first, done), end = min(first + count, done + GROUP_SIZE);
#pragma unroll 1
        for (u32 i = from; i < end; i++) {
            pairing places = {(u32)(own - self->doubts), (int)(i - first)};
            self->pairs[i - done] = places;
        }
        GROUP_BARRIER();
        int pairs = (int)min(all - done, (u32)GROUP_SIZE);
        if (ITEM < pairs) {
            LOCAL const doubt *whose = self->doubts + self->pairs[ITEM].row;
            pairing pair = {whose->row, nth_candidate(whose->found, self->pairs[ITEM].cluster)};
            self->pairs[ITEM] = pair;
        }
        GROUP_BARRIER();
        self->distances[ITEM] = estimates ? estimated_distance(self, pairs, points, centroids)
                                          : defined_distance(self, pairs, points, centroids);
        GROUP_BARRIER();
#pragma unroll 1
        for (u32 i = from; i < end; i++) {
            choice answer = {self->distances[i - done], self->pairs[i - done].cluster,
                             REAL_INFINITY};
            best = better(best, answer);
        }
        GROUP_BARRIER();
    }
    if (ITEM == 0 && all)
        self->asked = 0;
    return best;
}

/* A barrier must follow. */
FUNCTION choice settle(LOCAL inquiry *self, LOCAL const doubt *own, bool has_doubt,
                       GLOBAL const real *points, GLOBAL const real *centroids) {
    choice best = no_choice();
#if FEATURES > 32
    best = choose(self, own, has_doubt, true, points, centroids);
    has_doubt &= !is_clear(best);
    GROUP_BARRIER();
#endif
    choice defined = choose(self, own, has_doubt, false, points, centroids);
    return has_doubt ? defined : best;
}

#endif
