/* The stage `histogram` for a GPU's large nodes. A group takes one feature of one node, and has an
 * item for each slot. Histograms never leave local memory: the members come class by class, so a
 * table for a few classes at a time serves any number. The gathers of cells limit it. */
#ifndef FOREST_SEARCH_LARGE_H
#define FOREST_SEARCH_LARGE_H

#include "forest/level.h"

/* A class's row has segments of slots, each followed by a cell for the weight before it. */
enum {
    SEGMENT = 8,
    SEGMENTS = SLOTS / SEGMENT,
    TABLE_CLASSES = GROUP_SIZE / SEGMENTS,
    TABLE_ROW = SLOTS + SEGMENTS,
    GATHERS = 4, /* that an item has in flight */
    CELL_PARTS = sizeof(cell_word) / sizeof(u32),
};

typedef struct {
    u32 table[TABLE_CLASSES * TABLE_ROW], totals[TABLE_CLASSES];
    cell_word drawn[BINNED ? 1 : SLOTS], cuts[BINNED ? 1 : SLOTS];
    u32 low[CELL_PARTS], high[CELL_PARTS], varies, draw;
} search_memory;

/* The first member from `from` on whose class is at least this one. */
FUNCTION u32 first_of_class(member_list list, u32 from, u32 label) {
    u32 end = list.count;
    if (last_label(list) < label)
        return end;
    while (from < end) {
        u32 middle = (from + end) / 2;
        if (member_at(list, middle).label < label)
            from = middle + 1;
        else
            end = middle;
    }
    return from;
}

/* An item's member for one of its gathers. Past the end it takes its first again. */
FUNCTION forest_member gathered(member_list list, u32 first, u32 gather, u32 end) {
    u32 index = first + gather * GROUP_SIZE;
    return member_at(list, index < end ? index : first);
}

FUNCTION void fill_table(LOCAL search_memory *memory, GLOBAL const cell *RESTRICT column,
                         member_list list, u32 first, u32 end, u32 first_label, u32 first_step) {
    for (int i = ITEM; i < TABLE_CLASSES * TABLE_ROW; i += GROUP_SIZE)
        memory->table[i] = 0;
    BARRIER();
    for (u32 index = first + ITEM; index < end; index += GATHERS * GROUP_SIZE) {
        forest_member taken[GATHERS];
        cell_word values[GATHERS];
        UNROLL
        for (u32 i = 0; i < GATHERS; i++)
            taken[i] = gathered(list, index, i, end);
        UNROLL
        for (u32 i = 0; i < GATHERS; i++)
            values[i] = column[taken[i].row];
        UNROLL
        for (u32 i = 0; i < GATHERS; i++) {
            u32 slot = BINNED ? values[i] : cuts_below(memory->cuts, first_step, values[i]);
            u32 row = taken[i].label - first_label;
            if (index + i * GROUP_SIZE < end)
                fetch_add(memory->table + row * TABLE_ROW + slot + slot / SEGMENT,
                          (u32)taken[i].weight);
        }
    }
    BARRIER();
}

/* Adds the table's classes to the sides of the cut after this item's slot. */
FUNCTION void add_table(LOCAL search_memory *memory, sides *sums) {
    LOCAL u32 *segment = memory->table + ITEM * (SEGMENT + 1);
    u32 running = 0;
    UNROLL
    for (int i = 0; i <= SEGMENT; i++)
        segment[i] = running += segment[i];
    BARRIER();
    if (ITEM < TABLE_CLASSES) {
        LOCAL u32 *befores = memory->table + ITEM * TABLE_ROW + SEGMENT;
        u32 total = 0;
        UNROLL
        for (int i = 0; i < TABLE_ROW; i += SEGMENT + 1) {
            u32 weight = befores[i];
            befores[i] = total;
            total += weight;
        }
        memory->totals[ITEM] = total;
    }
    BARRIER();
    segment = memory->table + ITEM / SEGMENT * (SEGMENT + 1);
    UNROLL
    for (int row = 0; row < TABLE_CLASSES; row++, segment += TABLE_ROW)
        add_class(sums, segment[SEGMENT] + segment[ITEM % SEGMENT], memory->totals[row]);
    BARRIER();
}

FUNCTION cell_range range_of(LOCAL search_memory *memory, GLOBAL const cell *RESTRICT column,
                             member_list list) {
    cell_range range = {HIGHEST_CELL, 0};
    for (u32 index = ITEM; index < list.count; index += GATHERS * GROUP_SIZE) {
        UNROLL
        for (u32 i = 0; i < GATHERS; i++)
            range = widened(range, column[gathered(list, index, i, list.count).row]);
    }
    /* Not every device has a 64-bit minimum, so the winners of a half vie for the next. */
    cell_range whole = {0, 0};
    UNROLL
    for (int part = CELL_PARTS - 1; part >= 0; part--) {
        bool is_upper = part == CELL_PARTS - 1;
        if (is_upper || (u64)(range.low ^ whole.low) >> 32 == 0)
            fetch_min(memory->low + part, (u32)(range.low >> 32 * part));
        if (is_upper || (u64)(range.high ^ whole.high) >> 32 == 0)
            fetch_max(memory->high + part, (u32)(range.high >> 32 * part));
        BARRIER();
        whole.low |= (cell_word)memory->low[part] << 32 * part;
        whole.high |= (cell_word)memory->high[part] << 32 * part;
    }
    return whole;
}

/* Each of the first `count` items brings a cut, and finds its rank. */
FUNCTION void sort_cuts(LOCAL search_memory *memory, int count, cell_word cut) {
    memory->drawn[ITEM] = cut;
    BARRIER();
    int rank = ITEM < count ? 0 : ITEM;
    for (int i = 0; i < count && ITEM < count; i++)
        rank += memory->drawn[i] < cut || (memory->drawn[i] == cut && i < ITEM);
    memory->cuts[rank] = cut;
}

/* A group whose feature is constant claims the node's next draw. Whichever group gets which, they
 * end with the first max_features that vary. */
KERNEL(GROUP_SIZE)
search_large_nodes(LEVEL_PARAMETERS) {
    LOCAL_ARRAY search_memory memory;
    LOCAL_ARRAY forest_candidate offers[GROUP_SIZE];
    u32 wanted = (u32)plan->max_features, samples = (u32)plan->samples;
    GLOBAL forest_ticket *ticket = queue_at(plan, queues, depth) + (u32)GROUP_INDEX / wanted;
    forest_node node = nodes[ticket->node];
    member_list list = members_of(members, node);
    u32 tree = tree_of(plan, first_tree, node);
    feature_order order = order_features(plan, tree, node.path);
    forest_candidate best = no_candidate();
    u32 draw = may_split(plan, node, list) ? (u32)GROUP_INDEX % wanted : order.count;
    while (draw < order.count) {
        u32 feature = drawn_feature(order, draw);
        GLOBAL const cell *column = columns + feature * plan->rows;
        if (ITEM == 0) {
            for (int part = 0; part < CELL_PARTS; part++) {
                memory.low[part] = ~0U;
                memory.high[part] = 0;
            }
            memory.varies = 0;
        }
        if (!BINNED) {
            BARRIER();
            cell_range range = range_of(&memory, column, list);
            sort_cuts(&memory, (int)samples,
                      ITEM < samples ? random_cut(plan->seed, tree, node.path, feature, ITEM, range)
                                     : HIGHEST_CELL);
        }
        sides sums = {0, 0, 0, 0};
        for (u32 first = 0; first < list.count;) {
            u32 label = member_at(list, first).label;
            u32 end = first_of_class(list, first, label + TABLE_CLASSES);
            fill_table(&memory, column, list, first, end, label, first_step_for(samples));
            add_table(&memory, &sums);
            first = end;
        }
        best = candidate_of(sums, (u32)plan->min_leaf, feature, BINNED ? ITEM : memory.cuts[ITEM]);
        if (sums.left > 0 && sums.right > 0)
            fetch_max(&memory.varies, 1U);
        BARRIER();
        if (ITEM == 0)
            memory.draw = memory.varies ? order.count : wanted + fetch_add(&ticket->redraws, 1U);
        BARRIER();
        draw = memory.draw;
    }
    best = best_in_group(offers, GROUP_SIZE, best);
    if (ITEM == 0)
        candidates[GROUP_INDEX] = best;
}

#endif
