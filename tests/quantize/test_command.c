/* Quantizing through the program: what a run records, and what it says about bad input. */
#include <math.h>

#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

static void expect_refusal(const char *options, const char *cause) {
    gpubench_run(2, text_of("--suite quantize --size smoke --device cpu %s", options));
    assert_contains(shell_errors(), cause);
}

static void bad_parameters_are_named(void **state) {
    (void)state;
    expect_refusal("--set bins=4", "bins must be from 5 to 65536, not 4");
    expect_refusal("--set bins=257 --set code_bits=8", "code_bits = 8 is too small for 257 bins");
    expect_refusal("--set threshold=-1", "threshold must be auto or a number from 0");
    expect_refusal("--set threshold=nan", "threshold must be auto or a number from 0");
    expect_refusal("--set threshold=1 --set threshold_fraction=0.9", "not both");
}

static void bad_files_are_named(void **state) {
    (void)state;
    const float values[] = {1, 2, NAN};
    scratch_bytes("nan.f32", values, sizeof values);
    expect_refusal("--input nan.f32", "nan.f32: row 2, column 0 (counting from 0) holds nan");
    scratch_bytes("cut.f32", values, 7);
    expect_refusal("--input cut.f32", "cut.f32: the file is truncated");
}

static void every_stage_and_training_iteration_is_timed(void **state) {
    (void)state;
    gpubench_run(0, "--suite quantize --size smoke --case '*lloyd*' --set iterations=3 "
                    "--device cpu --variant table --repeat 2");
    assert_string_equal(query("SELECT DISTINCT iteration, stage FROM datapoints JOIN latest "
                              "USING (measurement_id) ORDER BY start_ns"),
                        "0 threshold; 0 train; 1 train; 2 train; 2 quantize; 2 dequantize");
}

static void a_table_is_quantized_row_after_row(void **state) {
    (void)state;
    scratch_text("table.csv", "a,b,label\n-9,-5,1\n-1.5,-1,1\n1.5,5,2\n9,10,2\n");
    gpubench_run(0, "--suite quantize --input table.csv --set ignore=label --set threshold=1 "
                    "--set bins=8 --device cpu --variant table --check-only --dump out");
    assert_contains(shell(0, "find out -name codes.npy | xargs tail -c 8 | od -An -tu1 | xargs"),
                    "1 2 2 3 4 5 6 7");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_parameters_are_named),
        cmocka_unit_test(bad_files_are_named),
        cmocka_unit_test(every_stage_and_training_iteration_is_timed),
        cmocka_unit_test(a_table_is_quantized_row_after_row),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
