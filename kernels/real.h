/* The floating-point type that REAL_BITS names. */
#ifndef REAL_H
#define REAL_H

#include "portable.h"

#if REAL_BITS == 32
typedef float real;
typedef u32 real_word;
#define real_bits f32_bits
#define real_from_bits f32_from_bits
#define local_add_real local_add_f32
#define REAL_INFINITY f32_from_bits(0x7f800000U)
#define FRACTION_BITS 23
#define EXPONENT_BIAS 127
#else
typedef double real;
typedef u64 real_word;
#define real_bits f64_bits
#define real_from_bits f64_from_bits
#define local_add_real local_add_f64
#define REAL_INFINITY f64_from_bits((u64)0x7ff << 52)
#define FRACTION_BITS 52
#define EXPONENT_BIAS 1023
#endif

/* 0 for zero and subnormals. */
FUNCTION int biased_exponent(real x) {
    return (int)(real_bits(x) >> FRACTION_BITS) & (2 * EXPONENT_BIAS + 1);
}

#endif
