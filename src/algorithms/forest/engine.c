#include "algorithms/forest/engine.h"

#include <math.h>

#include "base/alloc.h"
#include "base/numbers.h"
#include "base/text.h"
#include "forest/cpu/kernels.h"

forest_plan forest_plan_of(const gb_values *params) {
    forest_plan plan = {.seed = gb_int(params, "seed"),
                        .holdout = gb_int(params, "holdout"),
                        .features = gb_int(params, "d"),
                        .classes = gb_int(params, "classes"),
                        .depth = gb_int(params, "depth"),
                        .bins = gb_int(params, "bins"),
                        .samples = gb_int(params, "samples_per_feature"),
                        .min_leaf = gb_int(params, "min_leaf"),
                        .bootstraps = gb_is(params, "bootstrap", "true"),
                        .sample_room = 1};
    int64_t n = gb_int(params, "n"), wanted = gb_int(params, "max_features");
    plan.test_rows = plan.holdout ? n / plan.holdout : 0;
    plan.rows = n - plan.test_rows;
    plan.max_features =
        wanted ? gb_min(wanted, plan.features) : (int64_t)sqrt((double)plan.features);
    plan.sampled = gb_min(plan.rows, MOST_SAMPLED);
    while (plan.sample_room < plan.sampled)
        plan.sample_room *= 2;
    return plan;
}

/* ---- Compiling, sharing the trees among batches, allocating and uploading ---- */

#define BUILDS(isa)                                                                                \
    {                                                                                              \
        {forest_##isa##_32, forest_##isa##_32_BINNED}, {                                           \
            forest_##isa##_64, forest_##isa##_64_BINNED                                            \
        }                                                                                          \
    }

static const gb_cpu_kernel *cpu_kernels(const forest_engine *engine) {
    static const gb_cpu_kernel *const builds[][2][2] = {
        [GB_ISA_PLAIN] = BUILDS(plain),
#ifdef __x86_64__
        [GB_ISA_AVX2] = BUILDS(avx2),
        [GB_ISA_AVX512] = BUILDS(avx512),
#endif
    };
    return builds[gb_device_about(engine->device)->isa][engine->value_bytes == sizeof(double)]
                 [engine->is_binned];
}

static gb_status build(forest_engine *engine) {
    static const char *const names[FOREST_KERNELS] = {
        [TALLY_CLASSES] = "tally_classes",
        [START_CLASSES] = "start_classes",
        [FIND_EDGES] = "find_edges",
        [FILL_COLUMNS] = "fill_columns",
        [PLANT] = "plant",
        [SEARCH_NODES] = "search_nodes",
        [SPLIT_NODES] = "split_nodes",
        [ROUTE_NODES] = "route_nodes",
        [VOTE] = "vote",
        [ELECT] = "elect",
        [SEARCH_LARGE_NODES] = "search_large_nodes",
        [ROUTE_LARGE_NODES] = "route_large_nodes",
    };
    const gb_define defines[] = {{"GROUP_SIZE", engine->group_size},
                                 {"REAL_BITS", 8 * (int)engine->value_bytes},
                                 {"BINNED", engine->is_binned},
                                 {0}};
    gb_source source = {
        .file = "forest/forest.cl", .defines = defines, .cpu_kernels = cpu_kernels(engine)};
    gb_program *program = NULL;
    if (gb_program_build(engine->device, &source, &program))
        return gb_failure();
    for (int i = 0; i < (engine->group_size > 1 ? FOREST_KERNELS : SEARCH_LARGE_NODES); i++)
        if (gb_kernel_find(engine->device, program, names[i], &engine->kernels[i]))
            return gb_failure();
    return GB_OK;
}

/* What a batch of trees takes, with all that the batches share. */
typedef struct {
    size_t bytes[FOREST_BUFFERS];
    int64_t queue_room;
    double total, largest;
} footprint;

static footprint footprint_of(const forest_engine *engine, int64_t trees) {
    const forest_plan *plan = &engine->plan;
    int64_t large_nodes = engine->group_size > 1 ? plan->rows / (SMALL_NODE + 1) : 0;
    int64_t queue_room = trees * gb_min(large_nodes, forest_most_leaves(plan));
    int64_t binned_features = engine->is_binned ? plan->features : 0;
    size_t value = engine->value_bytes;
    footprint room = {.queue_room = queue_room,
                      .bytes = {
                          [PLAN] = sizeof *plan,
                          [TABLE] = (plan->rows + plan->test_rows) * (plan->features + 1) * value,
                          [CLASS_TALLIES] = plan->classes * sizeof(u32),
                          [SORTED_ROWS] = plan->rows * sizeof(forest_member),
                          [SAMPLES] = binned_features * 2 * plan->sample_room * value,
                          [EDGES] = binned_features * SLOTS * value,
                          [COLUMNS] = plan->features * plan->rows * (engine->is_binned ? 1 : value),
                          [VOTES] = plan->test_rows * plan->classes * sizeof(double),
                          [PREDICTIONS] = plan->test_rows * sizeof(int32_t),
                          [COUNTERS] = sizeof(forest_counters),
                          [EVEN_MEMBERS] = trees * plan->rows * sizeof(forest_member),
                          [ODD_MEMBERS] = trees * plan->rows * sizeof(forest_member),
                          [NODES] = trees * forest_most_nodes(plan) * NODE_BYTES(value),
                          [SHARES] = trees * forest_most_shares(plan) * sizeof(forest_share),
                          [QUEUES] = 2 * queue_room * sizeof(forest_ticket),
                          [CANDIDATES] = queue_room * plan->max_features *
                                         CANDIDATE_BYTES(engine->is_binned ? sizeof(u32) : value),
                      }};
    for (int i = 0; i < FOREST_BUFFERS; i++) {
        room.bytes[i] += room.bytes[i] == 0; /* no API has empty buffers */
        room.total += (double)room.bytes[i];
        room.largest = fmax(room.largest, (double)room.bytes[i]);
    }
    return room;
}

static bool fits(const forest_engine *engine, int64_t trees, double budget) {
    footprint room = footprint_of(engine, trees);
    /* Members, nodes and groups are counted in 32 bits. */
    return room.total <= budget && trees * engine->plan.rows <= INT32_MAX &&
           room.queue_room * engine->plan.max_features <= INT32_MAX &&
           trees * forest_most_nodes(&engine->plan) <= INT32_MAX &&
           room.largest <= (double)gb_device_about(engine->device)->max_allocation_bytes;
}

/* The fewest that fit, as equal as they can be. */
static gb_status make_batches(forest_engine *engine, const gb_setup *setup) {
    const gb_device_info *info = gb_device_about(engine->device);
    int64_t trees = gb_int(&setup->problem->params, "trees"), most = trees;
    double given = (double)gb_int(setup->settings, "device_memory");
    /* A CPU's memory also holds the input and the outputs. */
    double budget = fmin(given ? given : INFINITY,
                         (double)gb_free_memory(engine->device) * (info->is_cpu ? 0.25 : 0.9));
    footprint least = footprint_of(engine, 1);
    if (given && least.total > given)
        return gb_fail(GB_UNSUPPORTED, "one tree at a time needs %s, and device_memory is %s",
                       gb_bytes_text(least.total).text, gb_bytes_text(given).text);
    while (most > 1 && !fits(engine, most, budget))
        most--;
    int64_t count = engine->batch_count = gb_ceil_div(trees, gb_max(most, 1));
    engine->batch_room = gb_ceil_div(trees, count);
    if (gb_host_new(engine->device, count * sizeof(forest_batch), (void **)&engine->batches))
        return gb_failure();
    for (int64_t i = 0; i < count; i++) {
        forest_batch *batch = &engine->batches[i];
        batch->first_tree = i * trees / count;
        batch->trees = (i + 1) * trees / count - batch->first_tree;
        footprint room = footprint_of(engine, batch->trees);
        if (gb_host_new(engine->device, room.bytes[NODES], (void **)&batch->nodes) ||
            gb_host_new(engine->device, room.bytes[SHARES], (void **)&batch->shares))
            return gb_failure();
    }
    return GB_OK;
}

static gb_status allocate(forest_engine *engine, const gb_array *table) {
    gb_device *device = engine->device;
    footprint room = footprint_of(engine, engine->batch_room);
    engine->plan.queue_room = room.queue_room;
    if (gb_require_memory(device, room.total, room.largest))
        return gb_failure();
    for (int i = 0; i < FOREST_BUFFERS; i++)
        if (i != TABLE && gb_buffer_new(device, room.bytes[i], &engine->buffers[i]))
            return gb_failure();
    if (gb_pinned_new(device, sizeof(forest_counters), (void **)&engine->counters) ||
        gb_upload(device, (gb_step){.stage = "upload"}, engine->buffers[PLAN], &engine->plan,
                  sizeof engine->plan))
        return gb_failure();
    return engine->group_size == 1
               ? gb_buffer_wrap(device, table->data, room.bytes[TABLE], &engine->buffers[TABLE])
               : gb_buffer_from(device, table, &engine->buffers[TABLE]);
}

gb_status forest_open(void *state, const gb_setup *setup) {
    forest_engine *engine = state;
    const gb_device_info *info = gb_device_about(setup->device);
    bool is_serial = info->runs_c || (info->is_cpu && !gb_is(setup->settings, "shape", "gpu"));
    *engine = (forest_engine){.device = setup->device,
                              .plan = forest_plan_of(&setup->problem->params),
                              .value_bytes = gb_type_size(setup->problem->inputs[0].array.type),
                              .is_binned = gb_is(&setup->problem->params, "split", "histogram"),
                              .group_size = is_serial ? 1 : GPU_GROUP_SIZE};
    /* For a large node's table, and its random cuts. */
    unsigned local_kib = engine->is_binned || engine->value_bytes == sizeof(float) ? 16 : 20;
    if (!is_serial && info->local_memory_bytes < local_kib << 10)
        return gb_fail(GB_UNSUPPORTED, "needs %u KiB of local memory, which %s lacks", local_kib,
                       info->id);
    if (make_batches(engine, setup) || allocate(engine, &setup->problem->inputs[0].array) ||
        build(engine))
        return gb_failure();
    return GB_OK;
}

/* ---- Running ---- */

/* A repetition: bin; for each batch bootstrap, then histogram, split and route for each level, and
 * predict. After a level the host reads the counters, which give the next one's grids. */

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
    return gb_min(most, count / (2 * threads) + 1);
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
    return launch(engine, step, TALLY_CLASSES, gb_ceil_div(engine->plan.rows, span),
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
               engine->is_binned ? gb_ceil_div(engine->plan.features, features) : 0,
               ARGS(BUFFER(PLAN), BUFFER(TABLE), BUFFER(SAMPLES), BUFFER(EDGES),
                    gb_arg_i64(features))))
        return gb_failure();
    return launch(engine, step, FILL_COLUMNS, gb_ceil_div(engine->plan.rows, span),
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
                     : kernel == SPLIT_NODES || large < count ? gb_ceil_div(count, span)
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
    int64_t groups = gb_ceil_div(engine->plan.test_rows, span);
    if ((groups && step.chunk == 0 && gb_fill(engine->device, step, engine->buffers[VOTES], 0)) ||
        launch(engine, step, VOTE, groups,
               ARGS(BUFFER(PLAN), BUFFER(TABLE), BUFFER(NODES), BUFFER(SHARES), BUFFER(VOTES),
                    gb_arg_i64(batch->trees), gb_arg_i64(span))))
        return gb_failure();
    return launch(engine, step, ELECT, step.chunk + 1 == engine->batch_count ? groups : 0,
                  ARGS(BUFFER(PLAN), BUFFER(VOTES), BUFFER(PREDICTIONS), gb_arg_i64(span)));
}

/* Queues the copy to the host of the batch that is on the device. */
static gb_status save_batch(const forest_engine *engine, const forest_batch *batch, gb_step step) {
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
    return save_batch(engine, batch, step_of(engine, batch, "save"));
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

/* ---- Reading ---- */

/* The outputs: each tree is picked out of its batch's pool, breadth first, as far as it has grown
 * by this iteration. The pools come from the device, so no index in them is trusted. */

/* An output's row for one tree, filled from its start. Its data is NULL if it is not wanted. */
typedef struct {
    char *data;
    int64_t used, room;
} row_writer;

static row_writer start_row(const gb_array *output, int64_t tree) {
    if (!output->data)
        return (row_writer){0};
    gb_array row = gb_array_rows(output, tree, 1);
    return (row_writer){memset(row.data, 0, gb_array_bytes(&row)), 0, row.cols};
}

static void append_bytes(row_writer *row, const void *value, size_t size) {
    if (row->used < row->room)
        memcpy(row->data + size * row->used++, value, size);
}

static void append(row_writer *row, u32 bits) {
    append_bytes(row, &bits, sizeof bits);
}

static void write_shares(const forest_batch *batch, const forest_node *leaf, row_writer *rows) {
    for (u32 i = leaf->link, before = 0; before < leaf->size && i < batch->share_count; i++) {
        append(&rows[FOREST_LEAF_CLASSES], batch->shares[i].label);
        append(&rows[FOREST_LEAF_COUNTS], batch->shares[i].running_weight - before);
        before = batch->shares[i].running_weight;
    }
}

/* Adds the tree's nodes at each depth to `levels`. */
static void write_tree(const forest_engine *engine, const forest_batch *batch, u32 root,
                       gb_array *outputs, int64_t levels[MOST_DEPTH + 1]) {
    row_writer rows[FOREST_LEAF_COUNTS + 1];
    for (int i = 0; i <= FOREST_LEAF_COUNTS; i++)
        rows[i] = start_row(&outputs[i], batch->first_tree + root);
    static const char zero[sizeof(double)];
    size_t room = forest_most_nodes(&engine->plan), level_end = 1,
           value_bytes = engine->value_bytes;
    g_autoptr(GArray) order = GB_ARRAY_OF(u32);
    g_array_append_val(order, root);
    for (int64_t i = 0, depth = 0; (size_t)i < order->len; i++) {
        if ((size_t)i == level_end) {
            depth++;
            level_end = order->len;
        }
        const char *bytes = batch->nodes + g_array_index(order, u32, i) * NODE_BYTES(value_bytes);
        const forest_node *node = (const forest_node *)bytes;
        bool is_decided = depth < engine->iterations;
        bool is_live = !is_decided && depth < engine->plan.depth;
        bool splits = is_decided && node->feature < engine->plan.features &&
                      node->link < batch->end_node - 1 && order->len + 2 <= room;
        levels[depth] += is_decided;
        append(&rows[FOREST_FEATURES], splits    ? node->feature
                                       : is_live ? FOREST_LIVE
                                                 : FOREST_LEAF);
        append_bytes(&rows[FOREST_THRESHOLDS],
                     is_live ? zero : bytes + THRESHOLD_OFFSET(value_bytes), value_bytes);
        append(&rows[FOREST_SIZES], node->size);
        for (u32 child = node->link; splits && child < node->link + 2; child++)
            g_array_append_val(order, child);
        if (!splits && rows[FOREST_LEAF_COUNTS].data)
            write_shares(batch, node, rows);
    }
}

gb_status forest_read(void *state, gb_array *outputs) {
    const forest_engine *engine = state;
    const forest_batch *last = &engine->batches[engine->batch_count - 1];
    if (save_batch(engine, last, (gb_step){.stage = "read"}) || gb_finish(engine->device))
        return gb_failure();
    int64_t levels[MOST_DEPTH + 1] = {0};
    for (const forest_batch *batch = engine->batches; batch <= last; batch++) {
#pragma omp parallel for schedule(dynamic) reduction(+ : levels)
        for (int64_t root = 0; root < batch->trees; root++)
            write_tree(engine, batch, (u32)root, outputs, levels);
    }
    if (outputs[FOREST_LEVELS].data)
        memcpy(outputs[FOREST_LEVELS].data, levels, gb_array_bytes(&outputs[FOREST_LEVELS]));
    gb_array *predictions = &outputs[FOREST_PREDICTIONS];
    if (!predictions->data || predictions->rows == 0)
        return GB_OK;
    return gb_read(engine->device, engine->buffers[PREDICTIONS], predictions->data,
                   gb_array_bytes(predictions));
}
