/* What the kernels of one level share: their arguments, a node's members, and a split's score. */
#ifndef FOREST_LEVEL_H
#define FOREST_LEVEL_H

#include "forest/group.h"
#include "forest/random.h"

typedef struct {
    double score; /* 0 where there is no split */
    u32 feature;
    cell_word cut; /* greater cells go right */
} forest_candidate;

/* The level's nodes are those from first_node up to end_node. They own parts of `members`, and
 * their children get the same parts of `routed`. */
#define MAYBE_UNUSED __attribute__((unused))
#define LEVEL_PARAMETERS                                                                           \
    MAYBE_UNUSED GLOBAL const forest_plan *RESTRICT plan,                                          \
        MAYBE_UNUSED GLOBAL const cell *RESTRICT columns,                                          \
        MAYBE_UNUSED GLOBAL const real_word *RESTRICT edges,                                       \
        MAYBE_UNUSED GLOBAL forest_node *nodes,                                                    \
        MAYBE_UNUSED GLOBAL const forest_member *RESTRICT members,                                 \
        MAYBE_UNUSED GLOBAL forest_member *RESTRICT routed,                                        \
        MAYBE_UNUSED GLOBAL forest_ticket *queues,                                                 \
        MAYBE_UNUSED GLOBAL forest_candidate *candidates,                                          \
        MAYBE_UNUSED GLOBAL forest_share *shares, MAYBE_UNUSED GLOBAL forest_counters *counters,   \
        MAYBE_UNUSED i64 first_tree, MAYBE_UNUSED i64 depth, MAYBE_UNUSED i64 first_node,          \
        MAYBE_UNUSED i64 end_node, MAYBE_UNUSED i64 span

typedef struct {
    GLOBAL const forest_member *first;
    i64 step;
    u32 count;
} member_list;

FUNCTION member_list members_of(GLOBAL const forest_member *members, forest_node node) {
    member_list list = {members + node.start, node.path % 2 ? -1 : 1, node.count};
    return list;
}

FUNCTION forest_member member_at(member_list list, u32 index) {
    return list.first[list.step * index];
}

/* A CPU's gathers do not overlap by themselves, since each decides where a store goes. */
FUNCTION void prefetch_ahead(GLOBAL const cell *column, member_list list, u32 index) {
#if GROUP_SIZE == 1
    enum { AHEAD = 24 };
    if (index + AHEAD < list.count)
        __builtin_prefetch(column + member_at(list, index + AHEAD).row);
#endif
}

FUNCTION u32 last_label(member_list list) {
    return member_at(list, list.count - 1).label;
}

FUNCTION bool is_pure(member_list list) {
    return member_at(list, 0).label == last_label(list);
}

/* Each tree of the batch has room for all rows. */
FUNCTION u32 tree_of(GLOBAL const forest_plan *plan, i64 first_tree, forest_node node) {
    return (u32)first_tree + node.start / (u32)plan->rows;
}

FUNCTION bool is_large(forest_node node) {
    return GROUP_SIZE > 1 && node.count > SMALL_NODE;
}

FUNCTION bool may_split(GLOBAL const forest_plan *plan, forest_node node, member_list list) {
    return node.size >= 2 * plan->min_leaf && !is_pure(list);
}

FUNCTION GLOBAL forest_ticket *queue_at(GLOBAL const forest_plan *plan,
                                        GLOBAL forest_ticket *queues, i64 depth) {
    return queues + depth % 2 * plan->queue_room;
}

/* Stores a node of that depth as a leaf, and queues it if it is large. */
FUNCTION void add_node(GLOBAL const forest_plan *plan, GLOBAL forest_node *nodes,
                       GLOBAL forest_ticket *queues, GLOBAL forest_counters *counters, i64 depth,
                       u32 index, forest_node node) {
    if (is_large(node)) {
        forest_ticket ticket = {index, 0};
        node.link = fetch_add(counters->queued + depth, 1U);
        queue_at(plan, queues, depth)[node.link] = ticket;
    }
    nodes[index] = node;
}

FUNCTION forest_node new_node(u64 path, u32 start, u32 count, u32 size) {
    forest_node node = {path, start, count, size, 0, NO_FEATURE, 0, 0};
    return node;
}

/* The weight on each side of a cut, and the sum of its classes' squared weights. */
typedef struct {
    u32 left, right;
    u64 left_squares, right_squares;
} sides;

FUNCTION void add_class(sides *sums, u32 left, u32 total) {
    sums->left += left;
    sums->right += total - left;
    sums->left_squares += (u64)left * left;
    sums->right_squares += (u64)(total - left) * (total - left);
}

/* With a single division, equal fractions give equal scores. */
FUNCTION forest_candidate candidate_of(sides sums, u32 min_leaf, u32 feature, cell_word cut) {
    forest_candidate made = {0, feature, cut};
    double left = sums.left, right = sums.right;
    if (sums.left >= min_leaf && sums.right >= min_leaf)
        made.score =
            ((double)(i64)sums.left_squares * right + (double)(i64)sums.right_squares * left) /
            (left * right);
    return made;
}

FUNCTION forest_candidate no_candidate(void) {
    forest_candidate none = {0, 0, 0};
    return none;
}

FUNCTION forest_candidate better(forest_candidate a, forest_candidate b) {
    bool is_lower = a.feature != b.feature ? a.feature < b.feature : a.cut < b.cut;
    return (a.score != b.score ? a.score > b.score : is_lower) ? a : b;
}

FUNCTION void adopt(GLOBAL forest_node *node, GLOBAL const real_word *edges,
                    forest_candidate best) {
    if (best.score > 0) {
        node->feature = (u16)best.feature;
        node->bin = BINNED ? (u16)best.cut : 0;
        node->threshold = value_of(BINNED ? edges[best.feature * SLOTS + best.cut] : best.cut);
    }
}

FUNCTION cell_word cut_of(forest_node node) {
    return BINNED ? node.bin : (cell_word)key_of(node.threshold);
}

#if GROUP_SIZE > 1
/* Item 0 gets the best of the group's candidates, and may then change what the others read. */
FUNCTION forest_candidate best_in_group(LOCAL forest_candidate *offers, int items,
                                        forest_candidate own) {
    int rakes = items > SMALL_GROUP_SIZE ? 16 : 4;
    offers[ITEM] = own;
    GLOBAL_BARRIER();
    /* Each step starts from memory: PoCL 3 miscompiles a candidate that crosses these barriers. */
    if (ITEM < rakes) {
        forest_candidate raked = offers[ITEM];
        for (int i = ITEM + rakes; i < items; i += rakes)
            raked = better(raked, offers[i]);
        offers[ITEM] = raked;
    }
    BARRIER();
    forest_candidate best = offers[0];
    for (int i = 1; ITEM == 0 && i < rakes; i++)
        best = better(best, offers[i]);
    return best;
}
#endif

#endif
