/* The variants that keep all points on the device. They differ only in their kernels. */
#include "algorithms/kmeans/variants.h"

static gb_status open_resident(kmeans_resident *self, const gb_setup *setup, bool is_three_stage,
                               bool exact) {
    const gb_array *points = &setup->problem->inputs[0].array;
    bool in_place = !kmeans_wants_gpu_shape(setup);
    double point_bytes =
        in_place ? kmeans_extent(points, points->rows) : (double)gb_array_bytes(points);
    double label_bytes =
        (double)points->rows * kmeans_label_bytes(gb_int(&setup->problem->params, "k"));
    kmeans_request request = {.is_three_stage = is_three_stage,
                              .exact = exact,
                              .in_place = in_place,
                              .largest_batch = points->rows,
                              .batch_bytes = label_bytes + (in_place ? 0 : point_bytes),
                              .largest_bytes = point_bytes};
    self->all.count = points->rows;
    if (kmeans_engine_open(&self->engine, setup, request))
        return gb_failure();
    return kmeans_load_batch(&self->engine, &self->all);
}

gb_status kmeans_open_fused(void *state, const gb_setup *setup) {
    return open_resident(state, setup, false, true);
}

gb_status kmeans_open_atomic(void *state, const gb_setup *setup) {
    return open_resident(state, setup, false, false);
}

gb_status kmeans_open_three_stage(void *state, const gb_setup *setup) {
    return open_resident(state, setup, true, true);
}

gb_status kmeans_resident_restart(void *state) {
    kmeans_resident *self = state;
    if (kmeans_engine_restart(&self->engine))
        return gb_failure();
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
