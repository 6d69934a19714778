/* The stage `bin`: sorts the training rows by class, finds each feature's edges, and writes the
 * columns of cells. The order within a class is left to chance, and nothing depends on it. */
#ifndef FOREST_BIN_H
#define FOREST_BIN_H

#include "forest/random.h"
#include "forest/sort.h"

/* The first launch counts the classes. In the second, the tallies are each class's next place. */
KERNEL(GROUP_SIZE)
tally_classes(GLOBAL const forest_plan *plan, GLOBAL const float *table, GLOBAL u32 *tallies,
              GLOBAL forest_member *sorted, i64 is_placing, i64 span) {
    stretch rows = item_stretch(0, plan->rows, span);
    for (i64 row = rows.first; row < rows.end; row += GROUP_SIZE) {
        u16 label = (u16)table[training_offset(plan, (u32)row) + plan->features];
        u32 place = fetch_add(tallies + label, 1U);
        forest_member member = {(u32)row, label, 1};
        if (is_placing)
            sorted[place] = member;
    }
}

KERNEL(1)
start_classes(GLOBAL const forest_plan *plan, GLOBAL u32 *tallies) {
    for (u32 label = 0, sum = 0; label < plan->classes; label++) {
        sum += tallies[label];
        tallies[label] = sum - tallies[label];
    }
}

/* The first place from `from` on whose key is at least this one. */
FUNCTION u32 first_reaching(GLOBAL const u32 *sorted, u32 from, u32 end, u32 key) {
    while (from < end) {
        u32 middle = (from + end) / 2;
        if (sorted[middle] < key)
            from = middle + 1;
        else
            end = middle;
    }
    return from;
}

FUNCTION u32 next_rise(GLOBAL const u32 *sorted, u32 count, u32 place) {
    return first_reaching(sorted, place + 1, count, sorted[place] + 1);
}

/* An edge lies where the sorted keys rise: everywhere if the bins allow, or else after quantiles.
 */
FUNCTION void choose_edges(GLOBAL const u32 *sorted, u32 count, u32 bins, GLOBAL u32 *edges) {
    u32 distinct = 0, found = 0;
    for (u32 place = 0; place < count && distinct <= bins; distinct++)
        place = next_rise(sorted, count, place);
    u32 last_rise = first_reaching(sorted, 0, count, sorted[count - 1]);
    for (u32 quantile = 1, rise = 0; quantile < bins && rise < last_rise; quantile++) {
        u32 before = distinct <= bins ? rise : (quantile * count - 1) / bins;
        if (before < rise)
            continue;
        rise = (u32)least(next_rise(sorted, count, before), last_rise);
        edges[found++] = key_between(sorted[rise - 1], sorted[rise], 0.5);
    }
    while (found < SLOTS)
        edges[found++] = HIGHEST_KEY;
}

FUNCTION u32 sampled_row(GLOBAL const forest_plan *plan, u32 index) {
    if (plan->rows <= MOST_SAMPLED)
        return index;
    u32 first = (u32)(index * plan->rows / MOST_SAMPLED);
    u32 end = (u32)((index + 1) * plan->rows / MOST_SAMPLED);
    return first + scale_below(philox(plan->seed, index, 0, SAMPLE_STREAM).first, end - first);
}

/* A group takes a span of features, which a CPU reads from each row together. */
KERNEL(GROUP_SIZE)
find_edges(GLOBAL const forest_plan *plan, GLOBAL const float *RESTRICT table,
           GLOBAL u32 *RESTRICT samples, GLOBAL u32 *edges, i64 span) {
    u32 room = (u32)plan->sample_room, count = (u32)plan->sampled;
    i64 first = GROUP_INDEX * span, end = least(first + span, plan->features);
    for (u32 i = ITEM; i < room; i += GROUP_SIZE) {
        GLOBAL const float *row =
            table + training_offset(plan, sampled_row(plan, i < count ? i : 0));
        for (i64 feature = first; feature < end; feature++)
            samples[feature * 2 * room + i] = i < count ? key_of(row[feature]) : HIGHEST_KEY;
    }
    for (i64 feature = first; feature < end; feature++) {
        GLOBAL u32 *keys = samples + feature * 2 * room;
        sort_keys(keys, count, room);
        if (ITEM == 0)
            choose_edges(keys, count, (u32)plan->bins, edges + feature * SLOTS);
    }
}

/* Rows that an item converts side by side, so that their searches overlap. */
enum { ROWS_ABREAST = GROUP_SIZE > 1 ? 1 : 8 };

KERNEL(GROUP_SIZE)
fill_columns(GLOBAL const forest_plan *plan, GLOBAL const float *RESTRICT table,
             GLOBAL const forest_member *RESTRICT sorted, GLOBAL const u32 *RESTRICT edges,
             GLOBAL cell *RESTRICT columns, i64 span) {
    i64 rows = plan->rows, features = plan->features;
    stretch places = item_stretch(0, rows, span);
    for (i64 first = places.first; first < places.end; first += ROWS_ABREAST * GROUP_SIZE) {
        int count = (int)least(ROWS_ABREAST, places.end - first);
        i64 offsets[ROWS_ABREAST];
        for (int i = 0; i < ROWS_ABREAST; i++)
            offsets[i] = training_offset(plan, sorted[first + (i < count ? i : 0)].row);
        for (i64 feature = 0; feature < features; feature++) {
            u32 keys[ROWS_ABREAST], bins[ROWS_ABREAST] = {0};
            UNROLL
            for (int i = 0; i < ROWS_ABREAST; i++)
                keys[i] = key_of(table[offsets[i] + feature]);
            UNROLL
            for (u32 step = IS_BINNED ? SLOTS / 2 : 0; step > 0; step /= 2) {
                UNROLL
                for (int i = 0; i < ROWS_ABREAST; i++)
                    SEARCH_STEP(bins[i], step, edges + feature * SLOTS, keys[i]);
            }
            for (int i = 0; i < count; i++)
                columns[feature * rows + first + i] = (cell)(IS_BINNED ? bins[i] : keys[i]);
        }
    }
}

#endif
