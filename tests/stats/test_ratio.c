#include <math.h>

#include "stats/stats.h"
#include "support/test.h"

#define TIMES(...) ((gb_times){(double[]){__VA_ARGS__}, LENGTH(((double[]){__VA_ARGS__}))})

static const gb_ratio_rules rules = {.threshold = 0.02, .chance = 0.025};

static void assert_near(double value, double expected) {
    if (!(fabs(value / expected - 1) < 1e-8))
        fail_msg("%.12g is not %.12g", value, expected);
}

static void quantiles_agree_with_scipy(void **state) {
    (void)state;
    static const double table[][3] = {{0.25, 1, 1},
                                      {0.1, 1, 3.0776835372},
                                      {0.05, 2.5, 2.5582186141},
                                      {0.025, 10, 2.2281388520},
                                      {0.005, 18, 2.8784404727},
                                      {1e-4, 9, 6.0101321294},
                                      {1e-7, 1, 3183098.8618},
                                      {5e-7, 3.7, 62.290773015},
                                      {0.1, 2000, 1.2819750007},
                                      {1e-6, 1998, 4.7674942516}};
    for (size_t i = 0; i < LENGTH(table); i++)
        assert_near(gb_t_quantile(table[i][0], table[i][1]), table[i][2]);
}

static void the_interval_agrees_with_scipy(void **state) {
    (void)state;
    gb_ratio ratio = gb_ratio_of(TIMES(100, 103, 98, 101, 99), TIMES(110, 118, 104, 112), rules);
    assert_near(ratio.ratio, 1.1068213806);
    assert_near(ratio.low, 1.0226649477);
    assert_near(ratio.high, 1.1979031560);
    assert_int_equal(ratio.outcome, GB_SLOWER);
}

static gb_outcome outcome_of(gb_times candidate) {
    return gb_ratio_of(TIMES(999, 1000, 1001), candidate, rules).outcome;
}

static void same_needs_the_whole_interval_inside_the_threshold(void **state) {
    (void)state;
    assert_int_equal(outcome_of(TIMES(1009, 1010, 1011)), GB_SAME);
    assert_int_equal(outcome_of(TIMES(989, 990, 991)), GB_SAME);
    assert_int_equal(outcome_of(TIMES(1019, 1020, 1021)), GB_INCONCLUSIVE);
    assert_int_equal(outcome_of(TIMES(900, 1000, 1100)), GB_INCONCLUSIVE);
    assert_int_equal(outcome_of(TIMES(1029, 1030, 1031)), GB_SLOWER);
    assert_int_equal(outcome_of(TIMES(979, 980, 981)), GB_FASTER);
}

static void one_process_shows_only_a_large_change_and_equal_ones_are_not_exact(void **state) {
    (void)state;
    assert_int_equal(outcome_of(TIMES(9000)), GB_SLOWER);
    assert_int_equal(outcome_of(TIMES(1500)), GB_INCONCLUSIVE);
    assert_int_equal(outcome_of(TIMES(1000)), GB_INCONCLUSIVE);
    assert_int_equal(outcome_of(TIMES(100)), GB_FASTER);
    gb_ratio ratio = gb_ratio_of(TIMES(1000, 1000), TIMES(1021, 1021), rules);
    assert_int_equal(ratio.outcome, GB_INCONCLUSIVE);
    assert_true(ratio.low < ratio.ratio && isfinite(ratio.detectable));
}

static void a_pair_s_ratio_is_deaf_to_shared_noise_and_sees_between_ticks(void **state) {
    (void)state;
    double old[40], new[40], error = 0;
    for (size_t i = 0; i < LENGTH(old); i++) {
        old[i] = 1e6 * (double)(1 + i % 7);
        new[i] = old[i] * (i % 5 ? 1.05 : 3);
    }
    gb_times baseline = {old, LENGTH(old)}, candidate = {new, LENGTH(new)};
    assert_true(fabs(gb_pair_ratio(baseline, candidate, 1, &error) - 1.05) < 1e-6 && error < 1e-6);
    /* 10.1 and 10.4 ticks, where most pairs read alike. */
    for (size_t i = 0; i < LENGTH(old); i++) {
        old[i] = 1024 * (10 + (i % 10 < 1));
        new[i] = 1024 * (10 + (i % 10 < 4));
    }
    assert_true(fabs(gb_pair_ratio(baseline, candidate, 1024, &error) - 1.03) < 0.003);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_agree_with_scipy),
        cmocka_unit_test(the_interval_agrees_with_scipy),
        cmocka_unit_test(same_needs_the_whole_interval_inside_the_threshold),
        cmocka_unit_test(one_process_shows_only_a_large_change_and_equal_ones_are_not_exact),
        cmocka_unit_test(a_pair_s_ratio_is_deaf_to_shared_noise_and_sees_between_ticks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
