/* A counting sort of the points by label, which also gives the masses. The order within a cluster
 * varies from run to run, and exact sums do not depend on it. */
#ifndef KMEANS_STAGED_ORDER_H
#define KMEANS_STAGED_ORDER_H

#include "kmeans/staged/stage.h"
#include "scan.h"

#if LOCAL_COUNTS

FUNCTION void count_span(LOCAL int *tallies, GLOBAL const stored_label *labels, i64 count,
                         i64 span) {
    for (int j = ITEM; j < CLUSTERS; j += GROUP_SIZE)
        tallies[j] = 0;
    BARRIER();
#pragma unroll 8
    for (i64 i = GROUP_INDEX * span + ITEM; i < span_end(count, span); i += GROUP_SIZE)
        local_add_i32(tallies + labels[i], 1);
    BARRIER();
}

#endif

KERNEL(GROUP_SIZE) count_labels(STAGE_ARGUMENTS) {
#if LOCAL_COUNTS
    LOCAL_ARRAY int tallies[CLUSTERS];
    count_span(tallies, labels, count, span);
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

KERNEL(GROUP_SIZE) order_points(STAGE_ARGUMENTS) {
#if LOCAL_COUNTS
    LOCAL_ARRAY int places[CLUSTERS];
    count_span(places, labels, count, span);
    for (int j = ITEM; j < CLUSTERS; j += GROUP_SIZE)
        if (places[j])
            places[j] = (int)global_add_i64(cursors + j, (i64)places[j]);
    BARRIER();
#endif
#pragma unroll 8
    for (i64 i = GROUP_INDEX * span + ITEM; i < span_end(count, span); i += GROUP_SIZE) {
        entry point = {(u32)i, labels[i]};
#if LOCAL_COUNTS
        list[local_add_i32(places + point.note, 1)] = point;
#else
        list[global_add_i64(cursors + point.note, (i64)1)] = point;
#endif
    }
}

#endif
