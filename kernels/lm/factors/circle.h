/* A point should lie on a circle about the origin, whose squared radius is measured. */
#define POINT_SIZE 2
#include "lm/vertices/point.h"

#define FIRST(name) point_##name
#define SECOND FIRST
enum { SETS = 1, ENDS = 1, RESIDUALS = 1, MEASURED = 1, HAS_INFORMATION = 0, WIDEST = 2 };

FUNCTION void evaluate(const double *point, const double *none, const double *measured,
                       double *residual, double by_point[][WIDEST], double by_none[][WIDEST]) {
    (void)none, (void)by_none;
    residual[0] = fma(point[0], point[0], fma(point[1], point[1], -measured[0]));
    by_point[0][0] = 2 * point[0];
    by_point[0][1] = 2 * point[1];
}
