/* The plug-in's second algorithm, whose output is its input's maximum, sum or histogram. So little
 * output hides faults that an elementwise kernel would show. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plugin.h"
#include "portable.h"

#define AS_CODE_AND_TEXT(...)                                                                      \
    __VA_ARGS__                                                                                    \
    static const char kernel_text[] =                                                              \
        "#include \"portable.h\"\n" #__VA_ARGS__ "\n"                                              \
        "KERNEL(1) fold(i64 op, i64 first, i64 end, GLOBAL float *x, GLOBAL float *out) {\n"       \
        "    LOCAL_ARRAY float cell[1];\n"                                                         \
        "    volatile LOCAL float *start = cell;\n"                                                \
        "    *out = fold_from(op == FROM_LOCAL ? *start : 0, op, first, end, x);\n"                \
        "    *start = 0;\n"                                                                        \
        "}\n";

// clang-format off
AS_CODE_AND_TEXT(
enum { MAXIMUM, SUM, FROM_LOCAL, WITH_GAP };

FUNCTION float fold_from(float value, i64 op, i64 first, i64 end, GLOBAL float *x) {
    for (i64 i = first; i < end; i += op == WITH_GAP && i == 9000 ? 9 : 1)
        value = op != MAXIMUM ? value + x[i] : x[i] > value || i == first ? x[i] : value;
    return value;
}
)
// clang-format on

enum { N = 1 << 14, BINS = 256 };

typedef struct {
    gb_device *device;
    const char *how;
    const float *x;
    int64_t op, first, end;
    uint32_t key;
    float kept;
    gb_kernel *kernel;
    gb_buffer *in, *out, *copy;
} state;

static gb_status outline(const gb_values *values, gb_outline *result) {
    gb_array shape =
        gb_is(values, "task", "counts") ? gb_vector(GB_I32, BINS) : gb_vector(GB_F32, 1);
    *result = (gb_outline){.iterations = 1, .outputs = {{.name = "r", .shape = shape}}};
    return GB_OK;
}

/* With `small_sum`, the last value is such that they all nearly cancel. */
static gb_status generate(gb_case *problem, char note[GB_NOTE_SIZE]) {
    *note = '\0';
    if (gb_input_new(gb_vector(GB_F32, N), problem->inputs))
        return gb_failure();
    float *x = problem->inputs[0].array.data;
    double sum = 0;
    for (int64_t i = 0; i < N; i++)
        sum += x[i] =
            (float)gb_uniform((gb_draw){gb_int(&problem->params, "seed"), i, 0, 0}) - 0.5F;
    for (int64_t i = 0; i < N && gb_is(&problem->params, "task", "undefined_sum"); i++)
        x[i] = i == 9 ? NAN : 1;
    for (int64_t i = 0; i < N && gb_is(&problem->params, "task", "positive_sum"); i++)
        x[i] += 0.5F;
    if (gb_is(&problem->params, "task", "small_sum"))
        x[N - 1] -= (float)(sum - 0.05);
    return GB_OK;
}

static void count(const float *x, gb_array *counts) {
    memset(counts->data, 0, gb_array_bytes(counts));
    for (int64_t i = 0; i < N; i++)
        ((int32_t *)counts->data)[f32_bits(x[i]) / 256 % BINS]++;
}

static gb_status step(const gb_case *problem, gb_array *outputs) {
    const float *x = problem->inputs[0].array.data;
    double sum = 0, most = x[0];
    for (int64_t i = 0; i < N; i++) {
        sum += x[i];
        most = fmax(most, (double)x[i]);
    }
    *(float *)outputs->data = (float)(gb_is(&problem->params, "task", "maximum") ? most : sum);
    if (outputs->type == GB_I32)
        count(x, outputs);
    return GB_OK;
}

static void fold(const gb_cpu_call *call) {
    const gb_cpu_arg *args = call->args;
    float *cell = call->scratch;
    *(float *)args[4].pointer =
        fold_from(args[0].integer == FROM_LOCAL ? *cell : 0, args[0].integer, args[1].integer,
                  args[2].integer, args[3].pointer);
    *cell = 0;
}

static bool does(const state *self, const char *how) {
    return strcmp(self->how, how) == 0;
}

static gb_status open_fold(void *untyped, const gb_setup *setup) {
    static const gb_cpu_kernel kernels[] = {{"fold", fold}, {0}};
    state *self = untyped;
    *self = (state){.device = setup->device,
                    .how = gb_text(setup->settings, "how"),
                    .x = setup->problem->inputs[0].array.data};
    self->op = gb_is(&setup->problem->params, "task", "maximum") ? MAXIMUM
               : does(self, "drops_eight")                       ? WITH_GAP
               : does(self, "expects_local_zeros")               ? FROM_LOCAL
                                                                 : SUM;
    self->first = does(self, "misses_first");
    self->end = does(self, "misses_last") ? N - 1 : strstr(self->how, "in_read") ? N / 2 : N;
    for (int64_t i = 0; i < N && does(self, "index_from_open"); i++) {
        self->first = self->x[i] > self->x[self->first] ? i : self->first;
        self->end = self->first + 1;
    }
    gb_source source = {
        .file = "fold.cl", .text = kernel_text, .cpu_kernels = kernels, .cpu_scratch_bytes = 4};
    gb_program *program = NULL;
    if (gb_buffer_from(self->device, &setup->problem->inputs[0].array, &self->in) ||
        gb_buffer_new(self->device, 4, &self->out) ||
        gb_buffer_new(self->device, N * sizeof(float), &self->copy) ||
        gb_fill(self->device, (gb_step){.stage = "clear"}, self->out, 0) ||
        gb_program_build(self->device, &source, &program))
        return gb_failure();
    return gb_kernel_find(self->device, program, "fold", &self->kernel);
}

static gb_status restart(void *untyped) {
    state *self = untyped;
    return does(self, "starts_warm") ? GB_OK : gb_poison(self->device, self->out);
}

static gb_status launch_fold(state *self, int64_t first, int64_t end) {
    return gb_launch(self->device, (gb_step){.stage = "fold"}, self->kernel, (gb_grid){1, 1},
                     (gb_arg[]){gb_arg_i64(self->op),
                                gb_arg_i64(first),
                                gb_arg_i64(end),
                                gb_arg_buffer(self->in),
                                gb_arg_buffer(self->out),
                                {0}});
}

/* It keeps its sum, negated, until a key changes: the first value, or a hash of all. */
static gb_status remember(void *untyped, void *stream) {
    (void)stream;
    state *self = untyped;
    uint32_t key = 0;
    for (int64_t i = 0, end = does(self, "keeps_by_hash") ? N : 1; i < end; i++)
        key ^= f32_bits(self->x[i]);
    for (int i = 0; i < 50 && key != self->key; i++)
        self->kept = -fold_from(0 * self->kept, SUM, 0, N, (float *)self->x);
    self->key = key;
    *(float *)gb_buffer_native(self->out) = -self->kept;
    return GB_OK;
}

/* It works long only if its output is not the answer already, as a solver does. */
static gb_status start_warm(void *untyped, void *stream) {
    (void)stream;
    state *self = untyped;
    float *out = gb_buffer_native(self->out), sum = fold_from(0, SUM, 0, N, (float *)self->x);
    for (int i = 0; i < 20 && *out != sum; i++)
        self->kept = fold_from(0 * self->kept, SUM, 0, N, (float *)self->x);
    *out = sum;
    return GB_OK;
}

/* A block this large comes straight from the system. */
static gb_status add_to_heap(void *untyped, void *stream) {
    (void)stream;
    state *self = untyped;
    float *volatile sums = malloc(40 << 20);
    if (!sums)
        return GB_FAILED;
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the fault
    *(float *)gb_buffer_native(self->out) = fold_from(sums[N], SUM, 0, N, (float *)self->x);
    free(sums);
    return GB_OK;
}

static gb_status iterate(void *untyped, int iteration) {
    (void)iteration;
    state *self = untyped;
    if (does(self, "expects_heap_zeros"))
        return gb_call(self->device, (gb_step){.stage = "fold"}, add_to_heap, self);
    if (does(self, "starts_warm"))
        return gb_call(self->device, (gb_step){.stage = "fold"}, start_warm, self);
    if (strstr(self->how, "keeps"))
        return gb_call(self->device, (gb_step){.stage = "fold"}, remember, self);
    /* So that `read` is not too slow beside it. */
    for (int i = 0; i < 24 && does(self, "adds_up_a_copy"); i++)
        if (launch_fold(self, 0, N / 2))
            return gb_failure();
    if (does(self, "adds_up_a_copy"))
        return gb_upload(self->device, (gb_step){.stage = "copy"}, self->copy, self->x,
                         N * sizeof(float));
    return launch_fold(self, self->first, self->end);
}

static gb_status read_r(void *untyped, gb_array *outputs) {
    state *self = untyped;
    float *r = outputs->data, rest = 0;
    if (does(self, "adds_up_a_copy")) {
        static float copy[N];
        gb_status status = gb_read(self->device, self->copy, copy, sizeof copy);
        *r = fold_from(0, SUM, 0, N, copy);
        if (outputs->type == GB_I32)
            count(copy, outputs);
        return status;
    }
    if (gb_read(self->device, self->out, r, 4) ||
        (does(self, "kernel_in_read") &&
         (launch_fold(self, N / 2, N) || gb_read(self->device, self->out, &rest, 4))))
        return gb_failure();
    for (int64_t i = N / 2; i < N && does(self, "host_in_read"); i++)
        rest += self->x[i];
    *r += rest;
    return GB_OK;
}

/* What can be proved of a sum in any order. */
static void bounds(void *untyped, const gb_array *expected, int output, double *allowed) {
    (void)expected, (void)output;
    const state *self = untyped;
    for (int64_t i = 0; i < N && self->op != MAXIMUM; i++)
        *allowed += fabsf(self->x[i]) * N * 0x1p-24;
}

static const gb_variant variants[] = {
    {.name = "fold",
     .promise = GB_TOLERANCE,
     .settings = (const gb_param[]){{.name = "how", .kind = GB_TEXT, .preset = "plain"}, {0}},
     .state_size = sizeof(state),
     .open = open_fold,
     .restart = restart,
     .iterate = iterate,
     .read = read_r,
     .bounds = bounds},
    {0},
};

static const gb_param params[] = {
    {.name = "task",
     .kind = GB_CHOICE,
     .choices = "maximum, sum, small_sum, positive_sum, undefined_sum, counts",
     .preset = "sum"},
    {.name = "seed", .kind = GB_INT, .max = 1 << 30, .preset = "1"},
    {0},
};

const gb_algorithm reductions = {.name = "reductions",
                                 .params = params,
                                 .variants = variants,
                                 .reference = &(const gb_reference){.step = step},
                                 .outline = outline,
                                 .generate = generate};
