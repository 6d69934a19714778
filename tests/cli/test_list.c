#include <string.h>

#include "support/shell.h"
#include "support/test.h"

static void a_suite_narrows_the_variants_and_parameters(void **state) {
    (void)state;
    assert_contains(shell(0, "$gpubench list --variants"), "levels");
    const char *variants = shell(0, "$gpubench list --suite kmeans,lm --variants");
    assert_contains(variants, "three_stage");
    assert_contains(variants, "recomputed");
    assert_null(strstr(variants, "levels"));
    assert_null(strstr(shell(0, "$gpubench list --suite forest --parameters"), "kmeans"));
    shell(2, "$gpubench list --suite nonsense --parameters");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_suite_narrows_the_variants_and_parameters),

    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
