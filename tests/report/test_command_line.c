/* What all commands share, tried on those that only read. */
#include <string.h>

#include "report/sample_database.h"
#include "support/shell.h"
#include "support/test.h"

static void help_and_version_go_to_stdout(void **state) {
    (void)state;
    assert_contains(shell(0, "$gpubench --help"), "  plot ");
    assert_contains(shell(0, "$gpubench show --help"), "--datapoints");
    assert_contains(shell(0, "$gpubench --help plot"), "--out=DIR");
    assert_string_equal(shell_errors(), "");
    assert_contains(shell(0, "$gpubench --version"), "gpubench ");
}

static void each_commands_example_has_only_its_options(void **state) {
    (void)state;
    shell(0, "set -ef; for name in $($gpubench --help | sed -n '/^Commands/,/^$/s/^  \\([a-z]*\\) "
             ".*/\\1/p'); do "
             "example=$($gpubench $name --help | sed -n '/^Example:/{n;s/^  gpubench //p}'); "
             "test \"${example%% *}\" = $name; $gpubench $example --version; done >versions; "
             "test $(wc -l <versions) -ge 20");
}

static void options_may_precede_the_command(void **state) {
    (void)state;
    shell(0, "cp results/gpubench.db plot");
    const char *csv = shell(0, "$gpubench --db plot --diffs --variant atomic --format=csv show 1");
    assert_contains(csv, "first_mismatch");
    assert_int_equal(count_of(csv, "\"atomic\""), count_of(csv, "\n") - 1);
}

static void the_option_outranks_the_variable(void **state) {
    (void)state;
    shell(2, "GPUBENCH_DB=a.db $gpubench runs");
    assert_contains(shell_errors(), " a.db");
    shell(2, "GPUBENCH_DB=a.db $gpubench --db b.db runs --db c.db");
    assert_contains(shell_errors(), " c.db");
}

static void bad_usage_gets_one_message(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"$gpubench", "no command given"},
        {"$gpubench shwo", "did you mean \"show\""},
        {"$gpubench show --stagse", "did you mean \"--stages\""},
        {"$gpubench --fromat=csv runs", "did you mean \"--format\""},
        {"$gpubench runs --format jsn", "did you mean \"json\""},
        {"$gpubench runs --db", "--db: missing argument"},
        {"$gpubench runs --db ''", "--db needs a file name"},
        {"$gpubench --stages runs", "unknown option \"--stages\""},
        {"$gpubench show 1 2", "unexpected argument \"2\""},
        {"$gpubench show ful", "did you mean \"full\""},
        {"$gpubench show 1 --variant fused,bufered", "did you mean \"buffered\""},
        {"$gpubench show 1 --device cuda:1", "unknown device \"cuda:1\""},
        {"$gpubench show 1 --case k=4", "run 1: no result matches --case k=4"},
        {"$gpubench show 1 --stages --diffs --format csv", "CSV holds one table"},
        {"$gpubench plot --image pgn", "did you mean \"png\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_string_equal(shell(2, cases[i][0]), "");
        assert_contains(shell_errors(), cases[i][1]);
        assert_memory_equal(shell_errors(), "gpubench: ", strlen("gpubench: "));
        assert_int_equal(count_of(shell_errors(), "\n"), 1);
    }
}

static void a_failed_write_is_a_failure(void **state) {
    (void)state;
    shell(3, "$gpubench runs >/dev/full");
    assert_contains(shell_errors(), "cannot write the output");
    shell(3, "$gpubench show 1 --datapoints >/dev/full");
    assert_contains(shell_errors(), "cannot write the output");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_commands_example_has_only_its_options),
        cmocka_unit_test(help_and_version_go_to_stdout),
        cmocka_unit_test(options_may_precede_the_command),
        cmocka_unit_test(the_option_outranks_the_variable),
        cmocka_unit_test(bad_usage_gets_one_message),
        cmocka_unit_test(a_failed_write_is_a_failure),
    };
    return cmocka_run_group_tests(tests, make_sample_database, NULL);
}
