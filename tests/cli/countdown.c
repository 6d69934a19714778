/* A plug-in, written against the public headers alone. It counts down from `from`, stops at zero,
 * and only then writes its second output: half of the least normal number, a subnormal. */
#include <float.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <gpubench/plugin.h>

enum { LEFT, PRIZE };

/* A fault from the environment leaves a variant's settings, and so its identity, as they are. */
static bool is_planted(const char *fault) {
    const char *planted = getenv("COUNTDOWN_FAULT");
    return planted && strcmp(planted, fault) == 0;
}

__attribute__((constructor)) static void on_loading(void) {
    if (is_planted("dies_on_loading"))
        raise(SIGKILL);
    if (is_planted("hangs_on_loading"))
        pause();
}

static gb_status outline(const gb_values *params, gb_outline *result) {
    if (is_planted("dies_outlining_4") && gb_int(params, "from") == 4)
        raise(SIGKILL);
    *result = (gb_outline){
        .iterations = 10,
        .outputs = {{.name = "left", .shape = gb_vector(GB_I32, 1), .is_state = true},
                    {.name = "prize", .shape = gb_vector(GB_F64, 1), .is_final = true}},
        .scratch_bytes = sizeof(double)};
    return GB_OK;
}

static gb_status generate(gb_case *problem, char note[GB_NOTE_SIZE]) {
    *note = '\0';
    if (is_planted("hangs_generating"))
        pause();
    if (gb_input_new(gb_vector(GB_F64, 1), &problem->inputs[0]))
        return gb_failure();
    volatile double least = DBL_MIN;
    *(double *)problem->inputs[0].array.data = least / 2;
    return GB_OK;
}

static void start(const gb_case *problem, gb_array *outputs) {
    *(int32_t *)outputs[LEFT].data = (int32_t)gb_int(&problem->params, "from");
    gb_array_pack(&problem->inputs[0].array, outputs[GB_SCRATCH].data);
}

static gb_status step(const gb_case *problem, gb_array *outputs) {
    (void)problem;
    --*(int32_t *)outputs[LEFT].data;
    *(double *)outputs[PRIZE].data = *(double *)outputs[GB_SCRATCH].data;
    return GB_OK;
}

static bool is_finished(const gb_case *problem, const gb_array *outputs) {
    (void)problem;
    return *(int32_t *)outputs[LEFT].data == 0;
}

static void observe(const gb_case *problem, const gb_array *outputs, gb_metric *metrics) {
    (void)problem;
    metrics[0] = (gb_metric){"left", *(int32_t *)outputs[LEFT].data};
}

typedef struct {
    gb_setup setup;
    int32_t left;
    gb_buffer *prize;
} counter;

static gb_status open_counter(void *state, const gb_setup *setup) {
    counter *self = state;
    self->setup = *setup;
    if (is_planted("declines"))
        return GB_UNSUPPORTED;
    return gb_buffer_new(setup->device, sizeof(double), &self->prize);
}

static gb_status restart(void *state) {
    counter *self = state;
    self->left = (int32_t)gb_int(&self->setup.problem->params, "from");
    return gb_poison(self->setup.device, self->prize);
}

static bool has_fault(const gb_values *settings, const char *fault) {
    return gb_is(settings, "fault", fault) || is_planted(fault);
}

/* Whether no other process was here at the same time. */
static bool is_alone(void) {
    if (mkdir("counting", 0777))
        return false;
    usleep(10000);
    return rmdir("counting") == 0;
}

static gb_status count(void *state, void *stream) {
    (void)stream;
    counter *self = state;
    const gb_values *settings = self->setup.settings;
    if (has_fault(settings, "dies"))
        raise(SIGKILL);
    if (is_planted("hangs_from_4") && gb_int(&self->setup.problem->params, "from") == 4) {
        mkdir("hanging", 0777);
        pause();
    }
    if (is_planted("needs_solitude") && !is_alone())
        return gb_fail(GB_FAILED, "another process is counting");
    self->left -= has_fault(settings, "hurries") ? self->left : 1;
    volatile double one = 1; /* a product is zero where subnormals are off */
    if (!has_fault(settings, "forgets"))
        *(double *)gb_buffer_native(self->prize) =
            one * gb_array_at(&self->setup.problem->inputs[0].array, 0, 0);
    return GB_OK;
}

static gb_status iterate(void *state, int iteration) {
    (void)iteration;
    return gb_call(((counter *)state)->setup.device, (gb_step){.stage = "count"}, count, state);
}

static gb_status read_counter(void *state, gb_array *outputs) {
    const counter *self = state;
    *(int32_t *)outputs[LEFT].data = self->left;
    if (!outputs[PRIZE].data)
        return GB_OK;
    return gb_read(self->setup.device, self->prize, outputs[PRIZE].data, sizeof(double));
}

static const gb_param settings[] = {
    {.name = "fault",
     .kind = GB_CHOICE,
     .choices = "none, hurries, forgets, dies",
     .preset = "none",
     .tuning = "forgets, dies"},
    {0},
};

static const gb_variant variants[] = {
    {.name = VARIANT,
     .promise = GB_EXACT,
     .backends = "cpu",
     .settings = settings,
     .state_size = sizeof(counter),
     .open = open_counter,
     .restart = restart,
     .iterate = iterate,
     .read = read_counter},
    {0},
};

static const gb_param params[] = {
    {.name = "from", .kind = GB_INT, .min = 1, .max = 99, .preset = "3"},
    {.name = "seed", .kind = GB_INT, .max = 9, .preset = "1"},
    {0},
};

static const gb_reference reference = {
    .start = start, .step = step, .is_finished = is_finished, .observe = observe};

static const gb_algorithm algorithm = {.name = "countdown",
                                       .params = params,
                                       .variants = variants,
                                       .reference = &reference,
                                       .outline = outline,
                                       .generate = generate};

static const gb_algorithm *const algorithms[] = {&algorithm, NULL};
static const gb_extension extensions[] = {{"countdown", variants}, {0}};

const gb_plugin gpubench_plugin = {.interface_version = GB_INTERFACE_VERSION + VERSIONS_AHEAD,
                                   .algorithms = EXTENDS ? NULL : algorithms,
                                   .extensions = EXTENDS ? extensions : NULL};
