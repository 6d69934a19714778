/* The Jacobians, and each vertex's block of H and of the gradient. */
#ifndef LM_LINEARIZE_H
#define LM_LINEARIZE_H

#include "lm/jacobian.h"

/* A block in the making: a lower triangle, then a vector. */
typedef struct {
    double lower[WIDEST_TRIANGLE], vector[WIDEST];
} block_sum;

FUNCTION void add_outer_product(int set, const real *a, const real *b, block_sum *sum) {
    UNROLL
    for (int i = 0; i < dimension(set); i++) {
        UNROLL
        for (int j = 0; j <= i; j++)
            sum->lower[lm_triangle(i) + j] =
                fma((double)a[i], (double)b[j], sum->lower[lm_triangle(i) + j]);
    }
}

/* A high-degree vertex's run has only a part of the sum, which merge_runs then adds up. */
FUNCTION void store_block(const solver *s, int set, int number, const block_sum *sum,
                          GLOBAL double *whole) {
    GLOBAL double *to = is_high_degree(set) ? s->partials + (i64)number * block_size(0) : whole;
    UNROLL
    for (int i = 0; i < dimension(set); i++) {
        UNROLL
        for (int j = 0; j <= i; j++)
            to[lm_triangle(i) + j] = sum->lower[lm_triangle(i) + j];
        to[lm_triangle(dimension(set)) + i] = sum->vector[i];
    }
}

/* H comes from the Jacobians as kept, like every product. The gradient does not, so that coarse
 * Jacobians slow the solver without moving the minimum. */
FUNCTION void linearize_run(const solver *s, int set, int number) {
    run part = run_numbered(s, set, number);
    block_sum sum = {{0}, {0}};
    for (int n = 0; n < part.length; n++) {
        int position = part.first + n * part.stride;
        double residual[RESIDUALS], exact[RESIDUALS * WIDEST];
        real jacobian[RESIDUALS][WIDEST];
        prefetch_jacobian(s, set, position + 2);
        evaluate_weighted(s, set, position, residual, exact);
        round_jacobian(s, set, position, !RECOMPUTES, exact, jacobian);
        UNROLL
        for (int i = 0; i < RESIDUALS; i++) {
            add_outer_product(set, jacobian[i], jacobian[i], &sum);
            UNROLL
            for (int j = 0; j < dimension(set); j++)
                sum.vector[j] = fma(exact[i * WIDEST + j], residual[i], sum.vector[j]);
        }
    }
    UNROLL
    for (int j = 0; j < dimension(set); j++)
        sum.vector[j] = s->is_fixed[part.vertex] ? 0 : sum.vector[j];
    store_block(s, set, number, &sum, s->blocks + block_at(s, set, part.vertex));
}

KERNEL(GROUP_SIZE) linearize(SOLVER_ARGUMENTS) {
    solver s = THE_SOLVER;
    if (!control->header.status.has_moved)
        return;
    share mine = share_of(runs_up_to(&s, s.task.vertices), span);
    for (int number = mine.first; number < mine.end; number += GROUP_SIZE) {
        if (is_second_run(&s, number))
            linearize_run(&s, 1, number);
        else
            linearize_run(&s, 0, number);
    }
}

#endif
