/* The filter's error bound: which centroids can be the nearest by the defined distance.
 *
 * Lengths are in the frame. The point and a centroid are p + a and q + b, where p and q are the
 * halves, at distance D. The score is |q|^2/2 - p.q, so D^2 is P^2 plus twice the score, for
 * P = |p|. Let i have the best score, and let j be no farther than i by the definition.
 *
 * 1. Products of halves are exact. Let the steps be added in turn, each in blocks of eight or more,
 *    with each term and block cut off at f32's last place, and with subnormal halves flushed. The
 *    half norm enters in the last step, and so does a lift L <= 0.51 P^2 + 2 that is taken off
 *    again. So a score errs by at most E = SUM_ERROR P |q| + STEP_ERROR (|q|^2/2 + L) + NORM_ERROR.
 *    With |q| <= P + D, that bounds D_i, and then D_j and the true distances, by F. Both |q| are at
 *    most Q, the lesser of P + F and the longest centroid.
 * 2. |a| is measured, and |b| <= r (|q| + CUSHION), where r is the measured roughness. FRAME_ERROR
 *    covers the step into the frame. Half the difference of the true squared distances is that of
 *    the scores, plus
 *        a.(q_i - q_j) + (p - q_i).b_i - (p - q_j).b_j + (|a - b_j|^2 - |a - b_i|^2) / 2.
 *    Here |q_i - q_j| <= 2 min(F, Q): tight clusters have a small F, and the means of unclustered
 *    points a small Q.
 * 3. A defined distance is within a share DEFINED_ERROR of the true square, and the square of
 *    FRAME_UNDERFLOW.
 * 4. In heavy tails the nearest centroids are far shorter than Q. Each has its own share of the
 *    errors above, which is its length times at most
 *        u = SUM_ERROR P + STEP_ERROR Q / 2 + |a| + r F.
 *    So the product takes w l off its score, where l >= |q| is packed with it, and the point's bias
 *    w is about u. The margin between such scores is (w + u) l_i, and (u - w) Q more if u > w.
 *    Since w <= P / 256, that term errs by under a hundredth of SUM_ERROR P |q|.
 *
 * The factors just above 1 cover higher orders and the rounding here. */
#ifndef KMEANS_STAGED_MARGIN_H
#define KMEANS_STAGED_MARGIN_H

#include "kmeans/staged/halves.h"

/* With MAY_BIAS the half norm lacks its third part. */
#define STEP_ERROR ((MAY_BIAS ? 36.0F : 32.0F) / (1 << 23))
#define SUM_ERROR (18.0F * STEPS / (1 << 23) + STEP_ERROR)
#define NORM_ERROR (1.0F / (1 << (MAY_BIAS ? 8 : 14)))
#define FRAME_ERROR (1.0F / (1 << 22))
#define HALF_ERROR (1.0F / (1 << 11))
#define DEFINED_ERROR ((FEATURES + 3) / (float)((i64)2 << FRACTION_BITS))

/* The most that flushing moves a vector, and a length at which that is no worse than rounding. */
#define FLUSH_ERROR (sqrt((float)FEATURES) * LEAST_NORMAL_HALF)
#define CUSHION (FLUSH_ERROR / HALF_ERROR)

/* Within a few ulp. */
FUNCTION float rough_sqrt(float x) {
#if TENSOR
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return sqrt(x);
#endif
}

/* What the bound needs beside the point. */
typedef struct __attribute__((aligned(16))) {
    float longest, roughness, underflow, reach;
    int are_uneven; /* the centroids */
} bound_terms;

/* Elsewhere a bias would widen the margin, as tight clusters have F far below Q. */
FUNCTION bool are_uneven(GLOBAL const extremes *centroids) {
    float longest = fmax(f32_from_bits(centroids->longest), (float)(1 << USUAL_EXPONENT));
    return MAY_BIAS && longest > 8 * f32_from_bits(~centroids->shortest);
}

FUNCTION bound_terms load_terms(GLOBAL const extremes *centroids, GLOBAL const real *frame) {
    bound_terms terms = {
        f32_from_bits(centroids->longest), f32_from_bits(centroids->roughness) + FRAME_ERROR,
        (float)frame[FRAME_UNDERFLOW], (float)frame[FRAME_REACH], are_uneven(centroids)};
    return terms;
}

FUNCTION float packed_length(GLOBAL const u32 *packed, int cluster) {
    return half_value(packed[packed_word(cluster, QUARTETS - 1, 1)], 0);
}

/* P, and the most that |a| can be. */
typedef struct __attribute__((aligned(8))) {
    float length, error;
} rounding;

FUNCTION rounding rounding_of(measures point) {
    float length = rough_sqrt(point.norm);
    rounding both = {length, rough_sqrt(point.residual) + FRAME_ERROR * length + FLUSH_ERROR};
    return both;
}

/* A normal half, or zero where the centroids are even or the point is too short or too long. */
FUNCTION float bias_of(rounding point, bound_terms all) {
    float bias =
        half_above(point.error + (SUM_ERROR + STEP_ERROR + 1.1F * all.roughness) * point.length);
    return MAY_BIAS && all.are_uneven && bias <= fmin(point.length, all.reach) / 256 ? bias : 0;
}

/* The most (side 1) or the least (side -1) that D can be with this score. */
FUNCTION float rounded_distance(float score, rounding point, float side) {
    float square = (1 + side * 6 * SUM_ERROR) * point.length * point.length + 2 * score +
                   side * 4 * NORM_ERROR;
    return rough_sqrt(square) * (1 + side * 2 * SUM_ERROR);
}

/* The best score, without the lift. With a bias, `length` is no less than its centroid's l. */
typedef struct {
    float score, lift, bias, length;
} leader;

FUNCTION float unbiased(leader best) {
    return MAY_BIAS ? fma(best.bias, best.length, best.score) : best.score;
}

/* No centroid that scores above this is the nearest. It is infinite where anything overflows, or
 * where a centroid beyond the reach, which has no score, could win. */
FUNCTION float threshold_of(leader best, rounding point, bound_terms all) {
    float length = point.length, a = point.error;
    float near = rounded_distance(unbiased(best), point, 1);
    float moved = a + 1.01F * HALF_ERROR * (length + near + CUSHION);
    float far = 1.005F * (near + 2 * moved + 1.5F * all.underflow);
    float q = fmin(all.longest, length + far), b = all.roughness * (q + CUSHION);

    float by_length =
        q * (2 * SUM_ERROR * length + STEP_ERROR * q) + 2 * (a * fmin(far, q) + b * far);
    if (MAY_BIAS && best.bias > 0) {
        float u = 1.01F * (SUM_ERROR * length + STEP_ERROR * q / 2 + a + all.roughness * far);
        by_length = (best.bias + u) * fmin(best.length, 1.01F * q + LEAST_NORMAL_HALF) +
                    fmax(u - best.bias, 0.0F) * q + 2 * all.roughness * CUSHION * far;
    }
    float rest = 2 * (STEP_ERROR * best.lift + NORM_ERROR) + (a + b) * (a + b) / 2;
    float defined = DEFINED_ERROR * far * far + all.underflow * all.underflow;
    bool is_in_reach = 1.01F * (length + far) < all.reach;
    return is_in_reach ? best.score + 1.01F * (by_length + rest + defined) : SCORE_INFINITY;
}

/* On true distances: from above to the centroid of the best score, and from below to all others. */
typedef struct {
    float near, far;
} bounds;

FUNCTION bounds bounds_of(float best, float second, rounding point, bound_terms all) {
    float length = point.length, r = 1.01F * all.roughness;
    float moved = 1.01F * point.error + r * (length + CUSHION);
    float scored = rounded_distance(second, point, -1) * (1 - r) - moved;
    float unscored = 0.99F * all.reach - 1.01F * length;
    bounds both = {rounded_distance(best, point, 1) * (1 + r) + moved,
                   unscored < scored ? unscored : scored};
    return both;
}

#endif
