/* What the host's plan and the kernels must agree on. */
#ifndef REDUCE_PLAN_H
#define REDUCE_PLAN_H

#include "portable.h"

#define OP_SUM 0
#define OP_SYMMETRIC 1
#define OP_COLWISE 2
#define OP_ROWWISE 3

#define BATCH_LEVELS 4
#define BATCH                                                                                      \
    (1 << BATCH_LEVELS) /* the most values that are added before one test of exactness             \
                         */

#define MAIL_COUNTERS 4

/* The 64-bit words of a GPU's estimate. */
#define LETTER_WORDS_OF(real_bits, is_error_free) (!(is_error_free) ? 1 : (real_bits) == 32 ? 3 : 4)

#define STRIP_LANES 1024  /* totals that a CPU's thread keeps side by side */
#define RUN_LANES 64      /* those of them that share a run of neighbouring values */
#define FETCH_AHEAD 256   /* values, in each stream that a thread reads */
#define SHORT_COLUMN 256  /* up to this height, colwise gives a column one lane */
#define WHOLE_COLUMN 8192 /* up to this one, it first tries a column as one batch */
#define SHORT_ROW 64      /* up to this width, rowwise may add a row in one chain */
#define WHOLE_GROUP 16    /* such columns and rows are taken in multiples of this */

/* A wide sum has digits for the type's whole range and 2^42 times more, then 3 counters. */
#define DIGIT_LIMBS_OF(real_bits) ((real_bits) == 32 ? 13 : 68)
#define LIMBS_OF(real_bits, is_integer) ((is_integer) ? 1 : DIGIT_LIMBS_OF(real_bits) + 3)

/* What passes between the tiles of a GPU that share so many sums. */
FUNCTION i64 mail_words(i64 tiles, int sums, int letter_words) {
    return MAIL_COUNTERS + (tiles + 1) * sums * letter_words;
}

/* Columns that touch each other share a line of a strip, until it fills whole vectors. */
FUNCTION int lanes_for_rows(int height, i64 pitch) {
    int lanes = height;
    while (pitch == height && lanes % RUN_LANES && 2 * lanes <= STRIP_LANES)
        lanes *= 2;
    return lanes;
}

FUNCTION i64 least(i64 a, i64 b) {
    return a < b ? a : b;
}

FUNCTION i64 most(i64 a, i64 b) {
    return a > b ? a : b;
}

#endif
