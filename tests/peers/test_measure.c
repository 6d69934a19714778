#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

#define MEASURE "GPUBENCH_DATA= GPUBENCH_BUILD=${gpubench%/*} '" PROJECT "/scripts/measure' "

static void it_measures_what_it_can_and_names_the_rest(void **state) {
    (void)state;
    shell(0, MEASURE "--size smoke --device cpu out quantize lm scaling");
    assert_contains(shell_errors(), "skipped: bundle adjustment");
    shell(0, "mkdir -p results && cp out/measured.db " TEST_DATABASE);
    assert_string_equal(query("SELECT label, variant, device, status FROM results"),
                        "quantize-cpu table cpu ok; lm stored cpu ok; lm stored cpu ok; scaling "
                        "fused cpu ok; scaling fused cpu ok");
    shell(2, MEASURE "out");
    assert_contains(shell_errors(), "is there already");
    shell(2, MEASURE "other kmean");
}

static void a_sum_is_held_to_the_probe_before_it(void **state) {
    (void)state;
    shell(0, MEASURE "--size smoke --device cpu sums ceilings reduce");
    shell(0, "sqlite3 sums/measured.db \"UPDATE runs SET label = 'published';"
             "UPDATE measurements SET least_bytes = 1e9, median_ns = CASE "
             "WHEN variant = 'exact' THEN 4e7 WHEN seed = 2 THEN 3e7 ELSE 1e7 END\"");
    assert_string_equal(shell(0, "sqlite3 -init '" PROJECT "/results/figures.sql' -batch "
                                 "sums/measured.db 'SELECT \"Of that\" FROM table_cpusums'"),
                        "75.0% **missed**\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_measures_what_it_can_and_names_the_rest),
        cmocka_unit_test(a_sum_is_held_to_the_probe_before_it),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
