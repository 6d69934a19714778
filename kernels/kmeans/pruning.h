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

    /* The cpu device has no use for the rest. */
    u32 largest_odd_drift; /* before odd iterations, so that one can be cleared as one is found */
    float futile_drift;    /* the largest, when gaps last settled too few; 0 once they pay */
    int has_gaps, rests;   /* the last iteration kept them; this one ignores them */
} pruning;

FUNCTION GLOBAL float *drifts_of(GLOBAL pruning *state) {
    return (GLOBAL float *)(state + 1);
}

/* The points that a group sieves. */
#define SIEVE_POINTS(group_size) ((group_size) > 1 ? 8 * (group_size) : 512)

#endif
