/* Plug-ins, and algorithms that stop early, through the program. */
#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

#define PLUGIN(name) " --plugin '" PLUGINS "/libplugin_" name ".so' "
#define ANYWHERE "--suite countdown.ini --repeat 2 --no-flush" PLUGIN("countdown")
#define COUNTDOWN ANYWHERE "--device cpu "

static int write_suite(void **state) {
    int failed = enter_scratch_folder(state);
    scratch_text("countdown.ini", "[countdown]\n");
    shell(0,
          "for name in countdown extension; do cp '" PLUGINS "'/libplugin_$name.so $name.so; done");
    return failed;
}

static void an_added_algorithm_runs_until_it_finishes_or_reaches_its_cap(void **state) {
    (void)state;
    gpubench_run(0, COUNTDOWN "--set from=3,10,11");
    assert_string_equal(query("SELECT status, iterations FROM latest"), "ok 3; ok 10; ok 10");
    gpubench_run(0, ANYWHERE "--device all");
    assert_string_equal(query("SELECT variant, device FROM latest"), "first cpu");
    assert_string_equal(query("SELECT repetition, iteration, stage FROM datapoints JOIN latest "
                              "USING (measurement_id) WHERE iteration > 1"),
                        "0 2 count; 1 2 count");
    assert_string_equal(
        query("SELECT iteration, value FROM metrics JOIN latest USING (measurement_id)"),
        "0 2.0; 1 1.0; 2 0.0");
    assert_string_equal(query("SELECT iteration, output FROM diffs JOIN latest USING "
                              "(measurement_id) WHERE repetition IS NULL"),
                        "0 left; 1 left; 2 left; 2 prize");
}

static void stopping_early_or_leaving_the_final_output_is_wrong(void **state) {
    (void)state;
    gpubench_run(1, COUNTDOWN "--set fault=hurries,forgets,dies,none");
    assert_string_equal(query("SELECT status FROM latest"), "wrong; wrong; crashed; ok");
    const char *messages = query("SELECT message FROM latest");
    assert_contains(messages, "iteration 0: left[0] is 0, not 2");
    assert_contains(messages, "iteration 2: prize[0] is ");
    expect_no_times_for_failures();
}

static void a_plain_status_keeps_its_meaning(void **state) {
    (void)state;
    shell(3, "COUNTDOWN_FAULT=declines \"$gpubench\" run " COUNTDOWN);
    assert_string_equal(query("SELECT status, message FROM latest"),
                        "unsupported `open` gave no reason");
}

static void what_selects_a_run_selects_its_results(void **state) {
    (void)state;
    gpubench_run(0, ANYWHERE PLUGIN("countdown") "--variant FIRST --device cpu:0");
    assert_contains(shell(0, "\"$gpubench\" show latest --variant FIRST --device cpu:0"), "first");
    shell(2, "\"$gpubench\" show latest --device cpu:1");
}

static void a_fast_math_extension_is_measured_with_subnormals_on(void **state) {
    (void)state;
    gpubench_run(0, ANYWHERE PLUGIN("extension") "--device reference,cpu");
    assert_string_equal(query("SELECT variant, status FROM latest"),
                        "reference ok; first ok; second ok");
    const char *digest = text_of("%s", query("SELECT DISTINCT input_digest, digest FROM latest"));
    gpubench_run(0, COUNTDOWN);
    assert_string_equal(query("SELECT input_digest, digest FROM latest"), digest);
}

static void unusable_plugins_are_refused_by_name(void **state) {
    (void)state;
    static const char *const refusals[][2] = {
        {"--suite kmeans --plugin missing.so", "plug-in missing.so: No such file"},
        {"--suite ceilings --case '*launch*' --device cpu --check-only --plugin countdown.ini",
         "plug-in countdown.ini: "},
        {"--suite ceilings --case '*launch*' --device cpu --check-only" PLUGIN("future"),
         "built for interface version"},
        {"--suite ceilings --case '*launch*' --device cpu --check-only" PLUGIN("extension"),
         "it extends countdown, and there is no such"},
        {COUNTDOWN "--plugin countdown.so", "there is an algorithm countdown already"},
        {COUNTDOWN PLUGIN("extension") "--plugin extension.so",
         "there is a variant second already"},
        {COUNTDOWN "--variant frist", "did you mean \"first\""},
    };
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        gpubench_run(2, refusals[i][0]);
        assert_contains(shell_errors(), refusals[i][1]);
    }
}

static void a_plug_in_that_dies_or_hangs_anywhere_costs_no_other_result(void **state) {
    (void)state;
    scratch_text("mixed.ini",
                 "[countdown]\nfrom = 3, 4\n[reduce]\nrows = 2\ncols = 2\nvariant = exact\n");
    const char *const faults[][3] = {
        {"dies_on_loading", "ok", "ended by signal 9 (Killed), while loading plug-ins"},
        {"hangs_on_loading", "ok", "stopped after 2 s, while loading plug-ins"},
        {"dies_outlining_4", "ok; crashed; ok", "while making the input"},
        {"hangs_generating", "timeout; timeout; ok", "while making the input"},
        {"hangs_from_4", "ok; timeout; ok", "while checking iteration 0"},
    };
    for (size_t i = 0; i < LENGTH(faults); i++) {
        shell(3, text_of("COUNTDOWN_FAULT=%s \"$gpubench\" run --suite mixed.ini --device cpu "
                         "--check-only --timeout 2" PLUGIN("countdown"),
                         faults[i][0]));
        assert_contains(shell_errors(), faults[i][2]);
        assert_string_equal(query("SELECT status FROM latest"), faults[i][1]);
    }
    gpubench_run(
        2, "--suite mixed.ini --device cpu --check-only --variant first,exact" PLUGIN("future"));
    assert_contains(shell_errors(), "built for interface version");
    assert_string_equal(query("SELECT variant, status FROM latest"), "exact ok");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plug_in_that_dies_or_hangs_anywhere_costs_no_other_result),
        cmocka_unit_test(an_added_algorithm_runs_until_it_finishes_or_reaches_its_cap),
        cmocka_unit_test(stopping_early_or_leaving_the_final_output_is_wrong),
        cmocka_unit_test(a_plain_status_keeps_its_meaning),
        cmocka_unit_test(what_selects_a_run_selects_its_results),
        cmocka_unit_test(a_fast_math_extension_is_measured_with_subnormals_on),
        cmocka_unit_test(unusable_plugins_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, write_suite, NULL);
}
