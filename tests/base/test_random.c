/* The code that the reference shares with everything else, against outside values. */
#include <float.h>

#include <gpubench/elementary.h>
#include <gpubench/random.h>

#include "support/test.h"

/* Random123's known answers for philox4x32 with 10 rounds, two 32-bit words to each of ours. */
static void philox_gives_the_published_words(void **state) {
    (void)state;
    static const struct {
        gb_draw draw;
        gb_random_words words;
    } answers[] = {
        {{0, 0, 0, 0}, {0xe169c58d6627e8d5, 0x9b00dbd8bc57ac4c}},
        {{UINT64_MAX, UINT64_MAX, UINT32_MAX, UINT32_MAX},
         {0x41c83b0e408f276d, 0x6d5451fda20bc7c6}},
        {{0x299f31d0a4093822, 0x85a308d3243f6a88, 0x13198a2e, 0x03707344},
         {0x94fdccebd16cfe09, 0x24126ea15001e420}},
    };
    for (size_t i = 0; i < LENGTH(answers); i++) {
        gb_random_words words = gb_random(answers[i].draw);
        assert_int_equal(words.first, answers[i].words.first);
        assert_int_equal(words.second, answers[i].words.second);
    }
    assert_true(gb_uniform((gb_draw){0}) == 0x.e169c58d6627e8p0);
    assert_int_equal(gb_uniform_below((gb_draw){0}, 256), 0xe1);
}

static void normal_pairs_are_standard_and_uncorrelated(void **state) {
    (void)state;
    enum { PAIRS = 100000 };
    double sum = 0, squares = 0, products = 0, within_one = 0;
    for (int i = 0; i < PAIRS; i++) {
        double pair[2];
        gb_normal_pair((gb_draw){.seed = 5, .index = i}, pair);
        sum += pair[0] + pair[1];
        squares += pair[0] * pair[0] + pair[1] * pair[1];
        products += pair[0] * pair[1];
        within_one += (fabs(pair[0]) < 1) + (fabs(pair[1]) < 1);
    }
    assert_true(fabs(sum / (2 * PAIRS)) < 0.01);
    assert_true(fabs(squares / (2 * PAIRS) - 1) < 0.015);
    assert_true(fabs(products / PAIRS) < 0.015);
    assert_true(fabs(within_one / (2 * PAIRS) - erf(M_SQRT1_2)) < 0.005);
}

static void pairs_drawn_together_have_the_bits_of_those_drawn_alone(void **state) {
    (void)state;
    enum { INDICES = 3001, PARTS = 7 };
    static double together[INDICES][PARTS][2];
    gb_normal_pairs((gb_draw){9, UINT32_MAX - 5, 2, 3}, INDICES, PARTS, &together[0][0][0]);
    for (uint64_t i = 0; i < INDICES; i++) {
        for (uint32_t part = 0; part < PARTS; part++) {
            double alone[2];
            gb_normal_pair((gb_draw){9, UINT32_MAX - 5 + i, 2 + part, 3}, alone);
            assert_memory_equal(alone, together[i][part], sizeof alone);
        }
    }
}

static void expect_log(double x) {
    long double truth = logl(x);
    double size = fabs((double)truth), ulp = nextafter(size, INFINITY) - size;
    if (!(fabsl(gb_log(x) - truth) <= 2 * ulp))
        fail_msg("gb_log(%a) is %a, not %La", x, gb_log(x), truth);
}

static void log_is_within_two_ulp_of_the_c_librarys(void **state) {
    (void)state;
    static const double edges[] = {1,       2,       0.5,          M_SQRT1_2,       M_SQRT2,
                                   DBL_MIN, DBL_MAX, DBL_TRUE_MIN, 1 + DBL_EPSILON, 1 - 0x1p-53};
    for (size_t i = 0; i < LENGTH(edges); i++)
        expect_log(edges[i]);
    for (int i = 0; i < 100000; i++) {
        double x = gb_uniform((gb_draw){.index = i});
        expect_log(0.5 + 1.5 * x);
        expect_log(1 + ldexp(x - 0.5, -(i % 50)));
        expect_log(ldexp(1 + x, i % 2098 - 1074));
    }
}

static void exp_is_within_one_ulp_of_the_c_librarys(void **state) {
    (void)state;
    assert_true(gb_exp(0) == 1);
    for (int i = 0; i < 200000; i++) {
        double x = ldexp(1400 * gb_uniform((gb_draw){.index = i}) - 700, -(i % 2 ? 0 : i % 60));
        double rounded = (double)expl(x);
        if (!(fabsl(gb_exp(x) - expl(x)) <= nextafter(rounded, INFINITY) - rounded))
            fail_msg("gb_exp(%a) is %a, not %La", x, gb_exp(x), expl(x));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_gives_the_published_words),
        cmocka_unit_test(pairs_drawn_together_have_the_bits_of_those_drawn_alone),
        cmocka_unit_test(normal_pairs_are_standard_and_uncorrelated),
        cmocka_unit_test(log_is_within_two_ulp_of_the_c_librarys),
        cmocka_unit_test(exp_is_within_one_ulp_of_the_c_librarys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
