/* What the staged kernels share. In labelling, TEAM neighbouring items have the same ITEM_POINTS
 * points, and share out the centroids.
 *
 * Beyond what tile.h lists, the host defines TEAM, and
 *   FILTERED      1 to label through half-precision products, and 0 by the definition alone
 *   DEPTH         the features of defined distances that are in local memory at once
 *   SHARERS       the items that add up one point: see sharing.h
 *   LOCAL_COUNTS  1 when a count for each cluster fits in local memory
 *   RUN_POINTS    the most ordered points that an item adds up at a time
 * and for the filter
 *   TENSOR        1 when tensor cores form the products; by wgmma if there are RING_SLOTS
 *   LEGS, LEG_STEPS, CHUNK_CLUSTERS, BAND_CLUSTERS  how it cuts them up: see scores.h
 *   KEEPS_HALVES, STORED_STEPS                      see points.h
 *   PACKERS       the items that round one centroid
 *   RESIDENT      the groups that should share a multiprocessor, or 0 */
#ifndef KMEANS_STAGED_STAGE_H
#define KMEANS_STAGED_STAGE_H

#include "kmeans/staged/layout.h"
#include "kmeans/tile.h"

#define STAGE_ARGUMENTS                                                                            \
    PASS_ARGUMENTS, GLOBAL entry *RESTRICT list, GLOBAL i64 *RESTRICT counts,                      \
        GLOBAL ledger *RESTRICT book, GLOBAL const real *RESTRICT frame,                           \
        GLOBAL u32 *RESTRICT packed, GLOBAL void *halves, i64 iteration

#define TEAMS (GROUP_SIZE / TEAM)
#define MEMBER (ITEM & (TEAM - 1))
#define GROUP_POINTS (TEAMS * ITEM_POINTS)

typedef struct {
    real distance;
    int cluster;
#if PRUNED
    real second; /* the next least distance */
#endif
} choice;

/* Where all distances overflow, the definition gives cluster 0. */
FUNCTION choice no_choice(void) {
    choice none = {REAL_INFINITY, 0};
#if PRUNED
    none.second = REAL_INFINITY;
#endif
    return none;
}

FUNCTION choice better(choice a, choice b) {
    bool b_wins = b.distance < a.distance || (b.distance == a.distance && b.cluster < a.cluster);
#if PRUNED
    a.second = b.second = fmin(fmin(a.second, b.second), fmax(a.distance, b.distance));
#endif
    return b_wins ? b : a;
}

FUNCTION choice team_choice(LOCAL const choice *members) {
    choice best = members[0];
    for (int i = 1; i < TEAM; i++)
        best = better(best, members[i]);
    return best;
}

#endif
