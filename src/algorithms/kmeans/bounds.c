/* How far a centroid of `atomic` may lie from the reference's.
 *
 * A value passes through at most L = min(mass, FLOAT_CHAIN) additions in the point type, with unit
 * roundoff u, and at most `mass` in f64, with roundoff v. In any order the sum is then within
 * (L u + mass v) sum|x|, to first order. Rounding the reference's sum and the two divisions add
 * 3 v of the mean, and rounding the two means to the point type adds 2 u of it. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "algorithms/kmeans/variants.h"
#include "kmeans/digits.h"

void kmeans_atomic_bounds(void *state, const gb_array *expected, int output, double *allowed) {
    const gb_array *points = ((kmeans_resident *)state)->engine.points;
    const gb_array *centroids = &expected[output];
    const int32_t *labels = expected[KMEANS_LABELS].data;
    const int64_t *masses = expected[KMEANS_MASSES].data;
    int64_t d = points->cols, count = centroids->rows * d;

    memset(allowed, 0, count * sizeof *allowed);
    for (int64_t i = 0; i < points->rows; i++)
        for (int64_t f = 0; f < d; f++)
            allowed[labels[i] * d + f] += fabs(gb_array_at(points, i, f));

    const double higher_orders = 1.01, v = DBL_EPSILON / 2;
    double u = points->type == GB_F32 ? FLT_EPSILON / 2 : v;
    double underflow = points->type == GB_F32 ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    for (int64_t i = 0; i < count; i++) {
        int64_t cluster = i / d;
        double mass = (double)masses[cluster], mean = fabs(gb_array_at(centroids, cluster, i % d));
        if (mass == 0)
            continue;
        double of_sum = (fmin(mass, FLOAT_CHAIN) * u + mass * v) * allowed[i] / mass;
        allowed[i] = higher_orders * (of_sum + (3 * v + 2 * u) * mean) + underflow;
    }
}
