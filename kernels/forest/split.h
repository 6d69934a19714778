/* The stage `split`: settles each node, and takes room for its children or its class shares. */
#ifndef FOREST_SPLIT_H
#define FOREST_SPLIT_H

#include "forest/level.h"

/* No fewer than a leaf's classes, and known without a pass over its members. */
FUNCTION u32 room_for_shares(GLOBAL const forest_member *members, forest_node leaf) {
    member_list list = members_of(members, leaf);
    return (u32)least(list.count, last_label(list) - member_at(list, 0).label + 1);
}

KERNEL(GROUP_SIZE)
split_nodes(LEVEL_PARAMETERS) {
    stretch own = item_stretch(first_node, end_node, span);
    u32 children = 0, share_count = 0;
    for (i64 index = own.first; index < own.end; index += GROUP_SIZE) {
        GLOBAL forest_node *node = nodes + index;
        if (is_large(*node) && depth < plan->depth) {
            forest_candidate best = no_candidate();
            for (i64 i = 0; i < plan->max_features; i++)
                best = better(best, candidates[node->link * plan->max_features + i]);
            adopt(node, edges, best);
        }
        bool is_leaf = node->feature == NO_FEATURE;
        node->link = is_leaf ? share_count : children;
        children += is_leaf ? 0 : 2;
        share_count += is_leaf ? room_for_shares(members, *node) : 0;
    }
    u32 first_child = children ? fetch_add(&counters->nodes, children) : 0;
    u32 first_share = share_count ? fetch_add(&counters->shares, share_count) : 0;
    for (i64 index = own.first; index < own.end; index += GROUP_SIZE)
        nodes[index].link += nodes[index].feature == NO_FEATURE ? first_share : first_child;
}

#endif
