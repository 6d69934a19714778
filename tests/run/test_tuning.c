/* The search for launch shapes, and their use in later runs, on the toy's known times. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <glib.h>

#include "measure/toy.h"
#include "run/lock.h"
#include "run/tune.h"
#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

#define EXACT "variant = exact\npace = by_shape\n"
#define BEST "{\"depth\":2,\"width\":4}"

static struct {
    size_t searches, tried, passed_over, wrong;
    const char *remarks;
} seen;

static const gb_cell *last_cell(const gb_table *table, const char *key) {
    size_t column = 0;
    while (g_strcmp0(table->columns[column].key, key) != 0)
        column++;
    return gb_table_cell(table, table->row_count - 1, column);
}

static void take_note(const gb_table *table) {
    seen.tried = last_cell(table, "tried")->integer;
    seen.passed_over = last_cell(table, "passed_over")->integer;
    seen.wrong = last_cell(table, "wrong")->integer;
    const char *message = last_cell(table, "message")->text;
    seen.remarks = text_of("%s", message ? message : "");
}

static gb_status try_tuning(const char *lines, double budget) {
    gb_run_request request = with_toy_suite(toy_request(), lines);
    request.processes = 2;
    g_auto(gb_table) table = {0};
    gb_status status = gb_tune(&request, budget, &table, &(int){0});
    seen.searches = table.row_count;
    if (seen.searches)
        take_note(&table);
    return status;
}

static const char *tune(const char *lines) {
    assert_ok(try_tuning(lines, INFINITY));
    return query(
        "SELECT tuned_settings, default_ns, tuned_ns FROM tunings ORDER BY id DESC LIMIT 1");
}

static const char *run(gb_run_request request, const char *lines) {
    run_toy(request, lines);
    return query("SELECT tuned_settings, launch_shape, median_ns FROM latest");
}

static const char untuned[] = "- {\"depth\":1,\"width\":2} 3000", tuned[] = BEST " " BEST " 750";

static int start_afresh(void **state) {
    (void)state;
    unlink(TEST_DATABASE);
    return unsetenv("TOY_STEADY");
}

static void the_fastest_right_shape_is_stored_and_used(void **state) {
    (void)state;
    assert_string_equal(run(toy_request(), EXACT), untuned);
    assert_string_equal(tune(EXACT), BEST " 3000 750");
    /* Depth 2 pays only with width 4, which takes a second pass. */
    assert_int_equal(seen.tried, 13);
    assert_int_equal(seen.passed_over, 4);
    assert_int_equal(seen.wrong, 2);
    assert_contains(seen.remarks, "{\"width\":8} unsupported: too wide\n"
                                  "{\"width\":16} build_failed: far too wide\n"
                                  "{\"width\":32} wrong: iteration 1: values[2] is");
    assert_string_equal(run(toy_request(), EXACT), tuned);
    assert_string_equal(query("SELECT settings FROM latest"), "{\"pace\":\"by_shape\"}");
}

static void only_tolerance_may_take_a_shape_with_another_digest(void **state) {
    (void)state;
    assert_string_equal(tune("variant = reproducible\npace = by_shape\ndepth = 1"),
                        "{\"width\":4} 3000 1500");
    assert_contains(seen.remarks, "{\"width\":32} wrong: promised the same bits");
    assert_string_equal(tune("variant = tolerance\npace = by_shape\ndepth = 1"),
                        "{\"width\":32} 3000 300");
    assert_int_equal(seen.wrong, 0);
}

static void a_lucky_time_is_not_confirmed(void **state) {
    (void)state;
    scratch_text(TOY_LUCK, "");
    assert_string_equal(tune(EXACT "width = 0"), "- 3000 -");
    assert_contains(seen.remarks, "{\"depth\":3} looked faster");
    assert_string_equal(run(toy_request(), EXACT), untuned);
}

static void a_later_search_retires_a_shape_that_no_longer_pays(void **state) {
    (void)state;
    tune(EXACT);
    setenv("TOY_STEADY", "", 1);
    assert_string_equal(tune(EXACT), "- 3000 -");
    assert_string_equal(query("SELECT count(*) FROM tuned_shapes"), "0");
    assert_string_equal(run(toy_request(), EXACT), untuned);
}

static void a_disturbed_search_retires_nothing(void **state) {
    (void)state;
    tune(EXACT);
    setenv("GPUBENCH_LOCK", scratch_path("lock"), 1);
    gb_device_lock held = gb_lock_device(NULL, true, 0);
    /* Once it has gone without the lock, this process does not wait again. */
    assert_true(gb_unlock_device(gb_lock_device(NULL, true, 0)));
    assert_string_equal(tune(EXACT), BEST " 3000 750");
    assert_contains(seen.remarks, "did not confirm");
    gb_unlock_device(held);
    setenv("GPUBENCH_LOCK", "none", 1);
}

static void the_user_overrules_a_shape(void **state) {
    (void)state;
    tune(EXACT);
    gb_run_request request = toy_request();
    assert_string_equal(run(request, EXACT "width = 0"), untuned);
    assert_string_equal(run(request, EXACT "width = 4"), "- {\"depth\":1,\"width\":4} 1500");
    request.is_untuned = true;
    assert_string_equal(run(request, EXACT), untuned);
}

static void a_shape_is_only_for_what_it_was_found_on(void **state) {
    (void)state;
    static const char *const changes[] = {
        "devices SET name = 'other'",
        "devices SET driver = 'other'",
        "devices SET compiler = 'other'",
        "devices SET isa = 'other'",
        "devices SET compute_units = 99",
        "cases SET input_digest = 'other'",
        "tunings SET program_digest = 'other'",
        "tunings SET kernel_digest = 'other'",
        "tunings SET variant = 'tolerance'",
        "tunings SET tuned_settings = '{\"gone\":1}'",
        "tunings SET tuned_settings = '{\"width\":8}'",
    };
    tune(EXACT);
    shell(0, "cp " TEST_DATABASE " tuned.db");
    for (size_t i = 0; i < LENGTH(changes); i++) {
        shell(0, "cp tuned.db " TEST_DATABASE);
        query(text_of("UPDATE %s", changes[i]));
        assert_string_equal(run(toy_request(), EXACT), untuned);
    }
    shell(0, "cp tuned.db " TEST_DATABASE);
    query("UPDATE devices SET uuid = 'another card of that model'");
    assert_string_equal(run(toy_request(), EXACT), tuned);
}

static void shapes_come_from_another_database_or_by_merging(void **state) {
    (void)state;
    tune(EXACT);
    shell(0, "mv " TEST_DATABASE " tuned.db");
    gb_run_request request = toy_request();
    request.shapes_database = "tuned.db";
    assert_string_equal(run(request, EXACT), tuned);
    assert_string_equal(run(toy_request(), EXACT), untuned);
    shell(0, "\"$gpubench\" merge tuned.db tuned.db");
    assert_string_equal(query("SELECT count(*) FROM tunings"), "1");
    assert_string_equal(run(toy_request(), EXACT), tuned);

    shell(0, "\"$gpubench\" tune --list --device cpu | grep 'depth=2 width=4'");
    assert_null(strstr(shell(2, "\"$gpubench\" tune --list --variant tolerance"), "width"));
}

static void a_gate_pairs_tuned_with_untuned_and_names_the_shape(void **state) {
    (void)state;
    gb_run_request request = toy_request();
    request.processes = 2;
    tune(EXACT);
    run_toy(request, EXACT);
    request.is_untuned = true;
    run_toy(request, EXACT);
    query("UPDATE runs SET ended = started, exit_status = 0");
    const char *named = "the launch shape was " BEST ", and is {\"depth\":1,\"width\":2}";
    assert_contains(shell(1, "\"$gpubench\" gate --baseline 1"), named);
    query("UPDATE processes SET median_ns = 1000");
    const char *verdict = shell(0, "\"$gpubench\" gate --baseline 1");
    assert_contains(verdict, "1 same");
    assert_contains(verdict, named);
}

static void a_spent_budget_starts_no_search(void **state) {
    (void)state;
    assert_ok(try_tuning("pace = by_shape", 1e-9));
    assert_int_equal(seen.searches, 0);
}

static void nothing_left_to_tune_is_refused(void **state) {
    (void)state;
    assert_fails(try_tuning("depth = 1\nwidth = 2\nunheeded = 0", INFINITY), GB_BAD_INPUT,
                 "no selected variant has a launch shape left");
}

int main(int argc, char **argv) {
    serve_if_worker(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_fastest_right_shape_is_stored_and_used, start_afresh),
        cmocka_unit_test_setup(only_tolerance_may_take_a_shape_with_another_digest, start_afresh),
        cmocka_unit_test_setup(a_lucky_time_is_not_confirmed, start_afresh),
        cmocka_unit_test_setup(a_later_search_retires_a_shape_that_no_longer_pays, start_afresh),
        cmocka_unit_test_setup(a_disturbed_search_retires_nothing, start_afresh),
        cmocka_unit_test_setup(the_user_overrules_a_shape, start_afresh),
        cmocka_unit_test_setup(a_shape_is_only_for_what_it_was_found_on, start_afresh),
        cmocka_unit_test_setup(shapes_come_from_another_database_or_by_merging, start_afresh),
        cmocka_unit_test_setup(a_gate_pairs_tuned_with_untuned_and_names_the_shape, start_afresh),
        cmocka_unit_test_setup(a_spent_budget_starts_no_search, start_afresh),
        cmocka_unit_test_setup(nothing_left_to_tune_is_refused, start_afresh),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
