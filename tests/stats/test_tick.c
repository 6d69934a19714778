/* Readings of a coarse clock, as on GPUs that tick every 1,024 ns. */
#include <math.h>

#include "noise.h"
#include "stats/stats.h"
#include "support/test.h"

enum { TICK = 1024, READINGS = 200, PROCESSES = 10 };

/* The counter runs freely, unless every start is on a tick. */
static int64_t reading_of(double time, double jitter, double tick, bool is_free) {
    return llround(tick * floor((time + jitter * normal()) / tick + (is_free ? uniform() : 0.5)));
}

static gb_median process_of(double time, double jitter, bool is_free) {
    int64_t values[READINGS];
    for (int i = 0; i < READINGS; i++)
        values[i] = reading_of(time, jitter, TICK, is_free);
    return gb_median_of_readings(values, READINGS, TICK);
}

static void the_median_lies_between_the_ticks_and_its_interval_holds(void **state) {
    (void)state;
    enum { TRIES = 40 };
    int missed = 0, tried = 0;
    for (int jitter = 0; jitter <= 900; jitter += 150) {
        for (int time = 10240; time < 10240 + TICK; time += 100) {
            double mean = 0;
            for (int i = 0; i < TRIES; i++, tried++) {
                gb_median median = process_of(time, jitter, true);
                missed += time < median.low || time > median.high;
                mean += (double)median.median / TRIES;
            }
            assert_true(fabs(mean - time) < TICK / 16.0);
        }
    }
    assert_true(missed < tried / 20);
}

static void equal_readings_leave_half_a_tick_open(void **state) {
    (void)state;
    gb_median median = process_of(10600, 0, false);
    assert_int_equal(median.low, 10240 - TICK / 2);
    assert_int_equal(median.median, 10240);
    assert_int_equal(median.high, 10240 + TICK / 2);
}

static gb_outcome verdict_on(double time, double slowdown, bool is_free) {
    double old[PROCESSES], new[PROCESSES];
    for (int i = 0; i < PROCESSES; i++) {
        old[i] = (double)process_of(time, 10, is_free).median;
        new[i] = (double)process_of(time * slowdown, 10, is_free).median;
    }
    gb_ratio_rules rules = {.threshold = 0.05, .chance = GB_FALSE_ALARMS, .tick = TICK};
    return gb_ratio_of((gb_times){old, PROCESSES}, (gb_times){new, PROCESSES}, rules).outcome;
}

static void no_verdict_is_an_artefact_of_the_tick(void **state) {
    (void)state;
    for (int time = 10000; time < 10000 + TICK; time += 50) {
        for (int is_free = 0; is_free < 2; is_free++) {
            assert_int_not_equal(verdict_on(time, 1.06, is_free), GB_SAME);
            assert_int_not_equal(verdict_on(time, 1.028, is_free), GB_SLOWER);
        }
        assert_int_equal(verdict_on(time, 1, true), GB_SAME);
        assert_int_equal(verdict_on(time, 1.09, true), GB_SLOWER);
    }
}

static void the_tick_is_found_from_readings(void **state) {
    (void)state;
    static const double ticks[] = {1, 10, 32, 1000 / 12.0, 1024};
    for (size_t i = 0; i < LENGTH(ticks); i++) {
        int64_t values[READINGS];
        for (int j = 0; j < READINGS; j++)
            values[j] = reading_of(2900, 20, ticks[i], true) + (j % 7 == 0) - (j % 11 == 0);
        assert_true(fabs((double)gb_tick_of(values, READINGS) - ticks[i]) <= 1.5);
    }
    assert_int_equal(gb_tick_of((int64_t[]){0, 0}, 2), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_median_lies_between_the_ticks_and_its_interval_holds),
        cmocka_unit_test(equal_readings_leave_half_a_tick_open),
        cmocka_unit_test(no_verdict_is_an_artefact_of_the_tick),
        cmocka_unit_test(the_tick_is_found_from_readings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
