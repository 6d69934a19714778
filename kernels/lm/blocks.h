/* A vertex's own block of the system: its scales, its damping and its Cholesky factor. */
#ifndef LM_BLOCKS_H
#define LM_BLOCKS_H

#include "lm/solver.h"

FUNCTION double diagonal_of(const solver *s, int set, int vertex, int column) {
    return s->blocks[block_at(s, set, vertex) + lm_triangle(column) + column];
}

/* A vertex without columns gets scales of zero, which take it out of every product. */
FUNCTION real scale_of(const solver *s, int set, int vertex, int column) {
    double diagonal = diagonal_of(s, set, vertex, column);
    return has_columns(s, vertex) ? (real)(1 / (0x1p-20 + sqrt(diagonal))) : 0;
}

/* An entry of mu D, which is scaled. */
FUNCTION double damping_of(const solver *s, double diagonal, double scale) {
    double scaled = diagonal * scale * scale;
    return s->control->header.status.damping * (scaled < 1e-6   ? 1e-6
                                                : scaled > 1e32 ? 1e32
                                                                : scaled);
}

/* Scales the columns, and factors the damped block, which is H's or the Schur complement's. The
 * factor's diagonal is kept inverted. */
FUNCTION void factor_block(const solver *s, int set, int vertex, GLOBAL const double *block,
                           real *root, real *scales, real *dampings) {
    double lower[WIDEST_TRIANGLE];
    UNROLL
    for (int i = 0; i < dimension(set); i++) {
        double diagonal = diagonal_of(s, set, vertex, i);
        scales[i] = scale_of(s, set, vertex, i);
        double damping = damping_of(s, diagonal, scales[i]);
        dampings[i] = (real)damping;
        UNROLL
        for (int j = 0; j <= i; j++) {
            double rest = block[lm_triangle(i) + j] * scales[i] * scales[j];
            UNROLL
            for (int k = 0; k < j; k++)
                rest = fma(-lower[lm_triangle(i) + k], lower[lm_triangle(j) + k], rest);
            /* Only rounding can take a pivot below its damping. */
            lower[lm_triangle(i) + j] = j < i ? rest * lower[lm_triangle(j) + j]
                                              : 1 / sqrt((rest > 0 ? rest : 0) + damping);
            root[lm_triangle(i) + j] = (real)lower[lm_triangle(i) + j];
            s->roots[block_at(s, set, vertex) + lm_triangle(i) + j] = root[lm_triangle(i) + j];
        }
        scales_of(s, set, vertex)[i] = scales[i];
    }
}

FUNCTION void load_root(const solver *s, int set, int vertex, real *root) {
    UNROLL
    for (int i = 0; i < dimension(set); i++) {
        UNROLL
        for (int j = 0; j <= i; j++)
            root[lm_triangle(i) + j] = s->roots[block_at(s, set, vertex) + lm_triangle(i) + j];
    }
}

/* x = L^-1 x */
FUNCTION void solve_lower(int set, const real *root, real *x) {
    UNROLL
    for (int i = 0; i < dimension(set); i++) {
        UNROLL
        for (int j = 0; j < i; j++)
            x[i] = fma(-root[lm_triangle(i) + j], x[j], x[i]);
        x[i] *= root[lm_triangle(i) + i];
    }
}

/* x = (L L')^-1 x */
FUNCTION void solve_block(int set, const real *root, real *x) {
    solve_lower(set, root, x);
    UNROLL
    for (int i = dimension(set) - 1; i >= 0; i--) {
        x[i] *= root[lm_triangle(i) + i];
        UNROLL
        for (int j = 0; j < i; j++)
            x[j] = fma(-root[lm_triangle(i) + j], x[i], x[j]);
    }
}

#endif
