/* Other tools' results that are easy to misread. */
#include "gate/support.h"

#define IN(name) " '" FILES "'/" name

static const char *compare_sides(const char *folder, int exit_status, const char *keys) {
    gpubench(0, text_of("import --label old" IN("%s/old*"), folder));
    gpubench(0, text_of("import --label new" IN("%s/new*"), folder));
    return results(exit_status, "compare old new", keys);
}

static const char *names(void) {
    return query("SELECT case_name FROM latest");
}

static void two_programs_have_a_case_each(void **state) {
    (void)state;
    assert_contains(compare_sides("two_programs", 1, "case,verdict,ratio"),
                    "list_bench/Insert slower 2.0; tree_bench/Insert same");
    assert_string_equal(query("SELECT DISTINCT processes FROM results"), "5");
    gpubench(0, "import" IN("two_programs/new*tree*"));
    assert_string_equal(names(), "tree_bench/Insert");
}

static void a_name_stays_with_its_program_in_any_folder(void **state) {
    (void)state;
    gpubench(0, "import" IN("two_programs/old*list*"));
    shell(0, "sed 's|[.]/list|/my build/list|'" IN("two_programs/new0_list.json") " >moved.json");
    for (int i = 0; i < 2; i++)
        gpubench(0, "import moved.json");
    assert_string_equal(query("SELECT DISTINCT case_id, case_name FROM results"), "1 Insert");
    gpubench(0, "import" IN("two_programs/old*tree*"));
    assert_string_equal(names(), "tree_bench/Insert");
    gpubench(0, "import moved.json");
    assert_string_equal(names(), "Insert");
    gpubench(0, "import --same-program" IN("two_programs/old*tree*"));
    assert_string_equal(names(), "Insert");
}

static void an_exception_is_a_crash(void **state) {
    (void)state;
    compare_sides("exception", 3, "verdict");
    assert_string_equal(query("SELECT case_name, status FROM latest"),
                        "fill/N=1 ok; gather crashed");
}

static void work_on_the_host_is_filed_there_and_counted(void **state) {
    (void)state;
    assert_string_equal(compare_sides("cpu_only_work", 3, "device,verdict"), "cpu incomparable");
}

#define STATE(value, seconds)                                                                      \
    "{\"name\": \"Device=0 X=0.1\", \"device\": 0, \"axis_values\": [{\"name\": \"X\", \"type\": " \
    "\"float64\", \"value\": \"" value                                                             \
    "\"}], \"summaries\": [{\"tag\": \"nv/cold/time/gpu/mean\", \"data\": [{\"name\": \"value\", " \
    "\"value\": " seconds "}]}]}"

static void only_states_with_equal_axes_are_repetitions(void **state) {
    (void)state;
    gpubench(2, "import" IN("same_name.json"));
    assert_contains(shell_errors(), "two benchmarks are called copy/N=64");
    scratch_text("axes.json",
                 text_of("{\"devices\": [{\"id\": 0}], \"benchmarks\": [{\"name\": \"a\", "
                         "\"states\": [%s, %s, %s]}]}",
                         STATE("0.100001", "1"), STATE("0.100002", "9"), STATE("0.100001", "3")));
    gpubench(0, "import axes.json");
    assert_string_equal(query("SELECT case_name, repetitions, median_ns FROM latest"),
                        "a/X=0.1 (X=0.100001) 2 2000000000; a/X=0.1 (X=0.100002) 1 9000000000");
}

static void aggregates_of_the_old_layout_are_no_benchmarks(void **state) {
    (void)state;
    gpubench(0, "import" IN("old_layout.json"));
    assert_string_equal(query("SELECT case_name, median_ns FROM latest"), "walk 102");
    shell(0, "sed 's/walk_stddev/stroll/'" IN("old_layout.json") " >alone.json");
    gpubench(0, "import alone.json");
    assert_string_equal(names(), "walk; walk_mean; walk_median; stroll");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(two_programs_have_a_case_each, start_afresh),
        cmocka_unit_test_setup(a_name_stays_with_its_program_in_any_folder, start_afresh),
        cmocka_unit_test_setup(an_exception_is_a_crash, start_afresh),
        cmocka_unit_test_setup(work_on_the_host_is_filed_there_and_counted, start_afresh),
        cmocka_unit_test_setup(only_states_with_equal_axes_are_repetitions, start_afresh),
        cmocka_unit_test_setup(aggregates_of_the_old_layout_are_no_benchmarks, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
