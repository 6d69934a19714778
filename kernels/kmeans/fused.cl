/* One pass labels the points and adds them up, so each is read from memory once.
 *
 * Points are rows of a dense matrix, and labels take the fewest bytes that hold k. With few
 * clusters the pass is bound by memory; beyond about k = 16 by the subtraction and the fma that
 * each feature of each distance costs. `buffered` runs it on every chunk, and `atomic` runs it
 * with floating-point cells. */
#include "kmeans/accumulate.h"
#include "kmeans/nearest.h"
#include "kmeans/sieve.h"
#include "kmeans/update.h"

KERNEL(GROUP_SIZE) fused(PASS_ARGUMENTS) {
    LOCAL_ARRAY cell cells[TABLE_CELLS];
    LOCAL_ARRAY tally tallies[TABLE_TALLIES];
    LOCAL_ARRAY int shared_labels[SHARED_LABELS];
    selection chosen = select_points(pruning_state, count);
    /* A selection is spread over as many of the groups as it has tiles for. */
    if (PRUNED)
        span =
            min(span, (chosen.count / ((count + span - 1) / span) / TILE_POINTS + 1) * TILE_POINTS);
    if (GROUP_INDEX * span >= chosen.count)
        return;
    sum_table group_sums = {cells, sums, units};
    count_table group_counts = {tallies, masses};
    clear_sums(group_sums);
    clear_counts(group_counts);
    BARRIER();

    i64 end = span_end(chosen.count, span);
    for (i64 first = GROUP_INDEX * span; first < end; first += TILE_POINTS) {
        tile t;
        open_tile(&t, points, labels, chosen, first, end);
        find_nearest(&t, centroids);
#if KEEPS_SUMS
        int left[ITEM_POINTS];
        change_labels(&t, left);
#else
        store_labels(&t);
#endif
        count_tile(&t, 1, group_counts);
        sum_tile(&t, 1, group_sums, shared_labels);
#if KEEPS_SUMS
        UNROLL
        for (int p = 0; p < ITEM_POINTS; p++)
            t.nearest[p] = left[p];
        count_tile(&t, -1, group_counts);
        sum_tile(&t, -1, group_sums, shared_labels);
#endif
    }

    BARRIER();
    merge_sums(group_sums);
    merge_counts(group_counts);
}
