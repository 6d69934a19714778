/* What `tune` prints and how it exits. The plug-in's only shapes are a wrong one and a crash. */
#include "gate/support.h"

static void a_wrong_shape_fails_the_command_and_is_not_stored(void **state) {
    (void)state;
    const char *json = gpubench(1, "tune " COUNT "--format json");
    const char *const parts[] = {"\"status\": \"wrong\"", "\"tuned_settings\": null",
                                 "\"tried\": 3",          "\"passed_over\": 1",
                                 "\"wrong\": 1",          "crashed: ended by signal 9"};
    for (size_t i = 0; i < LENGTH(parts); i++)
        assert_contains(json, parts[i]);
    assert_contains(shell_errors(), "{\"fault\":\"forgets\"}: iteration 2: prize[0]");
    assert_string_equal(query("SELECT count(*) FROM tuned_shapes"), "0");
    assert_contains(gpubench(1, "tune " COUNT), "the default stays");
}

static void work_that_was_not_done_is_a_failure(void **state) {
    (void)state;
    shell(3, "COUNTDOWN_FAULT=dies \"$gpubench\" tune " COUNT);
    gpubench(3, "tune " COUNT "--budget 1e-9");
    assert_contains(shell_errors(), "searches that the budget left no time for: 1");
    assert_string_equal(query("SELECT count(*) FROM tunings"), "0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_wrong_shape_fails_the_command_and_is_not_stored, start_afresh),
        cmocka_unit_test_setup(work_that_was_not_done_is_a_failure, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
