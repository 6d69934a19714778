/* Three-vectors, row-major 3 x 3 matrices, and quaternions as x, y, z, w. */
#ifndef LM_GEOMETRY_H
#define LM_GEOMETRY_H

#include "portable.h"

#include "gpubench/elementary.h"

FUNCTION double dot3(const double *a, const double *b) {
    return fma(a[2], b[2], fma(a[1], b[1], a[0] * b[0]));
}

/* Gives the length that it had. */
FUNCTION double normalize3(const double *from, double *to) {
    double length = sqrt(dot3(from, from));
    UNROLL
    for (int i = 0; i < 3; i++)
        to[i] = from[i] / length;
    return length;
}

FUNCTION void cross3(const double *a, const double *b, double *product) {
    product[0] = fma(a[1], b[2], -(a[2] * b[1]));
    product[1] = fma(a[2], b[0], -(a[0] * b[2]));
    product[2] = fma(a[0], b[1], -(a[1] * b[0]));
}

FUNCTION void matrix_times(const double *matrix, const double *x, double *product) {
    product[0] = dot3(matrix, x);
    product[1] = dot3(matrix + 3, x);
    product[2] = dot3(matrix + 6, x);
}

FUNCTION void transpose_times(const double *matrix, const double *x, double *product) {
    UNROLL
    for (int i = 0; i < 3; i++)
        product[i] = fma(matrix[6 + i], x[2], fma(matrix[3 + i], x[1], matrix[i] * x[0]));
}

/* I + a [v] + b [v]^2, where [v] takes the cross product with v. */
FUNCTION void cross_series(const double *v, double a, double b, double *matrix) {
    UNROLL
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        matrix[3 * i + i] = 1 - b * (v[j] * v[j] + v[k] * v[k]);
        matrix[3 * i + j] = b * v[i] * v[j] - a * v[k];
        matrix[3 * j + i] = b * v[i] * v[j] + a * v[k];
    }
}

FUNCTION void rotation_of(const double *quaternion, double *matrix) {
    cross_series(quaternion, 2 * quaternion[3], 2, matrix);
}

FUNCTION void quaternion_times(const double *a, const double *b, double *product) {
    cross3(a, b, product);
    UNROLL
    for (int i = 0; i < 3; i++)
        product[i] = fma(a[3], b[i], fma(b[3], a[i], product[i]));
    product[3] = fma(a[3], b[3], -dot3(a, b));
}

/* a^-1 b */
FUNCTION void quaternion_between(const double *a, const double *b, double *product) {
    double inverse[4] = {-a[0], -a[1], -a[2], a[3]};
    quaternion_times(inverse, b, product);
}

FUNCTION void normalize_quaternion(const double *from, double *to) {
    double length = sqrt(fma(from[3], from[3], dot3(from, from)));
    UNROLL
    for (int i = 0; i < 4; i++)
        to[i] = from[i] / length;
}

/* From the longest row of 4 q q'. */
FUNCTION void quaternion_of_matrix(const double *m, double *quaternion) {
    double rows[4][4] = {{1 + m[0] - m[4] - m[8], m[1] + m[3], m[2] + m[6], m[7] - m[5]},
                         {m[1] + m[3], 1 - m[0] + m[4] - m[8], m[5] + m[7], m[2] - m[6]},
                         {m[2] + m[6], m[5] + m[7], 1 - m[0] - m[4] + m[8], m[3] - m[1]},
                         {m[7] - m[5], m[2] - m[6], m[3] - m[1], 1 + m[0] + m[4] + m[8]}};
    double largest = 0;
    UNROLL
    for (int i = 0; i < 4; i++) {
        if (rows[i][i] > largest) {
            largest = rows[i][i];
            normalize_quaternion(rows[i], quaternion);
        }
    }
}

/* Into [-pi, pi). */
FUNCTION double wrapped_angle(double angle) {
    return angle - 2 * GB_PI * floor(angle / (2 * GB_PI) + 0.5);
}

#endif
