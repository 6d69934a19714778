/* A counting sort, by cluster, of what must be added up: every point, or with KEEPS_SUMS only those
 * that moved, once where they arrive and once where they leave. The order within a cluster varies
 * from run to run, and exact sums do not depend on it.
 *
 * `counts` has each cluster's entries, and then its cursor in the list. With KEEPS_SUMS, the labels
 * are followed by those under which the points were last added. */
#ifndef KMEANS_STAGED_ORDER_H
#define KMEANS_STAGED_ORDER_H

#include "kmeans/staged/stage.h"
#include "scan.h"

enum { ARRIVING, LEAVING, SIDES = 1 + KEEPS_SUMS };

/* A group's share of the chosen points. */
typedef struct {
    selection chosen;
    GLOBAL stored_label *labels, *summed;
    i64 first;
    int size;
} share;

FUNCTION share open_share(GLOBAL pruning *state, GLOBAL stored_label *labels, i64 count, i64 span) {
    share own = {select_points(state, count), labels, labels + count, GROUP_INDEX * span};
    own.size = (int)max(span_end(own.chosen.count, span) - own.first, (i64)0);
    return own;
}

FUNCTION i64 row_at(share own, int at) {
    return chosen_row(own.chosen, own.first + at);
}

/* The cluster that a point arrives at or leaves, or NO_CLUSTER. */
FUNCTION int cluster_at(share own, int at, int side) {
    i64 row = row_at(own, at);
    int now = (int)own.labels[row], before = KEEPS_SUMS ? cluster_of(own.summed[row]) : NO_CLUSTER;
    return now == before ? NO_CLUSTER : side == ARRIVING ? now : before;
}

FUNCTION entry entry_of(share own, int at, u32 cluster, int side) {
    entry point = {(u32)row_at(own, at), side == LEAVING ? cluster | LEAVES : cluster};
    return point;
}

FUNCTION void mark_summed(share own) {
    for (int at = ITEM; KEEPS_SUMS && at < own.size; at += GROUP_SIZE) {
        i64 row = row_at(own, at);
        if (own.summed[row] != own.labels[row])
            own.summed[row] = own.labels[row];
    }
}

#if ORDER_POINTS

FUNCTION void count_share(LOCAL int *tallies, share own, int first_side, int end_side) {
    for (int j = ITEM; j < CLUSTERS; j += GROUP_SIZE)
        tallies[j] = 0;
    BARRIER();
    for (int at = ITEM; at < own.size; at += GROUP_SIZE) {
        for (int side = first_side; side < end_side; side++) {
            int cluster = cluster_at(own, at, side);
            if (cluster != NO_CLUSTER)
                local_add_i32(tallies + cluster, 1);
        }
    }
    BARRIER();
}

KERNEL(GROUP_SIZE) count_labels(STAGE_ARGUMENTS) {
    LOCAL_ARRAY int tallies[CLUSTERS];
    share own = open_share(pruning_state, labels, count, span);
    if (own.size == 0)
        return;
    count_share(tallies, own, ARRIVING, SIDES);
    for (int j = ITEM; j < CLUSTERS; j += GROUP_SIZE)
        if (tallies[j])
            global_add_i64(counts + j, (i64)tallies[j]);
}

/* A group first sorts its share in local memory, so that neighbouring items store side by side. */
KERNEL(GROUP_SIZE) order_points(STAGE_ARGUMENTS) {
    LOCAL_ARRAY int places[CLUSTERS];
    LOCAL_ARRAY u32 offsets[CLUSTERS];
    LOCAL_ARRAY u32 sorted[ORDER_POINTS]; /* cluster * ORDER_POINTS + place in the share */
    LOCAL_ARRAY i64 cells[SCAN_CELLS];
    share own = open_share(pruning_state, labels, count, span);
    if (own.size == 0 || book->ordered == 0)
        return;
    for (int side = ARRIVING; side < SIDES; side++) {
        count_share(places, own, side, side + 1);
        int entries = 0;
        for (int j = ITEM; j < CLUSTERS; j += GROUP_SIZE) {
            entries += places[j];
            offsets[j] = places[j] ? (u32)global_add_i64(counts + CLUSTERS + j, (i64)places[j]) : 0;
        }
        scanned all = scan_group(cells, entries);
        for (int j = ITEM, start = (int)all.before; j < CLUSTERS; j += GROUP_SIZE) {
            int next = start + places[j];
            offsets[j] -= start;
            places[j] = start;
            start = next;
        }
        BARRIER();
        for (int at = ITEM; all.total && at < own.size; at += GROUP_SIZE) {
            int cluster = cluster_at(own, at, side);
            if (cluster != NO_CLUSTER)
                sorted[local_add_i32(places + cluster, 1)] = cluster * ORDER_POINTS + at;
        }
        BARRIER();
        for (u32 at = ITEM; at < all.total; at += GROUP_SIZE) {
            u32 cluster = sorted[at] / ORDER_POINTS;
            list[offsets[cluster] + at] = entry_of(own, sorted[at] % ORDER_POINTS, cluster, side);
        }
    }
    mark_summed(own);
}

#else

KERNEL(GROUP_SIZE) count_labels(STAGE_ARGUMENTS) {
    share own = open_share(pruning_state, labels, count, span);
    for (int at = ITEM; at < own.size; at += GROUP_SIZE) {
        for (int side = ARRIVING; side < SIDES; side++) {
            int cluster = cluster_at(own, at, side);
            if (cluster != NO_CLUSTER)
                global_add_i64(counts + cluster, (i64)1);
        }
    }
}

KERNEL(GROUP_SIZE) order_points(STAGE_ARGUMENTS) {
    share own = open_share(pruning_state, labels, count, span);
    for (int at = ITEM; at < own.size; at += GROUP_SIZE) {
        for (int side = ARRIVING; side < SIDES; side++) {
            int cluster = cluster_at(own, at, side);
            if (cluster != NO_CLUSTER)
                list[global_add_i64(counts + CLUSTERS + cluster, (i64)1)] =
                    entry_of(own, at, cluster, side);
        }
    }
    mark_summed(own);
}

#endif

#define ITEM_COUNTS ((CLUSTERS + GROUP_SIZE - 1) / GROUP_SIZE)

/* One group finds where each cluster starts, and clears the counts and the filter's list. */
KERNEL(GROUP_SIZE) place_clusters(STAGE_ARGUMENTS) {
    LOCAL_ARRAY i64 cells[SCAN_CELLS];
    int first = ITEM * ITEM_COUNTS, end = min(first + ITEM_COUNTS, CLUSTERS);
    i64 own = 0;
    for (int j = first; j < end; j++)
        own += counts[j];
    scanned all = scan_group(cells, own);
    for (int j = first; j < end; j++) {
        counts[CLUSTERS + j] = all.before;
        all.before += counts[j];
        counts[j] = 0;
    }
    if (ITEM == 0) {
        book->ordered = all.total;
        book->rechecked += book->doubtful;
        book->doubtful = 0;
    }
}

#endif
