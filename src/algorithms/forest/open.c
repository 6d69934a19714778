/* Compiling, sharing the trees among batches, allocating and uploading. */
#include "algorithms/forest/engine.h"

#include "base/numbers.h"
#include "base/text.h"
#include "forest/cpu/kernels.h"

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
    int64_t queue_room = trees * gb_least(large_nodes, forest_most_leaves(plan));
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
    int64_t count = engine->batch_count = gb_parts_of(trees, most);
    engine->batch_room = gb_parts_of(trees, count);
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
