/* Ceres Solver as a variant of lm on the cpu device, in f64. Its preprocessing and ordering are
 * timed, like ours. Building its problem is not, though our loading is. */
#include "reference/peers/ceres.h"

#include <string.h>

#include <gpubench/plugin.h>

typedef struct {
    gb_setup setup;
    lm_layout layout;
    ceres_solve *solve;
    double *states, *previous;
    double progress[LM_PROGRESS_FIELDS];
} peer;

static size_t state_bytes(const peer *self) {
    return self->layout.states * sizeof(double);
}

static gb_status open_ceres(void *state, const gb_setup *setup) {
    peer *self = state;
    self->setup = *setup;
    self->layout = lm_layout_of(&setup->problem->params);
    if (self->layout.problem == LM_CIRCLE || self->layout.jacobian_bits != 64)
        return gb_fail(GB_UNSUPPORTED,
                       "this peer does bundle adjustment and pose graphs, in f64 only");
    if (self->layout.solves > 1)
        return gb_fail(GB_UNSUPPORTED, "this peer has no window");
    if (gb_host_new(setup->device, state_bytes(self), (void **)&self->states) ||
        gb_host_new(setup->device, state_bytes(self), (void **)&self->previous))
        return gb_failure();
    self->solve = ceres_solve_new(setup->problem, &self->layout, self->states,
                                  gb_text(setup->settings, "linear_solver"),
                                  gb_device_about(setup->device)->compute_units);
    return GB_OK;
}

static gb_status restart(void *state) {
    peer *self = state;
    ceres_solve_stop(self->solve);
    memcpy(self->states, self->setup.problem->inputs[LM_STATES].array.data, state_bytes(self));
    memset(self->progress, 0, sizeof self->progress);
    return GB_OK;
}

static gb_status run_iteration(void *state, void *stream) {
    (void)stream;
    peer *self = state;
    ceres_iteration done = ceres_solve_iterate(self->solve);
    self->progress[LM_COST_AFTER] = done.cost;
    self->progress[LM_DAMPING] = done.damping;
    self->progress[LM_IS_ACCEPTED] = done.is_accepted;
    self->progress[LM_ACCEPTED_STEPS] += done.is_accepted;
    self->progress[LM_PCG_STEPS] = done.linear_steps;
    self->progress[LM_SOLVE_IS_OVER] = done.is_over;
    self->progress[LM_CONVERGED_SOLVES] = done.has_converged;
    return done.failure ? gb_fail(GB_FAILED, "Ceres failed: %s", done.failure) : GB_OK;
}

static gb_status iterate(void *state, int iteration) {
    (void)iteration;
    peer *self = state;
    memcpy(self->previous, self->states, state_bytes(self));
    return gb_call(self->setup.device, (gb_step){.stage = "ceres"}, run_iteration, self);
}

/* The second array is a scene's points, or a pose graph's iterate. */
static void copy_states(const peer *self, const double *states, gb_array *outputs) {
    size_t first_bytes = gb_array_bytes(&outputs[LM_FIRST_STATES]);
    memcpy(outputs[LM_FIRST_STATES].data, states, first_bytes);
    memcpy(outputs[LM_SECOND_STATES].data,
           (const char *)states + (self->layout.is_pose_graph ? 0 : first_bytes),
           gb_array_bytes(&outputs[LM_SECOND_STATES]));
}

/* Ceres shows neither its gradient nor its step. */
static gb_status read_outputs(void *state, gb_array *outputs) {
    const peer *self = state;
    memcpy(outputs[LM_PROGRESS].data, self->progress, sizeof self->progress);
    for (int i = LM_GRADIENT; i <= LM_STEP; i++)
        memset(outputs[i].data, 0, gb_array_bytes(&outputs[i]));
    copy_states(self, self->states, outputs);
    lm_write_ids(self->setup.problem, outputs);
    return GB_OK;
}

static gb_status read_previous(void *state, gb_array *outputs) {
    copy_states(state, ((const peer *)state)->previous, outputs);
    return GB_OK;
}

static void close_ceres(void *state) {
    if (((peer *)state)->solve)
        ceres_solve_free(((peer *)state)->solve);
}

static const gb_param settings[] = {
    {.name = "linear_solver",
     .kind = GB_CHOICE,
     .choices = "dense_schur, sparse_schur, iterative_schur",
     .preset = "sparse_schur",
     .help = "for bal; the iterative one has the Schur-Jacobi preconditioner"},
    {0},
};

static const gb_variant variants[] = {
    {.name = "ceres",
     .help = "Ceres Solver, with automatic derivatives",
     .promise = GB_TOLERANCE,
     .settings = settings,
     .backends = "cpu",
     .state_size = sizeof(peer),
     .open = open_ceres,
     .restart = restart,
     .iterate = iterate,
     .read = read_outputs,
     .read_previous = read_previous,
     .close = close_ceres},
    {0},
};

static const gb_extension extensions[] = {{"lm", variants}, {0}};

const gb_plugin gpubench_plugin = {.interface_version = GB_INTERFACE_VERSION,
                                   .extensions = extensions};
