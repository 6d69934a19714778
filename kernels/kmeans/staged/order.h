/* Orders the points of movers.h by cluster, once where they arrive and once where they leave. Each
 * group sorts its own span, by counting in BINS, and appends that to the list. The order varies
 * from run to run, and exact sums do not depend on it. */
#ifndef KMEANS_STAGED_ORDER_H
#define KMEANS_STAGED_ORDER_H

#include "kmeans/staged/movers.h"
#include "sharing.h"

enum { ARRIVING, LEAVING, SIDES = 1 + KEEPS_SUMS, ITEM_ENTRIES = ORDERED_POINTS * SIDES };

FUNCTION LOCAL int *bin_of(LOCAL int *bins, int cluster) {
    return bins + (BINS < CLUSTERS ? cluster % BINS : cluster);
}

KERNEL(ORDER_SIZE) order_points(STAGE_ARGUMENTS) {
    LOCAL_ARRAY int bins[BINS], entries;
    LOCAL_ARRAY i64 start;
    LOCAL_ARRAY u32 window_rows[WINDOW], window_notes[WINDOW];
    selection chosen = select_points(pruning_state, count);
    if (GROUP_INDEX * span >= chosen.count)
        return;
    move own[ORDERED_POINTS];
    find_moves(chosen, labels, count, span, ORDER_SIZE, own);
    /* A point has an entry for each side, with a cluster or NO_CLUSTER. */
    int clusters[ITEM_ENTRIES], places[ITEM_ENTRIES];
    UNROLL
    for (int i = 0; i < ITEM_ENTRIES; i++)
        clusters[i] = i % SIDES == ARRIVING ? own[i / SIDES].to : own[i / SIDES].from;
    for (int j = ITEM; j < BINS; j += ORDER_SIZE)
        bins[j] = 0;
    if (ITEM == 0)
        entries = 0;
    GLOBAL_BARRIER();

    UNROLL
    for (int i = 0; i < ITEM_ENTRIES; i++)
        places[i] = clusters[i] == NO_CLUSTER ? -1 : local_add_i32(bin_of(bins, clusters[i]), 1);
    BARRIER();
    /* The bins may follow each other in any order. */
    for (int j = ITEM; j < BINS; j += ORDER_SIZE)
        bins[j] = local_add_i32(&entries, bins[j]);
    BARRIER();
    if (ITEM == 0)
        start = global_add_i64(&book->ordered, (i64)entries);
    UNROLL
    for (int i = 0; i < ITEM_ENTRIES; i++) {
        if (clusters[i] != NO_CLUSTER)
            places[i] += *bin_of(bins, clusters[i]);
        if (i % SIDES == ARRIVING)
            note_summed(labels, count, own[i / SIDES]);
    }

    /* Scattered stores would take three times as long as passing through a window. */
#pragma unroll 1
    for (int done = 0; done < entries; done += WINDOW) {
        UNROLL
        for (int i = 0; i < ITEM_ENTRIES; i++) {
            u32 at = (u32)(places[i] - done);
            if (at < WINDOW) {
                window_rows[at] = own[i / SIDES].row;
                window_notes[at] = clusters[i] | (i % SIDES == LEAVING ? LEAVES : 0);
            }
        }
        BARRIER();
        for (int at = ITEM; at < min(entries - done, WINDOW); at += ORDER_SIZE) {
            entry listed = {window_rows[at], window_notes[at]};
            list[start + done + at] = listed;
        }
        BARRIER();
    }
}

#endif
