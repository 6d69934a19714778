/* A repetition: bin; for each batch bootstrap, then histogram, split and route for each level, and
 * predict. After a level the host reads the counters, which give the next one's grids. */
#include "algorithms/forest/engine.h"

#include "base/numbers.h"

#define BUFFER(name) gb_arg_buffer(engine->buffers[name])
#define ARGS(...) ((const gb_arg[]){__VA_ARGS__, {0}})

/* For CPUs. Nodes differ much in size, so a thread gets many turns; rows share trees in cache. */
enum { TURNS_PER_THREAD = 64, SERIAL_ROWS = 4096, SERIAL_FEATURES = 8 };

/* Queues nothing if there is nothing to do. */
static gb_status launch(const forest_engine *engine, gb_step step, forest_kernel kernel,
                        int64_t groups, const gb_arg *args) {
    gb_grid grid = {groups, engine->group_size};
    if (kernel == START_CLASSES)
        grid.group_size = 1;
    if (kernel == SEARCH_NODES && grid.group_size > 1)
        grid.group_size = SMALL_GROUP_SIZE;
    return groups ? gb_launch(engine->device, step, engine->kernels[kernel], grid, args) : GB_OK;
}

static int64_t serial_span(const forest_engine *engine, int64_t count, int64_t most) {
    int64_t threads = gb_device_about(engine->device)->compute_units;
    return gb_least(most, count / (2 * threads) + 1);
}

static int64_t row_span(const forest_engine *engine, int64_t rows) {
    return engine->group_size > 1 ? engine->group_size : serial_span(engine, rows, SERIAL_ROWS);
}

static gb_step step_of(const forest_engine *engine, const forest_batch *batch, const char *stage) {
    return (gb_step){.stage = stage,
                     .has_chunk = engine->batch_count > 1,
                     .chunk = (int)(batch - engine->batches)};
}

static gb_status tally_classes(const forest_engine *engine, gb_step step, bool is_placing) {
    /* A CPU's threads would fight over the tallies. */
    int64_t span = engine->group_size > 1 ? engine->group_size : engine->plan.rows;
    return launch(engine, step, TALLY_CLASSES, gb_parts_of(engine->plan.rows, span),
                  ARGS(BUFFER(PLAN), BUFFER(TABLE), BUFFER(CLASS_TALLIES), BUFFER(SORTED_ROWS),
                       gb_arg_i64(is_placing), gb_arg_i64(span)));
}

static gb_status bin(const forest_engine *engine) {
    gb_step step = {.stage = "bin"};
    int64_t span = row_span(engine, engine->plan.rows);
    int64_t features =
        engine->group_size > 1 ? 1 : serial_span(engine, engine->plan.features, SERIAL_FEATURES);
    if (gb_fill(engine->device, step, engine->buffers[CLASS_TALLIES], 0) ||
        tally_classes(engine, step, false) ||
        launch(engine, step, START_CLASSES, 1, ARGS(BUFFER(PLAN), BUFFER(CLASS_TALLIES))) ||
        tally_classes(engine, step, true) ||
        launch(engine, step, FIND_EDGES,
               engine->is_binned ? gb_parts_of(engine->plan.features, features) : 0,
               ARGS(BUFFER(PLAN), BUFFER(TABLE), BUFFER(SAMPLES), BUFFER(EDGES),
                    gb_arg_i64(features))))
        return gb_failure();
    return launch(engine, step, FILL_COLUMNS, gb_parts_of(engine->plan.rows, span),
                  ARGS(BUFFER(PLAN), BUFFER(TABLE), BUFFER(SORTED_ROWS), BUFFER(EDGES),
                       BUFFER(COLUMNS), gb_arg_i64(span)));
}

/* Moves the batch on to the nodes that were just added. */
static gb_status read_counters(const forest_engine *engine, forest_batch *batch, gb_step step) {
    gb_device *device = engine->device;
    if (gb_download(device, step, engine->buffers[COUNTERS], engine->counters,
                    sizeof(forest_counters)) ||
        gb_host_wait(device, gb_last_event(device)))
        return gb_failure();
    batch->first_node = batch->end_node;
    batch->end_node = engine->counters->nodes;
    batch->share_count = engine->counters->shares;
    if (batch->end_node > batch->trees * forest_most_nodes(&engine->plan) ||
        batch->share_count > batch->trees * forest_most_shares(&engine->plan))
        return gb_fail(GB_FAILED, "stage %s: the trees have outgrown their rows", step.stage);
    return GB_OK;
}

static gb_status plant(const forest_engine *engine, forest_batch *batch) {
    gb_step step = step_of(engine, batch, "bootstrap");
    batch->levels = batch->end_node = 0;
    if (gb_fill(engine->device, step, engine->buffers[COUNTERS], 0) ||
        launch(engine, step, PLANT, batch->trees,
               ARGS(BUFFER(PLAN), BUFFER(SORTED_ROWS), BUFFER(NODES), BUFFER(EVEN_MEMBERS),
                    BUFFER(ODD_MEMBERS), BUFFER(QUEUES), BUFFER(COUNTERS),
                    gb_arg_i64(batch->first_tree))))
        return gb_failure();
    return read_counters(engine, batch, step);
}

static gb_status launch_on_level(const forest_engine *engine, const forest_batch *batch,
                                 const char *stage, forest_kernel kernel) {
    int64_t count = batch->end_node - batch->first_node;
    int64_t large = engine->counters->queued[batch->levels];
    int64_t turns = (int64_t)TURNS_PER_THREAD * gb_device_about(engine->device)->compute_units;
    int64_t span = engine->group_size == 1  ? count / turns + 1
                   : kernel == SEARCH_NODES ? 1
                                            : engine->group_size;
    int64_t groups = kernel == SEARCH_LARGE_NODES             ? large * engine->plan.max_features
                     : kernel == ROUTE_LARGE_NODES            ? large
                     : kernel == SPLIT_NODES || large < count ? gb_parts_of(count, span)
                                                              : 0;
    bool is_odd = batch->levels % 2;
    return launch(engine, step_of(engine, batch, stage), kernel, groups,
                  ARGS(BUFFER(PLAN), BUFFER(COLUMNS), BUFFER(EDGES), BUFFER(NODES),
                       BUFFER(is_odd ? ODD_MEMBERS : EVEN_MEMBERS),
                       BUFFER(is_odd ? EVEN_MEMBERS : ODD_MEMBERS), BUFFER(QUEUES),
                       BUFFER(CANDIDATES), BUFFER(SHARES), BUFFER(COUNTERS),
                       gb_arg_i64(batch->first_tree), gb_arg_i64(batch->levels),
                       gb_arg_i64(batch->first_node), gb_arg_i64(batch->end_node),
                       gb_arg_i64(span)));
}

static gb_status settle_level(const forest_engine *engine, forest_batch *batch,
                              const char *splitting, const char *routing) {
    if (launch_on_level(engine, batch, splitting, SPLIT_NODES) ||
        launch_on_level(engine, batch, routing, ROUTE_LARGE_NODES) ||
        launch_on_level(engine, batch, routing, ROUTE_NODES))
        return gb_failure();
    batch->levels++;
    return read_counters(engine, batch, step_of(engine, batch, routing));
}

static bool is_growing(const forest_batch *batch) {
    return batch->first_node < batch->end_node;
}

/* Children at the full depth need no search, and become leaves at once. */
static gb_status grow_level(const forest_engine *engine, forest_batch *batch) {
    if (launch_on_level(engine, batch, "histogram", SEARCH_LARGE_NODES) ||
        launch_on_level(engine, batch, "histogram", SEARCH_NODES) ||
        settle_level(engine, batch, "split", "route"))
        return gb_failure();
    return batch->levels == engine->plan.depth && is_growing(batch)
               ? settle_level(engine, batch, "leaves", "leaves")
               : GB_OK;
}

static gb_status predict(const forest_engine *engine, const forest_batch *batch) {
    gb_step step = step_of(engine, batch, "predict");
    int64_t span = row_span(engine, engine->plan.test_rows);
    int64_t groups = gb_parts_of(engine->plan.test_rows, span);
    if ((groups && step.chunk == 0 && gb_fill(engine->device, step, engine->buffers[VOTES], 0)) ||
        launch(engine, step, VOTE, groups,
               ARGS(BUFFER(PLAN), BUFFER(TABLE), BUFFER(NODES), BUFFER(SHARES), BUFFER(VOTES),
                    gb_arg_i64(batch->trees), gb_arg_i64(span))))
        return gb_failure();
    return launch(engine, step, ELECT, step.chunk + 1 == engine->batch_count ? groups : 0,
                  ARGS(BUFFER(PLAN), BUFFER(VOTES), BUFFER(PREDICTIONS), gb_arg_i64(span)));
}

gb_status forest_save_batch(const forest_engine *engine, const forest_batch *batch, gb_step step) {
    if (gb_download(engine->device, step, engine->buffers[NODES], batch->nodes,
                    batch->end_node * NODE_BYTES(engine->value_bytes)))
        return gb_failure();
    return batch->share_count
               ? gb_download(engine->device, step, engine->buffers[SHARES], batch->shares,
                             batch->share_count * sizeof(forest_share))
               : GB_OK;
}

static gb_status grow_and_save(const forest_engine *engine, forest_batch *batch) {
    if (plant(engine, batch))
        return gb_failure();
    while (is_growing(batch))
        if (grow_level(engine, batch))
            return gb_failure();
    if (predict(engine, batch))
        return gb_failure();
    return forest_save_batch(engine, batch, step_of(engine, batch, "save"));
}

/* Only as far as it was used: on a CPU, the rest of a pool then takes no memory. */
static gb_status poison_pool(const forest_engine *engine, forest_buffer pool, void *copy,
                             size_t bytes) {
    return bytes ? gb_upload(engine->device, (gb_step){.stage = "poison"}, engine->buffers[pool],
                             memset(copy, 0xff, bytes), bytes)
                 : GB_OK;
}

gb_status forest_restart(void *state) {
    forest_engine *engine = state;
    static const forest_buffer written[] = {SORTED_ROWS, EDGES, COLUMNS, VOTES, PREDICTIONS};
    for (size_t i = 0; i < sizeof written / sizeof *written; i++)
        if (gb_poison(engine->device, engine->buffers[written[i]]))
            return gb_failure();
    for (int64_t i = 0; i < engine->batch_count; i++) {
        const forest_batch *batch = &engine->batches[i];
        if (poison_pool(engine, NODES, batch->nodes,
                        batch->end_node * NODE_BYTES(engine->value_bytes)) ||
            poison_pool(engine, SHARES, batch->shares, batch->share_count * sizeof(forest_share)))
            return gb_failure();
    }
    return GB_OK;
}

/* The last batch grows a level in each iteration. The others make way for it in the first. */
gb_status forest_iterate(void *state, int iteration) {
    forest_engine *engine = state;
    forest_batch *last = &engine->batches[engine->batch_count - 1];
    engine->iterations = iteration + 1;
    if (iteration == 0) {
        if (bin(engine))
            return gb_failure();
        for (forest_batch *batch = engine->batches; batch < last; batch++)
            if (grow_and_save(engine, batch))
                return gb_failure();
        if (plant(engine, last))
            return gb_failure();
    }
    if (!is_growing(last))
        return GB_OK;
    if (grow_level(engine, last))
        return gb_failure();
    return is_growing(last) ? GB_OK : predict(engine, last);
}
