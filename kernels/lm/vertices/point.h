/* A point with POINT_SIZE coordinates. */
#ifndef LM_VERTICES_POINT_H
#define LM_VERTICES_POINT_H

#include "portable.h"

enum {
    point_size = POINT_SIZE,
    point_dimension = POINT_SIZE,
    point_frame_size = POINT_SIZE,
    point_is_high_degree = 0
};

FUNCTION void point_update(double *state, const double *step) {
    UNROLL
    for (int i = 0; i < point_size; i++)
        state[i] += step[i];
}

FUNCTION void point_prepare(const double *state, double *frame) {
    UNROLL
    for (int i = 0; i < point_size; i++)
        frame[i] = state[i];
}

#endif
