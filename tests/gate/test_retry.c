/* The command that an undecided gate prints is pasted into a shell, and must decide. */
#include <stdlib.h>
#include <string.h>

#include "support.h"

/* A build of gpubench whose processes take a set time in ns, 3% more and less by turns. It stores
 * its own name as the run's program. */
static void build(const char *name, int time) {
    scratch_text(
        name, text_of("#!/bin/bash\n"
                      "time=$((${OMP_SLOWDOWN:-1} * %d))\n"
                      "starts=$(cat \"$0.starts\" 2>/dev/null | wc -l)\n"
                      "[[ $* != *--side=* ]] || exec sh timed - \"$time * (97 + (process + "
                      "$starts) %% 2 * 6) / 100\" \"$@\"\n"
                      "database=" TEST_DATABASE "\n"
                      "for word; do [ \"$last\" = --db ] && database=$word; last=$word; done\n"
                      "(exec -a \"$0\" \"$gpubench\" \"$@\") || exit\n"
                      "echo >>\"$0.starts\"\n"
                      "sqlite3 \"$database\" \"UPDATE processes SET median_ns = "
                      "$time * (97 + (process + $starts + 1) %% 2 * 6) / 100 WHERE "
                      "median_ns NOT NULL AND measurement_id IN (SELECT id FROM measurements WHERE "
                      "run_id = (SELECT max(id) FROM runs))\"\n",
                      time));
    shell(0, text_of("chmod +x \"%s\" && rm -f \"%s.starts\"", name, name));
}

static int start_with_builds(void **state) {
    int failed = start_afresh(state);
    build("old build", 100000);
    build("same", 100000);
    build("slow", 130000);
    return failed;
}

static const char *advice(const char *arguments) {
    const char *line = strstr(gpubench(3, arguments), "To decide:\n\n");
    assert_non_null(line);
    line += strlen("To decide:\n\n");
    return text_of("%.*s", (int)strcspn(line, "\n"), line);
}

static void a_live_gate_is_repeated_with_enough_processes(void **state) {
    (void)state;
    shell(0, "echo >same.starts"); /* out of step, or each pair would agree */
    const char *command = advice("gate " COUNT "--baseline-command \"./'old build'\" "
                                 "--candidate-command ./same --processes 2 --budget 0.001");
    assert_contains(shell(0, command), "passed: 1 ");
    assert_string_equal(query("SELECT count(*) FROM runs"), "4");
    assert_contains(shell(0, advice("compare 1 2")), "passed: 1 ");
}

static void a_gate_against_a_variant_is_repeated_with_times(void **state) {
    (void)state;
    const char *command = advice("gate " COUNT "--plugin '" EXTENSION "' --against first "
                                 "--candidate-command ./same --check-only --threshold 20");
    assert_contains(shell(0, command), "second against first");
}

static void stored_runs_are_replayed_by_the_programs_that_made_them(void **state) {
    (void)state;
    shell(0, "./'old build' run " COUNT "--db base && ./slow run " COUNT "&& rm countdown.ini");
    const char *command = advice("gate --baseline ./base:1 --junit gate.xml");
    assert_contains(shell(0, "cat gate.xml"), "--baseline-command");
    assert_contains(shell(1, command), "failed: 1 slower");
    shell(0, "grep -q '<failure' gate.xml");
}

static void compare_gives_a_command_that_times_an_untimed_candidate(void **state) {
    (void)state;
    shell(0, "./'old build' run " COUNT "&& ./same run " COUNT "--check-only --plugin '" EXTENSION
             "'");
    const char *command =
        results(3, "compare 1 2 --threshold 20 --variant first,second", "command");
    assert_contains(shell(0, text_of("%.*s", (int)strcspn(command, ";"), command)),
                    "passed: 1 new, 1 same");
}

static void each_side_gets_the_driver_variables_of_its_run(void **state) {
    (void)state;
    shell(0, "./same run " COUNT "&& OMP_SLOWDOWN=2 ./same run " COUNT);
    setenv("OMP_SLOWDOWN", "2", 1);
    const char *command = advice("compare 1 2");
    assert_contains(command, "env --unset=OMP_SLOWDOWN");
    unsetenv("OMP_SLOWDOWN");
    assert_contains(shell(1, advice("compare 1 2")), "failed: 1 slower");
}

static void a_rebuilt_baseline_is_not_measured_in_place_of_the_old_one(void **state) {
    (void)state;
    shell(0, "./same run " COUNT);
    build("same", 130000);
    shell(0, "./same run " COUNT);
    assert_contains(gpubench(3, "compare 1 2"), "Set BASELINE");
    const char *command = advice("compare 1 2");
    shell(0, text_of("unset BASELINE; ! (%s)", command));
    assert_string_equal(query("SELECT count(*) FROM runs"), "2");
    assert_contains(
        shell(1, text_of("BASELINE=\"./'old build' --plugin '" COUNTDOWN "'\"; %s", command)),
        "failed: 1 slower");
}

static void a_baseline_with_enough_processes_needs_no_program(void **state) {
    (void)state;
    shell(0, "./same run " COUNT "--processes 10");
    build("same", 130000);
    shell(0, "./same run " COUNT);
    assert_contains(shell(1, advice("gate --baseline 1")), "failed: 1 slower");
}

static void each_of_many_runs_gets_its_own_command(void **state) {
    (void)state;
    shell(0, "for build in same same slow; do ./$build run " COUNT "; done");
    query("UPDATE measurements SET median_ns = run_id");
    assert_contains(shell(1, strrchr(results(3, "compare 1 2 3", "command"), ';') + 1),
                    "failed: 1 slower");
    query("UPDATE runs SET host = 'node' || id");
    assert_contains(gpubench(3, "compare 1 2 3"), "on its own node again, with --processes 10");
}

static void a_replay_on_other_hardware_decides_nothing(void **state) {
    (void)state;
    shell(0, "./same run " COUNT "&& ./same run " COUNT);
    query("UPDATE devices SET name = 'another processor'");
    gpubench(3, "gate --baseline 1 --baseline-command ./same --candidate-command ./same --plugin "
                "'" COUNTDOWN "' --processes 2 --threshold 1000");
    assert_contains(shell_errors(), "run 1 cannot be repeated here");
    gpubench(2, "gate --baseline 1 --baseline-command ./same --suite countdown.ini");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_live_gate_is_repeated_with_enough_processes, start_with_builds),
        cmocka_unit_test_setup(a_gate_against_a_variant_is_repeated_with_times, start_with_builds),
        cmocka_unit_test_setup(stored_runs_are_replayed_by_the_programs_that_made_them,
                               start_with_builds),
        cmocka_unit_test_setup(compare_gives_a_command_that_times_an_untimed_candidate,
                               start_with_builds),
        cmocka_unit_test_setup(each_side_gets_the_driver_variables_of_its_run, start_with_builds),
        cmocka_unit_test_setup(a_rebuilt_baseline_is_not_measured_in_place_of_the_old_one,
                               start_with_builds),
        cmocka_unit_test_setup(a_baseline_with_enough_processes_needs_no_program,
                               start_with_builds),
        cmocka_unit_test_setup(each_of_many_runs_gets_its_own_command, start_with_builds),
        cmocka_unit_test_setup(a_replay_on_other_hardware_decides_nothing, start_with_builds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
