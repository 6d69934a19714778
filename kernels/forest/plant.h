/* The stage `bootstrap`: a group draws one tree's sample and makes its root. */
#ifndef FOREST_PLANT_H
#define FOREST_PLANT_H

#include "forest/level.h"

/* A byte for each row keeps these scattered counts in cache. No row is drawn 256 times. */
FUNCTION void count_draw(GLOBAL u32 *tallies, u32 row) {
#if GROUP_SIZE > 1
    fetch_add(tallies + row / 4, 1U << row % 4 * 8);
#else
    tallies[row / 4] += 1U << row % 4 * 8;
#endif
}

FUNCTION void draw_sample(u64 seed, u32 tree, u32 rows, GLOBAL u32 *tallies) {
    for (u32 i = ITEM; 4 * i < rows; i += GROUP_SIZE)
        tallies[i] = 0;
    GLOBAL_BARRIER();
    for (u32 pair = ITEM; 2 * pair < rows; pair += GROUP_SIZE) {
        random_words words = philox(seed, pair, tree, BOOTSTRAP_STREAM);
        count_draw(tallies, scale_below(words.first, rows));
        if (2 * pair + 1 < rows)
            count_draw(tallies, scale_below(words.second, rows));
    }
    GLOBAL_BARRIER();
}

/* The tallies borrow the tree's part of the buffer that the first level routes into. */
KERNEL(GROUP_SIZE)
plant(GLOBAL const forest_plan *plan, GLOBAL const forest_member *RESTRICT sorted,
      GLOBAL forest_node *nodes, GLOBAL forest_member *RESTRICT members, GLOBAL u32 *spare,
      GLOBAL forest_ticket *queues, GLOBAL forest_counters *counters, i64 first_tree) {
    LOCAL_ARRAY i64 scan_cells[SCAN_CELLS];
    u32 rows = (u32)plan->rows, start = (u32)(GROUP_INDEX + 1) * rows - 1, count = 0;
    bool bootstraps = plan->bootstraps;
    GLOBAL u32 *tallies = spare + GROUP_INDEX * 2 * rows;
    draw_sample(plan->seed, (u32)(first_tree + GROUP_INDEX), bootstraps ? rows : 0, tallies);
    for (u32 tile = 0; tile < rows; tile += LIST_TILE) {
        forest_member run[ITEM_RUN];
        u32 drawn = 0;
        UNROLL
        for (u32 i = 0; i < ITEM_RUN; i++) {
            u32 place = tile + ITEM * ITEM_RUN + i;
            forest_member row = sorted[place < rows ? place : 0];
            u32 weight = bootstraps ? tallies[row.row / 4] >> row.row % 4 * 8 & 255 : 1;
            forest_member member = {place, row.label, (u16)(place < rows ? weight : 0)};
            run[i] = member;
            drawn += member.weight > 0;
        }
        scanned sums = scan_group(scan_cells, drawn);
        u32 next = start - count - (u32)sums.before;
        UNROLL
        for (u32 i = 0; i < ITEM_RUN; i++)
            if (run[i].weight)
                members[next--] = run[i];
        count += (u32)sums.total;
    }
    if (ITEM == 0) {
        fetch_add(&counters->nodes, 1U);
        add_node(plan, nodes, queues, counters, 0, (u32)GROUP_INDEX,
                 new_node(1, start, count, rows));
    }
}

#endif
