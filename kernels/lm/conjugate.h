/* The arithmetic of conjugate gradients, for pcg.h and resident.cl, which must give the same bits.
 */
#ifndef LM_CONJUGATE_H
#define LM_CONJUGATE_H

#include "lm/blocks.h"

typedef struct {
    double fit, square; /* r'z and r'r */
} residual_terms;

/* z = M^-1 r */
FUNCTION residual_terms precondition(int set, const real *root, const real *residual, real *z) {
    UNROLL
    for (int j = 0; j < dimension(set); j++)
        z[j] = residual[j];
    solve_block(set, root, z);
    residual_terms terms = {0, 0};
    UNROLL
    for (int j = 0; j < dimension(set); j++) {
        terms.fit = fma((double)residual[j], (double)z[j], terms.fit);
        terms.square = fma((double)residual[j], (double)residual[j], terms.square);
    }
    return terms;
}

FUNCTION bool is_solved(const solver *s, int steps, double first_square, residual_terms sums) {
    double goal = s->task.tolerance * s->task.tolerance * first_square;
    return !(sums.square > goal && sums.fit > 0) || steps == s->task.most_steps;
}

/* An entry of q = (H + mu D) p, from the unscaled H's product. Adds its part of p'q. */
FUNCTION real damped_product(real direction, real product, real scale, real damping,
                             double *curvature) {
    real damped = fma(damping, direction, scale * product);
    *curvature = fma((double)direction, (double)damped, *curvature);
    return damped;
}

#endif
