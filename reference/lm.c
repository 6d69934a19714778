/* The Levenberg-Marquardt loop, as docs/lm.md defines it. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "reference/lm_parts.h"

static void start(const gb_case *problem, gb_array *outputs) {
    lm_scope scope = lm_whole_scope(problem);
    for (int64_t row = 0; row < scope.layout.vertices; row++) {
        double state[LM_LONGEST_STATE];
        lm_get_state(&scope, NULL, row, state);
        lm_set_state(&scope.layout, outputs, row, state);
    }
    double *progress = memset(outputs[LM_PROGRESS].data, 0, LM_PROGRESS_FIELDS * sizeof *progress);
    progress[LM_SOLVE] = -1;
    progress[LM_SOLVE_IS_OVER] = 1;
}

lm_scope lm_begin_iteration(const gb_case *problem, double *progress) {
    if (progress[LM_SOLVE_IS_OVER]) {
        progress[LM_SOLVE]++;
        progress[LM_SOLVE_ITERATIONS] = 0;
        progress[LM_DAMPING] = gb_real(&problem->params, "damping");
        progress[LM_GROWTH] = 2;
    }
    return lm_scope_of_solve(problem, (int64_t)progress[LM_SOLVE]);
}

void lm_apply_step(const lm_system *system, gb_array *outputs) {
    const lm_layout *layout = &system->scope.layout;
#pragma omp parallel for if (layout->vertices > 10000)
    for (int64_t row = 0; row < layout->vertices; row++) {
        if (!system->moves[row])
            continue;
        double state[LM_LONGEST_STATE];
        lm_get_state(&system->scope, outputs, row, state);
        lm_update(layout, lm_set_of(layout, row),
                  system->step + lm_offset(layout, layout->dimension, row), state);
        lm_set_state(layout, outputs, row, state);
    }
}

void lm_decide(const lm_layout *layout, double *progress) {
    double before = progress[LM_COST_BEFORE], predicted = progress[LM_PREDICTED_GAIN];
    double gain = before - progress[LM_TRIAL_COST], rho = gain / predicted;
    bool accepts = gain > 0 && predicted > 0;
    double damping = progress[LM_DAMPING] *
                     (accepts ? fmax(1.0 / 3, 1 - (2 * rho - 1) * (2 * rho - 1) * (2 * rho - 1))
                              : progress[LM_GROWTH]);
    progress[LM_COST_AFTER] = accepts ? progress[LM_TRIAL_COST] : before;
    progress[LM_DAMPING] = fmax(damping, 1e-16);
    progress[LM_GROWTH] = accepts ? 2 : 2 * progress[LM_GROWTH];
    progress[LM_IS_ACCEPTED] = accepts;
    progress[LM_ACCEPTED_STEPS] += accepts;
    progress[LM_SOLVE_ITERATIONS]++;
    progress[LM_SOLVE_IS_OVER] = progress[LM_SOLVE_ITERATIONS] == layout->iterations ||
                                 damping > 1e16 || !((accepts ? gain : predicted) > 1e-6 * before);
}

void lm_place_new_poses(const lm_scope *scope, int64_t solve, gb_array *outputs) {
    const gb_input *derived = scope->problem->derived;
    const lm_role *roles = derived[LM_ROLES].array.data;
    const int32_t *rows = derived[LM_ROWS_BY_RANK].array.data;
    double from[LM_LONGEST_STATE], to[LM_LONGEST_STATE], pose[LM_LONGEST_STATE];
    lm_get_state(scope, NULL, rows[scope->newest - 1], from);
    lm_get_state(scope, outputs, rows[scope->newest - 1], to);
    int64_t end = lm_scope_of_solve(scope->problem, solve + 1).newest;
    for (int64_t rank = scope->newest; rank < end; rank++) {
        if (roles[rows[rank]].is_fixed || !roles[rows[rank]].is_touched)
            continue;
        lm_get_state(scope, NULL, rows[rank], pose);
        lm_carry(&scope->layout, from, to, pose);
        lm_set_state(&scope->layout, outputs, rows[rank], pose);
    }
}

static void copy_states(const lm_layout *layout, gb_array *outputs, char *backup, bool restores) {
    for (int set = 0; set < layout->sets; set++) {
        const gb_array *states = &outputs[LM_FIRST_STATES + set];
        memcpy(restores ? states->data : backup, restores ? backup : states->data,
               gb_array_bytes(states));
        backup += gb_array_bytes(states);
    }
}

static gb_status step(const gb_case *problem, gb_array *outputs) {
    double *progress = outputs[LM_PROGRESS].data;
    lm_scope scope = lm_begin_iteration(problem, progress);
    const lm_layout *layout = &scope.layout;
    lm_system system = lm_system_at(&scope, outputs, progress[LM_DAMPING]);
    lm_solve(&system, progress);
    for (int64_t j = 0; j < layout->columns; j++)
        system.step[j] = lm_rounded(system.step[j], layout->state_bits);
    memcpy(outputs[LM_GRADIENT].data, system.gradient, layout->columns * sizeof(double));
    memcpy(outputs[LM_STEP].data, system.step, layout->columns * sizeof(double));

    /* The work vectors lie end to end, and are free by now. */
    copy_states(layout, outputs, (char *)system.work[0], false);
    lm_apply_step(&system, outputs);
    double trial_cost = lm_total_costs(&scope, outputs, 0).cost.value;
    progress[LM_COST_BEFORE] = system.costs.cost.value;
    progress[LM_TRIAL_COST] = isfinite(trial_cost) ? trial_cost : INFINITY;
    progress[LM_PREDICTED_GAIN] = lm_predicted_gain(&system, 0).value;
    lm_decide(layout, progress);
    if (!progress[LM_IS_ACCEPTED])
        copy_states(layout, outputs, (char *)system.work[0], true);
    if (progress[LM_SOLVE_IS_OVER])
        lm_place_new_poses(&scope, (int64_t)progress[LM_SOLVE], outputs);
    return GB_OK;
}

static gb_status measure(const gb_case *problem, const gb_array *outputs, gb_metric *metrics) {
    const double *progress = outputs[LM_PROGRESS].data;
    lm_scope scope = lm_whole_scope(problem);
    lm_costs costs = lm_total_costs(&scope, outputs, 0);
    metrics[0] = (gb_metric){"initial_cost", lm_total_costs(&scope, NULL, 0).cost.value};
    metrics[1] = (gb_metric){"cost", costs.cost.value};
    metrics[2] = (gb_metric){"mse", costs.mse};
    metrics[3] = (gb_metric){"accepted_steps", progress[LM_ACCEPTED_STEPS]};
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
    metrics[0] = (gb_metric){"cost", scope.layout.solves == 1
                                         ? progress[LM_COST_AFTER]
                                         : lm_total_costs(&scope, outputs, 0).cost.value};
    metrics[1] = (gb_metric){"damping", progress[LM_DAMPING]};
    metrics[2] = (gb_metric){"accepted", progress[LM_IS_ACCEPTED]};
    metrics[3] = (gb_metric){"pcg_steps", progress[LM_PCG_STEPS]};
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
                                                           "the end of the solve"};
    if (output == LM_PROGRESS) {
        snprintf(text, size, "%s", fields[index]);
        return;
    }
    lm_layout layout = lm_layout_of(&problem->params);
    const int *sizes = output >= LM_FIRST_STATES ? layout.size : layout.dimension;
    int64_t first_values = layout.count[0] * sizes[0];
    index += output == LM_SECOND_STATES ? first_values : 0;
    int64_t row = index < first_values ? index / sizes[0]
                                       : layout.count[0] + (index - first_values) / sizes[1];
    snprintf(text, size, "vertex %" PRId64,
             ((lm_vertex_row *)problem->inputs[LM_VERTICES].array.data)[row].id);
}

const gb_reference lm_reference = {.version = 1,
                                   .start = start,
                                   .step = step,
                                   .measure = measure,
                                   .is_finished = is_finished,
                                   .observe = observe,
                                   .locate = locate,
                                   .follow = lm_follow};
