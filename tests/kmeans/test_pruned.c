/* `pruned` over many iterations, in the shared kernels. */
#include "algorithms/kmeans/variants.h"
#include "checking.h"
#include "kmeans/pruning.h"

#define REAL_BITS 32
#include "kmeans/gaps.h"

static gb_device_info device;

/* Whole runs seldom come within rounding of a bound, so the bounds are tried alone. */
static void gaps_and_drifts_allow_for_rounding(void **state) {
    (void)state;
    for (int64_t row = 0; row < 3000; row++) {
        int d = 1 << row % 10;
        float defined[2] = {0};
        double exact[2] = {0}, e = (d + 2) * 0x1p-24;
        for (int i = 0; i < 2 * d; i++) {
            /* Equal steps round one way, and the smallest underflow. */
            cell at = {.row = row, .col = row % 7 ? i / d : i};
            float step = (float)ldexp(one_binade(at), row % 3 ? 0 : -72);
            defined[i / d] = fmaf(step, step, defined[i / d]);
            exact[i / d] += (double)step * step;
        }
        assert_true(gap_between(sqrtf(defined[0]), sqrtf(defined[1]), d) <=
                    (1 - e) * sqrt(exact[1]) - (1 + e) * sqrt(exact[0]));
        assert_true(drift_of(defined[0], false, d) >= (1 + e) * sqrt(exact[0]));
        float gap = fmaxf(defined[0], defined[1]), loss = fminf(defined[0], defined[1]) / 7;
        assert_true(narrowed(gap, loss) <= (double)gap - loss);
    }
}

static void check_clustered(const char *params, const char *settings) {
    double share = share_labelled(&device, text_of("data=outlier %s", params), NULL, settings);
    assert_in_range((int)(100 * share), 10, 70);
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
    check_clustered("n=3001 d=9 k=19", "shape=gpu method=tiled group_size=32");
}

static void the_filter_skips_most_points(void **state) {
    (void)state;
    check_clustered("n=3001 d=20 k=19", "shape=gpu method=sliced");
}

/* Returns a letter for each iteration: r where the sieve rests, and otherwise s. */
static const char *rests_in(const char *params, const char *settings) {
    test_case *of = open_case(params, NULL, DENSE);
    open_variant opened;
    assert_ok(start_variant(&opened, of, &device, "pruned",
                            text_of("shape=gpu prune=always %s", settings)));
    kmeans_pruned *variant = opened.state;
    variant->may_rest = true; /* as with prune=auto, which keeps no gaps for so little work */
    check_iterations(&opened);
    const char *letters = "";
    assert_ok(opened.variant->restart(variant));
    for (int i = 0; i < of->outline.iterations; i++) {
        pruning head = {0};
        assert_ok(opened.variant->iterate(variant, i));
        assert_ok(gb_read(opened.device, variant->resident.engine.pruning, &head, sizeof head));
        letters = text_of("%s%c", letters, head.rests ? 'r' : 's');
    }
    close_variant(&opened);
    close_case(of);
    return letters;
}

static void check_rests(const char *settings) {
    const char *letters = rests_in("n=3001 d=20 k=19 data=heavy_tailed iterations=24", settings);
    assert_contains(letters, "srrr");
    assert_contains(letters, "rsss");
}

static void the_sieve_rests_while_gaps_settle_nothing(void **state) {
    (void)state;
    check_rests("method=one_pass");
}

static void sweep_rests(void **state) {
    (void)state;
    check_rests("method=filtered");
    check_rests("method=tiled");
    assert_string_equal(rests_in("n=3001 d=20 k=19 iterations=8", ""), "ssssssss");
}

static void sweep_rules(const char *sizes, const char *settings) {
    point_rule *const rules[] = {one_binade,     graded_ties,       far_near_ties, tiny_near_ties,
                                 huge_near_ties, distant_near_ties, lattice,       duplicates,
                                 mixed_scales,   whole_range};
    for (size_t i = 0; i < LENGTH(rules); i++)
        share_labelled(&device, sizes, rules[i], text_of("shape=gpu %s", settings));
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
    check_clustered("n=3001 d=20 k=19", "shape=gpu method=filtered");
    check_clustered("n=9001 d=70 k=130", "shape=gpu method=filtered");
    share_labelled(&device, "n=9001 d=171 k=100", unequal_ties, "shape=gpu method=filtered");
    share_labelled(&device, "n=9001 d=300 k=20 data=heavy_tailed", NULL, "shape=gpu");
    sweep_rules("n=9000 d=12 k=40", "method=filtered");
}

/* Gaps come from the sliced pass, and later from comparing pairs. */
static void sweep_sliced(void **state) {
    (void)state;
    share_labelled(&device, "n=40001 d=200 k=3", NULL, "shape=gpu method=sliced");
    sweep_rules("n=9001 d=70 k=6", "method=sliced");
}

static void sweep_sizes(void **state) {
    (void)state;
    static const char *const sizes[] = {"n=1 d=1 k=1", "n=9001 d=81 k=15 type=f64",
                                        "n=5001 d=784 k=10", "n=20001 d=40 k=300",
                                        "n=14001 d=3 k=6500"};
    for (size_t i = 0; i < LENGTH(sizes); i++)
        share_labelled(&device, sizes[i], NULL, "shape=gpu");
}

int main(int argc, char **argv) {
    if (!choose_device(argc, argv, &device))
        return skip_all(NO_SUCH_DEVICE);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_and_drifts_allow_for_rounding),
        cmocka_unit_test(the_devices_own_shape_skips_most_points),
        cmocka_unit_test(one_pass_skips_most_points),
        cmocka_unit_test(tiles_skip_most_points),
        cmocka_unit_test(the_filter_skips_most_points),
        cmocka_unit_test(the_sieve_rests_while_gaps_settle_nothing),
        cmocka_unit_test(sweep_rests),
        cmocka_unit_test(sweep_held_points),
        cmocka_unit_test(sweep_tiled),
        cmocka_unit_test(sweep_filtered),
        cmocka_unit_test(sweep_sliced),
        cmocka_unit_test(sweep_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
