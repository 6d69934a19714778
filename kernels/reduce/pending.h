/* Values on their way into a wide sum. A GPU keeps limbs in memory, where items that pick different
 * ones take turns. So floats gather first in whole words, which are few enough for registers. */
#ifndef REDUCE_PENDING_H
#define REDUCE_PENDING_H

#include "reduce/wide.h"

#if REAL_BITS == 32 && !INTEGER

/* Word i counts as limb i + 1 does. A value that counts twice takes up to 56 of its bits. */
enum { PENDING_WORDS = 9, MOST_PENDING = 128 };

typedef struct {
    int count;
    i64 words[PENDING_WORDS];
} pending;

FUNCTION void settle(wide *sum, pending *held) {
    UNROLL
    for (int i = 0; i < PENDING_WORDS; i++) {
        sum->limbs[i + 1] += held->words[i] & DIGIT_MASK;
        sum->limbs[i + 2] += held->words[i] >> 32;
        held->words[i] = 0;
    }
    held->count = 0;
}

FUNCTION void add_pending(wide *sum, pending *held, element x, int times) {
    int exponent = biased_exponent(x);
    if (exponent == 0xff) {
        wide_add(sum, x, times);
        return;
    }
    int integer = (int)(f32_bits(x) & 0x7fffff) | (exponent != 0) << FRACTION_BITS;
    int place = (exponent ? exponent : 1) - EXPONENT_BIAS - FRACTION_BITS - LOWEST_PLACE - 32;
    i64 amount = (i64)((u64)(i64)(integer * (x < 0 ? -times : times)) << (place & 31));
#if defined(GROUP_SIZE) && GROUP_SIZE > 1
    UNROLL
    for (int i = 0; i < PENDING_WORDS; i++)
        held->words[i] += i == place >> 5 ? amount : 0;
#else
    held->words[place >> 5] += amount;
#endif
    if (++held->count == MOST_PENDING)
        settle(sum, held);
}

#else

/* Other types go straight in. */
typedef struct {
    int count;
} pending;

#define settle(sum, held) ((void)(held))
#define add_pending(sum, held, x, times) wide_add(sum, x, times)

#endif

#endif
