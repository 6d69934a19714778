#include <math.h>

#include "support.h"

static void a_creep_that_every_gate_passes_is_caught(void **state) {
    (void)state;
    for (int run = 1; run <= 14; run++) {
        double noise = 1 + (run * run % 5 - 2) / 1000.0;
        import_times(text_of("creep=%f step=%f level=%f", 100 * pow(1.01, run) * noise,
                             (run < 9 ? 100 : 90) * noise, 100 * noise),
                     2, 0.001);
    }
    gpubench(0, "compare 13 14");
    assert_string_equal(results(1, "history --changes --strict",
                                "case,change_kind,change_from_run,run,change_ratio"),
                        "creep creep 1 14 1.14; step step 8 9 0.9");
    assert_contains(gpubench(0, "history"), "a creep of +1.0");
    assert_string_equal(results(0, "history --strict --case step --last 3", "run"), "12; 13; 14");
    assert_string_equal(results(0, "history --changes --strict --threshold 20", "case"), "");
    gpubench(2, "history --case absent");
}

static void a_change_names_its_commit_and_other_rules_make_another_series(void **state) {
    (void)state;
    for (int run = 1; run <= 7; run++) {
        gpubench_run(0, COUNT);
        set_times(run < 4 ? 1e6 : 2e6);
    }
    query("UPDATE runs SET working_commit = 'c' || id; UPDATE runs SET flushes_cache = 1 WHERE id "
          "= 7;"
          "UPDATE measurements SET kernel_digest = id < 4");
    assert_string_equal(results(0, "history --changes", "commit,change"),
                        "c4 a step of +100.0%\nthe kernel source changed");
    assert_int_equal(count_of(gpubench(0, "history"), "countdown, first on cpu"), 2);
}

static void a_lost_gain_fails_until_its_case_is_retired(void **state) {
    (void)state;
    for (int run = 0; run < 12; run++)
        import_times(text_of("a=%d b=10", run < 4 ? 100 : run < 8 ? 50 : 90), 1, 0);
    gpubench(1, "history --strict");
    for (int run = 0; run < 8; run++)
        import_times(run < 7 ? "b=10" : "b=30", 1, 0);
    assert_contains(gpubench(0, "history --strict --last 8 --changes"), "this run stands apart");
}

static void another_timer_is_marked_and_is_no_step(void **state) {
    (void)state;
    for (int run = 1; run <= 12; run++)
        import_times(text_of("level=%d slower=%d", run <= 8 ? 100 : 200,
                             run <= 4   ? 100
                             : run <= 8 ? 150
                                        : 50),
                     4, 0.001);
    query("UPDATE measurements SET timer = iif(run_id <= 8, 'raw', 'cupti')");
    assert_string_equal(
        results(0, "history --changes --strict --case level", "run,change_kind,timer"),
        "9 timer cupti");
    assert_string_equal(results(1, "history --changes --strict --case slower", "run,change_kind"),
                        "5 step; 9 timer");
    assert_string_equal(results(3, "gate --baseline 8 --candidate 9", "verdict"),
                        "incomparable; incomparable");
    assert_contains(gpubench(3, "compare 8 9"), "the timer differs: it was raw, and is cupti");
    gpubench(0, "compare 9 10");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_creep_that_every_gate_passes_is_caught, start_afresh),
        cmocka_unit_test_setup(another_timer_is_marked_and_is_no_step, start_afresh),
        cmocka_unit_test_setup(a_lost_gain_fails_until_its_case_is_retired, start_afresh),
        cmocka_unit_test_setup(a_change_names_its_commit_and_other_rules_make_another_series,
                               start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
