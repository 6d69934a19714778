/* The generator and the starting centroids. */
#include <omp.h>

#include "algorithms/kmeans/filter.h"
#include "checking.h"
#include "measure/reference.h"

static gb_digest digest_of_answer(const test_case *of) {
    gb_outputs outputs;
    assert_ok(gb_outputs_new(&of->outline, &outputs));
    kmeans_reference.start(&of->problem, outputs.arrays);
    for (int i = 0; i < of->outline.iterations; i++)
        assert_ok(kmeans_reference.step(&of->problem, outputs.arrays));
    gb_digest digest = gb_outputs_digest(&outputs);
    gb_outputs_free(&outputs);
    return digest;
}

/* Stored results name cases by these digests. A change needs a new version of the generator or
 * the reference. */
static void digests_are_pinned_for_any_thread_count(void **state) {
    (void)state;
    static const struct {
        const char *params, *input, *answer;
    } pins[] = {
        {"n=1000 d=5 k=7", "ffe251e655808da9cfd163011bd7cb6c", "d922297647a911bbea39b0304f10cb64"},
        {"n=1000 d=4 k=7 type=f64 seed=2^40", "5348bc3fbd5e9e175c31553201abde70",
         "41f34efc70ad1c93ba93d3b8822a5a42"},
        {"n=500 d=3 k=4 data=uniform init=random", "9de4382d6b33b65afb57092e078a0414",
         "39a37a2d67138a288e754ce9fa606b17"},
        {"n=500 d=3 k=4 data=far init=plusplus", "bf512b2c82c4eb6cf3097292682f9313",
         "3d477f27ecc3069ef74ee8fb9e7d595c"},
        {"n=500 d=3 k=4 data=tiny", "e82dc9023208694672feea7bfede9c7f",
         "0232bc27fa45868a1f4a2bbc45cccd39"},
        {"n=500 d=3 k=4 data=outlier type=f64", "ae7937030d9824987090b68ab9bb3b55",
         "7a41b75d436cf71ca07cc5f298c7075a"},
    };
    for (int threads = 1; threads <= 3; threads += 2) {
        omp_set_num_threads(threads);
        for (size_t i = 0; i < LENGTH(pins); i++) {
            test_case *of = open_case(pins[i].params, NULL, DENSE);
            gb_digest points = gb_digest_array(&of->problem.inputs[0].array);
            assert_string_equal(gb_digest_extend((gb_digest){""}, points.hex).hex, pins[i].input);
            assert_string_equal(digest_of_answer(of).hex, pins[i].answer);
            close_case(of);
        }
    }
}

static int count_between(const char *data, double least, double most) {
    test_case *of = open_case(text_of("n=1000 d=1 k=3 data=%s", data), NULL, DENSE);
    int count = 0;
    for (int i = 0; i < 1000; i++) {
        double x = gb_array_at(&of->problem.inputs[0].array, i, 0);
        count += x >= least && x <= most;
    }
    close_case(of);
    return count;
}

static void the_three_scales_are_what_their_names_say(void **state) {
    (void)state;
    assert_int_equal(count_between("far", 1e6 - 20, 1e6 + 20), 1000);
    assert_int_equal(count_between("tiny", -2e-19, 2e-19), 1000);
    assert_int_equal(count_between("tiny", 0, 0), 0);
    assert_int_equal(count_between("outlier", 0.8, 1.2), 999);
    assert_int_equal(count_between("outlier", 1e9, 1e9), 1);
}

static double row_number(cell at) {
    return (double)at.row;
}

/* The first feature of each starting centroid, which must be a whole number below 64, as bits. */
static uint64_t starts_of(const char *params, point_rule *rule) {
    test_case *of = open_case(params, rule, PADDED_ROWS);
    const gb_array *start = &of->problem.derived[KMEANS_START].array;
    uint64_t chosen = 0;
    for (int64_t j = 0; j < start->rows; j++)
        chosen |= (uint64_t)1 << (int)gb_array_at(start, j, 0);
    close_case(of);
    return chosen;
}

static void every_start_takes_distinct_points(void **state) {
    (void)state;
    assert_int_equal(starts_of("n=40 d=2 k=5 init=first", row_number), 0x1f);
    assert_int_equal(starts_of("n=40 d=2 k=40 init=random", row_number), 0xffffffffff);
    assert_int_equal(starts_of("n=40 d=2 k=40 init=plusplus", row_number), 0xffffffffff);
}

/* Most rows are one point, whose zeros have either sign. Rows 30 to 33 are the only others. */
static double mostly_zero(cell at) {
    return at.row >= 30 && at.row <= 33 ? (double)at.row : at.row % 2 ? 0.0 : -0.0;
}

static void repeated_points_start_one_cluster(void **state) {
    (void)state;
    const uint64_t all = (uint64_t)0xf << 30 | 1;
    assert_int_equal(starts_of("n=40 d=2 k=3 init=first", mostly_zero), (uint64_t)3 << 30 | 1);
    assert_int_equal(starts_of("n=40 d=2 k=9 init=first", mostly_zero), all);
    for (int seed = 0; seed < 40; seed++)
        assert_int_equal(starts_of(text_of("n=40 d=2 k=5 seed=%d init=%s", seed,
                                           seed % 4 ? "random" : "plusplus"),
                                   mostly_zero),
                         all);
}

static void random_starts_favour_no_point(void **state) {
    (void)state;
    int counts[6] = {0};
    for (int seed = 0; seed < 600; seed++) {
        uint64_t chosen = starts_of(text_of("n=6 d=1 k=2 init=random seed=%d", seed), row_number);
        for (int row = 0; row < 6; row++)
            counts[row] += (int)(chosen >> row & 1);
    }
    for (int row = 0; row < 6; row++)
        assert_in_range(counts[row], 160, 240);
}

/* From 0, 1 and 2, the ends are chosen together with probability (4/5 + 0 + 4/5) / 3. By distance
 * unsquared it would be 4/9, and at random 1/3. */
static void plusplus_draws_in_proportion_to_squared_distance(void **state) {
    (void)state;
    int ends = 0;
    for (int seed = 0; seed < 1500; seed++)
        ends += starts_of(text_of("n=3 d=1 k=2 init=plusplus seed=%d", seed), row_number) == 5;
    assert_in_range(ends, 740, 860);
}

static double seven(cell at) {
    (void)at;
    return 7;
}

static void plusplus_copes_with_identical_points(void **state) {
    (void)state;
    assert_int_equal(starts_of("n=9 d=2 k=4 init=plusplus", seven), 1 << 7);
}

/* Three places, each a ten-thousandth as wide as they lie apart. */
static double three_cities(cell at) {
    return duplicates(at) + 1e-4 * one_binade(at);
}

static bool is_crowded(point_rule *rule) {
    test_case *of = open_case("n=3000 d=2 k=1000", rule, DENSE);
    bool crowded =
        kmeans_is_crowded(&of->problem.inputs[0].array, &of->problem.derived[KMEANS_START].array);
    close_case(of);
    return crowded;
}

static void centroids_in_a_few_tight_places_are_too_crowded_to_filter(void **state) {
    (void)state;
    assert_true(is_crowded(three_cities));
    assert_false(is_crowded(NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digests_are_pinned_for_any_thread_count),
        cmocka_unit_test(the_three_scales_are_what_their_names_say),
        cmocka_unit_test(every_start_takes_distinct_points),
        cmocka_unit_test(repeated_points_start_one_cluster),
        cmocka_unit_test(random_starts_favour_no_point),
        cmocka_unit_test(plusplus_draws_in_proportion_to_squared_distance),
        cmocka_unit_test(plusplus_copes_with_identical_points),
        cmocka_unit_test(centroids_in_a_few_tight_places_are_too_crowded_to_filter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
