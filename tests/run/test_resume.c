/* Runs that are cut short at a known place, and how they are completed. */
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "background.h"

#define RUNS "SELECT id, state, ok FROM run_summaries"

static void kill_run(pid_t run) {
    assert_int_equal(kill(run, SIGKILL), 0);
    wait_for_all(run);
}

static void a_worker_that_hangs_ends_with_its_runner(void **state) {
    (void)state;
    const int signals[] = {SIGKILL, SIGTERM, SIGINT};
    for (size_t i = 0; i < LENGTH(signals); i++) {
        pid_t run = start_hanging("run", "");
        assert_int_equal(kill(run, signals[i]), 0);
        assert_int_equal(WTERMSIG(wait_for_all(run)), signals[i]);
    }
    assert_string_equal(query(RUNS), "1 unfinished 3; 2 unfinished 3; 3 unfinished 3");
}

static void the_sides_of_a_live_gate_end_with_it(void **state) {
    (void)state;
    /* Two shells stand between the gate and this side. */
    const char *side = "--baseline-command 'sh -c \"\\\"\\$@\\\"; exit\" sh \"$gpubench\"'";
    setenv("TMPDIR", scratch_path(""), 1);
    kill_run(start_hanging("gate", side));
    pid_t gate = start_hanging("gate", side);
    assert_int_equal(kill(-gate, SIGINT), 0);
    assert_int_not_equal(wait_for_all(gate), 0);
    assert_int_equal(count_of(shell(0, "cat log"), "--resume"), 0);
}

static void after_ctrl_c_the_run_is_resumed_from_anywhere(void **state) {
    (void)state;
    pid_t run = start_hanging("run", "--label \"it's a\\\\b\" --dump out --format csv");
    assert_int_equal(kill(-run, SIGINT), 0);
    assert_int_equal(WTERMSIG(wait_for_all(run)), SIGINT);
    assert_contains(shell(0, "cat log"), "gpubench run --resume");
    assert_string_equal(query("SELECT results FROM run_summaries"), "3");
    const char *kept = query("SELECT id, median_ns FROM measurements");
    gpubench_run(0, COUNT);

    const char *json =
        shell(0, "cd results; \"$gpubench\" run --resume --db gpubench.db --format json");
    assert_int_equal(count_of(json, "\"ok\""), 5);
    assert_string_equal(query(RUNS), "1 finished 5; 2 finished 1");
    assert_string_equal(query("SELECT id, median_ns FROM measurements WHERE id <= 3"), kept);
    assert_string_equal(shell(0, "ls out | wc -l"), "5\n");
    gpubench_run(0, "--resume 1");
    assert_contains(shell_errors(), "run 1 is finished already");
}

static void the_same_command_resumes_only_its_own_run(void **state) {
    (void)state;
    kill_run(start_hanging("run", "--resume"));
    gpubench_run(0, SWEEP "--resume --repeat 2");
    assert_contains(shell_errors(), "another selection of cases, devices, kernels or timing rules");
    gpubench_run(0, SWEEP "--resume");
    assert_string_equal(query(RUNS), "1 finished 5; 2 finished 5");
}

static void a_resumed_shard_joins_the_others(void **state) {
    (void)state;
    kill_run(start_hanging("run", "--shard 2/2"));
    gpubench_run(0, SWEEP "--shard 1/2 --resume");
    gpubench_run(0, "--resume");
    gpubench(0, "merge " TEST_DATABASE);
    assert_string_equal(query(RUNS), "1 finished 5");
}

static void shards_keep_their_dumps_apart(void **state) {
    (void)state;
    gpubench_run(0, SWEEP "--check-only --dump out --shard 1/5 --db first.db");
    gpubench_run(0, SWEEP "--check-only --dump out --shard 2/5");
    assert_string_equal(shell(0, "cksum out/*/*.npy | cut -d' ' -f1 | sort -u | wc -l"), "2\n");
}

static void earlier_faults_count_in_the_exit_status(void **state) {
    (void)state;
    kill_run(start_hanging("run", ""));
    query("UPDATE measurements SET status = 'wrong', (median_ns, median_low_ns, median_high_ns,"
          " iteration_ns) = (NULL, NULL, NULL, NULL) WHERE id = 1");
    gpubench_run(1, "--resume");
    assert_string_equal(query("SELECT exit_status, results FROM run_summaries"), "1 5");
}

static void a_run_is_not_resumed_where_its_record_would_be_untrue(void **state) {
    (void)state;
    static const char *const changes[][2] = {
        {"runs SET host = 'elsewhere'", "only on elsewhere"},
        {"runs SET build_commit = 'other'", "another build"},
        {"runs SET threads = 999", "another number of threads"},
        {"runs SET variables = '{\"OMP_OTHER\":\"1\"}'", "driver and thread variables"},
        {"runs SET role = 'baseline'", "not made by"},
        {"measurements SET plugins = '[\"killed.db\"]'", "its code has changed"},
        {"cases SET input_digest = 'other'", "has changed since the run began"},
    };
    pid_t run = start_hanging("run", "");
    gpubench_run(2, "--resume");
    assert_contains(shell_errors(), "run 1 is still going");
    kill_run(run);
    shell(0, "cp " TEST_DATABASE " killed.db");
    for (size_t i = 0; i < LENGTH(changes); i++) {
        shell(0, "cp killed.db " TEST_DATABASE);
        query(text_of("UPDATE %s", changes[i][0]));
        gpubench_run(2, "--resume");
        assert_contains(shell_errors(), changes[i][1]);
        assert_string_equal(query(RUNS), "1 unfinished 3");
    }
}

/* A limit on file sizes stands in for it, in blocks of 512 bytes. */
static void run_on_a_full_disk(const char *arguments, int kibibytes_left) {
    struct stat file;
    assert_int_equal(stat(TEST_DATABASE, &file), 0);
    shell(3, text_of("ulimit -f %ld; \"$gpubench\" %s", file.st_size / 512 + 2L * kibibytes_left,
                     arguments));
    assert_contains(shell_errors(), TEST_DATABASE);
    expect_sound_database();
}

static void a_full_disk_costs_only_what_did_not_fit(void **state) {
    (void)state;
    gpubench_run(0, SWEEP "--repeat 200");
    const char *whole = query(ANSWERS);
    shell(0, "cp " TEST_DATABASE " whole.db");
    run_on_a_full_disk("run " SWEEP "--repeat 200", 100);
    assert_string_equal(query("SELECT state, ok BETWEEN 1 AND 4 FROM run_summaries WHERE id = 2"),
                        "unfinished 1");
    assert_contains(gpubench(3, "gate --baseline 2 --candidate 1 --threshold 1000"),
                    "Run 2 is unfinished");
    gpubench_run(0, "--resume");
    assert_string_equal(query(ANSWERS), whole);

    shell(0, "mv " TEST_DATABASE " both.db; mv whole.db " TEST_DATABASE);
    run_on_a_full_disk("merge both.db", 100);
    assert_string_equal(query(RUNS), "1 finished 5");
    gpubench(0, "merge both.db");
    assert_string_equal(query(RUNS), "1 finished 5; 2 finished 5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_worker_that_hangs_ends_with_its_runner, start_afresh),
        cmocka_unit_test_setup(the_sides_of_a_live_gate_end_with_it, start_afresh),
        cmocka_unit_test_setup(after_ctrl_c_the_run_is_resumed_from_anywhere, start_afresh),
        cmocka_unit_test_setup(the_same_command_resumes_only_its_own_run, start_afresh),
        cmocka_unit_test_setup(a_resumed_shard_joins_the_others, start_afresh),
        cmocka_unit_test_setup(shards_keep_their_dumps_apart, start_afresh),
        cmocka_unit_test_setup(earlier_faults_count_in_the_exit_status, start_afresh),
        cmocka_unit_test_setup(a_run_is_not_resumed_where_its_record_would_be_untrue, start_afresh),
        cmocka_unit_test_setup(a_full_disk_costs_only_what_did_not_fit, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
