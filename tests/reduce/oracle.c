#include "oracle.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include <gmp.h>

/* To nearest, ties to even, with this many bits and none below 2^lowest. It consumes the sum. */
static double rounded(mpq_t sum, int bits, int lowest) {
    int sign = mpq_sgn(sum);
    mpq_abs(sum, sum);
    /* The denominator is a power of two, so this is the place above the leading bit. */
    int top = (int)mpz_sizeinbase(mpq_numref(sum), 2) - (int)mpz_sizeinbase(mpq_denref(sum), 2) + 1;
    int place = top - bits > lowest ? top - bits : lowest;
    if (place < 0)
        mpq_mul_2exp(sum, sum, -place);
    else
        mpq_div_2exp(sum, sum, place);
    mpz_t whole, twice_rest;
    mpz_inits(whole, twice_rest, NULL);
    mpz_fdiv_qr(whole, twice_rest, mpq_numref(sum), mpq_denref(sum));
    mpz_mul_2exp(twice_rest, twice_rest, 1);
    int against_half = mpz_cmp(twice_rest, mpq_denref(sum));
    if (against_half > 0 || (against_half == 0 && mpz_odd_p(whole)))
        mpz_add_ui(whole, whole, 1);
    double size = ldexp(mpz_get_d(whole), place);
    mpz_clears(whole, twice_rest, NULL);
    return sign < 0 ? -size : size;
}

typedef struct {
    long row, col, rows, cols;
    bool by_rows, by_columns, is_symmetric, no_diag;
} request;

/* Returns the sum of what is not finite. */
static double add_up(const gb_array *columns, request is, long index, mpq_t sum) {
    double not_finite = 0;
    mpq_t term;
    mpq_init(term);
    mpq_set_ui(sum, 0, 1);
    for (long c = is.by_columns ? index : 0; c < (is.by_columns ? index + 1 : is.cols); c++) {
        for (long r = is.by_rows ? index : 0; r < (is.by_rows ? index + 1 : is.rows); r++) {
            if (is.no_diag && r == c)
                continue;
            double x = is.is_symmetric && r > c ? gb_array_at(columns, is.col + r, is.row + c)
                                                : gb_array_at(columns, is.col + c, is.row + r);
            not_finite += isfinite(x) ? 0 : x;
            mpq_set_d(term, isfinite(x) ? x : 0);
            mpq_add(sum, sum, term);
        }
    }
    mpq_clear(term);
    return not_finite;
}

void oracle_sums(const gb_case *problem, gb_array *sums) {
    const gb_values *params = &problem->params;
    request is = {.rows = gb_int(params, "rows"),
                  .cols = gb_int(params, "cols"),
                  .by_rows = gb_is(params, "op", "rowwise"),
                  .by_columns = gb_is(params, "op", "colwise"),
                  .is_symmetric = gb_is(params, "op", "sum_symmetric"),
                  .no_diag = gb_is(params, "no_diag", "true")};
    sscanf(gb_text(params, "block"), "%ld:%ld:%ld:%ld", &is.row, &is.col, &is.rows, &is.cols);
    mpq_t sum;
    mpq_init(sum);
    for (long i = 0; i < sums->rows; i++) {
        double not_finite = add_up(&problem->inputs[0].array, is, i, sum);
        if (sums->type == GB_I64)
            ((int64_t *)sums->data)[i] = mpz_get_si(mpq_numref(sum));
        else if (sums->type == GB_F32)
            ((float *)sums->data)[i] =
                (float)(not_finite != 0 ? not_finite : rounded(sum, FLT_MANT_DIG, -149));
        else
            ((double *)sums->data)[i] =
                not_finite != 0 ? not_finite : rounded(sum, DBL_MANT_DIG, -1074);
    }
    mpq_clear(sum);
}
