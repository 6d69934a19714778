/* Lloyd's training: the sort, the prefix sums, and then an item for each level. An iteration reads
 * about K log n keys, so it is bound by the latency of its searches.
 *
 * Levels move without regard to the error, which only says when to stop. So a GPU moves them for a
 * whole round of iterations, in one launch if one group holds them, and then weighs all of those at
 * once. The levels and the progress after `done` iterations are in row done % rows of a history. */
#include "quantize/sort.h"

#include "quantize/levels.h"
#include "sharing.h"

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

/* A group for each row of blocks, which it also scans. */
KERNEL(GROUP_SIZE)
sum_blocks(GLOBAL const survey *found, GLOBAL const u32 *RESTRICT sorted, GLOBAL i64 *block_sums,
           GLOBAL i64 *row_sums, GLOBAL i64 *squares) {
    LOCAL_ARRAY i64 cells[SCAN_CELLS];
    LOCAL_ARRAY int pieces[PIECES];
    training_set set = training_set_of(found, sorted, 0, 0, 0);
    wide sum = {{0}};
    i64 first = GROUP_INDEX * SCAN_ROW;
    for (i64 block = first + ITEM; block < first + SCAN_ROW; block += GROUP_SIZE)
        block_sums[block] = sum_block(set, block, &sum);
    merge_wide(&sum, pieces, squares);
    GLOBAL_BARRIER();
    scan_row(block_sums, SCAN_ROW, cells, row_sums);
}

#define LEVEL_ARGUMENTS                                                                            \
    GLOBAL const survey *found, GLOBAL const u32 *RESTRICT sorted,                                 \
        GLOBAL const i64 *RESTRICT block_sums, GLOBAL const i64 *RESTRICT row_sums,                \
        GLOBAL mark *binade_ends, GLOBAL float *history, GLOBAL i64 *shares, i64 level_count,      \
        i64 span, i64 rows, i64 done, i64 iterations

KERNEL(GROUP_SIZE) start_levels(LEVEL_ARGUMENTS) {
    (void)shares, (void)rows, (void)done, (void)iterations;
    training_set set = training_set_of(found, sorted, block_sums, row_sums, 0);
    i64 end = span_end(level_count, span);
    for (i64 i = GROUP_INDEX * span + ITEM; i < end; i += GROUP_SIZE)
        history[i] = first_level(set, i, level_count);
    u32 top = GROUP_INDEX == 0 ? f32_bits(largest_in(set)) >> 23 : 0;
    for (u32 exponent = (f32_bits(set.threshold) >> 23) + ITEM; exponent < top;
         exponent += GROUP_SIZE)
        binade_ends[exponent] = end_of_binade(set, exponent);
}

typedef struct {
    float edges[MOST_GROUP_LEVELS + 1];
    mark marks[MOST_GROUP_LEVELS + 1];
} group_cells;

/* Moves a span of the levels. Neighbours share the search for the edge between them. */
FUNCTION void move_span(training_set set, GLOBAL const float *levels, int level_count, int first,
                        int span, LOCAL group_cells *cells, GLOBAL float *moved, wide *error) {
    int count = first + span < level_count ? span : level_count - first;
    for (int i = ITEM; i <= count; i += GROUP_SIZE) {
        float edge = cell_edge(set, levels, first + i, level_count);
        cells->edges[i] = edge;
        cells->marks[i] = mark_at(set, f32_bits(edge));
    }
    BARRIER();
    for (int i = ITEM; i < count; i += GROUP_SIZE) {
        float level = moved_level(set, levels[first + i], cells->edges[i], cells->edges[i + 1],
                                  cells->marks[i], cells->marks[i + 1], error);
        if (moved)
            moved[first + i] = level;
    }
}

/* For more than one iteration there must be only one group. */
KERNEL(GROUP_SIZE) move_levels(LEVEL_ARGUMENTS) {
    (void)shares;
    LOCAL_ARRAY group_cells cells;
    training_set set = training_set_of(found, sorted, block_sums, row_sums, binade_ends);
    int row = (int)done % (int)rows;
    for (int i = 0; i < iterations; i++) {
        int next = row + 1 < rows ? row + 1 : 0;
        move_span(set, history + row * level_count, (int)level_count, (int)(GROUP_INDEX * span),
                  (int)span, &cells, history + next * level_count, 0);
        row = next;
        GLOBAL_BARRIER();
    }
}

/* A group for each iteration of the round and each span. It also makes the round's last move. */
KERNEL(GROUP_SIZE) weigh_levels(LEVEL_ARGUMENTS) {
    LOCAL_ARRAY group_cells cells;
    LOCAL_ARRAY int pieces[PIECES];
    training_set set = training_set_of(found, sorted, block_sums, row_sums, binade_ends);
    int which = (int)GROUP_INDEX % (int)iterations, row = (int)(done + which) % (int)rows;
    GLOBAL float *moved = history + (row + 1) % (int)rows * level_count;
    wide error = {{0}};
    move_span(set, history + row * level_count, (int)level_count,
              (int)GROUP_INDEX / (int)iterations * (int)span, (int)span, &cells,
              which == iterations - 1 ? moved : 0, &error);
    merge_wide(&error, pieces, shares + (i64)which * WIDE_LIMBS);
}

/* One group. */
KERNEL(GROUP_SIZE)
judge(GLOBAL const i64 *squares, GLOBAL i64 *shares, GLOBAL progress *history, i64 most_iterations,
      i64 rows, i64 done, i64 iterations) {
    for (i64 i = ITEM; i < iterations; i += GROUP_SIZE)
        history[(done + i + 1) % rows].squared_error =
            take_squared_error(squares, shares + i * WIDE_LIMBS);
    GLOBAL_BARRIER();
    for (i64 i = done + ITEM; i < done + iterations; i += GROUP_SIZE) {
        GLOBAL progress *after = history + (i + 1) % rows;
        after->iterations = (double)(i + 1);
        after->is_finished = is_last_iteration(
            i + 1, most_iterations, history[i % rows].squared_error, after->squared_error);
    }
}
