/* Eliminating the second set. With A and B for a factor's scaled Jacobians by its first and second
 * end, and C for the second end's damped block, the reduced system is S = H1 + mu D - A'B C^-1 B'A.
 * These kernels multiply by it without forming more than its diagonal blocks. */
#ifndef LM_SCHUR_H
#define LM_SCHUR_H

#include "lm/blocks.h"
#include "lm/linearize.h"
#include "lm/products.h"

/* Until PCG starts, the images' memory holds for each factor G = I - B C^-1 B' and B C^-1 b. If S
 * is to be formed, Z = B L^-T follows, where C = L L'. */
enum { Z_AT = RESIDUAL_TRIANGLE + RESIDUALS };

FUNCTION GLOBAL real *condensed_at(const solver *s, i64 first_position) {
    return s->images + first_position * (Z_AT + (formed_side(s) ? RESIDUALS * dimension(1) : 0));
}

FUNCTION void condense_vertex(const solver *s, int vertex) {
    real root[WIDEST_TRIANGLE], scales[WIDEST], dampings[WIDEST], pull[WIDEST];
    factor_block(s, 1, vertex, s->blocks + block_at(s, 1, vertex), root, scales, dampings);
    UNROLL
    for (int j = 0; j < dimension(1); j++)
        pull[j] = (real)(-gradient_of(s, 1, vertex)[j] * scales[j]);
    solve_lower(1, root, pull);
    run all = whole_vertex(s, vertex);
    for (int position = all.first; position < all.first + all.length; position++) {
        real rows[RESIDUALS][WIDEST];
        fetch_jacobian(s, 1, position, rows);
        GLOBAL real *to = condensed_at(s, s->opposites[position]);
        PREFETCH(condensed_at(s, s->opposites[ahead_of(s, 1, position, 1)]));
        UNROLL
        for (int i = 0; i < RESIDUALS; i++) {
            UNROLL
            for (int j = 0; j < dimension(1); j++)
                rows[i][j] *= scales[j];
            solve_lower(1, root, rows[i]);
            UNROLL
            for (int k = 0; k <= i; k++)
                to[lm_triangle(i) + k] = (real)(i == k) - dot_of(1, rows[i], rows[k]);
            to[RESIDUAL_TRIANGLE + i] = dot_of(1, rows[i], pull);
            UNROLL
            for (int j = 0; j < dimension(1); j++)
                if (formed_side(s))
                    to[Z_AT + i * dimension(1) + j] = rows[i][j];
        }
    }
}

KERNEL(GROUP_SIZE) condense(SOLVER_ARGUMENTS) {
    solver s = THE_SOLVER;
    share mine = share_of(SETS == 2 ? s.task.vertices - s.task.first_vertices : 0, span);
    for (int i = mine.first; i < mine.end; i += GROUP_SIZE)
        condense_vertex(&s, s.task.first_vertices + i);
}

/* A'GA, and what elimination takes from the right-hand side. */
FUNCTION void reduce_run(const solver *s, int number) {
    run part = run_numbered(s, 0, number);
    block_sum sum = {{0}, {0}};
    for (int n = 0; n < part.length; n++) {
        int position = part.first + n * part.stride;
        real jacobian[RESIDUALS][WIDEST];
        PREFETCH(condensed_at(s, position + 2));
        prefetch_jacobian(s, 0, position + 2);
        fetch_jacobian(s, 0, position, jacobian);
        GLOBAL const real *condensed = condensed_at(s, position);
        UNROLL
        for (int i = 0; i < RESIDUALS; i++) {
            real weighted[WIDEST];
            UNROLL
            for (int j = 0; j < dimension(0); j++) {
                weighted[j] = condensed[lm_triangle(i)] * jacobian[0][j];
                UNROLL
                for (int k = 1; k < RESIDUALS; k++)
                    weighted[j] = fma(condensed[k < i ? lm_triangle(i) + k : lm_triangle(k) + i],
                                      jacobian[k][j], weighted[j]);
                sum.vector[j] = fma((double)jacobian[i][j],
                                    (double)condensed[RESIDUAL_TRIANGLE + i], sum.vector[j]);
            }
            add_outer_product(0, jacobian[i], weighted, &sum);
        }
    }
    store_block(s, 0, number, &sum, s->merged + block_at(s, 0, part.vertex));
}

KERNEL(GROUP_SIZE) reduce_runs(SOLVER_ARGUMENTS) {
    solver s = THE_SOLVER;
    share mine = share_of(SETS == 2 ? s.task.runs : 0, span);
    for (int number = mine.first; number < mine.end; number += GROUP_SIZE)
        reduce_run(&s, number);
}

/* Answers the first set's images with this vertex's best move: as images of its own within PCG,
 * and afterwards as its part of the step. */
FUNCTION void eliminate_vertex(const solver *s, int vertex, bool is_step) {
    real root[WIDEST_TRIANGLE], scales[WIDEST], move[WIDEST];
    run all = whole_vertex(s, vertex);
    load_root(s, 1, vertex, root);
    UNROLL
    for (int j = 0; j < dimension(1); j++)
        scales[j] = scales_of(s, 1, vertex)[j];
    gather_run(s, 1, all, false, move);
    UNROLL
    for (int j = 0; j < dimension(1); j++)
        move[j] = -scales[j] * (is_step ? (real)(gradient_of(s, 1, vertex)[j] + move[j]) : move[j]);
    solve_block(1, root, move);
    UNROLL
    for (int j = 0; j < dimension(1); j++) {
        if (is_step)
            s->step[column_at(s, 1, vertex) + j] = move[j];
        move[j] *= scales[j];
    }
    if (!is_step)
        spread_run(s, 1, all, move);
}

KERNEL(GROUP_SIZE) eliminate(SOLVER_ARGUMENTS) {
    solver s = THE_SOLVER;
    if (purpose == LM_FOR_PCG && control->header.pcg.is_done)
        return;
    share mine = share_of(SETS == 2 ? s.task.vertices - s.task.first_vertices : 0, span);
    for (int i = mine.first; i < mine.end; i += GROUP_SIZE)
        eliminate_vertex(&s, s.task.first_vertices + i, purpose == LM_FOR_STEP);
}

#endif
