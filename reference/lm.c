/* The Levenberg-Marquardt loop. docs/algorithms.md defines its damped iteration, which is phase 3.
 *
 * A pose graph has three phases before that. In them mu is at its least, a step is accepted if its
 * cost is the lowest so far, and `poses` always holds that best state.
 * 0. One step for the rotations alone, by chordal relaxation. A pose's unknowns are its cosine and
 *    sine, or two rows of its rotation matrix, and an edge weighs the trace of its rotation's
 *    information. The answer is made a rotation again. Where no fixed pose or prior reaches, the
 *    rotation stays.
 * 1. One step for the positions alone. Neither step has a loss, and both are taken back unless they
 *    have lowered the cost.
 * 2. Gauss-Newton, until a step predicts at most 10^-6 of the cost. Up to 8 steps in a row may stay
 *    above the best cost, by a factor of up to 2^40; the next then starts from the `iterate`. If
 *    they find nothing better, the best state is restored and phase 3 begins.
 *
 * start=undamped begins at phase 2, and so does a window, whose new poses stand on solved ones. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "reference/lm_parts.h"

static void start(const gb_case *problem, gb_array *outputs) {
    lm_scope scope = lm_whole_scope(problem);
    const lm_layout *layout = &scope.layout;
    for (int64_t row = 0; row < layout->vertices; row++) {
        double state[LM_LONGEST_STATE];
        lm_get_state(&scope, NULL, row, state);
        lm_set_state(layout, outputs + LM_FIRST_STATES, row, state);
    }
    lm_copy_states(layout, outputs + LM_FIRST_STATES, outputs + lm_iterate_at(layout));
    lm_write_ids(problem, outputs);
    double *progress = memset(outputs[LM_PROGRESS].data, 0, LM_PROGRESS_FIELDS * sizeof *progress);
    progress[LM_SOLVE] = -1;
    progress[LM_SOLVE_IS_OVER] = 1;
}

static gb_status step(const gb_case *problem, gb_array *outputs) {
    double *progress = outputs[LM_PROGRESS].data;
    lm_scope scope = lm_begin_iteration(problem, progress);
    const lm_layout *layout = &scope.layout;
    lm_system system = lm_system_at(&scope, outputs);
    if (!layout->is_direct)
        lm_solve(&system, progress);
    else if (lm_solve_directly(&system))
        return gb_failure();
    for (int64_t j = 0; j < layout->columns; j++)
        system.step[j] = lm_rounded(system.step[j], layout->state_bits);
    memcpy(outputs[LM_GRADIENT].data, system.gradient, layout->columns * sizeof(double));
    memcpy(outputs[LM_STEP].data, system.step, layout->columns * sizeof(double));

    gb_array trial[2];
    lm_apply_step(&system, outputs, trial);
    double trial_cost = lm_total_costs(&scope, trial, 0).cost.value;
    progress[LM_COST_BEFORE] = system.best_cost.value;
    progress[LM_TRIAL_COST] = isfinite(trial_cost) ? trial_cost : INFINITY;
    progress[LM_PREDICTED_GAIN] = lm_predicted_gain(&system, 0).value;
    lm_decide(layout, progress);
    lm_keep_or_restore(layout, trial, outputs);
    if (progress[LM_SOLVE_IS_OVER]) {
        lm_place_new_poses(&scope, (int64_t)progress[LM_SOLVE], outputs + LM_FIRST_STATES);
        lm_copy_states(layout, outputs + LM_FIRST_STATES, outputs + lm_iterate_at(layout));
    }
    return GB_OK;
}

static gb_status measure(const gb_case *problem, const gb_array *outputs, gb_metric *metrics) {
    const double *progress = outputs[LM_PROGRESS].data;
    lm_scope scope = lm_whole_scope(problem);
    lm_costs costs = lm_total_costs(&scope, outputs + LM_FIRST_STATES, 0);
    metrics[0] = (gb_metric){"initial_cost", lm_total_costs(&scope, NULL, 0).cost.value};
    metrics[1] = (gb_metric){"cost", costs.cost.value};
    metrics[2] = (gb_metric){"mse", costs.mse};
    metrics[3] = (gb_metric){"accepted_steps", progress[LM_ACCEPTED_STEPS]};
    metrics[4] =
        (gb_metric){"converged", progress[LM_CONVERGED_SOLVES] == (double)scope.layout.solves};
    return GB_OK;
}

static bool is_finished(const gb_case *problem, const gb_array *outputs) {
    const double *progress = outputs[LM_PROGRESS].data;
    return progress[LM_SOLVE_IS_OVER] &&
           progress[LM_SOLVE] + 1 >= (double)lm_layout_of(&problem->params).solves;
}

/* The cost is always the whole graph's, which a window's solver never sees. */
static void observe(const gb_case *problem, const gb_array *outputs, gb_metric *metrics) {
    const double *progress = outputs[LM_PROGRESS].data;
    lm_scope scope = lm_whole_scope(problem);
    metrics[0] =
        (gb_metric){"cost", scope.layout.solves == 1
                                ? progress[LM_COST_AFTER]
                                : lm_total_costs(&scope, outputs + LM_FIRST_STATES, 0).cost.value};
    metrics[1] = (gb_metric){"damping", progress[LM_DAMPING]};
    metrics[2] = (gb_metric){"accepted", progress[LM_IS_ACCEPTED]};
    metrics[3] = (gb_metric){"pcg_steps", progress[LM_PCG_STEPS]};
    metrics[4] = (gb_metric){"phase", progress[LM_PHASE]};
}

static void locate(const gb_case *problem, const gb_array *outputs, int output, int64_t index,
                   char *text, size_t size) {
    (void)outputs;
    static const char *const fields[LM_PROGRESS_FIELDS] = {"the cost",
                                                           "the cost before the step",
                                                           "the trial's cost",
                                                           "the predicted gain",
                                                           "the damping",
                                                           "the damping's growth",
                                                           "the acceptance",
                                                           "the count of accepted steps",
                                                           "the count of PCG steps",
                                                           "PCG's residual",
                                                           "the solve's number",
                                                           "the solve's iterations",
                                                           "the end of the solve",
                                                           "the phase",
                                                           "the count of uphill steps",
                                                           "the count of converged solves"};
    if (output == LM_PROGRESS) {
        snprintf(text, size, "%s", fields[index]);
        return;
    }
    lm_layout layout = lm_layout_of(&problem->params);
    const int *sizes = output == LM_IDS            ? (int[]){1, 1}
                       : output >= LM_FIRST_STATES ? layout.size
                                                   : layout.dimension;
    int64_t first_values = layout.count[0] * sizes[0];
    index += output == LM_SECOND_STATES && layout.sets == 2 ? first_values : 0;
    int64_t row = index < first_values ? index / sizes[0]
                                       : layout.count[0] + (index - first_values) / sizes[1];
    snprintf(text, size, "vertex %" PRId64,
             ((lm_vertex_row *)problem->inputs[LM_VERTICES].array.data)[row].id);
}

const gb_reference lm_reference = {
    .version = 2,
    .start = start,
    .step = step,
    .measure = measure,
    .is_finished = is_finished,
    .observe = observe,
    .locate = locate,
    .follow = lm_follow,
    .redefined_in = "0.2.0",
    .redefinition = "its progress has three more fields, and a pose graph two more outputs"};
