/* A repetition: threshold, train, quantize, dequantize. */
#include "algorithms/quantize/engine.h"

#include "base/numbers.h"

gb_status quantize_launch(const quantize_engine *engine, const char *stage, gb_kernel *kernel,
                          int64_t count, int64_t span, const gb_arg *args) {
    gb_grid grid = {.groups = gb_parts_of(count, span), .group_size = engine->shape.group_size};
    return gb_launch(engine->device, (gb_step){.stage = stage}, kernel, grid, args);
}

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
    return engine->task.method == METHOD_LLOYD ? quantize_trainer_restart(engine) : GB_OK;
}

static gb_status find_threshold(const quantize_engine *engine) {
    const quantize_task *task = &engine->task;
    int64_t span = engine->shape.sift_span;
    gb_arg rank = gb_arg_i64(task->rank), found = gb_arg_buffer(engine->survey),
           histogram = gb_arg_buffer(engine->histogram);
    for (int pass = 0; pass < (task->rank < 0 ? 1 : SELECT_PASSES); pass++)
        if (quantize_launch(engine, "threshold", engine->sift, task->count, span,
                            QUANTIZE_ARGS(gb_arg_buffer(engine->values), gb_arg_i64(task->count),
                                          gb_arg_i64(span), rank, gb_arg_i64(pass), found,
                                          histogram)) ||
            quantize_launch(engine, "threshold", engine->pick_bin, 1, 1,
                            QUANTIZE_ARGS(rank, gb_arg_i64(pass), gb_arg_f64(task->threshold),
                                          found, histogram)))
            return gb_failure();
    return GB_OK;
}

/* For uniform and log, this is all the training there is. */
static gb_status make_tables(const quantize_engine *engine) {
    const quantize_shape *shape = &engine->shape;
    gb_arg method = gb_arg_i64(engine->task.method), bins = gb_arg_i64(engine->task.bins),
           span = gb_arg_i64(shape->entry_span), cell_count = gb_arg_i64(shape->cells),
           found = gb_arg_buffer(engine->survey), edges = gb_arg_buffer(engine->edges);
    if (quantize_launch(
            engine, "train", engine->describe_codes, engine->task.bins, shape->entry_span,
            QUANTIZE_ARGS(method, bins, span, cell_count, found, gb_arg_buffer(engine->levels),
                          gb_arg_buffer(engine->code_values), gb_arg_buffer(engine->boundaries),
                          edges)))
        return gb_failure();
    if (!engine->uses_cells)
        return GB_OK;
    return quantize_launch(
        engine, "train", engine->fill_cells, shape->cells, shape->entry_span,
        QUANTIZE_ARGS(method, bins, span, cell_count, found, edges, gb_arg_buffer(engine->cells)));
}

static gb_status convert(const quantize_engine *engine) {
    const quantize_task *task = &engine->task;
    const quantize_shape *shape = &engine->shape;
    gb_arg count = gb_arg_i64(task->count), bins = gb_arg_i64(task->bins),
           codes = gb_arg_buffer(engine->codes);
    if (quantize_launch(engine, "quantize", engine->quantize, task->count, shape->quantize_span,
                        QUANTIZE_ARGS(gb_arg_buffer(engine->values), count,
                                      gb_arg_i64(shape->quantize_span), gb_arg_i64(task->method),
                                      bins, gb_arg_i64(shape->cells), gb_arg_buffer(engine->survey),
                                      gb_arg_buffer(engine->edges), gb_arg_buffer(engine->cells),
                                      codes)))
        return gb_failure();
    return quantize_launch(
        engine, "dequantize", engine->dequantize, task->count, shape->dequantize_span,
        QUANTIZE_ARGS(codes, count, gb_arg_i64(shape->dequantize_span), bins,
                      gb_arg_buffer(engine->code_values), gb_arg_buffer(engine->restored)));
}

gb_status quantize_iterate(void *state, int iteration) {
    quantize_engine *engine = state;
    bool is_finished = true;
    if ((iteration == 0 && find_threshold(engine)) ||
        (engine->task.method == METHOD_LLOYD &&
         quantize_trainer_iterate(engine, iteration, &is_finished)) ||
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
