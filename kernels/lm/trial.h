/* Trying a step: back up and move, find the cost, judge it, and restore if it was no good. */
#ifndef LM_TRIAL_H
#define LM_TRIAL_H

#include "lm/blocks.h"
#include "lm/jacobian.h"

/* Follows every change of a state in the first set. */
FUNCTION void renew_frame(const solver *s, int vertex) {
    double state[LONGEST_STATE], frame[FIRST(frame_size)];
    load_state(s->states + state_at(s, 0, vertex), 0, state);
    FIRST(prepare)(state, frame);
    UNROLL
    for (int i = 0; i < FIRST(frame_size); i++)
        s->frames[(i64)vertex * FIRST(frame_size) + i] = frame[i];
}

/* Leaves the step unscaled, and gives this vertex's part of h'(mu D h + b) / 2. */
FUNCTION double move_vertex(const solver *s, int set, int vertex) {
    GLOBAL real *step = s->step + column_at(s, set, vertex);
    double unscaled[WIDEST], state[LONGEST_STATE], predicted = 0;
    i64 at = state_at(s, set, vertex);
    bool moves = has_columns(s, vertex);
    load_state(s->states + at, set, state);
    UNROLL
    for (int j = 0; j < dimension(set); j++) {
        real scale = scales_of(s, set, vertex)[j];
        double damping = damping_of(s, diagonal_of(s, set, vertex, j), scale);
        unscaled[j] = moves ? scale * step[j] : 0;
        predicted += damping * step[j] * step[j] - gradient_of(s, set, vertex)[j] * unscaled[j];
    }
    UNROLL
    for (int j = 0; j < dimension(set); j++)
        step[j] = (real)unscaled[j];
    if (!moves)
        return 0;
    UNROLL
    for (int i = 0; i < state_size(set); i++)
        s->backup[at + i] = (real)state[i];
    if (set)
        SECOND(update)(state, unscaled);
    if (!set)
        FIRST(update)(state, unscaled);
    UNROLL
    for (int i = 0; i < state_size(set); i++)
        s->states[at + i] = (real)state[i];
    if (!set)
        renew_frame(s, vertex);
    return predicted / 2;
}

KERNEL(GROUP_SIZE) move(SOLVER_ARGUMENTS) {
    LANES_ARRAY double lanes[LM_LANES];
    solver s = THE_SOLVER;
    share ours = blocks_of(s.task.vertices, span);
    for (int block = ours.first; block < ours.end; block++) {
        clear_lanes(lanes);
        share mine = share_of_block(s.task.vertices, block);
        for (int vertex = mine.first; vertex < mine.end; vertex += GROUP_SIZE)
            lanes[vertex % LM_LANES] +=
                is_second(&s, vertex) ? move_vertex(&s, 1, vertex) : move_vertex(&s, 0, vertex);
        store_block_sum(control, LM_PREDICTED, block, lanes);
    }
}

KERNEL(GROUP_SIZE) prepare(SOLVER_ARGUMENTS) {
    solver s = THE_SOLVER;
    share mine = share_of(s.task.first_vertices, span);
    for (int vertex = mine.first; vertex < mine.end; vertex += GROUP_SIZE)
        renew_frame(&s, vertex);
}

KERNEL(GROUP_SIZE) sum_costs(SOLVER_ARGUMENTS) {
    LANES_ARRAY double lanes[LM_LANES];
    solver s = THE_SOLVER;
    share ours = blocks_of(s.task.factors, span);
    for (int block = ours.first; block < ours.end; block++) {
        clear_lanes(lanes);
        share mine = share_of_block(s.task.factors, block);
        for (int factor = mine.first; factor < mine.end; factor += GROUP_SIZE)
            lanes[factor % LM_LANES] += cost_of_factor(&s, factor);
        store_block_sum(control, LM_COST, block, lanes);
    }
}

FUNCTION void judge_step(GLOBAL lm_status *status, double trial_cost, double predicted,
                         int most_iterations) {
    const double least_damping = 1e-16, most_damping = 1e16, least_gain = 1e-6;
    double gain = status->cost - trial_cost, damping = status->damping;
    bool accepts = gain > 0 && predicted > 0;
    status->cost_before = status->cost;
    status->trial_cost = isfinite(trial_cost) ? trial_cost : (double)REAL_INFINITY;
    status->predicted = predicted;
    if (accepts) {
        double surprise = 2 * (gain / predicted) - 1, factor = 1 - surprise * surprise * surprise;
        damping *= factor > 1.0 / 3 ? factor : 1.0 / 3;
        status->cost = trial_cost;
    } else {
        damping *= status->growth;
    }
    status->damping = damping > least_damping ? damping : least_damping;
    status->growth = accepts ? 2 : 2 * status->growth;
    status->is_accepted = accepts;
    status->accepted_steps += accepts;
    /* After a rejection, more damping could only promise still less. */
    status->is_over = ++status->iterations == most_iterations || damping > most_damping ||
                      !((accepts ? gain : predicted) > least_gain * status->cost_before);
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
        judge_step(&control->header.status, cost, predicted, s.task.most_iterations);
}

KERNEL(GROUP_SIZE) restore(SOLVER_ARGUMENTS) {
    solver s = THE_SOLVER;
    if (control->header.status.is_accepted)
        return;
    share mine = share_of(s.task.vertices, span);
    for (int vertex = mine.first; vertex < mine.end; vertex += GROUP_SIZE) {
        int set = is_second(&s, vertex);
        i64 at = state_at(&s, set, vertex);
        for (int i = 0; has_columns(&s, vertex) && i < state_size(set); i++)
            s.states[at + i] = s.backup[at + i];
        if (!set)
            renew_frame(&s, vertex);
    }
}

#endif
