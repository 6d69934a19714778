#include "matrices.h"

#include <float.h>
#include <math.h>

#include <gpubench/random.h>

enum { SIZE, SIGN, EXPONENT, CHOICE };

static int below(int bound, place at, uint32_t purpose) {
    return (int)gb_uniform_below((gb_draw){7, at.row, (uint32_t)at.col, purpose}, bound);
}

static int precision(place at) {
    return at.type == GB_F32 ? FLT_MANT_DIG : DBL_MANT_DIG;
}

static int lowest_place(place at) {
    return at.type == GB_F32 ? -149 : -1074;
}

static double largest(place at) {
    return at.type == GB_F32 ? FLT_MAX : DBL_MAX;
}

static double either_sign(place at, double x) {
    return below(2, at, SIGN) ? x : -x;
}

/* From 1 to 1.9, so that rounding to f32 keeps the exponent. */
static double ordinary(place at) {
    return 1 + 0.9 * gb_uniform((gb_draw){7, at.row, (uint32_t)at.col, SIZE});
}

double every_exponent(place at) {
    int exponents = ilogb(largest(at)) + 1 - lowest_place(at);
    return either_sign(at, ldexp(ordinary(at), lowest_place(at) + below(exponents, at, EXPONENT)));
}

double subnormals(place at) {
    int exponent = lowest_place(at) + below(precision(at) + 1, at, EXPONENT);
    return either_sign(at, ldexp(ordinary(at), exponent));
}

double cancelling_giants(place at) {
    if (at.row % 3 == 0 || at.col % 3 == 0)
        return ordinary(at);
    return at.row % 3 == at.col % 3 ? largest(at) : -largest(at);
}

double only_giants(place at) {
    return either_sign(at, ldexp(ordinary(at), ilogb(largest(at))));
}

double ties(place at) {
    int p = precision(at), exponents[] = {0, -p + 1, -p, -p, -2 * p - 7, -3 * p - 20};
    /* Most elements are zero, so that the leading bit stays where it is. */
    int choice = below(12, at, CHOICE);
    return choice < 6 ? either_sign(at, ldexp(1, exponents[choice])) : 0;
}

double buried_tie_breaker(place at) {
    enum { SIDE = 7 };
    int p = precision(at), far = -2 * p - 12;
    double values[SIDE] = {1, ldexp(1, -p), ldexp(1, far), ldexp(1, far - 60), -ldexp(1, far)};
    return at.row < SIDE && at.col < SIDE ? values[(at.row + at.col) % SIDE] : 0;
}

double buried_bit(place at) {
    return at.row < 3 ? (const double[]){0x1p-16, 0x1.000002p-23, -0x1p-23}[at.row] : 1;
}

double batch_edges(place at) {
    if (below(16, at, CHOICE) == 0)
        return ldexp(ordinary(at), -19 - below(12, at, EXPONENT));
    return (at.row / 32 + at.col / 32) % 2 ? -ordinary(at) : ordinary(at);
}

double rare_tiny(place at) {
    int exponent = below(40, at, CHOICE) ? 0 : -below(-lowest_place(at), at, EXPONENT);
    return either_sign(at, ldexp(ordinary(at), exponent));
}

double fullest_words(place at) {
    return below(30, at, CHOICE) ? 0x1.fffffep13 : ldexp(ordinary(at), -below(140, at, EXPONENT));
}

double rare_not_finite(place at) {
    int choice = below(400, at, CHOICE);
    return choice == 0 ? NAN : choice < 6 ? either_sign(at, INFINITY) : ordinary(at);
}

double negative_zeros(place at) {
    (void)at;
    return -0.0;
}

static double bad(place at) {
    return (const double[]){NAN, INFINITY, largest(at), 1e30}[below(4, at, CHOICE)];
}

double bad_diagonal(place at) {
    return at.row == at.col ? bad(at) : ordinary(at);
}

double bad_lower_triangle(place at) {
    return at.row > at.col ? bad(at) : ordinary(at);
}

double extreme_integers(place at) {
    return below(3, at, CHOICE) ? INT32_MIN : INT32_MAX;
}
