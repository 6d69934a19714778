/* The stage `route`: a split hands its members to its children, and a leaf adds up its classes.
 * The left child fills the node's room from the bottom and the right from the top, so one pass
 * does it, and both keep the order of classes. */
#ifndef FOREST_ROUTE_H
#define FOREST_ROUTE_H

#include "forest/level.h"

FUNCTION u32 bottom_of(forest_node node) {
    return node.path % 2 ? node.start + 1 - node.count : node.start;
}

FUNCTION void add_children(GLOBAL const forest_plan *plan, GLOBAL forest_node *nodes,
                           GLOBAL forest_ticket *queues, GLOBAL forest_counters *counters,
                           i64 depth, forest_node node, u32 left_count, u32 left_size) {
    add_node(plan, nodes, queues, counters, depth + 1, node.link,
             new_node(2 * node.path, bottom_of(node), left_count, left_size));
    add_node(plan, nodes, queues, counters, depth + 1, node.link + 1,
             new_node(2 * node.path + 1, bottom_of(node) + node.count - 1, node.count - left_count,
                      node.size - left_size));
}

FUNCTION void write_share(GLOBAL forest_share *share, u32 label, u32 running_weight) {
    share->label = label;
    share->running_weight = running_weight;
}

FUNCTION void close_leaf(member_list list, u32 size, GLOBAL forest_share *share) {
    u32 last = last_label(list), running = 0;
    for (u32 i = 0; member_at(list, i).label != last; i++) {
        forest_member member = member_at(list, i);
        running += member.weight;
        if (member_at(list, i + 1).label != member.label)
            write_share(share++, member.label, running);
    }
    write_share(share, last, size);
}

/* An item for each node that is not large. */
KERNEL(GROUP_SIZE)
route_nodes(LEVEL_PARAMETERS) {
    stretch own = item_stretch(first_node, end_node, span);
    for (i64 index = own.first; index < own.end; index += GROUP_SIZE) {
        forest_node node = nodes[index];
        member_list list = members_of(members, node);
        if (is_large(node))
            continue;
        if (node.feature == NO_FEATURE) {
            close_leaf(list, node.size, shares + node.link);
            continue;
        }
        GLOBAL const cell *column = columns + node.feature * plan->rows;
        cell_word cut = cut_of(node);
        u32 left = bottom_of(node), right = left + node.count - 1, size = 0;
        for (u32 i = 0; i < list.count; i++) {
            forest_member member = member_at(list, i);
            prefetch_ahead(column, list, i);
            u32 goes_left = column[member.row] <= cut;
            /* Both places are free, and writing both spares a branch. */
            routed[left] = member;
            routed[right] = member;
            left += goes_left;
            right -= 1 - goes_left;
            size += goes_left * member.weight;
        }
        add_children(plan, nodes, queues, counters, depth, node, left - bottom_of(node), size);
    }
}

#if GROUP_SIZE > 1

/* A group for each large node. It marks the members that go left, or in a leaf those that end a
 * class, and one scan gives both their ranks and the running weight. */
KERNEL(GROUP_SIZE)
route_large_nodes(LEVEL_PARAMETERS) {
    LOCAL_ARRAY i64 scan_cells[SCAN_CELLS];
    forest_node node = nodes[queue_at(plan, queues, depth)[GROUP_INDEX].node];
    member_list list = members_of(members, node);
    bool is_leaf = node.feature == NO_FEATURE;
    GLOBAL const cell *column = columns + (is_leaf ? 0 : node.feature * plan->rows);
    cell_word cut = cut_of(node);
    u32 bottom = bottom_of(node), top = bottom + node.count - 1;
    u32 end = is_leaf && is_pure(list) ? 0 : list.count;
    i64 done = 0; /* the weight in the high half, and the marks in the low */
    for (u32 tile = 0; tile < end; tile += LIST_TILE) {
        u32 first = tile + ITEM * ITEM_RUN;
        forest_member run[ITEM_RUN];
        i64 amounts[ITEM_RUN], sum = 0;
        UNROLL
        for (u32 i = 0; i < ITEM_RUN; i++)
            run[i] = member_at(list, first + i < end ? first + i : 0);
        UNROLL
        for (u32 i = 0; i < ITEM_RUN; i++) {
            bool is_marked = is_leaf ? first + i + 1 < end &&
                                           member_at(list, first + i + 1).label != run[i].label
                                     : column[run[i].row] <= cut;
            amounts[i] = first + i < end && (is_leaf || is_marked)
                             ? (i64)run[i].weight << 32 | (i64)is_marked
                             : 0;
            sum += amounts[i];
        }
        scanned sums = scan_group(scan_cells, sum);
        i64 running = done + sums.before;
        UNROLL
        for (u32 i = 0; i < ITEM_RUN; i++) {
            u32 rank = (u32)running;
            running += amounts[i];
            if (is_leaf && amounts[i] % 2)
                write_share(shares + node.link + rank, run[i].label, (u32)(running >> 32));
            if (!is_leaf && first + i < end)
                routed[amounts[i] ? bottom + rank : top - (first + i - rank)] = run[i];
        }
        done += sums.total;
    }
    if (ITEM == 0 && is_leaf)
        write_share(shares + node.link + (u32)done, last_label(list), node.size);
    if (ITEM == 0 && !is_leaf)
        add_children(plan, nodes, queues, counters, depth, node, (u32)done, (u32)(done >> 32));
}

#endif

#endif
