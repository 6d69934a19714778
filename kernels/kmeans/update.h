/* Moves each centroid to the mean of its points, and prepares the next iteration. The sums and the
 * other copy of the masses stay as they are with KEEPS_SUMS, or else become zero. It also measures
 * the drifts and packs the centroids, since a launch would take longer than either. */
#ifndef KMEANS_UPDATE_H
#define KMEANS_UPDATE_H

#include "kmeans/centroid.h"
#include "kmeans/fixed_point.h"
#if FILTERED
#include "kmeans/staged/pack.h"
#endif

FUNCTION real mean_of(GLOBAL total *limbs, real unit, i64 mass) {
#if EXACT
    double sum = round_sum(limbs, FEATURES, unit, UNIT_LIMB, LIMBS);
#else
    double sum = *limbs;
#endif
    for (i64 limb = 0; !KEEPS_SUMS && limb < LIMBS; limb++)
        limbs[limb * FEATURES] = 0;
    return (real)(sum / (double)mass);
}

/* After an iteration's labels. The first few settle next to nothing on any data. */
FUNCTION void close_selection(GLOBAL pruning *state, i64 count, i64 iteration) {
    enum { FIRST_TELLING = 3 };
    selection chosen = select_points(state, count);
    GLOBAL u32 *largest = largest_drift_before(state, iteration);
    if (is_sieved(state) && iteration >= FIRST_TELLING)
        state->futile_drift = chosen.rows ? 0 : f32_from_bits(*largest);
    state->has_gaps = !state->rests;
    state->chosen_before += chosen.count;
    state->chosen = 0;
    *largest = 0;
}

KERNEL(UPDATE_SIZE)
update(GLOBAL total *sums, GLOBAL const i64 *masses, GLOBAL i64 *next_masses,
       GLOBAL const real *units, GLOBAL const real *centroids, GLOBAL real *next_centroids,
       i64 count, GLOBAL pruning *pruning_state,
#if FILTERED
       GLOBAL ledger *book, GLOBAL const real *frame, GLOBAL u32 *packed,
#endif
       i64 iteration) {
    LOCAL_ARRAY double2 cells[PRUNED | FILTERED ? UPDATE_SIZE : 1];
    int cluster = own_centroid();
    bool exists = cluster < CLUSTERS, leads = exists && FIRST_FEATURE == 0;
    i64 mass = exists ? masses[cluster] : 0;
    double2 motion = {0, 0}; /* its square, and how many features changed */
#if FILTERED
    packing halves = {book, frame, packed, cluster};
#endif
    for (int f = FIRST_FEATURE; exists && f < FEATURES; f += CENTROID_ITEMS) {
        i64 at = (i64)cluster * FEATURES + f;
        real before = centroids[at];
        real mean = mean_of(sums + (i64)cluster * LIMBS * FEATURES + f, units[f], mass);
        real now = next_centroids[at] = mass ? mean : before, step = now - before;
        motion.x += step * step;
        motion.y += step != 0;
#if FILTERED
        pack_feature(&halves, f, now);
#endif
    }
    if (leads)
        next_masses[cluster] = KEEPS_SUMS ? mass : 0;
#if FILTERED
    close_packing(&halves, cells, leads, iteration + 1);
#endif
#if PRUNED
    motion = centroid_total(cells, motion);
    if (leads) {
        float drift = drift_of((real)motion.x, motion.y == 0, FEATURES);
        drifts_of(pruning_state)[cluster] = drift;
        global_max_u32(largest_drift_before(pruning_state, iteration + 1), f32_bits(drift));
    }
    if (leads && cluster == 0)
        close_selection(pruning_state, count, iteration);
#endif
}

#endif
