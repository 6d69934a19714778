/* Cases for k-means: generated ones, and points made to be hard. */
#ifndef GB_TEST_POINTS_H
#define GB_TEST_POINTS_H

#include "algorithms/kmeans/kmeans.h"
#include "support/values.h"

typedef struct {
    int64_t row, col, n, d, k;
    bool is_f32;
} cell;

typedef double point_rule(cell at);

/* Magnitudes in [1, 2), so that every n has the same limbs, and so the same compiled kernel. */
point_rule one_binade;
/* The largest digit in every value: the first to overflow a cell. */
point_rule fullest_digits;
/* Three distinct points, so that most starting centroids are equal and stay empty. */
point_rule duplicates;
/* Small integers, at exactly equal distances from several centroids. */
point_rule lattice;
/* Within a few ulp of halfway between two starting centroids; then far from the origin, with
 * squares that underflow, with squares on either side of overflow, and from far away. */
point_rule near_ties, far_near_ties, tiny_near_ties, huge_near_ties, distant_near_ties;
/* Off halfway between two starting centroids by 2^-2 to 2^-21 of the way. */
point_rule graded_ties;
/* The same, but the first centroid is far longer than the others. */
point_rule uneven_ties;
/* The same, between centroids of which one may be 128 times as long. */
point_rule unequal_ties;
/* Every exponent, with subnormals and zeros of both signs. Sums of these may overflow. */
point_rule whole_range;
point_rule subnormals;
/* Large values that cancel in pairs, among small ones that then make the whole sum. */
point_rule cancelling;
/* Sums that lie just beside halfway between two doubles. */
point_rule halfway_sums;
/* A feature each: near 1e6, near 1e-20, with an outlier, subnormal, all -0, and plain. */
point_rule mixed_scales;

typedef enum {
    DENSE,
    PADDED_ROWS,   /* as in .fvecs */
    FEATURE_MAJOR, /* as in .bin */
} layout;

typedef struct {
    const char *name;
    gb_case problem;
    gb_outline outline;
} test_case;

/* Without a rule, the points come from the algorithm's generator and are dense. */
test_case *open_case(const char *params, point_rule *rule, layout order);
void close_case(test_case *self);

#endif
