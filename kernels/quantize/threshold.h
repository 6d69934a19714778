/* Finds the magnitude of a given rank without sorting. Each of three passes counts the next ten or
 * eleven bits of the magnitudes that begin as t does, and one group then picks t's bin. The passes
 * are bound by memory, the first also by atomics on its few busy bins. */
#ifndef QUANTIZE_THRESHOLD_H
#define QUANTIZE_THRESHOLD_H

#include "quantize/group.h"
#include "quantize/magnitude.h"

/* A pass looks at the bits from `low` up to, but not including, `high`. */
typedef struct {
    int low, high;
    u32 prefix;
} sieve;

/* With a rank below zero t is given, and the pass only looks for the extreme. */
FUNCTION sieve sieve_for(GLOBAL const survey *found, i64 rank, i64 pass) {
    int low = 20 - 10 * (int)pass;
    sieve s = {low, pass ? low + 10 : 31, rank < 0 ? ~0U : found->prefix[pass]};
    return s;
}

FUNCTION u32 bin_of(sieve s, u32 magnitude) {
    return (magnitude >> s.low) - (s.prefix << (s.high - s.low));
}

/* Returns the largest extreme_key. */
FUNCTION u32 sift_batch(GLOBAL const float *tile, i64 left, sieve s, LOCAL int *tallies) {
    float x[BATCH];
    load_values(tile, left, x);
    int present = left < TILE ? (int)left : (int)TILE;
    u32 extreme = 0;
    UNROLL
    for (int i = 0; i < BATCH; i++) {
        u32 key = extreme_key(x[i]);
        extreme = key > extreme ? key : extreme;
        if (key >> 1 >> s.high == s.prefix && place_in_tile(i) < present)
            tally(tallies, bin_of(s, key >> 1), 1);
    }
    return extreme;
}

/* A CPU marks the survivors of a block without a branch, and then counts them in one loop. */
enum { SIFT_BLOCK = 64 };

FUNCTION void tally_marked(GLOBAL const float *block, u64 marks, sieve s, LOCAL int *tallies) {
    if (marks == ~(u64)0) {
        UNROLL
        for (int i = 0; i < SIFT_BLOCK; i++)
            tally(tallies, bin_of(s, magnitude_bits(block[i])), 1);
        return;
    }
    for (; marks; marks &= marks - 1)
        tally(tallies, bin_of(s, magnitude_bits(block[63 - leading_zeros(marks & -marks)])), 1);
}

FUNCTION u32 sift_block(GLOBAL const float *block, sieve s, LOCAL int *tallies) {
    u32 extreme = 0;
    u64 marks = 0;
    IN_LANES
    for (u64 i = 0; i < SIFT_BLOCK; i++) {
        u32 key = extreme_key(block[i]);
        extreme = key > extreme ? key : extreme;
        marks |= (u64)(key >> 1 >> s.high == s.prefix) << i;
    }
    tally_marked(block, marks, s, tallies);
    return extreme;
}

FUNCTION void merge_tallies(LOCAL const int *tallies, GLOBAL i64 *histogram) {
    for (int i = ITEM; i < SELECT_BINS; i += GROUP_SIZE)
        if (tallies[i])
            global_add_i64(histogram + i, (i64)tallies[i]);
}

KERNEL(GROUP_SIZE)
sift(GLOBAL const float *RESTRICT values, i64 count, i64 span, i64 rank, i64 pass,
     GLOBAL survey *found, GLOBAL i64 *histogram) {
    LOCAL_ARRAY int tallies[SELECT_BINS];
    LOCAL_ARRAY u32 extremes[GROUP_SIZE];
    clear_tallies(tallies, SELECT_BINS);
    sieve s = sieve_for(found, rank, pass);
    u32 extreme = 0;
    i64 first = GROUP_INDEX * span, end = span_end(count, span);
    for (; GROUP_SIZE == 1 && first + SIFT_BLOCK <= end; first += SIFT_BLOCK) {
        u32 key = sift_block(values + first, s, tallies);
        extreme = key > extreme ? key : extreme;
    }
    for (; first < end; first += TILE) {
        u32 key = sift_batch(values + first, end - first, s, tallies);
        extreme = key > extreme ? key : extreme;
    }
    extremes[ITEM] = extreme;
    BARRIER();
    merge_tallies(tallies, histogram);
    if (ITEM == 0 && pass == 0) {
        for (int i = 1; i < GROUP_SIZE; i++)
            extreme = extremes[i] > extreme ? extremes[i] : extreme;
        global_max_u32(&found->extreme, extreme);
    }
}

/* One group. It leaves the histogram empty, and after the last pass it sets the range. */
KERNEL(GROUP_SIZE)
pick_bin(i64 rank, i64 pass, double given, GLOBAL survey *found, GLOBAL i64 *histogram) {
    LOCAL_ARRAY i64 cells[SCAN_CELLS];
    int first = ITEM * (SELECT_BINS / GROUP_SIZE), end = first + SELECT_BINS / GROUP_SIZE;
    i64 mine = 0;
    for (int bin = first; bin < end; bin++)
        mine += histogram[bin];
    i64 below = found->below[pass] + scan_group(cells, mine).before;
    sieve s = sieve_for(found, rank, pass);
    for (int bin = first; bin < end; bin++) {
        if (below <= rank && rank < below + histogram[bin]) {
            u32 prefix = s.prefix << (s.high - s.low) | bin;
            found->prefix[pass + 1] = prefix;
            found->below[pass + 1] = below;
            if (s.low == 0)
                set_range(found, f32_from_bits(prefix));
        }
        below += histogram[bin];
        histogram[bin] = 0;
    }
    if (rank < 0 && ITEM == 0)
        set_range(found, (float)given);
}

#endif
