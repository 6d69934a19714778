/* Seeded values that are hard to add. All but extreme_integers are for f32 and f64. */
#ifndef GB_TEST_MATRICES_H
#define GB_TEST_MATRICES_H

#include <gpubench/array.h>

typedef struct {
    int64_t row, col;
    gb_type type;
} place;

typedef double entry_rule(place at);

/* Every exponent, so that partial sums overflow and whole sums may; and only the lowest. */
entry_rule every_exponent, subnormals;
/* Plus and minus the largest value in turn, so that any order but one overflows on the way. */
entry_rule cancelling_giants;
/* Values near the largest, of either sign: alike in size, but their partial sums overflow. */
entry_rule only_giants;
/* Powers of two at distances that make sums fall on or just beside halfway between two values. */
entry_rule ties;
/* Ties that only a value decides which lies far below two others that cancel. */
entry_rule buried_tie_breaker;
/* A column of 259 to 514 of these is a tie in f32 but for a bit that a double of that size drops.
 */
entry_rule buried_bit;
/* Full mantissas with a few smaller ones, on either side of what a batch adds without error, whose
 * leading parts cancel. */
entry_rule batch_edges;
/* Ordinary values with a few from far below, so that some totals are lost and others are not. */
entry_rule rare_tiny;
/* The largest amount that a pending word takes, with enough smaller values to lose the total. */
entry_rule fullest_words;
/* Ordinary values with a few infinities of both signs, and fewer NaNs. */
entry_rule rare_not_finite;
entry_rule negative_zeros;
/* Ordinary values, with NaN, infinity and huge values on the diagonal, or below it. */
entry_rule bad_diagonal, bad_lower_triangle;
entry_rule extreme_integers;

#endif
