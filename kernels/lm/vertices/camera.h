/* BAL's camera: a rotation vector, a translation, the focal length and two radial terms. */
#ifndef LM_VERTICES_CAMERA_H
#define LM_VERTICES_CAMERA_H

#include "lm/geometry.h"

enum { camera_size = 9, camera_dimension = 9, camera_frame_size = 24, camera_is_high_degree = 1 };

/* The frame: the rotation matrix, the derivative of the rotation vector's turn, and the rest. */
enum { CAMERA_TURN = 9, CAMERA_SHIFT = 18, CAMERA_FOCAL = 21, CAMERA_K1, CAMERA_K2 };

FUNCTION void camera_update(double *state, const double *step) {
    UNROLL
    for (int i = 0; i < camera_size; i++)
        state[i] += step[i];
}

FUNCTION void camera_prepare(const double *state, double *frame) {
    double square = dot3(state, state), first = 1, second = 0.5, third = 1.0 / 6;
    if (square > 1e-16) {
        double angle = sqrt(square), sine = gb_sin(angle / 2), cosine = gb_cos(angle / 2);
        first = 2 * sine * cosine / angle;
        second = 2 * sine * sine / square;
        third = (1 - first) / square;
    }
    cross_series(state, first, second, frame);
    cross_series(state, second, third, frame + CAMERA_TURN);
    UNROLL
    for (int i = 0; i < 6; i++)
        frame[CAMERA_SHIFT + i] = state[3 + i];
}

#endif
