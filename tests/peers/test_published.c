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
    assert_contains(shown, "imported from Flash-KMeans");
    assert_contains(shell(0, "$gpubench show scaling --stages"), "histogram");
    shell(0, "$gpubench export --format json && $gpubench plot --kind convergence --case 'lm/*'");
    shell(0, "cmp " PUBLISHED " " TEST_DATABASE);

    assert_string_equal(query("SELECT label, state, failed FROM run_summaries ORDER BY id"),
                        "scaling finished 0; published finished 0");
    assert_string_equal(query("SELECT count(host) + count(working_directory) FROM runs"), "0");
    assert_string_equal(
        query(
            "SELECT count(*) FROM measurements WHERE input_path GLOB '*/*' OR plugins GLOB '*/*'"),
        "0");
}

static void the_manual_has_its_figures(void **state) {
    (void)state;
    shell(0,
          "'" PROJECT "/scripts/figures' >page && diff page '" PROJECT "/docs/performance.md' >&2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_leaves_it_as_it_is),
        cmocka_unit_test(the_manual_has_its_figures),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
