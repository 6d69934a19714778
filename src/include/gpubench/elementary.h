/* Elementary functions built from the four basic operations, so that they give the same bits on
 * every machine, which libm's do not. Compile with contraction off. */
#ifndef GPUBENCH_ELEMENTARY_H
#define GPUBENCH_ELEMENTARY_H

#include <math.h>

/* Within 2 ulp, for finite x > 0. */
static inline double gb_log(double x) {
    /* The high part has zeros at its end, so that its product with an exponent is exact. */
    const double ln2_high = 0x1.62e42fefap-1, ln2_low = 0x1.cf79abc9e3b3ap-40;
    int exponent = 0;
    double fraction = frexp(x, &exponent);
    if (fraction < 0x1.6a09e667f3bcdp-1) {
        fraction *= 2;
        exponent--;
    }
    /* log(1 + f) = 2 atanh(s) = f - s (f - 2 s^2 / 3 - 2 s^4 / 5 - ...), with s = f / (2 + f). */
    double f = fraction - 1, s = f / (2 + f), series = 0;
    for (int odd = 23; odd > 1; odd -= 2)
        series = (series + 2.0 / odd) * (s * s);
    return exponent * ln2_high + (f - (s * (f - series) - exponent * ln2_low));
}

#endif
