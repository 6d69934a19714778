/* The stage `histogram` for a GPU's small nodes, which need none: a warp takes a node, and each
 * item tries a cut on all of its members. */
#ifndef FOREST_SEARCH_SMALL_H
#define FOREST_SEARCH_SMALL_H

#include "forest/level.h"

typedef struct __attribute__((aligned(8))) {
    cell_word value;
    u16 weight;
    u16 ends_class;
} held_member;

FUNCTION sides sides_of(LOCAL const held_member *held, u32 count, cell_word cut) {
    sides sums = {0, 0, 0, 0};
    for (u32 i = 0, left = 0, total = 0; i < count; i++) {
        held_member member = held[i];
        left += member.value <= cut ? member.weight : 0;
        total += member.weight;
        if (member.ends_class) {
            add_class(&sums, left, total);
            left = total = 0;
        }
    }
    return sums;
}

KERNEL(SMALL_GROUP_SIZE)
search_nodes(LEVEL_PARAMETERS) {
    LOCAL_ARRAY held_member held[SMALL_NODE];
    LOCAL_ARRAY forest_candidate offers[SMALL_GROUP_SIZE];
    forest_node node = nodes[first_node + GROUP_INDEX];
    member_list list = members_of(members, node);
    if (is_large(node) || !may_split(plan, node, list))
        return;
    for (u32 i = ITEM; i < list.count; i += SMALL_GROUP_SIZE) {
        forest_member member = member_at(list, i);
        held[i].weight = member.weight;
        held[i].ends_class = i + 1 == list.count || member_at(list, i + 1).label != member.label;
    }
    u32 tree = tree_of(plan, first_tree, node);
    u32 cut_count = BINNED ? list.count : (u32)plan->samples;
    feature_order order = order_features(plan, tree, node.path);
    forest_candidate best = no_candidate();
    for (u32 draw = 0, found = 0; draw < order.count && found < plan->max_features; draw++) {
        u32 feature = drawn_feature(order, draw);
        BARRIER();
        for (u32 i = ITEM; i < list.count; i += SMALL_GROUP_SIZE)
            held[i].value = columns[feature * plan->rows + member_at(list, i).row];
        BARRIER();
        cell_range range = {HIGHEST_CELL, 0};
        for (u32 i = 0; i < list.count; i++)
            range = widened(range, held[i].value);
        found += range.low < range.high;
        for (u32 i = ITEM; i < cut_count && range.low < range.high; i += SMALL_GROUP_SIZE) {
            cell_word cut =
                BINNED ? held[i].value : random_cut(plan->seed, tree, node.path, feature, i, range);
            best = better(best, candidate_of(sides_of(held, list.count, cut), (u32)plan->min_leaf,
                                             feature, cut));
        }
    }
    best = best_in_group(offers, SMALL_GROUP_SIZE, best);
    if (ITEM == 0)
        adopt(nodes + first_node + GROUP_INDEX, edges, best);
}

#endif
