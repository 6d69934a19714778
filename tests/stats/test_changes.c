/* Histories of 30 runs with 1% noise. */
#include <math.h>

#include "noise.h"
#include "stats/stats.h"
#include "support/test.h"

enum { RUNS = 30, CHANGE_AT = 15, TRIALS = 500 };

typedef struct {
    size_t count;
    gb_change first;
    double overall;
} findings;

static findings find_in(size_t runs, double (*shape)(double since_change)) {
    double times[RUNS], fitted[RUNS];
    for (size_t i = 0; i < runs; i++)
        times[i] = 1000 * shape((double)i - CHANGE_AT) * exp(0.01 * normal());
    g_autoptr(GArray) changes = GB_ARRAY_OF(gb_change);
    gb_find_changes((gb_times){times, runs}, 0.02, changes, fitted);
    findings found = {changes->len, changes->len ? *(gb_change *)changes->data : (gb_change){0},
                      fitted[runs - 1] / fitted[0]};
    return found;
}

static double level(double since) {
    (void)since;
    return 1;
}

static double spike(double since) {
    return since == 0 ? 1.5 : 1;
}

static double step(double since) {
    return since >= 0 ? 1.08 : 1;
}

static double creep(double since) {
    return pow(1.01, fmax(since, 0));
}

static void expect_share(const char *what, int count, double least, double most) {
    print_message("%s: %.1f%%\n", what, 100.0 * count / TRIALS);
    assert_true(count >= least * TRIALS && count <= most * TRIALS);
}

static void noise_and_a_disturbed_run_are_no_change(void **state) {
    (void)state;
    int alarms[3] = {0};
    for (int i = 0; i < TRIALS; i++) {
        alarms[0] += find_in(RUNS, level).count > 0;
        alarms[1] += find_in(1 + i % 10, level).count > 0;
        alarms[2] += find_in(RUNS, spike).count > 0;
    }
    expect_share("alarms on noise", alarms[0], 0, 0.01);
    expect_share("alarms on up to 10 runs of noise", alarms[1], 0, 0.01);
    expect_share("alarms on a spike", alarms[2], 0, 0.01);
}

static void a_step_is_placed_at_its_run(void **state) {
    (void)state;
    int placed = 0;
    for (int i = 0; i < TRIALS; i++) {
        findings found = find_in(RUNS, step);
        placed += found.count == 1 && found.first.first == CHANGE_AT &&
                  found.first.last == CHANGE_AT && fabs(found.first.ratio - 1.08) < 0.02;
    }
    expect_share("steps of 8% placed", placed, 0.95, 1);
}

static void a_creep_of_one_per_cent_a_run_is_caught_within_ten_runs(void **state) {
    (void)state;
    int caught = 0, named = 0;
    for (int i = 0; i < TRIALS; i++) {
        findings found = find_in(CHANGE_AT + 11, creep);
        caught += found.count > 0 && found.overall > 1.05;
        found = find_in(RUNS, creep);
        named += found.first.last > found.first.first;
    }
    expect_share("creeps caught after 10 runs", caught, 0.95, 1);
    expect_share("creeps called so after 14 runs", named, 0.6, 1);
}

static void a_step_does_not_count_as_spread(void **state) {
    (void)state;
    double times[] = {1000, 1010, 995, 2000, 2010, 1985};
    assert_true(sqrt(gb_spread_beyond((gb_times){times, LENGTH(times)}, 0).variance) < 0.02);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_and_a_disturbed_run_are_no_change),
        cmocka_unit_test(a_step_is_placed_at_its_run),
        cmocka_unit_test(a_creep_of_one_per_cent_a_run_is_caught_within_ten_runs),
        cmocka_unit_test(a_step_does_not_count_as_spread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
