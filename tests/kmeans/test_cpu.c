/* The cpu device compiles nothing at run time, so it gets the many shapes. The program runs once
 * for each instruction set, whose name is its argument. */
#include <math.h>
#include <omp.h>
#include <string.h>

#include "checking.h"
#include "kmeans/digits.h"

static gb_device_info cpu;

static void check_both_types(trial wanted) {
    const char *params = wanted.params;
    for (int bits = 32; bits <= 64; bits += 32) {
        wanted.params = text_of("%s type=f%d", params, bits);
        check_trial(&cpu, wanted);
    }
}

static void no_point_is_lost_at_the_edge_of_a_tile_or_span(void **state) {
    (void)state;
    static const int edges[] = {2, 6, 12, 24, 48, 96, 1056, 2112};
    for (size_t i = 0; i < LENGTH(edges); i++)
        for (int n = edges[i] - 1; n <= edges[i] + 1; n++)
            check_both_types((trial){.params = text_of("n=%d d=4 k=%d", n, n < 2 ? 1 : 2)});
}

static void full_cells_do_not_overflow(void **state) {
    (void)state;
    static const int edges[] = {FLOAT_CHAIN, CELL_CAPACITY, 2 * CELL_CAPACITY, 20000};
    for (size_t i = 0; i < LENGTH(edges); i++)
        for (int n = edges[i] - 1; n <= edges[i] + 1; n++)
            check_both_types((trial){.params = text_of("n=%d d=2 k=1", n),
                                     .rule = fullest_digits,
                                     .settings = "group_points=2^30"});
}

static double rare_tiny(cell at) {
    return one_binade(at) * (at.row % 200 == 77 && at.col == at.d - 1 ? 1e-20 : 1);
}

/* Between them, these fill less and more than half of a vector of every width. */
static void batches_that_are_tested_afterwards_stay_exact(void **state) {
    (void)state;
    for (int d = 3; d <= 12; d *= 2) {
        trial wanted = {.params = text_of("n=4200 d=%d k=2 iterations=1", d),
                        .rule = fullest_digits,
                        .variants = "fused",
                        .settings = "group_points=2^30"};
        check_both_types(wanted);
        wanted.rule = rare_tiny;
        check_both_types(wanted);
    }
}

static void any_number_of_features_works(void **state) {
    (void)state;
    static const int counts[] = {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 64, 1031};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        check_both_types((trial){.params = text_of("n=101 d=%d k=3", counts[i])});
        if (counts[i] < 100)
            check_both_types((trial){.params = text_of("n=151 d=%d k=39", counts[i])});
    }
}

static void any_number_of_clusters_works(void **state) {
    (void)state;
    static const int counts[] = {1, 7, 8, 9, 128, 129, 255, 256, 257};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        check_both_types((trial){.params = text_of("n=%d d=3 k=%d", counts[i], counts[i])});
        check_both_types((trial){.params = text_of("n=401 d=11 k=%d", counts[i])});
    }
}

/* Short and long points by distances alone, and the filter on shorts. Variants that keep their sums
 * take all but the first from kept tiles, and so only their doubtful points that way. */
static const char *const paths[] = {"n=500 d=3 k=5", "n=200 d=37 k=6", "n=300 d=35 k=40"};

static void check_with_and_without_filter(point_rule *rule, const char *variants) {
    for (size_t i = 0; i < LENGTH(paths); i++)
        check_both_types((trial){.params = paths[i], .rule = rule, .variants = variants});
}

static void ties_go_to_the_lowest_and_empty_clusters_stay(void **state) {
    (void)state;
    check_with_and_without_filter(duplicates, NULL);
    check_with_and_without_filter(lattice, NULL);
}

static void near_ties_fall_as_the_defined_distance_says(void **state) {
    (void)state;
    point_rule *const rules[] = {near_ties, far_near_ties, tiny_near_ties, huge_near_ties,
                                 distant_near_ties};
    for (size_t i = 0; i < LENGTH(rules); i++)
        check_with_and_without_filter(rules[i], NULL);
}

static point_rule *const hard_rules[] = {one_binade,     graded_ties,    far_near_ties,
                                         tiny_near_ties, huge_near_ties, distant_near_ties,
                                         lattice,        whole_range};

static void pruning_changes_no_label(void **state) {
    (void)state;
    for (size_t r = 0; r < LENGTH(hard_rules); r++) {
        for (size_t i = 0; i <= LENGTH(paths); i++) {
            const char *sizes = i < LENGTH(paths) ? paths[i] : "n=2000 d=1 k=9";
            check_both_types((trial){text_of("%s iterations=10", sizes), hard_rules[r],
                                     r % 2 ? DENSE : FEATURE_MAJOR, "pruned", "prune=always"});
        }
    }
}

/* These prune by default, and give up their gaps for a while. */
static void gaps_that_do_not_pay_are_dropped(void **state) {
    (void)state;
    static const char *const sizes[] = {"d=2 k=200", "d=35 k=3", "d=12 k=60 data=uniform"};
    for (size_t i = 0; i < LENGTH(sizes); i++)
        check_trial(&cpu, (trial){.params = text_of("n=4000 %s iterations=12", sizes[i]),
                                  .variants = "pruned"});
}

static void pruning_skips_most_clustered_points(void **state) {
    (void)state;
    static const char *const sizes[] = {"n=3001 d=5 k=7", "n=1001 d=137 k=6 type=f64",
                                        "n=1001 d=35 k=40"};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        double share = share_labelled(&cpu, sizes[i], NULL, "");
        assert_true(share > 0.1 && share < 0.6);
    }
}

/* The sample that sets the unit of kept tiles sees only the even ones of 3,072 rows. */
static double longer_than_sampled(cell at) {
    bool is_longer = at.row >= at.k && at.row % 2 && (at.row % 4 == 1 || at.col < 2);
    return ldexp(graded_ties(at), is_longer ? (int)(at.row / 4 % 40) : 0);
}

static double with_a_far_centroid(cell at) {
    return ldexp(graded_ties(at), at.row != 1 ? 0 : at.is_f32 ? 58 : 200);
}

/* The first feature swamps the others in a defined distance, but not in the shorts. Signs cancel,
 * so that the centre stays near the centroids. */
static double distant_on_both_sides(cell at) {
    if (at.row < 12)
        return at.col ? one_binade(at) : 0;
    double sign = at.row / 2 % 2 ? 1 : -1;
    at.row /= 12;
    return ldexp(sign * one_binade(at), (at.is_f32 ? 8 : 36) + (at.col ? 0 : 9));
}

/* Drawn in to the reach of shorts, these would be the nearest centroids of many points. */
static double with_centroids_beyond_reach(cell at) {
    return one_binade(at) * (at.row < at.k && at.row % 2 ? 3 : 1);
}

/* Two blobs far from the centre, each shared by several centroids, call for whole scores. */
static double in_distant_blobs(cell at) {
    return graded_ties(at) + (at.row / 2 % 2 ? 64 : -64);
}

static void whole_scores_change_no_label(void **state) {
    (void)state;
    if (cpu.isa == GB_ISA_PLAIN)
        skip();
    point_rule *const rules[] = {with_centroids_beyond_reach, in_distant_blobs, graded_ties};
    static const char *const sizes[] = {"d=6 k=19", "d=4 k=90", "d=35 k=6"};
    for (size_t r = 0; r < LENGTH(rules); r++) {
        for (size_t i = 0; i < LENGTH(sizes); i++) {
            const char *params = text_of("n=3072 %s iterations=3", sizes[i]);
            check_both_types((trial){params, rules[r], DENSE, "fused", NULL});
            check_both_types((trial){params, rules[r], DENSE, "pruned", "prune=always"});
        }
    }
}

static void what_kept_tiles_cannot_hold_changes_no_label(void **state) {
    (void)state;
    point_rule *const rules[] = {longer_than_sampled, with_a_far_centroid, distant_on_both_sides};
    for (size_t r = 0; r < LENGTH(rules); r++) {
        /* The second count is ranked by blocks and columns. */
        for (int k = 5; k < 30; k *= 5) {
            const char *params = text_of("n=3072 d=11 k=%d iterations=4", k);
            check_both_types((trial){params, rules[r], DENSE, "fused", NULL});
            check_both_types((trial){params, rules[r], DENSE, "pruned", "prune=always"});
        }
    }
}

/* Rows that the sample misses are within its reach, but by one feature that is too large to be
 * added to a centroid's. With an even count of clusters, some centroids are such rows too. */
static double with_unsampled_spikes(cell at) {
    if (at.row % 2 == 0 || (at.row < at.k && at.k % 2))
        return graded_ties(at);
    double spike = sqrt((double)at.d) * (at.row % 4 == 1 ? 1.3 : -1.3);
    return at.col == at.row / 4 % at.d ? spike : one_binade(at) / 4;
}

/* Whole and weighted scores, with odd and even counts of steps and each last block. */
static void folded_products_change_no_label(void **state) {
    (void)state;
    if (cpu.isa != GB_ISA_AVX2)
        skip();
    static const char *const sizes[] = {"d=13 k=7", "d=12 k=80", "d=18 k=30", "d=27 k=9",
                                        "d=33 k=14"};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        const char *params = text_of("n=3072 %s iterations=3", sizes[i]);
        check_both_types((trial){params, with_unsampled_spikes, DENSE, "fused", NULL});
        check_both_types((trial){params, with_unsampled_spikes, DENSE, "pruned", "prune=always"});
    }
}

/* Between them the rules leave two rivals, too many, and points beyond reach, with both kinds of
 * scores. */
static void long_points_in_doubt_meet_every_rival(void **state) {
    (void)state;
    if (cpu.isa == GB_ISA_PLAIN)
        skip();
    point_rule *const rules[] = {graded_ties,         lattice,
                                 distant_near_ties,   in_distant_blobs,
                                 longer_than_sampled, with_centroids_beyond_reach};
    for (size_t r = 0; r < LENGTH(rules); r++) {
        const char *params =
            text_of("n=%d d=131 k=%d iterations=3", r < 4 ? 700 : 3072, 13 + (int)r);
        check_both_types((trial){params, rules[r], r ? DENSE : FEATURE_MAJOR, "fused", NULL});
        check_both_types((trial){params, rules[r], DENSE, "pruned", "prune=always"});
    }
}

static void scores_that_are_kept_by_blocks_change_no_label(void **state) {
    (void)state;
    for (size_t r = 0; r < LENGTH(hard_rules); r++)
        for (int iterations = 1; iterations <= 3; iterations += 2) /* the first keeps no tiles */
            check_both_types((trial){text_of("n=600 d=13 k=259 iterations=%d", iterations),
                                     hard_rules[r], DENSE, "pruned", "prune=always"});
}

/* Neighbours round to the same shorts, so their scores tie where their distances do not. */
static double with_centroids_in_pairs(cell at) {
    bool is_second = at.row < at.k && at.row % 2;
    at.row -= is_second;
    return one_binade(at) + is_second * 0x1p-20;
}

/* The counts take bundles and no boxes, and leave the last bundle nearly empty or full. */
static void scoring_the_best_bundle_again_changes_no_label(void **state) {
    (void)state;
    if (cpu.isa == GB_ISA_PLAIN)
        skip();
    point_rule *const rules[] = {graded_ties,         lattice,
                                 duplicates,          with_centroids_in_pairs,
                                 with_a_far_centroid, with_centroids_beyond_reach};
    for (size_t r = 0; r < LENGTH(rules); r++) {
        check_both_types(
            (trial){"n=2000 d=5 k=321 iterations=5", rules[r], DENSE, "pruned", "prune=always"});
        check_both_types((trial){"n=1200 d=12 k=768 iterations=2", rules[r], DENSE, "fused", NULL});
    }
    /* Each count of steps has a loop of its own. */
    for (int d = 7; d <= 16; d++)
        check_trial(&cpu, (trial){text_of("n=1300 d=%d k=%d iterations=2", d, 64 * d + d),
                                  graded_ties, DENSE, "fused", NULL});
}

/* Heavy tails are clamped. In distant blobs bytes rule out so little that they are given up. */
static void bytes_hide_no_bundle_that_is_nearest_or_ties(void **state) {
    (void)state;
    if (cpu.isa != GB_ISA_AVX2)
        skip();
    point_rule *const rules[] = {NULL, graded_ties, lattice, in_distant_blobs, longer_than_sampled};
    for (size_t r = 0; r < LENGTH(rules); r++) {
        const char *params =
            text_of("n=3072 d=%d k=337 iterations=4 data=heavy_tailed", r % 2 ? 6 : 15);
        check_both_types((trial){params, rules[r], DENSE, "fused", NULL});
        check_both_types((trial){params, rules[r], DENSE, "pruned", "prune=always"});
    }
}

/* The counts take boxes on every instruction set, and leave the last leaf full or nearly empty. */
static void boxes_hide_no_centroid_that_is_nearest_or_ties(void **state) {
    (void)state;
    static const char *const sizes[] = {"d=1 k=288", "d=2 k=257", "d=3 k=513"};
    for (size_t r = 0; r <= LENGTH(hard_rules); r++) {
        point_rule *rule = r < LENGTH(hard_rules) ? hard_rules[r] : duplicates;
        for (size_t i = 0; i < LENGTH(sizes); i++)
            check_both_types((trial){text_of("n=901 %s iterations=2", sizes[i]), rule,
                                     (layout)((r + i) % 3), i ? "fused" : "three_stage", NULL});
        check_both_types(
            (trial){"n=1500 d=2 k=257 iterations=8", rule, DENSE, "pruned", "prune=always"});
    }
    check_both_types(
        (trial){.params = "n=4500 d=5 k=4097 iterations=1 data=heavy_tailed", .variants = "fused"});
}

static void the_filter_on_bytes_changes_no_label(void **state) {
    (void)state;
    if (cpu.isa != GB_ISA_AVX512)
        skip();
    for (size_t r = 0; r < LENGTH(hard_rules); r++)
        check_both_types((trial){"n=700 d=67 k=490 iterations=3", hard_rules[r], DENSE, "pruned",
                                 "prune=always"});
}

static void every_generated_scale_and_start_works(void **state) {
    (void)state;
    static const char *const choices[] = {"data=uniform", "data=far",    "data=tiny",
                                          "data=outlier", "init=random", "init=plusplus"};
    for (size_t i = 0; i < LENGTH(choices); i++) {
        check_both_types((trial){.params = text_of("n=2503 d=2 k=5 iterations=4 %s", choices[i])});
        check_both_types((trial){.params = text_of("n=301 d=33 k=32 %s", choices[i])});
    }
}

static void sums_are_exact_over_the_whole_range(void **state) {
    (void)state;
    check_with_and_without_filter(whole_range, EXACT_VARIANTS);
    check_with_and_without_filter(subnormals, NULL);
    check_with_and_without_filter(mixed_scales, NULL);
    check_both_types((trial){.params = "n=3000 d=5 k=1", .rule = cancelling});
    check_both_types((trial){.params = "n=4 d=90 k=1", .rule = halfway_sums});
}

static void strided_inputs_are_read_in_place(void **state) {
    (void)state;
    static const int counts[] = {1, 3, 4, 16, 21};
    for (layout order = PADDED_ROWS; order <= FEATURE_MAJOR; order++) {
        for (size_t i = 0; i < LENGTH(counts); i++) {
            trial wanted = {text_of("n=211 d=%d k=16", counts[i]), mixed_scales, order, NULL, NULL};
            check_both_types(wanted);
            wanted.variants = "buffered";
            wanted.settings = "chunk=1000";
            check_both_types(wanted);
        }
    }
}

static void chunks_of_any_size_work(void **state) {
    (void)state;
    static const int chunk_bytes[] = {1, 32, 33, 1568, 1600, 1632, 3168, 3200, 3232};
    for (size_t i = 0; i < LENGTH(chunk_bytes); i++)
        check_both_types((trial){.params = "n=100 d=4 k=3",
                                 .variants = "buffered",
                                 .settings = text_of("chunk=%d", chunk_bytes[i])});
}

static void threads_and_spans_change_nothing(void **state) {
    (void)state;
    static const int threads[] = {1, 3, 8}, spans[] = {0, 1, 50, 1000};
    int usual = omp_get_max_threads();
    for (size_t t = 0; t < LENGTH(threads); t++) {
        omp_set_num_threads(threads[t]);
        for (size_t s = 0; s < LENGTH(spans); s++)
            check_both_types((trial){.params = "n=2777 d=6 k=4",
                                     .rule = mixed_scales,
                                     .settings = text_of("group_points=%d", spans[s])});
    }
    omp_set_num_threads(usual);
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "plain";
    gb_isa isa = strcmp(name, "avx512") == 0 ? GB_ISA_AVX512
                 : strcmp(name, "avx2") == 0 ? GB_ISA_AVX2
                                             : GB_ISA_PLAIN;
    if (!find_cpu(isa, &cpu))
        return skip_all(text_of("this processor lacks %s", name));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_point_is_lost_at_the_edge_of_a_tile_or_span),
        cmocka_unit_test(full_cells_do_not_overflow),
        cmocka_unit_test(batches_that_are_tested_afterwards_stay_exact),
        cmocka_unit_test(any_number_of_features_works),
        cmocka_unit_test(any_number_of_clusters_works),
        cmocka_unit_test(ties_go_to_the_lowest_and_empty_clusters_stay),
        cmocka_unit_test(near_ties_fall_as_the_defined_distance_says),
        cmocka_unit_test(pruning_changes_no_label),
        cmocka_unit_test(gaps_that_do_not_pay_are_dropped),
        cmocka_unit_test(pruning_skips_most_clustered_points),
        cmocka_unit_test(whole_scores_change_no_label),
        cmocka_unit_test(what_kept_tiles_cannot_hold_changes_no_label),
        cmocka_unit_test(folded_products_change_no_label),
        cmocka_unit_test(long_points_in_doubt_meet_every_rival),
        cmocka_unit_test(scores_that_are_kept_by_blocks_change_no_label),
        cmocka_unit_test(scoring_the_best_bundle_again_changes_no_label),
        cmocka_unit_test(bytes_hide_no_bundle_that_is_nearest_or_ties),
        cmocka_unit_test(boxes_hide_no_centroid_that_is_nearest_or_ties),
        cmocka_unit_test(the_filter_on_bytes_changes_no_label),
        cmocka_unit_test(every_generated_scale_and_start_works),
        cmocka_unit_test(sums_are_exact_over_the_whole_range),
        cmocka_unit_test(strided_inputs_are_read_in_place),
        cmocka_unit_test(chunks_of_any_size_work),
        cmocka_unit_test(threads_and_spans_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
