/* The loops of whole.h for an OpenCL CPU, in explicit vectors. OpenCL has no inexact flag, so the
 * values' sizes vouch for the additions. Each piece of a double has a pass of its own. */
#include "reduce/serial/whole.h"

enum { WIDTH = 16 };

#if REAL_BITS == 64
typedef ulong16 words;
#define as_words as_ulong16
#else
typedef uint16 words;
#define as_words as_uint16
#endif

#if REAL_BITS == 64
typedef double16 terms;
#define as_terms as_double16
#elif INTEGER
typedef long16 terms;
#define as_terms(bits) convert_long16(as_int16(bits))
#elif ROUNDED
typedef float16 terms;
#define as_terms as_float16
#else
typedef double16 terms;
#define as_terms(bits) convert_double16(as_float16(bits))
#endif

/* As in is_too_spread, for each lane. */
typedef struct {
    words largest, below_smallest;
} sizes;

FUNCTION sizes no_sizes(void) {
    return (sizes){(words)0, ~(words)0};
}

FUNCTION words load_words(GLOBAL const element *at) {
    return as_words(vload16(0, at));
}

FUNCTION terms piece_of(words bits, int piece, sizes *seen) {
    if (piece == 0) {
        words size = bits & (~(real_word)0 >> 1);
        seen->largest = max(seen->largest, size);
        seen->below_smallest = min(seen->below_smallest, size - 1);
    }
#if PIECES == 2
    terms upper = as_terms(bits & UPPER_PIECE);
    return piece == 0 ? upper : as_terms(bits) - upper;
#else
    return as_terms(bits);
#endif
}

/* Whether any `count` of the values add up exactly. */
FUNCTION bool are_alike(const sizes *seen, int count) {
#if ERROR_FREE
    real_word largest = 0, below_smallest = ~(real_word)0;
    for (int i = 0; i < WIDTH; i++) {
        largest = max(largest, ((const real_word *)&seen->largest)[i]);
        below_smallest = min(below_smallest, ((const real_word *)&seen->below_smallest)[i]);
    }
    bool may_overflow = PIECES == 2 && largest >= f64_bits(0x1p1023 / SHORT_COLUMN);
    return !may_overflow &&
           largest <= below_smallest + WIDEST_SPREAD(64 - leading_zeros(count - 1));
#else
    return true;
#endif
}

/* For columns that fill a vector. Their last overlaps the one before, and keeps its new lanes. */
FUNCTION terms sum_along_columns(GLOBAL const element *at, i64 pitch, int height, int piece,
                                 sizes *seen) {
    const words lanes = (words)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    words is_new = as_words(lanes >= (real_word)(-height & (WIDTH - 1)));
    int last = height - WIDTH;
    terms nodes[2 * WIDTH];
    UNROLL
    for (int i = 0; i < WIDTH; i++) {
        nodes[i] = piece_of(load_words(at + i * pitch + last) & is_new, piece, seen);
        for (int row = 0; row < last; row += WIDTH)
            nodes[i] += piece_of(load_words(at + i * pitch + row), piece, seen);
    }
    UNROLL
    for (int i = 0; i < WIDTH - 1; i++) {
        terms a = nodes[2 * i], b = nodes[2 * i + 1];
        nodes[WIDTH + i] = (terms)(a.even, b.even) + (terms)(a.odd, b.odd);
    }
    return nodes[2 * WIDTH - 2];
}

FUNCTION terms sum_across_columns(GLOBAL const element *at, i64 pitch, int height, int piece,
                                  sizes *seen) {
    terms sum = 0;
    for (int row = 0; row < height; row++) {
        element values[WIDTH];
        UNROLL
        for (int i = 0; i < WIDTH; i++)
            values[i] = at[i * pitch + row];
        sum += piece_of(as_words(vload16(0, values)), piece, seen);
    }
    return sum;
}

FUNCTION int column_lanes(void) {
    return WIDTH;
}

RARE_FUNCTION bool sum_columns(batch_sums *sums, GLOBAL const element *at, i64 pitch, int height,
                               int count) {
    /* Taller columns of doubles are seldom alike enough. */
    if (PIECES == 2 && height > SHORT_COLUMN)
        return false;
    sizes seen = no_sizes();
    for (int col = 0; col < count; col += WIDTH, at += WIDTH * pitch) {
        UNROLL
        for (int p = 0; p < PIECES; p++)
            vstore16(height < WIDTH ? sum_across_columns(at, pitch, height, p, &seen)
                                    : sum_along_columns(at, pitch, height, p, &seen),
                     0, sums->pieces[p] + col);
    }
    return are_alike(&seen, height);
}

FUNCTION bool sum_rows(batch_sums *sums, GLOBAL const element *at, i64 pitch, int width,
                       int count) {
    sizes seen = no_sizes();
    for (int row = 0; row < count; row += WIDTH) {
        UNROLL
        for (int p = 0; p < PIECES; p++) {
            terms sum = 0;
            for (int col = 0; col < width; col++)
                sum += piece_of(load_words(at + col * pitch + row), p, &seen);
            vstore16(sum, 0, sums->pieces[p] + row);
        }
    }
    return are_alike(&seen, width);
}

/* OpenCL cannot fetch for writing. */
FUNCTION void prefetch_sums(GLOBAL result *sums, int count) {
}
