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

static void each_case_names_its_own_suite(void **state) {
    (void)state;
    scratch_text("mine.ini", "[reduce]\nrows = 7\n");
    const char *suites = "$gpubench list --suite %s --format csv | cut -d, -f1 | uniq | xargs";
    assert_string_equal(shell(0, text_of(suites, "lm,mine.ini,forest")),
                        "suite lm mine.ini forest\n");
    assert_contains(shell(0, text_of(suites, "all")), " forest kmeans ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_suite_narrows_the_variants_and_parameters),
        cmocka_unit_test(each_case_names_its_own_suite),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
