/* Exit status 0 means that no case is slower than a stated amount, wrong, missing or untimed. */
#include <string.h>

#include "support.h"

#define GATE "gate --baseline 1"
#define BOTH COUNT "--plugin '" EXTENSION "' "

static void set_status(const char *status, const char *where) {
    query(text_of("UPDATE measurements SET status = '%s', median_ns = NULL, median_low_ns = NULL, "
                  "median_high_ns = NULL, iteration_ns = NULL WHERE %s",
                  status, where));
}

static void two_runs(const char *options) {
    for (int run = 1; run <= 2; run++) {
        gpubench_run(0, text_of("%s --processes 3", options));
        set_times(1e6);
    }
}

static void an_inconclusive_case_passes_only_below_the_stated_amount(void **state) {
    (void)state;
    import_times("a=100", 10, 0.03);
    import_times("a=102", 10, 0.03);
    import_times("a=106", 10, 0.03);
    const char *keys = "verdict,ratio_high,threshold_percent,pass_below_percent,fails";
    assert_string_equal(results(0, "compare 1 2", keys), "inconclusive 1.06 2.0 10.0 false");
    assert_contains(gpubench(0, "compare 1 2"), "No case is more than 10% slower.");
    assert_string_equal(results(3, "compare 1 3", keys), "inconclusive 1.1 2.0 10.0 true");
    assert_contains(gpubench(3, "compare 1 3"), "inconclusive, may be over 10%");
    assert_string_equal(results(0, "compare 1 3 --pass-below 11", keys),
                        "inconclusive 1.1 2.0 11.0 false");
    assert_string_equal(results(0, "compare 1 3 --threshold 6", keys),
                        "inconclusive 1.1 6.0 12.0 false");
    assert_string_equal(results(3, "compare 1 2 --pass-below 6%", keys),
                        "inconclusive 1.06 2.0 6.0 true");
    assert_string_equal(results(3, "compare 1 2 --strict --pass-below 20", keys),
                        "inconclusive 1.06 2.0 2.0 true");
    gpubench(2, "compare 1 2 --pass-below much");
    gpubench(2, "compare 1 2 --pass-below 3 --threshold 5");
}

static void no_suite_s_threshold_outranks_the_stated_amount(void **state) {
    (void)state;
    scratch_text("countdown.ini", "[countdown]\ngate_threshold = 50\n");
    two_runs(COUNT);
    set_times(1.3e6);
    assert_string_equal(results(0, GATE, "verdict,pass_below_percent"), "same 100.0");
    assert_string_equal(results(1, GATE " --pass-below 20", "verdict,threshold_percent"),
                        "slower 20.0");
}

static void few_processes_show_a_change_beyond_doubt(void **state) {
    (void)state;
    import_times("a=151", 1, 0);
    import_times("a=24800", 1, 0);
    import_times("a=151", 1, 0);
    import_times("a=151", 2, 0.3);
    import_times("a=24800", 2, 0.3);
    assert_string_equal(results(1, "compare 1 2", "verdict"), "slower");
    assert_string_equal(results(1, "compare 1 5", "verdict"), "slower");
    assert_string_equal(results(0, "compare 2 1", "verdict"), "faster");
    /* A process whose own repetitions differ that much shows nothing. */
    query("UPDATE measurements SET median_low_ns = median_ns / 200 WHERE run_id = 2");
    assert_string_equal(results(3, "compare 1 2", "verdict"), "inconclusive");
    assert_string_equal(results(3, "compare 1 3", "verdict,ratio_high"), "inconclusive -");
    assert_contains(gpubench(3, "compare 1 3"), "import more files");
    shell(0, "rm -r results");
    import_times("a=151", 2, 0.3);
    import_times("a=24800", 2, 0.3);
    assert_string_equal(results(1, "compare 1 2", "verdict"), "slower");
}

static void a_side_without_times_does_not_pass(void **state) {
    (void)state;
    two_runs(COUNT);
    gpubench_run(0, COUNT "--check-only");
    assert_string_equal(results(3, GATE " --pass-below 1000", "verdict,notes"),
                        "inconclusive the candidate was checked but not timed\nno second input "
                        "could be made to try it on");
    assert_contains(gpubench(3, "compare 3 1"), "the baseline was checked but not timed");
    assert_string_equal(results(3, "compare 1 2 3", "verdict"), "passed; passed; undecided");
    gpubench_run(0, COUNT "--set from=3,4 --processes 3");
    set_times(1e6);
    assert_string_equal(results(0, GATE, "verdict"), "new; same");
    query("UPDATE processes SET median_ns = NULL WHERE measurement_id = 5");
    assert_string_equal(results(3, GATE, "verdict,fails"), "new true; same false");
}

static void a_run_does_not_pass_against_itself(void **state) {
    (void)state;
    gpubench_run(0, COUNT "--label main");
    const char *table = gpubench(3, "compare main latest --threshold 1000");
    assert_contains(table, "Both sides are the same run");
    assert_null(strstr(gpubench(3, "compare main latest"), "To decide"));
}

static void a_case_that_failed_and_then_vanished_is_missing(void **state) {
    (void)state;
    two_runs(COUNT "--set from=3,4");
    set_status("crashed", "id = 2");
    set_status("unsupported", "id = 4");
    assert_string_equal(results(3, GATE, "verdict"), "missing; same");
    query("DELETE FROM measurements WHERE id = 4");
    assert_string_equal(results(3, GATE, "verdict"), "missing; same");
}

static void a_named_variant_that_never_ran_does_not_pass(void **state) {
    (void)state;
    two_runs(BOTH);
    set_status("unsupported", "variant = 'second'");
    gpubench(0, GATE);
    assert_contains(gpubench(3, GATE " --variant first,second"), "\"second\" was asked for");
}

static void a_device_is_chosen_by_its_number_on_either_side(void **state) {
    (void)state;
    two_runs(COUNT "--set from=3,4");
    query("CREATE TEMP TABLE copy AS SELECT * FROM devices; UPDATE copy SET id = 2, is_cpu = 0, "
          "backend = 'cuda', name = 'H100'; INSERT INTO devices SELECT * FROM copy;"
          "UPDATE measurements SET device = 'cuda:' || run_id, device_id = 2 WHERE id % 2 = 0;"
          "UPDATE processes SET median_ns = 2 * median_ns WHERE measurement_id = 4");
    assert_string_equal(results(1, GATE " --device cpu,cuda:2", "verdict,device"),
                        "slower cuda:2; same cpu");
}

/* Without its plug-in the run has the other cases alone, all of them ok. */
static void a_run_that_lost_a_plug_in_does_not_pass(void **state) {
    (void)state;
    scratch_text("mixed.ini", "[countdown]\n[reduce]\nrows = 4\ncols = 4\nvariant = exact\n");
    const char *options = "--suite mixed.ini --plugin '" COUNTDOWN "' --device cpu --repeat 1 "
                          "--no-flush --processes 2";
    shell(3, text_of("COUNTDOWN_FAULT=dies_on_loading \"$gpubench\" run %s", options));
    set_times(1e6);
    gpubench_run(0, options);
    set_times(1e6);
    assert_string_equal(results(3, GATE, "verdict"), "new; same");
    assert_contains(gpubench(3, GATE), "Run 1 failed to do some of its work");
    gpubench(3, text_of("gate %s --baseline-command 'COUNTDOWN_FAULT=dies_on_loading "
                        "\"$gpubench\"' --threshold 1000 --budget 0.001",
                        options));
    assert_contains(shell_errors(), "the baseline's command did not finish its run");
}

static void a_wrong_yardstick_in_the_candidate_fails(void **state) {
    (void)state;
    scratch_text("spoiler", "for database; do :; done\n\"$gpubench\" \"$@\"\n"
                            "sqlite3 \"$database\" \"UPDATE measurements SET status = 'wrong', "
                            "median_ns = NULL, median_low_ns = NULL, median_high_ns = NULL, "
                            "iteration_ns = NULL WHERE variant = 'first'\"\n");
    assert_contains(results(1,
                            "gate " BOTH "--against first --baseline-command '\"$gpubench\"' "
                            "--candidate-command 'sh spoiler' --processes 2 --budget 0.001",
                            "variant,verdict"),
                    "first wrong");
}

static void a_known_slowdown_need_not_be_proved_but_must_be_timed(void **state) {
    (void)state;
    two_runs(COUNT);
    gpubench_run(0, COUNT);
    set_times(1.2e6);
    gpubench_run(0, COUNT "--check-only");
    scratch_text("known", "slower: countdown\n");
    assert_string_equal(results(0, "compare 1 3 --expect known", "verdict,expected"),
                        "inconclusive true");
    gpubench(3, "compare 1 4 --expect known");
}

static void expect_files(const char *heading, const char *failures_errors_skipped) {
    assert_contains(shell(0, "head -1 gate.md"), text_of("### gpubench gate %s", heading));
    assert_string_equal(shell(0, "xmllint --xpath 'concat(count(//failure), count(//error), "
                                 "count(//skipped))' gate.xml"),
                        text_of("%s\n", failures_errors_skipped));
}

static void expect_formats(int exit_status, const char *runs, const char *verdict,
                           const char *counts) {
    const char *json = gpubench(
        exit_status, text_of("compare %s --format json --markdown gate.md --junit gate.xml", runs));
    assert_contains(json, text_of("\"verdict\": \"%s\"", verdict));
    assert_contains(json, text_of("\"exit_status\": %d", exit_status));
    expect_files(verdict, counts);
}

static void every_format_says_what_the_exit_status_says(void **state) {
    (void)state;
    import_times("a=100", 10, 0.03);
    import_times("a=102", 10, 0.03);
    import_times("a=106", 10, 0.03);
    import_times("a=200", 10, 0.03);
    expect_formats(3, "1 3", "undecided", "020");
    expect_formats(3, "1 2 --strict", "undecided", "020");
    expect_formats(1, "1 4", "failed", "200");
    expect_formats(0, "1 2", "passed", "000");
    gpubench(2, "gate --baseline 1 --case '<b>' --markdown gate.md --junit gate.xml");
    assert_contains(shell_errors(), "no result matches --case <b>");
    expect_files("incomplete", "010");
    assert_null(strstr(shell(0, "cat gate.md"), "<b>"));
    expect_formats(0, "1 2", "passed", "000");
    gpubench(3, "gate " COUNT "--baseline-command true --markdown gate.md --junit gate.xml");
    expect_files("incomplete", "010");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(an_inconclusive_case_passes_only_below_the_stated_amount,
                               start_afresh),
        cmocka_unit_test_setup(no_suite_s_threshold_outranks_the_stated_amount, start_afresh),
        cmocka_unit_test_setup(few_processes_show_a_change_beyond_doubt, start_afresh),
        cmocka_unit_test_setup(a_side_without_times_does_not_pass, start_afresh),
        cmocka_unit_test_setup(a_run_does_not_pass_against_itself, start_afresh),
        cmocka_unit_test_setup(a_case_that_failed_and_then_vanished_is_missing, start_afresh),
        cmocka_unit_test_setup(a_named_variant_that_never_ran_does_not_pass, start_afresh),
        cmocka_unit_test_setup(a_device_is_chosen_by_its_number_on_either_side, start_afresh),
        cmocka_unit_test_setup(a_run_that_lost_a_plug_in_does_not_pass, start_afresh),
        cmocka_unit_test_setup(a_wrong_yardstick_in_the_candidate_fails, start_afresh),
        cmocka_unit_test_setup(a_known_slowdown_need_not_be_proved_but_must_be_timed, start_afresh),
        cmocka_unit_test_setup(every_format_says_what_the_exit_status_says, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
