/* The stage `histogram` on a CPU. A node's members come class by class, so one histogram serves
 * each class in turn, and leaves behind what every slot adds to the left side's sums. Only the
 * slots in use are visited: a node costs the same with any number of classes or bins. */
#ifndef FOREST_SERIAL_SEARCH_H
#define FOREST_SERIAL_SEARCH_H

#include "forest/level.h"

enum { SLOT_WORDS = SLOTS / 64 };

/* All zero between features. A product is of a class's weight on the left and its total. */
typedef struct {
    u32 class_weights[SLOTS], weights[SLOTS];
    u64 squares[SLOTS], products[SLOTS];
    u64 used[SLOT_WORDS];
} histogram;

typedef struct {
    GLOBAL const cell *column;
    LOCAL const cell_word *cuts; /* random ones */
    u32 first_step;
} slotting;

FUNCTION u32 slot_of(slotting slots, u32 row) {
    return BINNED ? slots.column[row] : cuts_below(slots.cuts, slots.first_step, slots.column[row]);
}

FUNCTION u32 take_lowest_bit(u64 *bits) {
    u32 place = (u32)__builtin_ctzll(*bits);
    *bits &= *bits - 1;
    return place;
}

/* Adds the class that starts at *next, and gives its weight. */
FUNCTION u32 tally_class(histogram *sums, slotting slots, member_list list, u32 *next) {
    u64 used[SLOT_WORDS] = {0};
    u32 total = 0, index = *next, label = member_at(list, index).label;
    do {
        forest_member member = member_at(list, index);
        prefetch_ahead(slots.column, list, index);
        u32 slot = slot_of(slots, member.row);
        sums->class_weights[slot] += member.weight;
        used[slot / 64] |= (u64)1 << slot % 64;
        total += member.weight;
    } while (++index < list.count && member_at(list, index).label == label);
    *next = index;

    u64 before = 0;
    for (u32 word = 0; word < SLOT_WORDS; word++) {
        sums->used[word] |= used[word];
        for (u64 bits = used[word]; bits;) {
            u32 slot = 64 * word + take_lowest_bit(&bits);
            u64 weight = sums->class_weights[slot];
            sums->class_weights[slot] = 0;
            sums->weights[slot] += (u32)weight;
            sums->squares[slot] += weight * (2 * before + weight);
            sums->products[slot] += weight * total;
            before += weight;
        }
    }
    return total;
}

FUNCTION forest_candidate best_cut(histogram *sums, slotting slots, member_list list, u32 min_leaf,
                                   u32 feature) {
    sides split = {0, 0, 0, 0};
    for (u32 next = 0; next < list.count;)
        add_class(&split, 0, tally_class(sums, slots, list, &next));
    forest_candidate best = no_candidate();
    for (u32 word = 0; word < SLOT_WORDS; word++) {
        for (u64 bits = sums->used[word]; bits;) {
            u32 slot = 64 * word + take_lowest_bit(&bits);
            split.left += sums->weights[slot];
            split.right -= sums->weights[slot];
            split.left_squares += sums->squares[slot];
            split.right_squares += sums->squares[slot] - 2 * sums->products[slot];
            sums->squares[slot] = sums->products[slot] = sums->weights[slot] = 0;
            forest_candidate here = candidate_of(split, min_leaf, feature, slot);
            best.cut = here.score > best.score ? slot : best.cut;
            best.score = here.score > best.score ? here.score : best.score;
        }
        sums->used[word] = 0;
    }
    best.feature = feature;
    best.cut = BINNED ? best.cut : slots.cuts[best.cut];
    return best;
}

FUNCTION bool varies(GLOBAL const cell *column, member_list list) {
    cell first = column[member_at(list, 0).row];
    for (u32 i = 1; i < list.count; i++)
        if (column[member_at(list, i).row] != first)
            return true;
    return false;
}

FUNCTION cell_range range_of(GLOBAL const cell *column, member_list list) {
    cell_range range = {HIGHEST_CELL, 0};
    for (u32 i = 0; i < list.count; i++)
        range = widened(range, column[member_at(list, i).row]);
    return range;
}

FUNCTION void insert_cut(LOCAL cell_word *cuts, u32 count, cell_word cut) {
    for (u32 i = 0; i < count; i++) {
        cell_word held = cuts[i];
        cuts[i] = held < cut ? held : cut;
        cut = held < cut ? cut : held;
    }
    cuts[count] = cut;
}

KERNEL(1)
search_nodes(LEVEL_PARAMETERS) {
    LOCAL_ARRAY cell_word cuts[SLOTS];
    for (int i = 0; i < SLOTS; i++)
        cuts[i] = HIGHEST_CELL;
    histogram sums = {{0}, {0}, {0}, {0}, {0}};
    stretch own = item_stretch(first_node, end_node, span);
    for (i64 index = own.first; index < own.end; index++) {
        forest_node node = nodes[index];
        member_list list = members_of(members, node);
        if (!may_split(plan, node, list))
            continue;
        u32 tree = tree_of(plan, first_tree, node);
        feature_order order = order_features(plan, tree, node.path);
        forest_candidate best = no_candidate();
        for (u32 draw = 0, found = 0; draw < order.count && found < plan->max_features; draw++) {
            u32 feature = drawn_feature(order, draw);
            slotting slots = {columns + feature * plan->rows, cuts, first_step_for(plan->samples)};
            if (!varies(slots.column, list))
                continue;
            found++;
            if (!BINNED) {
                cell_range range = range_of(slots.column, list);
                for (u32 i = 0; i < plan->samples; i++)
                    insert_cut(cuts, i, random_cut(plan->seed, tree, node.path, feature, i, range));
            }
            best = better(best, best_cut(&sums, slots, list, (u32)plan->min_leaf, feature));
        }
        adopt(nodes + index, edges, best);
    }
}

#endif
