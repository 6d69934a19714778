/* Moves each centroid to the mean of its points, one item per feature, and prepares the sums and
 * the other copy of the masses for the next iteration: as they are with KEEPS_SUMS, or else zero.
 */
#ifndef KMEANS_UPDATE_H
#define KMEANS_UPDATE_H

#include "kmeans/fixed_point.h"
#include "kmeans/tile.h"

KERNEL(GROUP_SIZE)
update(GLOBAL total *sums, GLOBAL const i64 *masses, GLOBAL i64 *next_masses,
       GLOBAL const real *units, GLOBAL const real *centroids, GLOBAL real *next_centroids,
       i64 span, GLOBAL pruning *pruning_state) {
    if (PRUNED && GROUP_INDEX == 0 && ITEM == 0)
        pruning_state->largest_drift = 0;
    i64 end = span_end((i64)CLUSTERS * FEATURES, span);
    for (i64 i = GROUP_INDEX * span + ITEM; i < end; i += GROUP_SIZE) {
        i64 cluster = i / FEATURES, feature = i % FEATURES;
        GLOBAL total *own = sums + cluster * LIMBS * FEATURES + feature;
#if EXACT
        double sum = round_sum(own, FEATURES, units[feature], UNIT_LIMB, LIMBS);
#else
        double sum = *own;
#endif
        for (i64 limb = 0; !KEEPS_SUMS && limb < LIMBS; limb++)
            own[limb * FEATURES] = 0;
        i64 mass = masses[cluster];
        next_centroids[i] = mass ? (real)(sum / (double)mass) : centroids[i];
        if (feature == 0)
            next_masses[cluster] = KEEPS_SUMS ? mass : 0;
    }
}

#endif
