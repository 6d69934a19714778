/* The variant against the reference, level by level. The argument names an instruction set, a shape
 * on PoCL or a GPU's API. */
#include <float.h>
#include <omp.h>

#include <gpubench/random.h>

#include "cases.h"
#include "support/remembering.h"

static const char *const splits[] = {"histogram", "random"};
static gb_device_info info;
static gb_device *device;
static const char *shape = "shape=auto";

/* Changes a generated row, whose class is at row[d]. */
typedef void row_change(float *row, int64_t d, int64_t index);

static forest_case *solve_changed(const char *params, row_change *change) {
    forest_case *grown = new_case(params, NULL);
    const gb_array *table = &grown->problem.inputs[0].array;
    for (int64_t i = 0; change && i < table->rows; i++)
        change(gb_array_rows(table, i, 1).data, table->cols - 1, i);
    return solve(grown);
}

static void check_both_splits(const char *params, row_change *change) {
    for (size_t i = 0; i < LENGTH(splits); i++) {
        forest_case *grown = solve_changed(text_of("%s split=%s", params, splits[i]), change);
        assert_int_equal(run_variant(grown, device, shape), 1);
        free_case(grown);
    }
}

static int pick(int round, int part, int choices) {
    return (int)gb_uniform_below((gb_draw){.seed = 4, .index = round, .part = part}, choices);
}

static void any_parameters_give_the_same_forest(void **state) {
    (void)state;
    for (int round = 0; round < 12; round++)
        check_both_splits(
            text_of("n=%d d=%d classes=%d trees=%d depth=%d bins=%d samples_per_feature=%d "
                    "max_features=%d min_leaf=%d holdout=%d bootstrap=%s seed=%d",
                    2 + pick(round, 0, 900), 1 + pick(round, 1, 20), 2 + pick(round, 2, 20),
                    1 + pick(round, 3, 9), 1 + pick(round, 4, 9), 2 + pick(round, 5, 255),
                    1 + pick(round, 6, 40), pick(round, 7, 5),
                    round % 3 ? 1 : 2 + pick(round, 8, 40), 2 * pick(round, 9, 4),
                    round % 4 ? "true" : "false", round),
            NULL);
}

static void the_smallest_and_the_widest_cases_work(void **state) {
    (void)state;
    check_both_splits("n=1 d=1 classes=1 trees=2", NULL);
    check_both_splits("n=500 d=3 classes=1 trees=2", NULL);
    check_both_splits("n=2500 d=4 classes=1000 trees=1 depth=6", NULL);
    check_both_splits("n=200 d=784 trees=1 depth=4 seed=9007199254740993", NULL);
    check_both_splits("n=400 d=2 trees=1 depth=4 samples_per_feature=255 bins=2", NULL);
}

static void no_member_is_lost_at_the_end_of_a_small_node_or_a_tile(void **state) {
    (void)state;
    static const int counts[] = {32, 33, 64, 65, 256, 257, 1023, 1024, 1025};
    for (size_t i = 0; i < LENGTH(counts); i++)
        check_both_splits(text_of("n=%d d=2 trees=1 depth=2 holdout=0 bootstrap=false", counts[i]),
                          NULL);
}

static void make_constant(float *row, int64_t d, int64_t index) {
    for (int64_t f = 0; f < d; f++)
        row[f] = f % 2 ? 3 : index % 2 ? 0.0F : -0.0F;
}

/* Most features are constant or become so, with many ties, and some have one heavy value. */
static void make_sparse(float *row, int64_t d, int64_t index) {
    (void)index;
    for (int64_t f = 0; f < d; f++)
        row[f] = f % 8 == 0 ? (float)(row[f] > 2)
                 : f == 2   ? fmin(row[f], -2.0F)
                 : f == 4   ? fmax(row[f], 2.0F)
                            : 0;
}

static void make_extreme(float *row, int64_t d, int64_t index) {
    static const float values[] = {-FLT_MAX, -FLT_TRUE_MIN,   -0.0F,  0, FLT_TRUE_MIN,
                                   1,        1 + FLT_EPSILON, FLT_MAX};
    for (int64_t f = 0; f < d; f++)
        row[f] = values[pick((int)index, (int)f, f ? (int)LENGTH(values) : 5) % (f == 1 ? 4 : 8)];
}

static void constant_sparse_and_extreme_features_work(void **state) {
    (void)state;
    check_both_splits("n=3000 d=5 classes=11 trees=2", make_constant);
    check_both_splits("n=1500 d=40 classes=3 trees=2 depth=7 max_features=3 bins=8", make_sparse);
    check_both_splits("n=600 d=3 classes=3 trees=2 depth=9", make_extreme);
}

/* Any share of rows has one of a few values, at either end or side by side. */
static void make_repetitive(float *row, int64_t d, int64_t index) {
    for (int64_t f = 0; f < d; f++) {
        float step = 0.25F * (float)(1 + f % 4);
        if (pick((int)index, (int)f, (int)d + 1) <= f)
            row[f] = f % 5 == 0 ? 0 : f % 5 == 1 ? 99 : step * roundf(row[f] / step);
    }
}

static void frequent_values_get_the_same_edges(void **state) {
    (void)state;
    static const int bins[] = {2, 3, 5, 16, 37, 256};
    for (size_t i = 0; i < LENGTH(bins); i++) {
        forest_case *grown = solve_changed(
            text_of("n=900 d=24 trees=2 depth=8 max_features=2 bins=%d", bins[i]), make_repetitive);
        run_variant(grown, device, shape);
        free_case(grown);
    }
}

/* The first feature's keys share their upper half, and the second's range overflows. */
static void doubles_keep_all_their_bits(void **state) {
    (void)state;
    for (size_t i = 0; i < LENGTH(splits); i++) {
        forest_case *grown =
            new_case(text_of("n=1500 d=4 trees=3 depth=9 type=f64 split=%s", splits[i]), NULL);
        const gb_array *table = &grown->problem.inputs[0].array;
        for (int64_t index = 0; index < table->rows; index++) {
            double *row = gb_array_rows(table, index, 1).data;
            row[0] = 1.5 + 1e-12 * row[0];
            row[1] = index % 3 ? row[1] : copysign(DBL_MAX, row[1]);
        }
        run_variant(solve(grown), device, shape);
        free_case(grown);
    }
}

/* Edges come from a sample, and squared counts pass 32 bits. */
static void many_rows_work(void **state) {
    (void)state;
    check_both_splits("n=170003 d=2 classes=2 trees=1 depth=2", NULL);
}

static void a_level_may_have_more_than_1024_nodes(void **state) {
    (void)state;
    forest_case *grown = solve(new_case("n=400 d=2 trees=40 depth=8", NULL));
    assert_true(answer_at(grown, FOREST_LEVELS, 7, 0) > 1024);
    run_variant(grown, device, shape);
    free_case(grown);
}

/* Classes take turns along a line, so that a split peels off a single row. */
static void make_comb(float *row, int64_t d, int64_t index) {
    row[0] = (float)index;
    row[d] = (float)(index % 2);
}

static void a_tree_reaches_the_greatest_depth(void **state) {
    (void)state;
    forest_case *grown =
        solve_changed("n=99 d=1 classes=2 trees=1 depth=63 holdout=0 bootstrap=false", make_comb);
    assert_int_equal(grown->iterations, 63);
    run_variant(grown, device, shape);
    free_case(grown);
}

static void batches_and_threads_do_not_change_the_forest(void **state) {
    (void)state;
    int threads = omp_get_max_threads();
    for (size_t i = 0; i < LENGTH(splits); i++) {
        forest_case *grown =
            solve(new_case(text_of("n=500 d=4 trees=7 depth=40 split=%s", splits[i]), NULL));
        omp_set_num_threads(5);
        assert_in_range(run_variant(grown, device, text_of("%s device_memory=200KiB", shape)), 2,
                        4);
        omp_set_num_threads(1);
        assert_int_equal(run_variant(grown, device, text_of("%s device_memory=80KiB", shape)), 7);
        free_case(grown);
    }
    omp_set_num_threads(threads);
}

static bool find_device(const char *name) {
    if (strstr(name, "gpu"))
        shape = "shape=gpu";
    if (strstr(name, "nvidia"))
        return find_nvidia(strchr(name, '_') + 1, &info);
    gb_isa isa = strstr(name, "512")   ? GB_ISA_AVX512
                 : strstr(name, "avx") ? GB_ISA_AVX2
                                       : GB_ISA_PLAIN;
    return strstr(name, "pocl") ? find_pocl(&info) : find_cpu(isa, &info);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_parameters_give_the_same_forest),
        cmocka_unit_test(the_smallest_and_the_widest_cases_work),
        cmocka_unit_test(no_member_is_lost_at_the_end_of_a_small_node_or_a_tile),
        cmocka_unit_test(constant_sparse_and_extreme_features_work),
        cmocka_unit_test(frequent_values_get_the_same_edges),
        cmocka_unit_test(doubles_keep_all_their_bits),
        cmocka_unit_test(many_rows_work),
        cmocka_unit_test(a_level_may_have_more_than_1024_nodes),
        cmocka_unit_test(a_tree_reaches_the_greatest_depth),
        cmocka_unit_test(batches_and_threads_do_not_change_the_forest),
    };
    if (!find_device(argc > 1 ? argv[1] : "plain"))
        return skip_all(text_of("this machine has no %s", argv[1]));
    device = open_remembering_device(&info);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gb_device_close(device);
    return failures;
}
