#include "reference/exact_sum.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

void exact_sum_merge(exact_sum *sum, const exact_sum *other) {
    for (int i = 0; i < EXACT_SUM_BINS; i++)
        sum->bins[i] += other->bins[i];
    sum->not_finite += other->not_finite;
}

/* The digits of sign * sum in base 2^32. False if that is negative. */
static bool digits_of(const exact_sum *sum, int sign, uint32_t *digits) {
    __int128 carry = 0;
    for (int i = 0; i < EXACT_SUM_BINS; i++) {
        carry += sign * sum->bins[i];
        digits[i] = (uint32_t)carry;
        carry >>= 32;
    }
    return carry == 0;
}

enum { TEXT_SIZE = 8 * EXACT_SUM_BINS + 16 };

/* The sum in full as a hexadecimal constant, which the C library then rounds correctly. */
static void write_out(const exact_sum *sum, char text[TEXT_SIZE]) {
    uint32_t digits[EXACT_SUM_BINS];
    bool is_negative = !digits_of(sum, 1, digits);
    if (is_negative)
        digits_of(sum, -1, digits);
    int high = EXACT_SUM_BINS - 1, low = 0;
    while (high > 0 && digits[high] == 0)
        high--;
    while (low < high && digits[low] == 0)
        low++;
    text += sprintf(text, "%s0x", is_negative ? "-" : "");
    for (int i = high; i >= low; i--)
        text += sprintf(text, "%08x", digits[i]);
    sprintf(text, "p%d", 32 * low - 1074);
}

double exact_sum_f64(const exact_sum *sum) {
    char text[TEXT_SIZE];
    write_out(sum, text);
    return sum->not_finite != 0 ? sum->not_finite : strtod(text, NULL);
}

float exact_sum_f32(const exact_sum *sum) {
    char text[TEXT_SIZE];
    write_out(sum, text);
    return sum->not_finite != 0 ? (float)sum->not_finite : strtof(text, NULL);
}
