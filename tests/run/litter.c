/* A plug-in that leaves things in its worker, and minds what it finds there. It divides 1 by 3 in
 * each of two threads, and gives its process's id as a metric, and as a folder in `seen`. Each
 * input leaves a folder in `made`. */
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <gpubench/plugin.h>

/* A change to the process that the worker does not look for, as a stray write would be. */
static const mode_t mark = 0007;

static int earlier_cases;

static gb_status outline(const gb_values *params, gb_outline *result) {
    (void)params;
    *result = (gb_outline){.iterations = 1,
                           .outputs = {{.name = "thirds", .shape = gb_vector(GB_F64, 2)}}};
    return GB_OK;
}

static gb_status generate(gb_case *problem, char note[GB_NOTE_SIZE]) {
    const gb_values *params = &problem->params;
    snprintf(note, GB_NOTE_SIZE, "made/%s-%s-XXXXXX", gb_text(params, "deed"),
             gb_text(params, "seed"));
    mkdtemp(note);
    if (gb_is(params, "deed", "dies_generating"))
        raise(SIGKILL);
    if (gb_is(params, "deed", "has_no_input"))
        return gb_fail(GB_BAD_INPUT, "nothing to make it of");
    return gb_input_new(gb_vector(GB_F64, 1), &problem->inputs[0]);
}

static gb_status step(const gb_case *problem, gb_array *outputs) {
    (void)problem;
    double *thirds = outputs[0].data;
    thirds[0] = thirds[1] = 1.0 / 3;
    return GB_OK;
}

typedef struct {
    gb_setup setup;
    gb_buffer *thirds;
    bool is_marked;
    int calls;
} litter;

static bool does(const litter *self, const char *deed) {
    return gb_is(&self->setup.problem->params, "deed", deed);
}

static gb_status open_litter(void *state, const gb_setup *setup) {
    litter *self = state;
    *self = (litter){.setup = *setup};
    mode_t mask = umask(0);
    umask(mask);
    self->is_marked = mask == mark;
    if (does(self, "declines"))
        return gb_fail(GB_UNSUPPORTED, "not today");
    return gb_buffer_new(setup->device, 2 * sizeof(double), &self->thirds);
}

static gb_status restart(void *state) {
    const litter *self = state;
    return gb_poison(self->setup.device, self->thirds);
}

static gb_status divide(void *state, void *stream) {
    (void)stream;
    litter *self = state;
    if (does(self, "dies") || (self->is_marked && does(self, "dies_if_marked")))
        raise(SIGKILL);
    if (self->is_marked && does(self, "hangs_if_marked"))
        pause();
    bool errs = does(self, "errs") || (self->is_marked && does(self, "errs_if_marked")) ||
                (self->is_marked && does(self, "errs_later_if_marked") && self->calls == 2);
    self->calls++;
    volatile double one = 1 + errs + earlier_cases + (getenv("LITTER") != NULL);
    double *thirds = gb_buffer_native(self->thirds);
#pragma omp parallel for
    for (int i = 0; i < 2; i++)
        thirds[i] = one / 3;
    return GB_OK;
}

static gb_status iterate(void *state, int iteration) {
    (void)iteration;
    return gb_call(((litter *)state)->setup.device, (gb_step){.stage = "divide"}, divide, state);
}

static gb_status read_thirds(void *state, gb_array *outputs) {
    const litter *self = state;
    return gb_read(self->setup.device, self->thirds, outputs[0].data, 2 * sizeof(double));
}

static void describe(void *state, gb_metric *metrics) {
    (void)state;
    metrics[0] = (gb_metric){"worker", getpid()};
    char name[32];
    snprintf(name, sizeof name, "seen/%d", getpid());
    mkdir(name, 0777);
}

static void *linger(void *nothing) {
    pause();
    return nothing;
}

static void close_litter(void *state) {
    const litter *self = state;
    pthread_t thread;
    earlier_cases += does(self, "counts");
    if (does(self, "marks"))
        umask(mark);
    if (does(self, "sets_variable"))
        setenv("LITTER", "1", 1);
    if (does(self, "starts_thread") && pthread_create(&thread, NULL, linger, NULL) == 0)
        pthread_detach(thread);
#pragma omp parallel
    fesetround(does(self, "rounds_up") ? FE_UPWARD : fegetround());
}

static const gb_variant variants[] = {{.name = "untidy",
                                       .promise = GB_EXACT,
                                       .backends = "cpu",
                                       .state_size = sizeof(litter),
                                       .open = open_litter,
                                       .restart = restart,
                                       .iterate = iterate,
                                       .read = read_thirds,
                                       .describe = describe,
                                       .close = close_litter},
                                      {0}};

static const gb_param params[] = {
    {.name = "deed",
     .kind = GB_CHOICE,
     .choices = "none, dies_generating, has_no_input, declines, dies, errs, counts, rounds_up, "
                "sets_variable, starts_thread, "
                "marks, dies_if_marked, hangs_if_marked, errs_if_marked, errs_later_if_marked",
     .preset = "none"},
    {.name = "seed", .kind = GB_INT, .max = 9, .preset = "1"},
    {0},
};

static const gb_algorithm algorithm = {.name = "litter",
                                       .params = params,
                                       .variants = variants,
                                       .reference = &(const gb_reference){.step = step},
                                       .outline = outline,
                                       .generate = generate};

const gb_plugin gpubench_plugin = {.interface_version = GB_INTERFACE_VERSION,
                                   .algorithms = (const gb_algorithm *const[]){&algorithm, NULL}};
