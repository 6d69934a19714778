/* Sums of short columns and short rows on the cpu device. There are so many that a running total
 * for each would cost more than reading, so exact ones are written straight out. */
#ifndef REDUCE_CPU_SHORT_H
#define REDUCE_CPU_SHORT_H

#include "reduce/cpu/batches.h"

enum { STREAMS = 8 }; /* a core fetches several faster than one */

/* GCC does not see a shuffle in the loop, and Clang lacks the built-in. */
FUNCTION terms every_other(terms a, terms b, int first) {
#ifdef __clang__
    terms x = {0};
    for (int i = 0; i < TERM_LANES; i++)
        x[i] = (i < TERM_LANES / 2 ? a : b)[(2 * i + first) % TERM_LANES];
    return x;
#else
    __typeof__(a < b) picks;
    UNROLL
    for (int i = 0; i < TERM_LANES; i++)
        picks[i] = 2 * i + first;
    return __builtin_shuffle(a, b, picks);
#endif
}

/* Adds neighbouring lanes, of a into the first half and of b into the second. */
FUNCTION vector_sum add_neighbours(vector_sum a, vector_sum b) {
    UNROLL
    for (int p = 0; p < PIECES; p++)
        a.pieces[p] =
            every_other(a.pieces[p], b.pieces[p], 0) + every_other(a.pieces[p], b.pieces[p], 1);
    return a;
}

/* Lane i gets the sum of column i. The height is a multiple of TERM_LANES. */
FUNCTION vector_sum sum_vector_of_columns(const element *at, i64 pitch, int height) {
    vector_sum nodes[2 * TERM_LANES];
    UNROLL
    for (int i = 0; i < TERM_LANES; i++)
        nodes[i] = load_pieces(at + i * pitch);
    for (int row = TERM_LANES; row < height; row += TERM_LANES) {
        UNROLL
        for (int i = 0; i < TERM_LANES; i++)
            nodes[i] = plus(nodes[i], load_pieces(at + i * pitch + row));
    }
    UNROLL
    for (i64 i = 0; i < TERM_LANES - 1; i++)
        nodes[TERM_LANES + i] = add_neighbours(nodes[2 * i], nodes[2 * i + 1]);
    return nodes[2 * TERM_LANES - 2];
}

FUNCTION void prefetch_columns(const element *at, i64 pitch, int height, i64 ahead) {
    for (int row = 0; row < height; row += LINE_ELEMENTS) {
        UNROLL
        for (int i = 0; i < TERM_LANES; i++)
            prefetch(at + i * pitch + row, ahead);
    }
}

/* The counts are multiples of TERM_LANES. False if an addition rounded. */
FUNCTION bool sum_short_columns(batch_sums *sums, const element *at, i64 pitch, int rows,
                                int cols) {
    start_watching(sums);
    for (int col = 0; col < cols; col += TERM_LANES) {
        prefetch_columns(at + col * pitch, pitch, rows, 2 * RUN_LANES * pitch);
        store_pieces(sums, col, sum_vector_of_columns(at + col * pitch, pitch, rows));
    }
    return !has_rounded(sums);
}

FUNCTION void add_short_columns(strip *s, const element *at, i64 pitch, int height, int count) {
    int rows = height - height % TERM_LANES, cols = rows ? count - count % TERM_LANES : 0;
    batch_sums sums;
    if (!sum_short_columns(&sums, at, pitch, rows, cols))
        cols = 0;
    add_pieces(s, &sums, cols);
    if (rows < height)
        add_one_by_one(s, (lines){at + rows, 1, pitch, 0}, 0, cols, height - rows);
    if (cols < count)
        add_one_by_one(s, (lines){at, 1, pitch, 0}, cols, count, height);
}

/* An exact sum in one piece has only to be rounded; adding zero turns -0 into +0. */
FUNCTION bool put_if_exact(result *sums, const term *exact, int count) {
    if (has_rounded(exact))
        return false;
    for (int lane = 0; lane < count; lane++)
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it supposes no stream.
        sums[lane] = (result)(exact[lane] + 0);
    return true;
}

/* The count is a multiple of RUN_LANES. */
FUNCTION void sum_streams_of_columns(term *exact, const element *at, i64 pitch, int height,
                                     int count) {
    enum { AHEAD = 16 };
    int width = count / STREAMS;
    for (int step = 0; step < width; step += TERM_LANES) {
        i64 ahead = (step + AHEAD < width ? AHEAD : AHEAD - width + count) * pitch;
        for (int col = step; col < count; col += width) {
            prefetch_columns(at + col * pitch, pitch, height, ahead);
            vector_sum sum = sum_vector_of_columns(at + col * pitch, pitch, height);
            memcpy(exact + col, sum.pieces, sizeof(terms));
        }
    }
}

/* With constant sizes the commonest column, one cache line, needs no registers for addresses. */
FUNCTION bool put_short_columns(strip *s, result *sums, const element *at, i64 pitch, int height,
                                int count) {
    if (PIECES > 1 || height % TERM_LANES || count % RUN_LANES)
        return false;
    start_watching(s);
    if (pitch == LINE_ELEMENTS && height == LINE_ELEMENTS)
        sum_streams_of_columns(s->terms[0], at, LINE_ELEMENTS, LINE_ELEMENTS, count);
    else
        sum_streams_of_columns(s->terms[0], at, pitch, height, count);
    return put_if_exact(sums, s->terms[0], count);
}

FUNCTION bool put_short_rows(strip *s, result *sums, const element *at, i64 pitch, int width,
                             int count) {
    (void)s;
    if (PIECES > 1 || count % LINE_ELEMENTS)
        return false;
    for (int row = 0; row < count; row += LINE_ELEMENTS)
        __builtin_prefetch(sums + row, 1);
    batch_sums exact;
    start_watching(&exact);
    sum_in_passes(&exact, (lines){at, pitch, 1, count}, count, width);
    return put_if_exact(sums, exact.pieces[0], count);
}

#endif
