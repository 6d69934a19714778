/* The loops of serial/whole.h for the cpu device. Like batches.h, they watch the inexact flag. */
#ifndef REDUCE_CPU_WHOLE_H
#define REDUCE_CPU_WHOLE_H

#include "reduce/cpu/batches.h"
#include "reduce/serial/whole.h"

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

/* Zero in the lanes from `count` on, whose memory is not touched. */
FUNCTION vector_sum load_first_pieces(const element *from, int count) {
    reals bits = load_first((const real *)from, count);
    element values[LANES];
    memcpy(values, &bits, sizeof values);
    return load_pieces(values);
}

FUNCTION void add_to_nodes(vector_sum *nodes, const element *at, i64 lane_step) {
    UNROLL
    for (int i = 0; i < TERM_LANES; i++)
        nodes[i] = plus(nodes[i], load_pieces(at + i * lane_step));
}

FUNCTION void prefetch_lanes(const element *at, i64 lane_step, i64 ahead) {
    UNROLL
    for (int i = 0; i < TERM_LANES; i++)
        prefetch(at + i * lane_step, ahead);
}

/* Lane i gets the sum of the column that starts at at[i * lane_step]. */
FUNCTION vector_sum sum_vector_of_columns(const element *at, i64 lane_step, int height, i64 ahead) {
    vector_sum nodes[2 * TERM_LANES];
    int last = (height - 1) / TERM_LANES * TERM_LANES, row = 0;
    UNROLL
    for (int i = 0; i < TERM_LANES; i++)
        nodes[i] = load_first_pieces(at + i * lane_step + last, height - last);
    for (; row + LINE_ELEMENTS <= last; row += LINE_ELEMENTS) {
        prefetch_lanes(at + row, lane_step, ahead);
        UNROLL
        for (int part = 0; part < LINE_ELEMENTS; part += TERM_LANES)
            add_to_nodes(nodes, at + row + part, lane_step);
    }
    prefetch_lanes(at + row, lane_step, ahead);
    for (; row < last; row += TERM_LANES)
        add_to_nodes(nodes, at + row, lane_step);
    UNROLL
    for (i64 i = 0; i < TERM_LANES - 1; i++)
        nodes[TERM_LANES + i] = add_neighbours(nodes[2 * i], nodes[2 * i + 1]);
    return nodes[2 * TERM_LANES - 2];
}

/* Each lane reads a stream of its own. */
FUNCTION void sum_columns_apart(batch_sums *sums, const element *at, i64 pitch, int height,
                                int count) {
    int width = count / TERM_LANES;
    i64 ahead = height > FETCH_AHEAD ? FETCH_AHEAD : FETCH_AHEAD / height * pitch;
    for (int step = 0; step < width; step++) {
        vector_sum sum = sum_vector_of_columns(at + step * pitch, width * pitch, height, ahead);
        UNROLL
        for (int i = 0; i < TERM_LANES; i++)
            for (int p = 0; p < PIECES; p++)
                sums->pieces[p][step + i * width] = sum.pieces[p][i];
    }
}

/* Columns that touch and would leave most lanes empty. Given a constant height, the compiler deals
 * their rows out to whole vectors. The count is a multiple of STREAMS * LINE_ELEMENTS. */
FUNCTION void sum_tiny_columns(batch_sums *sums, const element *at, i64 height, int count) {
    int width = count / STREAMS;
    for (int step = 0; step < width; step += LINE_ELEMENTS) {
        for (int col = step; col < count; col += width) {
            for (i64 line = 0; line < height; line++)
                prefetch(at + col * height + line * LINE_ELEMENTS, count * height);
            for (int i = 0; i < LINE_ELEMENTS; i++) {
                const element *column = at + (col + i) * height;
                term sum = column[0];
                for (int row = 1; row < height; row++)
                    sum += column[row];
                sums->pieces[0][col + i] = sum;
            }
        }
    }
}

/* The lanes take neighbours, so that their sums are stored at once, from each stream in turn. */
FUNCTION void sum_columns_together(batch_sums *sums, const element *at, i64 pitch, int height,
                                   int count) {
    int width = count / STREAMS;
    i64 near = most(FETCH_AHEAD / height, TERM_LANES);
    for (int step = 0; step < width; step += TERM_LANES) {
        i64 ahead = (step + near < width ? near : near - width + count) * pitch;
        for (int col = step; col < count; col += width)
            store_pieces(sums, col, sum_vector_of_columns(at + col * pitch, pitch, height, ahead));
    }
}

FUNCTION int column_lanes(void) {
    return TERM_LANES;
}

RARE_FUNCTION bool sum_columns(batch_sums *sums, const element *at, i64 pitch, int height,
                               int count) {
    enum { TINY = 4 };
    start_watching(sums);
    if (height > 2 * LINE_ELEMENTS || count % (STREAMS * LINE_ELEMENTS)) {
        sum_columns_apart(sums, at, pitch, height, count);
    } else if (PIECES == 1 && pitch == height && height <= TINY) {
        UNROLL
        for (int constant = 1; constant <= TINY; constant++)
            if (height == constant)
                sum_tiny_columns(sums, at, constant, count);
    } else if (pitch == LINE_ELEMENTS && height == LINE_ELEMENTS) {
        /* With constant sizes a column of one cache line needs no registers for addresses. */
        sum_columns_together(sums, at, LINE_ELEMENTS, LINE_ELEMENTS, count);
    } else {
        sum_columns_together(sums, at, pitch, height, count);
    }
    return !has_rounded(sums);
}

FUNCTION bool sum_rows(batch_sums *sums, const element *at, i64 pitch, int width, int count) {
    start_watching(sums);
    sum_in_passes(sums, (lines){at, pitch, 1, count}, count, width);
    return !has_rounded(sums);
}

FUNCTION void prefetch_sums(result *sums, int count) {
    for (int i = 0; i < count; i += 64 / sizeof *sums)
        __builtin_prefetch(sums + i, 1);
}

#endif
