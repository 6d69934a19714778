/* The tiled and filtered methods. PoCL forms the filter's products without tensor cores. */
#include "algorithms/kmeans/engine.h"
#include "checking.h"

static gb_device_info device;

static void check(const char *params, point_rule *rule, const char *settings) {
    check_trial(&device, (trial){params, rule, DENSE, "fused", text_of("shape=gpu %s", settings)});
}

/* Checks every iteration too. */
static double share_rechecked(const char *params, point_rule *rule) {
    test_case *of = open_case(params, rule, DENSE);
    open_variant opened;
    assert_ok(start_variant(&opened, of, &device, "fused", "shape=gpu method=filtered"));
    check_iterations(&opened);
    gb_metric metrics[GB_MAX_METRICS] = {0};
    opened.variant->describe(opened.state, metrics);
    assert_string_equal(metrics[0].name, "rechecked");
    close_variant(&opened);
    close_case(of);
    return metrics[0].value;
}

/* Checks every iteration too. */
static bool adds_in_strips(const char *params, point_rule *rule, const char *settings) {
    test_case *of = open_case(params, rule, DENSE);
    open_variant opened;
    assert_ok(start_variant(&opened, of, &device, "fused", text_of("shape=gpu %s", settings)));
    check_iterations(&opened);
    bool has_strips = ((const kmeans_engine *)opened.state)->shape.strips.features;
    close_variant(&opened);
    close_case(of);
    return has_strips;
}

/* With few features, roundings often line up, and come close to the bound. */
static void gaps_on_both_sides_of_the_margin_keep_their_labels(void **state) {
    (void)state;
    double share = share_rechecked("n=30000 d=2 k=8 iterations=1", graded_ties);
    assert_true(share > 0.1 && share < 0.9);
}

static void data_far_from_the_origin_is_still_filtered(void **state) {
    (void)state;
    assert_true(share_rechecked("n=2000 d=32 k=17 data=far type=f64", NULL) < 0.1);
}

static void points_and_centroids_beyond_the_range_of_halves_are_rechecked(void **state) {
    (void)state;
    assert_true(share_rechecked("n=300 d=9 k=100", whole_range) > 0);
}

static void tiles_settle_ties_and_lose_no_point_at_their_edges(void **state) {
    (void)state;
    static const int counts[] = {70, 127, 128, 129, 4097};
    for (size_t i = 0; i < LENGTH(counts); i++)
        check(text_of("n=%d d=21 k=70", counts[i]), lattice, "method=tiled");
}

static void too_many_clusters_for_strips_are_ordered(void **state) {
    (void)state;
    assert_false(adds_in_strips("n=4097 d=21 k=900", lattice, "method=tiled run_points=7"));
}

/* The last strip is not full, and many of these values have no digits. */
static void strips_move_every_feature_of_any_size(void **state) {
    (void)state;
    assert_true(adds_in_strips("n=3001 d=77 k=9 iterations=4", mixed_scales, "method=tiled"));
    assert_true(adds_in_strips("n=3001 d=77 k=9 iterations=4 type=f64 data=heavy_tailed", NULL,
                               "method=tiled"));
}

/* Every group gets more than a cell holds. */
static void strips_are_merged_before_a_cell_overflows(void **state) {
    (void)state;
    assert_true(adds_in_strips(text_of("n=%d d=2 k=1", 5000 * device.compute_units), fullest_digits,
                               "method=tiled"));
}

static void chunks_share_the_packed_centroids(void **state) {
    (void)state;
    check_trial(&device, (trial){"n=3000 d=20 k=70", graded_ties, FEATURE_MAJOR, "buffered",
                                 "shape=gpu method=filtered chunk=30000 device_memory=130000"});
}

static void the_filters_table_is_merged_before_a_cell_overflows(void **state) {
    (void)state;
    check("n=9000 d=2 k=1 iterations=1", fullest_digits,
          "method=filtered group_size=32 group_points=2^30");
}

/* Two gangs of two warps, and a last tile that is not full. */
static void the_sliced_table_is_merged_before_a_cell_overflows(void **state) {
    (void)state;
    check("n=4501 d=65 k=1 iterations=1", fullest_digits, "method=sliced group_size=128");
}

static void stored_halves_serve_every_leg_chunk_and_iteration(void **state) {
    (void)state;
    check("n=333 d=171 k=100 iterations=3", graded_ties,
          "method=filtered group_size=32 item_points=2");
}

/* Rounding orders such distances one way in the estimates, and another in the definition. */
static void estimates_leave_near_ties_to_the_definition(void **state) {
    (void)state;
    check("n=400 d=70 k=5", near_ties, "method=filtered group_size=32");
}

static void biased_scores_keep_the_labels(void **state) {
    (void)state;
    check("n=333 d=171 k=100 iterations=1", unequal_ties,
          "method=filtered group_size=32 item_points=2");
}

/* A margin for the longest centroid would recheck 13% and 40% of these. */
static void sweep_uneven_centroids(void **state) {
    (void)state;
    assert_true(share_rechecked("n=4000 d=526 k=39 data=heavy_tailed iterations=3", NULL) < 0.06);
    assert_true(share_rechecked("n=100000 d=700 k=450 data=heavy_tailed iterations=3", NULL) < 0.1);
    static const char *const sizes[] = {"n=20000 d=130 k=200", "n=9001 d=500 k=200",
                                        "n=9001 d=400 k=300 type=f64", "n=9001 d=300 k=30"};
    for (size_t i = 0; i < 2 * LENGTH(sizes); i++)
        check(sizes[i / 2], i % 2 ? uneven_ties : unequal_ties, "method=filtered");
    check("n=9001 d=150 k=12", unequal_ties, "method=sliced");
}

/* They lie close together, so a bound on the distances alone would recheck nearly every point. */
static void sweep_means_of_unclustered_points_are_told_apart(void **state) {
    (void)state;
    assert_true(share_rechecked("n=20000 d=768 k=64 data=sphere iterations=4", NULL) < 0.25);
}

static void sweep_rules(const char *sizes, const char *settings) {
    point_rule *const rules[] = {graded_ties,    near_ties,         far_near_ties, tiny_near_ties,
                                 huge_near_ties, distant_near_ties, lattice,       subnormals,
                                 mixed_scales,   whole_range};
    for (size_t i = 0; i < LENGTH(rules); i++)
        check(sizes, rules[i], settings);
}

static void sweep_filtered_singles(void **state) {
    (void)state;
    sweep_rules("n=20000 d=64 k=200", "method=filtered");
}

static void sweep_filtered_doubles(void **state) {
    (void)state;
    sweep_rules("n=20000 d=10 k=33 type=f64", "method=filtered");
}

static void sweep_filtered_legs(void **state) {
    (void)state;
    sweep_rules("n=3000 d=601 k=300", "method=filtered");
}

static void sweep_filtered_with_a_table(void **state) {
    (void)state;
    sweep_rules("n=20000 d=50 k=11", "method=filtered");
}

/* Gangs of one warp and of several, with four points for each item and with two. */
static void sweep_sliced_singles(void **state) {
    (void)state;
    sweep_rules("n=20001 d=29 k=11", "method=sliced");
    check("n=5001 d=181 k=15", graded_ties, "method=sliced");
}

static void sweep_sliced_doubles(void **state) {
    (void)state;
    sweep_rules("n=20001 d=97 k=7 type=f64", "method=sliced");
}

/* Every multiprocessor adds more to one cluster than a cell holds. */
static void sweep_full_tables(void **state) {
    (void)state;
    check("n=600000 d=32 k=1 iterations=1", fullest_digits, "method=sliced");
    check("n=600000 d=16 k=200 iterations=1", fullest_digits, "method=filtered");
    check("n=600000 d=64 k=100 iterations=1", fullest_digits, "method=filtered");
}

/* Only Hopper through CUDA has room for these. Elsewhere another pass adds the points. */
static void sweep_common_tables(void **state) {
    (void)state;
    static const char *const sizes[] = {"n=40001 d=64 k=256 data=uniform", "n=50001 d=20 k=300",
                                        "n=9001 d=244 k=23 type=f64", "n=9001 d=128 k=64",
                                        "n=3001 d=1021 k=9 data=heavy_tailed"};
    for (size_t i = 0; i < LENGTH(sizes); i++)
        check_trial(&device, (trial){text_of("%s iterations=4", sizes[i]), NULL, DENSE,
                                     i % 2 ? "fused, buffered" : "fused", "shape=gpu"});
}

/* A ring that turns, for each size of group. */
static void sweep_rings_of_large_groups(void **state) {
    (void)state;
    check("n=140001 d=70 k=1100", graded_ties, "method=filtered");
    check("n=110001 d=177 k=330", graded_ties, "method=filtered");
}

/* With rings that do not turn, which groups then share, and points that are not kept. */
static void sweep_rings_of_small_groups(void **state) {
    (void)state;
    static const char *const sizes[] = {"n=9001 d=500 k=260", "n=9001 d=290 k=129 type=f64",
                                        "n=9001 d=90 k=65", "n=9001 d=700 k=300"};
    for (size_t i = 0; i < LENGTH(sizes); i++)
        check_trial(&device, (trial){sizes[i], graded_ties, DENSE,
                                     i < 3 ? "fused, buffered" : "buffered, atomic",
                                     "shape=gpu method=filtered"});
}

/* In strips at first and then by the filter; always in strips, or ordered with four warpgroups on a
 * ring; and always by the filter, whose items each take several shares of a point. */
static void sweep_moves(void **state) {
    (void)state;
    static const char *const sizes[] = {"n=12001 d=200 k=120", "n=120001 d=230 k=130",
                                        "n=280001 d=97 k=1000 type=f64", "n=1501 d=601 k=9"};
    for (size_t i = 0; i < LENGTH(sizes); i++)
        check(text_of("%s data=heavy_tailed iterations=5", sizes[i]), NULL, "method=filtered");
}

static void sweep_tiled(void **state) {
    (void)state;
    sweep_rules("n=5000 d=36 k=100", "method=tiled");
    sweep_rules("n=5000 d=36 k=900", "method=tiled");
}

static void sweep_sizes(const char *settings) {
    static const char *const sizes[] = {
        "n=1 d=1 k=1",        "n=40000 d=128 k=1024", "n=9001 d=81 k=15 type=f64",
        "n=9001 d=176 k=49",  "n=5001 d=784 k=10",    "n=3001 d=4096 k=130",
        "n=30001 d=3 k=13000"};
    for (size_t i = 0; i < LENGTH(sizes); i++)
        check(sizes[i], graded_ties, settings);
}

static void sweep_filtered_sizes(void **state) {
    (void)state;
    sweep_sizes("method=filtered");
}

static void sweep_tiled_sizes(void **state) {
    (void)state;
    sweep_sizes("method=tiled");
}

static void sweep_launch_shapes(void **state) {
    (void)state;
    static const char *const shapes[] = {"group_size=32 item_points=1 run_points=1",
                                         "group_size=64 item_points=8 run_points=1024",
                                         "group_size=512 item_points=8 group_points=1"};
    for (size_t i = 0; i < 2 * LENGTH(shapes); i++)
        check_trial(&device,
                    (trial){"n=70001 d=48 k=50", graded_ties, DENSE, i < 2 ? "atomic" : "fused",
                            text_of("method=%s %s", i % 2 ? "tiled" : "filtered", shapes[i / 2])});
}

int main(int argc, char **argv) {
    if (!choose_device(argc, argv, &device))
        return skip_all(NO_SUCH_DEVICE);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_on_both_sides_of_the_margin_keep_their_labels),
        cmocka_unit_test(data_far_from_the_origin_is_still_filtered),
        cmocka_unit_test(points_and_centroids_beyond_the_range_of_halves_are_rechecked),
        cmocka_unit_test(tiles_settle_ties_and_lose_no_point_at_their_edges),
        cmocka_unit_test(too_many_clusters_for_strips_are_ordered),
        cmocka_unit_test(strips_move_every_feature_of_any_size),
        cmocka_unit_test(strips_are_merged_before_a_cell_overflows),
        cmocka_unit_test(chunks_share_the_packed_centroids),
        cmocka_unit_test(the_filters_table_is_merged_before_a_cell_overflows),
        cmocka_unit_test(the_sliced_table_is_merged_before_a_cell_overflows),
        cmocka_unit_test(stored_halves_serve_every_leg_chunk_and_iteration),
        cmocka_unit_test(estimates_leave_near_ties_to_the_definition),
        cmocka_unit_test(biased_scores_keep_the_labels),
        cmocka_unit_test(sweep_uneven_centroids),
        cmocka_unit_test(sweep_means_of_unclustered_points_are_told_apart),
        cmocka_unit_test(sweep_filtered_singles),
        cmocka_unit_test(sweep_filtered_legs),
        cmocka_unit_test(sweep_filtered_with_a_table),
        cmocka_unit_test(sweep_sliced_singles),
        cmocka_unit_test(sweep_sliced_doubles),
        cmocka_unit_test(sweep_full_tables),
        cmocka_unit_test(sweep_common_tables),
        cmocka_unit_test(sweep_rings_of_large_groups),
        cmocka_unit_test(sweep_rings_of_small_groups),
        cmocka_unit_test(sweep_moves),
        cmocka_unit_test(sweep_filtered_doubles),
        cmocka_unit_test(sweep_tiled),
        cmocka_unit_test(sweep_filtered_sizes),
        cmocka_unit_test(sweep_tiled_sizes),
        cmocka_unit_test(sweep_launch_shapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
