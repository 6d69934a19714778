/* Sums on an OpenCL CPU: serial/tiles.h, with one item in a group. It is specialised on the type
 * alone, since such a device compiles slowly. */
#include "reduce/serial/tiles.h"
#include "reduce/serial/whole.cl"

FUNCTION int sum_batches(batch_sums *RESTRICT sums, lines in, int lanes, int count) {
    if (count != BATCH)
        return 0;
    int is_spoilt = 0;
    IN_LANES
    for (i64 lane = 0; lane < lanes; lane++) {
        element values[BATCH];
        UNROLL
        for (int n = 0; n < BATCH; n++)
            values[n] = in.at[n * in.line_step + lane];
        batch_sum sum = sum_batch(values, BATCH);
        is_spoilt |= sum.is_spoilt;
        UNROLL
        for (int p = 0; p < PIECES; p++)
            sums->pieces[p][lane] = sum.pieces[p];
    }
    return is_spoilt ? 0 : lanes;
}

KERNEL(1) sum_tiles(JOB_ARGUMENTS) {
    job j = JOB_FROM_ARGUMENTS(op, no_diag);
    strip s;
    /* PoCL 7.1 would otherwise run a group of one item twice. */
    if (ITEM == 0)
        sum_tile(&s, &j, GROUP_INDEX);
}

KERNEL(1) finish(GLOBAL i64 *limbs, GLOBAL result *sums, i64 count, i64 span) {
    i64 end = least((GROUP_INDEX + 1) * span, count);
    for (i64 sum = GROUP_INDEX * span + ITEM; sum < end; sum++)
        round_shared_sum(limbs, sums, count, sum);
}
