/* Live gates. Where times matter, a stand-in for gpubench works them out from its turn. */
#include "support.h"

/* Its first argument is its side's name and its second an expression of $turn, in ns. */
static const char stand_in[] = "echo \"$1 $GPUBENCH_CACHE\" >>turns\n"
                               "turn=$(wc -l <turns)\n"
                               "time=$(($2))\n"
                               "for database; do :; done\n"
                               "echo '{\"benchmarks\": [{\"name\": \"a\", \"time_unit\": \"ns\", "
                               "\"real_time\": '$time'}]}' >process.json\n"
                               "exec \"$gpubench\" import process.json --db \"$database\"\n";

static const char *gate(int exit_status, const char *baseline, const char *candidate,
                        const char *options) {
    scratch_text("stand-in", stand_in);
    shell(0, "rm -f turns");
    return results(exit_status,
                   text_of("gate --suite any --baseline-command \"sh stand-in A '%s'\" "
                           "--candidate-command \"sh stand-in B '%s'\" %s",
                           baseline, candidate, options),
                   "verdict,baseline_processes,candidate_processes");
}

static const char *turns(void) {
    return shell(0, "cut -c1 turns | tr -d '\\n'");
}

static void sides_take_turns_with_their_own_caches_and_are_stored(void **state) {
    (void)state;
    assert_string_equal(gate(0, "1000", "1000", "--label pr"), "same 10 10");
    assert_string_equal(turns(), "ABBAABBAABBAABBAABBA");
    assert_string_equal(shell(0, "cut -c3- turns | sort -u | wc -l"), "2\n");
    assert_string_equal(query("SELECT role, label, state, ok FROM run_summaries"),
                        "baseline pr-baseline finished 1; candidate pr finished 1");
    assert_string_equal(results(0, "compare pr-baseline pr", "verdict,candidate_processes"),
                        "same 10");
}

static void a_machine_that_warms_up_favours_neither_command(void **state) {
    (void)state;
    assert_string_equal(gate(0, "1000 + 10 * turn", "1000 + 10 * turn", "--budget 0.001"),
                        "same 10 10");
}

static void a_slowdown_is_confirmed_by_fresh_processes(void **state) {
    (void)state;
    assert_string_equal(gate(1, "1000", "1100", "--processes 4 --budget 0.001"), "slower 8 8");
    assert_string_equal(gate(3, "1000", "turn <= 8 ? 1100 : 1000", "--processes 4 --budget 0.001"),
                        "inconclusive 8 8");
    assert_string_equal(gate(0, "1100", "1000", "--processes 4"), "faster 4 4");
}

static void an_undecided_case_gets_more_processes_while_there_is_time(void **state) {
    (void)state;
    const char *noisy = "990 + turn * turn * 7 % 23";
    assert_string_equal(gate(3, "1000", noisy, "--processes 2 --budget 0.001 --strict"),
                        "inconclusive 2 2");
    assert_string_equal(gate(0, "1000", noisy, "--processes 2 --budget 600 --strict"), "same 7 7");
}

static void past_the_budget_a_case_goes_on_only_until_it_would_pass(void **state) {
    (void)state;
    const char *noisy = "950 + turn % 2 * 100", *late = "--processes 2 --budget 0.001";
    assert_string_equal(gate(3, "1000", noisy, late), "inconclusive 2 2");
    assert_string_equal(gate(3, "1000", noisy, text_of("%s --max-processes 3", late)),
                        "inconclusive 3 3");
    assert_string_equal(gate(0, "1000", noisy, text_of("%s --max-processes 1000", late)),
                        "inconclusive 11 11");
}

static void a_wrong_result_ends_the_gate_at_once_and_can_be_run_again(void **state) {
    (void)state;
    const char *options =
        "gate " COUNT "--baseline-command '\"$gpubench\"' --repro bugs --candidate-command 'env "
        "COUNTDOWN_FAULT=hurries \"$gpubench\"'";
    assert_string_equal(results(1, options, "verdict,baseline_processes"), "wrong 1");
    assert_contains(shell(0, "ls bugs/failure-1/*/first-wrong/got"), "left.npy");
    assert_contains(shell(1, results(1, options, "command")), "left[0] is 0, not 2");
}

static void one_crash_among_many_processes_fails_the_case(void **state) {
    (void)state;
    scratch_text("flaky", "echo >>calls\n[ $(wc -l <calls) != 3 ] || export "
                          "COUNTDOWN_FAULT=dies\nexec \"$gpubench\" \"$@\"\n");
    assert_string_equal(results(1,
                                "gate " COUNT
                                "--baseline-command '\"$gpubench\"' --candidate-command 'sh flaky'",
                                "verdict,candidate_status,baseline_processes"),
                        "missing crashed 3");
    expect_no_times_for_failures();
}

static void a_side_that_stops_giving_a_case_misses_it(void **state) {
    (void)state;
    scratch_text(
        "tiring",
        "echo >>starts\nexec \"$gpubench\" \"$@\" --set from=$((3 + ($(wc -l <starts) > 1)))\n");
    assert_contains(
        gpubench(
            1, "gate " COUNT
               "--baseline-command '\"$gpubench\"' --candidate-command 'sh tiring' --budget 0.001"),
        "a side stopped giving results");
}

static void a_variant_is_held_to_another(void **state) {
    (void)state;
    const char *gate = "gate " COUNT "--plugin '" EXTENSION "' " AT_ANY_SPEED "--against ";
    assert_string_equal(results(0, text_of("%s first", gate), "variant,baseline_variant"),
                        "second first");
    assert_contains(gpubench(3, text_of("%s first --variant first", gate)), "Nothing was compared");
    gpubench(2, text_of("%s third", gate));
    assert_contains(shell_errors(), "unknown variant \"third\"");
}

static void a_command_that_gives_no_run_is_no_success(void **state) {
    (void)state;
    gpubench(3, "gate " COUNT "--baseline-command true");
    assert_contains(shell_errors(), "the baseline's command did not finish its run");
    gpubench(2, "gate " COUNT "--baseline-command ./absent");
    assert_contains(shell_errors(), "./absent");
}

static void calibration_gives_rates_and_settings_and_stores_nothing(void **state) {
    (void)state;
    assert_string_equal(results(0, "calibrate " COUNT "--processes 2 --budget 0.001",
                                "case,processes,trials,independent_trials"),
                        "countdown 2 8 1");
    shell(1, "test -e results");
    gpubench(3, "calibrate " COUNT "--processes 2 --budget 0.001 --set fault=dies");
    assert_contains(shell_errors(), "crashed");
}

/* The stored shape spoils the answer, which shows where it is used. */
static void the_sides_take_tuned_shapes_only_on_request(void **state) {
    (void)state;
    gpubench_run(0, COUNT);
    query("INSERT INTO tunings (case_id, device_id, device, variant, settings, tuned_settings,"
          " default_ns) SELECT case_id, device_id, device, variant, settings,"
          " '{\"fault\":\"forgets\"}', 1 FROM latest");
    gpubench_run(1, COUNT);
    const char *gate = "gate " COUNT "--baseline-command \"'$gpubench'\" " AT_ANY_SPEED;
    gpubench(0, gate);
    gpubench(1, text_of("%s --shapes " TEST_DATABASE, gate));
    assert_string_equal(query("SELECT count(tuned_settings) FROM results WHERE run_id > 4"), "2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(sides_take_turns_with_their_own_caches_and_are_stored, start_afresh),
        cmocka_unit_test_setup(a_machine_that_warms_up_favours_neither_command, start_afresh),
        cmocka_unit_test_setup(a_slowdown_is_confirmed_by_fresh_processes, start_afresh),
        cmocka_unit_test_setup(an_undecided_case_gets_more_processes_while_there_is_time,
                               start_afresh),
        cmocka_unit_test_setup(past_the_budget_a_case_goes_on_only_until_it_would_pass,
                               start_afresh),
        cmocka_unit_test_setup(a_wrong_result_ends_the_gate_at_once_and_can_be_run_again,
                               start_afresh),
        cmocka_unit_test_setup(one_crash_among_many_processes_fails_the_case, start_afresh),
        cmocka_unit_test_setup(a_side_that_stops_giving_a_case_misses_it, start_afresh),
        cmocka_unit_test_setup(a_variant_is_held_to_another, start_afresh),
        cmocka_unit_test_setup(a_command_that_gives_no_run_is_no_success, start_afresh),
        cmocka_unit_test_setup(calibration_gives_rates_and_settings_and_stores_nothing,
                               start_afresh),
        cmocka_unit_test_setup(the_sides_take_tuned_shapes_only_on_request, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
