/* The reference against worked examples, and against the definition computed the slow way. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "cases.h"

#define NUMBERS(...) (const double[]){__VA_ARGS__}, LENGTH(((const double[]){__VA_ARGS__}))

static void expect_output(const solved_case *solved, int output, const double *expected,
                          size_t length) {
    assert_int_equal(solved->answer.arrays[output].rows, length);
    for (int64_t i = 0; i < (int64_t)length; i++)
        if (!(fabs(answer_at(solved, output, i) - expected[i]) <= 1e-6 * fabs(expected[i])))
            fail_msg("%s: %s[%d] is %g, not %g", solved->name, solved->outline.outputs[output].name,
                     (int)i, answer_at(solved, output, i), expected[i]);
}

static void expect_example(const char *params, const float *x, size_t count, int output,
                           const double *expected, size_t length) {
    solved_case *solved = solve_case(params, x, count);
    expect_output(solved, output, expected, length);
    free_case(solved);
}

static void the_worked_examples_hold(void **state) {
    (void)state;
    static const float across[] = {-10, -6, -1.25F, 0, 1.25F, 6, 10}, upper[] = {0, 2, 5, 8, 10};
    static const float across_log[] = {-10, -3, -1.25F, 0, 1.25F, 3, 10};
    static const float mixed[] = {-9, -5, -1.5F, -1, 1.5F, 5, 9, 10};
    expect_example("method=uniform threshold=1 bins=7", across, 7, QUANTIZE_RESTORED,
                   NUMBERS(-12.25, -7.75, -3.25, 0, 3.25, 7.75, 12.25));
    expect_example("method=uniform threshold=1 bins=8", upper, 5, QUANTIZE_RESTORED,
                   NUMBERS(0, 2.5, 5.5, 8.5, 11.5));
    expect_example("method=log threshold=1 bins=7", across_log, 7, QUANTIZE_RESTORED,
                   NUMBERS(-10, -3.162278, -1, 0, 1, 3.162278, 10));
    expect_example("method=uniform threshold=1 bins=8", mixed, 8, QUANTIZE_CODES,
                   NUMBERS(1, 2, 2, 3, 4, 5, 6, 7));
    expect_example("method=log threshold=1 bins=8", mixed, 8, QUANTIZE_CODES,
                   NUMBERS(0, 1, 2, 3, 5, 6, 7, 7));
}

static void the_threshold_is_a_sorted_magnitude(void **state) {
    (void)state;
    static const float x[] = {-4, 0, 3, -1, 2};
    static const double fractions[] = {0, 0.2, 0.5, 0.79, 1}, thresholds[] = {1e-16, 1, 2, 3, 4};
    for (size_t i = 0; i < LENGTH(fractions); i++)
        expect_example(text_of("threshold_fraction=%g", fractions[i]), x, 5, QUANTIZE_RANGE,
                       NUMBERS(thresholds[i], 4));
}

static void the_extreme_gets_a_bin_at_its_own_end(void **state) {
    (void)state;
    float x[] = {0, 1, -1, 2, -4, 14, -16, -100};
    solved_case *solved = solve_case("method=lloyd threshold=1 bins=6", x, LENGTH(x));
    expect_output(solved, QUANTIZE_VALUES, NUMBERS(-100, -15, -3, 0, 3, 15));
    expect_output(solved, QUANTIZE_BOUNDARIES, NUMBERS(-57.5, -9, -1, 1, 9));
    expect_output(solved, QUANTIZE_CODES, NUMBERS(3, 3, 3, 4, 2, 5, 1, 0));
    static const gb_metric metrics[] = {{"zero_bin", 3},
                                        {"mse", 0.75},
                                        {"max_error", 1},
                                        {"psnr", 41.2493874},
                                        {"entropy_bits", 2.4056391}};
    for (size_t i = 0; i < LENGTH(metrics); i++)
        assert_true(fabs(metric_of(solved, metrics[i].name) - metrics[i].value) < 1e-6);
    free_case(solved);
    x[7] = 100;
    expect_example("method=lloyd threshold=1 bins=6", x, LENGTH(x), QUANTIZE_VALUES,
                   NUMBERS(-15, -3, 0, 3, 15, 100));
}

/* The levels start at 1, 4 and 16, so the second has the cell from 2.5 to 10. */
static void an_empty_level_moves_to_the_middle_of_its_cell(void **state) {
    (void)state;
    expect_example("method=lloyd threshold=1 bins=7 iterations=1", (float[]){2, 64, 70}, 3,
                   QUANTIZE_LEVELS, NUMBERS(2, 6.25, 64));
}

static int nearest_level(const solved_case *solved, double magnitude) {
    int best = 0;
    for (int j = 1; j < solved->answer.arrays[QUANTIZE_LEVELS].rows; j++)
        if (fabs(magnitude - answer_at(solved, QUANTIZE_LEVELS, j)) <
            fabs(magnitude - answer_at(solved, QUANTIZE_LEVELS, best)))
            best = j;
    return best;
}

static void an_iteration_is_a_step_of_k_means(void **state) {
    (void)state;
    enum { LEVELS = 9 };
    solved_case *before = solve_case("method=lloyd n=5000 bins=19 iterations=3", NULL, 0);
    solved_case *after = solve_case("method=lloyd n=5000 bins=19 iterations=4", NULL, 0);
    double means[LEVELS] = {0}, counts[LEVELS] = {0}, error = 0;
    for (int i = 0; i < 5000; i++) {
        double magnitude = fabs(gb_array_at(&before->problem.inputs[0].array, i, 0));
        if (magnitude <= answer_at(before, QUANTIZE_RANGE, 0) ||
            magnitude == answer_at(before, QUANTIZE_RANGE, 1))
            continue;
        int j = nearest_level(before, magnitude);
        means[j] += (magnitude - means[j]) / ++counts[j];
        error += pow(magnitude - answer_at(before, QUANTIZE_LEVELS, j), 2);
    }
    expect_output(after, QUANTIZE_LEVELS, means, LEVELS);
    expect_output(after, QUANTIZE_TRAINING, NUMBERS(4, error, true));

    /* The runner resumes the reference from a variant's state, with an empty scratch. */
    gb_outputs resumed;
    assert_ok(gb_outputs_new(&after->outline, &resumed));
    quantize_reference.start(&after->problem, resumed.arrays);
    for (int i = QUANTIZE_LEVELS; i <= QUANTIZE_TRAINING; i++)
        gb_array_pack(&before->answer.arrays[i], resumed.arrays[i].data);
    assert_ok(quantize_reference.step(&after->problem, resumed.arrays));
    assert_string_equal(gb_outputs_digest(&resumed).hex, gb_outputs_digest(&after->answer).hex);
    gb_outputs_free(&resumed);
    free_case(before);
    free_case(after);
}

static double error_after(int iterations, int *taken) {
    solved_case *solved =
        solve_case(text_of("method=lloyd n=50000 bins=9 iterations=%d", iterations), NULL, 0);
    double error = answer_at(solved, QUANTIZE_TRAINING, TRAINING_ERROR);
    *taken = solved->iterations;
    free_case(solved);
    return error;
}

static void training_stops_when_the_error_settles_or_at_the_cap(void **state) {
    (void)state;
    int settled = 0, taken = 0;
    double last = error_after(1000, &settled);
    assert_in_range(settled, 3, 999);
    double previous = error_after(settled - 1, &taken);
    assert_int_equal(taken, settled - 1);
    assert_true(previous - last < 1e-6 * last);
    assert_true(error_after(settled - 2, &taken) - previous >= 1e-6 * previous);
}

static void expect_sound_answer(const char *params, const float *x, size_t count) {
    solved_case *solved = solve_case(params, x, count);
    double zero_bin = metric_of(solved, "zero_bin"), t = metric_of(solved, "threshold");
    for (int i = 0; i < (int)count; i++) {
        double code = answer_at(solved, QUANTIZE_CODES, i);
        double restored = answer_at(solved, QUANTIZE_RESTORED, i);
        assert_true(code < (double)gb_int(&solved->problem.params, "bins") && isfinite(restored));
        assert_true((code > zero_bin) == (x[i] > t) && (code < zero_bin) == (x[i] < -t));
        assert_true((restored > 0) == (x[i] > t) && (restored < 0) == (x[i] < -t));
    }
    assert_true(isfinite(metric_of(solved, "mse")) && !isinf(metric_of(solved, "psnr")));
    free_case(solved);
}

static void degenerate_data_gives_codes_in_range_and_on_the_right_side(void **state) {
    (void)state;
    static const char *const methods[] = {"uniform", "log", "lloyd"};
    static const float inputs[][4] = {{0, 0, -0.0F, 0},
                                      {3, 3, 3, 3},
                                      {-1, 1, 0x1.000002p0F, -0x1.000002p0F},
                                      {FLT_MAX, 0, -FLT_MAX, FLT_TRUE_MIN}};
    for (size_t m = 0; m < LENGTH(methods); m++) {
        for (size_t i = 0; i < LENGTH(inputs); i++) {
            for (int bins = 5; bins <= 6; bins++) {
                const char *params = text_of("method=%s bins=%d", methods[m], bins);
                expect_sound_answer(params, inputs[i], 1);
                expect_sound_answer(params, inputs[i], 4);
                expect_sound_answer(text_of("%s threshold=1", params), inputs[i], 4);
                expect_sound_answer(text_of("%s threshold=1e-45", params), inputs[i], 4);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_worked_examples_hold),
        cmocka_unit_test(the_threshold_is_a_sorted_magnitude),
        cmocka_unit_test(the_extreme_gets_a_bin_at_its_own_end),
        cmocka_unit_test(an_empty_level_moves_to_the_middle_of_its_cell),
        cmocka_unit_test(an_iteration_is_a_step_of_k_means),
        cmocka_unit_test(training_stops_when_the_error_settles_or_at_the_cap),
        cmocka_unit_test(degenerate_data_gives_codes_in_range_and_on_the_right_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
