/* Which kernels each method launches over a batch of points, and on what grids. */
#include "algorithms/kmeans/engine.h"
#include "base/numbers.h"

enum { RECHECK_GROUPS_PER_UNIT = 8 };

static kmeans_cut by_span(const kmeans_engine *engine, const kmeans_batch *batch) {
    int64_t span = kmeans_span(&engine->shape, batch->count);
    return (kmeans_cut){gb_parts_of(batch->count, span), span};
}

/* The first batch packs the centroids for all. */
static kmeans_cut by_cluster(const kmeans_engine *engine, const kmeans_batch *batch) {
    int64_t places = kmeans_packed_clusters(engine->constants.clusters);
    return (kmeans_cut){batch->first ? 0 : gb_parts_of(places, engine->shape.group_size), places};
}

static kmeans_cut by_tile(const kmeans_engine *engine, const kmeans_batch *batch) {
    return (kmeans_cut){gb_parts_of(batch->count, engine->shape.tile), engine->shape.tile};
}

static kmeans_cut striding(const kmeans_engine *engine, const kmeans_batch *batch) {
    int64_t units = gb_device_about(engine->device)->compute_units;
    int64_t groups = gb_least(by_tile(engine, batch).groups, units * RECHECK_GROUPS_PER_UNIT);
    return (kmeans_cut){groups, groups * engine->shape.tile};
}

static kmeans_cut one_group(const kmeans_engine *engine, const kmeans_batch *batch) {
    (void)engine;
    return (kmeans_cut){1, batch->count};
}

static kmeans_cut by_run(const kmeans_engine *engine, const kmeans_batch *batch) {
    const kmeans_shape *shape = &engine->shape;
    int64_t items =
        gb_parts_of(batch->count, shape->run) * (engine->constants.features / shape->pack);
    return (kmeans_cut){gb_parts_of(items, shape->group_size), shape->run};
}

#define ORDERED_SUM                                                                                \
    {"order", "count_labels", by_span}, {"order", "place_clusters", one_group},                    \
        {"order", "order_points", by_span}, {                                                      \
        "sum", "sum_ordered", by_run                                                               \
    }

const kmeans_recipe kmeans_recipes[] = {
    [KMEANS_ONE_PASS] = {"kmeans/fused.cl", {{"fused", "fused", by_span}}},
    [KMEANS_THREE_STAGE] = {"kmeans/three_stage.cl",
                            {{"label", "label_points", by_span},
                             {"count", "count_points", by_span},
                             {"sum", "sum_points", by_span}}},
    [KMEANS_TILED] = {"kmeans/staged.cl", {{"label", "label_tiled", by_tile}, ORDERED_SUM}},
    [KMEANS_FILTERED] = {"kmeans/staged.cl",
                         {{"pack", "pack_centroids", by_cluster},
                          {"filter", "filter", by_tile},
                          {"recheck", "recheck", striding},
                          ORDERED_SUM}},
};

static gb_status launch(kmeans_engine *engine, gb_step step, gb_kernel *kernel, kmeans_cut cut,
                        const kmeans_batch *batch) {
    enum { PASS_ARGUMENTS = 8 };
    gb_arg args[GB_MAX_ARGS + 1] = {
        gb_arg_buffer(batch->points), gb_arg_i64(batch->count),
        gb_arg_i64(cut.span),         gb_arg_buffer(engine->centroids[engine->current]),
        gb_arg_buffer(engine->units), gb_arg_buffer(batch->labels),
        gb_arg_buffer(engine->sums),  gb_arg_buffer(engine->masses[engine->current]),
    };
    for (int i = 0; i < KMEANS_STAGED_BUFFERS && kmeans_is_staged(&engine->shape); i++)
        args[PASS_ARGUMENTS + i] = gb_arg_buffer(engine->staged[i]);
    return gb_launch(engine->device, step, kernel, (gb_grid){cut.groups, engine->shape.group_size},
                     args);
}

gb_status kmeans_assign(kmeans_engine *engine, gb_step step, const kmeans_batch *batch) {
    const kmeans_pass *passes = kmeans_recipes[engine->shape.method].passes;
    for (int i = 0; passes[i].stage; i++) {
        kmeans_cut cut = passes[i].cut(engine, batch);
        step.stage = passes[i].stage;
        if (cut.groups && launch(engine, step, engine->kernels[i], cut, batch))
            return gb_failure();
    }
    engine->labelled += batch->count;
    return GB_OK;
}

gb_status kmeans_update(kmeans_engine *engine) {
    int now = engine->current, next = 1 - now;
    int64_t count = (int64_t)engine->constants.clusters * engine->constants.features;
    int64_t span = engine->shape.for_gpu ? engine->shape.group_size : 4096;
    const gb_arg args[] = {
        gb_arg_buffer(engine->sums),
        gb_arg_buffer(engine->masses[now]),
        gb_arg_buffer(engine->masses[next]),
        gb_arg_buffer(engine->units),
        gb_arg_buffer(engine->centroids[now]),
        gb_arg_buffer(engine->centroids[next]),
        gb_arg_i64(span),
        {0},
    };
    engine->current = next;
    return gb_launch(engine->device, (gb_step){.stage = "update"}, engine->update,
                     (gb_grid){gb_parts_of(count, span), engine->shape.group_size}, args);
}
