/* A pose in space: a translation and a quaternion. A step adds to the translation, and multiplies
 * the quaternion on the right by (its last three values, 1). */
#ifndef LM_VERTICES_POSE3_H
#define LM_VERTICES_POSE3_H

#include "lm/geometry.h"

enum { pose3_size = 7, pose3_dimension = 6, pose3_frame_size = 7, pose3_is_hub = 0 };

FUNCTION void pose3_update(double *state, const double *step) {
    double turn[4] = {step[3], step[4], step[5], 1}, turned[4];
    UNROLL
    for (int i = 0; i < 3; i++)
        state[i] += step[i];
    quaternion_times(state + 3, turn, turned);
    normalize_quaternion(turned, state + 3);
}

/* A quaternion that was kept in f32 is no longer of length 1. */
FUNCTION void pose3_prepare(const double *state, double *frame) {
    UNROLL
    for (int i = 0; i < 3; i++)
        frame[i] = state[i];
    normalize_quaternion(state + 3, frame + 3);
}

#endif
