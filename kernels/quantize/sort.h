/* Sorts the magnitudes above t, a byte at a time from the lowest. In each pass every group counts
 * its span's digits, the counts are scanned, and the group moves its keys to where they belong.
 * The first pass reads the input, and drops the rest as the key 0, which is never above t.
 *
 * A GPU's group orders each tile in local memory, so that it writes runs and not single keys. */
#ifndef QUANTIZE_SORT_H
#define QUANTIZE_SORT_H

#include "quantize/group.h"
#include "quantize/magnitude.h"

typedef struct {
    i64 first, end;
    u32 threshold;
    int shift;
} sort_span;

/* Only the device knows how many keys there are after the first pass. */
FUNCTION sort_span sort_span_of(i64 count, i64 groups, i64 pass, GLOBAL const survey *found) {
    if (pass)
        count = found->above;
    i64 span = (count + groups * TILE - 1) / (groups * TILE) * TILE;
    sort_span s = {GROUP_INDEX * span, span_end(count, span), f32_bits(found->threshold),
                   8 * (int)pass};
    return s;
}

FUNCTION u32 digit_of(sort_span s, u32 key) {
    return key >> s.shift & (SORT_BINS - 1);
}

FUNCTION u32 key_of(sort_span s, float x) {
    return magnitude_bits(x) > s.threshold ? magnitude_bits(x) : 0;
}

FUNCTION void load_keys(GLOBAL const float *source, i64 first, sort_span s, u32 *keys) {
    float x[BATCH];
    load_values(source + first, s.end - first, x);
    UNROLL
    for (int i = 0; i < BATCH; i++)
        keys[i] = key_of(s, x[i]);
}

/* The counts lie in the order of the keys' places: by digit, then by group. */
KERNEL(GROUP_SIZE)
count_digits(GLOBAL const float *RESTRICT source, i64 count, i64 groups, i64 pass,
             GLOBAL const survey *found, GLOBAL i64 *counts) {
    LOCAL_ARRAY int tallies[SORT_BINS];
    clear_tallies(tallies, SORT_BINS);
    sort_span s = sort_span_of(count, groups, pass, found);
    for (i64 first = s.first; first < s.end; first += TILE) {
        u32 keys[BATCH];
        load_keys(source, first, s, keys);
        UNROLL
        for (int i = 0; i < BATCH; i++)
            tally(tallies, digit_of(s, keys[i]), keys[i] != 0);
    }
    BARRIER();
    for (int digit = ITEM; digit < SORT_BINS; digit += GROUP_SIZE)
        counts[digit * groups + GROUP_INDEX] = tallies[digit];
}

/* Each group replaces a row's elements by the sums of those before them. */
FUNCTION void scan_row(GLOBAL i64 *rows, i64 columns, LOCAL i64 *cells, GLOBAL i64 *totals) {
    GLOBAL i64 *row = rows + GROUP_INDEX * columns;
    i64 share = (columns + GROUP_SIZE - 1) / GROUP_SIZE, first = ITEM * share, mine = 0;
    i64 end = first + share < columns ? first + share : columns;
    for (i64 i = first; i < end; i++)
        mine += row[i];
    scanned sums = scan_group(cells, mine);
    for (i64 i = first; i < end; i++) {
        i64 next = sums.before + row[i];
        row[i] = sums.before;
        sums.before = next;
    }
    if (ITEM == 0)
        totals[GROUP_INDEX] = sums.total;
}

KERNEL(GROUP_SIZE) scan_rows(GLOBAL i64 *rows, i64 columns, GLOBAL i64 *totals) {
    LOCAL_ARRAY i64 cells[SCAN_CELLS];
    scan_row(rows, columns, cells, totals);
}

#if GROUP_SIZE > 1

/* A warp takes a stretch of the tile, WARP neighbouring keys at a time, and ranks each among the
 * stretch's keys of its digit. Meanwhile the slots hold a tally for each warp and digit. */
enum { WARP = 32, WARPS = GROUP_SIZE / WARP, TILE_SLOTS = GROUP_SIZE * BATCH };

typedef struct __attribute__((aligned(8))) {
    u32 count, lanes; /* those that have the digit now */
} warp_tally;

typedef union {
    u32 keys[TILE_SLOTS];
    warp_tally tallies[WARPS][SORT_BINS];
} tile_slots;

#ifdef __CUDACC__
#define popcount __popc
#define atomic_or atomicOr
#define atomic_add atomicAdd
#endif

#if defined(__CUDACC__) || defined(cl_nv_pragma_unroll)
#define WARP_BARRIER() asm volatile("bar.warp.sync -1;" : : : "memory")
#define UNROLL_WARP_LOOP UNROLL
#else
#define WARP_BARRIER BARRIER
#define UNROLL_WARP_LOOP
#endif

FUNCTION void rank_in_order(sort_span s, const u32 *keys, LOCAL warp_tally *tallies, u32 *ranks) {
    u32 lane = 1U << ITEM % WARP;
    UNROLL_WARP_LOOP
    for (int i = 0; i < BATCH; i++) {
        LOCAL warp_tally *shared = tallies + digit_of(s, keys[i]);
        if (keys[i])
            atomic_or(&shared->lanes, lane);
        WARP_BARRIER();
        warp_tally seen = *shared;
        ranks[i] = seen.count + popcount(seen.lanes & (lane - 1));
        WARP_BARRIER();
        warp_tally next = {ranks[i] + 1, 0};
        if ((seen.lanes & -lane) == lane)
            *shared = next;
        WARP_BARRIER();
    }
}

/* The first pass has no order to keep. */
FUNCTION void rank_anyhow(sort_span s, const u32 *keys, LOCAL warp_tally *tallies, u32 *ranks) {
    UNROLL
    for (int i = 0; i < BATCH; i++)
        ranks[i] = keys[i] ? atomic_add(&tallies[digit_of(s, keys[i])].count, 1U) : 0;
}

FUNCTION void load_stretch(sort_span s, GLOBAL const float *RESTRICT tile, i64 left, u32 *keys) {
    int own = ITEM / WARP * WARP * BATCH + ITEM % WARP;
    int present = (int)(left < TILE ? left : TILE) - own;
    float x[BATCH];
    UNROLL
    for (int i = 0; i < BATCH; i++)
        x[i] = i * WARP < present ? (tile + own)[i * WARP] : 0;
    UNROLL
    for (int i = 0; i < BATCH; i++)
        keys[i] = key_of(s, x[i]);
}

/* There are as many items as digits, and each looks after one cursor. */
FUNCTION void move_tile(sort_span s, GLOBAL const float *RESTRICT source, i64 first,
                        LOCAL tile_slots *slots, LOCAL i64 *cells, LOCAL i64 *cursors,
                        GLOBAL u32 *target) {
    const warp_tally empty = {0, 0};
    u32 keys[BATCH], places[BATCH], run = 0;
    load_stretch(s, source + first, s.end - first, keys);
    UNROLL
    for (int warp = 0; warp < WARPS; warp++)
        slots->tallies[warp][ITEM] = empty;
    BARRIER();
    LOCAL warp_tally *tallies = slots->tallies[ITEM / WARP];
    if (s.shift)
        rank_in_order(s, keys, tallies, places);
    else
        rank_anyhow(s, keys, tallies, places);
    BARRIER();

    UNROLL
    for (int warp = 0; warp < WARPS; warp++)
        run += slots->tallies[warp][ITEM].count;
    scanned runs = scan_group(cells, run);
    u32 start = (u32)runs.before;
    cursors[ITEM] -= start;
    UNROLL
    for (int warp = 0; warp < WARPS; warp++) {
        u32 count = slots->tallies[warp][ITEM].count;
        slots->tallies[warp][ITEM].count = start;
        start += count;
    }
    BARRIER();
    UNROLL
    for (int i = 0; i < BATCH; i++)
        places[i] += tallies[digit_of(s, keys[i])].count;
    BARRIER();
    UNROLL
    for (int i = 0; i < BATCH; i++)
        if (keys[i])
            slots->keys[places[i]] = keys[i];
    BARRIER();
    _Pragma("unroll 4") for (int i = ITEM; i < (int)runs.total; i += GROUP_SIZE)
        target[cursors[digit_of(s, slots->keys[i])] + i] = slots->keys[i];
    BARRIER();
    cursors[ITEM] += start;
}

#else

typedef struct {
    u32 keys[BATCH];
} tile_slots;

/* Closing the gaps first spares a branch that the first pass could not predict. */
FUNCTION void move_tile(sort_span s, GLOBAL const float *RESTRICT source, i64 first,
                        LOCAL tile_slots *slots, LOCAL i64 *cells, LOCAL i64 *cursors,
                        GLOBAL u32 *target) {
    (void)cells;
    u32 keys[BATCH];
    load_keys(source, first, s, keys);
    int size = 0;
    UNROLL
    for (int i = 0; i < BATCH; i++) {
        slots->keys[size] = keys[i];
        size += keys[i] != 0;
    }
    for (int i = 0; i < size; i++)
        target[cursors[digit_of(s, slots->keys[i])]++] = slots->keys[i];
}

#endif

/* The row that holds this group's count of a digit. */
FUNCTION i64 row_of_digit(int digit, i64 groups) {
    return (digit * groups + GROUP_INDEX) / SCAN_ROW;
}

/* Each group scans the rows' totals for itself, which costs less than a launch would. */
KERNEL(GROUP_SIZE)
move_keys(GLOBAL const float *RESTRICT source, i64 count, i64 groups, i64 pass,
          GLOBAL survey *found, GLOBAL const i64 *counts, GLOBAL const i64 *row_totals,
          GLOBAL u32 *RESTRICT target) {
    LOCAL_ARRAY tile_slots slots;
    LOCAL_ARRAY i64 cells[SCAN_CELLS], cursors[SORT_BINS];
    i64 keys = 0;
    for (int first = 0; first < SORT_BINS; first += GROUP_SIZE) {
        int digit = first + ITEM;
        i64 since_last = 0, own = row_of_digit(digit, groups);
        for (i64 row = digit ? row_of_digit(digit - 1, groups) : 0; row < own; row++)
            since_last += row_totals[row];
        scanned rows = scan_group(cells, since_last);
        cursors[digit] = keys + rows.before + since_last + counts[digit * groups + GROUP_INDEX];
        keys += rows.total;
    }
    if (pass == 0 && GROUP_INDEX == 0 && ITEM == 0) {
        for (i64 row = row_of_digit(SORT_BINS - 1, groups); row < groups * SORT_BINS / SCAN_ROW;
             row++)
            keys += row_totals[row];
        found->above = keys;
    }

    sort_span s = sort_span_of(count, groups, pass, found);
    for (i64 first = s.first; first < s.end; first += TILE)
        move_tile(s, source, first, &slots, cells, cursors, target);
}

#endif
