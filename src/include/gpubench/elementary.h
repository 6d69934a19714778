/* Elementary functions built from the basic operations and fma, so that they give the same bits on
 * every machine and device, which libm's do not. Compile with contraction off. A kernel includes
 * portable.h first. */
#ifndef GPUBENCH_ELEMENTARY_H
#define GPUBENCH_ELEMENTARY_H

#if defined(__OPENCL_VERSION__) || defined(__CUDACC__)
#define GB_ELEMENTARY FUNCTION
#else
#include <math.h>
#define GB_ELEMENTARY static inline
#endif

/* The high part has zeros at its end, so that its product with an exponent is exact. */
#define GB_LN2_HIGH 0x1.62e42fefap-1
#define GB_LN2_LOW 0x1.cf79abc9e3b3ap-40

/* Of fraction * 2^exponent, as frexp gives them. It has no branch, so that loops vectorise. */
GB_ELEMENTARY double gb_log_of_parts(double fraction, int exponent) {
    int is_small = fraction < 0x1.6a09e667f3bcdp-1;
    fraction *= 1 + is_small;
    exponent -= is_small;
    /* log(1 + f) = 2 atanh(s) = f - s (f - 2 s^2 / 3 - 2 s^4 / 5 - ...), with s = f / (2 + f). */
    double f = fraction - 1, s = f / (2 + f), series = 0;
    for (int odd = 23; odd > 1; odd -= 2)
        series = (series + 2.0 / odd) * (s * s);
    return exponent * GB_LN2_HIGH + (f - (s * (f - series) - exponent * GB_LN2_LOW));
}

/* Within 2 ulp, for finite x > 0. */
GB_ELEMENTARY double gb_log(double x) {
    int exponent = 0;
    double fraction = frexp(x, &exponent);
    return gb_log_of_parts(fraction, exponent);
}

/* Within 1 ulp, for |x| <= 700. */
GB_ELEMENTARY double gb_exp(double x) {
    /* exp(x) = 2^k exp(r), with |r| <= log(2) / 2. */
    double k = floor(x * 0x1.71547652b82fep0 + 0.5);
    double high = x - k * GB_LN2_HIGH, low = k * GB_LN2_LOW, r = high - low, series = 1;
    for (int term = 14; term > 2; term--)
        series = 1 + series * r * (1.0 / term);
    return ldexp(1 + (high + (r * r / 2 * series - low)), (int)k);
}

#define GB_PI 0x1.921fb54442d18p1

/* The sine of x plus that many quarter turns. */
GB_ELEMENTARY double gb_turned_sine(double x, double quarters) {
    /* x = k pi / 2 + high + low, with pi / 2 in three parts. The first step is exact. */
    double k = floor(x * 0x1.45f306dc9c883p-1 + 0.5), rough = fma(-k, GB_PI / 2, x);
    double part = k * 0x1.1a62633145c07p-54, high = rough - part, taken = rough - high;
    double low = ((rough - (high + taken)) + (taken - part)) - fma(k, 0x1.1a62633145c07p-54, -part);
    low = fma(k, 0x1.f1976b7ed8fbcp-110, low);
    double quadrant = k + quarters - 4 * floor((k + quarters) / 4), square = high * high;
    double series = 1, value;
    if (quadrant == 0 || quadrant == 2) {
        for (int odd = 19; odd > 3; odd -= 2)
            series = 1 - series * square * (1.0 / (odd * (odd - 1)));
        value = high + (low - high * square / 6 * series);
    } else {
        for (int even = 18; even > 2; even -= 2)
            series = 1 - series * square * (1.0 / (even * (even - 1)));
        value = 1 - (square / 2 * series + high * low);
    }
    return quadrant < 2 ? value : -value;
}

/* Both within 2 ulp, for |x| <= 2^30. */
GB_ELEMENTARY double gb_sin(double x) {
    return gb_turned_sine(x, 0);
}

GB_ELEMENTARY double gb_cos(double x) {
    return gb_turned_sine(x, 1);
}

#endif
