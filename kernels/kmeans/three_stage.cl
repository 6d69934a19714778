/* The steps of fused.cl as three passes. They read the points twice and the labels twice, which is
 * what fusing saves. */
#include "kmeans/accumulate.h"
#include "kmeans/nearest.h"
#include "kmeans/update.h"

KERNEL(GROUP_SIZE) label_points(PASS_ARGUMENTS) {
    i64 end = span_end(count, span);
    for (i64 first = GROUP_INDEX * span; first < end; first += TILE_POINTS) {
        tile t;
        open_tile(&t, points, labels, select_points(pruning_state, count), first, end);
        find_nearest(&t, centroids);
        store_labels(&t);
    }
}

KERNEL(GROUP_SIZE) count_points(PASS_ARGUMENTS) {
    LOCAL_ARRAY tally tallies[TABLE_TALLIES];
    count_table group_counts = {tallies, masses};
    clear_counts(group_counts);
    BARRIER();
    i64 end = span_end(count, span);
    for (i64 i = GROUP_INDEX * span + ITEM; i < end; i += GROUP_SIZE)
        add_count(group_counts, (int)labels[i], 1);
    BARRIER();
    merge_counts(group_counts);
}

KERNEL(GROUP_SIZE) sum_points(PASS_ARGUMENTS) {
    LOCAL_ARRAY cell cells[TABLE_CELLS];
    LOCAL_ARRAY int shared_labels[SHARED_LABELS];
    sum_table group_sums = {cells, sums, units};
    clear_sums(group_sums);
    BARRIER();
    i64 end = span_end(count, span);
    for (i64 first = GROUP_INDEX * span; first < end; first += TILE_POINTS) {
        tile t;
        open_tile(&t, points, labels, select_points(pruning_state, count), first, end);
        load_labels(&t);
        sum_tile(&t, 1, group_sums, shared_labels);
    }
    BARRIER();
    merge_sums(group_sums);
}
