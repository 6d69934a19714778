/* compare, and gate against a stored run. */
#include <string.h>

#include "support.h"

#define GATE "gate --baseline 1"

static void a_regression_exits_with_1_and_a_speed_up_with_0(void **state) {
    (void)state;
    import_times("a=100 b=100 c=100", 10, 0.002);
    import_times("a=100 b=110 c=80", 10, 0.002);
    assert_string_equal(results(1, GATE, "case,verdict,ratio,ratio_low,ratio_high"),
                        "b slower 1.1 1.1 1.1; c faster 0.8 0.797 0.803; a same 1.0 0.997 1.0");
    const char *table = gpubench(1, "compare 1 2");
    assert_contains(table, "./bench '--benchmark_filter=^b$'");
    assert_contains(table, "would catch 9 times in 10 is 2.");
    assert_contains(table, "unchecked");
    assert_contains(table, "failed: 1 slower, 1 faster, 1 same");
    assert_string_equal(results(0, GATE " --case '[ac]' --strict", "verdict"), "faster; same");
    assert_string_equal(results(0, GATE " --threshold 15%", "verdict"), "faster; same; same");
}

static void nothing_in_common_or_a_missing_case_is_no_success(void **state) {
    (void)state;
    import_times("a=100 b=100", 4, 0.001);
    import_times("a=100 c=100", 4, 0.001);
    assert_string_equal(results(1, GATE, "case,verdict"), "b missing; c new; a same");
    assert_contains(gpubench(3, GATE " --case c"), "Nothing was compared");
    import_times("z=100", 4, 0.001);
    assert_string_equal(results(3, GATE, "verdict"), "missing; missing; new");
}

static void noise_and_single_processes_are_undecided_not_unchanged(void **state) {
    (void)state;
    import_times("a=100", 10, 0.2);
    import_times("a=100", 10, 0.2);
    assert_string_equal(results(3, GATE, "verdict"), "inconclusive");
    assert_contains(gpubench(3, GATE), "could not decide");
    import_times("a=100", 1, 0);
    import_times("a=150", 1, 0);
    assert_string_equal(results(3, "compare 3 4", "verdict,ratio,ratio_low"), "inconclusive 1.5 -");
    assert_contains(gpubench(3, "compare 3 4"), "shows only a change beyond doubt");
}

static void a_wrong_or_crashed_result_fails_whatever_its_speed(void **state) {
    (void)state;
    gpubench_run(0, COUNT "--set from=3,4,5 --processes 2");
    shell(1, "COUNTDOWN_FAULT=hurries \"$gpubench\" run " COUNT "--set from=3,4,5");
    query(" UPDATE measurements SET status = 'crashed' WHERE id = 4;"
          "UPDATE measurements SET status = 'unsupported' WHERE id = 5");
    assert_string_equal(results(1, GATE, "verdict,candidate_status,ratio"),
                        "wrong wrong -; missing crashed -; missing unsupported -");
    assert_string_equal(results(1, GATE " --case '*=4'", "verdict"), "missing");
    assert_string_equal(results(3, "compare 2 1", "verdict"), "incomparable; new; new");
    const char *command = results(1, GATE " --case '*=5'", "command");
    assert_contains(shell(0, command), "countdown/from=5");
    assert_string_equal(query("SELECT count(*) FROM latest"), "1");
}

static void two_real_runs(const char *options) {
    for (int run = 1; run <= 2; run++) {
        gpubench_run(0, text_of("%s --processes 3", options));
        set_times(1e6);
    }
}

static void a_doubled_workload_is_incomparable(void **state) {
    (void)state;
    for (int rows = 2; rows <= 4; rows *= 2) {
        shell(0, text_of("seq %d >values.txt", rows));
        gpubench_run(0, "--suite reduce --input values.txt --device cpu --variant exact "
                        "--processes 3 --repeat 1 --no-flush");
        set_times(rows * 1e6);
    }
    assert_string_equal(results(3, GATE, "verdict,ratio"), "incomparable -");
    assert_contains(gpubench(3, GATE), "the work differs");
}

static void devices_are_known_by_their_hardware(void **state) {
    (void)state;
    two_real_runs(COUNT);
    query("UPDATE devices SET is_cpu = 0, backend = 'cuda', name = 'H100', uuid = 'a';"
          "CREATE TEMP TABLE copy AS SELECT * FROM devices; UPDATE copy SET id = 2, uuid = 'b';"
          "INSERT INTO devices SELECT * FROM copy; UPDATE measurements SET device = 'cuda:' || id, "
          "device_id = id");
    assert_string_equal(results(0, GATE, "verdict,device"), "same cuda:2");
    query("UPDATE devices SET name = 'A100' WHERE id = 2");
    assert_contains(results(3, GATE, "verdict,notes"),
                    "incomparable the hardware differs: it was H100");
}

static void a_verdict_says_what_changed(void **state) {
    (void)state;
    two_real_runs(COUNT);
    set_times(2e6);
    query("CREATE TEMP TABLE copy AS SELECT * FROM devices; UPDATE copy SET id = 2, driver = "
          "'new', compiler = 'other';"
          "INSERT INTO devices SELECT * FROM copy;"
          "UPDATE measurements SET device_id = id, kernel_digest = id, digest = id;"
          "UPDATE repetitions SET clock_mhz = 2000 / measurement_id, throttled = measurement_id - "
          "1, believed = 1;"
          "UPDATE diffs SET max_ulps = 5 * measurement_id - 4;"
          "UPDATE datapoints SET duration_ns = iif(measurement_id = 2 AND iteration = 1, 9000, "
          "1000)");
    const char *notes = results(1, GATE, "notes");
    const char *const expected[] = {"kernel source changed",
                                    ", and is new",
                                    ", and is other",
                                    "clock was 2000 MHz, and is 1000 MHz",
                                    "100% of the candidate's",
                                    "digest of this exact variant changed",
                                    "error grew from 1 to 6 ulp",
                                    "stage count grew most, from 3 us to 11 us",
                                    "iteration 1 grew most"};
    for (size_t i = 0; i < LENGTH(expected); i++)
        assert_contains(notes, expected[i]);
}

static void a_suite_sets_a_case_s_threshold(void **state) {
    (void)state;
    scratch_text("countdown.ini", "[countdown]\nfrom = 4\ngate_threshold = 15%\n[countdown]\n");
    two_real_runs(COUNT);
    set_times(1.1e6);
    assert_string_equal(results(1, GATE, "case,verdict,threshold_percent"),
                        "countdown slower 2.0; countdown/from=4 same 15.0");
    query("UPDATE measurements SET gate_threshold = 50 WHERE run_id = 2");
    assert_string_equal(results(1, GATE, "threshold_percent"), "2.0; 15.0");
    assert_contains(gpubench(3, GATE " --case '*=4' --compile-threshold 5"),
                    "No compile time was gated");
    scratch_text("countdown.ini", "[countdown]\ngate_threshold = much\n");
    gpubench_run(2, COUNT);
    assert_contains(shell_errors(), "countdown.ini:2: gate_threshold takes a percentage");
}

static void known_failures_pass_and_unexpected_passes_are_reported(void **state) {
    (void)state;
    import_times("a=100 b=100 c=100 d=100", 4, 0.001);
    import_times("a=150 b=100 c=150", 4, 0.001);
    scratch_text(
        "known",
        "\xef\xbb\xbf# known\r\na  real_time cpu # slow\r\n\r\n[bd] \r\nc real_time cuda:*");
    assert_string_equal(
        results(1, GATE " --expect known", "case,fails,expected,unexpected_pass"),
        "a false true false; c true false false; d false true false; b false false true");
    const char *table = gpubench(0, GATE " --expect known --case '[abd]'");
    assert_contains(table, "same, unexpected pass");
    assert_contains(table, "\"c real_time cuda:*\" matches no case");
    scratch_text("known", "slower: [acd]\n");
    assert_string_equal(results(1, GATE " --expect known", "case,fails"),
                        "a false; c false; d true; b false");
}

static void the_spread_between_runs_in_the_history_is_allowed_for(void **state) {
    (void)state;
    const int earlier[] = {100, 93, 106, 97, 100, 108};
    for (size_t i = 0; i < LENGTH(earlier); i++)
        import_times(text_of("a=%d", earlier[i]), 4, 0.001);
    assert_contains(gpubench(1, GATE), "allow for no spread between runs");
    shell(0, "cp " TEST_DATABASE " main.db");
    assert_string_equal(results(3, "gate --baseline main.db:5", "verdict"), "inconclusive");
    /* Trying again must not make a regression look like noise. */
    for (int attempt = 0; attempt < 4; attempt++) {
        import_times(attempt % 2 ? "a=160" : "a=250", 4, 0.001);
        assert_contains(gpubench(1, "gate --baseline 5"), "widens the bounds");
    }
}

static void an_unfinished_or_absent_candidate_cannot_pass(void **state) {
    (void)state;
    import_times("a=100", 4, 0.001);
    gpubench(2, GATE);
    assert_contains(shell_errors(), "there is no candidate");
    import_times("a=100", 4, 0.001);
    query("UPDATE runs SET ended = NULL, exit_status = NULL WHERE id = 2");
    assert_contains(gpubench(3, GATE), "Run 2 is unfinished");
    gpubench(2, GATE " --kernels mine");
    assert_contains(gpubench(3, "compare 1 1 --strict"), "Both sides are the same run");
    gpubench(2, GATE " --threshold -1");
    gpubench(2, "gate");
}

static void names_stay_text_in_markdown_and_junit(void **state) {
    (void)state;
    import_times("<b>|`x`&'y'=100 b=100", 4, 0.001);
    import_times("<b>|`x`&'y'=200 b=100", 4, 0.001);
    gpubench(1, GATE " --markdown out/gate.md --junit out/gate.xml");
    assert_string_equal(
        shell(0, "xmllint --xpath 'string(//testcase[failure]/@name)' out/gate.xml"),
        "<b>|`x`&'y' real_time cpu\n");
    assert_string_equal(shell(0, "xmllint --xpath 'string(//@failures)' out/gate.xml"), "2\n");
    const char *markdown = shell(0, "grep -v '^    ' out/gate.md");
    assert_contains(markdown, "### gpubench gate failed: 1 slower, 1 same");
    assert_null(strstr(markdown, "<b>|"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_regression_exits_with_1_and_a_speed_up_with_0, start_afresh),
        cmocka_unit_test_setup(nothing_in_common_or_a_missing_case_is_no_success, start_afresh),
        cmocka_unit_test_setup(noise_and_single_processes_are_undecided_not_unchanged,
                               start_afresh),
        cmocka_unit_test_setup(a_wrong_or_crashed_result_fails_whatever_its_speed, start_afresh),
        cmocka_unit_test_setup(a_doubled_workload_is_incomparable, start_afresh),
        cmocka_unit_test_setup(devices_are_known_by_their_hardware, start_afresh),
        cmocka_unit_test_setup(a_verdict_says_what_changed, start_afresh),
        cmocka_unit_test_setup(a_suite_sets_a_case_s_threshold, start_afresh),
        cmocka_unit_test_setup(known_failures_pass_and_unexpected_passes_are_reported,
                               start_afresh),
        cmocka_unit_test_setup(the_spread_between_runs_in_the_history_is_allowed_for, start_afresh),
        cmocka_unit_test_setup(an_unfinished_or_absent_candidate_cannot_pass, start_afresh),
        cmocka_unit_test_setup(names_stay_text_in_markdown_and_junit, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
