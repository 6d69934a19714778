/* A GPU's running total, which goes on where its terms are full. It drops what they cannot hold,
 * and keeps a bound on that. Nearly always every value within the bound rounds alike, and then
 * that is the exact sum's rounding. */
#ifndef REDUCE_ESTIMATE_H
#define REDUCE_ESTIMATE_H

#include "reduce/total.h"
#include "sharing.h"

typedef struct {
    total kept;
#if ERROR_FREE
    double dropped; /* a rounded sum of magnitudes; NaN once anything is not finite */
#endif
} estimate;

#if ERROR_FREE

/* Two terms add without error. The third, which doubles have, only has to break ties. */
FUNCTION void estimate_add(estimate *e, int first_term, term x) {
    term *terms = e->kept.terms;
    UNROLL
    for (int i = first_term; i < 2; i++) {
        exact_pair pair = two_sum(terms[i], x);
        terms[i] = pair.sum;
        x = pair.error;
    }
#if TERMS == 2
    e->dropped += fabs(x);
#else
    terms[2] += x;
    e->dropped = fma(fabs(terms[2]), 0x1p-52, e->dropped);
#endif
}

FUNCTION estimate estimate_of(batch_sum sum) {
#if PIECES == 1
    estimate e = {{{sum.pieces[0]}}, 0};
#else
    exact_pair pair = two_sum(sum.pieces[0], sum.pieces[1]);
    estimate e = {{{pair.sum, pair.error}}, pair.error - pair.error};
#endif
    return e;
}

FUNCTION bool is_exact(estimate e) {
    return e.dropped == 0;
}

/* Correctly rounded, or NaN. The margin covers the rounding of the bound and of its own addition.
 */
FUNCTION result estimate_round(estimate e) {
    if (is_exact(e) && e.kept.terms[TERMS - 1] == 0)
        return (result)(e.kept.terms[0] + e.kept.terms[1]);
    double margin = is_exact(e) ? 0 : 2 * e.dropped + 0x1p-51 * fabs(e.kept.terms[TERMS - 1]);
    total low = e.kept, high = e.kept;
    low.terms[TERMS - 1] -= margin;
    high.terms[TERMS - 1] += margin;
    result rounded = total_round(low);
    return rounded == total_round(high) ? rounded : (result)NOT_A_NUMBER;
}

#else

FUNCTION void estimate_add(estimate *e, int first_term, term x) {
    e->kept.terms[first_term] += x;
}

FUNCTION estimate estimate_of(batch_sum sum) {
    estimate e = {{{sum.pieces[0]}}};
    return e;
}

FUNCTION result estimate_round(estimate e) {
    return total_round(e.kept);
}

#endif

FUNCTION void estimate_merge(estimate *e, estimate other) {
#if ERROR_FREE
    e->dropped += other.dropped;
#endif
    UNROLL
    for (int i = TERMS - 1; i >= 0; i--)
        estimate_add(e, i, other.kept.terms[i]);
}

FUNCTION void estimate_add_batch(estimate *e, bool is_empty, const element *values, int count) {
    batch_sum sum = sum_batch(values, count);
    if (sum.is_spoilt) {
        UNROLL
        for (int i = 0; i < count; i++)
            estimate_add(e, 0, values[i]);
    } else if (is_empty) {
        *e = estimate_of(sum);
    } else {
        UNROLL
        for (int i = 0; i < PIECES; i++)
            estimate_add(e, 0, sum.pieces[i]);
    }
}

/* How an estimate travels between groups. */
#define LETTER_WORDS LETTER_WORDS_OF(REAL_BITS, ERROR_FREE)

typedef union {
    u64 words[LETTER_WORDS];
    estimate content;
} letter;

FUNCTION void post_estimate(GLOBAL u64 *words, estimate e) {
    letter sent = {{0}};
    sent.content = e;
    UNROLL
    for (int i = 0; i < LETTER_WORDS; i++)
        post_word(words + i, sent.words[i]);
}

FUNCTION estimate peek_estimate(GLOBAL u64 *words) {
    letter received;
    UNROLL
    for (int i = 0; i < LETTER_WORDS; i++)
        received.words[i] = peek_word(words + i);
    return received.content;
}

#endif
