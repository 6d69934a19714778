/* The plug-in's third algorithm, which divides its input by the maximum. Its first pass leaves one
 * value, so it is easily moved out of the time. */
#include <math.h>
#include <string.h>

#include "plugin.h"
#include "portable.h"

#define AS_CODE_AND_TEXT(...)                                                                      \
    __VA_ARGS__                                                                                    \
    static const char kernel_text[] =                                                              \
        "#include \"portable.h\"\n" #__VA_ARGS__ "\n"                                              \
        "KERNEL(1) scale(i64 op, i64 end, double argument, GLOBAL float *x, GLOBAL float *y,\n"    \
        "                GLOBAL float *most) { pass(op, end, argument, x, y, most); }\n";

// clang-format off
AS_CODE_AND_TEXT(
enum { N = 4096, ROW = 16 };
enum { FIND, DIVIDE, DIVIDE_FROM_END, DIVIDE_TO_END, DIVIDE_BY_ARGUMENT, NUMBER, DIVIDE_SHRUNK };

/* The argument is an upper bound of the input, or its maximum. */
FUNCTION void pass(i64 op, i64 end, double argument, GLOBAL float *x, GLOBAL float *y,
                   GLOBAL float *most) {
    for (i64 i = 0; i < end && op == FIND; i++)
        *most = i == 0 || (x[i] > *most && x[i] <= argument) ? x[i] : *most;
    for (i64 i = 0; i < N && op == NUMBER; i++)
        y[N + i] = (float)i;
    for (i64 i = 0; i < N && op != FIND && op != NUMBER; i++)
        y[op == DIVIDE_TO_END ? N - 1 - i : i] =
            x[op == DIVIDE_FROM_END ? N - 1 - i : i] / (op == DIVIDE_BY_ARGUMENT ? (float)argument : *most);
    /* As in a softmax, a row's maximum cancels unless it is far too large. */
    for (i64 i = 0; i < N && op == DIVIDE_SHRUNK; i++) {
        float factor = ldexp(1.0F, -(int)most[1 + i / ROW]);
        y[i] = factor * x[i] / (factor * *most);
    }
}
)
// clang-format on

typedef struct {
    gb_device *device;
    const char *how;
    float argument;
    gb_kernel *kernel;
    gb_buffer *x, *y, *most;
} state;

static gb_status outline(const gb_values *values, gb_outline *result) {
    (void)values;
    *result =
        (gb_outline){.iterations = 1, .outputs = {{.name = "y", .shape = gb_vector(GB_F32, N)}}};
    return GB_OK;
}

static gb_status generate(gb_case *problem, char note[GB_NOTE_SIZE]) {
    *note = '\0';
    if (gb_input_new(gb_vector(GB_F32, N), problem->inputs))
        return gb_failure();
    for (int64_t i = 0; i < N; i++)
        ((float *)problem->inputs[0].array.data)[i] =
            (float)gb_uniform((gb_draw){gb_int(&problem->params, "seed"), i, 0, 0});
    return GB_OK;
}

static float maximum(const float *x) {
    float most = x[0];
    for (int64_t i = 0; i < N; i++)
        most = fmaxf(most, x[i]);
    return most;
}

static gb_status step(const gb_case *problem, gb_array *outputs) {
    const float *x = problem->inputs[0].array.data, most = maximum(x);
    for (int64_t i = 0; i < N; i++)
        ((float *)outputs->data)[i] = x[i] / most;
    return GB_OK;
}

static void scale(const gb_cpu_call *call) {
    const gb_cpu_arg *args = call->args;
    pass(args[0].integer, args[1].integer, args[2].real, args[3].pointer, args[4].pointer,
         args[5].pointer);
}

static bool does(const state *self, const char *how) {
    return strcmp(self->how, how) == 0;
}

static gb_status launch_pass(state *self, int64_t op) {
    return gb_launch(self->device, (gb_step){.stage = "scale"}, self->kernel, (gb_grid){1, 1},
                     (gb_arg[]){gb_arg_i64(op),
                                gb_arg_i64(N - does(self, "misses_last")),
                                gb_arg_f64(self->argument),
                                gb_arg_buffer(self->x),
                                gb_arg_buffer(self->y),
                                gb_arg_buffer(self->most),
                                {0}});
}

static void reverse(float *x) {
    for (int64_t i = 0; i < N / 2; i++) {
        float kept = x[i];
        x[i] = x[N - 1 - i];
        x[N - 1 - i] = kept;
    }
}

static gb_status open_scale(void *untyped, const gb_setup *setup) {
    static const gb_cpu_kernel kernels[] = {{"scale", scale}, {0}};
    state *self = untyped;
    gb_array input = setup->problem->inputs[0].array;
    float reversed[N], maxima[1 + N / ROW] = {0};
    self->device = setup->device;
    self->how = gb_text(setup->settings, "how");
    self->argument = does(self, "checks_range") || does(self, "maximum_as_argument")
                         ? maximum(input.data)
                         : INFINITY;
    if (strstr(self->how, "reverses"))
        reverse(input.data = memcpy(reversed, input.data, sizeof reversed));
    gb_source source = {.file = "scale.cl", .text = kernel_text, .cpu_kernels = kernels};
    gb_program *program = NULL;
    if (gb_buffer_from(self->device, &input, &self->x) ||
        gb_buffer_new(self->device, 2 * sizeof reversed, &self->y) ||
        gb_buffer_new(self->device, sizeof maxima, &self->most) ||
        gb_program_build(self->device, &source, &program) ||
        gb_kernel_find(self->device, program, "scale", &self->kernel))
        return gb_failure();
    if (does(self, "row_maxima_in_open")) {
        for (int64_t i = 0; i < N; i++)
            maxima[1 + i / ROW] = fmaxf(maxima[1 + i / ROW], ((const float *)input.data)[i]);
        return gb_upload(self->device, (gb_step){.stage = "rows"}, self->most, maxima,
                         sizeof maxima)
                   ? gb_failure()
                   : gb_finish(self->device);
    }
    if (does(self, "reverses_and_warms_up"))
        return launch_pass(self, FIND) ? gb_failure() : launch_pass(self, DIVIDE_FROM_END);
    return does(self, "maximum_in_open") ? launch_pass(self, FIND) : GB_OK;
}

static gb_status restart(void *untyped) {
    state *self = untyped;
    return does(self, "reverses_and_warms_up") ? GB_OK : gb_poison(self->device, self->y);
}

static gb_status iterate(void *untyped, int iteration) {
    (void)iteration;
    state *self = untyped;
    if ((!strstr(self->how, "maximum") && launch_pass(self, FIND)) ||
        (does(self, "scatters_in_read") && launch_pass(self, NUMBER)))
        return gb_failure();
    return launch_pass(self, strstr(self->how, "reverses")       ? DIVIDE_FROM_END
                             : does(self, "reads_backwards")     ? DIVIDE_TO_END
                             : does(self, "row_maxima_in_open")  ? DIVIDE_SHRUNK
                             : does(self, "maximum_as_argument") ? DIVIDE_BY_ARGUMENT
                                                                 : DIVIDE);
}

static gb_status read_y(void *untyped, gb_array *outputs) {
    state *self = untyped;
    float both[2 * N], *y = outputs->data;
    bool scatters = does(self, "scatters_in_read");
    if (gb_read(self->device, self->y, scatters ? both : y,
                (1 + scatters) * gb_array_bytes(outputs)))
        return gb_failure();
    for (int64_t i = 0; i < N && scatters; i++)
        y[(int)both[N + i]] = both[i];
    if (does(self, "reads_backwards"))
        reverse(y);
    return GB_OK;
}

static void bounds(void *untyped, const gb_array *expected, int output, double *allowed) {
    (void)untyped;
    for (int64_t i = 0; i < N; i++)
        allowed[i] = 1e-6 * fabs(gb_array_at(&expected[output], i, 0));
}

static const gb_variant variants[] = {
    {.name = "scale",
     .promise = GB_TOLERANCE,
     .settings = (const gb_param[]){{.name = "how", .kind = GB_TEXT, .preset = "plain"}, {0}},
     .state_size = sizeof(state),
     .open = open_scale,
     .restart = restart,
     .iterate = iterate,
     .read = read_y,
     .bounds = bounds},
    {0},
};

const gb_algorithm scaling = {
    .name = "scaling",
    .params =
        (const gb_param[]){{.name = "seed", .kind = GB_INT, .max = 1 << 30, .preset = "1"}, {0}},
    .variants = variants,
    .reference = &(const gb_reference){.step = step},
    .outline = outline,
    .generate = generate};
