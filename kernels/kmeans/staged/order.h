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

enum { ARRIVING, LEAVING, SIDES = 1 + KEEPS_SUMS, AT_A_TIME = 8 };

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

/* An item's next few points, loaded together. Each side has a cluster or NO_CLUSTER. */
typedef struct {
    u32 rows[AT_A_TIME];
    int clusters[AT_A_TIME][SIDES];
} few_points;

FUNCTION few_points load_few(share own, int first) {
    few_points few;
    UNROLL
    for (int i = 0; i < AT_A_TIME; i++) {
        int at = first + i * GROUP_SIZE;
        u32 row = few.rows[i] = (u32)chosen_row(own.chosen, own.first + min(at, own.size - 1));
        int now = (int)own.labels[row], before = NO_CLUSTER;
        if (KEEPS_SUMS)
            before = at < own.size ? cluster_of(own.summed[row]) : now;
        bool moves = at < own.size && now != before;
        few.clusters[i][SIDES - 1] = moves ? before : NO_CLUSTER;
        few.clusters[i][ARRIVING] = moves ? now : NO_CLUSTER;
    }
    return few;
}

/* With LOCAL_COUNTS a group touches each global count once, since those atomics queue up. */
#if LOCAL_COUNTS
#define next_place(tallies, counts, cluster) (u32) local_add_i32((tallies) + (cluster), 1)
#else
#define next_place(tallies, counts, cluster) (u32) global_add_i64((counts) + (cluster), (i64)1)
#endif

/* Adds the share's entries to the counts. The tallies are left with what those were before. */
FUNCTION void count_share(LOCAL int *tallies, GLOBAL i64 *counts, share own) {
    for (int j = ITEM; j < LOCAL_COUNTS * CLUSTERS; j += GROUP_SIZE)
        tallies[j] = 0;
    BARRIER();
    for (int first = ITEM; first < own.size; first += AT_A_TIME * GROUP_SIZE) {
        few_points few = load_few(own, first);
        UNROLL
        for (int i = 0; i < AT_A_TIME * SIDES; i++)
            if (few.clusters[i / SIDES][i % SIDES] != NO_CLUSTER)
                (void)next_place(tallies, counts, few.clusters[i / SIDES][i % SIDES]);
    }
    BARRIER();
    for (int first = ITEM; first < LOCAL_COUNTS * CLUSTERS; first += AT_A_TIME * GROUP_SIZE) {
        int before[AT_A_TIME];
        UNROLL
        for (int i = 0, j = first; i < AT_A_TIME; i++, j += GROUP_SIZE)
            before[i] =
                j < CLUSTERS && tallies[j] ? (int)global_add_i64(counts + j, (i64)tallies[j]) : 0;
        UNROLL
        for (int i = 0, j = first; i < AT_A_TIME; i++, j += GROUP_SIZE)
            if (j < CLUSTERS)
                tallies[j] = before[i];
    }
}

KERNEL(GROUP_SIZE) count_labels(STAGE_ARGUMENTS) {
    LOCAL_ARRAY int tallies[LOCAL_COUNTS ? CLUSTERS : 1];
    count_share(tallies, counts, open_share(pruning_state, labels, count, span));
}

KERNEL(GROUP_SIZE) order_points(STAGE_ARGUMENTS) {
    LOCAL_ARRAY int tallies[LOCAL_COUNTS ? CLUSTERS : 1];
    share own = open_share(pruning_state, labels, count, span);
    own.size = book->ordered ? own.size : 0;
    if (LOCAL_COUNTS)
        count_share(tallies, counts + CLUSTERS, own);
    BARRIER();
    for (int first = ITEM; first < own.size; first += AT_A_TIME * GROUP_SIZE) {
        few_points few = load_few(own, first);
        UNROLL
        for (int i = 0; i < AT_A_TIME * SIDES; i++) {
            int side = i % SIDES, cluster = few.clusters[i / SIDES][side];
            if (cluster == NO_CLUSTER)
                continue;
            entry point = {few.rows[i / SIDES], side == LEAVING ? cluster | LEAVES : cluster};
            list[next_place(tallies, counts + CLUSTERS, cluster)] = point;
            if (KEEPS_SUMS && side == ARRIVING)
                own.summed[point.point] = (stored_label)cluster;
        }
    }
}

#define ITEM_COUNTS ((CLUSTERS + GROUP_SIZE - 1) / GROUP_SIZE)

/* One group finds where each cluster starts, and clears the counts. */
KERNEL(GROUP_SIZE) place_clusters(STAGE_ARGUMENTS) {
    LOCAL_ARRAY i64 cells[SCAN_CELLS];
    int first = ITEM * ITEM_COUNTS, end = min(first + ITEM_COUNTS, CLUSTERS);
    i64 own = 0;
#pragma unroll 8
    for (int j = first; j < end; j++)
        own += counts[j];
    scanned all = scan_group(cells, own);
#pragma unroll 8
    for (int j = first; j < end; j++) {
        counts[CLUSTERS + j] = all.before;
        all.before += counts[j];
        counts[j] = 0;
    }
    if (ITEM == 0)
        book->ordered = all.total;
}

#endif
