/* The variants that keep all points on the device. They differ only in their kernels. */
#include "algorithms/kmeans/variants.h"

static gb_status open_resident(kmeans_resident *self, const gb_setup *setup, const char *file,
                               bool exact) {
    const gb_array *points = &setup->problem->inputs[0].array;
    bool in_place = !kmeans_wants_gpu_shape(setup);
    double point_bytes =
        in_place ? kmeans_extent(points, points->rows) : (double)gb_array_bytes(points);
    double label_bytes =
        (double)points->rows * kmeans_label_bytes(gb_int(&setup->problem->params, "k"));
    kmeans_request request = {.file = file,
                              .exact = exact,
                              .in_place = in_place,
                              .batch_bytes = label_bytes + (in_place ? 0 : point_bytes),
                              .largest_bytes = point_bytes};
    self->all.count = points->rows;
    if (kmeans_engine_open(&self->engine, setup, request))
        return gb_failure();
    return kmeans_load_batch(&self->engine, &self->all);
}

static gb_status add_pass(kmeans_resident *self, const char *stage, const char *kernel) {
    self->passes[self->pass_count].stage = stage;
    return gb_kernel_find(self->engine.device, self->engine.program, kernel,
                          &self->passes[self->pass_count++].kernel);
}

static gb_status open_one_pass(kmeans_resident *self, const gb_setup *setup, bool exact) {
    if (open_resident(self, setup, "kmeans/fused.cl", exact))
        return gb_failure();
    return add_pass(self, "fused", "fused");
}

gb_status kmeans_open_fused(void *state, const gb_setup *setup) {
    return open_one_pass(state, setup, true);
}

gb_status kmeans_open_atomic(void *state, const gb_setup *setup) {
    return open_one_pass(state, setup, false);
}

gb_status kmeans_open_three_stage(void *state, const gb_setup *setup) {
    if (open_resident(state, setup, "kmeans/three_stage.cl", true) ||
        add_pass(state, "label", "label_points") || add_pass(state, "count", "count_points"))
        return gb_failure();
    return add_pass(state, "sum", "sum_points");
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
    for (int i = 0; i < self->pass_count; i++)
        if (kmeans_pass(&self->engine, (gb_step){.stage = self->passes[i].stage},
                        self->passes[i].kernel, &self->all))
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
