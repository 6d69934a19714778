#include <float.h>
#include <math.h>

#include <gpubench/random.h>

#include "reference/exact_sum.h"
#include "support/test.h"

enum { MOST_TERMS = 10 };

static void hard_sums_round_once_in_any_order_and_split(void **state) {
    (void)state;
    static const struct {
        double sum, terms[MOST_TERMS];
    } sums[] = {
        {0, {-0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0}},
        {0, {-3, 3}},
        {1, {0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1}},
        {0x1p-55, {0.1, 0.2, -0.3}},
        {2, {1, 1e100, 1, -1e100}},
        {1, {1, 0x1p-53}},
        {1 + 0x1p-51, {1 + 0x1p-52, 0x1p-53}},
        {1 + 0x1p-52, {1, 0x1p-53, DBL_TRUE_MIN}},
        {-1 - 0x1p-52, {-1 - 0x1p-52, -0x1p-53, DBL_TRUE_MIN}},
        {0x1p53 - 1, {0x1p53, -0.5, -0x1p-54}},
        {-DBL_TRUE_MIN, {DBL_MAX, -DBL_TRUE_MIN, -DBL_MAX}},
        {0x0.fffffffffffffp-1022, {DBL_MIN, -DBL_TRUE_MIN}},
        {DBL_MAX, {DBL_MAX, DBL_MAX, -DBL_MAX}},
        {DBL_MAX, {DBL_MAX, 0x1p970, -DBL_TRUE_MIN}},
        {INFINITY, {DBL_MAX, 0x1p970}},
        {-INFINITY, {-DBL_MAX, -DBL_MAX}},
        {-INFINITY, {DBL_MAX, DBL_MAX, -INFINITY}},
        {NAN, {INFINITY, -INFINITY}},
        {NAN, {1, NAN}},
    };
    for (size_t i = 0; i < LENGTH(sums); i++) {
        for (int first = 0; first < MOST_TERMS; first++) {
            exact_sum parts[2] = {0};
            for (int j = 0; j < MOST_TERMS; j++)
                exact_sum_add(&parts[j < first], sums[i].terms[(first + j) % MOST_TERMS]);
            exact_sum_merge(&parts[0], &parts[1]);
            double got = exact_sum_f64(&parts[0]), sum = sums[i].sum;
            if (isnan(sum) ? !isnan(got) : got != sum || !signbit(got) != !signbit(sum))
                fail_msg("sum %zu is %a, not %a", i, got, sum);
        }
    }
}

/* The processor's own addition is the exact sum of two values, rounded once. */
static void pairs_agree_with_ieee_addition_at_every_exponent(void **state) {
    (void)state;
    for (int i = 0; i < 40000; i++) {
        int exponent = i % 2098 - 1074;
        double x = ldexp(2 * gb_uniform((gb_draw){.index = i}) - 1, exponent + 1);
        double y = ldexp(2 * gb_uniform((gb_draw){.seed = 1, .index = i}) - 1, exponent - i % 59);
        exact_sum sum = {0};
        exact_sum_add(&sum, x);
        exact_sum_add(&sum, y);
        if (exact_sum_f64(&sum) != x + y)
            fail_msg("%a + %a is not %a", x, y, exact_sum_f64(&sum));
    }
}

static void the_promised_count_of_largest_terms_fits(void **state) {
    (void)state;
    static const double terms[] = {0x1.fffffffffffffp1, -0x1.fffffffffffffp961, DBL_MAX, -DBL_MAX};
    for (size_t i = 0; i < LENGTH(terms); i++) {
        exact_sum sum = {0};
        exact_sum_add(&sum, terms[i]);
        for (int doubling = 0; doubling < 40; doubling++)
            exact_sum_merge(&sum, &sum);
        assert_true(exact_sum_f64(&sum) == ldexp(terms[i], 40));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hard_sums_round_once_in_any_order_and_split),
        cmocka_unit_test(pairs_agree_with_ieee_addition_at_every_exponent),
        cmocka_unit_test(the_promised_count_of_largest_terms_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
