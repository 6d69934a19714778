/* `pruned` over many iterations, in the shared kernels, on the device that the argument names. PoCL
 * compiles too slowly for the sweeps. A second argument picks tests by a pattern. */
#include <string.h>

#include "checking.h"

static gb_device_info device;

/* Checks every iteration, and again after a restart. */
static double share_labelled(const char *params, point_rule *rule, const char *settings) {
    test_case *of = open_case(text_of("iterations=12 %s", params), rule, DENSE);
    open_variant opened;
    assert_ok(start_variant(&opened, of, &device, "pruned", text_of("prune=always %s", settings)));
    check_iterations(&opened);
    check_iterations(&opened);
    gb_metric metrics[GB_MAX_METRICS] = {0};
    opened.variant->describe(opened.state, metrics);
    assert_string_equal(metrics[0].name, "labelled");
    close_variant(&opened);
    close_case(of);
    return metrics[0].value;
}

static void check_clustered(const char *params, const char *settings) {
    double share = share_labelled(text_of("data=outlier %s", params), NULL, settings);
    assert_true(share > 0.1 && share < 0.7);
}

static void the_devices_own_shape_skips_most_points(void **state) {
    (void)state;
    check_clustered("n=5003 d=5 k=7", "");
}

static void one_pass_skips_most_points(void **state) {
    (void)state;
    check_clustered("n=3001 d=17 k=17 type=f64", "shape=gpu method=one_pass group_size=32");
}

static void tiles_skip_most_points(void **state) {
    (void)state;
    check_clustered("n=3001 d=9 k=19", "shape=gpu method=tiled group_size=32 run_points=16");
}

static void sweep_the_filter_skips_most_points(void **state) {
    (void)state;
    share_labelled("n=3001 d=20 k=19", NULL, "shape=gpu method=filtered");
}

static void sweep_rules(const char *sizes, const char *settings) {
    point_rule *const rules[] = {one_binade,     graded_ties,       far_near_ties, tiny_near_ties,
                                 huge_near_ties, distant_near_ties, lattice,       duplicates,
                                 mixed_scales,   whole_range};
    for (size_t i = 0; i < LENGTH(rules); i++)
        share_labelled(sizes, rules[i], text_of("shape=gpu %s", settings));
}

static void sweep_held_points(void **state) {
    (void)state;
    sweep_rules("n=30000 d=3 k=9", "method=one_pass");
}

static void sweep_tiled(void **state) {
    (void)state;
    sweep_rules("n=9000 d=6 k=70 type=f64", "method=tiled");
}

static void sweep_filtered(void **state) {
    (void)state;
    sweep_rules("n=9000 d=12 k=40", "method=filtered");
}

static void sweep_sizes(void **state) {
    (void)state;
    static const char *const sizes[] = {"n=1 d=1 k=1", "n=9001 d=81 k=15 type=f64",
                                        "n=5001 d=784 k=10", "n=20001 d=40 k=300",
                                        "n=14001 d=3 k=6500"};
    for (size_t i = 0; i < LENGTH(sizes); i++)
        share_labelled(sizes[i], NULL, "shape=gpu");
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "pocl";
    bool is_pocl = strcmp(name, "pocl") == 0;
    if (is_pocl ? !find_pocl(&device) : !find_nvidia(name, &device))
        return skip_all(text_of("this machine has no such device through %s", name));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_devices_own_shape_skips_most_points),
        cmocka_unit_test(one_pass_skips_most_points),
        cmocka_unit_test(tiles_skip_most_points),
        cmocka_unit_test(sweep_the_filter_skips_most_points),
        cmocka_unit_test(sweep_held_points),
        cmocka_unit_test(sweep_tiled),
        cmocka_unit_test(sweep_filtered),
        cmocka_unit_test(sweep_sizes),
    };
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    else if (is_pocl)
        cmocka_set_skip_filter("sweep_*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
