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

static void the_filter_settles_most_of_mnist(void **state) {
    (void)state;
    /* PoCL runs the filter unoptimised, and would take half a minute over all rows. */
    shell(0, text_of("gzip -dc '%s' | awk 'NR %% 10 == 1' >mnist.csv",
                     public_data("tables/mnist_5k.csv.gz")));
    gpubench_run(0, "--suite kmeans --device all --variant fused --check-only --input mnist.csv "
                    "--set k=20 --set iterations=2 --set ignore=last --set shape=gpu "
                    "--set method=filtered");
    assert_string_equal(query("SELECT count(DISTINCT digest), min(status = 'ok') FROM latest"),
                        "1 1");
    assert_string_equal(query("SELECT min(value) > 0, max(value) < 0.1 FROM latest JOIN metrics "
                              "USING (measurement_id) WHERE name = 'rechecked'"),
                        "1 1");
}

int main(void) {
    if (!public_data(""))
        return skip_all("GPUBENCH_DATA does not name a folder of public data");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(s1_has_its_inertia_on_every_device),
        cmocka_unit_test(digits_has_its_inertia_on_every_device),
        cmocka_unit_test(the_filter_settles_most_of_mnist),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
