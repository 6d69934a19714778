/* The points that must be added up after a pass has labelled them: all, or with KEEPS_SUMS those
 * that moved. The labels are then followed by those under which the points were last added. */
#ifndef KMEANS_STAGED_MOVERS_H
#define KMEANS_STAGED_MOVERS_H

#include "kmeans/staged/stage.h"

/* An item's of its group's span, `apart` from each other. One that stays has no clusters. */
FUNCTION void find_moves(selection chosen, GLOBAL const stored_label *labels, i64 count, i64 span,
                         int apart, move *own) {
    i64 first = GROUP_INDEX * span;
    int size = (int)(span_end(chosen.count, span) - first);
    UNROLL
    for (int i = 0; i < ORDERED_POINTS; i++) {
        int at = ITEM + i * apart;
        u32 row = (u32)chosen_row(chosen, first + min(at, size - 1));
        int now = (int)labels[row];
        int before = KEEPS_SUMS ? cluster_of(labels[count + row]) : NO_CLUSTER;
        bool moves = at < size && now != before;
        move point = {row, moves ? before : NO_CLUSTER, moves ? now : NO_CLUSTER};
        own[i] = point;
    }
}

/* A barrier must keep it apart from find_moves. */
FUNCTION void note_summed(GLOBAL stored_label *labels, i64 count, move point) {
    if (KEEPS_SUMS && point.to != NO_CLUSTER)
        labels[count + point.row] = (stored_label)point.to;
}

#endif
