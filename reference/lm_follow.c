/* Checking another solver's iteration. Two runs of PCG that differ in one rounding soon differ by
 * their whole tolerance, so its step is not compared with the reference's own. It is put into the
 * reference's equations, and everything else must follow from it, within these bounds:
 *
 * - The cost. A residual may be off by e = 2^-47 (|r| + sum |z| + sum |J| (1 + |x|)), the size of
 *   the terms that it is a difference of. So q may be off by (2 |r| + e)' |W| e.
 * - The gradient: |J|' |W| e, plus 2^-40 of each Jacobian row's largest entry times |W| |r|.
 * - The step. PCG's residual, or 0 for Cholesky, must be the true one to within the gradient's
 *   bound and u sqrt(steps + 1) times the norm of |J|' |J| |h| + mu D |h| + |b|. So must the
 *   eliminated equations. u is 2^-40 with f64 Jacobians, and otherwise 2^-21. The reference rounds
 *   its Jacobians as the variant does, so bf16 needs no more.
 * - PCG's tolerance must be met to a unit roundoff, unless the steps ran out or mu is below 1,024
 *   unit roundoffs of the state type.
 * - The predicted gain: the gradient's bound times |h|, plus u of its terms.
 * - The states: 8 unit roundoffs from the step applied, and 2^-40 more for a new rotation.
 *
 * Sums add a unit roundoff per addition. The constants are first-order estimates with a margin, not
 * proofs. The public files use under 3% of those of the costs and gradients, and a quarter of the
 * states'. In f64 an error of 10^-8 in a gradient fails, and at any precision so does one lost
 * observation. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "reference/lm_parts.h"

static double state_unit(const lm_layout *layout) {
    return layout->state_bits == 64 ? 0x1p-53 : 0x1p-24;
}

/* Of a product with the Jacobians, which in f64 is mostly the Jacobians' own error. */
static double product_unit(const lm_layout *layout) {
    return layout->jacobian_bits == 64 ? 0x1p-40 : 0x1p-21;
}

static void expect_field(gb_array *outputs, gb_review *review, int field, lm_bounded expected) {
    bool is_finite = isfinite(expected.value);
    ((double *)outputs[LM_PROGRESS].data)[field] = is_finite ? expected.value : INFINITY;
    review->allowed[LM_PROGRESS][field] = is_finite ? expected.bound : 0;
}

static void review_step(const lm_system *system, gb_array *outputs, gb_review *review) {
    const lm_layout *layout = &system->scope.layout;
    const double *claims = review->got[LM_PROGRESS].data;
    double *progress = outputs[LM_PROGRESS].data;
    double *wanted = system->work[0], *residual = system->work[1], *bound = system->work[2];
    double most_steps = layout->is_direct ? 0 : layout->pcg_iterations;
    double steps = fmin(fmax(floor(claims[LM_PCG_STEPS]), 0), most_steps);
    double unit = product_unit(layout) * sqrt(steps + 1);
    lm_multiply(system, system->step, residual);
    lm_product_bound(system, system->step, unit, bound);
    for (int64_t j = 0; j < layout->columns; j++) {
        wanted[j] = -system->gradient[j];
        residual[j] = wanted[j] - residual[j];
        bound[j] += unit * fabs(wanted[j]) + system->gradient_bound[j];
    }
    /* A column of zeros has no equation, and its large scale would only blunt the test. */
    for (int64_t j = 0; layout->is_direct && j < layout->columns; j++)
        if (system->scales[j] == 0x1p20)
            residual[j] = bound[j] = 0;
    double left = lm_eliminated_norm(system, residual), room = lm_eliminated_norm(system, bound);
    double gap = lm_solved_norm(system, bound) + room;
    if (layout->is_direct) {
        left = lm_solved_norm(system, residual);
        if (!(left <= gap))
            snprintf(review->objection, sizeof review->objection,
                     "the step leaves %.3g in the equations, where rounding explains %.3g", left,
                     gap);
        return;
    }
    lm_reduce(system, wanted);
    lm_reduce(system, residual);
    double size = lm_solved_norm(system, wanted);
    double share = size > 0 ? lm_solved_norm(system, residual) / size : 0;
    progress[LM_PCG_STEPS] = steps;
    expect_field(outputs, review, LM_PCG_RESIDUAL,
                 (lm_bounded){share, gap > 0 ? gap * (1 + share) / size : 0});

    /* Below this damping, rounding can make the system indefinite, and then PCG gives up. */
    bool may_stall = progress[LM_DAMPING] < 0x1p10 * state_unit(layout);
    if (!(left <= room))
        snprintf(review->objection, sizeof review->objection,
                 "the step leaves %.3g in the eliminated equations, where rounding explains %.3g",
                 left, room);
    else if (claims[LM_PCG_RESIDUAL] > layout->pcg_tolerance * (1 + 1e-9) + state_unit(layout) &&
             steps < layout->pcg_iterations && !may_stall)
        snprintf(review->objection, sizeof review->objection,
                 "PCG stopped after %.0f steps with a residual of %.3g, above its tolerance of %g",
                 steps, claims[LM_PCG_RESIDUAL], layout->pcg_tolerance);
}

static void allow_state(const lm_layout *layout, gb_review *review, int output, int64_t row,
                        int value, double allowed) {
    int set = lm_set_of(layout, row);
    review->allowed[output + set][(row - set * layout->count[0]) * layout->size[set] + value] =
        allowed;
}

/* Of a rotation that lm_turn gives, beyond the rounding of a state. */
static double turn_error(const lm_system *system) {
    return system->phase == LM_ROTATIONS ? 0x1p-40 : 0;
}

/* Every other state must be as it was. */
static void allow_moved_states(const lm_system *system, const gb_array *trial, int output,
                               gb_review *review) {
    const lm_layout *layout = &system->scope.layout;
    for (int64_t row = 0; row < layout->vertices; row++) {
        double state[LM_LONGEST_STATE];
        lm_get_state(&system->scope, trial, row, state);
        for (int i = 0; system->moves[row] && i < layout->size[lm_set_of(layout, row)]; i++)
            allow_state(layout, review, output, row, i,
                        turn_error(system) +
                            8 * state_unit(layout) *
                                (layout->problem == LM_SE3 && i >= 3 ? 1 : fabs(state[i])));
    }
}

/* A new rotation may be spelt with either sign of its quaternion, and a half turn as either pi. */
static void spell_rotations_alike(const lm_system *system, const gb_array *got, gb_array *trial) {
    const lm_layout *layout = &system->scope.layout;
    for (int64_t row = 0; row < layout->vertices; row++) {
        double theirs[LM_LONGEST_STATE] = {0}, pose[LM_LONGEST_STATE] = {0}, agreement = 0;
        lm_get_state(&system->scope, got, row, theirs);
        lm_get_state(&system->scope, trial, row, pose);
        for (int i = 3; i < 7; i++)
            agreement += theirs[i] * pose[i];
        for (int i = 3; i < 7 && agreement < 0; i++)
            pose[i] = -pose[i];
        if (layout->problem == LM_SE2 && fabs(theirs[2] - pose[2]) > M_PI)
            pose[2] += copysign(2 * M_PI, theirs[2]);
        if (system->moves[row])
            lm_set_state(layout, trial, row, pose);
    }
}

static void expect_new_poses(const lm_scope *scope, int64_t solve, gb_array *outputs,
                             gb_review *review) {
    const lm_layout *layout = &scope->layout;
    const lm_role *roles = scope->problem->derived[LM_ROLES].array.data;
    const int32_t *rows = scope->problem->derived[LM_ROWS_BY_RANK].array.data;
    gb_array *states = outputs + LM_FIRST_STATES;
    lm_place_new_poses(scope, solve, states);
    lm_copy_states(layout, states, outputs + LM_ITERATE);
    double anchor[LM_LONGEST_STATE] = {0}, old[LM_LONGEST_STATE] = {0}, new[LM_LONGEST_STATE] = {0};
    lm_get_state(scope, states, rows[scope->newest - 1], anchor);
    int64_t end = lm_scope_of_solve(scope->problem, solve + 1).newest;
    for (int64_t rank = scope->newest; rank < end; rank++) {
        lm_get_state(scope, NULL, rows[rank], old);
        lm_get_state(scope, states, rows[rank], new);
        double reach = 1;
        for (int i = 0; i < 3; i++)
            reach += fabs(anchor[i]) + fabs(old[i]) + fabs(new[i]);
        bool is_placed = !roles[rows[rank]].is_fixed && roles[rows[rank]].is_touched;
        for (int i = 0; is_placed && i < layout->size[0]; i++)
            for (int output = LM_FIRST_STATES; output <= LM_ITERATE; output++)
                allow_state(layout, review, output, rows[rank], i, 64 * state_unit(layout) * reach);
    }
}

/* The decision is worked out from the solver's own three figures, each of which is checked. */
static void expect_decision(const lm_layout *layout, gb_array *outputs, gb_review *review) {
    const double *claims = review->got[LM_PROGRESS].data;
    double *progress = outputs[LM_PROGRESS].data;
    progress[LM_COST_BEFORE] = claims[LM_COST_BEFORE];
    progress[LM_TRIAL_COST] = claims[LM_TRIAL_COST];
    progress[LM_PREDICTED_GAIN] = claims[LM_PREDICTED_GAIN];
    lm_decide(layout, progress);
    review->allowed[LM_PROGRESS][LM_DAMPING] = 0x1p-48 * progress[LM_DAMPING];
}

/* Gives the trial's cost. */
static lm_bounded expect_states(const lm_system *system, gb_array *outputs, gb_review *review) {
    const lm_layout *layout = &system->scope.layout;
    const double *progress = outputs[LM_PROGRESS].data;
    const gb_array *got = review->got + lm_iterate_at(layout);
    bool is_kept = progress[LM_IS_ACCEPTED] || progress[LM_UPHILL_STEPS];
    gb_array trial[2];
    lm_apply_step(system, outputs, trial);
    if (is_kept && system->phase == LM_ROTATIONS)
        spell_rotations_alike(system, got, trial);
    lm_keep_or_restore(layout, trial, outputs);
    if (!is_kept)
        return lm_total_costs(&system->scope, trial, 2 * state_unit(layout) + turn_error(system))
            .cost;
    allow_moved_states(system, trial, lm_iterate_at(layout), review);
    if (progress[LM_IS_ACCEPTED] && layout->is_pose_graph)
        allow_moved_states(system, trial, LM_FIRST_STATES, review);
    return lm_total_costs(&system->scope, got, 0).cost;
}

/* Another library has rules of its own. Its cost must be that of its states, and must not rise. */
static void follow_peer(const gb_case *problem, gb_array *outputs, gb_review *review) {
    lm_scope scope = lm_whole_scope(problem);
    const lm_role *roles = problem->derived[LM_ROLES].array.data;
    const gb_array *got = review->got + LM_FIRST_STATES;
    gb_array *states = outputs + LM_FIRST_STATES;
    lm_bounded before = lm_total_costs(&scope, states, 0).cost;
    lm_bounded after = lm_total_costs(&scope, got, 0).cost;
    for (int i = LM_PROGRESS; i <= LM_STEP; i++)
        gb_array_pack(&review->got[i], outputs[i].data);
    for (int64_t row = 0; row < scope.layout.vertices; row++) {
        double state[LM_LONGEST_STATE];
        lm_get_state(&scope, got, row, state);
        if (!roles[row].is_fixed && roles[row].is_touched)
            lm_set_state(&scope.layout, states, row, state);
    }
    lm_copy_states(&scope.layout, states, outputs + lm_iterate_at(&scope.layout));
    expect_field(outputs, review, LM_COST_AFTER, after);
    if (!(after.value <= before.value + before.bound + after.bound && isfinite(after.value)))
        snprintf(review->objection, sizeof review->objection, "the cost rose from %.17g to %.17g",
                 before.value, after.value);
}

gb_status lm_follow(const gb_case *problem, gb_array *outputs, gb_review *review) {
    if (review->promise == GB_TOLERANCE) {
        follow_peer(problem, outputs, review);
        return GB_OK;
    }
    double *progress = outputs[LM_PROGRESS].data;
    lm_scope scope = lm_begin_iteration(problem, progress);
    const lm_layout *layout = &scope.layout;
    lm_system system = lm_system_at(&scope, outputs);
    const double *step = review->got[LM_STEP].data;
    for (int64_t j = 0; j < layout->columns; j++)
        system.step[j] = system.scales[j] > 0 && isfinite(step[j]) ? step[j] : 0;
    size_t bytes = layout->columns * sizeof(double);
    memcpy(outputs[LM_STEP].data, system.step, bytes);
    memcpy(outputs[LM_GRADIENT].data, system.gradient, bytes);
    memcpy(review->allowed[LM_GRADIENT], system.gradient_bound, bytes);
    review_step(&system, outputs, review);

    expect_decision(layout, outputs, review);
    expect_field(outputs, review, LM_TRIAL_COST, expect_states(&system, outputs, review));
    expect_field(outputs, review, LM_COST_BEFORE, system.best_cost);
    expect_field(outputs, review, LM_PREDICTED_GAIN,
                 lm_predicted_gain(&system, product_unit(layout)));
    if (progress[LM_SOLVE_IS_OVER] && scope.newest < layout->vertices)
        expect_new_poses(&scope, (int64_t)progress[LM_SOLVE], outputs, review);
    return GB_OK;
}
