/* A name in --variant, --case or --device that matches nothing is refused, whatever is beside it.
 */
#include "support.h"

#define BOTH COUNT "--plugin '" EXTENSION "' "
#define LIVE "--processes 2 --budget 0.001 "

static void expect_refusal(const char *command, const char *options, const char *message) {
    gpubench(2, text_of("%s %s", command, options));
    assert_contains(shell_errors(), message);
}

static void commands_on_stored_results_refuse_each_name(void **state) {
    (void)state;
    for (int run = 1; run <= 3; run++)
        gpubench_run(0, BOTH "--device cpu,reference");
    query("INSERT INTO tunings (case_id, device_id, device, variant, settings, tuned_settings,"
          " default_ns) SELECT case_id, device_id, device, variant, settings, '{}', 1 FROM latest");
    const char *const commands[] = {"gate --baseline 1",
                                    "gate --baseline 1 --baseline-command true",
                                    "compare 1 2",
                                    "compare 1 2 3",
                                    "show",
                                    "export",
                                    "history",
                                    "plot 1 2",
                                    "report",
                                    "tune --list"};
    for (size_t i = 0; i < LENGTH(commands); i++) {
        expect_refusal(commands[i], "--variant first,secnod", "did you mean \"second\"");
        expect_refusal(commands[i], "--variant all,third", "unknown variant \"third\"");
        expect_refusal(commands[i], "--variant first,", "unknown variant \"\"");
        expect_refusal(commands[i], "--device cpu,cuda", "unknown device \"cuda\"");
        expect_refusal(commands[i], "--case 'countup*'", "no result matches --case countup*");
        expect_refusal(commands[i], "--variant first,reference --device cpu",
                       "no result of the variant \"reference\"");
    }
    expect_refusal("replay 1", "--variant first,secnod", "did you mean \"second\"");
    expect_refusal("replay 1", "--case 'countup*'", "no result matches");
}

static void a_name_need_be_on_one_side_only_and_in_any_case(void **state) {
    (void)state;
    gpubench_run(0, COUNT "--processes 2");
    set_times(1e6);
    gpubench_run(1, BOTH "--processes 2 --set fault=hurries");
    gpubench_run(0, BOTH "--processes 2");
    set_times(1e6);
    assert_string_equal(results(0, "compare 1 3 --variant first,second", "verdict"), "new; same");
    assert_contains(results(1, "compare 1 2 --variant first,SECOND", "variant,verdict"),
                    "second wrong");
    assert_string_equal(
        results(3, "gate " BOTH LIVE "--check-only --against FIRST --variant First,SECOND",
                "variant,baseline_variant"),
        "second first");
}

static void commands_that_measure_refuse_a_name_that_would_not_run(void **state) {
    (void)state;
    scratch_text("countdown.ini", "[countdown]\nvariant = first\n[countdown]\nfrom = 4\n");
    const char *const commands[] = {"run " BOTH, "tune " BOTH, "calibrate " BOTH LIVE,
                                    "gate " BOTH LIVE "--baseline-command '\"$gpubench\"'",
                                    "gate " BOTH LIVE "--against first"};
    for (size_t i = 0; i < LENGTH(commands); i++) {
        expect_refusal(commands[i], "--variant first,secnod", "did you mean \"second\"");
        expect_refusal(commands[i], "--variant first,second --case countdown",
                       "no selected case has \"second\"");
        expect_refusal(commands[i], "--variant first,reference",
                       "\"reference\" does not run on cpu");
    }
    expect_refusal("run " BOTH, "--variant reference --device reference,cpu", "runs on cpu");
    const char *const planners[] = {"list", "generate --out cases", "submit --shards 2 --dry-run"};
    for (size_t i = 0; i < LENGTH(planners); i++)
        expect_refusal(planners[i],
                       "--suite countdown.ini --plugin '" COUNTDOWN "' --plugin '" EXTENSION
                       "' --variant first,second --case countdown",
                       "no selected case has \"second\"");
    expect_refusal("list --variants", "--variant fused,bufered", "did you mean \"buffered\"");
    expect_refusal("list --parameters", "--case absent", "--case needs --suite");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(commands_on_stored_results_refuse_each_name, start_afresh),
        cmocka_unit_test_setup(a_name_need_be_on_one_side_only_and_in_any_case, start_afresh),
        cmocka_unit_test_setup(commands_that_measure_refuse_a_name_that_would_not_run,
                               start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
