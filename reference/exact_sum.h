/* The exact sum of up to 2^40 doubles, rounded once. */
#ifndef REFERENCE_EXACT_SUM_H
#define REFERENCE_EXACT_SUM_H

#include <math.h>
#include <stdint.h>
#include <string.h>

/* Bin i counts multiples of 2^(32 i - 1074). The last ones only take carries. */
enum { EXACT_SUM_BINS = 68 };

/* Zeroed, it holds nothing. */
typedef struct {
    __int128 bins[EXACT_SUM_BINS];
    double not_finite; /* infinities and NaNs, added as IEEE adds them */
} exact_sum;

static inline void exact_sum_add(exact_sum *sum, double x) {
    if (!isfinite(x)) {
        sum->not_finite += x;
        return;
    }
    uint64_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    unsigned place = bits >> 52 & 0x7ff;
    int64_t integer = (int64_t)(bits & 0xfffffffffffff), sign = 1 - 2 * (int64_t)(bits >> 63);
    if (place) {
        integer += (int64_t)1 << 52;
        place--;
    }
    sum->bins[place / 32] += (__int128)integer * (int64_t)(sign * ((int64_t)1 << place % 32));
}

void exact_sum_merge(exact_sum *sum, const exact_sum *other);

/* To nearest, ties to even. Zero is +0. */
double exact_sum_f64(const exact_sum *sum);
float exact_sum_f32(const exact_sum *sum);

#endif
