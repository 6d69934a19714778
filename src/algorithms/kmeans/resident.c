/* The variants that keep all points on the device. They differ only in their kernels. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "algorithms/kmeans/variants.h"
#include "kmeans/digits.h"

gb_status kmeans_open_resident(kmeans_resident *self, const gb_setup *setup,
                               kmeans_request request) {
    const gb_array *points = &setup->problem->inputs[0].array;
    bool in_place = !kmeans_wants_gpu_shape(setup);
    double point_bytes =
        in_place ? kmeans_extent(points, points->rows) : (double)gb_array_bytes(points);
    double label_bytes =
        (double)points->rows * kmeans_label_bytes(gb_int(&setup->problem->params, "k"));
    request.in_place = in_place;
    request.largest_batch = points->rows;
    request.batch_bytes = label_bytes + (in_place ? 0 : point_bytes);
    request.largest_bytes = point_bytes;
    self->all.count = points->rows;
    if (kmeans_engine_open(&self->engine, setup, request))
        return gb_failure();
    return kmeans_load_batch(&self->engine, &self->all);
}

gb_status kmeans_open_fused(void *state, const gb_setup *setup) {
    return kmeans_open_resident(state, setup,
                                (kmeans_request){.exact = true, .may_keep_sums = true});
}

gb_status kmeans_open_atomic(void *state, const gb_setup *setup) {
    return kmeans_open_resident(state, setup, (kmeans_request){0});
}

gb_status kmeans_open_three_stage(void *state, const gb_setup *setup) {
    return kmeans_open_resident(state, setup,
                                (kmeans_request){.is_three_stage = true, .exact = true});
}

gb_status kmeans_resident_restart(void *state) {
    kmeans_resident *self = state;
    if (kmeans_engine_restart(&self->engine))
        return gb_failure();
    /* No point is in a cluster yet. */
    return gb_poison(self->engine.device, self->all.labels);
}

gb_status kmeans_resident_iterate(void *state, int iteration) {
    (void)iteration;
    kmeans_resident *self = state;
    if (kmeans_assign(&self->engine, (gb_step){0}, &self->all))
        return gb_failure();
    return kmeans_update(&self->engine);
}

gb_status kmeans_resident_read(void *state, gb_array *outputs) {
    kmeans_resident *self = state;
    if (kmeans_fetch_labels(&self->engine, &self->all))
        return gb_failure();
    return kmeans_engine_read(&self->engine, outputs);
}

gb_status kmeans_resident_read_previous(void *state, gb_array *outputs) {
    const kmeans_engine *engine = &((kmeans_resident *)state)->engine;
    gb_array *centroids = &outputs[KMEANS_CENTROIDS];
    return gb_read(engine->device, engine->centroids[1 - engine->current], centroids->data,
                   gb_array_bytes(centroids));
}

/* How far a centroid of `atomic` may lie from the reference's.
 *
 * A value passes through at most L = min(mass, FLOAT_CHAIN) additions in the point type, with unit
 * roundoff u, and at most `mass` in f64, with roundoff v. In any order the sum is then within
 * (L u + mass v) sum|x|, to first order. Rounding the reference's sum and the two divisions add
 * 3 v of the mean, and rounding the two means to the point type adds 2 u of it. */

void kmeans_atomic_bounds(void *state, const gb_array *expected, int output, double *allowed) {
    const gb_array *points = ((kmeans_resident *)state)->engine.points;
    const gb_array *centroids = &expected[output];
    const int32_t *labels = expected[KMEANS_LABELS].data;
    const int64_t *masses = expected[KMEANS_MASSES].data;
    int64_t d = points->cols, count = centroids->rows * d;

    memset(allowed, 0, count * sizeof *allowed);
    for (int64_t i = 0; i < points->rows; i++)
        for (int64_t f = 0, at = i * points->row_stride; f < d; f++, at += points->col_stride)
            allowed[labels[i] * d + f] += points->type == GB_F32
                                              ? fabsf(((const float *)points->data)[at])
                                              : fabs(((const double *)points->data)[at]);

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
