/* Exact sums of floating-point values as integers, so that order cannot matter.
 *
 * A sum is a row of 64-bit limbs whose weights rise by 2^DIGIT_BITS; carries wait until the end.
 * The limbs span all of a feature's values, but nearly every value lies within a window of DIGITS
 * limbs, the highest of which weighs the feature's `unit`. Such a value splits into digits with a
 * few additions, and digits add up in small tables. Any other value goes straight to the limbs.
 * So the choice of unit changes the speed and never the result. */
#ifndef KMEANS_FIXED_POINT_H
#define KMEANS_FIXED_POINT_H

#include "kmeans/digits.h"
#include "real.h"

#define DIGITS DIGITS_OF(REAL_BITS)
#define DIGIT_MASK (((i64)1 << DIGIT_BITS) - 1)

/* Adding ROUNDER * weight rounds a value to a multiple of weight, and leaves that multiple in the
 * low bits of the result. */
#define ROUNDER ((real)((i64)3 << (FRACTION_BITS - 1)))
#define NEXT_DIGIT ((real)1 / (1 << DIGIT_BITS))
#define LARGEST_DIGIT ((real)(1 << (DIGIT_BITS - 1)))

/* What splitting takes from a unit. */
typedef struct {
    real rounders[DIGITS], largest;
} splitter;

FUNCTION splitter splitter_of(real unit) {
    splitter self;
    real scale = ROUNDER;
    UNROLL
    for (int i = 0; i < DIGITS; i++) {
        self.rounders[i] = unit * scale;
        scale *= NEXT_DIGIT;
    }
    self.largest = unit * LARGEST_DIGIT;
    return self;
}

/* The digits, highest first. False if they do not add up to x. */
FUNCTION bool split_by(real x, splitter by, int *digits) {
    bool in_range = fabs(x) <= by.largest;
    real part = 0;
    UNROLL
    for (int i = 0; i < DIGITS; i++) {
        x -= part;
        real rounded = x + by.rounders[i];
        digits[i] = (int)(real_bits(rounded) - real_bits(by.rounders[i]));
        part = rounded - by.rounders[i];
    }
    return in_range & (x == part);
}

FUNCTION bool split_into_digits(real x, real unit, int *digits) {
    return split_by(x, splitter_of(unit), digits);
}

/* Limb i of one sum is limbs[i * stride]. */
typedef struct {
    GLOBAL i64 *limbs;
    i64 stride;
    int lowest_exponent; /* limb 0 weighs 2 to this power */
} wide_sum;

FUNCTION wide_sum wide_sum_at(GLOBAL i64 *limbs, i64 stride, real unit, int unit_limb) {
    wide_sum sum = {limbs, stride, biased_exponent(unit) - EXPONENT_BIAS - DIGIT_BITS * unit_limb};
    return sum;
}

FUNCTION void wide_add(wide_sum sum, real x) {
    int exponent = biased_exponent(x);
    u64 leading_one = (u64)1 << FRACTION_BITS;
    u64 significand = (real_bits(x) & (leading_one - 1)) | (exponent ? leading_one : 0);
    int position = (exponent ? exponent : 1) - EXPONENT_BIAS - FRACTION_BITS - sum.lowest_exponent;
    i64 limb = position / DIGIT_BITS;
    for (int shift = position % DIGIT_BITS; significand; shift = 0, limb++) {
        i64 digit = (i64)((significand << shift) & DIGIT_MASK);
        if (digit)
            global_add_i64(sum.limbs + limb * sum.stride, x < 0 ? -digit : digit);
        significand >>= DIGIT_BITS - shift;
    }
}

/* Multiplies by sign and passes the carries up. Returns the highest limb, which keeps them. */
FUNCTION i64 wide_carry(wide_sum sum, int limb_count, int sign) {
    i64 carry = 0;
    for (i64 i = 0; i < limb_count - 1; i++) {
        carry += sign * sum.limbs[i * sum.stride];
        sum.limbs[i * sum.stride] = carry & DIGIT_MASK;
        carry >>= DIGIT_BITS;
    }
    GLOBAL i64 *highest = sum.limbs + (limb_count - 1) * sum.stride;
    *highest = sign * *highest + carry;
    return *highest;
}

FUNCTION double power_of_two(int exponent) {
    return f64_from_bits((u64)(exponent + 1023) << 52);
}

/* Any sum, rounded once to f64. The limbs keep their value, though not their bits. */
RARE_FUNCTION double round_any_sum(wide_sum sum, int limb_count) {
    int sign = wide_carry(sum, limb_count, 1) < 0 ? -1 : 1;
    i64 leading = wide_carry(sum, limb_count, sign), lost = 0;
    int exponent = sum.lowest_exponent + DIGIT_BITS * (limb_count - 1);
    sum.limbs[(limb_count - 1) * sum.stride] = sign * leading;
    for (i64 i = limb_count - 2; i >= 0; i--) {
        i64 digit = sum.limbs[i * sum.stride];
        sum.limbs[i * sum.stride] = sign * digit;
        int room = leading_zeros(leading) - 1;
        int taken = room < DIGIT_BITS ? room : DIGIT_BITS;
        leading = (leading << taken) | (digit >> (DIGIT_BITS - taken));
        lost |= digit & (DIGIT_MASK >> taken);
        exponent -= taken;
    }
    if (leading == 0)
        return 0;
    /* Bits are lost only behind 63 leading ones, where the last can stand for them all. The scale
     * comes in halves because it may itself be out of range. */
    double rounded = (double)(sign * (leading | (lost != 0)));
    return rounded * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
}

/* The sum rounded once to f64. Nearly always its whole units and the next two digits are exact as
 * doubles, and so long that a last bit can stand for all lower ones. Adding the two then rounds. */
FUNCTION double round_sum(GLOBAL i64 *limbs, i64 stride, real unit, int unit_limb, int limb_count) {
    i64 carry = 0, fraction = 0, lost = 0;
    for (int i = 0; i < unit_limb; i++) {
        carry += limbs[i * stride];
        lost |= fraction & DIGIT_MASK;
        fraction = (carry & DIGIT_MASK) << DIGIT_BITS | fraction >> DIGIT_BITS;
        carry >>= DIGIT_BITS;
    }
    double whole = 0;
    bool is_exact = true;
    for (int i = limb_count - 1; i >= unit_limb; i--) {
        double limb = (double)(limbs[i * stride] + (i == unit_limb ? carry : 0));
        whole = whole * (1 << DIGIT_BITS) + limb;
        is_exact &= fabs(limb) + fabs(whole) < 0x1p52;
    }
    if (!is_exact || (lost && fabs(whole) < 0x1p14))
        return round_any_sum(wide_sum_at(limbs, stride, unit, unit_limb), limb_count);
    return (whole + (double)(fraction | (lost != 0)) / (double)((i64)1 << 2 * DIGIT_BITS)) * unit;
}

#endif
