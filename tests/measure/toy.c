#include "toy.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VALUES, COUNTS };
enum { LENGTH = 4, ITERATIONS = 3, FAULTY_INDEX = 2, FAULTY_ITERATION = 1 };

/* Passes count from the checking one; the warm-up follows, then repetition 0. */
enum { PASS_OF_REPETITION_1 = 4 };

static const double bound = 0x1p-10;

/* ---- The clock ---- */

static int64_t toy_time; /* 0 while the real clock counts */

int64_t real_now(void) __asm__("__real_gb_now");
int64_t toy_now(void) __asm__("__wrap_gb_now");

int64_t toy_now(void) {
    return toy_time ? toy_time : real_now();
}

/* The tick is measured before the toy's clock starts. */
int64_t toy_tick(void) __asm__("__wrap_gb_tick_of");

int64_t toy_tick(void) {
    return 1;
}

/* ---- The case and its reference ---- */

static gb_status outline(const gb_values *params, gb_outline *result) {
    (void)params;
    *result = (gb_outline){
        .iterations = ITERATIONS,
        .outputs = {{.name = "values", .shape = gb_vector(GB_F64, LENGTH), .is_state = true},
                    {.name = "counts", .shape = gb_vector(GB_I32, LENGTH)}}};
    return GB_OK;
}

static gb_status generate(gb_case *problem, char note[GB_NOTE_SIZE]) {
    *note = '\0';
    return gb_input_new(gb_vector(GB_F64, LENGTH), &problem->inputs[0]);
}

static void start(const gb_case *problem, gb_array *outputs) {
    gb_array_pack(&problem->inputs[0].array, outputs[VALUES].data);
}

static void advance(double *values, int32_t *counts) {
    for (int i = 0; i < LENGTH; i++) {
        values[i] = values[i] / 2 + (getenv("TOY_CHANGED") ? 2 : 1);
        counts[i] = i;
    }
}

static gb_status step(const gb_case *problem, gb_array *outputs) {
    if (gb_is(&problem->params, "reference", "dies"))
        raise(SIGKILL);
    advance(outputs[VALUES].data, outputs[COUNTS].data);
    return GB_OK;
}

static gb_status measure(const gb_case *problem, const gb_array *outputs, gb_metric *metrics) {
    (void)problem;
    metrics[0] = (gb_metric){"value", gb_array_at(&outputs[VALUES], FAULTY_INDEX, 0)};
    return GB_OK;
}

/* ---- The variants, which give the cpu device one command an iteration ---- */

typedef struct {
    gb_setup setup;
    gb_kernel *kernel; /* NULL unless the device runs C */
    gb_buffer *buffer;
    int pass;
    int64_t width;
    bool is_lucky;
    double values[LENGTH], previous[LENGTH];
    int32_t counts[LENGTH];
} toy;

static bool has(const toy *self, const char *setting, const char *choice) {
    return gb_is(self->setup.settings, setting, choice);
}

static void work(const gb_cpu_call *call) {
    toy *self = (toy *)call->constants;
    memcpy(self->previous, self->values, sizeof self->values);
    advance(self->values, self->counts);
    toy_time += call->args[0].integer;
}

static gb_status choose_shape(toy *self) {
    const gb_setup *setup = &self->setup;
    self->width = has(self, "width", "0") ? 2 : gb_int(setup->settings, "width");
    gb_setting_used(setup, "width", self->width);
    gb_setting_used(setup, "depth", gb_int(setup->settings, "depth"));
    self->is_lucky = has(self, "depth", "3") && unlink(TOY_LUCK) == 0;
    return self->width == 8    ? gb_fail(GB_UNSUPPORTED, "too wide")
           : self->width == 16 ? gb_fail(GB_BUILD_FAILED, "far too wide")
                               : GB_OK;
}

static gb_status open_toy(void *state, const gb_setup *setup) {
    static const gb_cpu_kernel kernels[] = {{"work", work}, {0}};
    toy *self = state;
    self->setup = *setup;
    if (has(self, "fault", "refuses"))
        return gb_fail(GB_UNSUPPORTED, "needs a bigger toy box");
    if (choose_shape(self))
        return gb_failure();
    if (!gb_device_about(setup->device)->runs_c)
        return gb_buffer_new(setup->device, sizeof self->values, &self->buffer);
    toy_time = real_now();
    gb_program *program = NULL;
    if (gb_program_build(setup->device, &(gb_source){.cpu_kernels = kernels, .cpu_constants = self},
                         &program))
        return gb_failure();
    return gb_kernel_find(setup->device, program, "work", &self->kernel);
}

static gb_status restart(void *state) {
    toy *self = state;
    self->pass++;
    gb_array_pack(&self->setup.problem->inputs[0].array, self->values);
    toy_time += toy_time ? 77 : 0;
    return GB_OK;
}

static int64_t duration_of_shape(const toy *self) {
    if (self->is_lucky || self->width == 32)
        return TOY_NANOSECONDS / 10;
    if (self->width == 4)
        return TOY_NANOSECONDS / (has(self, "depth", "2") ? 4 : 2);
    return TOY_NANOSECONDS * (has(self, "depth", "1") ? 1 : 2);
}

static int64_t duration(const toy *self) {
    if (has(self, "pace", "by_shape") && !getenv("TOY_STEADY"))
        return duration_of_shape(self);
    if (has(self, "pace", "slowing"))
        return TOY_NANOSECONDS * self->pass;
    if (has(self, "pace", "alternating"))
        return TOY_NANOSECONDS * (1 + self->pass % 2);
    if (has(self, "pace", "by_process"))
        return getpid();
    bool is_unseen = has(self, "pace", "unseen") ||
                     (has(self, "pace", "unseen_once") && self->pass == PASS_OF_REPETITION_1);
    return is_unseen ? 0 : TOY_NANOSECONDS;
}

static gb_status go_wrong(toy *self) {
    double *value = &self->values[FAULTY_INDEX];
    *value += has(self, "fault", "near")         ? bound
              : has(self, "fault", "far")        ? 2 * bound
              : has(self, "fault", "nan")        ? NAN
              : has(self, "fault", "by_process") ? getpid() * 0x1p-40
              : has(self, "fault", "by_device")  ? (self->kernel ? 0 : bound)
                                                 : 0;
    *value += self->width == 32 && has(self, "pace", "by_shape") ? bound : 0;
    self->counts[FAULTY_INDEX] += has(self, "fault", "miscounts");
    if (has(self, "fault", "dies"))
        raise(SIGKILL);
    if (has(self, "fault", "exits"))
        _exit(0);
    return has(self, "fault", "fails") ? gb_fail(GB_FAILED, "the toy broke") : GB_OK;
}

/* Any other device only passes the values through. */
static gb_status run_step(toy *self) {
    gb_device *device = self->setup.device;
    gb_step step = {.stage = "work"};
    if (self->kernel) {
        /* Where the device sees no time pass, the host still does. */
        toy_time += duration(self) ? 0 : 5 * TOY_NANOSECONDS;
        return gb_launch(device, step, self->kernel, (gb_grid){1, 1},
                         (gb_arg[]){gb_arg_i64(duration(self)), {0}});
    }
    memset(self->previous, 0xff, sizeof self->previous);
    if (gb_upload(device, step, self->buffer, self->values, sizeof self->values) ||
        gb_read(device, self->buffer, self->previous, sizeof self->previous))
        return gb_failure();
    memcpy(self->values, self->previous, sizeof self->values);
    advance(self->values, self->counts);
    return GB_OK;
}

static gb_status iterate(void *state, int iteration) {
    toy *self = state;
    bool is_due = has(self, "when", "always")
                      ? iteration == FAULTY_ITERATION
                      : iteration == ITERATIONS - 1 && self->pass == PASS_OF_REPETITION_1;
    return run_step(self) || (is_due && go_wrong(self)) ? gb_failure() : GB_OK;
}

static gb_status read_toy(void *state, gb_array *outputs) {
    const toy *self = state;
    memcpy(outputs[VALUES].data, self->values, sizeof self->values);
    bool is_due = has(self, "when", "always") || self->pass == PASS_OF_REPETITION_1;
    if (!is_due || !has(self, "fault", "unwritten"))
        memcpy(outputs[COUNTS].data, self->counts, sizeof self->counts);
    return GB_OK;
}

static gb_status read_previous(void *state, gb_array *outputs) {
    const toy *self = state;
    memcpy(outputs[VALUES].data, self->previous, sizeof self->previous);
    return GB_OK;
}

static void bounds(void *state, const gb_array *expected, int output, double *allowed) {
    (void)state;
    for (int i = 0; i < expected[output].rows; i++)
        allowed[i] = bound;
}

static const gb_param settings[] = {
    {.name = "fault",
     .kind = GB_CHOICE,
     .choices = "none, near, far, nan, by_process, by_device, miscounts, unwritten, dies, exits, "
                "fails, refuses",
     .preset = "none"},
    {.name = "when", .kind = GB_CHOICE, .choices = "always, repetition_1", .preset = "always"},
    {.name = "pace",
     .kind = GB_CHOICE,
     .choices = "steady, slowing, alternating, by_process, unseen, unseen_once, by_shape",
     .preset = "steady"},
    {.name = "depth", .kind = GB_INT, .max = 3, .preset = "1", .tuning = "2, 3"},
    {.name = "width", .kind = GB_INT, .max = 32, .preset = "0", .tuning = "2, 4, 8, 16, 32"},
    {.name = "unheeded", .kind = GB_INT, .max = 1, .preset = "0", .tuning = "1"},
    {0},
};

#define TOY_FUNCTIONS                                                                              \
    .settings = settings, .state_size = sizeof(toy), .open = open_toy, .restart = restart,         \
    .iterate = iterate, .read = read_toy

static const gb_variant variants[] = {
    {.name = "exact", .promise = GB_EXACT, TOY_FUNCTIONS},
    {.name = "reproducible", .promise = GB_REPRODUCIBLE, TOY_FUNCTIONS, .bounds = bounds},
    {.name = "tolerance",
     .promise = GB_TOLERANCE,
     TOY_FUNCTIONS,
     .bounds = bounds,
     .read_previous = read_previous},
    {0},
};

static const gb_param params[] = {
    {.name = "seed", .kind = GB_INT, .max = 9, .preset = "1"},
    {.name = "reference", .kind = GB_CHOICE, .choices = "works, dies", .preset = "works"},
    {0},
};

static const gb_reference reference = {.start = start, .step = step, .measure = measure};

static const gb_algorithm algorithm = {.name = "toy",
                                       .params = params,
                                       .variants = variants,
                                       .reference = &reference,
                                       .outline = outline,
                                       .generate = generate};

const gb_algorithm *const toy_algorithms[] = {&algorithm, NULL};
