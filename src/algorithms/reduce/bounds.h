/* What a sum by ordinary addition may be held to. It is all in this header, which is C and C++, so
 * that plug-ins use it too.
 *
 * A value that passes through at most `depth` additions with unit roundoff u is scaled by at most
 * (1 + u)^depth, so the sum is within ((1 + u)^depth - 1) sum|x| of the true one. For n terms in
 * any order it is also within (n - 1) u sum|x| (Jeannerod and Rump, 2013), which is less for long
 * chains. Rounding the reference's sum adds u sum|x|. Additions lose nothing to underflow. */
#ifndef REDUCE_BOUNDS_H
#define REDUCE_BOUNDS_H

#include <float.h>
#include <math.h>

#include "reference/reduce.h"

/* The share of sum|x|. */
static inline double reduce_error_share(const gb_case *problem, int64_t depth) {
    const reduce_block *block = (const reduce_block *)problem->derived[REDUCE_BLOCK].array.data;
    double u = problem->inputs[0].array.type == GB_F32 ? FLT_EPSILON / 2 : DBL_EPSILON / 2;
    double terms = (double)block->rows * (double)block->cols /
                   (double)problem->derived[REDUCE_MAGNITUDES].array.rows;
    const double error_of_magnitudes = 1.001;
    return error_of_magnitudes * (fmin(expm1((double)depth * u), (terms - 1) * u) + u);
}

static inline void reduce_fill_bounds(const gb_case *problem, int64_t depth, double *allowed) {
    const gb_array *magnitudes = &problem->derived[REDUCE_MAGNITUDES].array;
    double share = reduce_error_share(problem, depth);
    for (int64_t i = 0; i < magnitudes->rows; i++)
        allowed[i] = share * ((const double *)magnitudes->data)[i];
}

/* No bound holds once a partial sum overflows. */
static inline gb_status reduce_require_range(const gb_case *problem, int64_t depth) {
    const gb_array *magnitudes = &problem->derived[REDUCE_MAGNITUDES].array;
    gb_type type = problem->inputs[0].array.type;
    double limit = (type == GB_F32 ? FLT_MAX : DBL_MAX) / (1 + reduce_error_share(problem, depth));
    for (int64_t i = 0; i < magnitudes->rows; i++)
        if (((const double *)magnitudes->data)[i] > limit)
            return gb_fail(GB_UNSUPPORTED,
                           "partial sums of these values could overflow %s; the variant exact "
                           "has no such limit",
                           gb_type_name(type));
    return GB_OK;
}

#endif
