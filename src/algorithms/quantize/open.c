/* Compiling, allocating and uploading. */
#include "algorithms/quantize/engine.h"

#include "quantize/cpu/kernels.h"

enum { LEAST_LOCAL_KIB = 24 }; /* for the sort's tile */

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

gb_status quantize_build(const quantize_engine *engine, const char *file, bool converts,
                         const quantize_wanted_kernel *kernels) {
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

gb_status quantize_allocate(const quantize_engine *engine, const quantize_wanted_buffer *buffers) {
    for (; buffers->buffer; buffers++)
        if (gb_buffer_new(engine->device, buffers->bytes, buffers->buffer))
            return gb_failure();
    return GB_OK;
}

static gb_status build(quantize_engine *engine) {
    const quantize_wanted_kernel preparing[] = {
        {&engine->sift, "sift"},
        {&engine->pick_bin, "pick_bin"},
        {&engine->describe_codes, "describe_codes"},
        {&engine->fill_cells, "fill_cells"},
        {0},
    };
    const quantize_wanted_kernel converting[] = {
        {&engine->quantize, engine->uses_cells ? "quantize_by_table" : "quantize_directly"},
        {&engine->dequantize, "dequantize"},
        {0},
    };
    if (quantize_build(engine, "quantize/codebook.cl", false, preparing))
        return gb_failure();
    return quantize_build(engine, "quantize/convert.cl", true, converting);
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
    const quantize_wanted_buffer buffers[] = {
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
    double total =
        (in_place ? 0 : (double)value_bytes) + (trains ? quantize_trainer_bytes(task) : 0);
    for (const quantize_wanted_buffer *wanted = buffers; wanted->buffer; wanted++)
        total += (double)wanted->bytes;
    if (gb_require_memory(device, total, (double)value_bytes) || build(engine) ||
        quantize_allocate(engine, buffers) || (trains && quantize_trainer_open(engine)))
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
