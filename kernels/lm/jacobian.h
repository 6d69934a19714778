/* Keeping Jacobians with JACOBIAN_BITS. With RECOMPUTES nothing is kept, but the rounding is the
 * same, and so are all the bits. A Jacobian's rows are WIDEST apart. */
#ifndef LM_JACOBIAN_H
#define LM_JACOBIAN_H

#include "lm/evaluate.h"

/* To the nearest, and a tie to the even one. */
FUNCTION float rounded_to_bf16(float value) {
    u32 bits = f32_bits(value);
    return f32_from_bits((bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000U);
}

/* A CPU keeps a Jacobian together, and a GPU keeps each entry of all of them together. */
FUNCTION i64 jacobian_at(const solver *s, int set, i64 position, int row, int column) {
    i64 before = set ? s->task.first_incidences : 0, entry = row * dimension(set) + column;
    return before * RESIDUALS * dimension(0) +
           (GROUP_SIZE == 1
                ? (position - before) * RESIDUALS * dimension(set) + entry
                : entry * (set ? s->task.factors : s->task.first_incidences) + position - before);
}

FUNCTION void round_entries(const solver *s, int set, int position, int bits, bool stores,
                            const double *exact, real jacobian[][WIDEST]) {
    UNROLL
    for (int i = 0; i < RESIDUALS; i++) {
        UNROLL
        for (int j = 0; j < dimension(set); j++) {
            i64 at = jacobian_at(s, set, position, i, j);
            float single = (float)exact[i * WIDEST + j];
            single = bits == 16 ? rounded_to_bf16(single) : single;
            jacobian[i][j] = bits == 64 ? (real)exact[i * WIDEST + j] : single;
            if (stores && bits == 16)
                ((GLOBAL u16 *)s->jacobians)[at] = (u16)(f32_bits(single) >> 16);
            else if (stores && bits == 32)
                ((GLOBAL float *)s->jacobians)[at] = single;
            else if (stores)
                ((GLOBAL real *)s->jacobians)[at] = jacobian[i][j];
        }
    }
}

FUNCTION bool keeps_doubles(const solver *s) {
    (void)s;
    return JACOBIAN_BITS == 64 ? sizeof(real) == sizeof(double) : false;
}

/* The cpu device chooses the width as it runs, so that choice stands outside the loops. */
FUNCTION void round_jacobian(const solver *s, int set, int position, bool stores,
                             const double *exact, real jacobian[][WIDEST]) {
    if (keeps_doubles(s))
        round_entries(s, set, position, 64, stores, exact, jacobian);
    else if (JACOBIAN_BITS == 16)
        round_entries(s, set, position, 16, stores, exact, jacobian);
    else
        round_entries(s, set, position, 32, stores, exact, jacobian);
}

FUNCTION real kept_entry(const solver *s, int set, int position, int bits, int row, int column) {
    i64 at = jacobian_at(s, set, position, row, column);
    return bits == 16   ? f32_from_bits((u32)((GLOBAL u16 *)s->jacobians)[at] << 16)
           : bits == 32 ? ((GLOBAL float *)s->jacobians)[at]
                        : ((GLOBAL real *)s->jacobians)[at];
}

FUNCTION void load_entries(const solver *s, int set, int position, int bits,
                           real jacobian[][WIDEST]) {
    UNROLL
    for (int i = 0; i < RESIDUALS; i++) {
        UNROLL
        for (int j = 0; j < dimension(set); j++)
            jacobian[i][j] = kept_entry(s, set, position, bits, i, j);
    }
}

FUNCTION void recompute_here(const solver *s, int set, int position, real jacobian[][WIDEST]) {
    double residual[RESIDUALS], exact[RESIDUALS * WIDEST];
    evaluate_weighted(s, set, position, residual, exact);
    round_jacobian(s, set, position, false, exact, jacobian);
}

#if GROUP_SIZE > 1
#define recompute recompute_here
#else
/* A CPU has one copy of this for all its kernels, which keeps their builds short. */
RARE_FUNCTION void recompute(const solver *s, int set, int position, real jacobian[][WIDEST]) {
    if (SETS == 2 && set)
        recompute_here(s, 1, position, jacobian);
    else
        recompute_here(s, 0, position, jacobian);
}
#endif

FUNCTION void fetch_jacobian(const solver *s, int set, int position, real jacobian[][WIDEST]) {
    if (RECOMPUTES)
        recompute(s, set, position, jacobian);
    else if (keeps_doubles(s))
        load_entries(s, set, position, 64, jacobian);
    else if (JACOBIAN_BITS == 16)
        load_entries(s, set, position, 16, jacobian);
    else
        load_entries(s, set, position, 32, jacobian);
}

#endif
