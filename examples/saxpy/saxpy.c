/* z = a x + y, as a whole algorithm: its input, its reference and a kernel. */
#include <math.h>

#include <gpubench/plugin.h>

static const char source[] =
    "#include \"portable.h\"\n"
    "KERNEL(256) saxpy(GLOBAL const float *xy, GLOBAL float *z, i64 n, double a) {\n"
    "    i64 first = GROUP_INDEX * 256 * EACH + ITEM;\n"
    "    for (i64 i = first; i < n && i < first + 256 * EACH; i += 256)\n"
    "        z[i] = fma((float)a, xy[i], xy[n + i]);\n"
    "}\n";

static const gb_param params[] = {
    {.name = "n", .kind = GB_INT, .min = 1, .max = 1 << 30, .preset = "2^20", .always_named = true},
    {.name = "seed", .kind = GB_INT, .max = 1 << 30, .preset = "1"},
    {0}};

static gb_status outline(const gb_values *values, gb_outline *result) {
    int64_t n = gb_int(values, "n");
    *result = (gb_outline){.iterations = 1, .least_bytes = 12.0 * (double)n};
    result->outputs[0] = (gb_output){.name = "z", .shape = gb_vector(GB_F32, n)};
    return GB_OK;
}

static gb_status generate(gb_case *problem, char note[GB_NOTE_SIZE]) {
    int64_t n = gb_int(&problem->params, "n"), seed = gb_int(&problem->params, "seed");
    *note = '\0';
    if (gb_input_new(gb_matrix(GB_F32, 2, n), problem->inputs))
        return gb_failure();
    for (int64_t i = 0; i < 2 * n; i++)
        ((float *)problem->inputs[0].array.data)[i] = (float)gb_uniform((gb_draw){seed, i, 0, 0});
    return GB_OK;
}

static gb_status step(const gb_case *problem, gb_array *outputs) {
    const float *xy = problem->inputs[0].array.data;
    for (int64_t i = 0, n = outputs[0].rows; i < n; i++)
        ((float *)outputs[0].data)[i] = fmaf(3, xy[i], xy[n + i]);
    return GB_OK;
}

typedef struct {
    gb_device *device;
    gb_buffer *xy, *z;
    gb_kernel *kernel;
    int64_t n, each;
} saxpy;

static gb_status open_saxpy(void *state, const gb_setup *setup) {
    saxpy *s = state;
    const gb_array *xy = &setup->problem->inputs[0].array;
    *s = (saxpy){.device = setup->device, .n = xy->cols, .each = gb_int(setup->settings, "each")};
    gb_source file = {
        .file = "saxpy.cl", .text = source, .defines = (gb_define[]){{"EACH", s->each}, {0}}};
    gb_program *program = NULL;
    if (gb_buffer_from(s->device, xy, &s->xy) || gb_buffer_new(s->device, 4 * s->n, &s->z) ||
        gb_program_build(s->device, &file, &program))
        return gb_failure();
    return gb_kernel_find(s->device, program, "saxpy", &s->kernel);
}

static gb_status restart(void *state) {
    return gb_poison(((saxpy *)state)->device, ((saxpy *)state)->z);
}

static gb_status iterate(void *state, int iteration) {
    saxpy *s = state;
    (void)iteration;
    gb_arg args[] = {
        gb_arg_buffer(s->xy), gb_arg_buffer(s->z), gb_arg_i64(s->n), gb_arg_f64(3), {0}};
    gb_grid grid = {(s->n - 1) / (256 * s->each) + 1, 256};
    return gb_launch(s->device, (gb_step){.stage = "saxpy"}, s->kernel, grid, args);
}

static gb_status read_z(void *state, gb_array *outputs) {
    saxpy *s = state;
    return gb_read(s->device, s->z, outputs[0].data, 4 * s->n);
}

static const gb_param settings[] = {
    {.name = "each", .kind = GB_INT, .min = 1, .max = 64, .preset = "1", .tuning = "4, 16"}, {0}};

/* clang-format off */
static const gb_variant variants[] = {
    {.name = "strided", .promise = GB_EXACT, .backends = "cuda, opencl", .settings = settings,
     .state_size = sizeof(saxpy), .open = open_saxpy, .restart = restart, .iterate = iterate,
     .read = read_z}, {0}};
static const gb_algorithm algorithm = {
    .name = "saxpy", .params = params, .variants = variants, .outline = outline,
    .generate = generate, .reference = &(const gb_reference){.version = 1, .step = step}};
/* clang-format on */

const gb_plugin gpubench_plugin = {.interface_version = GB_INTERFACE_VERSION,
                                   .algorithms = (const gb_algorithm *const[]){&algorithm, NULL}};
