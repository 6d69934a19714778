/* The innermost loops of serial/tiles.h for the cpu device, in explicit vectors.
 *
 * They do not examine the values. The processor raises a flag whenever an addition rounds, so a
 * batch is exact if the flag stays down. That leaves a conversion and an addition per vector, which
 * even a shared core does faster than memory delivers. */
#ifndef REDUCE_CPU_BATCHES_H
#define REDUCE_CPU_BATCHES_H

#include <fenv.h>

#include "cpu/simd.h"
#include "reduce/serial/tiles.h"

enum { TERM_LANES = VECTOR_BYTES / sizeof(term), LINE_ELEMENTS = 64 / sizeof(element) };

typedef term terms __attribute__((vector_size(VECTOR_BYTES)));
typedef u64 term_bits __attribute__((vector_size(VECTOR_BYTES)));

typedef struct {
    terms pieces[PIECES];
} vector_sum;

#ifdef __x86_64__

/* libm would also save and restore the whole x87 state. */
FUNCTION bool is_flag_up(void) {
    return __builtin_ia32_stmxcsr() & FE_INEXACT;
}

FUNCTION void lower_flag(void) {
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() & ~FE_INEXACT);
}

#else

#define is_flag_up() (fetestexcept(FE_INEXACT) != 0)
#define lower_flag() feclearexcept(FE_INEXACT)

#endif

/* The compiler does not know that additions touch the flag. They start from memory and end in it,
 * so a fence on either side holds them in place. */
FUNCTION void fence(const batch_sums *sums) {
    __asm__ volatile("" : : "r"(sums) : "memory");
}

FUNCTION void start_watching(const batch_sums *sums) {
    if (ERROR_FREE && is_flag_up())
        lower_flag();
    fence(sums);
}

FUNCTION bool has_rounded(const batch_sums *sums) {
    fence(sums);
    return ERROR_FREE && is_flag_up();
}

/* The address may lie outside the matrix, where pointer arithmetic may not go. */
FUNCTION void prefetch(const element *at, i64 ahead) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)((uintptr_t)at + ahead * sizeof *at), 0, 2);
}

FUNCTION terms load_terms(const element *from) {
#if defined(ISA_avx512) && ERROR_FREE && REAL_BITS == 32
    return _mm512_cvtps_pd(_mm256_loadu_ps(from));
#elif defined(ISA_avx2) && ERROR_FREE && REAL_BITS == 32
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
#elif defined(ISA_avx512) && INTEGER
    return (terms)_mm512_cvtepi32_epi64(_mm256_loadu_si256((const void *)from));
#elif defined(ISA_avx2) && INTEGER
    return (terms)_mm256_cvtepi32_epi64(_mm_loadu_si128((const void *)from));
#else
    typedef element elements __attribute__((vector_size(TERM_LANES * sizeof(element))));
    elements values;
    memcpy(&values, from, sizeof values);
    return __builtin_convertvector(values, terms);
#endif
}

FUNCTION vector_sum load_pieces(const element *from) {
    terms x = load_terms(from);
#if PIECES == 2
    terms upper = (terms)((term_bits)x & UPPER_PIECE);
    return (vector_sum){{upper, x - upper}};
#else
    return (vector_sum){{x}};
#endif
}

FUNCTION vector_sum plus(vector_sum a, vector_sum b) {
    UNROLL
    for (int p = 0; p < PIECES; p++)
        a.pieces[p] += b.pieces[p];
    return a;
}

FUNCTION void store_pieces(batch_sums *sums, int lane, vector_sum sum) {
    UNROLL
    for (int p = 0; p < PIECES; p++)
        memcpy(&sums->pieces[p][lane], &sum.pieces[p], sizeof(terms));
}

/* One cache line of each of BATCH lines. */
FUNCTION void sum_cache_lines(batch_sums *sums, lines in, int lane) {
    enum { VECTORS = LINE_ELEMENTS / TERM_LANES };
    vector_sum so_far[VECTORS];
    const element *at = in.at + lane;
    UNROLL
    for (int n = 0; n < BATCH; n++) {
        if (in.ahead)
            prefetch(at, in.ahead);
        UNROLL
        for (i64 v = 0; v < VECTORS; v++) {
            vector_sum next = load_pieces(at + v * TERM_LANES);
            so_far[v] = n ? plus(so_far[v], next) : next;
        }
        at += n < BATCH - 1 ? in.line_step : 0;
        /* Otherwise the compiler keeps a pointer for every line, and runs out of registers. */
        __asm__("" : "+r"(at));
    }
    UNROLL
    for (int v = 0; v < VECTORS; v++)
        store_pieces(sums, lane + v * TERM_LANES, so_far[v]);
}

FUNCTION int sum_batches(batch_sums *sums, lines in, int count) {
    int lane = 0;
    start_watching(sums);
    for (; lane + LINE_ELEMENTS <= count; lane += LINE_ELEMENTS)
        sum_cache_lines(sums, in, lane);
    return has_rounded(sums) ? 0 : lane;
}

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

/* The counts are multiples of TERM_LANES. False if an addition rounded. */
FUNCTION bool sum_short_columns(batch_sums *sums, const element *at, i64 pitch, int rows,
                                int cols) {
    start_watching(sums);
    for (int col = 0; col < cols; col += TERM_LANES) {
        for (int row = 0; row < rows; row += LINE_ELEMENTS) {
            UNROLL
            for (int i = 0; i < TERM_LANES; i++)
                prefetch(at + (col + i) * pitch + row, 2 * RUN_LANES * pitch);
        }
        store_pieces(sums, col, sum_vector_of_columns(at + col * pitch, pitch, rows));
    }
    return !has_rounded(sums);
}

/* An exact sum in one piece has only to be rounded; adding zero turns -0 into +0. With constant
 * sizes the commonest column, one cache line, needs no registers for addresses. */
FUNCTION bool put_short_columns(result *sums, const element *at, i64 pitch, int height, int count) {
    batch_sums exact;
    if (PIECES > 1 || height % TERM_LANES || count != RUN_LANES ||
        !(pitch == LINE_ELEMENTS && height == LINE_ELEMENTS
              ? sum_short_columns(&exact, at, LINE_ELEMENTS, LINE_ELEMENTS, count)
              : sum_short_columns(&exact, at, pitch, height, count)))
        return false;
    for (int col = 0; col < count; col++)
        sums[col] = (result)(exact.pieces[0][col] + 0);
    return true;
}

FUNCTION void add_short_columns(strip *s, const element *at, i64 pitch, int height, int count) {
    int rows = height - height % TERM_LANES, cols = rows ? count - count % TERM_LANES : 0;
    batch_sums sums;
    if (!sum_short_columns(&sums, at, pitch, rows, cols))
        cols = 0;
    add_pieces(s, &sums, 0, cols);
    if (rows < height)
        add_one_by_one(s, (lines){at + rows, 1, pitch, 0}, 0, cols, height - rows);
    if (cols < count)
        add_one_by_one(s, (lines){at, 1, pitch, 0}, cols, count, height);
}

#endif
