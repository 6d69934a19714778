/* The GPU's one-pass kernels. Each new d, k, type, launch shape or range of values costs a
 * compilation, so each such case tests several things at once. */
#include "checking.h"
#include "kmeans/digits.h"

static gb_device_info device;

static void check_gpu_shape(const char *params, point_rule *rule, const char *variants,
                            const char *settings) {
    check_trial(&device, (trial){params, rule, DENSE, variants,
                                 text_of("shape=gpu method=one_pass %s", settings)});
}

static void no_point_is_lost_at_the_edge_of_a_group_tile_or_span(void **state) {
    (void)state;
    static const int counts[] = {3, 63, 65, 127, 128, 129, 255, 256, 257};
    const char *shape = "group_size=64 item_points=2 replicas=4 group_points=256";
    for (size_t i = 0; i < LENGTH(counts); i++)
        check_gpu_shape(text_of("n=%d d=4 k=3", counts[i]), one_binade, "fused", shape);
    check_gpu_shape("n=100 d=4 k=3", duplicates, "fused", shape);
    check_gpu_shape("n=1025 d=4 k=3", one_binade, "atomic", shape);
    check_trial(&device, (trial){"n=1025 d=4 k=3", one_binade, DENSE, "three_stage",
                                 text_of("shape=gpu %s", shape)});
}

static void full_cells_do_not_overflow(void **state) {
    (void)state;
    static const int counts[] = {1, 2 * CELL_CAPACITY, 2 * CELL_CAPACITY + 2, 30000};
    for (size_t i = 0; i < LENGTH(counts); i++)
        check_gpu_shape(text_of("n=%d d=1 k=1", counts[i]), fullest_digits, "fused",
                        "group_size=32 item_points=1 replicas=2 group_points=2^30");
}

static void paired_digits_do_not_overflow(void **state) {
    (void)state;
    static const int counts[] = {MOST_PAIRED_POINTS, (1 << 22) + 1000};
    for (size_t i = 0; i < LENGTH(counts); i++)
        check_gpu_shape(text_of("n=%d d=1 k=1 iterations=1", counts[i]), fullest_digits, "fused",
                        "group_size=32 item_points=1 replicas=2 group_points=2^30");
}

static void the_automatic_shape_works_at_every_scale(void **state) {
    (void)state;
    check_gpu_shape("n=5003 d=6 k=7 type=f64", mixed_scales, "fused", "");
}

static void the_largest_tile_takes_wide_labels_and_exact_ties(void **state) {
    (void)state;
    check_gpu_shape("n=4500 d=2 k=256", lattice, "fused", "group_size=512 item_points=8");
}

static void feature_sum_with_a_table_settles_near_ties(void **state) {
    (void)state;
    check_gpu_shape("n=700 d=33 k=35", near_ties, "fused", "group_size=128 group_points=300");
    check_gpu_shape("n=700 d=17 k=5 type=f64", far_near_ties, "atomic", "group_size=32");
}

static void sums_without_a_table_are_exact_over_the_whole_range(void **state) {
    (void)state;
    check_trial(&device, (trial){"n=300 d=16 k=255 type=f64", whole_range, FEATURE_MAJOR,
                                 "three_stage", "shape=gpu group_size=64"});
}

static void sweep_rules(const char *sizes, const char *variants) {
    point_rule *const rules[] = {near_ties,  tiny_near_ties, huge_near_ties,
                                 lattice,    duplicates,     whole_range,
                                 subnormals, cancelling,     halfway_sums};
    for (size_t i = 0; i < LENGTH(rules); i++)
        check_gpu_shape(sizes, rules[i], variants, "");
}

static void sweep_held_singles(void **state) {
    (void)state;
    sweep_rules("n=30001 d=6 k=5", "fused");
}

static void sweep_held_doubles(void **state) {
    (void)state;
    sweep_rules("n=30001 d=3 k=17 type=f64", "buffered");
}

static void sweep_shared_features(void **state) {
    (void)state;
    sweep_rules("n=9001 d=47 k=3", "fused");
}

/* On both sides of what registers, a label's byte and the table hold. */
static void sweep_sizes(void **state) {
    (void)state;
    static const char *const sizes[] = {
        "n=1 d=1 k=1",      "n=300 d=2 k=300",  "n=9001 d=32 k=9",  "n=9001 d=33 k=9",
        "n=9001 d=1 k=255", "n=9001 d=8 k=707", "n=9001 d=8 k=708", "n=70001 d=1 k=65536"};
    for (size_t i = 0; i < LENGTH(sizes); i++)
        check_gpu_shape(sizes[i], one_binade, "fused", "");
}

int main(int argc, char **argv) {
    if (!choose_device(argc, argv, &device))
        return skip_all(NO_SUCH_DEVICE);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_point_is_lost_at_the_edge_of_a_group_tile_or_span),
        cmocka_unit_test(full_cells_do_not_overflow),
        cmocka_unit_test(paired_digits_do_not_overflow),
        cmocka_unit_test(the_automatic_shape_works_at_every_scale),
        cmocka_unit_test(the_largest_tile_takes_wide_labels_and_exact_ties),
        cmocka_unit_test(feature_sum_with_a_table_settles_near_ties),
        cmocka_unit_test(sums_without_a_table_are_exact_over_the_whole_range),
        cmocka_unit_test(sweep_held_singles),
        cmocka_unit_test(sweep_held_doubles),
        cmocka_unit_test(sweep_shared_features),
        cmocka_unit_test(sweep_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
