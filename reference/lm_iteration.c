/* The parts of one iteration, which the loop and the following of a variant share. */
#include "reference/lm_parts.h"

enum { MOST_UPHILL_STEPS = 8 };

static void enter_phase(const lm_layout *layout, lm_phase phase, double *progress) {
    progress[LM_PHASE] = phase;
    progress[LM_DAMPING] = phase == LM_DAMPED ? layout->damping : layout->least_damping;
    progress[LM_GROWTH] = 2;
}

lm_scope lm_begin_iteration(const gb_case *problem, double *progress) {
    if (progress[LM_SOLVE_IS_OVER]) {
        lm_layout layout = lm_layout_of(&problem->params);
        progress[LM_SOLVE]++;
        progress[LM_SOLVE_ITERATIONS] = 0;
        enter_phase(&layout, layout.first_phase, progress);
    }
    return lm_scope_of_solve(problem, (int64_t)progress[LM_SOLVE]);
}

void lm_apply_step(const lm_system *system, const gb_array *outputs, gb_array trial[2]) {
    const lm_layout *layout = &system->scope.layout;
    const gb_array *iterate = outputs + lm_iterate_at(layout);
    /* The work vectors lie end to end. */
    char *room = (char *)system->work[0];
    for (int set = 0; set < layout->sets; set++) {
        trial[set] = iterate[set];
        trial[set].data = room;
        room += gb_array_bytes(&iterate[set]);
    }
#pragma omp parallel for if (layout->vertices > 10000)
    for (int64_t row = 0; row < layout->vertices; row++) {
        const double *step = system->step + lm_offset(layout, layout->dimension, row);
        double state[LM_LONGEST_STATE];
        lm_get_state(&system->scope, iterate, row, state);
        if (system->moves[row] && system->phase == LM_ROTATIONS)
            lm_turn(layout, step, state);
        else if (system->moves[row])
            lm_update(layout, lm_set_of(layout, row), step, state);
        lm_set_state(layout, trial, row, state);
    }
}

/* These two say whether the solve has converged. */
static bool decide_damped(const lm_layout *layout, double gain, double *progress) {
    double predicted = progress[LM_PREDICTED_GAIN], rho = gain / predicted;
    bool accepts = gain > 0 && predicted > 0;
    double damping = progress[LM_DAMPING] *
                     (accepts ? fmax(1.0 / 3, 1 - (2 * rho - 1) * (2 * rho - 1) * (2 * rho - 1))
                              : progress[LM_GROWTH]);
    progress[LM_DAMPING] = fmax(damping, layout->least_damping);
    progress[LM_GROWTH] = accepts ? 2 : 2 * progress[LM_GROWTH];
    progress[LM_IS_ACCEPTED] = accepts;
    return !((accepts ? gain : predicted) > 1e-6 * progress[LM_COST_BEFORE]);
}

static bool decide_undamped(const lm_layout *layout, double gain, double *progress) {
    lm_phase phase = (lm_phase)progress[LM_PHASE];
    double negligible = 1e-6 * progress[LM_COST_BEFORE], uphill = progress[LM_UPHILL_STEPS];
    bool accepts = gain > 0, is_flat = fabs(progress[LM_PREDICTED_GAIN]) <= negligible;
    bool has_converged = phase == LM_UNDAMPED && is_flat && (uphill == 0 || gain >= -negligible);
    bool may_climb =
        phase == LM_ROTATIONS || (phase == LM_UNDAMPED && !is_flat && uphill < MOST_UPHILL_STEPS);
    bool climbs = !accepts && may_climb && -gain < 0x1p40 * progress[LM_COST_BEFORE];
    progress[LM_IS_ACCEPTED] = accepts;
    progress[LM_UPHILL_STEPS] = climbs ? uphill + 1 : 0;
    if (phase < LM_UNDAMPED || !(accepts || climbs || has_converged))
        enter_phase(layout, phase + 1, progress);
    return has_converged;
}

void lm_decide(const lm_layout *layout, double *progress) {
    double gain = progress[LM_COST_BEFORE] - progress[LM_TRIAL_COST];
    bool has_converged = progress[LM_PHASE] == LM_DAMPED ? decide_damped(layout, gain, progress)
                                                         : decide_undamped(layout, gain, progress);
    progress[LM_COST_AFTER] = progress[progress[LM_IS_ACCEPTED] ? LM_TRIAL_COST : LM_COST_BEFORE];
    progress[LM_ACCEPTED_STEPS] += progress[LM_IS_ACCEPTED];
    progress[LM_CONVERGED_SOLVES] += has_converged;
    progress[LM_SOLVE_ITERATIONS]++;
    progress[LM_SOLVE_IS_OVER] = has_converged || progress[LM_DAMPING] > 1e16 ||
                                 progress[LM_SOLVE_ITERATIONS] == layout->iterations;
    if (progress[LM_SOLVE_IS_OVER])
        progress[LM_UPHILL_STEPS] = 0;
}

void lm_keep_or_restore(const lm_layout *layout, const gb_array *trial, gb_array *outputs) {
    const double *progress = outputs[LM_PROGRESS].data;
    gb_array *best = outputs + LM_FIRST_STATES;
    if (progress[LM_IS_ACCEPTED])
        lm_copy_states(layout, trial, best);
    lm_copy_states(layout, progress[LM_UPHILL_STEPS] ? trial : best,
                   outputs + lm_iterate_at(layout));
}

void lm_place_new_poses(const lm_scope *scope, int64_t solve, gb_array *states) {
    const gb_input *derived = scope->problem->derived;
    const lm_role *roles = derived[LM_ROLES].array.data;
    const int32_t *rows = derived[LM_ROWS_BY_RANK].array.data;
    double from[LM_LONGEST_STATE], to[LM_LONGEST_STATE], pose[LM_LONGEST_STATE];
    lm_get_state(scope, NULL, rows[scope->newest - 1], from);
    lm_get_state(scope, states, rows[scope->newest - 1], to);
    int64_t end = lm_scope_of_solve(scope->problem, solve + 1).newest;
    for (int64_t rank = scope->newest; rank < end; rank++) {
        if (roles[rows[rank]].is_fixed || !roles[rows[rank]].is_touched)
            continue;
        lm_get_state(scope, NULL, rows[rank], pose);
        lm_carry(&scope->layout, from, to, pose);
        lm_set_state(&scope->layout, states, rows[rank], pose);
    }
}
