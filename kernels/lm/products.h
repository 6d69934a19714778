/* H x without H. First each position gets its image, J x for its own vertex. A factor's two
 * images add up to its row of J x, which each vertex then gathers through J'. */
#ifndef LM_PRODUCTS_H
#define LM_PRODUCTS_H

#include "lm/jacobian.h"

/* A small problem has too few items to hide a GPU's latency. */
#define FACTORS_IN_FLIGHT LOADS_IN_FLIGHT((RECOMPUTES ? 1 : 4))

FUNCTION real dot_of(int set, const real *a, const real *b) {
    real sum = a[0] * b[0];
    UNROLL
    for (int j = 1; j < dimension(set); j++)
        sum = fma(a[j], b[j], sum);
    return sum;
}

FUNCTION void spread_run(const solver *s, int set, run part, const real *unscaled) {
    FACTORS_IN_FLIGHT
    for (int n = 0; n < part.length; n++) {
        int position = part.first + n * part.stride;
        real jacobian[RESIDUALS][WIDEST];
        prefetch_jacobian(s, set, position + 2);
        prefetch_own_image(s, set, position);
        fetch_jacobian(s, set, position, jacobian);
        UNROLL
        for (int i = 0; i < RESIDUALS; i++)
            s->images[(i64)position * RESIDUALS + i] = dot_of(set, jacobian[i], unscaled);
    }
}

FUNCTION void gather_run(const solver *s, int set, run part, bool with_own_images, real *sum) {
    UNROLL
    for (int j = 0; j < dimension(set); j++)
        sum[j] = 0;
    FACTORS_IN_FLIGHT
    for (int n = 0; n < part.length; n++) {
        int position = part.first + n * part.stride;
        real jacobian[RESIDUALS][WIDEST] = {{0}};
        prefetch_jacobian(s, set, position + 2);
        prefetch_own_image(s, set, position);
        prefetch_opposite_image(s, set, position);
        fetch_jacobian(s, set, position, jacobian);
        UNROLL
        for (int i = 0; i < RESIDUALS; i++) {
            real image = ENDS == 2 ? s->images[(i64)s->opposites[position] * RESIDUALS + i] : 0;
            if (with_own_images)
                image += s->images[(i64)position * RESIDUALS + i];
            UNROLL
            for (int j = 0; j < dimension(set); j++)
                sum[j] = fma(jacobian[i][j], image, sum[j]);
        }
    }
}

#endif
