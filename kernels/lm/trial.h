/* Trying a step: back up and move, find the cost, and restore if it was no good. */
#ifndef LM_TRIAL_H
#define LM_TRIAL_H

#include "cholesky/plan.h"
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

FUNCTION void update_state(const solver *s, int set, const double *step, double *state) {
#if IS_POSE_GRAPH
    if (phase_of(s) == LM_ROTATION_STEP) {
        FIRST(turn)(state, step);
        return;
    }
#endif
    (void)s;
    if (set)
        SECOND(update)(state, step);
    if (!set)
        FIRST(update)(state, step);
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
        real scaled = IS_POSE_GRAPH && s->task.is_direct
                          ? (real)s->merged[cholesky_vector_at(dimension(0), vertex) + j]
                          : step[j];
        unscaled[j] = moves ? scale * scaled : 0;
        predicted += damping * scaled * scaled - gradient_of(s, set, vertex)[j] * unscaled[j];
    }
    UNROLL
    for (int j = 0; j < dimension(set); j++)
        step[j] = (real)unscaled[j];
    UNROLL
    for (int i = 0; i < state_size(set); i++)
        if (!s->control->header.status.uphill_steps)
            s->backup[at + i] = (real)state[i];
    if (!moves)
        return 0;
    update_state(s, set, unscaled, state);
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
#if DERIVED
    mine = share_of(s.task.factors, span);
    for (i64 factor = mine.first; factor < mine.end; factor += GROUP_SIZE) {
        double measured[MEASURED + DERIVED];
        for (int i = 0; i < MEASURED; i++)
            measured[i] = s.measurements[factor * MEASUREMENT_SIZE + i];
        derive(measured);
        for (int i = 0; i < DERIVED; i++)
            derived_of(&s, factor)[i] = measured[MEASURED + i];
    }
#endif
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

KERNEL(GROUP_SIZE) restore(SOLVER_ARGUMENTS) {
    solver s = THE_SOLVER;
    if (control->header.status.is_accepted || control->header.status.uphill_steps)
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
