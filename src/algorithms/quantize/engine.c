/* The host's side of the kernels in kernels/quantize. */
#include "algorithms/quantize/engine.h"

#include "base/numbers.h"
#include "quantize/cpu/kernels.h"

/* Lists of these end with a NULL pointer. */

typedef struct {
    gb_kernel **kernel;
    const char *name;
} wanted_kernel;

typedef struct {
    gb_buffer **buffer;
    size_t bytes;
} wanted_buffer;

#define ARGS(...) ((const gb_arg[]){__VA_ARGS__, {0}})

static const gb_cpu_kernel *cpu_kernels(gb_isa isa, int64_t code_bytes) {
    static const gb_cpu_kernel *const builds[][3] = {
        [GB_ISA_PLAIN] = {quantize_plain_8, quantize_plain_16, quantize_plain_32},
#ifdef __x86_64__
        [GB_ISA_AVX2] = {quantize_avx2_8, quantize_avx2_16, quantize_avx2_32},
        [GB_ISA_AVX512] = {quantize_avx512_8, quantize_avx512_16, quantize_avx512_32},
#endif
    };
    return builds[isa][code_bytes / 2];
}

/* A file is compiled for the width of codes and the size of tables only if it converts. */
static gb_status build_file(const quantize_engine *engine, const char *file, bool converts,
                            const wanted_kernel *kernels) {
    const quantize_shape *shape = &engine->shape;
    const gb_define defines[] = {
        {"GROUP_SIZE", shape->group_size},
        {converts ? "CODE_BITS" : NULL, 8 * engine->task.code_bytes},
        {"LOCAL_BINS", shape->local_bins},
        {"LOCAL_CELLS", shape->local_bins ? shape->cells : 0},
        {0},
    };
    gb_isa isa = gb_device_about(engine->device)->isa;
    gb_source source = {
        .file = file, .defines = defines, .cpu_kernels = cpu_kernels(isa, engine->task.code_bytes)};
    gb_program *program = NULL;
    if (gb_program_build(engine->device, &source, &program))
        return gb_failure();
    for (; kernels->kernel; kernels++)
        if (gb_kernel_find(engine->device, program, kernels->name, kernels->kernel))
            return gb_failure();
    return GB_OK;
}

static gb_status allocate(const quantize_engine *engine, const wanted_buffer *buffers) {
    for (; buffers->buffer; buffers++)
        if (gb_buffer_new(engine->device, buffers->bytes, buffers->buffer))
            return gb_failure();
    return GB_OK;
}

/* A group for each span of the count. */
static gb_status launch_spans(const quantize_engine *engine, const char *stage, gb_kernel *kernel,
                              int64_t count, int64_t span, const gb_arg *args) {
    gb_grid grid = {.groups = gb_ceil_div(count, span), .group_size = engine->shape.group_size};
    return gb_launch(engine->device, (gb_step){.stage = stage}, kernel, grid, args);
}

/* ---- Lloyd's training, all of it in the stage `train` ---- */

static size_t sorted_bytes(const quantize_task *task) {
    return (quantize_most_above(task) + 1) * sizeof(u32);
}

static size_t block_sum_bytes(const quantize_task *task) {
    return quantize_block_rows(task) * SCAN_ROW * sizeof(i64);
}

static double trainer_bytes(const quantize_task *task) {
    return (double)(sorted_bytes(task) + block_sum_bytes(task));
}

static gb_status open_trainer(quantize_engine *engine) {
    quantize_trainer *trainer = &engine->trainer;
    const quantize_task *task = &engine->task;
    const wanted_kernel kernels[] = {
        {&trainer->count_digits, "count_digits"},
        {&trainer->scan_rows, "scan_rows"},
        {&trainer->move_keys, "move_keys"},
        {&trainer->sum_blocks, "sum_blocks"},
        {&trainer->start_levels, "start_levels"},
        {&trainer->move_levels, "move_levels"},
        {&trainer->judge, "judge"},
        {0},
    };
    const wanted_buffer buffers[] = {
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
    if (build_file(engine, "quantize/train.cl", false, kernels) || allocate(engine, buffers))
        return gb_failure();
    return gb_pinned_new(engine->device, sizeof(progress), (void **)&trainer->host_progress);
}

static gb_status restart_trainer(quantize_engine *engine) {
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
    return launch_spans(engine, "train", kernel, groups, 1, args);
}

/* Afterwards the elements before element i add up to row_sums[i / SCAN_ROW] + elements[i]. */
static gb_status scan(const quantize_engine *engine, gb_buffer *elements, int64_t rows,
                      gb_buffer *row_sums) {
    const quantize_trainer *trainer = &engine->trainer;
    if (launch(engine, trainer->scan_rows, rows,
               ARGS(gb_arg_buffer(elements), gb_arg_i64(SCAN_ROW), gb_arg_buffer(row_sums))))
        return gb_failure();
    return launch(engine, trainer->scan_rows, 1,
                  ARGS(gb_arg_buffer(row_sums), gb_arg_i64(rows), gb_arg_buffer(trainer->total)));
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
               ARGS(source, count, gb_arg_i64(groups), gb_arg_i64(pass), found, counts)) ||
        scan(engine, trainer->digit_counts, rows, trainer->digit_rows))
        return gb_failure();
    return launch(engine, trainer->move_keys, groups,
                  ARGS(source, count, gb_arg_i64(groups), gb_arg_i64(pass), found, counts,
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
               ARGS(found, sorted, gb_arg_buffer(trainer->block_sums),
                    gb_arg_buffer(trainer->squares))) ||
        scan(engine, trainer->block_sums, rows, trainer->row_sums))
        return gb_failure();
    return launch_spans(engine, "train", trainer->start_levels, engine->task.levels, span,
                        ARGS(found, sorted, gb_arg_i64(engine->task.levels), gb_arg_i64(span),
                             gb_arg_buffer(engine->levels)));
}

/* Waits for the iteration's end, to learn whether it was the last. */
static gb_status train(quantize_engine *engine, int iteration, bool *is_finished) {
    quantize_trainer *trainer = &engine->trainer;
    gb_device *device = engine->device;
    gb_step step = {.stage = "train"};
    gb_buffer *levels = engine->levels, *moved = trainer->spare_levels;
    int64_t level_count = engine->task.levels, span = engine->shape.entry_span;
    gb_arg shares = gb_arg_buffer(trainer->shares);
    if ((iteration == 0 && begin(engine)) ||
        launch_spans(engine, step.stage, trainer->move_levels, level_count, span,
                     ARGS(gb_arg_buffer(engine->survey), gb_arg_buffer(trainer->sorted),
                          gb_arg_i64(level_count), gb_arg_i64(span),
                          gb_arg_buffer(trainer->block_sums), gb_arg_buffer(trainer->row_sums),
                          gb_arg_buffer(levels), gb_arg_buffer(moved), shares)) ||
        gb_launch(device, step, trainer->judge, (gb_grid){1, 1},
                  ARGS(gb_arg_buffer(trainer->squares), shares, gb_arg_i64(engine->task.iterations),
                       gb_arg_buffer(trainer->progress))) ||
        gb_download(device, step, trainer->progress, trainer->host_progress, sizeof(progress)) ||
        gb_host_wait(device, gb_last_event(device)))
        return gb_failure();
    engine->levels = moved;
    trainer->spare_levels = levels;
    *is_finished = trainer->host_progress->is_finished != 0;
    return GB_OK;
}

/* ---- Compiling, allocating and uploading ---- */

enum { LEAST_LOCAL_KIB = 24 }; /* for the sort's tile */

static gb_status build(quantize_engine *engine) {
    const wanted_kernel preparing[] = {
        {&engine->sift, "sift"},
        {&engine->pick_bin, "pick_bin"},
        {&engine->describe_codes, "describe_codes"},
        {&engine->fill_cells, "fill_cells"},
        {0},
    };
    const wanted_kernel converting[] = {
        {&engine->quantize, engine->uses_cells ? "quantize_by_table" : "quantize_directly"},
        {&engine->dequantize, "dequantize"},
        {0},
    };
    if (build_file(engine, "quantize/codebook.cl", false, preparing))
        return gb_failure();
    return build_file(engine, "quantize/convert.cl", true, converting);
}

static gb_status open_engine(quantize_engine *engine, const gb_setup *setup, bool uses_cells) {
    gb_device *device = engine->device = setup->device;
    const gb_device_info *info = gb_device_about(device);
    if (!info->runs_c && info->local_memory_bytes < LEAST_LOCAL_KIB << 10)
        return gb_fail(GB_UNSUPPORTED, "needs %d KiB of local memory, which %s lacks",
                       LEAST_LOCAL_KIB, info->id);
    const quantize_task *task = &engine->task;
    engine->task = quantize_task_of(&setup->problem->params);
    engine->shape = quantize_choose_shape(setup, task);
    engine->uses_cells = uses_cells;

    const gb_array *values = &setup->problem->inputs[0].array;
    size_t value_bytes = gb_array_bytes(values), table_bytes = task->bins * sizeof(float);
    const wanted_buffer buffers[] = {
        {&engine->codes, task->count * task->code_bytes},
        {&engine->restored, value_bytes},
        {&engine->survey, sizeof(survey)},
        {&engine->histogram, SELECT_BINS * sizeof(int64_t)},
        {&engine->levels, task->levels * sizeof(float)},
        {&engine->code_values, table_bytes},
        {&engine->boundaries, table_bytes},
        {&engine->edges, table_bytes},
        /* A CPU gathers two cells to get one. */
        {&engine->cells, (engine->shape.cells + 1) * sizeof(u16)},
        {0},
    };
    bool in_place = engine->shape.group_size == 1, trains = task->method == METHOD_LLOYD;
    double total = (in_place ? 0 : (double)value_bytes) + (trains ? trainer_bytes(task) : 0);
    for (const wanted_buffer *wanted = buffers; wanted->buffer; wanted++)
        total += (double)wanted->bytes;
    if (gb_require_memory(device, total, (double)value_bytes) || build(engine) ||
        allocate(engine, buffers) || (trains && open_trainer(engine)))
        return gb_failure();
    return in_place ? gb_buffer_wrap(device, values->data, value_bytes, &engine->values)
                    : gb_buffer_from(device, values, &engine->values);
}

gb_status quantize_open_table(void *state, const gb_setup *setup) {
    return open_engine(state, setup, true);
}

gb_status quantize_open_direct(void *state, const gb_setup *setup) {
    return open_engine(state, setup, false);
}

/* ---- A repetition: threshold, train, quantize, dequantize ---- */

gb_status quantize_restart(void *state) {
    quantize_engine *engine = state;
    gb_buffer *const written[] = {
        engine->codes,      engine->restored, engine->levels, engine->code_values,
        engine->boundaries, engine->edges,    engine->cells,  NULL};
    for (gb_buffer *const *buffer = written; *buffer; buffer++)
        if (gb_poison(engine->device, *buffer))
            return gb_failure();
    gb_step step = {.stage = "restart"};
    if (gb_fill(engine->device, step, engine->survey, 0) ||
        gb_fill(engine->device, step, engine->histogram, 0))
        return gb_failure();
    return engine->task.method == METHOD_LLOYD ? restart_trainer(engine) : GB_OK;
}

static gb_status find_threshold(const quantize_engine *engine) {
    const quantize_task *task = &engine->task;
    int64_t span = engine->shape.sift_span;
    gb_arg rank = gb_arg_i64(task->rank), found = gb_arg_buffer(engine->survey),
           histogram = gb_arg_buffer(engine->histogram);
    for (int pass = 0; pass < (task->rank < 0 ? 1 : SELECT_PASSES); pass++)
        if (launch_spans(engine, "threshold", engine->sift, task->count, span,
                         ARGS(gb_arg_buffer(engine->values), gb_arg_i64(task->count),
                              gb_arg_i64(span), rank, gb_arg_i64(pass), found, histogram)) ||
            launch_spans(
                engine, "threshold", engine->pick_bin, 1, 1,
                ARGS(rank, gb_arg_i64(pass), gb_arg_f64(task->threshold), found, histogram)))
            return gb_failure();
    return GB_OK;
}

/* For uniform and log, this is all the training there is. */
static gb_status make_tables(const quantize_engine *engine) {
    const quantize_shape *shape = &engine->shape;
    gb_arg method = gb_arg_i64(engine->task.method), bins = gb_arg_i64(engine->task.bins),
           span = gb_arg_i64(shape->entry_span), cell_count = gb_arg_i64(shape->cells),
           found = gb_arg_buffer(engine->survey), edges = gb_arg_buffer(engine->edges);
    if (launch_spans(engine, "train", engine->describe_codes, engine->task.bins, shape->entry_span,
                     ARGS(method, bins, span, cell_count, found, gb_arg_buffer(engine->levels),
                          gb_arg_buffer(engine->code_values), gb_arg_buffer(engine->boundaries),
                          edges)))
        return gb_failure();
    if (!engine->uses_cells)
        return GB_OK;
    return launch_spans(
        engine, "train", engine->fill_cells, shape->cells, shape->entry_span,
        ARGS(method, bins, span, cell_count, found, edges, gb_arg_buffer(engine->cells)));
}

static gb_status convert(const quantize_engine *engine) {
    const quantize_task *task = &engine->task;
    const quantize_shape *shape = &engine->shape;
    gb_arg count = gb_arg_i64(task->count), bins = gb_arg_i64(task->bins),
           codes = gb_arg_buffer(engine->codes);
    if (launch_spans(engine, "quantize", engine->quantize, task->count, shape->quantize_span,
                     ARGS(gb_arg_buffer(engine->values), count, gb_arg_i64(shape->quantize_span),
                          gb_arg_i64(task->method), bins, gb_arg_i64(shape->cells),
                          gb_arg_buffer(engine->survey), gb_arg_buffer(engine->edges),
                          gb_arg_buffer(engine->cells), codes)))
        return gb_failure();
    return launch_spans(engine, "dequantize", engine->dequantize, task->count,
                        shape->dequantize_span,
                        ARGS(codes, count, gb_arg_i64(shape->dequantize_span), bins,
                             gb_arg_buffer(engine->code_values), gb_arg_buffer(engine->restored)));
}

gb_status quantize_iterate(void *state, int iteration) {
    quantize_engine *engine = state;
    bool is_finished = true;
    if ((iteration == 0 && find_threshold(engine)) ||
        (engine->task.method == METHOD_LLOYD && train(engine, iteration, &is_finished)) ||
        (is_finished && (make_tables(engine) || convert(engine))))
        return gb_failure();
    return GB_OK;
}

gb_status quantize_read(void *state, gb_array *outputs) {
    const quantize_engine *engine = state;
    const gb_buffer *const sources[] = {
        [QUANTIZE_CODES] = engine->codes,
        [QUANTIZE_RESTORED] = engine->restored,
        [QUANTIZE_RANGE] = engine->survey,
        [QUANTIZE_VALUES] = engine->code_values,
        [QUANTIZE_BOUNDARIES] = engine->boundaries,
        [QUANTIZE_LEVELS] = engine->levels,
        [QUANTIZE_TRAINING] = engine->trainer.progress,
    };
    int last = engine->task.method == METHOD_LLOYD ? QUANTIZE_TRAINING : QUANTIZE_RANGE;
    for (int i = 0; i <= last; i++)
        if (outputs[i].data &&
            gb_read(engine->device, sources[i], outputs[i].data, gb_array_bytes(&outputs[i])))
            return gb_failure();
    return GB_OK;
}
