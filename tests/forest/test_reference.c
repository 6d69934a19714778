/* The reference against trees that are worked out by hand or by trying every split. */
#include <float.h>
#include <stdlib.h>

#include "base/text.h"
#include "cases.h"
#include "reference/forest_parts.h"

#define ONE_PLAIN_TREE "trees=1 bootstrap=false holdout=0 max_features=9 "

static const char *row_text(const forest_case *grown, int output, int64_t count) {
    char text[512] = "";
    for (int64_t i = 0; i < count; i++)
        gb_append_text(text, sizeof text, "%s%g", i ? " " : "", answer_at(grown, output, 0, i));
    return text_of("%s", text);
}

static void expect_tree(const char *params, const float *table, const char *features,
                        const char *splits, const char *sizes) {
    forest_case *grown = solve(new_case(text_of(ONE_PLAIN_TREE "%s", params), table));
    int64_t nodes = (int64_t)metric_of(grown, "nodes");
    assert_string_equal(row_text(grown, FOREST_FEATURES, nodes), features);
    assert_string_equal(row_text(grown, FOREST_THRESHOLDS, nodes), splits);
    assert_string_equal(row_text(grown, FOREST_SIZES, nodes), sizes);
    free_case(grown);
}

static void a_perfect_split_is_kept_and_ties_go_low(void **state) {
    (void)state;
    const float twins[] = {7, 1, 1, 0, 7, 2, 2, 0, 7, 5, 5, 1};
    expect_tree("n=3 d=3 classes=2", twins, "1 -1 -1", "3.5 0 0", "3 2 1");
    const float mirrored[] = {1, 0, 2, 1, 3, 1, 4, 0};
    expect_tree("n=4 d=1 classes=2 depth=1", mirrored, "0 -1 -1", "1.5 0 0", "4 1 3");
    expect_tree("n=4 d=1 classes=2 min_leaf=2", mirrored, "0 -1 -1", "2.5 0 0", "4 2 2");
    expect_tree("n=4 d=1 classes=2 min_leaf=3", mirrored, "-1", "0", "4");
}

static void a_split_that_gains_nothing_opens_the_way(void **state) {
    (void)state;
    const float parity[] = {0, 0, 0, 0, 1, 1, 1, 0, 1, 1, 1, 0};
    expect_tree("n=4 d=2 classes=2", parity, "0 1 1 -1 -1 -1 -1", "0.5 0.5 0.5 0 0 0 0",
                "4 2 2 1 1 1 1");
}

static void neighbouring_and_extreme_values_are_separated(void **state) {
    (void)state;
    const float pairs[][2] = {
        {-FLT_MAX, FLT_MAX}, {1 + FLT_EPSILON, 1 + 2 * FLT_EPSILON}, {-FLT_TRUE_MIN, -0.0F}};
    for (size_t i = 0; i < 2 * LENGTH(pairs); i++) {
        const float table[] = {pairs[i / 2][0], 0, pairs[i / 2][1], 1};
        forest_case *grown = solve(new_case(
            text_of(ONE_PLAIN_TREE "n=2 d=1 classes=2 split=%s", i % 2 ? "random" : "histogram"),
            table));
        assert_string_equal(row_text(grown, FOREST_SIZES, 3), "2 1 1");
        double threshold = answer_at(grown, FOREST_THRESHOLDS, 0, 0);
        assert_true(table[0] <= threshold && threshold < table[2]);
        free_case(grown);
    }
}

static void edges_follow_quantiles(void **state) {
    (void)state;
    float table[2 * 100];
    for (size_t i = 0; i < 100; i++) {
        table[2 * i] = (float)(i * i);
        table[2 * i + 1] = (float)(i % 2);
    }
    /* Between 24 and 25 squared, 49 and 50 squared, and 74 and 75 squared. */
    expect_tree("n=100 d=1 classes=2 bins=4", table, "0 -1 0 -1 0 -1 -1",
                "600.5 0 2450.5 0 5550.5 0 0", "100 25 75 25 50 25 25");
}

/* Of 100 rows, 90 have one value. The other ten share the edges that it leaves, wherever it lies.
 */
static void a_frequent_value_takes_one_bin(void **state) {
    (void)state;
    static const struct {
        float frequent;
        const char *edges;
    } rows[] = {
        {0, "0.5 2.5 4.5 6.5 8.5"}, {11, "2.5 4.5 6.5 8.5 10.5"}, {5.5F, "3.5 5.25 5.75 8.5"}};
    for (size_t r = 0; r < LENGTH(rows); r++) {
        float table[2 * 100] = {0};
        for (size_t i = 0; i < 100; i++)
            table[2 * i] = i < 10 ? (float)(i + 1) : rows[r].frequent;
        thresholds edges;
        uint8_t binned[100];
        forest_bin(&(training){.table = table,
                               .training_rows = 100,
                               .d = 1,
                               .bins = 6,
                               .edges = &edges,
                               .binned = binned});
        char text[64] = "";
        for (int i = 0; i < edges.count; i++)
            gb_append_text(text, sizeof text, "%s%g", i ? " " : "", edges.values[i]);
        assert_string_equal(text, rows[r].edges);
    }
}

/* Row 4 meets a leaf with the classes 0, 1 and 1. Row 9 lies on the threshold, and 14 in a tie. */
static void leaves_vote_with_their_shares(void **state) {
    (void)state;
    const float table[] = {0, 0, 0, 1, 0, 1, 4, 2, 0, 1, 4, 2, 4, 2, 4,
                           2, 4, 2, 2, 2, 8, 2, 8, 0, 4, 2, 4, 2, 9, 0};
    forest_case *grown = solve(new_case("n=15 d=1 classes=3 trees=2 bootstrap=false", table));
    assert_string_equal(row_text(grown, FOREST_LEAF_CLASSES, 5), "0 1 2 0 2");
    assert_string_equal(row_text(grown, FOREST_LEAF_COUNTS, 6), "1 2 7 1 1 0");
    static const int predictions[] = {1, 1, 0};
    assert_memory_equal(grown->answer.arrays[FOREST_PREDICTIONS].data, predictions,
                        sizeof predictions);
    assert_true(metric_of(grown, "accuracy") == 2.0 / 3);
    free_case(grown);
}

/* The textbook's formula, for 3 classes. */
static double impurity(const gb_array *table, int64_t feature, double threshold) {
    double counts[2][3] = {{0}}, weighted = 0;
    for (int64_t row = 0; row < table->rows; row++)
        counts[gb_array_at(table, row, feature) > threshold]
              [(int)gb_array_at(table, row, table->cols - 1)]++;
    for (int side = 0; side < 2; side++) {
        double size = counts[side][0] + counts[side][1] + counts[side][2];
        for (int c = 0; c < 3 && size > 0; c++)
            weighted += counts[side][c] * (1 - counts[side][c] / size);
    }
    return weighted / (double)table->rows;
}

static void the_root_has_the_least_weighted_impurity(void **state) {
    (void)state;
    for (int seed = 0; seed < 20; seed++) {
        forest_case *grown = solve(
            new_case(text_of(ONE_PLAIN_TREE "n=90 d=4 classes=3 depth=1 seed=%d", seed), NULL));
        const gb_array *table = &grown->problem.inputs[0].array;
        double least = 1;
        for (int64_t i = 0; i < table->rows * 4; i++)
            least = fmin(least, impurity(table, i % 4, gb_array_at(table, i / 4, i % 4)));
        assert_true(impurity(table, (int64_t)answer_at(grown, FOREST_FEATURES, 0, 0),
                             answer_at(grown, FOREST_THRESHOLDS, 0, 0)) < least + 1e-12);
        free_case(grown);
    }
}

static void constant_features_do_not_use_up_draws(void **state) {
    (void)state;
    float table[2 * 41] = {0};
    table[41 + 17] = table[41 + 40] = 1;
    forest_case *grown =
        solve(new_case("n=2 d=40 classes=2 trees=30 bootstrap=false max_features=1", table));
    for (int tree = 0; tree < 30; tree++)
        assert_true(answer_at(grown, FOREST_FEATURES, tree, 0) == 17);
    free_case(grown);
}

static void features_are_drawn_once_each_and_in_even_pairs(void **state) {
    (void)state;
    static const int64_t widths[] = {1, 2, 4, 5, 16, 17, 32, 784};
    enum { PATHS = 20000 };
    for (size_t w = 0; w < LENGTH(widths); w++) {
        training task = {.d = widths[w]};
        int64_t d = task.d, *counts = gb_new(d * d, sizeof *counts);
        for (int64_t turn = 0; turn < d; turn++)
            assert_int_equal(counts[forest_drawn_feature(&task, &(live_node){0}, turn)]++, 0);
        memset(counts, 0, d * sizeof *counts);
        for (live_node node = {0}; d > 1 && d < 40 && node.path < PATHS; node.path++)
            counts[forest_drawn_feature(&task, &node, 0) * d +
                   forest_drawn_feature(&task, &node, 1)]++;
        double expected = (double)PATHS / (double)(d * (d - 1));
        for (int64_t pair = 0; d < 40 && pair < d * d; pair++)
            if (pair / d != pair % d)
                assert_true(fabs((double)counts[pair] - expected) < 5 * sqrt(expected));
        free(counts);
    }
}

/* With a class for each row, a tree has as many leaves as its sample has different rows. */
static void a_bootstrap_leaves_out_a_share_of_one_over_e(void **state) {
    (void)state;
    static float table[2 * 1000];
    for (size_t i = 0; i < 1000; i++)
        table[2 * i + 1] = (float)i;
    forest_case *grown = solve(new_case("n=1000 d=1 classes=1000 trees=20 holdout=0", table));
    int64_t different = 0, drawn = 0;
    for (int64_t i = 0; i < 20 * 1000; i++) {
        different += answer_at(grown, FOREST_LEAF_COUNTS, i / 1000, i % 1000) > 0;
        drawn += (int64_t)answer_at(grown, FOREST_LEAF_COUNTS, i / 1000, i % 1000);
    }
    assert_int_equal(drawn, 20000);
    assert_in_range(different, 12640 - 200, 12640 + 200);
    free_case(grown);
}

static void random_thresholds_are_uniform_in_the_range(void **state) {
    (void)state;
    const float table[] = {10, 0, 14, 1};
    forest_case *grown = solve(new_case(
        "n=2 d=1 classes=2 trees=2000 bootstrap=false split=random samples_per_feature=1", table));
    int quarters[4] = {0};
    for (int tree = 0; tree < 2000; tree++) {
        double threshold = answer_at(grown, FOREST_THRESHOLDS, tree, 0);
        assert_true(threshold >= 10 && threshold < 14);
        quarters[(int)threshold - 10]++;
    }
    for (int i = 0; i < 4; i++)
        assert_in_range(quarters[i], 420, 580);
    free_case(grown);
}

static void the_generated_problem_is_learnt_but_not_solved(void **state) {
    (void)state;
    forest_case *grown = solve(new_case("n=4000 trees=10 depth=8", NULL));
    assert_in_range(100 * metric_of(grown, "accuracy"), 45, 90);
    free_case(grown);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_perfect_split_is_kept_and_ties_go_low),
        cmocka_unit_test(a_split_that_gains_nothing_opens_the_way),
        cmocka_unit_test(neighbouring_and_extreme_values_are_separated),
        cmocka_unit_test(edges_follow_quantiles),
        cmocka_unit_test(a_frequent_value_takes_one_bin),
        cmocka_unit_test(leaves_vote_with_their_shares),
        cmocka_unit_test(the_root_has_the_least_weighted_impurity),
        cmocka_unit_test(constant_features_do_not_use_up_draws),
        cmocka_unit_test(features_are_drawn_once_each_and_in_even_pairs),
        cmocka_unit_test(a_bootstrap_leaves_out_a_share_of_one_over_e),
        cmocka_unit_test(random_thresholds_are_uniform_in_the_range),
        cmocka_unit_test(the_generated_problem_is_learnt_but_not_solved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
