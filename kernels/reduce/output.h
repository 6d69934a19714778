/* How a group's totals become sums. A sum that lies within one tile is rounded and stored at once.
 * Any other is gathered in shared limbs, which are rounded when all have added. */
#ifndef REDUCE_OUTPUT_H
#define REDUCE_OUTPUT_H

#include "reduce/job.h"
#include "reduce/pending.h"
#include "reduce/total.h"
#include "sharing.h"

FUNCTION void share_digit(const job *j, i64 sum, int limb, i64 digit) {
    if (digit)
        global_add_i64(j->limbs + limb * j->shared_sums + sum, digit);
}

FUNCTION void put_total(const job *j, i64 sum, total t) {
    if (!j->shared_sums) {
        j->sums[sum] = total_round(t);
        return;
    }
    UNROLL
    for (int i = 0; i < TERMS; i++) {
        placed_digits placed = digits_of(t.terms[i]);
        UNROLL
        for (int d = 0; d < DIGITS; d++)
            share_digit(j, sum, placed.first_limb + d, placed.digits[d]);
    }
}

FUNCTION void put_wide(const job *j, i64 sum, wide *value) {
    if (!j->shared_sums) {
        j->sums[sum] = wide_round(value);
        return;
    }
    wide_carry(value);
    ROLLED
    for (int i = 0; i < LIMBS; i++)
        share_digit(j, sum, i, value->limbs[i]);
}

/* The slow path's loop, over every row_step-th row of every col_step-th column. */
FUNCTION void wide_add_region(wide *value, const job *j, region r, int row_step, int col_step) {
    pending held = {0};
    for (i64 col = r.col; col < r.col_end; col += col_step) {
        i64 end = j->op == OP_SYMMETRIC ? least(r.row_end, col + 1) : r.row_end;
        for (i64 row = r.row; row < end; row += row_step)
            add_pending(value, &held, j->block[col * j->pitch + row], weight_at(j, row, col));
    }
    settle(value, &held);
}

/* Takes a shared sum's limbs, and leaves zeros for the next repetition. */
FUNCTION void take_limbs(wide *value, GLOBAL i64 *limbs, i64 stride) {
#if defined(GROUP_SIZE) && GROUP_SIZE > 1
    /* A GPU does it in the launch that adds. */
    ROLLED
    for (int i = 0; i < LIMBS; i++) {
        value->limbs[i] = peek_word(limbs + i * stride);
        post_word(limbs + i * stride, 0);
    }
#else
    for (int i = 0; i < LIMBS; i++)
        value->limbs[i] = limbs[i * stride];
    for (int i = 0; i < LIMBS; i++)
        limbs[i * stride] = 0;
#endif
}

FUNCTION void round_shared_sum(GLOBAL i64 *limbs, GLOBAL result *sums, i64 count, i64 sum) {
    wide value;
    take_limbs(&value, limbs + sum, count);
    sums[sum] = wide_round(&value);
}

#endif
