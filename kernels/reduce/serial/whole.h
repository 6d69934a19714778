/* A whole column or row as one batch, on a CPU. Where there are many, a running total for each
 * would cost more than reading, so exact ones are written straight out.
 *
 * The file that includes this one defines the four functions below. */
#ifndef REDUCE_SERIAL_WHOLE_H
#define REDUCE_SERIAL_WHOLE_H

#include "reduce/serial/strip.h"

/* How many chains of additions share a column. It divides WHOLE_GROUP. */
FUNCTION int column_lanes(void);

/* Each of count columns or rows gets a lane. False if an addition may have rounded. The count is a
 * multiple of WHOLE_GROUP. */
RARE_FUNCTION bool sum_columns(batch_sums *sums, GLOBAL const element *at, i64 pitch, int height,
                               int count);
FUNCTION bool sum_rows(batch_sums *sums, GLOBAL const element *at, i64 pitch, int width, int count);

FUNCTION void prefetch_sums(GLOBAL result *sums, int count);

/* Adding exact pieces rounds once, and starting from zero turns -0 into +0. False if a sum is lost,
 * as it is when an infinity was cut into pieces. */
FUNCTION bool put_pieces(GLOBAL result *RESTRICT sums, const batch_sums *RESTRICT exact,
                         int count) {
    int any_lost = 0;
    IN_LANES
    for (int lane = 0; lane < count; lane++) {
        term sum = 0;
        UNROLL
        for (int p = 0; p < PIECES; p++)
            // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): it supposes an empty row.
            sum += exact->pieces[p][lane];
        sums[lane] = (result)sum;
        any_lost |= PIECES > 1 && is_lost((result)sum);
    }
    return !any_lost;
}

/* This and put_whole_rows write the sums or return false. Either way they may overwrite them. */
FUNCTION bool put_whole_columns(GLOBAL result *sums, GLOBAL const element *at, i64 pitch,
                                int height, int count) {
    /* The error bound of rounded sums allows for no longer chain. */
    int tallest = ROUNDED ? SHORT_COLUMN * column_lanes() : WHOLE_COLUMN / PIECES;
    if (count % WHOLE_GROUP || height > tallest)
        return false;
    prefetch_sums(sums, count);
    batch_sums exact;
    return sum_columns(&exact, at, pitch, height, count) && put_pieces(sums, &exact, count);
}

FUNCTION bool put_whole_rows(GLOBAL result *sums, GLOBAL const element *at, i64 pitch, int width,
                             int count) {
    if (count % WHOLE_GROUP)
        return false;
    prefetch_sums(sums, count);
    batch_sums exact;
    return sum_rows(&exact, at, pitch, width, count) && put_pieces(sums, &exact, count);
}

/* Adds each column to its lane, or returns false with nothing added. */
FUNCTION bool add_whole_columns(strip *s, GLOBAL const element *at, i64 pitch, int height,
                                int count) {
    batch_sums sums;
    if (!sum_columns(&sums, at, pitch, height, count))
        return false;
    add_pieces(s, &sums, count);
    return true;
}

#endif
