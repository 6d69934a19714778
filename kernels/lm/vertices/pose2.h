/* A pose in the plane: x, y and an angle. Its frame adds the angle's cosine and sine. */
#ifndef LM_VERTICES_POSE2_H
#define LM_VERTICES_POSE2_H

#include "lm/geometry.h"

enum { pose2_size = 3, pose2_dimension = 3, pose2_frame_size = 5, pose2_is_high_degree = 0 };
enum { pose2_positions = 2, pose2_relaxed_size = 2 };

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

/* A relaxed rotation is a cosine and a sine, of any length. */
FUNCTION void pose2_relaxed(const double *frame, double *relaxed) {
    relaxed[0] = frame[3];
    relaxed[1] = frame[4];
}

/* Adding the sine of the error cubes it, and gives the same bits everywhere, unlike atan2. */
FUNCTION void pose2_turn(double *state, const double *relaxed) {
    double length = sqrt(relaxed[0] * relaxed[0] + relaxed[1] * relaxed[1]);
    if (!(length > 1e-100))
        return;
    double cosine = relaxed[0] / length, sine = relaxed[1] / length;
    double angle = (sine < 0 ? -1 : 1) * (cosine < 0 ? 0.75 : 0.25) * GB_PI;
    for (int i = 0; i < 4; i++)
        angle += sine * gb_cos(angle) - cosine * gb_sin(angle);
    state[2] = angle;
}

#endif
