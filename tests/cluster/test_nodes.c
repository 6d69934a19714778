#include "gate/support.h"

static void the_slow_node_and_the_one_with_other_bits_stand_out(void **state) {
    (void)state;
    const double times[] = {1.3e6, 1e6, 1.001e6, 1.002e6, 1.003e6};
    for (size_t i = 0; i < LENGTH(times); i++) {
        gpubench_run(0, text_of(COUNT "--processes 4 --label n%zu", i + 1));
        set_times(times[i]);
    }
    assert_string_equal(results(0, "compare n2 n3 n4 --strict", "verdict,is_ordinary"),
                        "passed false; passed true; passed false");
    assert_string_equal(results(1, "compare n1 n2 n3 n4 n5", "verdict,ratio"),
                        "failed 1.3; passed 0.998; passed 0.999; passed 1.0; passed 1.0");
    query("UPDATE measurements SET digest = 'other' WHERE run_id = 3");
    assert_string_equal(results(1, "compare n2 n3 n4", "label,differing_digests"),
                        "n2 0; n3 1; n4 0");
    assert_contains(gpubench(1, "compare n2 n3 n4"), "countdown, first on cpu: other bits");
    query("UPDATE measurements SET status = 'crashed', digest = NULL, median_ns = NULL, "
          "median_low_ns = NULL, median_high_ns = NULL, iteration_ns = NULL WHERE run_id > 3");
    assert_string_equal(results(1, "compare n4 n2 n5", "verdict"), "failed; passed; failed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_slow_node_and_the_one_with_other_bits_stand_out, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
