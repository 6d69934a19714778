#include "gate/support.h"

#define SWEEP COUNT "--set from=1,2,3,4,5 "
#define ANSWERS "SELECT case_name, status, digest, repetitions + unbelieved FROM latest ORDER BY 1"

static void run_shard(int exit_status, int number, int count, const char *options) {
    gpubench_run(exit_status, text_of(SWEEP "--shard %d/%d --db results/%d.db %s", number, count,
                                      number, options));
}

static void shards_join_to_the_whole_run_and_merging_again_changes_nothing(void **state) {
    (void)state;
    gpubench_run(0, SWEEP);
    const char *whole = query(ANSWERS);
    for (int number = 7; number >= 1; number--)
        run_shard(0, number, 7, "");
    assert_contains(gpubench(3, "merge results/[1346].db"), "2,5,7");
    assert_contains(shell_errors(), "again with --only 2,5,7");
    assert_contains(gpubench(3, "compare 1 2 --case '*=1' --threshold 1000"), "unfinished");
    gpubench(0, "merge results/*.db");
    assert_string_equal(query(ANSWERS), whole);
    assert_string_equal(query("SELECT count(*), sum(exit_status) FROM runs"), "2 0");
    shell(0, "cp " TEST_DATABASE " before.db");
    gpubench(0, "merge results/*.db before.db");
    shell(0, "cmp before.db " TEST_DATABASE);
    gpubench(0, "merge before.db results/?.db --db results/other.db");
    assert_int_equal(count_of(gpubench(0, "runs --db results/other.db"), "finished"), 2);
}

static void other_selections_and_later_rounds_are_other_runs(void **state) {
    (void)state;
    for (int round = 0; round < 2; round++)
        for (int number = 1; number <= 2; number++)
            run_shard(0, number, 2, "");
    run_shard(1, 1, 2, "--set fault=forgets");
    gpubench(3, "merge results/?.db");
    assert_string_equal(query("SELECT state, results FROM run_summaries"),
                        "finished 5; finished 5; unfinished 3");
    assert_string_equal(query("SELECT count(DISTINCT uuid) FROM shards"), "5");
}

static void partly_joined_runs_merge_shard_by_shard(void **state) {
    (void)state;
    for (int number = 1; number <= 3; number++)
        run_shard(0, number, 3, "");
    gpubench(3, "merge results/1.db results/2.db");
    gpubench(3, "merge results/3.db results/2.db --db results/part.db");
    gpubench(0, "merge results/part.db");
    assert_string_equal(query("SELECT state, results FROM run_summaries"), "finished 5");
}

static void shards_that_were_run_into_the_target_join_too(void **state) {
    (void)state;
    static const char runs[] = "SELECT id, state, results FROM run_summaries";
    gpubench_run(0, SWEEP "--shard 1/3");
    gpubench_run(0, SWEEP "--shard 2/3");
    gpubench_run(0, SWEEP "--shard 1/2 --label other");
    run_shard(0, 3, 3, "");
    gpubench(0, "merge results/3.db");
    assert_string_equal(query(runs), "1 finished 5; 3 finished 3");
    gpubench_run(0, SWEEP "--shard 2/2 --label other");
    gpubench(0, "merge " TEST_DATABASE);
    assert_string_equal(query(runs), "1 finished 5; 3 finished 5");
    assert_string_equal(query("PRAGMA foreign_key_check"), "");
}

static void a_failed_shard_gives_way_to_another_attempt_of_the_same_kind(void **state) {
    (void)state;
    run_shard(0, 1, 2, "");
    shell(3, "COUNTDOWN_FAULT=dies \"$gpubench\" run " SWEEP "--shard 2/2 --db results/2.db");
    gpubench(0, "merge results/?.db");
    assert_contains(shell_errors(), "shard 2 of run 1 could not");
    run_shard(0, 2, 2, "--check-only");
    run_shard(0, 2, 2, "");
    for (int again = 0; again < 2; again++)
        gpubench(3, "merge results/?.db");
    assert_string_equal(query("SELECT exit_status, results, ok FROM run_summaries"),
                        "0 5 5; - 2 2");
}

static void a_run_that_was_under_way_is_brought_up_to_date(void **state) {
    (void)state;
    gpubench_run(0, SWEEP);
    shell(0, "cp " TEST_DATABASE " finished.db");
    query("PRAGMA foreign_keys = ON; DELETE FROM measurements WHERE id > 2; UPDATE runs SET ended "
          "= NULL, exit_status = NULL");
    shell(0, "cp " TEST_DATABASE " early.db");
    gpubench(0, "merge finished.db early.db");
    assert_string_equal(query("SELECT state, results FROM run_summaries"), "finished 5");
}

static void a_bad_file_costs_only_itself(void **state) {
    (void)state;
    gpubench_run(0, COUNT "--db results/good.db");
    scratch_text("bad.db", "not a database");
    gpubench(2, "merge bad.db absent.db results/good.db");
    assert_contains(shell_errors(), "bad.db is not a gpubench database");
    assert_string_equal(query("SELECT count(*) FROM results"), "1");
    const char *const shards[] = {"0/2", "3/2", "1", "1/2x", "1/99999999999"};
    for (size_t i = 0; i < LENGTH(shards); i++)
        gpubench_run(2, text_of(COUNT "--shard %s", shards[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(shards_join_to_the_whole_run_and_merging_again_changes_nothing,
                               start_afresh),
        cmocka_unit_test_setup(other_selections_and_later_rounds_are_other_runs, start_afresh),
        cmocka_unit_test_setup(partly_joined_runs_merge_shard_by_shard, start_afresh),
        cmocka_unit_test_setup(shards_that_were_run_into_the_target_join_too, start_afresh),
        cmocka_unit_test_setup(a_failed_shard_gives_way_to_another_attempt_of_the_same_kind,
                               start_afresh),
        cmocka_unit_test_setup(a_run_that_was_under_way_is_brought_up_to_date, start_afresh),
        cmocka_unit_test_setup(a_bad_file_costs_only_itself, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
