/* The measured motion Z from one pose in the plane to another: r = Z^-1 A^-1 B. */
#include "lm/vertices/pose2.h"

#define FIRST(name) pose2_##name
#define SECOND FIRST
#define IS_POSE_GRAPH 1
#define DERIVED 2
enum { SETS = 1, ENDS = 2, RESIDUALS = 3, MEASURED = 3, HAS_INFORMATION = 1, WIDEST = 3 };

FUNCTION void derive(double *measured) {
    measured[3] = gb_cos(measured[2]);
    measured[4] = gb_sin(measured[2]);
}

FUNCTION void evaluate(const double *a, const double *b, const double *measured, double *residual,
                       double by_a[][WIDEST], double by_b[][WIDEST]) {
    double cosine = measured[3], sine = measured[4];
    double into_z[2][2] = {{cosine, sine}, {-sine, cosine}};
    double x = b[0] - a[0], y = b[1] - a[1];
    double ahead = a[3] * x + a[4] * y, aside = a[3] * y - a[4] * x;
    UNROLL
    for (int i = 0; i < 2; i++) {
        const double *row = into_z[i];
        residual[i] = row[0] * (ahead - measured[0]) + row[1] * (aside - measured[1]);
        by_b[i][0] = row[0] * a[3] - row[1] * a[4];
        by_b[i][1] = row[0] * a[4] + row[1] * a[3];
        by_a[i][0] = -by_b[i][0];
        by_a[i][1] = -by_b[i][1];
        by_a[i][2] = row[0] * aside - row[1] * ahead;
        by_b[i][2] = by_a[2][i] = by_b[2][i] = 0;
    }
    residual[2] = wrapped_angle(b[2] - a[2] - measured[2]);
    by_a[2][2] = -1;
    by_b[2][2] = 1;
}

/* The relaxed rotation that the measurement leads to, as a matrix times the first end's. */
FUNCTION void relax(const double *measured, double by_a[][WIDEST]) {
    by_a[0][0] = by_a[1][1] = measured[3];
    by_a[1][0] = measured[4];
    by_a[0][1] = -by_a[1][0];
}
