/* A counting sort of the points by label, which also gives the masses. The order within a cluster
 * varies from run to run, and exact sums do not depend on it. */
#ifndef KMEANS_STAGED_ORDER_H
#define KMEANS_STAGED_ORDER_H

#include "kmeans/staged/stage.h"
#include "scan.h"

FUNCTION int span_size(i64 count, i64 span) {
    return (int)(span_end(count, span) - GROUP_INDEX * span);
}

#if ORDER_POINTS

FUNCTION void count_span(LOCAL int *tallies, GLOBAL const stored_label *labels, int size) {
    for (int j = ITEM; j < CLUSTERS; j += GROUP_SIZE)
        tallies[j] = 0;
    BARRIER();
    for (int at = ITEM; at < size; at += GROUP_SIZE)
        local_add_i32(tallies + labels[at], 1);
    BARRIER();
}

#endif

KERNEL(GROUP_SIZE) count_labels(STAGE_ARGUMENTS) {
#if ORDER_POINTS
    LOCAL_ARRAY int tallies[CLUSTERS];
    count_span(tallies, labels + GROUP_INDEX * span, span_size(count, span));
    for (int j = ITEM; j < CLUSTERS; j += GROUP_SIZE)
        if (tallies[j])
            global_add_i64(counts + j, (i64)tallies[j]);
#else
    for (i64 i = GROUP_INDEX * span + ITEM; i < span_end(count, span); i += GROUP_SIZE)
        global_add_i64(counts + labels[i], (i64)1);
#endif
}

#define ITEM_COUNTS ((CLUSTERS + GROUP_SIZE - 1) / GROUP_SIZE)

/* One group finds where each cluster starts, and clears the counts and the filter's list. */
KERNEL(GROUP_SIZE) place_clusters(STAGE_ARGUMENTS) {
    LOCAL_ARRAY i64 cells[SCAN_CELLS];
    int first = ITEM * ITEM_COUNTS, end = min(first + ITEM_COUNTS, CLUSTERS);
    i64 own = 0;
    for (int j = first; j < end; j++)
        own += counts[j];
    i64 start = scan_group(cells, own).before;
    for (int j = first; j < end; j++) {
        cursors[j] = start;
        start += counts[j];
        masses[j] += counts[j];
        counts[j] = 0;
    }
    if (ITEM == 0) {
        book->rechecked += book->doubtful;
        book->doubtful = 0;
    }
}

#if ORDER_POINTS

/* A group first sorts its span in local memory, so that neighbouring items store side by side. */
KERNEL(GROUP_SIZE) order_points(STAGE_ARGUMENTS) {
    LOCAL_ARRAY int places[CLUSTERS], offsets[CLUSTERS];
    LOCAL_ARRAY int sorted[ORDER_POINTS]; /* label * ORDER_POINTS + place in the span */
    LOCAL_ARRAY i64 cells[SCAN_CELLS];
    i64 first_point = GROUP_INDEX * span;
    int size = span_size(count, span), own = 0;
    count_span(places, labels + first_point, size);
    for (int j = ITEM; j < CLUSTERS; j += GROUP_SIZE) {
        own += places[j];
        offsets[j] = places[j] ? (int)global_add_i64(cursors + j, (i64)places[j]) : 0;
    }
    int start = (int)scan_group(cells, own).before;
    for (int j = ITEM; j < CLUSTERS; j += GROUP_SIZE) {
        int next = start + places[j];
        offsets[j] -= start;
        places[j] = start;
        start = next;
    }
    BARRIER();
    for (int at = ITEM; at < size; at += GROUP_SIZE) {
        int label = (int)labels[first_point + at];
        sorted[local_add_i32(places + label, 1)] = label * ORDER_POINTS + at;
    }
    BARRIER();
    for (int at = ITEM; at < size; at += GROUP_SIZE) {
        entry point = {(u32)first_point + (u32)sorted[at] % ORDER_POINTS,
                       (u32)sorted[at] / ORDER_POINTS};
        list[offsets[point.note] + at] = point;
    }
}

#else

KERNEL(GROUP_SIZE) order_points(STAGE_ARGUMENTS) {
    for (i64 i = GROUP_INDEX * span + ITEM; i < span_end(count, span); i += GROUP_SIZE) {
        entry point = {(u32)i, labels[i]};
        list[global_add_i64(cursors + point.note, (i64)1)] = point;
    }
}

#endif

#endif
