/* A pose in the plane: x, y and an angle. Its frame adds the angle's cosine and sine. */
#ifndef LM_VERTICES_POSE2_H
#define LM_VERTICES_POSE2_H

#include "lm/geometry.h"

enum { pose2_size = 3, pose2_dimension = 3, pose2_frame_size = 5, pose2_is_hub = 0 };

FUNCTION void pose2_update(double *state, const double *step) {
    state[0] += step[0];
    state[1] += step[1];
    state[2] = wrapped_angle(state[2] + step[2]);
}

FUNCTION void pose2_prepare(const double *state, double *frame) {
    UNROLL
    for (int i = 0; i < pose2_size; i++)
        frame[i] = state[i];
    frame[3] = gb_cos(state[2]);
    frame[4] = gb_sin(state[2]);
}

#endif
