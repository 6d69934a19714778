/* What follows from a step's cost: whether it stays, the next phase and damping, and the end. */
#ifndef LM_JUDGE_H
#define LM_JUDGE_H

#include "lm/solver.h"

#define LEAST_GAIN 1e-6 /* as a share of the cost */

/* These two say whether the solve has converged. */
FUNCTION bool judge_damped(const lm_task *task, lm_status *status, double gain) {
    bool accepts = gain > 0 && status->predicted > 0;
    double surprise = 2 * (gain / status->predicted) - 1,
           factor = 1 - surprise * surprise * surprise;
    status->damping *= !accepts ? status->growth : factor > 1.0 / 3 ? factor : 1.0 / 3;
    status->damping = status->damping > task->least_damping ? status->damping : task->least_damping;
    status->growth = accepts ? 2 : 2 * status->growth;
    status->is_accepted = status->has_moved = accepts;
    /* After a rejection, more damping could only promise still less. */
    return !((accepts ? gain : status->predicted) > LEAST_GAIN * status->cost);
}

/* A full step breaks stiff factors by its second order, and the next mends them. So it may go
 * uphill a few times, while the backup keeps the best state. Far up, it has diverged. */
FUNCTION bool judge_undamped(const lm_task *task, lm_status *status, double gain) {
    enum { MOST_UPHILL_STEPS = 8 };
    double negligible = LEAST_GAIN * status->cost;
    bool accepts = gain > 0, is_full = status->phase == LM_FULL_STEPS;
    bool is_flat = is_full && fabs(status->predicted) <= negligible;
    bool has_converged = is_flat && (!status->uphill_steps || gain >= -negligible);
    bool climbs = !accepts && !is_flat && -gain < 0x1p40 * status->cost &&
                  status->phase != LM_POSITION_STEP && status->uphill_steps < MOST_UPHILL_STEPS;
    status->is_accepted = accepts;
    status->has_moved = true;
    status->uphill_steps = climbs ? status->uphill_steps + 1 : 0;
    status->phase += !is_full || !(accepts || climbs || has_converged);
    status->damping = status->phase == LM_DAMPED_STEPS ? task->first_damping : task->least_damping;
    return has_converged;
}

FUNCTION lm_status judged(const solver *s, double trial_cost, double predicted) {
    lm_status status = s->control->header.status;
    status.trial_cost = isfinite(trial_cost) ? trial_cost : (double)REAL_INFINITY;
    status.predicted = predicted;
    double gain = status.cost - status.trial_cost;
    status.has_converged = status.phase == LM_DAMPED_STEPS
                               ? judge_damped(&s->task, &status, gain)
                               : judge_undamped(&s->task, &status, gain);
    status.cost_before = status.cost;
    status.cost = status.is_accepted ? trial_cost : status.cost;
    status.accepted_steps += status.is_accepted;
    status.is_over = ++status.iterations == s->task.most_iterations || status.has_converged ||
                     status.damping > 1e16;
    status.uphill_steps = status.is_over ? 0 : status.uphill_steps;
    return status;
}

/* One group. */
KERNEL(GROUP_SIZE) judge(SOLVER_ARGUMENTS) {
    LANES_ARRAY double lanes[LM_LANES];
    solver s = THE_SOLVER;
    bool is_start = purpose == LM_FOR_START;
    double cost = finished_sum(control, LM_COST, s.task.factors, lanes);
    double predicted = finished_sum(control, LM_PREDICTED, is_start ? 0 : s.task.vertices, lanes);
    if (ITEM == 0 && is_start)
        control->header.status.cost = cost;
    else if (ITEM == 0)
        control->header.status = judged(&s, cost, predicted);
}

#endif
