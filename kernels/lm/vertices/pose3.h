/* A pose in space: a translation and a quaternion. A step adds to the translation, and multiplies
 * the quaternion on the right by (its last three values, 1). */
#ifndef LM_VERTICES_POSE3_H
#define LM_VERTICES_POSE3_H

#include "lm/geometry.h"

enum { pose3_size = 7, pose3_dimension = 6, pose3_frame_size = 7, pose3_is_high_degree = 0 };
enum { pose3_positions = 3, pose3_relaxed_size = 6 };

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

/* A relaxed rotation is any two rows, in place of the first two of its matrix. */
FUNCTION void pose3_relaxed(const double *frame, double *relaxed) {
    double rotation[9];
    rotation_of(frame + 3, rotation);
    UNROLL
    for (int i = 0; i < pose3_relaxed_size; i++)
        relaxed[i] = rotation[i];
}

FUNCTION void pose3_turn(double *state, const double *relaxed) {
    double first[3], second[3], sum[3], difference[3], rotation[9];
    bool has_rows = normalize3(relaxed, first) > 1e-100;
    has_rows &= normalize3(relaxed + 3, second) > 1e-100;
    UNROLL
    for (int i = 0; i < 3; i++) {
        sum[i] = first[i] + second[i];
        difference[i] = first[i] - second[i];
    }
    if (!(has_rows && normalize3(sum, sum) > 1e-2 && normalize3(difference, difference) > 1e-2))
        return;
    UNROLL
    for (int i = 0; i < 3; i++) {
        rotation[i] = (sum[i] + difference[i]) * sqrt(0.5);
        rotation[3 + i] = (sum[i] - difference[i]) * sqrt(0.5);
    }
    cross3(rotation, rotation + 3, rotation + 6);
    quaternion_of_matrix(rotation, state + 3);
}

#endif
