/* Labels the doubtful points by the definition. Their scores are formed again, and only centroids
 * within a point's threshold get a distance: usually two or three.
 *
 * Such candidates are rare and scattered, so an item saves them up, and a warp's items then compute
 * theirs side by side. */
#ifndef KMEANS_STAGED_RECHECK_H
#define KMEANS_STAGED_RECHECK_H

#include "kmeans/staged/scores.h"

typedef struct {
    GLOBAL const real *points, *centroids;
    GLOBAL const entry *doubts;
    LOCAL choice *choices;
    LOCAL int *saved; /* cluster * ITEM_POINTS + p, by slot and item */
    int saved_count;
} candidates;

FUNCTION real defined_distance(GLOBAL const real *point, GLOBAL const real *centroid) {
    real distance = 0;
#pragma unroll 8
    for (int f = 0; f < FEATURES; f += PACK) {
        real x[PACK], c[PACK];
        load_pack(point + f, x);
        load_pack(centroid + f, c);
        UNROLL
        for (int i = 0; i < PACK; i++)
            distance = fma(x[i] - c[i], x[i] - c[i], distance);
    }
    return distance;
}

RARE_FUNCTION void settle(candidates all) {
    for (int slot = 0; slot < all.saved_count; slot++) {
        int saved = all.saved[place(slot)], p = saved % ITEM_POINTS, cluster = saved / ITEM_POINTS;
        GLOBAL const real *point = all.points + (i64)all.doubts[point_place(p)].point * FEATURES;
        choice next = {defined_distance(point, all.centroids + (i64)cluster * FEATURES), cluster};
        all.choices[place(p)] = better(all.choices[place(p)], next);
    }
}

/* Bit 4p + c of the mask stands for point p and column c. */
FUNCTION void save_band(candidates *all, u32 mask, int band) {
    while (mask) {
        int bit = 63 - leading_zeros(mask), cluster = band * BAND_CLUSTERS + 4 * MEMBER + bit % 4;
        mask ^= 1U << bit;
        if (cluster < CLUSTERS)
            all->saved[place(all->saved_count++)] = cluster * ITEM_POINTS + bit / 4;
        if (all->saved_count == SAVED_CANDIDATES) {
            settle(*all);
            all->saved_count = 0;
        }
    }
}

FUNCTION void recheck_tile(scorer *s, candidates all, int size) {
    float thresholds[ITEM_POINTS];
    u32 present = 0;
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        entry doubt = all.doubts[min(point_place(p), size - 1)];
        s->points[p] = all.points + (i64)doubt.point * FEATURES;
        thresholds[p] = f32_from_bits(doubt.note);
        present |= point_place(p) < size ? 15U << 4 * p : 0;
        all.choices[place(p)] = no_choice();
    }
    finding unused[ITEM_POINTS] = {{0}};
    open_scorer(s, unused);

#pragma unroll 1
    for (int band = 0; band < BANDS; band += BLOCK_BANDS) {
        band_scores scores[BLOCK_BANDS];
        score_block(s, band, scores);
        UNROLL
        for (int b = 0; b < BLOCK_BANDS; b++) {
            u32 mask = 0;
            UNROLL
            for (int bit = 0; bit < 4 * ITEM_POINTS; bit++)
                mask |= scores[b][bit / 4][bit % 4] > thresholds[bit / 4] ? 0 : 1U << bit;
            save_band(&all, mask & present, band + b);
        }
    }
    settle(all);
}

/* Only the device knows how long the list is, so the groups stride through it, span apart. */
KERNEL(GROUP_SIZE) recheck(STAGE_ARGUMENTS) {
    LOCAL_ARRAY choice choices[GROUP_POINTS * TEAM];
    LOCAL_ARRAY int saved[SAVED_CANDIDATES * GROUP_SIZE];
    i64 doubtful = book->doubtful;
    for (i64 first = GROUP_INDEX * GROUP_POINTS; first < doubtful; first += span) {
        int size = (int)min(doubtful - first, (i64)GROUP_POINTS);
        scorer s = {{0}, frame, packed, half_norms};
        candidates all = {points, centroids, list + first, choices, saved, 0};
        recheck_tile(&s, all, size);
        BARRIER();
        for (int at = ITEM; at < size; at += GROUP_SIZE)
            labels[list[first + at].point] = (stored_label)team_choice(choices + at * TEAM).cluster;
        BARRIER();
    }
}

#endif
