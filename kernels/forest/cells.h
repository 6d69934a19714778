/* The training table as the searches see it: column after column of unsigned cells. A cell is a
 * bin of 8 bits, or for random thresholds a key of 32 that is ordered like its value. */
#ifndef FOREST_CELLS_H
#define FOREST_CELLS_H

#include "forest/layout.h"

#define IS_BINNED (CELL_BITS == 8)
#if IS_BINNED
typedef u8 cell;
#else
typedef u32 cell;
#endif

#define HIGHEST_KEY 0xffffffffU

/* Both zeros have the key of +0. */
FUNCTION u32 key_of(float value) {
    u32 bits = f32_bits(value + 0.0F);
    return bits ^ (-(bits >> 31) | 1U << 31);
}

FUNCTION float value_of(u32 key) {
    return f32_from_bits(key >> 31 ? key ^ 1U << 31 : ~key);
}

/* A key from low up to, but not including, high. */
FUNCTION u32 key_between(u32 low, u32 high, double share) {
    double from = value_of(low), to = value_of(high);
    u32 key = key_of((float)(from + share * (to - from)));
    return key < high ? key : low;
}

/* A step of a binary search that counts the sorted keys below one, without a branch. */
#define SEARCH_STEP(below, step, sorted, key)                                                      \
    ((below) += (step) & -(u32)((key) > (sorted)[(below) + (step)-1]))

FUNCTION u32 cuts_below(LOCAL const u32 *cuts, u32 first_step, u32 key) {
    u32 below = 0;
    for (u32 step = first_step; step > 0; step /= 2)
        SEARCH_STEP(below, step, cuts, key);
    return below;
}

/* The first step of a search among that many keys, which are padded with HIGHEST_KEY. */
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
