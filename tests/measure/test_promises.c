/* The runner holds each variant to its promise. Rows come as exact, reproducible, tolerance. */
#include <stdlib.h>

#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"
#include "toy.h"

static const char *statuses(gb_run_request request, const char *lines) {
    run_toy(request, lines);
    return query("SELECT status FROM latest");
}

static const char *messages(void) {
    return query("SELECT message FROM latest");
}

static void right_answers_keep_every_promise_with_one_digest(void **state) {
    (void)state;
    gb_run_request request = toy_request();
    request.devices = "reference,cpu";
    assert_string_equal(statuses(request, ""), "ok; ok; ok; ok");
    assert_string_equal(query("SELECT promise FROM latest"),
                        "exact; exact; reproducible; tolerance");
    assert_string_equal(query("SELECT count(DISTINCT digest), count(median_ns) FROM latest"),
                        "1 4");
    /* Two outputs, after each of three iterations and each of three repetitions. */
    assert_string_equal(query("SELECT DISTINCT count(*), count(repetition), sum(mismatches) FROM "
                              "diffs JOIN latest USING (measurement_id) GROUP BY measurement_id"),
                        "12 6 0");
}

static void an_error_at_the_bound_fails_only_the_exact_promise(void **state) {
    (void)state;
    assert_string_equal(statuses(toy_request(), "fault = near"), "wrong; ok; ok");
    assert_contains(messages(), "iteration 1: values[2] is 1.5009765625, not 1.5 (1 of 4 wrong)");
    assert_string_equal(
        query("SELECT iteration, output, max_absolute, bound_share, mismatches, first_mismatch "
              "FROM diffs JOIN latest USING (measurement_id) WHERE variant = 'tolerance' AND "
              "max_absolute > 0"),
        "1 values 0.0009765625 1.0 0 -");
    assert_string_equal(query("SELECT value FROM metrics JOIN latest USING (measurement_id)"),
                        "1.75048828125; 1.75048828125");
}

static void gross_faults_fail_every_promise(void **state) {
    (void)state;
    static const char *const faults[][2] = {
        {"far", "iteration 1: values[2] is 1.501953125, not 1.5"},
        {"nan", "iteration 1: values[2] is a non-number"},
        {"miscounts", "iteration 1: counts[2] is 3, not 2"},
        {"unwritten", "iteration 0: counts[0] is -1, not 0 (4 of 4 wrong)"},
    };
    for (size_t i = 0; i < LENGTH(faults); i++) {
        assert_string_equal(statuses(toy_request(), text_of("fault = %s", faults[i][0])),
                            "wrong; wrong; wrong");
        assert_int_equal(count_of(messages(), faults[i][1]), 3);
        assert_string_equal(
            statuses(toy_request(), text_of("fault = %s\nwhen = repetition_1", faults[i][0])),
            "wrong; wrong; wrong");
        assert_int_equal(count_of(messages(), "repetition 1: "), 3);
    }
}

static void only_tolerance_may_change_between_repetitions(void **state) {
    (void)state;
    assert_string_equal(statuses(toy_request(), "fault = near\nwhen = repetition_1"),
                        "wrong; wrong; ok");
    assert_contains(messages(), "repetition 1: promised the same bits");
}

static void only_tolerance_may_change_between_processes(void **state) {
    (void)state;
    gb_run_request request = toy_request();
    request.processes = 2;
    assert_string_equal(statuses(request, "fault = by_process"), "wrong; wrong; ok");
    assert_contains(messages(), "but an earlier process gave the digest");
    assert_string_equal(statuses(request, "fault = near"), "wrong; ok; ok");
}

static void only_tolerance_may_change_between_settings(void **state) {
    (void)state;
    assert_string_equal(statuses(toy_request(), "pace = slowing\n[toy again]\nfault = near"),
                        "ok; wrong; ok; wrong; ok; ok");
    assert_contains(messages(), "but cpu with {\"pace\":\"slowing\"} gave the digest");
}

static void only_tolerance_may_change_between_devices(void **state) {
    (void)state;
    if (!program_finds_pocl())
        skip();
    gb_run_request request = toy_request();
    request.devices = "cpu,opencl:pocl";
    assert_string_equal(statuses(request, "fault = by_device"), "ok; wrong; ok; wrong; ok; ok");
    assert_contains(
        messages(),
        "the same bits everywhere, but cpu with {\"fault\":\"by_device\"} gave the digest");
    assert_string_equal(statuses(request, "variant = reproducible\nfault = near"), "ok; ok");
}

static const char *uncompared(void) {
    return query("SELECT uncompared FROM measurements WHERE id IN (SELECT measurement_id FROM "
                 "latest) ORDER BY id");
}

static void bits_that_nothing_was_compared_with_are_marked(void **state) {
    (void)state;
    const char *lines = "variant = reproducible\nfault = near";
    gb_run_request request = toy_request();
    assert_string_equal(statuses(request, lines), "ok");
    assert_string_equal(uncompared(), "1");
    assert_string_equal(statuses(request, text_of("%s, refuses", lines)), "ok; unsupported");
    assert_string_equal(uncompared(), "1; 0");

    /* With another setting, with the reference's own bits, and with another process. */
    run_toy(request, text_of("%s\npace = steady, slowing", lines));
    assert_string_equal(uncompared(), "0; 0");
    run_toy(request, "variant = reproducible");
    assert_string_equal(uncompared(), "0");
    request.processes = 2;
    run_toy(request, lines);
    assert_string_equal(uncompared(), "0");
}

static void a_worker_that_lacks_the_variant_fails(void **state) {
    (void)state;
    gb_variant variants[] = {toy_algorithms[0]->variants[0], {0}};
    gb_algorithm renamed = *toy_algorithms[0];
    variants[0].name = "unknown_to_workers";
    renamed.variants = variants;
    gb_run_request request = toy_request();
    request.algorithms = (const gb_algorithm *const[]){&renamed, NULL};
    assert_string_equal(statuses(request, ""), "crashed");
    assert_string_equal(messages(), "the worker does not know the variant unknown_to_workers");
}

static void a_worker_that_ends_badly_costs_one_measurement(void **state) {
    (void)state;
    assert_string_equal(statuses(toy_request(), "variant = exact\nwhen = repetition_1\n"
                                                "fault = dies, exits, fails, refuses, none"),
                        "crashed; crashed; crashed; unsupported; ok");
    assert_string_equal(messages(), "ended by signal 9 (Killed), while timing repetition 1; "
                                    "exited with status 0, while timing repetition 1; "
                                    "the toy broke; needs a bigger toy box; -");
}

static void nothing_passes_without_the_references_answer(void **state) {
    (void)state;
    assert_string_equal(statuses(toy_request(), "variant = exact\nreference = dies, works"),
                        "crashed; ok");
    assert_contains(messages(), "the reference gave no answer: ended by signal 9");
}

static void a_reference_that_changed_with_no_change_to_its_code_is_noticed(void **state) {
    (void)state;
    assert_string_equal(statuses(toy_request(), "variant = exact"), "ok");
    setenv("TOY_CHANGED", "1", 1);
    const char *changed = statuses(toy_request(), "variant = exact");
    unsetenv("TOY_CHANGED");
    assert_string_equal(changed, "wrong");
    assert_contains(messages(), "depends on more than its code");
}

int main(int argc, char **argv) {
    serve_if_worker(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(right_answers_keep_every_promise_with_one_digest),
        cmocka_unit_test(an_error_at_the_bound_fails_only_the_exact_promise),
        cmocka_unit_test(gross_faults_fail_every_promise),
        cmocka_unit_test(only_tolerance_may_change_between_repetitions),
        cmocka_unit_test(only_tolerance_may_change_between_processes),
        cmocka_unit_test(only_tolerance_may_change_between_settings),
        cmocka_unit_test(only_tolerance_may_change_between_devices),
        cmocka_unit_test(bits_that_nothing_was_compared_with_are_marked),
        cmocka_unit_test(a_worker_that_lacks_the_variant_fails),
        cmocka_unit_test(a_worker_that_ends_badly_costs_one_measurement),
        cmocka_unit_test(nothing_passes_without_the_references_answer),
        cmocka_unit_test(a_reference_that_changed_with_no_change_to_its_code_is_noticed),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
