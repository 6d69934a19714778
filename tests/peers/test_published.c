/* A copy of the published run is opened, so that a fault cannot harm the original. */
#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

#define PUBLISHED "'" PROJECT "/results/published/h100.db'"

static void reading_leaves_it_as_it_is(void **state) {
    (void)state;
    shell(0, "mkdir -p results && cp " PUBLISHED " " TEST_DATABASE);
    const char *shown = shell(0, "$gpubench show");
    assert_contains(shown, "H100");
    assert_contains(shell(0, "$gpubench show drawn"), "flash_kmeans_f16");
    assert_contains(shell(0, "$gpubench show chosen --stages"), "histogram");
    shell(0, "$gpubench export --format json");
    shell(0, "$gpubench plot --kind convergence --case 'lm/input=intel*'");
    shell(0, "cmp " PUBLISHED " " TEST_DATABASE);

    assert_string_equal(query("SELECT label, state, failed FROM run_summaries ORDER BY id"),
                        "drawn finished 0; chosen finished 0");
    assert_string_equal(query("SELECT count(host) + count(working_directory) FROM runs"), "0");
    assert_string_equal(
        query(
            "SELECT count(*) FROM measurements WHERE input_path GLOB '*/*' OR plugins GLOB '*/*'"),
        "0");
}

static void the_manual_has_its_figures(void **state) {
    (void)state;
    shell(0,
          "cd '" PROJECT "' && for page in README.md docs/performance.md; do "
          "grep -q '<!-- table_' $page && scripts/figures $page | diff - $page >&2 || exit; done");
}

/* It works on a copy of the project, which a fault could harm. */
static void a_run_with_gaps_is_not_published(void **state) {
    (void)state;
    shell(0, "mkdir -p copy/results && cd '" PROJECT "' && cp -r scripts \"$OLDPWD/copy\" && "
             "cp results/*.sql \"$OLDPWD/copy/results\"");
    shell(0,
          "cp " PUBLISHED " gaps.db && sqlite3 gaps.db \"UPDATE measurements SET status = "
          "iif(variant = 'cub', 'unsupported', 'crashed'), median_ns = NULL, median_low_ns = "
          "NULL, median_high_ns = NULL, iteration_ns = NULL WHERE variant IN ('levels', 'cub')\"");
    shell(2, "GPUBENCH_BUILD=${gpubench%/*} copy/scripts/publish gaps.db");
    assert_contains(shell_errors(), "/depth=12/split=histogram: crashed");
    assert_contains(shell_errors(), "CUB has no result");
    shell(1, "test -e copy/results/published");
    assert_string_equal(shell(0,
                              "sqlite3 -init copy/results/figures.sql -batch -readonly " PUBLISHED
                              " 'SELECT * FROM flaws'"),
                        "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_leaves_it_as_it_is),
        cmocka_unit_test(the_manual_has_its_figures),
        cmocka_unit_test(a_run_with_gaps_is_not_published),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
