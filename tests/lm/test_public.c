/* BAL's scenes against Ceres's costs, and the community's pose graphs against SciPy's. */
#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

static void expect_metric(const char *name, double expected, double allowed) {
    assert_string_equal(
        query(text_of("SELECT DISTINCT iif(abs(value - %.17g) <= %.17g, 'near', value) FROM latest "
                      "JOIN metrics USING (measurement_id) WHERE name = '%s' AND iteration IS NULL",
                      expected, allowed, name)),
        "near");
}

static void files_start_and_end_at_their_known_costs(void **state) {
    (void)state;
    static const struct {
        const char *file, *options;
        double initial, converged, allowed;
    } known[] = {
        {"bal/dubrovnik-3-7-pre.txt", "--device cpu", 2.764220e3, 0, 1e-6},
        {"g2o/smallGrid3D.g2o", "--device cpu,reference", 5.7978999e4, 2.2907689e2, 1e-3},
        {"g2o/CSAIL.g2o", "--device cpu", 1.109321e6, 2.027756e1, 1e-4},
        /* Gauss-Newton from the file's start ends in a local minimum. */
        {"g2o/MIT.g2o", "--device cpu --set start=undamped", 2.2070908e9, 3.8533175e2, 1e-2},
        {"g2o/input_INTEL.g2o", "--device cpu", 2.5748605e6, 1.0791512e2, 1e-3},
#ifndef __SANITIZE_ADDRESS__ /* under which these take minutes */
        {"bal/problem-49-7776-pre.txt.bz2", "--device cpu --set iterations=10", 8.509124607e5,
         1.334425e4, 13.3},
        {"g2o/intel.g2o", "--device cpu", 2.7586787e2, 2.2502348e1, 1e-4},
        {"g2o/M3500.g2o", "--device cpu", 1.2833338e6, 6.8956475e1, 1e-3},
        {"g2o/sphere2500.g2o", "--device cpu", 1.2739054e6, 3.6357483e2, 1e-3},
        {"g2o/parking-garage.g2o", "--device cpu", 8.3600091e3, 6.1934529e-1, 1e-5},
#endif
    };
    for (size_t i = 0; i < LENGTH(known); i++) {
        gpubench_run(0, text_of("--suite lm --variant stored --check-only --input '%s' %s",
                                public_data(known[i].file), known[i].options));
        expect_metric("initial_cost", known[i].initial, 2e-7 * known[i].initial);
        expect_metric("cost", known[i].converged, known[i].allowed);
    }
}

int main(void) {
    if (!public_data(""))
        return skip_all("GPUBENCH_DATA does not name a folder with the BAL and g2o files");
    const struct CMUnitTest tests[] = {cmocka_unit_test(files_start_and_end_at_their_known_costs)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
