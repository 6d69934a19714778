#include "algorithms/lm/poses.h"

#include "lm/geometry.h"

void lm_identity_pose(lm_problem problem, double *pose) {
    for (int i = 0; i < (problem == LM_SE2 ? 3 : 7); i++)
        pose[i] = i == 6;
}

static void compose_in_plane(const double *a, const double *b, double *product) {
    double cosine = gb_cos(a[2]), sine = gb_sin(a[2]);
    double result[3] = {a[0] + (cosine * b[0] - sine * b[1]), a[1] + (sine * b[0] + cosine * b[1]),
                        wrapped_angle(a[2] + b[2])};
    memcpy(product, result, sizeof result);
}

void lm_compose(lm_problem problem, const double *a, const double *b, double *product) {
    if (problem == LM_SE2) {
        compose_in_plane(a, b, product);
        return;
    }
    double turn[4], rotation[9], result[7];
    normalize_quaternion(a + 3, turn);
    rotation_of(turn, rotation);
    matrix_times(rotation, b, result);
    for (int i = 0; i < 3; i++)
        result[i] += a[i];
    quaternion_times(turn, b + 3, result + 3);
    normalize_quaternion(result + 3, result + 3);
    memcpy(product, result, sizeof result);
}

void lm_motion_between(lm_problem problem, const double *a, const double *b, double *motion) {
    if (problem == LM_SE2) {
        compose_in_plane((double[]){0, 0, -a[2]}, (double[]){b[0] - a[0], b[1] - a[1], b[2]},
                         motion);
        return;
    }
    double back[7] = {0, 0, 0, -a[3], -a[4], -a[5], a[6]};
    double apart[7] = {b[0] - a[0], b[1] - a[1], b[2] - a[2], b[3], b[4], b[5], b[6]};
    lm_compose(problem, back, apart, motion);
}

void lm_pose_of_angles(double *pose) {
    double turns[3][4] = {{0}}, tilt[4];
    for (int axis = 0; axis < 3; axis++) {
        turns[axis][axis] = gb_sin(pose[3 + axis] / 2);
        turns[axis][3] = gb_cos(pose[3 + axis] / 2);
    }
    quaternion_times(turns[1], turns[0], tilt);
    quaternion_times(turns[2], tilt, pose + 3);
}

bool lm_normalize_pose(double *pose) {
    double square = dot3(pose + 3, pose + 3) + pose[6] * pose[6];
    if (!(square > 1e-12 && square < 1e12))
        return false;
    /* Dividing again would only stir the last bits. */
    if (fabs(square - 1) > 0x1p-51)
        normalize_quaternion(pose + 3, pose + 3);
    return true;
}
