/* A vorticity field from the test data of NCAR's SPERR, against NumPy's errors in f64. */
#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

static void run_on(const char *file, const char *options) {
    gpubench_run(0, text_of("--suite quantize --input '%s' --device all --variant table "
                            "--check-only %s",
                            public_data(file), options));
}

static void the_vorticity_field_has_its_errors_on_every_device(void **state) {
    (void)state;
    static const struct {
        const char *method;
        int bins;
        double mse;
    } known[] = {{"uniform", 256, 2.368471e-11},
                 {"log", 256, 2.203472e-11},
                 {"log", 16, 6.7381e-11},
                 {"lloyd", 16, 5.3136e-11},
                 {"lloyd", 256, 2.202432e-11}};
    for (size_t i = 0; i < LENGTH(known); i++) {
        run_on("fields/vorticity-512x512.f32",
               text_of("--set method=%s --set bins=%d", known[i].method, known[i].bins));
        assert_string_equal(
            query(text_of("SELECT count(DISTINCT digest), max(abs(value / %g - 1)) < 1e-4 FROM "
                          "latest JOIN metrics USING (measurement_id) WHERE name = 'mse'",
                          known[i].mse)),
            "1 1");
    }
    assert_string_equal(query("SELECT DISTINCT iterations FROM latest"), "526");
}

static void an_array_of_three_dimensions_is_quantized(void **state) {
    (void)state;
    run_on("matrices/data_float64_2x3x4_corder.npy", "");
    assert_contains(shell_errors(), "24 rows");
}

int main(void) {
    if (!public_data(""))
        return skip_all("GPUBENCH_DATA does not name a folder with the vorticity field");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_vorticity_field_has_its_errors_on_every_device),
        cmocka_unit_test(an_array_of_three_dimensions_is_quantized),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
