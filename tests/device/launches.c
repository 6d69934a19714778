/* A plug-in that only launches, for a driver that computes nothing. */
#include <dlfcn.h>

#include <gpubench/plugin.h>

static const gb_param params[] = {
    {.name = "groups", .kind = GB_INT, .min = 1, .max = 1 << 20, .preset = "1"},
    {.name = "launches", .kind = GB_INT, .min = 1, .max = 1000, .preset = "1"},
    {.name = "native", .kind = GB_INT, .max = 1, .preset = "0"},
    {.name = "waits", .kind = GB_INT, .max = 1, .preset = "0"},
    {.name = "seed", .kind = GB_INT, .max = 1, .preset = "1"},
    {0}};

static gb_status outline(const gb_values *values, gb_outline *result) {
    (void)values;
    *result =
        (gb_outline){.iterations = 1, .outputs = {{.name = "z", .shape = gb_vector(GB_I32, 1)}}};
    return GB_OK;
}

static gb_status generate(gb_case *problem, char note[GB_NOTE_SIZE]) {
    *note = '\0';
    return gb_input_new(gb_vector(GB_I32, 1), problem->inputs);
}

static gb_status answer(void *state, gb_array *outputs) {
    (void)state;
    *(int32_t *)outputs[0].data = 1;
    return GB_OK;
}

static gb_status step(const gb_case *problem, gb_array *outputs) {
    (void)problem;
    return answer(NULL, outputs);
}

static gb_status open_launches(void *state, const gb_setup *setup) {
    *(gb_setup *)state = *setup;
    return GB_OK;
}

static gb_status restart(void *state) {
    (void)state;
    return GB_OK;
}

static gb_status launch_natively(void *context, void *stream) {
    (void)stream;
    const gb_values *values = context;
    if (gb_int(values, "waits"))
        ((int (*)(void))dlsym(RTLD_DEFAULT, "cuLaunchHostFunc"))();
    for (int i = 0; i < gb_int(values, "launches"); i++)
        ((int (*)(void *, unsigned))dlsym(RTLD_DEFAULT, "cuLaunchKernel"))(
            NULL, gb_int(values, "groups"));
    return GB_OK;
}

static gb_status iterate(void *state, int iteration) {
    (void)iteration;
    const gb_setup *setup = state;
    const gb_values *values = &setup->problem->params;
    const gb_step step = {.stage = "work"};
    if (gb_int(values, "native"))
        return gb_call(setup->device, step, launch_natively, (void *)values);
    for (int i = 0; i < gb_int(values, "launches"); i++)
        if (gb_launch(setup->device, step, NULL, (gb_grid){gb_int(values, "groups"), 1},
                      &(gb_arg){0}))
            return gb_failure();
    return GB_OK;
}

static const gb_variant variants[] = {{.name = "plain",
                                       .promise = GB_EXACT,
                                       .backends = "cuda",
                                       .state_size = sizeof(gb_setup),
                                       .open = open_launches,
                                       .restart = restart,
                                       .iterate = iterate,
                                       .read = answer},
                                      {0}};
static const gb_algorithm algorithm = {.name = "launches",
                                       .params = params,
                                       .variants = variants,
                                       .outline = outline,
                                       .generate = generate,
                                       .reference =
                                           &(const gb_reference){.version = 1, .step = step}};

const gb_plugin gpubench_plugin = {.interface_version = GB_INTERFACE_VERSION,
                                   .algorithms = (const gb_algorithm *const[]){&algorithm, NULL}};
