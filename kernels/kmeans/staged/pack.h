/* Rounds the centroids for the filter, an item each. They are negated, so that a product that
 * starts from the half norm ends as the score. A place past the last centroid scores infinity. */
#ifndef KMEANS_STAGED_PACK_H
#define KMEANS_STAGED_PACK_H

#include "kmeans/staged/margin.h"

KERNEL(GROUP_SIZE) pack_centroids(STAGE_ARGUMENTS) {
    int cluster = (int)GROUP_INDEX * GROUP_SIZE + ITEM;
    if (cluster >= span)
        return;
    GLOBAL const real *centroid = centroids + (i64)min(cluster, CLUSTERS - 1) * FEATURES;
    double norm = 0;
    float residual = 0;
#pragma unroll 8
    for (int at = 0; at < 4 * STEPS; at++) {
        float values[4];
        load_framed(centroid, frame, 4 * at, values);
        UNROLL
        for (int i = 0; i < 4; i++)
            values[i] = fmin(fmax(-values[i], (float)-LARGEST_HALF), (float)LARGEST_HALF);
        quartet halves = round_quartet(values);
        ((GLOBAL quartet *)packed)[packed_place(cluster, at / 4, at % 4)] = halves;
        UNROLL
        for (int i = 0; i < 4; i++) {
            float rounded = quartet_value(halves, i);
            norm += rounded * rounded;
            residual = fma(values[i] - rounded, values[i] - rounded, residual);
        }
    }
    ((GLOBAL float *)half_norms)[cluster] = cluster < CLUSTERS ? (float)(norm / 2) : SCORE_INFINITY;
    global_max_u32(&book->roughness, f32_bits(sqrt(residual) / (sqrt((float)norm) + CUSHION)));
}

#endif
