/* One-dimensional k-means on sorted magnitudes. A cell is a range that two binary searches find.
 * Within one binade floats are integers, so its sum is a difference of prefix sums of significands.
 * The squared error is sum x^2 + sum over the cells of (count l^2 - 2 l sum x), without rounding.
 */
#ifndef QUANTIZE_LEVELS_H
#define QUANTIZE_LEVELS_H

#include "quantize/bins.h"
#include "quantize/wide.h"

typedef struct {
    GLOBAL const u32 *sorted;
    i64 count;
    float threshold;
    /* The significands before block b add up to row_sums[b / SCAN_ROW] + block_sums[b]. */
    GLOBAL const i64 *block_sums, *row_sums;
} training_set;

/* `sorted` holds the magnitudes above t, of which the last is left out. */
FUNCTION training_set training_set_of(GLOBAL const survey *found, GLOBAL const u32 *sorted,
                                      GLOBAL const i64 *block_sums, GLOBAL const i64 *row_sums) {
    training_set set = {sorted, found->above ? found->above - 1 : 0, found->threshold, block_sums,
                        row_sums};
    return set;
}

FUNCTION float largest_in(training_set set) {
    return set.count ? f32_from_bits(set.sorted[set.count - 1]) : set.threshold;
}

FUNCTION float first_level(training_set set, i64 level, i64 level_count) {
    double t = set.threshold;
    return (float)(t * gb_exp((double)level / (double)level_count * gb_log(largest_in(set) / t)));
}

/* Returns the sum of the block's significands, and adds the squares of its magnitudes. */
FUNCTION i64 sum_block(training_set set, i64 block, wide *squares) {
    i64 first = block * BLOCK_KEYS, left = set.count - first;
    if (left <= 0)
        return 0;
    GLOBAL const u32 *keys = set.sorted + first;
    int size = left < BLOCK_KEYS ? (int)left : BLOCK_KEYS, place = place_of(keys[0]);
    u64 sum = 0, square_sum = 0;
    if (size == BLOCK_KEYS && place == place_of(keys[BLOCK_KEYS - 1])) {
        for (int i = 0; i < BLOCK_KEYS; i++) {
            u64 significand = keys[i] - ((u32)place << 23);
            sum += significand;
            square_sum += significand * significand;
        }
        wide_add(squares, 1, square_sum, 2 * place);
        return (i64)sum;
    }
    for (int i = 0; i < size; i++) {
        u64 significand = significand_of(keys[i]);
        sum += significand;
        wide_add(squares, 1, significand * significand, 2 * place_of(keys[i]));
    }
    return (i64)sum;
}

FUNCTION u64 significands_before(training_set set, i64 index) {
    i64 block = index / BLOCK_KEYS;
    u64 sum = set.row_sums[block / SCAN_ROW] + set.block_sums[block];
    for (i64 i = block * BLOCK_KEYS; i < index; i++)
        sum += significand_of(set.sorted[i]);
    return sum;
}

/* The first index from low to high whose magnitude is beyond the limit. */
FUNCTION i64 first_beyond(GLOBAL const u32 *sorted, i64 low, i64 high, u32 limit) {
    while (low < high) {
        i64 middle = low + (high - low) / 2;
        if (sorted[middle] <= limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns where the level moves to, and adds its cell's share of the error before the move. */
FUNCTION float moved_level(training_set set, GLOBAL const float *levels, i64 index, i64 level_count,
                           wide *error) {
    float level = levels[index];
    float lower = index ? midpoint(levels[index - 1], level) : set.threshold;
    float upper = index + 1 < level_count ? midpoint(level, levels[index + 1]) : largest_in(set);
    i64 first = first_beyond(set.sorted, 0, set.count, f32_bits(lower));
    i64 end = first_beyond(set.sorted, 0, set.count, f32_bits(upper)), count = end - first;
    if (count == 0)
        return (float)(((double)lower + upper) / 2);

    u64 factor = significand_of(f32_bits(level)), before = significands_before(set, first);
    int level_place = place_of(f32_bits(level));
    wide_add_product(error, 1, count * factor, factor, 2 * level_place);
    wide sum = {{0}};
    while (first < end) {
        u32 key = set.sorted[first], binade_top = key | 0x7fffffU;
        first =
            f32_bits(upper) <= binade_top ? end : first_beyond(set.sorted, first, end, binade_top);
        u64 through = significands_before(set, first);
        wide_add(&sum, 1, through - before, place_of(key));
        wide_add_product(error, -1, through - before, 2 * factor, place_of(key) + level_place);
        before = through;
    }
    return (float)(wide_rounded(&sum, FLOAT_UNIT) / (double)count);
}

/* Ends an iteration, and clears the cells' shares for the next. */
FUNCTION void judge_iteration(GLOBAL const i64 *squares, GLOBAL i64 *shares, i64 most_iterations,
                              GLOBAL progress *training) {
    wide sum;
    for (int i = 0; i < WIDE_LIMBS; i++) {
        sum.limbs[i] = squares[i] + shares[i];
        shares[i] = 0;
    }
    double error = wide_rounded(&sum, PRODUCT_UNIT), done = training->iterations + 1;
    bool has_settled = done > 1 && training->squared_error - error < 1e-6 * error;
    training->iterations = done;
    training->squared_error = error;
    training->is_finished = has_settled || error == 0 || done == (double)most_iterations;
}

#endif
