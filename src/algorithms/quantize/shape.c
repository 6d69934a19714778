#include "algorithms/quantize/shape.h"

#include "base/numbers.h"

enum {
    LEAST_TABLE_BINS = 256, /* tables come in few sizes, since each is compiled for */
    CELLS_PER_BIN = 4,
    GPU_LOCAL_BYTES = 45 << 10,
    LONGEST_SPAN = 1 << 30, /* a group counts in 32 bits */
    USUAL_ROUND = 32,       /* those after the last iteration are wasted */
    ROUND_LEVELS = 1 << 18, /* the most in a round's history */
};

static int64_t whole_tiles(const quantize_shape *shape, int64_t values) {
    return gb_round_up(values, (int64_t)shape->group_size * BATCH);
}

/* Small groups that come and go keep memory busiest, but each must earn the copy of its tables. */
static void shape_for_gpu(const gb_device_info *info, const quantize_task *task, int64_t table_bins,
                          quantize_shape *shape) {
    int64_t edge_bytes = table_bins * (int64_t)sizeof(float);
    int64_t room =
        gb_clamp((int64_t)info->local_memory_bytes - 1024, 0, GPU_LOCAL_BYTES) - edge_bytes;
    int64_t cells_that_fit = room / 2048 * 2048 / (int64_t)sizeof(u16);
    if (cells_that_fit >= table_bins) {
        shape->local_bins = table_bins;
        shape->cells = gb_clamp(cells_that_fit, 0, shape->cells);
    }
    int64_t longest = task->count / (4 * (int64_t)info->compute_units) + 1;
    shape->quantize_span = gb_clamp(8 * shape->local_bins, 1, longest);
    shape->dequantize_span = gb_clamp(shape->local_bins, 1, longest);
    shape->entry_span = GPU_GROUP_SIZE;
    /* A few iterations that are left over do not earn a round's wait. */
    int64_t rounds = gb_max(1, (task->iterations + USUAL_ROUND / 2) / USUAL_ROUND);
    shape->round = gb_min(gb_max(USUAL_ROUND, gb_ceil_div(task->iterations, rounds)),
                          ROUND_LEVELS / task->levels);
    /* A group searches for one more edge than it has levels. */
    if (task->levels > shape->level_span)
        shape->level_span = GPU_GROUP_SIZE / 2 - 1;
    int64_t rows_of_tiles = task->count / ((int64_t)ROW_GROUPS * GPU_GROUP_SIZE * BATCH) + 1;
    shape->sort_rows = gb_max(shape->sort_rows, gb_min(rows_of_tiles, info->compute_units));
}

quantize_shape quantize_choose_shape(const gb_setup *setup, const quantize_task *task) {
    const gb_device_info *info = gb_device_about(setup->device);
    bool for_gpu = !info->runs_c && (!info->is_cpu || gb_is(setup->settings, "shape", "gpu"));
    int64_t table_bins = LEAST_TABLE_BINS;
    while (table_bins < task->bins)
        table_bins *= 4;

    /* Few, long ranges suit a CPU, and every histogram, since each group merges its own. */
    int64_t groups = (for_gpu ? 24 : 8) * (int64_t)info->compute_units;
    int64_t long_span = gb_clamp(task->count / groups + 1, 8 * SELECT_BINS, LONGEST_SPAN);
    quantize_shape shape = {.group_size = for_gpu ? GPU_GROUP_SIZE : 1,
                            .cells = CELLS_PER_BIN * table_bins,
                            .quantize_span = long_span,
                            .dequantize_span = long_span,
                            .entry_span = 1024,
                            .level_span = MOST_GROUP_LEVELS,
                            .round = 1,
                            .sort_rows = task->count / (long_span * ROW_GROUPS) + 1};
    if (for_gpu)
        shape_for_gpu(info, task, table_bins, &shape);
    int64_t chosen = gb_int(setup->settings, "group_values");
    shape.sift_span = whole_tiles(&shape, long_span);
    shape.quantize_span = whole_tiles(&shape, chosen ? chosen : shape.quantize_span);
    shape.dequantize_span = whole_tiles(&shape, chosen ? chosen : shape.dequantize_span);
    gb_setting_used(setup, "group_values", shape.quantize_span);
    return shape;
}
