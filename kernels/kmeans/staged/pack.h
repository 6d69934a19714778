/* Rounds the centroids for the filter, PACKERS items each. They are negated, so that the product
 * is the score. A centroid beyond the reach, and a place past the last, score infinity. */
#ifndef KMEANS_STAGED_PACK_H
#define KMEANS_STAGED_PACK_H

#include "kmeans/staged/margin.h"

FUNCTION float flushed(float x) {
    return fabs(x) < LEAST_NORMAL_HALF ? 0 : x;
}

FUNCTION void store_quartet(GLOBAL u32 *packed, int cluster, int index, quartet halves) {
    packed[packed_word(cluster, index, 0)] = halves.first;
    packed[packed_word(cluster, index, 1)] = halves.second;
}

FUNCTION quartet split_half_norm(double rest) {
    float parts[4] = {0};
    UNROLL
    for (int i = 0; i < 3; i++) {
        parts[i] = half_value(two_halves(flushed((float)rest / NORM_WEIGHT(i)), 0), 0);
        rest -= parts[i] * NORM_WEIGHT(i);
    }
    return round_quartet(parts);
}

KERNEL(GROUP_SIZE) pack_centroids(STAGE_ARGUMENTS) {
    LOCAL_ARRAY double norms[GROUP_SIZE];
    LOCAL_ARRAY float residuals[GROUP_SIZE];
    int first = (int)GROUP_INDEX * (GROUP_SIZE / PACKERS), cluster = first + ITEM / PACKERS;
    GLOBAL const real *centroid = centroids + (i64)min(cluster, CLUSTERS - 1) * FEATURES;
    double norm = 0;
    float residual = 0;
#pragma unroll 4
    for (int at = ITEM % PACKERS; at < QUARTETS - 1; at += PACKERS) {
        real x[4];
        float values[4], kept[4];
        load_quartet(centroid, at / TEAM, at % TEAM, x);
        move_into_frame(x, frame, at / TEAM, at % TEAM, values);
        UNROLL
        for (int i = 0; i < 4; i++)
            kept[i] = flushed(fmin(fmax(-values[i], (float)-LARGEST_HALF), (float)LARGEST_HALF));
        quartet halves = round_quartet(kept);
        if (cluster < span)
            store_quartet(packed, cluster, at, halves);
        UNROLL
        for (int i = 0; i < 4; i++) {
            float rounded = quartet_value(halves, i);
            norm += rounded * rounded;
            residual = fma(values[i] + rounded, values[i] + rounded, residual);
        }
    }
    norms[ITEM] = norm;
    residuals[ITEM] = residual;
    BARRIER();

    cluster = first + ITEM;
    if (ITEM >= GROUP_SIZE / PACKERS || cluster >= span)
        return;
    norm = residual = 0;
    for (int i = ITEM * PACKERS; i < (ITEM + 1) * PACKERS; i++) {
        norm += norms[i];
        residual += residuals[i];
    }
    float length = sqrt((float)norm);
    bool has_score = cluster < CLUSTERS && length < (float)frame[FRAME_REACH];
    quartet no_score = {two_halves(SCORE_INFINITY, 0), 0};
    store_quartet(packed, cluster, QUARTETS - 1, has_score ? split_half_norm(norm / 2) : no_score);
    if (has_score) {
        GLOBAL extremes *all = &book->of_centroids[iteration & 1];
        global_max_u32(&all->longest, f32_bits(length));
        global_max_u32(&all->roughness, f32_bits(sqrt(residual) / (length + CUSHION)));
    }
    extremes blank = {0};
    if (cluster == 0)
        book->of_centroids[~iteration & 1] = blank;
}

#endif
