/* Sorts the magnitudes above t, a byte at a time from the lowest. In each pass every group counts
 * its span's digits, the counts are scanned, and the group moves its keys to where they belong.
 * The first pass reads the input, and drops the rest as the key 0, which is never above t.
 *
 * A GPU's group orders each tile in local memory, so that it writes runs and not single keys.
 * That ordering limits it, not memory. */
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

FUNCTION void load_keys(GLOBAL const float *source, i64 first, sort_span s, u32 *keys) {
    float x[BATCH];
    load_values(source + first, s.end - first, x);
    UNROLL
    for (int i = 0; i < BATCH; i++)
        keys[i] = magnitude_bits(x[i]) > s.threshold ? magnitude_bits(x[i]) : 0;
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
KERNEL(GROUP_SIZE) scan_rows(GLOBAL i64 *rows, i64 columns, GLOBAL i64 *totals) {
    LOCAL_ARRAY i64 cells[SCAN_CELLS];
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

#if GROUP_SIZE > 1

/* With a gap after every 32 slots, items can read BATCH in a row from different banks. */
#define SLOT(i) ((i) + (i) / 32)
#define TILE_SLOTS SLOT(GROUP_SIZE *BATCH)

/* Orders the tile by four bits, closes its gaps and returns its size. While the keys are in
 * registers, the slots hold a counter for each of the 16 values and each item. */
FUNCTION int order_tile(LOCAL u32 *slots, LOCAL i64 *cells, int size, int shift) {
    u32 keys[BATCH], places[BATCH], counts[BATCH], mine = 0;
    UNROLL
    for (int i = 0; i < BATCH; i++)
        keys[i] = ITEM * BATCH + i < size ? slots[SLOT(ITEM * BATCH + i)] : 0;
    BARRIER();
    LOCAL u32 *counters = slots + SLOT(ITEM);
    UNROLL
    for (int value = 0; value < 16; value++)
        counters[value * SLOT(GROUP_SIZE)] = 0;
    UNROLL
    for (int i = 0; i < BATCH; i++) {
        LOCAL u32 *counter = counters + (keys[i] >> shift & 15) * SLOT(GROUP_SIZE);
        places[i] = *counter;
        *counter = places[i] + (keys[i] != 0);
    }
    BARRIER();
    UNROLL
    for (int i = 0; i < BATCH; i++) {
        counts[i] = mine;
        mine += slots[SLOT(ITEM * BATCH + i)];
    }
    scanned sums = scan_group(cells, mine);
    UNROLL
    for (int i = 0; i < BATCH; i++)
        slots[SLOT(ITEM * BATCH + i)] = (u32)sums.before + counts[i];
    BARRIER();
    UNROLL
    for (int i = 0; i < BATCH; i++)
        places[i] += counters[(keys[i] >> shift & 15) * SLOT(GROUP_SIZE)];
    BARRIER();
    UNROLL
    for (int i = 0; i < BATCH; i++)
        if (keys[i])
            slots[SLOT(places[i])] = keys[i];
    BARRIER();
    return (int)sums.total;
}

/* How many keys of the ordered tile have a lower digit. */
FUNCTION int keys_before(sort_span s, LOCAL const u32 *slots, int size, u32 digit) {
    int low = 0, high = size;
    while (low < high) {
        int middle = (low + high) / 2;
        if (digit_of(s, slots[SLOT(middle)]) < digit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* There are as many items as digits, and each looks after one cursor. */
FUNCTION void move_tile(sort_span s, const u32 *keys, LOCAL u32 *slots, LOCAL i64 *cells,
                        LOCAL i64 *cursors, GLOBAL u32 *target) {
    UNROLL
    for (int i = 0; i < BATCH; i++)
        slots[SLOT(place_in_tile(i))] = keys[i];
    BARRIER();
    int size = order_tile(slots, cells, (int)TILE, s.shift);
    order_tile(slots, cells, size, s.shift + 4);
    int run_start = keys_before(s, slots, size, ITEM);
    int run_end = keys_before(s, slots, size, ITEM + 1);
    cursors[ITEM] -= run_start;
    BARRIER();
    for (int i = ITEM; i < size; i += GROUP_SIZE)
        target[cursors[digit_of(s, slots[SLOT(i)])] + i] = slots[SLOT(i)];
    BARRIER();
    cursors[ITEM] += run_end;
}

#else

#define TILE_SLOTS BATCH

/* Closing the gaps first spares a branch that the first pass could not predict. */
FUNCTION void move_tile(sort_span s, const u32 *keys, LOCAL u32 *slots, LOCAL i64 *cells,
                        LOCAL i64 *cursors, GLOBAL u32 *target) {
    (void)cells;
    int size = 0;
    UNROLL
    for (int i = 0; i < BATCH; i++) {
        slots[size] = keys[i];
        size += keys[i] != 0;
    }
    for (int i = 0; i < size; i++)
        target[cursors[digit_of(s, slots[i])]++] = slots[i];
}

#endif

KERNEL(GROUP_SIZE)
move_keys(GLOBAL const float *RESTRICT source, i64 count, i64 groups, i64 pass,
          GLOBAL survey *found, GLOBAL const i64 *counts, GLOBAL const i64 *row_sums,
          GLOBAL const i64 *total, GLOBAL u32 *RESTRICT target) {
    LOCAL_ARRAY u32 slots[TILE_SLOTS];
    LOCAL_ARRAY i64 cells[SCAN_CELLS], cursors[SORT_BINS];
    for (int digit = ITEM; digit < SORT_BINS; digit += GROUP_SIZE) {
        i64 at = digit * groups + GROUP_INDEX;
        cursors[digit] = row_sums[at / SCAN_ROW] + counts[at];
    }
    if (pass == 0 && GROUP_INDEX == 0 && ITEM == 0)
        found->above = *total;

    sort_span s = sort_span_of(count, groups, pass, found);
    for (i64 first = s.first; first < s.end; first += TILE) {
        u32 keys[BATCH];
        load_keys(source, first, s, keys);
        move_tile(s, keys, slots, cells, cursors, target);
    }
}

#endif
