/* A sum in fixed point over the type's whole range: the slow path, and where groups meet.
 *
 * Limb i counts multiples of 2^(32 i + LOWEST_PLACE). It takes 2^31 digits before it must carry,
 * and additions commute, so atomics may come in any order. After the digits come the counts of
 * positive and negative infinities; a NaN counts as both. */
#ifndef REDUCE_WIDE_H
#define REDUCE_WIDE_H

#include "reduce/element.h"

#define LIMBS LIMBS_OF(REAL_BITS, INTEGER)
#define DIGITS (INTEGER ? 1 : 3)

/* Unrolled, a loop over limbs would take a GPU's registers from the fast path. */
#if defined(__OPENCL_VERSION__) || defined(__CUDACC__)
#define ROLLED _Pragma("unroll 1")
#else
#define ROLLED
#endif

typedef struct {
    i64 limbs[LIMBS];
} wide;

typedef struct {
    int first_limb;
    i64 digits[DIGITS];
} placed_digits;

#if INTEGER

FUNCTION placed_digits digits_of(term x) {
    placed_digits placed = {0, {x}};
    return placed;
}

FUNCTION void wide_carry(wide *sum) {
    (void)sum;
}

FUNCTION result wide_round(wide *sum) {
    return sum->limbs[0];
}

#else

#define DIGIT_LIMBS DIGIT_LIMBS_OF(REAL_BITS)
#define DIGIT_MASK 0xffffffffU
/* Of the last bit of the type's smallest value, once that is a double. */
#define LOWEST_PLACE (REAL_BITS == 32 ? -149 - 52 : -1074)

FUNCTION placed_digits digits_of(double x) {
    u64 bits = f64_bits(x), integer = bits << 12 >> 12;
    int exponent = (int)(bits >> 52) & 0x7ff;
    if (exponent == 0x7ff) {
        placed_digits counts = {DIGIT_LIMBS, {!(x < 0), !(x > 0), 0}};
        return counts;
    }
    integer |= (u64)(exponent != 0) << 52;
    int place = exponent ? exponent - 1075 - LOWEST_PLACE : 0, shift = place & 31;
    u64 upper = integer >> (32 - shift);
    i64 sign = x < 0 ? -1 : 1;
    placed_digits placed = {place >> 5,
                            {sign * (i64)(integer << shift & DIGIT_MASK),
                             sign * (i64)(upper & DIGIT_MASK), sign * (i64)(upper >> 32)}};
    return placed;
}

/* Leaves one digit in each limb, and the sign in the last. */
FUNCTION void wide_carry(wide *sum) {
    ROLLED
    for (int i = 0; i < DIGIT_LIMBS - 1; i++) {
        sum->limbs[i + 1] += sum->limbs[i] >> 32;
        sum->limbs[i] &= DIGIT_MASK;
    }
}

/* The leading 64 bits, with the last one set if any below it is, round as the whole would.
 * Scaling them is exact, since a subnormal sum has no bits to lose. */
FUNCTION result round_magnitude(const wide *sum) {
    int top = DIGIT_LIMBS - 1;
    ROLLED
    while (top > 2 && sum->limbs[top] == 0)
        top--;
    u64 leading = (u64)sum->limbs[top] << 32 | (u64)sum->limbs[top - 1];
    int shift = (int)least(leading_zeros(leading), 32);
    u64 next = (u64)sum->limbs[top - 2] << shift, rest = next & DIGIT_MASK;
    ROLLED
    for (int i = 0; i < top - 2; i++)
        rest |= (u64)sum->limbs[i];
    leading = leading << shift | next >> 32 | (u64)(rest != 0);
    return (result)ldexp((double)(result)leading, 32 * (top - 1) - shift + LOWEST_PLACE);
}

/* To nearest, ties to even. It spoils the sum. */
FUNCTION result wide_round(wide *sum) {
    i64 positive = sum->limbs[DIGIT_LIMBS], negative = sum->limbs[DIGIT_LIMBS + 1];
    if (positive || negative)
        return !negative ? REAL_INFINITY : !positive ? -REAL_INFINITY : (result)NOT_A_NUMBER;
    wide_carry(sum);
    int is_negative = sum->limbs[DIGIT_LIMBS - 1] < 0;
    if (is_negative) {
        ROLLED
        for (int i = 0; i < DIGIT_LIMBS; i++)
            sum->limbs[i] = -sum->limbs[i];
        wide_carry(sum);
    }
    result size = round_magnitude(sum);
    return is_negative ? -size : size;
}

#endif

FUNCTION void wide_clear(wide *sum) {
    ROLLED
    for (int i = 0; i < LIMBS; i++)
        sum->limbs[i] = 0;
}

FUNCTION void wide_add(wide *sum, term x, int times) {
    placed_digits placed = digits_of(x);
    UNROLL
    for (int i = 0; i < DIGITS; i++)
        sum->limbs[placed.first_limb + i] += times * placed.digits[i];
}

#endif
