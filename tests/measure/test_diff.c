#include <float.h>
#include <math.h>

#include "measure/reference.h"
#include "support/test.h"

static gb_diff_record diff_of(gb_array shape, const void *got, const void *expected,
                              const double *allowed) {
    gb_array first = shape, second = shape;
    first.data = (void *)got;
    second.data = (void *)expected;
    gb_diff_record diff = {.max_absolute = 9, .mismatches = 9};
    gb_diff_arrays(&first, &second, allowed, &diff);
    return diff;
}

static gb_diff_record diff_of_doubles(double got, double expected, const double *allowed) {
    return diff_of(gb_vector(GB_F64, 1), &got, &expected, allowed);
}

static void each_error_is_the_largest_of_its_kind(void **state) {
    (void)state;
    gb_diff_record diff = diff_of(gb_matrix(GB_F32, 2, 2), (float[]){7, 1028, 1.5F, 2},
                                  (float[]){7, 1024, 1, 2}, NULL);
    assert_true(diff.max_absolute == 4 && diff.max_relative == 0.5 && diff.max_ulps == 0x1p22);
    assert_int_equal(diff.mismatches, 2);
    assert_int_equal(diff.first_mismatch, 1);
    assert_true(diff_of_doubles(-DBL_TRUE_MIN, DBL_TRUE_MIN, NULL).max_ulps == 2);
}

static void a_mismatch_is_found_at_any_index(void **state) {
    (void)state;
    enum { COUNT = 513 };
    const uint8_t zeros[COUNT] = {0};
    for (int i = 0; i < COUNT; i++) {
        uint8_t got[COUNT] = {0};
        got[i] = 1;
        assert_int_equal(diff_of(gb_vector(GB_U8, COUNT), got, zeros, NULL).first_mismatch, i);
    }
    gb_diff_record same = diff_of(gb_vector(GB_U8, COUNT), zeros, zeros, NULL);
    assert_true(same.mismatches == 0 && same.first_mismatch == GB_NONE && same.max_absolute == 0);
}

static void integers_too_large_for_a_double_still_differ(void **state) {
    (void)state;
    gb_diff_record diff =
        diff_of(gb_vector(GB_I64, 1), (int64_t[]){INT64_MAX}, (int64_t[]){INT64_MAX - 1}, NULL);
    assert_true(diff.mismatches == 1 && diff.max_absolute == 1);
}

static void equal_bits_tell_zeros_apart_but_not_nans(void **state) {
    (void)state;
    assert_int_equal(diff_of_doubles(-0.0, 0, NULL).mismatches, 1);
    assert_int_equal(diff_of_doubles(-0.0, 0, (double[]){0}).mismatches, 0);
    assert_int_equal(diff_of_doubles(-NAN, NAN, NULL).mismatches, 0);
    assert_int_equal(diff_of_doubles(INFINITY, INFINITY, NULL).mismatches, 0);
}

static void a_bound_is_inclusive_and_excuses_nothing_that_is_not_finite(void **state) {
    (void)state;
    assert_true(diff_of_doubles(1.25, 1, (double[]){1}).bound_share == 0.25);
    assert_int_equal(diff_of_doubles(2, 1, (double[]){1}).mismatches, 0);
    assert_int_equal(diff_of_doubles(nextafter(2, 3), 1, (double[]){1}).mismatches, 1);
    assert_int_equal(diff_of_doubles(2, 1, (double[]){NAN}).mismatches, 1);
    static const double pairs[][2] = {{NAN, 1}, {1, NAN}, {INFINITY, 1}, {INFINITY, -INFINITY}};
    for (size_t i = 0; i < LENGTH(pairs); i++) {
        gb_diff_record diff = diff_of_doubles(pairs[i][0], pairs[i][1], (double[]){INFINITY});
        assert_true(diff.mismatches == 1 && isinf(diff.max_absolute));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_error_is_the_largest_of_its_kind),
        cmocka_unit_test(a_mismatch_is_found_at_any_index),
        cmocka_unit_test(integers_too_large_for_a_double_still_differ),
        cmocka_unit_test(equal_bits_tell_zeros_apart_but_not_nans),
        cmocka_unit_test(a_bound_is_inclusive_and_excuses_nothing_that_is_not_finite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
