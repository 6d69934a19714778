/* One-dimensional k-means on sorted magnitudes. A cell lies between two marks, which binary
 * searches find. Within one binade floats are integers, so its sum is a difference of prefix sums
 * of significands. The squared error is sum x^2 + sum over the cells of (count l^2 - 2 l sum x),
 * without rounding. */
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
    GLOBAL const mark *binade_ends; /* by the exponent's bits */
} training_set;

/* `sorted` holds the magnitudes above t, of which the last is left out. */
FUNCTION training_set training_set_of(GLOBAL const survey *found, GLOBAL const u32 *sorted,
                                      GLOBAL const i64 *block_sums, GLOBAL const i64 *row_sums,
                                      GLOBAL const mark *binade_ends) {
    training_set set = {sorted,           found->above ? found->above - 1 : 0,
                        found->threshold, block_sums,
                        row_sums,         binade_ends};
    return set;
}

FUNCTION float largest_in(training_set set) {
    return set.count ? f32_from_bits(set.sorted[set.count - 1]) : set.threshold;
}

FUNCTION float first_level(training_set set, i64 level, i64 level_count) {
    double t = set.threshold;
    return (float)(t * gb_exp((double)level / (double)level_count * gb_log(largest_in(set) / t)));
}

/* No magnitude above t is zero, so that can stand for those past the end. */
FUNCTION void load_block(training_set set, i64 block, u32 keys[BLOCK_KEYS]) {
    GLOBAL const u32 *first = set.sorted + block * BLOCK_KEYS;
    i64 left = set.count - block * BLOCK_KEYS;
#ifdef LOAD_QUAD
    if (left >= BLOCK_KEYS) {
        UNROLL
        for (int i = 0; i < BLOCK_KEYS; i += 4) {
            LOAD_QUAD(uint4, keys + i, first + i);
        }
        return;
    }
#endif
    UNROLL
    for (int i = 0; i < BLOCK_KEYS; i++)
        keys[i] = i < left ? first[i] : 0;
}

/* Returns the sum of the block's significands, and adds the squares of its magnitudes. */
FUNCTION i64 sum_block(training_set set, i64 block, wide *squares) {
    i64 first = block * BLOCK_KEYS;
    u64 sum = 0, square_sum = 0;
    if (first + BLOCK_KEYS <= set.count) {
        u32 keys[BLOCK_KEYS];
        load_block(set, block, keys);
        int place = place_of(keys[0]);
        if (place == place_of(keys[BLOCK_KEYS - 1])) {
            for (int i = 0; i < BLOCK_KEYS; i++) {
                u64 significand = keys[i] - ((u32)place << 23);
                sum += significand;
                square_sum += significand * significand;
            }
            wide_add(squares, 1, square_sum, 2 * place);
            return (i64)sum;
        }
    }
    for (i64 i = first; i < first + BLOCK_KEYS && i < set.count; i++) {
        u64 significand = significand_of(set.sorted[i]);
        sum += significand;
        wide_add(squares, 1, significand * significand, 2 * place_of(set.sorted[i]));
    }
    return (i64)sum;
}

/* After the last magnitude whose bits are within the limit. */
FUNCTION mark mark_at(training_set set, u32 limit) {
    u32 block = 0;
    for (u32 open = (u32)(set.count / BLOCK_KEYS) + 1; open > 1; open -= open / 2)
        block += set.sorted[(i64)(block + open / 2) * BLOCK_KEYS - 1] <= limit ? open / 2 : 0;
    i64 before = set.row_sums[block / SCAN_ROW] + set.block_sums[block];
    u32 keys[BLOCK_KEYS], count = 0, significands = 0;
    load_block(set, block, keys);
    for (int i = 0; i < BLOCK_KEYS; i++) {
        u32 is_within = keys[i] - 1 < limit;
        count += is_within;
        significands += (u32)significand_of(keys[i]) & -is_within;
    }
    mark found = {(i64)block * BLOCK_KEYS + count, (u64)before + significands};
    return found;
}

FUNCTION mark end_of_binade(training_set set, u32 exponent) {
    return mark_at(set, exponent << 23 | 0x7fffffU);
}

/* Where cell `index` begins, and the one before it ends. */
FUNCTION float cell_edge(training_set set, GLOBAL const float *levels, i64 index, i64 level_count) {
    return index == 0             ? set.threshold
           : index == level_count ? largest_in(set)
                                  : midpoint(levels[index - 1], levels[index]);
}

/* Returns where a level moves to. If there is an `error`, it gets the cell's share of that before
 * the move. */
FUNCTION float moved_level(training_set set, float level, float lower, float upper, mark from,
                           mark to, wide *error) {
    i64 count = to.count - from.count;
    if (count == 0)
        return (float)(((double)lower + upper) / 2);
    u64 factor = significand_of(f32_bits(level));
    int level_place = place_of(f32_bits(level));
    if (error)
        wide_add_product(error, 1, count * factor, factor, 2 * level_place);
    rising_sum sum = {0, 0, place_of(f32_bits(lower))};
    for (u32 exponent = f32_bits(lower) >> 23; from.count < to.count; exponent++) {
        mark end = exponent < f32_bits(upper) >> 23 ? set.binade_ends[exponent] : to;
        u64 amount = end.significands - from.significands;
        int place = place_of(exponent << 23);
        rising_add(&sum, amount, place);
        if (error)
            wide_add_product(error, -1, amount, 2 * factor, place + level_place);
        from = end;
    }
    return (float)(rising_rounded(sum, FLOAT_UNIT) / (double)count);
}

/* It clears the cells' shares for another iteration. */
FUNCTION double take_squared_error(GLOBAL const i64 *squares, GLOBAL i64 *shares) {
    wide sum;
    for (int i = 0; i < WIDE_LIMBS; i++) {
        sum.limbs[i] = squares[i] + shares[i];
        shares[i] = 0;
    }
    return wide_rounded(&sum, PRODUCT_UNIT);
}

FUNCTION bool is_last_iteration(i64 done, i64 most_iterations, double earlier_error, double error) {
    bool has_settled = done > 1 && earlier_error - error < 1e-6 * error;
    return has_settled || error == 0 || done == most_iterations;
}

#endif
