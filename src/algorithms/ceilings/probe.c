/* Runs one probe. Whatever it moved is summed afterwards, outside the timing. */
#include "algorithms/ceilings/ceilings.h"

#include <string.h>

#include "base/numbers.h"
#include "ceilings/cpu/kernels.h"

ceilings_probe ceilings_probe_of(const gb_values *values) {
    static const char *const names[] = {"read", "copy", "upload", "download", "fma32", "fma64"};
    ceilings_probe probe = CEILINGS_READ;
    while (probe < CEILINGS_LAUNCH && !gb_is(values, "probe", names[probe]))
        probe++;
    return probe;
}

enum { GPU_GROUP_SIZE = 256, FMA_CHAINS = 8 };

typedef struct {
    gb_device *device;
    ceilings_probe kind;
    const gb_array *input;
    int64_t steps;
    int group_size;
    gb_kernel *kernel, *summing_kernel;
    gb_buffer *words, *target, *total;
    uint32_t *pinned;
} probe;

static bool is_fma(const probe *self) {
    return self->kind == CEILINGS_FMA32 || self->kind == CEILINGS_FMA64;
}

static gb_status build(probe *self) {
    static const char *const names[] = {
        [CEILINGS_READ] = "read_words",     [CEILINGS_COPY] = "copy_words",
        [CEILINGS_UPLOAD] = "read_words",   [CEILINGS_DOWNLOAD] = "read_words",
        [CEILINGS_FMA32] = "run_chains",    [CEILINGS_FMA64] = "run_chains",
        [CEILINGS_LAUNCH] = "count_launch",
    };
    static const gb_cpu_kernel *const cpu_kernels[][2] = {
        [GB_ISA_PLAIN] = {ceilings_plain_32, ceilings_plain_64},
#ifdef __x86_64__
        [GB_ISA_AVX2] = {ceilings_avx2_32, ceilings_avx2_64},
        [GB_ISA_AVX512] = {ceilings_avx512_32, ceilings_avx512_64},
#endif
    };
    bool is_double = self->kind == CEILINGS_FMA64;
    const gb_define defines[] = {{"REAL_BITS", is_double ? 64 : 32},
                                 {"GROUP_SIZE", self->group_size},
                                 {"FMA_CHAINS", FMA_CHAINS},
                                 {0}};
    gb_source source = {.file = "ceilings/probes.cl",
                        .defines = defines,
                        .cpu_kernels = cpu_kernels[gb_device_about(self->device)->isa][is_double]};
    gb_program *program = NULL;
    if (gb_program_build(self->device, &source, &program) ||
        gb_kernel_find(self->device, program, names[self->kind], &self->kernel))
        return gb_failure();
    return gb_kernel_find(self->device, program, "read_words", &self->summing_kernel);
}

static gb_status open_probe(void *state, const gb_setup *setup) {
    probe *self = state;
    gb_device *device = setup->device;
    const gb_device_info *info = gb_device_about(device);
    *self = (probe){.device = device,
                    .kind = ceilings_probe_of(&setup->problem->params),
                    .input = &setup->problem->inputs[0].array,
                    .steps = gb_int(&setup->problem->params, "steps"),
                    .group_size = info->is_cpu ? 1 : GPU_GROUP_SIZE};
    size_t bytes = gb_array_bytes(self->input);
    bool has_target = self->kind == CEILINGS_COPY || self->kind == CEILINGS_UPLOAD || is_fma(self);
    size_t target_bytes = !has_target ? 0 : self->kind == CEILINGS_FMA64 ? 2 * bytes : bytes;
    if (gb_require_memory(device, (double)(bytes + target_bytes),
                          (double)(target_bytes > bytes ? target_bytes : bytes)) ||
        build(self) || gb_buffer_new(device, sizeof(int64_t), &self->total) ||
        (has_target && gb_buffer_new(device, target_bytes, &self->target)))
        return gb_failure();
    if (self->kind == CEILINGS_UPLOAD || self->kind == CEILINGS_DOWNLOAD) {
        if (gb_pinned_new(device, bytes, (void **)&self->pinned))
            return gb_failure();
        gb_array_pack(self->input, self->pinned);
    }
    if (self->kind == CEILINGS_UPLOAD)
        return GB_OK;
    return info->is_cpu ? gb_buffer_wrap(device, self->input->data, bytes, &self->words)
                        : gb_buffer_from(device, self->input, &self->words);
}

static gb_status restart(void *state) {
    probe *self = state;
    if (self->kind == CEILINGS_DOWNLOAD)
        memset(self->pinned, 0xff, gb_array_bytes(self->input));
    if (self->target && gb_poison(self->device, self->target))
        return gb_failure();
    return gb_fill(self->device, (gb_step){.stage = "restart"}, self->total, 0);
}

/* A CPU gets a few long spans per core. A GPU gets many short ones, which even out by themselves.
 */
static int64_t span_of(const probe *self, const gb_kernel *kernel) {
    const int64_t tile = (int64_t)GPU_GROUP_SIZE * 16;
    const gb_device_info *info = gb_device_about(self->device);
    if (!info->is_cpu && is_fma(self))
        return (int64_t)GPU_GROUP_SIZE * FMA_CHAINS;
    if (!info->is_cpu)
        return self->kind == CEILINGS_COPY && kernel == self->kernel ? tile : 4 * tile;
    int64_t groups = (int64_t)info->compute_units * (self->kind == CEILINGS_COPY ? 1 : 8);
    return (self->input->rows / groups / (8 * tile) + 1) * 8 * tile;
}

static gb_status launch(const probe *self, const char *stage, gb_kernel *kernel,
                        const gb_buffer *from, const gb_buffer *to) {
    int64_t count = self->input->rows, span = span_of(self, kernel);
    gb_arg args[] = {gb_arg_buffer(from),         gb_arg_buffer(to),
                     gb_arg_i64(count),           gb_arg_i64(span),
                     gb_arg_i64(self->steps),     gb_arg_f64(CEILINGS_FACTOR),
                     gb_arg_f64(CEILINGS_ADDEND), {0}};
    if (!is_fma(self))
        args[4].kind = GB_ARG_END;
    gb_grid grid = {gb_ceil_div(count, span), self->group_size};
    if (self->kind == CEILINGS_LAUNCH)
        grid.groups = gb_device_about(self->device)->compute_units;
    return gb_launch(self->device, (gb_step){.stage = stage}, kernel, grid, args);
}

/* The iteration spans the host's whole round trip: it sees one kernel end and starts the next. */
static gb_status launch_in_turn(const probe *self) {
    for (int i = 0; i < CEILINGS_LAUNCHES_PER_ITERATION; i++)
        if (launch(self, "launch", self->kernel, self->words, self->total) ||
            gb_host_wait(self->device, gb_last_event(self->device)))
            return gb_failure();
    return GB_OK;
}

static gb_status iterate(void *state, int iteration) {
    (void)iteration;
    probe *self = state;
    size_t bytes = gb_array_bytes(self->input);
    switch (self->kind) {
    case CEILINGS_READ:
        return launch(self, "read", self->kernel, self->words, self->total);
    case CEILINGS_UPLOAD:
        return gb_upload(self->device, (gb_step){.stage = "upload"}, self->target, self->pinned,
                         bytes);
    case CEILINGS_DOWNLOAD:
        return gb_download(self->device, (gb_step){.stage = "download"}, self->words, self->pinned,
                           bytes);
    case CEILINGS_LAUNCH:
        return launch_in_turn(self);
    default:
        return launch(self, is_fma(self) ? "fma" : "copy", self->kernel, self->words, self->target);
    }
}

static gb_status read_output(void *state, gb_array *outputs) {
    probe *self = state;
    if (is_fma(self))
        return gb_read(self->device, self->target, outputs->data, gb_array_bytes(outputs));
    int64_t total = 0;
    if (self->kind == CEILINGS_DOWNLOAD) {
#pragma omp parallel for reduction(+ : total)
        for (int64_t i = 0; i < self->input->rows; i++)
            total += (int32_t)self->pinned[i];
    } else if ((self->target &&
                launch(self, "check", self->summing_kernel, self->target, self->total)) ||
               gb_read(self->device, self->total, &total, sizeof total)) {
        return gb_failure();
    }
    *(uint32_t *)outputs->data = (uint32_t)total;
    return GB_OK;
}

static double transfer_bytes(void *state) {
    const probe *self = state;
    return self->pinned ? (double)gb_array_bytes(self->input) : 0;
}

const gb_variant ceilings_variants[] = {
    {.name = "probe",
     .promise = GB_EXACT,
     .state_size = sizeof(probe),
     .open = open_probe,
     .restart = restart,
     .iterate = iterate,
     .read = read_output,
     .transfer_bytes = transfer_bytes,
     .help = "as little else as a checked kernel can do"},
    {0},
};
