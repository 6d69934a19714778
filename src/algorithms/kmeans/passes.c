#include "algorithms/kmeans/passes.h"

#include "base/numbers.h"

typedef struct {
    gb_grid grid[3]; /* without groups if the pass is left out */
    int64_t span;
} batch_cut;

typedef struct {
    const char *stage, *kernel;
    batch_cut (*cut)(const kmeans_engine *engine, const kmeans_batch *batch);
} batch_pass;

typedef struct {
    const char *file;
    batch_pass passes[KMEANS_MOST_PASSES + 1];
} method_recipe;

static batch_cut by_span(const kmeans_engine *engine, const kmeans_batch *batch) {
    int64_t span = kmeans_span(&engine->shape, batch->count);
    return (batch_cut){{{gb_ceil_div(batch->count, span), engine->shape.group_size}}, span};
}

static gb_grid centroid_grid(const kmeans_shape *shape, int64_t count) {
    return (gb_grid){gb_ceil_div(count * shape->centroid_items, shape->update_size),
                     shape->update_size};
}

/* The first batch packs the first centroids for all. */
static batch_cut by_cluster(const kmeans_engine *engine, const kmeans_batch *batch) {
    int64_t places = batch->first || engine->iteration
                         ? 0
                         : kmeans_packed_clusters(&engine->shape, &engine->constants);
    return (batch_cut){{centroid_grid(&engine->shape, places)}, places};
}

static batch_cut by_tile(const kmeans_engine *engine, const kmeans_batch *batch) {
    const kmeans_shape *shape = &engine->shape;
    return (batch_cut){{{gb_ceil_div(batch->count, shape->tile), shape->group_size}}, shape->tile};
}

static batch_cut by_ticket(const kmeans_engine *engine, const kmeans_batch *batch) {
    const kmeans_shape *shape = &engine->shape;
    int64_t blocks = kmeans_filter_blocks(shape, batch->count);
    if (shape->slicing.gangs && engine->iteration == 0)
        blocks = gb_min(blocks, shape->filter.resident_blocks);
    return (batch_cut){{{blocks, shape->group_size}, {1, shape->filter.block_groups}}, blocks};
}

static batch_cut by_gang(const kmeans_engine *engine, const kmeans_batch *batch) {
    (void)batch;
    const kmeans_slicing *slicing = &engine->shape.slicing;
    return (batch_cut){{{engine->iteration ? 0 : slicing->groups, slicing->group_size}},
                       slicing->groups};
}

static bool adds_apart(const kmeans_engine *engine) {
    return engine->iteration < engine->shape.ordered_iterations;
}

static batch_cut by_listed_span(const kmeans_engine *engine, const kmeans_batch *batch) {
    int size = engine->shape.group_size;
    int64_t span = ORDERED_POINTS * (int64_t)size;
    return (batch_cut){{{adds_apart(engine) ? gb_ceil_div(batch->count, span) : 0, size}}, span};
}

static batch_cut by_strip(const kmeans_engine *engine, const kmeans_batch *batch) {
    (void)batch;
    const kmeans_strips *strips = &engine->shape.strips;
    return (batch_cut){{{adds_apart(engine) ? strips->groups : 0, strips->group_size}},
                       strips->parts};
}

static int64_t ordered_points(const kmeans_engine *engine, const kmeans_batch *batch) {
    return adds_apart(engine) ? batch->count : 0;
}

static batch_cut by_ordered_span(const kmeans_engine *engine, const kmeans_batch *batch) {
    int64_t span = engine->shape.ordered_span;
    return (batch_cut){
        {{gb_ceil_div(ordered_points(engine, batch), span), engine->shape.order_size}}, span};
}

/* A small batch has shorter runs, so as to fill the device. */
static batch_cut by_run(const kmeans_engine *engine, const kmeans_batch *batch) {
    enum { UNIT_ITEMS = 2048 };
    const kmeans_shape *shape = &engine->shape;
    int64_t items = UNIT_ITEMS * (int64_t)gb_device_about(engine->device)->compute_units;
    int64_t count = ordered_points(engine, batch);
    int64_t runs =
        gb_max(gb_ceil_div(count, shape->run),
               gb_min(gb_ceil_div(count, 2 * (int64_t)SHORTEST_RUN), items / shape->sharers));
    return (batch_cut){{{gb_ceil_div(runs * shape->sharers, shape->group_size), shape->group_size}},
                       runs};
}

/* By method. */
static const method_recipe recipes[] = {
    [KMEANS_ONE_PASS] = {"kmeans/fused.cl", {{"fused", "fused", by_span}}},
    [KMEANS_THREE_STAGE] = {"kmeans/three_stage.cl",
                            {{"label", "label_points", by_span},
                             {"count", "count_points", by_span},
                             {"sum", "sum_points", by_span}}},
    [KMEANS_TILED] = {"kmeans/staged.cl",
                      {{"label", "label_tiled", by_tile},
                       {"list", "list_moves", by_listed_span},
                       {"sum", "sum_strips", by_strip},
                       {"order", "order_points", by_ordered_span},
                       {"sum", "sum_ordered", by_run}}},
    [KMEANS_FILTERED] = {"kmeans/staged.cl",
                         {{"pack", "pack_centroids", by_cluster},
                          {"sliced", "sliced_pass", by_gang},
                          {"filter", "filter", by_ticket},
                          {"list", "list_moves", by_listed_span},
                          {"sum", "sum_strips", by_strip},
                          {"order", "order_points", by_ordered_span},
                          {"sum", "sum_ordered", by_run}}},
};

static gb_status launch(kmeans_engine *engine, gb_step step, gb_kernel *kernel, batch_cut cut,
                        const kmeans_batch *batch) {
    enum { PASS_ARGUMENTS = 9 };
    gb_arg args[GB_MAX_ARGS + 1] = {
        gb_arg_buffer(batch->points),   gb_arg_i64(batch->count),
        gb_arg_i64(cut.span),           gb_arg_buffer(engine->centroids[engine->current]),
        gb_arg_buffer(engine->units),   gb_arg_buffer(batch->labels),
        gb_arg_buffer(engine->sums),    gb_arg_buffer(engine->masses[engine->current]),
        gb_arg_buffer(engine->pruning),
    };
    if (kmeans_is_staged(&engine->shape)) {
        for (int i = 0; i < KMEANS_STAGED_BUFFERS; i++)
            args[PASS_ARGUMENTS + i] = gb_arg_buffer(engine->staged[i]);
        args[PASS_ARGUMENTS + KMEANS_STAGED_BUFFERS] = gb_arg_i64(engine->iteration);
    } else if (engine->constants.keeps_tiles) {
        args[PASS_ARGUMENTS] = gb_arg_buffer(engine->kept.frame);
        args[PASS_ARGUMENTS + 1] = gb_arg_buffer(engine->kept.tiles);
        args[PASS_ARGUMENTS + 2] = gb_arg_i64(engine->iteration);
    }
    return gb_launch_3d(engine->device, step, kernel, cut.grid, args);
}

gb_status kmeans_assign(kmeans_engine *engine, gb_step step, const kmeans_batch *batch) {
    const batch_pass *passes = recipes[engine->shape.method].passes;
    for (int i = 0; passes[i].stage; i++) {
        batch_cut cut = passes[i].cut(engine, batch);
        step.stage = passes[i].stage;
        if (engine->kernels[i] && cut.grid[0].groups &&
            launch(engine, step, engine->kernels[i], cut, batch))
            return gb_failure();
    }
    engine->labelled += batch->count;
    return GB_OK;
}

/* The cpu device's groups take a span of values each, and any other's whole centroids. */
gb_status kmeans_update(kmeans_engine *engine) {
    enum { CPU_SPAN = 4096, SHARED_ARGUMENTS = 8 };
    const kmeans_constants *is = &engine->constants;
    bool runs_c = gb_device_about(engine->device)->runs_c;
    int now = engine->current, next = 1 - now, count = SHARED_ARGUMENTS;
    gb_arg args[GB_MAX_ARGS + 1] = {
        gb_arg_buffer(engine->sums),
        gb_arg_buffer(engine->masses[now]),
        gb_arg_buffer(engine->masses[next]),
        gb_arg_buffer(engine->units),
        gb_arg_buffer(engine->centroids[now]),
        gb_arg_buffer(engine->centroids[next]),
        gb_arg_i64(runs_c ? CPU_SPAN : engine->points->rows),
        gb_arg_buffer(engine->pruning),
    };
    for (int i = KMEANS_LEDGER; engine->shape.method == KMEANS_FILTERED && i <= KMEANS_PACKED; i++)
        args[count++] = gb_arg_buffer(engine->staged[i]);
    args[count] = gb_arg_i64(engine->iteration++);
    engine->current = next;
    gb_grid spans = {gb_ceil_div((int64_t)is->clusters * is->features, CPU_SPAN), 1};
    return gb_launch(engine->device, (gb_step){.stage = "update"}, engine->update,
                     runs_c ? spans : centroid_grid(&engine->shape, is->clusters), args);
}

const char *kmeans_kernel_file(const kmeans_shape *shape) {
    return recipes[shape->method].file;
}

/* The program lacks the passes that the shape has no use for. */
static bool is_built(const kmeans_shape *shape, const batch_pass *pass) {
    if (pass->cut == by_ordered_span || pass->cut == by_run)
        return shape->ordered_iterations && !shape->strips.features;
    if (pass->cut == by_strip || pass->cut == by_listed_span)
        return shape->strips.features;
    return pass->cut != by_gang || shape->slicing.gangs;
}

gb_status kmeans_find_kernels(kmeans_engine *engine) {
    const kmeans_shape *shape = &engine->shape;
    const method_recipe *recipe = &recipes[shape->method];
    for (int i = 0; recipe->passes[i].stage; i++)
        if (is_built(shape, &recipe->passes[i]) &&
            gb_kernel_find(engine->device, engine->program, recipe->passes[i].kernel,
                           &engine->kernels[i]))
            return gb_failure();
    return gb_kernel_find(engine->device, engine->program, "update", &engine->update);
}
