/* Accuracy on public tables, against scikit-learn 1.2's mean over five seeds with 100 trees of
 * depth 20. The other tests hold the cpu device to the reference, which would take minutes here. */
#include "cases.h"

static void expect_accuracy(const char *file, const char *label, double expected) {
    gb_device_info info;
    assert_true(find_cpu(GB_ISA_AVX2, &info) || find_cpu(GB_ISA_PLAIN, &info));
    forest_case *grown = read_case(text_of("label=%s", label), public_data(file));
    double mean = 0;
    for (int seed = 1; seed <= 5; seed++) {
        gb_device *device = open_device(&info);
        gb_set_int(&grown->problem.params, "seed", seed);
        run_variant(grown, device, "");
        mean += metric_of(grown, "accuracy") / 5;
        gb_device_close(device);
    }
    if (!(fabs(mean - expected) <= 0.01))
        fail_msg("%s: the accuracy is %.4f, not near %.3f", file, mean, expected);
    free_case(grown);
}

static void accuracy_is_within_a_point_of_scikit_learns(void **state) {
    (void)state;
    expect_accuracy("tables/letter-recognition.data", "first", 0.960);
    expect_accuracy("tables/digits.csv.gz", "last", 0.979);
    expect_accuracy("tables/mnist_5k.csv.gz", "784", 0.952);
    expect_accuracy("tables/winequality-red.csv", "quality", 0.669);
}

static void both_copies_of_iris_have_their_shape(void **state) {
    (void)state;
    static const char *const files[] = {"tables/iris-uci.csv", "tables/iris-sklearn.csv"};
    for (size_t i = 0; i < LENGTH(files); i++) {
        forest_case *grown = solve(read_case("trees=10", public_data(files[i])));
        assert_int_equal(gb_int(&grown->problem.params, "n"), 150);
        assert_int_equal(gb_int(&grown->problem.params, "d"), 4);
        assert_int_equal(gb_int(&grown->problem.params, "classes"), 3);
        assert_true(metric_of(grown, "accuracy") >= 0.9);
        free_case(grown);
    }
}

int main(void) {
    if (!public_data(""))
        return skip_all("GPUBENCH_DATA does not name a folder with the public tables");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accuracy_is_within_a_point_of_scikit_learns),
        cmocka_unit_test(both_copies_of_iris_have_their_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
