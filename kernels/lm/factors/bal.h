/* A camera sees a point: P = R X + t, p = -(Px, Py) / Pz, r = f (1 + k1 |p|^2 + k2 |p|^4) p - z. */
#define POINT_SIZE 3
#include "lm/vertices/camera.h"
#include "lm/vertices/point.h"

#define FIRST(name) camera_##name
#define SECOND(name) point_##name
enum { SETS = 2, ENDS = 2, RESIDUALS = 2, MEASURED = 2, HAS_INFORMATION = 0, WIDEST = 9 };

FUNCTION void evaluate(const double *camera, const double *point, const double *measured,
                       double *residual, double by_camera[][WIDEST], double by_point[][WIDEST]) {
    double turned[3];
    matrix_times(camera, point, turned);
    double nearness = -1 / (turned[2] + camera[CAMERA_SHIFT + 2]);
    double p[2] = {(turned[0] + camera[CAMERA_SHIFT]) * nearness,
                   (turned[1] + camera[CAMERA_SHIFT + 1]) * nearness};
    double focal = camera[CAMERA_FOCAL], k1 = camera[CAMERA_K1], k2 = camera[CAMERA_K2];
    double square = fma(p[0], p[0], p[1] * p[1]);
    double distortion = fma(square, fma(square, k2, k1), 1.0);
    double zoom = focal * distortion, bend = 2 * focal * fma(2 * square, k2, k1);
    UNROLL
    for (int i = 0; i < 2; i++) {
        residual[i] = fma(zoom, p[i], -measured[i]);
        double *by_shift = by_camera[i] + 3, torque[3];
        by_shift[i] = fma(bend * p[i], p[i], zoom) * nearness;
        by_shift[1 - i] = bend * p[0] * p[1] * nearness;
        by_shift[2] = fma(by_shift[0], p[0], by_shift[1] * p[1]);
        cross3(turned, by_shift, torque);
        transpose_times(camera + CAMERA_TURN, torque, by_camera[i]);
        by_camera[i][6] = distortion * p[i];
        by_camera[i][7] = focal * square * p[i];
        by_camera[i][8] = by_camera[i][7] * square;
        transpose_times(camera, by_shift, by_point[i]);
    }
}
