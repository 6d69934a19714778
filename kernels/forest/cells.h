/* The training table as the searches see it: column after column of unsigned cells. A cell is a
 * bin of 8 bits, or for random thresholds a key that is as wide as its value, and ordered like it.
 */
#ifndef FOREST_CELLS_H
#define FOREST_CELLS_H

#include "forest/layout.h"

#if BINNED
typedef u8 cell;
typedef u32 cell_word; /* a cell in a register */
#else
typedef real_word cell;
typedef real_word cell_word;
#endif

#define HIGHEST_KEY (~(real_word)0)
#define HIGHEST_CELL (~(cell_word)0)
#define SIGN_BIT ((real_word)1 << (REAL_BITS - 1))

/* Both zeros have the key of +0. */
FUNCTION real_word key_of(real value) {
    real_word bits = real_bits(value + (real)0);
    return bits ^ (-(bits >> (REAL_BITS - 1)) | SIGN_BIT);
}

FUNCTION real value_of(real_word key) {
    return real_from_bits(key & SIGN_BIT ? key ^ SIGN_BIT : ~key);
}

/* A key from low up to, but not including, high. */
FUNCTION real_word key_between(real_word low, real_word high, double share) {
    double from = value_of(low), to = value_of(high);
    real between = (real)(from + share * (to - from));
    return between < value_of(high) ? key_of(between) : low;
}

/* A step of a binary search that counts the sorted keys below one, without a branch. */
#define SEARCH_STEP(below, step, sorted, key)                                                      \
    ((below) += (step) & -(u32)((key) > (sorted)[(below) + (step)-1]))

FUNCTION u32 cuts_below(LOCAL const cell_word *cuts, u32 first_step, cell_word key) {
    u32 below = 0;
    for (u32 step = first_step; step > 0; step /= 2)
        SEARCH_STEP(below, step, cuts, key);
    return below;
}

/* The first step of a search among that many keys, which are padded with the highest. */
FUNCTION u32 first_step_for(i64 count) {
    return 1U << (63 - leading_zeros(count));
}

/* A row of the input has its features and then its class. */
FUNCTION i64 training_offset(GLOBAL const forest_plan *plan, u32 row) {
    u32 skipped = plan->holdout ? row / (u32)(plan->holdout - 1) : 0;
    return (i64)(row + skipped) * (plan->features + 1);
}

FUNCTION i64 test_offset(GLOBAL const forest_plan *plan, i64 row) {
    return ((row + 1) * plan->holdout - 1) * (plan->features + 1);
}

#endif
