/* Two files that nvbench has written. */
#include "gate/support.h"

static void real_files_import_and_pair_up(void **state) {
    (void)state;
    static const char *const files[] = {"results/nvbench_ref.json.gz",
                                        "results/nvbench_cmp.json.gz"};
    for (size_t i = 0; i < LENGTH(files); i++) {
        gpubench(0, text_of("import '%s'", public_data(files[i])));
        assert_string_equal(
            query("SELECT count(*), sum(status = 'crashed'), count(DISTINCT device) FROM latest"),
            "126 0 2");
    }
    assert_string_equal(query("SELECT count(DISTINCT case_id) FROM results"), "63");
}

int main(void) {
    if (!public_data(""))
        return skip_all("GPUBENCH_DATA does not name a folder with the public results");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(real_files_import_and_pair_up, start_afresh)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
