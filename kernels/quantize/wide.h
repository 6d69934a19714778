/* Exact sums of floats, and of products of two, as integers of WIDE_LIMBS limbs. Limb i weighs
 * 2^(32 i) units; its upper half takes the carries of 2^31 additions. */
#ifndef QUANTIZE_WIDE_H
#define QUANTIZE_WIDE_H

#include "quantize/layout.h"

/* The units, as powers of two. A magnitude is significand * 2^place of the first. */
enum { FLOAT_UNIT = -149, PRODUCT_UNIT = 2 * FLOAT_UNIT };

FUNCTION int place_of(u32 magnitude) {
    return magnitude >> 23 ? (int)(magnitude >> 23) - 1 : 0;
}

FUNCTION u64 significand_of(u32 magnitude) {
    return magnitude - ((u32)place_of(magnitude) << 23);
}

typedef struct {
    i64 limbs[WIDE_LIMBS];
} wide;

#define LOW_HALF(x) ((x)&0xffffffffU)

/* Adds sign * amount * 2^place. */
FUNCTION void wide_add(wide *sum, int sign, u64 amount, int place) {
    int limb = place / 32, shift = place % 32;
    u64 rest = amount >> (32 - shift);
    sum->limbs[limb] += sign * (i64)LOW_HALF(amount << shift);
    sum->limbs[limb + 1] += sign * (i64)LOW_HALF(rest);
    sum->limbs[limb + 2] += sign * (i64)(rest >> 32);
}

/* The factor has at most 32 bits. */
FUNCTION void wide_add_product(wide *sum, int sign, u64 amount, u64 factor, int place) {
    wide_add(sum, sign, LOW_HALF(amount) * factor, place);
    wide_add(sum, sign, (amount >> 32) * factor, place + 32);
}

/* The last of 63 leading bits can stand for all that were lost. */
FUNCTION double round_leading(u64 leading, u64 lost, int exponent) {
    return (double)(i64)(leading | (lost != 0)) * f64_from_bits((u64)(exponent + 1023) << 52);
}

/* A sum that is not negative, rounded once. */
FUNCTION double wide_rounded(wide *sum, int unit) {
    int top = 0;
    i64 carry = 0;
    for (int i = 0; i < WIDE_LIMBS; i++) {
        carry += sum->limbs[i];
        sum->limbs[i] = LOW_HALF(carry);
        carry >>= 32;
        top = sum->limbs[i] ? i : top;
    }
    u64 leading = 0, lost = 0;
    int exponent = unit + 32 * (top + 1);
    for (int i = top; i >= 0; i--) {
        int room = leading_zeros(leading) - 1, taken = room < 32 ? room : 32;
        leading = leading << taken | (u64)sum->limbs[i] >> (32 - taken);
        lost |= LOW_HALF((u64)sum->limbs[i] << taken);
        exponent -= taken;
    }
    return round_leading(leading, lost, exponent);
}

/* Amounts that come in the order of their places need no limbs: what sinks below the fraction can
 * only matter as a last bit. The sum is whole.fraction * 2^place. */
typedef struct {
    u64 whole, fraction;
    int place;
} rising_sum;

FUNCTION void rising_add(rising_sum *sum, u64 amount, int place) {
    for (; sum->place < place; sum->place++) {
        sum->fraction = sum->whole << 63 | sum->fraction >> 1 | (sum->fraction & 1);
        sum->whole >>= 1;
    }
    sum->whole += amount;
}

/* The last amount must not have been zero. */
FUNCTION double rising_rounded(rising_sum sum, int unit) {
    int room = leading_zeros(sum.whole) - 1;
    return round_leading(sum.whole << room | sum.fraction >> (64 - room), sum.fraction << room,
                         unit + sum.place - room);
}

#endif
