/* Other tools' JSON after it has been through an editor or a script. */
#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

/* Single quotes stand for double ones. */
static void import(int exit_status, const char *json) {
    scratch_text("quoted", json);
    shell(exit_status, "tr \\' \\\" <quoted >results.json && $gpubench import results.json");
}

static const char *outcome(void) {
    return query("SELECT case_name, device, status, median_ns FROM latest");
}

static const char *nvbench(const char *device, const char *tag) {
    return text_of(
        "{'devices': [{'id': 0}], 'benchmarks': [{'name': 'a', 'states': [{'device': %s,"
        "'summaries': [{'tag': '%s', 'data': [{'name': 'Value', 'value': '2e-6'}]}]}]}]}",
        device, tag);
}

static void words_are_read_in_any_letter_case(void **state) {
    (void)state;
    import(0, "{'benchmarks': [{'name': 'a', 'real_time': 2, 'time_unit': 'US'},"
              "{'run_name': 'a', 'run_type': 'Aggregate', 'aggregate_name': 'Stddev',"
              "'real_time': 0.1, 'time_unit': 'US'}]}");
    assert_string_equal(outcome(), "a cpu ok 2000");
    import(0, nvbench("0", "NV/Cold/Time/GPU/Mean"));
    assert_string_equal(outcome(), "a cuda:0 ok 2000");
}

static void a_value_of_the_wrong_kind_is_not_taken_for_none(void **state) {
    (void)state;
    import(2, "{'benchmarks': [{'name': 'a', 'real_time': '2', 'time_unit': 'us'}]}");
    assert_contains(shell_errors(), "results.json: a has no number as its real_time");
    import(2, nvbench("'0'", "nv/cold/time/gpu/mean"));
    assert_contains(shell_errors(),
                    "results.json: a ran on a device that \"devices\" does not list");
    import(0, nvbench("0", "nv/cold/time/gpu/max"));
    assert_string_equal(query("SELECT status, message FROM latest"), "crashed it has no mean time");
}

static void a_reformatted_copy_is_the_same_process(void **state) {
    (void)state;
    scratch_text("1.json",
                 "{\"benchmarks\":[{\"name\":\"a\",\"real_time\":2,\"time_unit\":\"s\"}]}");
    scratch_text(
        "2.json",
        "{\"benchmarks\": [\n {\"real_time\": 2.0, \"time_unit\": \"s\", \"name\": \"a\"}\n]}\n");
    shell(2, "$gpubench import 1.json 2.json");
    assert_contains(shell_errors(), "must not count twice");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_are_read_in_any_letter_case),
        cmocka_unit_test(a_value_of_the_wrong_kind_is_not_taken_for_none),
        cmocka_unit_test(a_reformatted_copy_is_the_same_process),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
