/* The filter's error bound: which centroids can be the nearest by the defined distance.
 *
 * Lengths are in the frame. The point and centroid j are rounded to the half vectors p and q, at
 * distance D, and j's score is s = |q|^2/2 - p.q. With P = |p| and K = CUSHION:
 *
 * 1. Products of halves are exact. Let their sum be taken in any order, in blocks of eight or more,
 *    with each term and each block cut off at f32's last place, and with subnormal halves flushed.
 *    Then |p|^2 + 2s is within G (P + |q| + K)^2 of D^2, where G = SUM_ERROR. As |q| <= P + D, that
 *    is at most E + 5 G D^2, with E = 1.25 G (2P + K)^2.
 * 2. Rounding moved the point by its residual, and each centroid by at most r (|q| + K), where r is
 *    the roughness. Both are measured, and FRAME_ERROR covers the step into the frame. So the true
 *    distance is within M + r D of D, with M = residual + (r + 2 FRAME_ERROR) (P + K). A centroid
 *    that was clamped to the range of halves can only be farther than that.
 * 3. The root of the defined distance is within a share DEFINED_ERROR of the true distance, and
 *    FRAME_UNDERFLOW.
 *
 * So the best score bounds that centroid's defined distance, which bounds the D of any that beats
 * it, and so its score. The factors above 1 and 2 cover higher orders and the rounding here. */
#ifndef KMEANS_STAGED_MARGIN_H
#define KMEANS_STAGED_MARGIN_H

#include "kmeans/staged/halves.h"

/* Flushed subnormals need G K >= 2^-14 sqrt(d), which these only just give. */
#define CUSHION 64.0F
#define SUM_ERROR ((1.125F * STEPS * STEP_FEATURES + 16) / (1 << 23))
#define FRAME_ERROR (1.0F / (1 << 23))
#define DEFINED_ERROR ((FEATURES + 3) / (float)((i64)4 << FRACTION_BITS))

/* No centroid that scores above this is the nearest. It is infinite where anything overflows. */
FUNCTION float threshold_of(finding point, float roughness, GLOBAL const real *frame) {
    float length = sqrt(point.norm), width = 2 * length + CUSHION;
    float sum_error = 1.27F * SUM_ERROR * width * width;
    float moved = sqrt(point.residual) + (roughness + 2 * FRAME_ERROR) * (length + CUSHION) +
                  (float)frame[FRAME_UNDERFLOW];
    float growth = 1 + 2.1F * (roughness + FRAME_ERROR + DEFINED_ERROR) + 6 * SUM_ERROR;
    float farthest = (sqrt(point.norm + 2 * point.best + sum_error) + 2.02F * moved) * growth;
    bool is_in_reach = 1.01F * (length + farthest) < (float)frame[FRAME_REACH];
    return is_in_reach ? (farthest * farthest + sum_error - point.norm) / 2 : SCORE_INFINITY;
}

#endif
