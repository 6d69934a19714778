/* A running total in registers: the fast path. A GPU's goes further, in estimate.h.
 *
 * An exact total is two doubles (three for f64) that each take the rounding error of the one
 * before. When the last cannot, or anything is not finite, the total turns into NaN, and the kernel
 * adds those values again in a wide sum. That costs 6 additions a term, so values first go through
 * batches: a few values of similar size add up in plain doubles with no error at all.
 * Nothing here branches, so that a CPU's compiler can put a total in each vector lane. */
#ifndef REDUCE_TOTAL_H
#define REDUCE_TOTAL_H

#include "reduce/element.h"

#define ERROR_FREE (!INTEGER && !ROUNDED)
#define PIECES (ERROR_FREE && REAL_BITS == 64 ? 2 : 1)
#define TERMS (ERROR_FREE ? PIECES + 1 : 1)
#define UPPER_PIECE (~(u64)0 << 27) /* the bits of a double that go to its first piece */

typedef struct {
    term terms[TERMS];
} total;

typedef struct {
    term pieces[PIECES];
    int is_spoilt; /* the pieces may have been rounded: add the values one by one instead */
} batch_sum;

/* The first count nodes are the leaves. */
FUNCTION term add_pairwise(term nodes[2 * BATCH], int count) {
    UNROLL
    for (int i = 0; i < count - 1; i++)
        nodes[count + i] = nodes[2 * i] + nodes[2 * i + 1];
    return nodes[2 * count - 2];
}

FUNCTION term add_as_terms(const element *values, int count) {
    term nodes[2 * BATCH];
    UNROLL
    for (int i = 0; i < count; i++)
        nodes[i] = values[i];
    return add_pairwise(nodes, count);
}

#if ERROR_FREE

typedef struct {
    double sum, error;
} exact_pair;

/* Knuth's TwoSum. */
FUNCTION exact_pair two_sum(double a, double b) {
    double sum = a + b, from_b = sum - a;
    exact_pair pair = {sum, (a - (sum - from_b)) + (b - from_b)};
    return pair;
}

FUNCTION void total_add(total *t, term x) {
    UNROLL
    for (int i = 0; i < TERMS; i++) {
        exact_pair pair = two_sum(t->terms[i], x);
        t->terms[i] = pair.sum;
        x = pair.error;
    }
    t->terms[0] = x == 0 ? t->terms[0] : NOT_A_NUMBER;
}

/* An inexact sum goes to the neighbour whose last bit is set, so that a later rounding to fewer
 * bits cannot mistake it for a tie. */
FUNCTION double add_rounding_to_odd(double a, double b) {
    exact_pair pair = two_sum(a, b);
    u64 bits = f64_bits(pair.sum), went_outwards = (bits ^ f64_bits(pair.error)) >> 63;
    return f64_from_bits(pair.error == 0 ? bits : (bits - went_outwards) | 1);
}

/* Correctly rounded, or NaN. Three terms follow Boldo and Melquiond (2008). */
FUNCTION result total_round(total t) {
#if REAL_BITS == 32
    return (float)add_rounding_to_odd(t.terms[0], t.terms[1]);
#else
    exact_pair low = two_sum(t.terms[1], t.terms[2]), high = two_sum(t.terms[0], low.sum);
    return high.sum + add_rounding_to_odd(high.error, low.error);
#endif
}

FUNCTION int is_lost(result rounded) {
    return rounded != rounded; /* PoCL would not vectorise a call of isnan */
}

/* Every piece is a multiple of the smallest value's last bit, so their sums are exact while they
 * stay within 53 bits of it. A piece takes 24 of those (28 for f64), and the carries of 2^levels
 * values take some. This is the rest, as a difference of two magnitudes' bits. */
#define WIDEST_SPREAD(levels)                                                                      \
    ((real_word)(53 - (REAL_BITS == 32 ? 24 : 28) - (levels)) << FRACTION_BITS)

/* A GPU compares 32 bits far faster than 64. Its sizes are zero only for zero, like the others. */
#if REAL_BITS == 64 && defined(GROUP_SIZE) && GROUP_SIZE > 1
typedef u32 size_word;
#define leading_word(bits) ((u32)((bits) >> 32) | ((u32)(bits) != 0))
#else
typedef real_word size_word;
#define leading_word(bits) (bits)
#endif

FUNCTION int is_too_spread(const element *values, int count) {
    size_word largest = 0, below_smallest = ~(size_word)0;
    UNROLL
    for (int i = 0; i < count; i++) {
        size_word size = leading_word(real_bits(values[i])) & (~(size_word)0 >> 1);
        largest = size > largest ? size : largest;
        /* A zero wraps around, and so does not count as small. */
        below_smallest = size - 1 < below_smallest ? size - 1 : below_smallest;
    }
    return largest > below_smallest + leading_word(WIDEST_SPREAD(BATCH_LEVELS));
}

/* A double leaves no room for carries, so it is cut into an upper and a lower piece. */
FUNCTION batch_sum sum_batch(const element *values, int count) {
#if REAL_BITS == 32
    batch_sum sum = {{add_as_terms(values, count)}, is_too_spread(values, count)};
#else
    term upper[2 * BATCH], lower[2 * BATCH];
    UNROLL
    for (int i = 0; i < count; i++) {
        upper[i] = f64_from_bits(f64_bits(values[i]) & UPPER_PIECE);
        lower[i] = values[i] - upper[i];
    }
    batch_sum sum = {{add_pairwise(upper, count), add_pairwise(lower, count)},
                     is_too_spread(values, count)};
#endif
    return sum;
}

#else

FUNCTION void total_add(total *t, term x) {
    t->terms[0] += x;
}

FUNCTION result total_round(total t) {
    return t.terms[0];
}

FUNCTION int is_lost(result rounded) {
    (void)rounded;
    return 0;
}

FUNCTION batch_sum sum_batch(const element *values, int count) {
    batch_sum sum = {{add_as_terms(values, count)}, 0};
    return sum;
}

#endif

FUNCTION void total_merge(total *t, total other) {
    UNROLL
    for (int i = 0; i < TERMS; i++)
        total_add(t, other.terms[i]);
}

#endif
