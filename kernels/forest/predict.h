/* The stage `predict`. An item takes a test row's own values through the trees, in their order, so
 * its votes are rounded alike on every device and for any batches. */
#ifndef FOREST_PREDICT_H
#define FOREST_PREDICT_H

#include "forest/cells.h"
#include "forest/group.h"

/* Trees that an item descends side by side, so that their loads overlap. */
enum { TREES_ABREAST = GROUP_SIZE > 1 ? 4 : 8 };

FUNCTION void add_leaf(GLOBAL const forest_node *leaf, GLOBAL const forest_share *shares,
                       GLOBAL double *votes) {
    u32 size = leaf->size;
    for (u32 i = leaf->link, before = 0; before < size; i++) {
        forest_share share = shares[i];
        votes[share.label] += (double)(share.running_weight - before) / size;
        before = share.running_weight;
    }
}

FUNCTION void find_leaves(GLOBAL const forest_node *RESTRICT nodes, GLOBAL const real *RESTRICT row,
                          u32 places[TREES_ABREAST]) {
    for (u32 moves = 1; moves;) {
        moves = 0;
        UNROLL
        for (int i = 0; i < TREES_ABREAST; i++) {
            forest_node node = nodes[places[i]];
            u32 splits = -(u32)(node.feature != NO_FEATURE);
            u32 child = node.link + (row[node.feature & splits] > node.threshold);
            places[i] = (child & splits) | (places[i] & ~splits);
            moves |= splits;
        }
    }
}

KERNEL(GROUP_SIZE)
vote(GLOBAL const forest_plan *RESTRICT plan, GLOBAL const real *RESTRICT table,
     GLOBAL const forest_node *RESTRICT nodes, GLOBAL const forest_share *RESTRICT shares,
     GLOBAL double *RESTRICT votes, i64 trees, i64 span) {
    stretch rows = item_stretch(0, plan->test_rows, span);
    for (i64 first = 0; first < trees; first += TREES_ABREAST) {
        for (i64 row = rows.first; row < rows.end; row += GROUP_SIZE) {
            u32 places[TREES_ABREAST];
            UNROLL
            for (int i = 0; i < TREES_ABREAST; i++)
                places[i] = (u32)least(first + i, trees - 1);
            find_leaves(nodes, table + test_offset(plan, row), places);
            UNROLL
            for (int i = 0; i < TREES_ABREAST; i++)
                if (first + i < trees)
                    add_leaf(nodes + places[i], shares, votes + row * plan->classes);
        }
    }
}

KERNEL(GROUP_SIZE)
elect(GLOBAL const forest_plan *plan, GLOBAL const double *votes, GLOBAL int *predictions,
      i64 span) {
    stretch rows = item_stretch(0, plan->test_rows, span);
    for (i64 row = rows.first; row < rows.end; row += GROUP_SIZE) {
        GLOBAL const double *own = votes + row * plan->classes;
        int winner = 0;
        for (int label = 1; label < plan->classes; label++)
            winner = own[label] > own[winner] ? label : winner;
        predictions[row] = winner;
    }
}

#endif
