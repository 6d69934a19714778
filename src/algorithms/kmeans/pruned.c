/* Before each iteration of `fused`, this chooses the points that must be labelled again.
 * kernels/kmeans/gaps.h gives the idea. */
#include "algorithms/kmeans/variants.h"
#include "base/numbers.h"
#include "kmeans/pruning.h"

/* On an H100, times its compute units: a fit to the iterations of `fused` after the first. */
static double labelling_microseconds(double n, double d, double k) {
    return 132e-6 * n * (20 + 0.8 * d + k * (0.22 + 0.004 * d));
}

/* The first iterations settle next to nothing. A gap costs about 20 bytes of traffic and two
 * operations a centroid, and on a GPU one more launch. */
static bool pruning_pays(const gb_setup *setup) {
    enum { LEAST_ITERATIONS = 4, LEAST_MICROSECONDS = 30 };
    const gb_device_info *info = gb_device_about(setup->device);
    const gb_array *points = &setup->problem->inputs[0].array;
    const gb_values *params = &setup->problem->params;
    int64_t d = points->cols, k = gb_int(params, "k");
    int64_t bytes = d * (int64_t)gb_type_size(points->type), operations = k * (2 * d + 3);
    if (gb_int(params, "iterations") < LEAST_ITERATIONS)
        return false;
    if (info->is_cpu)
        return bytes > 128 || operations >= 1400;
    double work = labelling_microseconds((double)points->rows, (double)d, (double)k);
    return (bytes >= 48 || operations >= 2000) && work / info->compute_units >= LEAST_MICROSECONDS;
}

gb_status kmeans_open_pruned(void *state, const gb_setup *setup) {
    kmeans_pruned *self = state;
    const kmeans_engine *engine = &self->resident.engine;
    /* The cpu device sieves as it labels, and needs no list. */
    bool lists = !gb_device_about(setup->device)->runs_c;
    self->may_rest = gb_is(setup->settings, "prune", "auto");
    bool prunes = !self->may_rest || pruning_pays(setup);
    if (prunes && lists && setup->problem->inputs[0].array.rows > UINT32_MAX)
        return gb_fail(GB_UNSUPPORTED, "needs fewer than 2^32 points");
    kmeans_request request = {.exact = true, .may_keep_sums = true, .prunes = prunes};
    if (kmeans_open_resident(&self->resident, setup, request))
        return gb_failure();
    if (!prunes)
        return GB_OK;
    self->resident.engine.constants.always_prunes = !self->may_rest;
    return lists ? gb_kernel_find(engine->device, engine->program, "sieve", &self->sieve)
                 : gb_kernel_find(engine->device, engine->program, "measure_drifts",
                                  &self->measure_drifts);
}

gb_status kmeans_pruned_restart(void *state) {
    kmeans_pruned *self = state;
    const kmeans_engine *engine = &self->resident.engine;
    if (kmeans_resident_restart(&self->resident))
        return gb_failure();
    return gb_fill(engine->device, (gb_step){.stage = "restart"}, engine->pruning, 0);
}

static gb_status measure_drifts(const kmeans_pruned *self) {
    const kmeans_engine *engine = &self->resident.engine;
    const gb_arg args[] = {gb_arg_buffer(engine->centroids[engine->current]),
                           gb_arg_buffer(engine->centroids[1 - engine->current]),
                           gb_arg_buffer(engine->pruning),
                           {0}};
    return gb_launch(engine->device, (gb_step){.stage = "sieve"}, self->measure_drifts,
                     (gb_grid){1, 1}, args);
}

static gb_status sieve(const kmeans_pruned *self) {
    const kmeans_engine *engine = &self->resident.engine;
    const kmeans_batch *all = &self->resident.all;
    int size = engine->shape.group_size;
    const gb_arg args[] = {gb_arg_buffer(all->labels),     gb_arg_i64(all->count),
                           gb_arg_buffer(engine->pruning), gb_arg_i64(engine->iteration),
                           gb_arg_i64(self->may_rest),     {0}};
    return gb_launch(engine->device, (gb_step){.stage = "sieve"}, self->sieve,
                     (gb_grid){gb_ceil_div(all->count, SIEVE_POINTS((int64_t)size)), size}, args);
}

gb_status kmeans_pruned_iterate(void *state, int iteration) {
    kmeans_pruned *self = state;
    if ((self->measure_drifts && measure_drifts(self)) ||
        (self->sieve && iteration > 0 && sieve(self)))
        return gb_failure();
    return kmeans_resident_iterate(&self->resident, iteration);
}

gb_status kmeans_pruned_read(void *state, gb_array *outputs) {
    kmeans_pruned *self = state;
    const kmeans_engine *engine = &self->resident.engine;
    pruning head = {0};
    if (gb_read(engine->device, engine->pruning, &head, sizeof head))
        return gb_failure();
    self->chosen = engine->constants.prunes ? head.chosen_before + head.chosen : engine->labelled;
    return kmeans_resident_read(&self->resident, outputs);
}

void kmeans_pruned_describe(void *state, gb_metric *metrics) {
    kmeans_pruned *self = state;
    kmeans_engine *engine = &self->resident.engine;
    metrics[0] = (gb_metric){"labelled", (double)self->chosen / (double)engine->labelled};
    kmeans_describe(engine, metrics + 1);
}
