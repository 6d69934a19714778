#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

#define MEASURE "GPUBENCH_DATA= GPUBENCH_BUILD=${gpubench%/*} '" PROJECT "/scripts/measure' "

static void it_measures_what_it_can_and_names_the_rest(void **state) {
    (void)state;
    shell(0, MEASURE "--size smoke --device cpu out quantize forest lm variants");
    assert_contains(shell_errors(), "skipped: bundle adjustment");
    shell(0, "mkdir -p results && cp out/measured.db " TEST_DATABASE);
    assert_string_equal(query("SELECT DISTINCT label, variant, device, status FROM results"),
                        "forest levels cpu ok; variants fused cpu ok; variants pruned cpu ok; "
                        "variants buffered cpu ok");
    shell(2, MEASURE "out");
    assert_contains(shell_errors(), "is there already");
    shell(2, MEASURE "other kmean");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_measures_what_it_can_and_names_the_rest),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
