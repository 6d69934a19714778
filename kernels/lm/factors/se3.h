/* The measured motion Z from one pose in space to another. The residual is Z^-1 A^-1 B, as its
 * translation and the vector part of its quaternion with w >= 0. */
#include "lm/vertices/pose3.h"

#define FIRST(name) pose3_##name
#define SECOND FIRST
#define IS_POSE_GRAPH 1
enum { SETS = 1, ENDS = 2, RESIDUALS = 6, MEASURED = 7, HAS_INFORMATION = 1, WIDEST = 6 };

FUNCTION void evaluate(const double *a, const double *b, const double *measured, double *residual,
                       double by_a[][WIDEST], double by_b[][WIDEST]) {
    double a_rotation[9], z_rotation[9], seen[3], turn[4], error[4];
    rotation_of(a + 3, a_rotation);
    rotation_of(measured + 3, z_rotation);
    double apart[3] = {b[0] - a[0], b[1] - a[1], b[2] - a[2]};
    transpose_times(a_rotation, apart, seen);
    double missed[3] = {seen[0] - measured[0], seen[1] - measured[1], seen[2] - measured[2]};
    transpose_times(z_rotation, missed, residual);
    quaternion_between(a + 3, b + 3, turn);
    quaternion_between(measured + 3, turn, error);
    double sign = error[3] < 0 ? -1 : 1;
    UNROLL
    for (int i = 0; i < 3; i++) {
        residual[3 + i] = sign * error[i];
        double z_axis[3] = {z_rotation[i], z_rotation[3 + i], z_rotation[6 + i]}, swing[3];
        matrix_times(a_rotation, z_axis, by_b[i]);
        cross3(z_axis, seen, swing);
        double axis[4] = {i == 0 ? sign : 0, i == 1 ? sign : 0, i == 2 ? sign : 0, 0};
        double nudged[4], from_a[4], from_b[4];
        quaternion_times(axis, turn, nudged);
        quaternion_between(measured + 3, nudged, from_a);
        quaternion_times(error, axis, from_b);
        UNROLL
        for (int j = 0; j < 3; j++) {
            by_a[i][j] = -by_b[i][j];
            by_a[i][3 + j] = 2 * swing[j];
            by_a[3 + j][3 + i] = -from_a[j];
            by_b[3 + j][3 + i] = from_b[j];
            by_b[i][3 + j] = by_a[3 + i][j] = by_b[3 + i][j] = 0;
        }
    }
}

/* The relaxed rotation that the measurement leads to, as a matrix times the first end's. */
FUNCTION void relax(const double *measured, double by_a[][WIDEST]) {
    double rotation[9];
    rotation_of(measured + 3, rotation);
    UNROLL
    for (int n = 0; n < 9; n++)
        by_a[n % 3][n / 3] = by_a[3 + n % 3][3 + n / 3] = rotation[n];
}
