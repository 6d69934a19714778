/* Live gates. Where times matter, the sides work them out from their turns. */
#include <string.h>

#include "support.h"

static const char *timed_sides(const char *baseline, const char *candidate) {
    shell(0, "rm -f turns");
    return text_of("gate " COUNT "--baseline-command \"sh timed A '%s'\" "
                   "--candidate-command \"sh timed B '%s'\" ",
                   baseline, candidate);
}

static const char *gate(int exit_status, const char *baseline, const char *candidate,
                        const char *options) {
    return results(exit_status, text_of("%s %s", timed_sides(baseline, candidate), options),
                   "verdict,baseline_processes,candidate_processes");
}

static const char *turns(void) {
    return shell(0, "tr -d '\\n' <turns");
}

static void sides_alternate_single_repetitions_and_are_stored(void **state) {
    (void)state;
    assert_string_equal(gate(0, "1000", "1000", "--label pr --repeat 20"), "same 4 4");
    const char *order = turns();
    size_t blocks[2] = {0};
    for (const char *block = order; *block; block += 4) {
        assert_true(strncmp(block, "ABBA", 4) == 0 || strncmp(block, "BAAB", 4) == 0);
        blocks[*block - 'A']++;
    }
    assert_true(blocks[0] && blocks[1] && blocks[0] + blocks[1] == 40);
    assert_string_equal(query("SELECT role, label, state, ok FROM run_summaries"),
                        "baseline pr-baseline finished 1; candidate pr finished 1");
    assert_string_equal(query("SELECT count(*), count(DISTINCT process) FROM repetitions"),
                        "160 4");
    assert_string_equal(query("SELECT count(median_ns), count(timer) FROM measurements"), "2 2");
}

static void what_the_neighbours_do_hits_both_sides(void **state) {
    (void)state;
    const char *stormy = "1000 * (1 + turn / 2 * 7 % 5)";
    assert_string_equal(gate(0, stormy, stormy, "--repeat 3"), "same 4 4");
}

/* Two cores, of which a repetition seldom gets both, and otherwise waits for a tick of 4 ms. */
static void on_busy_cores_processor_time_shows_more_work(void **state) {
    (void)state;
    const char *old = "(cpu = 4000000) && process % 4 ? 8000000 : 2000000";
    const char *more_work = "(cpu = 4200000) && process % 4 ? 8000000 : 2100000";
    const char *table =
        gpubench(1, text_of("%s --repeat 4 --threads 2", timed_sides(old, more_work)));
    assert_contains(table, "+5.00%");
    assert_contains(table, "processor time");
    /* The same work on one core is not the same time. */
    const char *serial = "(cpu = 4000000) && process % 4 ? 8000000 : 4000000";
    gpubench(3, text_of("%s --repeat 4 --threads 2 --budget 0.001 --processes 4",
                        timed_sides(old, serial)));
    /* Nor does it pass where the baseline was left alone too seldom to prove that. */
    const char *seldom = "(cpu = 4000000) && process ? 8000000 : 2000000";
    assert_contains(gpubench(3, text_of("%s --repeat 4 --threads 2 --budget 0.001 --processes 4",
                                        timed_sides(seldom, serial))),
                    "too few repetitions were left alone");
    gpubench(0, text_of("%s --repeat 4 --threads 2", timed_sides(old, old)));
}

/* Luck with the cores can last for four pairs, and make unchanged work look faster. */
static void a_gain_that_processor_time_does_not_share_takes_eight_pairs(void **state) {
    (void)state;
    const char *old = "(cpu = 4000000) ? 4000000 : 0", *options = "--repeat 2 --threads 2";
    assert_string_equal(gate(0, old, "(cpu = 4000000) ? 3600000 : 0", options), "faster 8 8");
    assert_string_equal(gate(0, old, "(cpu = 3600000) ? 3600000 : 0", options), "faster 4 4");
}

static void a_slowdown_must_last_for_eight_processes(void **state) {
    (void)state;
    assert_string_equal(gate(1, "1000", "1100", "--budget 0.001"), "slower 8 8");
    assert_string_equal(
        gate(3, "1000", "process < 4 ? 1200 : 1000", "--processes 4 --budget 0.001"),
        "inconclusive 5 5");
    assert_string_equal(gate(0, "1100", "1000", ""), "faster 4 4");
}

static void an_undecided_case_gets_more_processes_while_there_is_time(void **state) {
    (void)state;
    const char *noisy = "990 + process % 2 * 20";
    assert_string_equal(gate(3, "1000", noisy, "--processes 2 --budget 0.001 --strict"),
                        "inconclusive 2 2");
    assert_string_equal(gate(0, "1000", noisy, "--budget 600 --strict"), "same 10 10");
}

static void past_the_budget_a_case_goes_on_only_until_it_would_pass(void **state) {
    (void)state;
    const char *noisy = "960 + process % 2 * 80", *late = "--processes 2 --budget 0.001";
    assert_string_equal(gate(3, "1000", noisy, text_of("%s --max-processes 3", late)),
                        "inconclusive 3 3");
    assert_string_equal(gate(0, "1000", noisy, text_of("%s --max-processes 1000", late)),
                        "inconclusive 7 7");
}

/* The two cases take turns while both are undecided. */
static void a_decided_case_stops_and_a_log_shows_progress(void **state) {
    (void)state;
    assert_string_equal(
        gate(1, "1000", "process % 2 || process > 7 ? 1300 : 1000", "--set from=3,4"),
        "slower 8 8; same 4 4");
    assert_contains(shell_errors(), "countdown, first on cpu: same after 4 processes");
    assert_contains(shell_errors(), "countdown/from=4, first on cpu: slower after 8 processes");
}

/* Sides with a script between them and the gate, which runs a command after each repetition of the
 * candidate. In that command, `workers` gives the ids of the baseline's workers. */
static const char *watched_sides(const char *command) {
    scratch_text("noted", "echo $$ >runner\nexec \"$gpubench\" \"$@\"\n");
    scratch_text("watched",
                 text_of("workers() { for each in $(cat /proc/$(cat runner)/task/*/children); do\n"
                         "    grep -qa worker /proc/$each/cmdline && echo $each\n"
                         "done; }\n"
                         "\"$gpubench\" \"$@\" | while read -r line; do\n"
                         "    case $line in *': time'*) %s ;; esac\n"
                         "    echo \"$line\"\n"
                         "done\n",
                         command));
    return "gate " COUNT AT_ANY_SPEED
           "--baseline-command 'sh noted' --candidate-command 'sh watched'";
}

static void a_side_that_waits_is_stopped(void **state) {
    (void)state;
    gpubench(0, watched_sides(
                    "for i in $(seq 500); do grep -qs 'T (stopped)' /proc/$(workers)/status && "
                    "echo T >>states && break; sleep 0.01; done"));
    assert_true(count_of(shell(0, "cat states"), "T\n") >= 2);
}

/* The kernel hangs up on a process group that loses its shell while a member is stopped. */
static void a_gate_in_the_background_outlives_its_shell(void **state) {
    (void)state;
    scratch_text("background",
                 text_of("\"$gpubench\" %s; echo $? >status\n",
                         watched_sides(">waiting; until [ -e left ]; do sleep 0.01; done")));
    shell(0, "bash -mc 'sh background >log 2>&1 & until [ -e waiting ]; do sleep 0.01; done; sleep "
             "0.1; disown'; >left; "
             "for i in $(seq 3000); do [ -s status ] && break; sleep 0.01; done; exit $(cat status "
             "|| echo 9)");
}

static void a_crash_in_any_process_counts(void **state) {
    (void)state;
    assert_string_equal(results(3, watched_sides("[ -e seen ] && kill -9 $(workers); >seen"),
                                "verdict,baseline_status"),
                        "incomparable crashed");
    expect_no_times_for_failures();
}

static void what_is_refused_beside_the_other_side_is_checked_alone(void **state) {
    (void)state;
    assert_string_equal(
        results(0,
                "gate " COUNT AT_ANY_SPEED "--baseline-command '\"$gpubench\"' --candidate-command "
                "'COUNTDOWN_FAULT=${GPUBENCH_SHARES_MEMORY:+declines} \"$gpubench\"'",
                "candidate_status"),
        "ok");
}

/* One process of each side says that it took half of the memory. */
static void sides_that_do_not_fit_together_run_in_turn(void **state) {
    (void)state;
    scratch_text("large", "for database; do :; done\n"
                          "sh timed \"$@\" | while read -r line; do\n"
                          "    case $line in *': checked') sqlite3 \"$database\" 'UPDATE processes "
                          "SET device_bytes = (SELECT memory_bytes / 2 FROM devices)' ;; esac\n"
                          "    echo \"$line\"\n"
                          "done\n");
    assert_contains(gpubench(0, "gate " COUNT "--repeat 2 --baseline-command 'sh timed A 1000' "
                                "--candidate-command 'sh large B 1000'"),
                    "do not fit into memory at once");
    assert_string_equal(turns(), "AABBBBAAAABBBBAA");
}

static void a_side_of_another_age_is_told_to_upgrade(void **state) {
    (void)state;
    gpubench(2, "gate " COUNT "--baseline-command 'echo --side: unknown option >&2; exit 2;'");
    assert_contains(shell_errors(), "too old for a live gate");
    gpubench(2, "gate " COUNT "--baseline-command 'echo gpubench side: hello 99; exit;'");
    assert_contains(shell_errors(), "upgrade the older one");
    gpubench(3, "gate " COUNT "--baseline-command 'echo gpubench side: hello nan; exit;'");
    assert_contains(shell_errors(), "does not expect");
}

static void bisect_gives_git_its_statuses(void **state) {
    (void)state;
    const char *late = "--bisect --processes 4 --budget 0.001";
    gate(0, "1000", "1000", late);
    gate(1, "1000", "1300", late);
    gate(125, "1000", "800 + process % 2 * 400", late);
    /* This passes a plain gate, but looks slower than the threshold. */
    gate(125, "1000", "1030 + process % 2 * 10", late);
    const char *same = "gate " COUNT "--bisect --baseline-command '\"$gpubench\"'";
    gpubench(1, text_of("%s --candidate-command 'COUNTDOWN_FAULT=dies \"$gpubench\"'", same));
    gpubench(125, text_of("%s --candidate-command 'COUNTDOWN_FAULT=declines \"$gpubench\"'", same));
    gpubench(125, text_of("%s --candidate-command ./unbuilt", same));
    gpubench(128, text_of("%s --treshold 5", same));
    gpubench(128, text_of("%s --threshold much", same));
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

static void a_size_that_is_only_checked_needs_no_times(void **state) {
    (void)state;
    scratch_text("copy.c", "void copy(const float *x, float *y, int n) {\n"
                           "    for (int i = 0; i < n; i++) y[i] = x[i];\n}\n");
    const char *suite = "[kernel copy]\n%s\narg.x = in float32[n]\narg.y = out float32[n]\n"
                        "arg.n = int32 n\nsource = copy.c\nreference = copy.c:copy\n";
    scratch_text("old.ini", text_of(suite, "size.n = 64, 65\ncheck.n = 3"));
    scratch_text("new.ini", text_of(suite, "size.n = 64\ncheck.n = 3, 65"));
    const char *gate = "gate --suite old.ini --device cpu --repeat 1 --no-flush --baseline-command "
                       "'sh timed A 1000' ";
    assert_string_equal(
        results(0, text_of("%s --candidate-command 'sh timed B 1000'", gate), "verdict"),
        "same; same; checked");
    gpubench_run(0, "--suite new.ini --device cpu --repeat 1 --no-flush");
    assert_contains(results(3, "compare 1 3 --case '*=65'", "case,verdict"), "n=65 inconclusive");
}

static void a_variant_is_held_to_another(void **state) {
    (void)state;
    const char *gate = "gate " COUNT "--plugin '" EXTENSION "' " AT_ANY_SPEED "--against ";
    assert_string_equal(results(0, text_of("%s first", gate), "variant,baseline_variant"),
                        "second first");
    assert_contains(gpubench(3, text_of("%s first --variant first", gate)), "Nothing was compared");
    assert_contains(gpubench(3, text_of("%s first --variant first --format csv", gate)),
                    "case,device,");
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
    const char *brief = "calibrate " COUNT "--processes 2 --budget 0.001";
    assert_string_equal(results(0, brief, "case,processes,trials,independent_trials"),
                        "countdown 2 8 4; countdown 4 8 2; countdown 8 8 1");
    shell(1, "test -e results");
    /* The times are real, and one interruption would be thousands of times a repetition. */
    assert_contains(gpubench(0, text_of("%s --repeat 9 --threshold 1000", brief)),
                    "Use --threshold 1000");
    gpubench(3, text_of("%s --set fault=dies", brief));
    assert_contains(shell_errors(), "crashed");
}

/* It spins, since on busy cores processor time is judged, in which all sleeps are alike. */
static void calibration_says_when_a_machine_cannot_gate(void **state) {
    (void)state;
    scratch_text("moody.c", "#include <unistd.h>\n"
                            "void plain(const float *x, float *y) { *y = *x; }\n"
                            "void moody(const float *x, float *y) {\n"
                            "    volatile int left = 20000 << (getpid() * 2654435761u >> 29);\n"
                            "    while (left--) {}\n"
                            "    *y = *x;\n}\n");
    scratch_text(
        "moody.ini",
        "[kernel moody]\nsize.n = 1\ncheck.n = 2\narg.x = in float32[1]\narg.y = out float32[1]\n"
        "source = moody.c\nreference = moody.c:plain\n");
    assert_contains(gpubench(0, "calibrate --suite moody.ini --device cpu --repeat 1 --no-flush "
                                "--processes 2 --budget 0.001"),
                    "This machine cannot gate");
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
        cmocka_unit_test_setup(sides_alternate_single_repetitions_and_are_stored, start_afresh),
        cmocka_unit_test_setup(what_the_neighbours_do_hits_both_sides, start_afresh),
        cmocka_unit_test_setup(on_busy_cores_processor_time_shows_more_work, start_afresh),
        cmocka_unit_test_setup(a_gain_that_processor_time_does_not_share_takes_eight_pairs,
                               start_afresh),
        cmocka_unit_test_setup(a_slowdown_must_last_for_eight_processes, start_afresh),
        cmocka_unit_test_setup(an_undecided_case_gets_more_processes_while_there_is_time,
                               start_afresh),
        cmocka_unit_test_setup(past_the_budget_a_case_goes_on_only_until_it_would_pass,
                               start_afresh),
        cmocka_unit_test_setup(a_decided_case_stops_and_a_log_shows_progress, start_afresh),
        cmocka_unit_test_setup(a_side_that_waits_is_stopped, start_afresh),
        cmocka_unit_test_setup(a_gate_in_the_background_outlives_its_shell, start_afresh),
        cmocka_unit_test_setup(a_crash_in_any_process_counts, start_afresh),
        cmocka_unit_test_setup(what_is_refused_beside_the_other_side_is_checked_alone,
                               start_afresh),
        cmocka_unit_test_setup(sides_that_do_not_fit_together_run_in_turn, start_afresh),
        cmocka_unit_test_setup(a_side_of_another_age_is_told_to_upgrade, start_afresh),
        cmocka_unit_test_setup(bisect_gives_git_its_statuses, start_afresh),
        cmocka_unit_test_setup(a_wrong_result_ends_the_gate_at_once_and_can_be_run_again,
                               start_afresh),
        cmocka_unit_test_setup(a_size_that_is_only_checked_needs_no_times, start_afresh),
        cmocka_unit_test_setup(a_variant_is_held_to_another, start_afresh),
        cmocka_unit_test_setup(a_command_that_gives_no_run_is_no_success, start_afresh),
        cmocka_unit_test_setup(calibration_gives_rates_and_settings_and_stores_nothing,
                               start_afresh),
        cmocka_unit_test_setup(calibration_says_when_a_machine_cannot_gate, start_afresh),
        cmocka_unit_test_setup(the_sides_take_tuned_shapes_only_on_request, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
