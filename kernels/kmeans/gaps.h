/* Which points keep their label for certain, after Hamerly, "Making k-means even faster" (2010).
 *
 * Write T for a true distance. The root of the defined one is within e T + U of it, where
 * e = (d + 2) u for the unit roundoff u, and U covers underflow. A point's gap is at most
 *     (1 - e) min(T of any other centroid, FARTHEST) - (1 + e) (T of its own) - 2 U,
 * so while it is positive no other centroid is nearer or ties, and its own distance does not
 * overflow. A centroid's drift is at least (1 + e) times how far it moved. By the triangle
 * inequality, a gap holds on once it has lost its own centroid's drift and the largest one.
 *
 * Both are floats. Where that range does not suffice, a point is simply labelled again. */
#ifndef KMEANS_GAPS_H
#define KMEANS_GAPS_H

#include "real.h"

#define FARTHEST 9.0e18F /* its square is a quarter of the largest float */

/* 4 e covers going from defined distances to true ones and back. The rest is for a dozen roundings
 * in float here, and for a root that is three places off. */
FUNCTION float slack_of(int features) {
    return (float)(features + 2) * (REAL_BITS == 32 ? 0x1p-22F : 0x1p-51F) + 0x1p-19F;
}

/* Over 5 U, also for squares that underflow only as floats. */
FUNCTION float floor_of(int features) {
    return (float)features * 0x1p-60F;
}

/* From an upper bound on the distance to a point's centroid and a lower bound on all others'. Each
 * may be of the true distance, or of the root of the defined one. A NaN gives no positive gap. */
FUNCTION float gap_between(float near, float far, int features) {
    float slack = slack_of(features);
    return (far > FARTHEST ? FARTHEST : far) * (1 - slack) - near * (1 + slack) -
           floor_of(features);
}

/* From the squared distance that a centroid moved, summed in any order. Only one that stayed has
 * no drift. */
FUNCTION float drift_of(real square, bool stayed, int features) {
    float slack = slack_of(features);
    return stayed ? 0 : sqrt((float)square) * (1 + slack) + floor_of(features);
}

/* The factor makes up for rounding the difference. */
FUNCTION float narrowed(float gap, float loss) {
    return (gap - loss) * (1 - 0x1p-22F);
}

/* Where no centroid moved, even a tie falls as before. */
FUNCTION bool is_settled(float gap, float loss) {
    return (gap > 0) | (loss == 0);
}

#endif
