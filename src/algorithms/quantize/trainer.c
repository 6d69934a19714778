/* Lloyd's training, all of it in the stage `train`. */
#include "algorithms/quantize/engine.h"

static size_t sorted_bytes(const quantize_task *task) {
    return (quantize_most_above(task) + 1) * sizeof(u32);
}

static size_t block_sum_bytes(const quantize_task *task) {
    return quantize_block_rows(task) * SCAN_ROW * sizeof(i64);
}

double quantize_trainer_bytes(const quantize_task *task) {
    return (double)(sorted_bytes(task) + block_sum_bytes(task));
}

gb_status quantize_trainer_open(quantize_engine *engine) {
    quantize_trainer *trainer = &engine->trainer;
    const quantize_task *task = &engine->task;
    const quantize_wanted_kernel kernels[] = {
        {&trainer->count_digits, "count_digits"},
        {&trainer->scan_rows, "scan_rows"},
        {&trainer->move_keys, "move_keys"},
        {&trainer->sum_blocks, "sum_blocks"},
        {&trainer->start_levels, "start_levels"},
        {&trainer->move_levels, "move_levels"},
        {&trainer->judge, "judge"},
        {0},
    };
    const quantize_wanted_buffer buffers[] = {
        {&trainer->sorted, sorted_bytes(task)},
        {&trainer->digit_counts, engine->shape.sort_rows * SCAN_ROW * sizeof(i64)},
        {&trainer->digit_rows, engine->shape.sort_rows * sizeof(i64)},
        {&trainer->total, sizeof(i64)},
        {&trainer->block_sums, block_sum_bytes(task)},
        {&trainer->row_sums, quantize_block_rows(task) * sizeof(i64)},
        {&trainer->squares, WIDE_LIMBS * sizeof(i64)},
        {&trainer->shares, WIDE_LIMBS * sizeof(i64)},
        {&trainer->progress, sizeof(progress)},
        {&trainer->spare_levels, task->levels * sizeof(float)},
        {0},
    };
    if (quantize_build(engine, "quantize/train.cl", false, kernels) ||
        quantize_allocate(engine, buffers))
        return gb_failure();
    return gb_pinned_new(engine->device, sizeof(progress), (void **)&trainer->host_progress);
}

gb_status quantize_trainer_restart(quantize_engine *engine) {
    quantize_trainer *trainer = &engine->trainer;
    gb_device *device = engine->device;
    gb_step step = {.stage = "restart"};
    if (gb_fill(device, step, trainer->squares, 0) || gb_fill(device, step, trainer->shares, 0) ||
        gb_fill(device, step, trainer->progress, 0) || gb_poison(device, trainer->sorted))
        return gb_failure();
    return gb_poison(device, trainer->spare_levels);
}

static gb_status launch(const quantize_engine *engine, gb_kernel *kernel, int64_t groups,
                        const gb_arg *args) {
    return quantize_launch(engine, "train", kernel, groups, 1, args);
}

/* Afterwards the elements before element i add up to row_sums[i / SCAN_ROW] + elements[i]. */
static gb_status scan(const quantize_engine *engine, gb_buffer *elements, int64_t rows,
                      gb_buffer *row_sums) {
    const quantize_trainer *trainer = &engine->trainer;
    if (launch(
            engine, trainer->scan_rows, rows,
            QUANTIZE_ARGS(gb_arg_buffer(elements), gb_arg_i64(SCAN_ROW), gb_arg_buffer(row_sums))))
        return gb_failure();
    return launch(
        engine, trainer->scan_rows, 1,
        QUANTIZE_ARGS(gb_arg_buffer(row_sums), gb_arg_i64(rows), gb_arg_buffer(trainer->total)));
}

/* The keys go to and fro between `sorted` and `restored`, which is not needed yet. */
static gb_status sort_pass(const quantize_engine *engine, int pass) {
    const quantize_trainer *trainer = &engine->trainer;
    gb_buffer *const sides[] = {engine->restored, trainer->sorted};
    int64_t rows = engine->shape.sort_rows, groups = rows * ROW_GROUPS;
    gb_arg source = gb_arg_buffer(pass ? sides[(pass - 1) % 2] : engine->values),
           count = gb_arg_i64(engine->task.count), found = gb_arg_buffer(engine->survey),
           counts = gb_arg_buffer(trainer->digit_counts);
    if (launch(engine, trainer->count_digits, groups,
               QUANTIZE_ARGS(source, count, gb_arg_i64(groups), gb_arg_i64(pass), found, counts)) ||
        scan(engine, trainer->digit_counts, rows, trainer->digit_rows))
        return gb_failure();
    return launch(engine, trainer->move_keys, groups,
                  QUANTIZE_ARGS(source, count, gb_arg_i64(groups), gb_arg_i64(pass), found, counts,
                                gb_arg_buffer(trainer->digit_rows), gb_arg_buffer(trainer->total),
                                gb_arg_buffer(sides[pass % 2])));
}

static gb_status begin(const quantize_engine *engine) {
    const quantize_trainer *trainer = &engine->trainer;
    for (int pass = 0; pass < SORT_PASSES; pass++)
        if (sort_pass(engine, pass))
            return gb_failure();
    int64_t rows = quantize_block_rows(&engine->task), span = engine->shape.entry_span;
    gb_arg found = gb_arg_buffer(engine->survey), sorted = gb_arg_buffer(trainer->sorted);
    if (launch(engine, trainer->sum_blocks, rows,
               QUANTIZE_ARGS(found, sorted, gb_arg_buffer(trainer->block_sums),
                             gb_arg_buffer(trainer->squares))) ||
        scan(engine, trainer->block_sums, rows, trainer->row_sums))
        return gb_failure();
    return quantize_launch(engine, "train", trainer->start_levels, engine->task.levels, span,
                           QUANTIZE_ARGS(found, sorted, gb_arg_i64(engine->task.levels),
                                         gb_arg_i64(span), gb_arg_buffer(engine->levels)));
}

gb_status quantize_trainer_iterate(quantize_engine *engine, int iteration, bool *is_finished) {
    quantize_trainer *trainer = &engine->trainer;
    gb_device *device = engine->device;
    gb_step step = {.stage = "train"};
    gb_buffer *levels = engine->levels, *moved = trainer->spare_levels;
    int64_t level_count = engine->task.levels, span = engine->shape.entry_span;
    gb_arg shares = gb_arg_buffer(trainer->shares);
    if ((iteration == 0 && begin(engine)) ||
        quantize_launch(engine, step.stage, trainer->move_levels, level_count, span,
                        QUANTIZE_ARGS(gb_arg_buffer(engine->survey), gb_arg_buffer(trainer->sorted),
                                      gb_arg_i64(level_count), gb_arg_i64(span),
                                      gb_arg_buffer(trainer->block_sums),
                                      gb_arg_buffer(trainer->row_sums), gb_arg_buffer(levels),
                                      gb_arg_buffer(moved), shares)) ||
        gb_launch(device, step, trainer->judge, (gb_grid){1, 1},
                  QUANTIZE_ARGS(gb_arg_buffer(trainer->squares), shares,
                                gb_arg_i64(engine->task.iterations),
                                gb_arg_buffer(trainer->progress))) ||
        gb_download(device, step, trainer->progress, trainer->host_progress, sizeof(progress)) ||
        gb_host_wait(device, gb_last_event(device)))
        return gb_failure();
    engine->levels = moved;
    trainer->spare_levels = levels;
    *is_finished = trainer->host_progress->is_finished != 0;
    return GB_OK;
}
