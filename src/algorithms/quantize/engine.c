/* The host's side of the kernels in kernels/quantize. */
#include "algorithms/quantize/engine.h"

#include <string.h>

#include "base/alloc.h"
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
    if (!engine->recording)
        return gb_launch(engine->device, (gb_step){.stage = stage}, kernel, grid, args);
    gb_planned_launch planned = {.kernel = kernel, .grid = grid};
    for (int i = 0; args[i].kind != GB_ARG_END; i++)
        planned.args[i] = args[i];
    g_array_append_val(engine->recording, planned);
    return GB_OK;
}

/* On a small input, launching these one by one would take longer than running them. */
static gb_status record(quantize_engine *engine, gb_status (*launches)(const quantize_engine *),
                        gb_sequence **sequence) {
    g_autoptr(GArray) planned = engine->recording = GB_ARRAY_OF(gb_planned_launch);
    gb_status status = launches(engine);
    engine->recording = NULL;
    return status ? status
                  : gb_sequence_new(engine->device, (gb_planned_launch *)planned->data,
                                    planned->len, sequence);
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

/* ---- Lloyd's training, all of it in the stage `train` ---- */

static size_t sorted_bytes(const quantize_task *task) {
    return (quantize_most_above(task) + 1) * sizeof(u32);
}

static size_t block_sum_bytes(const quantize_task *task) {
    return quantize_block_rows(task) * SCAN_ROW * sizeof(i64);
}

/* The histories keep a round's iterations, and the one before them. */
static int64_t history_rows(const quantize_engine *engine) {
    return engine->shape.round + 1;
}

static size_t history_bytes(const quantize_engine *engine) {
    return history_rows(engine) * engine->task.levels * sizeof(float);
}

static size_t progress_bytes(const quantize_engine *engine) {
    return history_rows(engine) * sizeof(progress);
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
        {&trainer->weigh_levels, "weigh_levels"},
        {&trainer->judge, "judge"},
        {engine->shape.round > 1 ? &trainer->move_levels : NULL, "move_levels"},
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
        {&trainer->binade_ends, BINADES * sizeof(mark)},
        {&trainer->shares, engine->shape.round * WIDE_LIMBS * sizeof(i64)},
        {&trainer->progress, progress_bytes(engine)},
        {0},
    };
    if (build_file(engine, "quantize/train.cl", false, kernels) || allocate(engine, buffers) ||
        gb_host_new(engine->device, history_bytes(engine), (void **)&trainer->host_history))
        return gb_failure();
    return gb_pinned_new(engine->device, progress_bytes(engine), (void **)&trainer->host_progress);
}

static gb_status restart_trainer(quantize_engine *engine) {
    quantize_trainer *trainer = &engine->trainer;
    gb_device *device = engine->device;
    gb_step step = {.stage = "restart"};
    if (gb_fill(device, step, trainer->squares, 0) || gb_fill(device, step, trainer->shares, 0) ||
        gb_poison(device, trainer->progress))
        return gb_failure();
    return gb_poison(device, trainer->sorted);
}

static gb_status launch(const quantize_engine *engine, gb_kernel *kernel, int64_t groups,
                        const gb_arg *args) {
    return launch_spans(engine, "train", kernel, groups, 1, args);
}

static gb_status scan(const quantize_engine *engine, gb_buffer *elements, int64_t rows,
                      int64_t columns, gb_buffer *totals) {
    return launch(engine, engine->trainer.scan_rows, rows,
                  ARGS(gb_arg_buffer(elements), gb_arg_i64(columns), gb_arg_buffer(totals)));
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
        scan(engine, trainer->digit_counts, rows, SCAN_ROW, trainer->digit_rows))
        return gb_failure();
    return launch(engine, trainer->move_keys, groups,
                  ARGS(source, count, gb_arg_i64(groups), gb_arg_i64(pass), found, counts,
                       gb_arg_buffer(trainer->digit_rows), gb_arg_buffer(sides[pass % 2])));
}

/* `copies` groups for each span of the levels, for so many iterations after those that are done. */
static gb_status launch_on_levels(const quantize_engine *engine, gb_kernel *kernel, int64_t copies,
                                  int64_t done, int64_t iterations) {
    const quantize_trainer *trainer = &engine->trainer;
    int64_t count = engine->task.levels, span = engine->shape.level_span;
    return launch(engine, kernel, copies * gb_ceil_div(count, span),
                  ARGS(gb_arg_buffer(engine->survey), gb_arg_buffer(trainer->sorted),
                       gb_arg_buffer(trainer->block_sums), gb_arg_buffer(trainer->row_sums),
                       gb_arg_buffer(trainer->binade_ends), gb_arg_buffer(engine->levels),
                       gb_arg_buffer(trainer->shares), gb_arg_i64(count), gb_arg_i64(span),
                       gb_arg_i64(history_rows(engine)), gb_arg_i64(done), gb_arg_i64(iterations)));
}

static gb_status begin(const quantize_engine *engine) {
    const quantize_trainer *trainer = &engine->trainer;
    for (int pass = 0; pass < SORT_PASSES; pass++)
        if (sort_pass(engine, pass))
            return gb_failure();
    int64_t rows = quantize_block_rows(&engine->task);
    if (launch(engine, trainer->sum_blocks, rows,
               ARGS(gb_arg_buffer(engine->survey), gb_arg_buffer(trainer->sorted),
                    gb_arg_buffer(trainer->block_sums), gb_arg_buffer(trainer->row_sums),
                    gb_arg_buffer(trainer->squares))) ||
        scan(engine, trainer->row_sums, 1, rows, trainer->total))
        return gb_failure();
    return launch_on_levels(engine, trainer->start_levels, 1, 0, 0);
}

/* Waits for the round's end, to learn which of its iterations is the last, if any. */
static gb_status run_round(const quantize_engine *engine, int64_t done) {
    const quantize_trainer *trainer = &engine->trainer;
    gb_device *device = engine->device;
    int64_t iterations = gb_min(engine->shape.round, engine->task.iterations - done);
    int64_t at_once = engine->task.levels <= engine->shape.level_span ? iterations - 1 : 1;
    for (int64_t i = 0; i < iterations - 1; i += at_once)
        if (launch_on_levels(engine, trainer->move_levels, 1, done + i, at_once))
            return gb_failure();
    if (launch_on_levels(engine, trainer->weigh_levels, iterations, done, iterations) ||
        launch(engine, trainer->judge, 1,
               ARGS(gb_arg_buffer(trainer->squares), gb_arg_buffer(trainer->shares),
                    gb_arg_buffer(trainer->progress), gb_arg_i64(engine->task.iterations),
                    gb_arg_i64(history_rows(engine)), gb_arg_i64(done), gb_arg_i64(iterations))) ||
        gb_download(device, (gb_step){.stage = "train"}, trainer->progress, trainer->host_progress,
                    progress_bytes(engine)))
        return gb_failure();
    return gb_host_wait(device, gb_last_event(device));
}

static gb_status train(quantize_engine *engine, int iteration, bool *is_finished) {
    quantize_trainer *trainer = &engine->trainer;
    if ((iteration == 0 &&
         gb_replay(engine->device, (gb_step){.stage = "train"}, trainer->beginning)) ||
        (iteration % engine->shape.round == 0 && run_round(engine, iteration)))
        return gb_failure();
    trainer->row = (iteration + 1) % history_rows(engine);
    *is_finished = trainer->host_progress[trainer->row].is_finished != 0;
    return GB_OK;
}

/* A download starts at a buffer's first byte. */
static gb_status read_row(const quantize_engine *engine, const gb_buffer *history, void *host,
                          const gb_array *output) {
    size_t bytes = gb_array_bytes(output), before = engine->trainer.row * bytes;
    if (!output->data)
        return GB_OK;
    if (gb_read(engine->device, history, host, before + bytes))
        return gb_failure();
    memcpy(output->data, (char *)host + before, bytes);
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
        {&engine->levels, history_bytes(engine)},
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
    if ((in_place ? gb_buffer_wrap(device, values->data, value_bytes, &engine->values)
                  : gb_buffer_from(device, values, &engine->values)) ||
        record(engine, find_threshold, &engine->search))
        return gb_failure();
    return trains ? record(engine, begin, &engine->trainer.beginning) : GB_OK;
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

/* For uniform and log, this is all the training there is. */
static gb_status make_tables(const quantize_engine *engine) {
    const quantize_shape *shape = &engine->shape;
    gb_arg method = gb_arg_i64(engine->task.method), bins = gb_arg_i64(engine->task.bins),
           span = gb_arg_i64(shape->entry_span), cell_count = gb_arg_i64(shape->cells),
           found = gb_arg_buffer(engine->survey), edges = gb_arg_buffer(engine->edges);
    if (launch_spans(engine, "train", engine->describe_codes, engine->task.bins, shape->entry_span,
                     ARGS(method, bins, span, cell_count, found, gb_arg_buffer(engine->levels),
                          gb_arg_buffer(engine->code_values), gb_arg_buffer(engine->boundaries),
                          edges, gb_arg_i64(engine->trainer.row * engine->task.levels))))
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
    if ((iteration == 0 &&
         gb_replay(engine->device, (gb_step){.stage = "threshold"}, engine->search)) ||
        (engine->task.method == METHOD_LLOYD && train(engine, iteration, &is_finished)) ||
        (is_finished && (make_tables(engine) || convert(engine))))
        return gb_failure();
    return GB_OK;
}

gb_status quantize_read(void *state, gb_array *outputs) {
    const quantize_engine *engine = state;
    const gb_buffer *const sources[] = {
        [QUANTIZE_CODES] = engine->codes,           [QUANTIZE_RESTORED] = engine->restored,
        [QUANTIZE_RANGE] = engine->survey,          [QUANTIZE_VALUES] = engine->code_values,
        [QUANTIZE_BOUNDARIES] = engine->boundaries,
    };
    bool trains = engine->task.method == METHOD_LLOYD;
    for (int i = 0; i <= (trains ? QUANTIZE_BOUNDARIES : QUANTIZE_RANGE); i++)
        if (outputs[i].data &&
            gb_read(engine->device, sources[i], outputs[i].data, gb_array_bytes(&outputs[i])))
            return gb_failure();
    if (!trains)
        return GB_OK;
    const quantize_trainer *trainer = &engine->trainer;
    if (read_row(engine, engine->levels, trainer->host_history, &outputs[QUANTIZE_LEVELS]))
        return gb_failure();
    return read_row(engine, trainer->progress, trainer->host_progress, &outputs[QUANTIZE_TRAINING]);
}
