/* One pass labels the points and adds them up, so each is read from memory once.
 *
 * Points are rows of a dense matrix, and labels take the fewest bytes that hold k. With few
 * clusters the pass is bound by memory; beyond about k = 16 by the subtraction and the fma that
 * each feature of each distance costs. `buffered` runs it on every chunk, and `atomic` runs it
 * with floating-point cells. */
#include "kmeans/accumulate.h"
#include "kmeans/nearest.h"
#include "kmeans/update.h"

KERNEL(GROUP_SIZE) fused(PASS_ARGUMENTS) {
    LOCAL_ARRAY cell cells[TABLE_CELLS];
    LOCAL_ARRAY tally tallies[TABLE_TALLIES];
    LOCAL_ARRAY int shared_labels[SHARED_LABELS];
    sum_table group_sums = {cells, sums, units};
    count_table group_counts = {tallies, masses};
    clear_sums(group_sums);
    clear_counts(group_counts);
    BARRIER();

    i64 end = span_end(count, span);
    for (i64 first = GROUP_INDEX * span; first < end; first += TILE_POINTS) {
        tile t;
        open_tile(&t, points, labels, first, end);
        find_nearest(&t, centroids);
        store_labels(&t);
        count_tile(&t, group_counts);
        sum_tile(&t, group_sums, shared_labels);
    }

    BARRIER();
    merge_sums(group_sums);
    merge_counts(group_counts);
}
