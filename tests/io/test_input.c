#include <fcntl.h>

#include "io/input.h"
#include "reading.h"

static void a_new_input_is_zeroed_and_shared(void **state) {
    (void)state;
    gb_input input;
    assert_ok(gb_input_new(gb_matrix(GB_F64, 1000, 3), &input));
    assert_int_equal(input.mapped_bytes, 24000);
    assert_false(input.is_users_file);
    double *values = input.array.data;
    for (int i = 0; i < 3000; i++) {
        assert_true(values[i] == 0);
        values[i] = i;
    }
    expect_shareable(&input);
    int descriptor = input.descriptor;
    gb_input_free(&input);
    assert_int_equal(fcntl(descriptor, F_GETFD), -1);
}

static void freeing_a_zeroed_input_leaves_standard_input_alone(void **state) {
    (void)state;
    int before = fcntl(0, F_GETFD);
    gb_input input = {0};
    gb_input_free(&input);
    assert_int_equal(fcntl(0, F_GETFD), before);
}

static void a_size_that_wraps_around_is_unsupported(void **state) {
    (void)state;
    gb_input input;
    assert_int_equal(gb_input_new(gb_matrix(GB_F32, INT64_C(1) << 60, 4), &input), GB_UNSUPPORTED);
    assert_contains(gb_error_message(), "needs 16 EiB");
    assert_null(input.mapping);
}

static void growing_and_shrinking_keep_the_values(void **state) {
    (void)state;
    enum { ROWS = 300000 };
    gb_input input;
    assert_ok(gb_input_new(gb_vector(GB_I32, 1), &input));
    for (int32_t row = 0; row < ROWS; row++) {
        assert_ok(gb_input_reserve(&input, row + 1));
        ((int32_t *)input.array.data)[row] = row;
    }
    assert_ok(gb_input_resize(&input, ROWS));
    assert_int_equal(input.mapped_bytes, 4 * ROWS);
    assert_true(input.array.is_vector);
    for (int32_t row = 0; row < ROWS; row++)
        assert_int_equal(((int32_t *)input.array.data)[row], row);
    expect_shareable(&input);
    gb_input_free(&input);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_input_is_zeroed_and_shared),
        cmocka_unit_test(freeing_a_zeroed_input_leaves_standard_input_alone),
        cmocka_unit_test(a_size_that_wraps_around_is_unsupported),
        cmocka_unit_test(growing_and_shrinking_keep_the_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
