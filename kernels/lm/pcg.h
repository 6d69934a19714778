/* Conjugate gradients on the scaled system, with a block-Jacobi preconditioner. The scalars stay on
 * the device, and every kernel does nothing once it is done, so the host queues steps in batches.
 * After begin and spread, a step is [eliminate, gather_runs,] [merge_runs,] multiply, descend and
 * spread. */
#ifndef LM_PCG_H
#define LM_PCG_H

#include "lm/conjugate.h"
#include "lm/products.h"

/* Stores r and z = M^-1 r. */
FUNCTION residual_terms store_residual(const solver *s, int set, int vertex, const real *root,
                                       const real *residual) {
    real z[WIDEST];
    residual_terms terms = precondition(set, root, residual, z);
    UNROLL
    for (int j = 0; j < dimension(set); j++) {
        vector_of(s, LM_R, set, vertex)[j] = residual[j];
        vector_of(s, LM_Z, set, vertex)[j] = z[j];
    }
    return terms;
}

FUNCTION residual_terms begin_vertex(const solver *s, int set, int vertex) {
    real root[WIDEST_TRIANGLE], scales[WIDEST], dampings[WIDEST], residual[WIDEST];
    GLOBAL const double *block = (eliminates(s) ? s->merged : s->blocks) + block_at(s, set, vertex);
    factor_block(s, set, vertex, block, root, scales, dampings);
    UNROLL
    for (int j = 0; j < dimension(set); j++) {
        double taken = eliminates(s) ? block[lm_triangle(dimension(set)) + j] : 0;
        residual[j] = (real)(-(gradient_of(s, set, vertex)[j] + taken) * scales[j]);
        vector_of(s, LM_DAMPED_DIAGONAL, set, vertex)[j] = dampings[j];
        vector_of(s, LM_P, set, vertex)[j] = 0;
        s->step[column_at(s, set, vertex) + j] = 0;
    }
    return store_residual(s, set, vertex, root, residual);
}

FUNCTION residual_terms descend_vertex(const solver *s, int set, int vertex, real alpha) {
    real root[WIDEST_TRIANGLE], residual[WIDEST], moved[WIDEST];
    GLOBAL real *step = s->step + column_at(s, set, vertex);
    load_root(s, set, vertex, root);
    UNROLL
    for (int j = 0; j < dimension(set); j++) {
        moved[j] = fma(alpha, vector_of(s, LM_P, set, vertex)[j], step[j]);
        residual[j] =
            fma(-alpha, vector_of(s, LM_Q, set, vertex)[j], vector_of(s, LM_R, set, vertex)[j]);
    }
    UNROLL
    for (int j = 0; j < dimension(set); j++)
        step[j] = moved[j];
    return store_residual(s, set, vertex, root, residual);
}

FUNCTION void renew_residual(const solver *s, i64 span, bool begins, real alpha,
                             LANES_POINTER double *fits, LANES_POINTER double *squares) {
    share ours = blocks_of(solved_vertices(s), span);
    for (int block = ours.first; block < ours.end; block++) {
        clear_lanes(fits);
        clear_lanes(squares);
        share mine = share_of_block(solved_vertices(s), block);
        for (int vertex = mine.first; vertex < mine.end; vertex += GROUP_SIZE) {
            residual_terms terms;
            if (is_second(s, vertex))
                terms = begins ? begin_vertex(s, 1, vertex) : descend_vertex(s, 1, vertex, alpha);
            else
                terms = begins ? begin_vertex(s, 0, vertex) : descend_vertex(s, 0, vertex, alpha);
            fits[vertex % LM_LANES] += terms.fit;
            squares[vertex % LM_LANES] += terms.square;
        }
        store_block_sum(s->control, LM_FIT, block, fits);
        store_block_sum(s->control, LM_SQUARE, block, squares);
    }
}

KERNEL(GROUP_SIZE) begin(SOLVER_ARGUMENTS) {
    LANES_ARRAY double fits[LM_LANES], squares[LM_LANES];
    solver s = THE_SOLVER;
    if (is_first_item())
        control->header.pcg.steps = control->header.pcg.has_stalled = 0;
    renew_residual(&s, span, true, 0, fits, squares);
}

KERNEL(GROUP_SIZE) descend(SOLVER_ARGUMENTS) {
    LANES_ARRAY double fits[LM_LANES], squares[LM_LANES];
    solver s = THE_SOLVER;
    GLOBAL lm_pcg *pcg = &control->header.pcg;
    if (pcg->is_done)
        return;
    double curvature = finished_sum(control, LM_CURVATURE, solved_vertices(&s), fits);
    if (is_first_item()) {
        pcg->has_stalled = !(curvature > 0);
        pcg->steps += curvature > 0;
        pcg->previous_fit = pcg->fit;
    }
    if (curvature > 0)
        renew_residual(&s, span, false, (real)(pcg->fit / curvature), fits, squares);
}

FUNCTION real direction_of(const solver *s, int set, int vertex, int column, real beta) {
    return fma(beta, vector_of(s, LM_P, set, vertex)[column],
               vector_of(s, LM_Z, set, vertex)[column]);
}

FUNCTION void spread_vector(const solver *s, int set, int number, bool is_step, real beta) {
    run part = run_numbered(s, set, number);
    real unscaled[WIDEST];
    UNROLL
    for (int j = 0; j < dimension(set); j++)
        unscaled[j] = scales_of(s, set, part.vertex)[j] *
                      (is_step ? s->step[column_at(s, set, part.vertex) + j]
                               : direction_of(s, set, part.vertex, j, beta));
    spread_run(s, set, part, unscaled);
}

/* Whether PCG is done, and if not the weight of its last direction in the next. */
FUNCTION bool judge_residual(const solver *s, LANES_POINTER double *lanes, double *beta) {
    GLOBAL lm_pcg *pcg = &s->control->header.pcg;
    residual_terms sums;
    sums.fit = finished_sum(s->control, LM_FIT, solved_vertices(s), lanes);
    sums.square = finished_sum(s->control, LM_SQUARE, solved_vertices(s), lanes);
    int steps = pcg->steps;
    bool is_done =
        pcg->has_stalled || is_solved(s, steps, steps ? pcg->first_square : sums.square, sums);
    *beta = steps && !is_done ? sums.fit / pcg->previous_fit : 0;
    if (is_first_item()) {
        if (steps == 0)
            pcg->first_square = sums.square;
        pcg->square = sums.square;
        pcg->fit = sums.fit;
        pcg->beta = *beta;
        pcg->is_done = is_done;
    }
    return is_done;
}

/* Spreads PCG's next direction, unless it is done. Or it spreads the step. */
KERNEL(GROUP_SIZE) spread(SOLVER_ARGUMENTS) {
    LANES_ARRAY double lanes[LM_LANES];
    solver s = THE_SOLVER;
    double beta = 0;
    if (purpose == LM_FOR_PCG && judge_residual(&s, lanes, &beta))
        return;
    if (formed_side(&s) && purpose == LM_FOR_PCG) {
        share columns = share_of((int)formed_side(&s), span);
        for (int j = columns.first; j < columns.end; j += GROUP_SIZE)
            s.images[j] = scales_of(&s, 0, j / dimension(0))[j % dimension(0)] *
                          direction_of(&s, 0, j / dimension(0), j % dimension(0), (real)beta);
        return;
    }
    share mine = share_of(runs_up_to(&s, solved_vertices(&s)), span);
    for (int number = mine.first; number < mine.end; number += GROUP_SIZE) {
        if (is_second_run(&s, number))
            spread_vector(&s, 1, number, false, (real)beta);
        else
            spread_vector(&s, 0, number, purpose == LM_FOR_STEP, (real)beta);
    }
}

KERNEL(GROUP_SIZE) gather_runs(SOLVER_ARGUMENTS) {
    solver s = THE_SOLVER;
    if (control->header.pcg.is_done)
        return;
    share mine = share_of(s.task.runs, span);
    for (int number = mine.first; number < mine.end; number += GROUP_SIZE) {
        real sum[WIDEST];
        gather_run(&s, 0, run_numbered(&s, 0, number), true, sum);
        UNROLL
        for (int j = 0; j < dimension(0); j++)
            s.partials[(i64)number * dimension(0) + j] = sum[j];
    }
}

/* Stores the direction p and q = (H + mu D) p, and gives p'q. */
FUNCTION double multiply_vertex(const solver *s, int set, int vertex, real beta) {
    real sum[WIDEST], p[WIDEST], q[WIDEST];
    bool is_merged = is_high_degree(set) || (set == 0 && formed_side(s));
    if (!is_merged)
        gather_run(s, set, whole_vertex(s, vertex), true, sum);
    double curvature = 0;
    UNROLL
    for (int j = 0; j < dimension(set); j++) {
        real gathered = is_merged ? (real)s->merged[column_at(s, set, vertex) + j] : sum[j];
        p[j] = direction_of(s, set, vertex, j, beta);
        q[j] = damped_product(p[j], gathered, scales_of(s, set, vertex)[j],
                              vector_of(s, LM_DAMPED_DIAGONAL, set, vertex)[j], &curvature);
    }
    UNROLL
    for (int j = 0; j < dimension(set); j++) {
        vector_of(s, LM_P, set, vertex)[j] = p[j];
        vector_of(s, LM_Q, set, vertex)[j] = q[j];
    }
    return curvature;
}

KERNEL(GROUP_SIZE) multiply(SOLVER_ARGUMENTS) {
    LANES_ARRAY double lanes[LM_LANES];
    solver s = THE_SOLVER;
    if (control->header.pcg.is_done)
        return;
    real beta = (real)control->header.pcg.beta;
    share ours = blocks_of(solved_vertices(&s), span);
    for (int block = ours.first; block < ours.end; block++) {
        clear_lanes(lanes);
        share mine = share_of_block(solved_vertices(&s), block);
        for (int vertex = mine.first; vertex < mine.end; vertex += GROUP_SIZE)
            lanes[vertex % LM_LANES] += is_second(&s, vertex)
                                            ? multiply_vertex(&s, 1, vertex, beta)
                                            : multiply_vertex(&s, 0, vertex, beta);
        store_block_sum(control, LM_CURVATURE, block, lanes);
    }
}

#endif
