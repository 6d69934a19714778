/* The shape of the Shogun toolbox's sums: one group for a whole matrix, and one item for a row or
 * a column. One group fills a single compute unit, and neighbouring items of colwise read far
 * apart, so latency limits it. */
#include "reduce/naive.h"

KERNEL(GROUP_SIZE) sum_naively(JOB_ARGUMENTS) {
    LOCAL_ARRAY result cells[GROUP_SIZE];
    job j = JOB_FROM_ARGUMENTS(op, no_diag);
    int is_whole = op == OP_SUM || op == OP_SYMMETRIC;
    if (is_whole)
        cells[ITEM] = add_share(&j, ITEM, GROUP_SIZE);
    else
        sum_lines(&j, tile_of(&j, GROUP_INDEX), ITEM, GROUP_SIZE);
    for (int apart = is_whole ? GROUP_SIZE / 2 : 0; apart > 0; apart /= 2) {
        BARRIER();
        if (ITEM < apart)
            cells[ITEM] += cells[ITEM + apart];
    }
    if (is_whole && ITEM == 0)
        sums[0] = cells[0];
}
