/* What goes into the store, as a user's own SQL sees it. */
#include <stdlib.h>
#include <string.h>

#include <sqlite3.h>

#include "results/samples.h"
#include "results/store.h"
#include "support/test.h"

static void store_one(const char *name, gb_measurement_record *record) {
    gb_store *store = open_scratch_store(name);
    add_sample(store, begin_sample_run(store, "first"), record);
    gb_store_close(store);
}

static void records_come_back_whole(void **state) {
    (void)state;
    gb_measurement_record record = sample_measurement("fused", &sample_devices[4], 2, 100);
    store_one("whole.db", &record);
    static const char *const expected[][2] = {
        {"SELECT label, host, threads, processes, variables, length(uuid) FROM runs",
         "first|node1|2|NULL|{\"OMP_NUM_THREADS\":\"2\"}|36\n"},
        {"SELECT backend, driver, platform, memory_bytes FROM devices",
         "cuda|580.65|NULL|85899345920\n"},
        {"SELECT case_name, input_digest, seed, device, status, promise, median_low_ns, median_ns,"
         " median_high_ns, repetitions, unbelieved, stop_reason FROM results",
         SAMPLE_CASE "|1234abcd|7|cuda:0|ok|exact|2100|2300|2500|3|1|precise\n"},
        {"SELECT * FROM processes",
         "1|0|2300|precise|5000|600|70|1048576|3145728|events|1|850|2100\n"},
        {"SELECT * FROM repetitions WHERE repetition = 1",
         "1|0|1|2300|2400|1|0|1980|NULL|NULL|1\n"},
        {"SELECT * FROM datapoints WHERE sequence IN (4, 5)",
         "1|4|0|0|1|upload|1|1|1400|400|1\n1|5|0|0|1|assign|0|NULL|1400|700|0\n"},
        {"SELECT * FROM diffs", "1|0|0|NULL|0|centroids|0.0|0.0|0.0|0.0|0|NULL\n"},
        {"SELECT name, value = 3503578.0 / 3 FROM metrics WHERE iteration IS NULL", "inertia|1\n"},
    };
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        assert_string_equal(ask("whole.db", expected[i][0]), expected[i][1]);
}

static void an_iteration_is_a_span_and_a_stage_a_sum(void **state) {
    (void)state;
    gb_measurement_record record = sample_measurement("buffered", &sample_devices[4], 2, 100);
    store_one("views.db", &record);
    assert_string_equal(
        ask("views.db",
            "SELECT iteration, median_ns, min_ns, max_ns, samples FROM iteration_times"),
        "0|1100|1000|1200|3\n1|1200|1100|1300|3\n");
    assert_string_equal(
        ask("views.db", "SELECT stage, median_ns, events, samples FROM stage_times ORDER BY stage"),
        "assign|750|1|6\nupload|800|2|6\n");
    assert_string_equal(ask("views.db", "SELECT iteration_ns, round(gb_per_s) FROM results"),
                        "1150|14589.0\n");
    record = sample_measurement("buffered", &sample_devices[4], 3, 100);
    store_one("odd.db", &record);
    assert_string_equal(ask("odd.db", "SELECT iteration_ns FROM results"), "1200\n");
}

static int steps_taken(const char *name, const char *sql) {
    sqlite3 *db = NULL;
    sqlite3_stmt *statement = NULL;
    assert_int_equal(sqlite3_open(scratch_path(name), &db), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(db, sql, -1, &statement, NULL), SQLITE_OK);
    while (sqlite3_step(statement) == SQLITE_ROW)
        continue;
    int steps = sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, 0);
    sqlite3_finalize(statement);
    sqlite3_close(db);
    return steps;
}

static void filtered_views_skip_other_runs(void **state) {
    (void)state;
    gb_measurement_record record = sample_measurement("fused", &sample_devices[1], 2, 100);
    store_one("small.db", &record);
    for (int iterations = 2; iterations <= 200; iterations *= 100) {
        record = sample_measurement("fused", &sample_devices[1], iterations, 100);
        store_one("large.db", &record);
    }
    static const char *const queries[] = {
        "SELECT * FROM iteration_times WHERE measurement_id = 1",
        "SELECT * FROM stage_times WHERE run_id = 1",
    };
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
        assert_true(steps_taken("large.db", queries[i]) < 2 * steps_taken("small.db", queries[i]));
}

static void only_ok_results_have_times(void **state) {
    (void)state;
    gb_measurement_record record = sample_measurement("fused", &sample_devices[1], 2, 100);
    record.result = GB_RESULT_WRONG;
    store_one("wrong.db", &record);
    assert_string_equal(ask("wrong.db", "SELECT median_ns, iteration_ns, gb_per_s FROM results;"
                                        "SELECT median_ns FROM processes;"
                                        "SELECT * FROM iteration_times; SELECT * FROM stage_times"),
                        "NULL|NULL|NULL\nNULL\n");
    assert_contains(ask("wrong.db", "UPDATE measurements SET median_ns = 5"),
                    "only_ok_results_have_times");
}

static void devices_and_cases_are_stored_once(void **state) {
    (void)state;
    gb_store *store = open_scratch_store("once.db");
    int64_t run_id = begin_sample_run(store, NULL);
    gb_device_info devices[] = {sample_devices[4], sample_devices[4], sample_devices[4]};
    devices[1].id[5] = '1';
    devices[2].stack_digest[0] = 'f';
    for (size_t i = 0; i < 3; i++) {
        gb_measurement_record record = sample_measurement("fused", &devices[i], 1, 100);
        if (i > 0)
            record.problem.input_digest = NULL;
        add_sample(store, run_id, &record);
    }
    gb_store_close(store);
    assert_string_equal(ask("once.db", "SELECT device, device_id, case_id FROM measurements"),
                        "cuda:0|1|1\ncuda:1|1|2\ncuda:0|2|2\n");
}

static void a_run_is_unfinished_until_it_ends(void **state) {
    (void)state;
    gb_store *store = open_scratch_store("state.db");
    add_full_run(store, NULL);
    begin_sample_run(store, NULL);
    assert_int_equal(gb_store_end_run(store, 3, 0), GB_FAILED);
    gb_store_close(store);
    assert_string_equal(
        ask("state.db", "SELECT state, exit_status, ok, failed, unsupported FROM run_summaries"),
        "finished|1|15|4|1\nunfinished|NULL|0|0|0\n");
}

static void a_failed_measurement_leaves_nothing(void **state) {
    (void)state;
    gb_store *store = open_scratch_store("atomic.db");
    int64_t run_id = begin_sample_run(store, NULL);
    gb_measurement_record record = sample_measurement("fused", &sample_devices[1], 2, 100);
    gb_metric_record *last = gb_append(record.metrics, NULL); /* it has no name */
    assert_int_equal(gb_store_add_measurement(store, run_id, &record), GB_FAILED);
    assert_string_equal(
        ask("atomic.db", "SELECT count(*) FROM cases; SELECT count(*) FROM datapoints"), "0\n0\n");
    last->name[0] = 'x';
    add_sample(store, run_id, &record);
    gb_store_close(store);
    assert_string_equal(ask("atomic.db", "SELECT count(*) FROM datapoints"), "24\n");
}

static void a_missing_column_is_a_failure(void **state) {
    (void)state;
    gb_store_close(open_scratch_store("column.db"));
    assert_string_equal(ask("column.db", "ALTER TABLE runs RENAME COLUMN batch TO lot"), "");
    gb_store *store = open_scratch_store("column.db");
    g_autoptr(GArray) runs = NULL;
    assert_int_equal(gb_load_runs(store, &runs), GB_FAILED);
    assert_contains(gb_error_message(), "batch");
    gb_store_close(store);
}

static void the_documented_queries_give_rows(void **state) {
    (void)state;
    gb_store *store = open_scratch_store("page.db");
    add_full_run(store, NULL);
    gb_store_close(store);
    char *page = contents_of(DATABASE_PAGE, NULL);
    int count = 0;
    for (char *sql = page; (sql = strstr(sql, "```sql\n")); count++) {
        sql += strlen("```sql\n");
        const char *rows = ask("page.db", strsep(&sql, "`"));
        assert_null(strstr(rows, "error: "));
        assert_contains(rows, "|");
    }
    assert_true(count >= 3);
    free(page);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_come_back_whole),
        cmocka_unit_test(an_iteration_is_a_span_and_a_stage_a_sum),
        cmocka_unit_test(filtered_views_skip_other_runs),
        cmocka_unit_test(only_ok_results_have_times),
        cmocka_unit_test(devices_and_cases_are_stored_once),
        cmocka_unit_test(a_run_is_unfinished_until_it_ends),
        cmocka_unit_test(a_failed_measurement_leaves_nothing),
        cmocka_unit_test(a_missing_column_is_a_failure),
        cmocka_unit_test(the_documented_queries_give_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
