/* Lloyd's training: the sort, the prefix sums, and then an item for each level. An iteration reads
 * about 2 K log n keys, so it is bound by the latency of its searches and of its launches. */
#include "quantize/levels.h"
#include "quantize/sort.h"

/* Local atomics are fast only at 32 bits, so a limb goes in three pieces that cannot overflow. */
enum { PIECE_BITS = 22, PIECES = 3 * WIDE_LIMBS };

/* Adds every item's sum to the total. */
FUNCTION void merge_wide(const wide *sum, LOCAL int *pieces, GLOBAL i64 *total) {
    const i64 piece_weight = 1 << PIECE_BITS;
    clear_tallies(pieces, PIECES);
    for (int i = 0; i < WIDE_LIMBS; i++) {
        i64 limb = sum->limbs[i];
        tally(pieces, 3 * i, (int)(limb & (piece_weight - 1)));
        tally(pieces, 3 * i + 1, (int)(limb >> PIECE_BITS & (piece_weight - 1)));
        tally(pieces, 3 * i + 2, (int)(limb >> 2 * PIECE_BITS));
    }
    BARRIER();
    for (i64 i = ITEM; i < WIDE_LIMBS; i += GROUP_SIZE) {
        i64 limb =
            pieces[3 * i] + piece_weight * (pieces[3 * i + 1] + piece_weight * pieces[3 * i + 2]);
        if (limb)
            global_add_i64(total + i, limb);
    }
}

/* A group for each row of blocks. */
KERNEL(GROUP_SIZE)
sum_blocks(GLOBAL const survey *found, GLOBAL const u32 *RESTRICT sorted, GLOBAL i64 *block_sums,
           GLOBAL i64 *squares) {
    LOCAL_ARRAY int pieces[PIECES];
    training_set set = training_set_of(found, sorted, 0, 0);
    wide sum = {{0}};
    i64 first = GROUP_INDEX * SCAN_ROW;
    for (i64 block = first + ITEM; block < first + SCAN_ROW; block += GROUP_SIZE)
        block_sums[block] = sum_block(set, block, &sum);
    merge_wide(&sum, pieces, squares);
}

KERNEL(GROUP_SIZE)
start_levels(GLOBAL const survey *found, GLOBAL const u32 *sorted, i64 level_count, i64 span,
             GLOBAL float *levels) {
    training_set set = training_set_of(found, sorted, 0, 0);
    i64 end = span_end(level_count, span);
    for (i64 i = GROUP_INDEX * span + ITEM; i < end; i += GROUP_SIZE)
        levels[i] = first_level(set, i, level_count);
}

KERNEL(GROUP_SIZE)
move_levels(GLOBAL const survey *found, GLOBAL const u32 *sorted, i64 level_count, i64 span,
            GLOBAL const i64 *block_sums, GLOBAL const i64 *row_sums, GLOBAL const float *levels,
            GLOBAL float *next_levels, GLOBAL i64 *shares) {
    LOCAL_ARRAY int pieces[PIECES];
    training_set set = training_set_of(found, sorted, block_sums, row_sums);
    wide error = {{0}};
    i64 end = span_end(level_count, span);
    for (i64 i = GROUP_INDEX * span + ITEM; i < end; i += GROUP_SIZE)
        next_levels[i] = moved_level(set, levels, i, level_count, &error);
    merge_wide(&error, pieces, shares);
}

KERNEL(1)
judge(GLOBAL const i64 *squares, GLOBAL i64 *shares, i64 most_iterations,
      GLOBAL progress *training) {
    judge_iteration(squares, shares, most_iterations, training);
}
