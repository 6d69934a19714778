/* Other people's data, found through GPUBENCH_DATA, against scikit-learn's inertia in f64. */
#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

static void expect_inertia(const char *file, const char *options, double inertia) {
    gpubench_run(0, text_of("--suite kmeans --device all --variant fused,buffered --check-only "
                            "--input '%s' %s",
                            public_data(file), options));
    assert_string_equal(
        query(text_of("SELECT count(*) >= 3, count(DISTINCT digest), min(status = 'ok'), "
                      "min(coalesce(abs(value / %.17g - 1) < 1e-7, 0)) FROM latest l LEFT JOIN "
                      "metrics m ON m.measurement_id = l.measurement_id AND name = 'inertia' AND "
                      "iteration IS NULL",
                      inertia)),
        "1 1 1 1");
}

static void s1_has_its_inertia_on_every_device(void **state) {
    (void)state;
    expect_inertia("tables/s1.data.gz", "--set k=15", 2.5431099789e13);
}

static void digits_has_its_inertia_on_every_device(void **state) {
    (void)state;
    expect_inertia("tables/digits.csv.gz", "--set k=10 --set ignore=last", 1.1678593840e6);
}

int main(void) {
    if (!public_data(""))
        return skip_all("GPUBENCH_DATA does not name a folder of public data");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(s1_has_its_inertia_on_every_device),
        cmocka_unit_test(digits_has_its_inertia_on_every_device),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
