/* The shared kernels as an OpenCL CPU runs them. Each new d, k, type, layout or range of values
 * costs a compilation, so each such case tests several things at once. */
#include "checking.h"
#include "kmeans/digits.h"

static gb_device_info pocl;

static void no_point_is_lost_at_any_edge(void **state) {
    (void)state;
    static const int counts[] = {5, 15, 16, 17, FLOAT_CHAIN + 1, 1104, 1105, 3001};
    for (size_t i = 0; i < LENGTH(counts); i++)
        check_trial(&pocl,
                    (trial){.params = text_of("n=%d d=3 k=5", counts[i]),
                            .rule = one_binade,
                            .variants = counts[i] % 16 == 1 ? "fused, buffered, three_stage, atomic"
                                                            : "fused"});
}

static void ties_and_empty_clusters_follow_the_definition(void **state) {
    (void)state;
    check_trial(&pocl, (trial){.params = "n=200 d=3 k=5", .rule = duplicates, .variants = "fused"});
}

static void wide_labels_and_padded_rows_work_at_every_scale(void **state) {
    (void)state;
    check_trial(&pocl, (trial){"n=600 d=17 k=257 type=f64", mixed_scales, PADDED_ROWS, "buffered",
                               "chunk=20000"});
}

static void feature_major_chunks_are_summed_over_the_whole_range(void **state) {
    (void)state;
    check_trial(&pocl,
                (trial){"n=333 d=2 k=2", whole_range, FEATURE_MAJOR, "buffered", "chunk=1000"});
}

static void more_features_than_a_tile_or_table_holds_work(void **state) {
    (void)state;
    check_trial(
        &pocl,
        (trial){.params = "n=90 d=1031 k=33 type=f64", .rule = near_ties, .variants = "fused"});
}

int main(void) {
    if (!find_pocl(&pocl))
        return skip_all(NO_POCL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_point_is_lost_at_any_edge),
        cmocka_unit_test(ties_and_empty_clusters_follow_the_definition),
        cmocka_unit_test(wide_labels_and_padded_rows_work_at_every_scale),
        cmocka_unit_test(feature_major_chunks_are_summed_over_the_whole_range),
        cmocka_unit_test(more_features_than_a_tile_or_table_holds_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
