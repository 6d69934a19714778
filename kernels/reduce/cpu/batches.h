/* The innermost loops of serial/strip.h for the cpu device, in explicit vectors.
 *
 * They do not examine the values. The processor raises a flag whenever an addition rounds, so a
 * batch is exact if the flag stays down. That leaves a conversion and an addition per vector, which
 * even a shared core does faster than memory delivers. */
#ifndef REDUCE_CPU_BATCHES_H
#define REDUCE_CPU_BATCHES_H

#include <fenv.h>

#include "cpu/simd.h"
#include "reduce/serial/strip.h"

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
FUNCTION void fence(const void *sums) {
    __asm__ volatile("" : : "r"(sums) : "memory");
}

FUNCTION void start_watching(const void *sums) {
    if (ERROR_FREE && is_flag_up())
        lower_flag();
    fence(sums);
}

FUNCTION bool has_rounded(const void *sums) {
    fence(sums);
    return ERROR_FREE && is_flag_up();
}

/* The address may lie outside the matrix, where pointer arithmetic may not go. */
FUNCTION void prefetch(const element *at, i64 ahead) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)((uintptr_t)at + ahead * sizeof *at));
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

FUNCTION vector_sum stored_pieces(const batch_sums *sums, int lane) {
    vector_sum sum;
    UNROLL
    for (int p = 0; p < PIECES; p++)
        memcpy(&sum.pieces[p], &sums->pieces[p][lane], sizeof(terms));
    return sum;
}

FUNCTION void store_pieces(batch_sums *sums, int lane, vector_sum sum) {
    UNROLL
    for (int p = 0; p < PIECES; p++)
        memcpy(&sums->pieces[p][lane], &sum.pieces[p], sizeof(terms));
}

/* Adds one cache line of each of `count` lines to the sums, or starts them. */
FUNCTION void add_cache_lines(batch_sums *sums, lines in, int lane, int count, bool starts) {
    enum { VECTORS = LINE_ELEMENTS / TERM_LANES };
    vector_sum so_far[VECTORS] = {0};
    UNROLL
    for (int v = 0; v < VECTORS && !starts; v++)
        so_far[v] = stored_pieces(sums, lane + v * TERM_LANES);
    for (int n = 0; n < count; n++) {
        const element *at = in.at + n * in.line_step + lane;
        prefetch(at, in.ahead);
        UNROLL
        for (i64 v = 0; v < VECTORS; v++)
            so_far[v] = plus(so_far[v], load_pieces(at + v * TERM_LANES));
    }
    UNROLL
    for (int v = 0; v < VECTORS; v++)
        store_pieces(sums, lane + v * TERM_LANES, so_far[v]);
}

/* It takes a few lines in a pass, since those that lie a power of two apart compete for one set of
 * a cache. Long lines are fetched ahead along themselves, and then in the next pass. The lanes fill
 * whole cache lines. */
FUNCTION void sum_in_passes(batch_sums *sums, lines in, int lanes, int count) {
    enum { PASS = 8 };
    for (int first = 0; first < count; first += PASS) {
        lines pass = in;
        pass.at += first * in.line_step;
        i64 next = first + PASS < count ? PASS * in.line_step : in.ahead - first * in.line_step;
        for (int lane = 0; lane < lanes; lane += LINE_ELEMENTS) {
            if (lanes > FETCH_AHEAD)
                pass.ahead = lane + FETCH_AHEAD < lanes ? FETCH_AHEAD : FETCH_AHEAD - lanes + next;
            add_cache_lines(sums, pass, lane, (int)least(PASS, count - first), first == 0);
        }
    }
}

FUNCTION int sum_batches(batch_sums *sums, lines in, int lanes, int count) {
    /* The error bound of rounded sums allows for no longer chain. */
    if (ROUNDED && count > BATCH)
        return 0;
    lanes -= lanes % LINE_ELEMENTS;
    start_watching(sums);
    sum_in_passes(sums, in, lanes, count);
    return has_rounded(sums) ? 0 : lanes;
}

#endif
