/* The stage `bin`: sorts the training rows by class, finds each feature's edges, and writes the
 * columns of cells. The order within a class is left to chance, and nothing depends on it. */
#ifndef FOREST_BIN_H
#define FOREST_BIN_H

#include "forest/edges.h"
#include "forest/random.h"
#include "forest/sort.h"

/* The first launch counts the classes. In the second, the tallies are each class's next place. */
KERNEL(GROUP_SIZE)
tally_classes(GLOBAL const forest_plan *plan, GLOBAL const real *table, GLOBAL u32 *tallies,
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

FUNCTION u32 sampled_row(GLOBAL const forest_plan *plan, u32 index) {
    if (plan->rows <= MOST_SAMPLED)
        return index;
    u32 first = (u32)(index * plan->rows / MOST_SAMPLED);
    u32 end = (u32)((index + 1) * plan->rows / MOST_SAMPLED);
    return first + scale_below(philox(plan->seed, index, 0, SAMPLE_STREAM).first, end - first);
}

/* A group takes a span of features, which a CPU reads from each row together. */
KERNEL(GROUP_SIZE)
find_edges(GLOBAL const forest_plan *plan, GLOBAL const real *RESTRICT table,
           GLOBAL real_word *RESTRICT samples, GLOBAL real_word *edges, i64 span) {
    u32 room = (u32)plan->sample_room, count = (u32)plan->sampled;
    i64 first = GROUP_INDEX * span, end = least(first + span, plan->features);
    for (u32 i = ITEM; i < room; i += GROUP_SIZE) {
        GLOBAL const real *row =
            table + training_offset(plan, sampled_row(plan, i < count ? i : 0));
        for (i64 feature = first; feature < end; feature++)
            samples[feature * 2 * room + i] = i < count ? key_of(row[feature]) : HIGHEST_KEY;
    }
    for (i64 feature = first; feature < end; feature++) {
        GLOBAL real_word *keys = samples + feature * 2 * room;
        sort_keys(keys, count, room);
        if (ITEM == 0)
            choose_edges(keys, count, (u32)plan->bins, edges + feature * SLOTS);
    }
}

/* Rows that an item converts side by side, so that their searches overlap. */
enum { ROWS_ABREAST = GROUP_SIZE > 1 ? 1 : 8 };

KERNEL(GROUP_SIZE)
fill_columns(GLOBAL const forest_plan *plan, GLOBAL const real *RESTRICT table,
             GLOBAL const forest_member *RESTRICT sorted, GLOBAL const real_word *RESTRICT edges,
             GLOBAL cell *RESTRICT columns, i64 span) {
    i64 rows = plan->rows, features = plan->features;
    stretch places = item_stretch(0, rows, span);
    for (i64 first = places.first; first < places.end; first += ROWS_ABREAST * GROUP_SIZE) {
        int count = (int)least(ROWS_ABREAST, places.end - first);
        i64 offsets[ROWS_ABREAST];
        for (int i = 0; i < ROWS_ABREAST; i++)
            offsets[i] = training_offset(plan, sorted[first + (i < count ? i : 0)].row);
        for (i64 feature = 0; feature < features; feature++) {
            real_word keys[ROWS_ABREAST];
            u32 bins[ROWS_ABREAST] = {0};
            UNROLL
            for (int i = 0; i < ROWS_ABREAST; i++)
                keys[i] = key_of(table[offsets[i] + feature]);
            UNROLL
            for (u32 step = BINNED ? SLOTS / 2 : 0; step > 0; step /= 2) {
                UNROLL
                for (int i = 0; i < ROWS_ABREAST; i++)
                    SEARCH_STEP(bins[i], step, edges + feature * SLOTS, keys[i]);
            }
            for (int i = 0; i < count; i++)
                columns[feature * rows + first + i] = (cell)(BINNED ? bins[i] : keys[i]);
        }
    }
}

#endif
