#include "stats/student.h"

#include <math.h>

/* The continued fraction of the incomplete beta function (DLMF 8.17.22), by its convergents. It
 * converges quickly for x below (a + 1) / (a + b + 2). */
static double beta_fraction(double x, double a, double b) {
    double value = 1, earlier_top = 0, earlier_bottom = 1;
    for (int term = 1; term < 2000; term++) {
        double m = floor(term / 2.0);
        double d =
            x * (term % 2 ? -(a + m) * (a + b + m) : m * (b - m)) / ((a + term - 1) * (a + term));
        double bottom = 1 + d * earlier_bottom, next = (value + d * earlier_top) / bottom;
        if (fabs(next - value) < 1e-13 * fabs(next))
            return next;
        earlier_top = value / bottom;
        earlier_bottom = 1 / bottom;
        value = next;
    }
    return value;
}

/* The density at t, times t. */
static double scaled_density(double t, double freedom) {
    double a = freedom / 2, x = freedom / (freedom + t * t);
    return exp(lgamma(a + 0.5) - lgamma(a) - lgamma(0.5) + a * log(x)) * sqrt(1 - x);
}

static double upper_tail(double t, double freedom) {
    double a = freedom / 2, x = freedom / (freedom + t * t), scale = scaled_density(t, freedom);
    return x < (a + 1) / (a + 2.5) ? scale * beta_fraction(x, a, 0.5) / freedom
                                   : 0.5 - scale * beta_fraction(1 - x, 0.5, a);
}

/* Newton's method on log-log axes, where the tail is concave: it passes the root at most once. */
double gb_t_quantile(double chance, double freedom) {
    double t = sqrt(-2 * log(chance));
    for (int step = 0; step < 100; step++) {
        double tail = upper_tail(t, freedom);
        double change = log(tail / chance) * tail / scaled_density(t, freedom);
        t *= exp(change);
        if (fabs(change) < 1e-9)
            break;
    }
    return t;
}
