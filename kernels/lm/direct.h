/* The scaled and damped system, block by block, for kernels/cholesky. */
#ifndef LM_DIRECT_H
#define LM_DIRECT_H

#include "cholesky/plan.h"
#include "lm/blocks.h"
#include "lm/jacobian.h"

FUNCTION void form_diagonal(const solver *s, int vertex) {
    double scales[WIDEST], block[WIDEST + 1][WIDEST];
    UNROLL
    for (int i = 0; i < dimension(0); i++) {
        scales[i] = scale_of(s, 0, vertex, i);
        UNROLL
        for (int j = 0; j <= i; j++)
            block[i][j] = block[j][i] =
                s->blocks[block_at(s, 0, vertex) + lm_triangle(i) + j] * scales[i] * scales[j];
        block[i][i] += damping_of(s, diagonal_of(s, 0, vertex, i), scales[i]);
        block[dimension(0)][i] = -gradient_of(s, 0, vertex)[i] * scales[i];
    }
    UNROLL
    for (int j = 0; j < dimension(0); j++) {
        scales_of(s, 0, vertex)[j] = (real)scales[j];
        UNROLL
        for (int i = 0; i <= dimension(0); i++)
            s->merged[cholesky_diagonal_at(dimension(0), vertex) + i * dimension(0) + j] =
                block[i][j];
    }
}

FUNCTION void form_coupling(const solver *s, int position) {
    int factor = s->incidences[position] / 2;
    real first[RESIDUALS][WIDEST], second[RESIDUALS][WIDEST];
    double scales[2][WIDEST];
    fetch_jacobian(s, 0, position, first);
    fetch_jacobian(s, 0, s->opposites[position], second);
    UNROLL
    for (int n = 0; n < 2 * dimension(0); n++)
        scales[n % 2][n / 2] = scale_of(s, 0, s->ends[2 * factor + n % 2], n / 2);
    GLOBAL double *to = s->merged + cholesky_factor_at(dimension(0), s->task.vertices, factor);
    UNROLL
    for (int i = 0; i < dimension(0); i++) {
        UNROLL
        for (int j = 0; j < dimension(0); j++) {
            double sum = 0;
            UNROLL
            for (int k = 0; k < RESIDUALS; k++)
                sum = fma((double)first[k][i], (double)second[k][j], sum);
            to[i * dimension(0) + j] = sum * scales[0][i] * scales[1][j];
        }
    }
}

KERNEL(GROUP_SIZE) form_system(SOLVER_ARGUMENTS) {
    solver s = THE_SOLVER;
    share mine = share_of(IS_POSE_GRAPH ? s.task.vertices + s.task.incidences : 0, span);
    for (int i = mine.first; i < mine.end; i += GROUP_SIZE) {
        if (i < s.task.vertices)
            form_diagonal(&s, i);
        else if (s.incidences[i - s.task.vertices] % 2 == 0)
            form_coupling(&s, i - s.task.vertices);
    }
}

#endif
