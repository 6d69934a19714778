/* How far an honest kernel may be from the reference: tolerance * (|answer| + typical), as
 * docs/suites.md introduces it.
 *
 * `error` is the second run's largest on that scale, but at most twice its 99th percentile.
 * `factor` is 32, or half the square root of the terms if that is more; the terms are an input's
 * elements for each of the output's, or its row length up to 2^17. The tolerance of an output
 * - of 16 bits is 2 error, and at least 2 ulps;
 * - that is wider than its inputs of 16 bits is error, and at least 8 factor ulps of f32;
 * - of any other kind is factor * error, and at least factor ulps of the coarsest type among it and
 *   the inputs; 8 times that unless the reference is Python.
 *
 * An element may also err by twice its own error in the second run, as at a threshold, and by the
 * smallest normal number (subnormal in f16). An output of under 64 elements gets eight second runs.
 * Expected files have none, and inputs of 16 bits then count as an error of one ulp. A suite is
 * refused if the reference changes 64 or more elements of an inout array, and all by less than
 * their bounds.
 *
 * The constants come from sequential C loops, which err more than most kernels, against NumPy with
 * OpenBLAS on normal values. These are their largest errors over the bound, so above 1 fails:
 *
 *                                             honest  a dropped term  sums in f16
 *   f32 product, 16 terms                     0.02    120,000         190
 *     4,096 terms                             0.11    2,200           880
 *     65,536 terms                            0.08    230             670
 *   f16 product, 256 terms                    0.02    80              2.3
 *     4,096 terms                             0.06    21              8
 *     with an f32 output                      0.002   41              3.8 (every 16 terms)
 *   f32 softmax of 32,768                     0.14    5.2             43,000
 *   f16 softmax of 32,768                     0.45    0.46            460
 *   causal f16 attention over 1,024           0.51    1.2             2
 *   f32 layer norm of 4,096, by mean squares  0.14    170
 *     around 3, where that formula cancels    1.3     82
 *   f32 sum of 2^16, worst of three seeds     0.46    37
 *     2^22                                    0.25    0.16 */
#ifndef GB_KERNEL_TOLERANCE_H
#define GB_KERNEL_TOLERANCE_H

#include <gpubench/array.h>

/* Copies a dense array, and moves a quarter of its fractional values by one ulp. Whole numbers may
 * be masks or counts, and stay. */
void gb_nudge_array(const gb_array *from, const gb_array *to, uint64_t seed);

typedef struct {
    gb_type type;       /* of the output */
    gb_type coarsest;   /* among that and the inputs */
    double terms;       /* the most that one element is likely to sum */
    bool is_numpys;     /* else the second run may sum in doubles, and err less than any kernel */
    bool has_no_errors; /* the reference cannot be run again */
} gb_error_model;

/* For each element, `allowed` comes with the most that the reference's further runs erred by, and
 * leaves with the bound. */
void gb_default_tolerance(const double *answer, int64_t count, gb_error_model model,
                          double *allowed);

#endif
