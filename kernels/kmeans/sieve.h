/* The kernel that `pruned` runs before it labels, in every iteration but the first.
 *
 * Where gaps settle next to nothing, as while centroids in heavy tails keep moving far, it rests:
 * all points are labelled and no gaps are kept, until the largest drift has halved. */
#ifndef KMEANS_SIEVE_H
#define KMEANS_SIEVE_H

#include "kmeans/tile.h"

#if PRUNED

/* Narrows every gap, and lists the points that it no longer settles. A group's stay together. */
KERNEL(GROUP_SIZE)
sieve(GLOBAL const stored_label *RESTRICT labels, i64 count, GLOBAL pruning *state, i64 iteration,
      i64 may_rest) {
    enum { POINTS = SIEVE_POINTS(GROUP_SIZE), OWN = POINTS / GROUP_SIZE };
    LOCAL_ARRAY u32 rows[POINTS];
    LOCAL_ARRAY int size;
    LOCAL_ARRAY i64 start;
    GLOBAL float *gaps = gaps_of(state);
    float largest = f32_from_bits(*largest_drift_before(state, iteration));
    bool rests = may_rest && state->futile_drift > 0 && largest > state->futile_drift / 2;
    if (GROUP_INDEX == 0 && ITEM == 0)
        state->rests = rests;
    if (rests || !state->has_gaps)
        return;
    if (ITEM == 0)
        size = 0;
    BARRIER();
    i64 first = GROUP_INDEX * POINTS;
    float own[OWN], losses[OWN];
    for (int p = 0; p < OWN; p++) {
        i64 row = min(first + place(p), count - 1);
        losses[p] = drifts_of(state)[min((u32)labels[row], (u32)CLUSTERS - 1)] + largest;
        own[p] = first + place(p) < count ? gaps[row] : 0;
    }
    for (int p = 0; p < OWN; p++) {
        i64 row = first + place(p);
        if (row < count) {
            gaps[row] = own[p] = narrowed(own[p], losses[p]);
            if (!is_settled(own[p], losses[p]))
                rows[local_add_i32(&size, 1)] = (u32)row;
        }
    }
    BARRIER();
    if (ITEM == 0 && size)
        start = global_add_i64(&state->chosen, (i64)size);
    BARRIER();
    for (int at = ITEM; at < size; at += GROUP_SIZE)
        rows_of(state, count)[start + at] = rows[at];
}

#endif

#endif
