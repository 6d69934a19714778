/* What the staged kernels share. In labelling, TEAM neighbouring items have the same ITEM_POINTS
 * points, and share out the centroids.
 *
 * Beyond what tile.h lists, the host defines TEAM, and
 *   FILTERED      1 to label through half-precision products, and 0 by the definition alone
 *   TENSOR        1 when tensor cores form those products
 *   DEPTH         the features that the tiled kernel keeps in local memory at once
 *   ORDER_POINTS  the most points that a group sorts in local memory; 0 when the counts do not fit
 */
#ifndef KMEANS_STAGED_STAGE_H
#define KMEANS_STAGED_STAGE_H

#include "kmeans/staged/layout.h"
#include "kmeans/tile.h"

#define STAGE_ARGUMENTS                                                                            \
    PASS_ARGUMENTS, GLOBAL entry *RESTRICT list, GLOBAL i64 *RESTRICT counts,                      \
        GLOBAL ledger *RESTRICT book, GLOBAL const real *RESTRICT frame,                           \
        GLOBAL uint4 *RESTRICT packed, GLOBAL float4 *RESTRICT half_norms

#define TEAMS (GROUP_SIZE / TEAM)
#define MEMBER (ITEM % TEAM)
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
