/* What `pruned` keeps on the device between iterations, which the host must know too. */
#ifndef KMEANS_PRUNING_H
#define KMEANS_PRUNING_H

#include "portable.h"

/* A float follows for each centroid's drift, then one for each point's gap, and then, except on
 * the cpu device, a u32 for each point that is chosen. gaps.h gives the idea. */
typedef struct {
    i64 chosen;        /* points that this iteration labels */
    i64 chosen_before; /* in the earlier ones */
    u32 largest_drift; /* the bits of a float */
} pruning;

FUNCTION GLOBAL float *drifts_of(GLOBAL pruning *state) {
    return (GLOBAL float *)(state + 1);
}

/* The points that a group sieves, and the items that share out a centroid's drift. */
#define SIEVE_POINTS(group_size) ((group_size) > 1 ? 8 * (group_size) : 512)
#define DRIFT_SHARERS(group_size) ((group_size) > 1 ? 32 : 1)

#endif
