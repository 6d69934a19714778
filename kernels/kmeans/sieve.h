/* The two kernels that `pruned` runs before it labels. At the start there are no earlier centroids
 * but NaNs, which settle no point. */
#ifndef KMEANS_SIEVE_H
#define KMEANS_SIEVE_H

#include "kmeans/tile.h"

#if PRUNED

#define CENTROID_ITEMS DRIFT_SHARERS(GROUP_SIZE)

KERNEL(GROUP_SIZE)
measure_drifts(GLOBAL const real *centroids, GLOBAL const real *earlier, GLOBAL pruning *state) {
    LOCAL_ARRAY real squares[GROUP_SIZE];
    LOCAL_ARRAY int changes[GROUP_SIZE];
    i64 item = GROUP_INDEX * GROUP_SIZE + ITEM, cluster = item / CENTROID_ITEMS;
    real square = 0;
    int changed = 0;
    for (int f = ITEM % CENTROID_ITEMS; f < FEATURES && cluster < CLUSTERS; f += CENTROID_ITEMS) {
        real step = centroids[cluster * FEATURES + f] - earlier[cluster * FEATURES + f];
        square = fma(step, step, square);
        changed |= step != 0;
    }
    squares[ITEM] = square;
    changes[ITEM] = changed;
    BARRIER();
    if (ITEM % CENTROID_ITEMS == 0 && cluster < CLUSTERS) {
        for (int i = 1; i < CENTROID_ITEMS; i++) {
            square += squares[ITEM + i];
            changed |= changes[ITEM + i];
        }
        float drift = drift_of(square, !changed, FEATURES);
        drifts_of(state)[cluster] = drift;
        global_max_u32(&state->largest_drift, f32_bits(drift));
    }
    if (item == 0) {
        state->chosen_before += state->chosen;
        state->chosen = 0;
    }
}

/* Narrows every gap, and lists the points that it no longer settles. A group's stay together. */
KERNEL(GROUP_SIZE)
sieve(GLOBAL const stored_label *RESTRICT labels, i64 count, GLOBAL pruning *state) {
    enum { POINTS = SIEVE_POINTS(GROUP_SIZE), OWN = POINTS / GROUP_SIZE };
    LOCAL_ARRAY u32 rows[POINTS];
    LOCAL_ARRAY int size;
    LOCAL_ARRAY i64 start;
    GLOBAL float *gaps = gaps_of(state);
    if (ITEM == 0)
        size = 0;
    BARRIER();
    i64 first = GROUP_INDEX * POINTS;
    float largest = f32_from_bits(state->largest_drift), own[OWN], losses[OWN];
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
