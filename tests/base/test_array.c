#include <math.h>
#include <stdlib.h>

#include <gpubench/array.h>

#include "base/alloc.h"
#include "support/test.h"

/* Every byte differs from its neighbours, so a wrong stride or size shows. */
static void expect_packing(gb_array array) {
    size_t size = gb_type_size(array.type);
    size_t span =
        ((array.rows - 1) * array.row_stride + (array.cols - 1) * array.col_stride + 1) * size;
    unsigned char *source = array.data = gb_new(span, 1);
    unsigned char *dense = gb_new(gb_array_bytes(&array), 1);
    for (size_t i = 0; i < span; i++)
        source[i] = (unsigned char)(i % 251);
    gb_array_pack(&array, dense);
    for (int64_t i = 0; i < array.rows * array.cols; i++) {
        int64_t index = i / array.cols * array.row_stride + i % array.cols * array.col_stride;
        assert_memory_equal(dense + i * size, source + index * size, size);
    }
    free(source);
    free(dense);
}

static void packing_follows_the_strides(void **state) {
    (void)state;
    static const gb_type types[] = {GB_U8, GB_U16, GB_F32, GB_F64};
    static const int64_t shapes[][2] = {{1, 1}, {1, 7}, {7, 1}, {5, 3}, {60001, 5}};
    for (size_t type = 0; type < sizeof types / sizeof *types; type++) {
        for (size_t shape = 0; shape < sizeof shapes / sizeof *shapes; shape++) {
            gb_array array = gb_matrix(types[type], shapes[shape][0], shapes[shape][1]);
            expect_packing(array);
            array.row_stride++;
            expect_packing(array);
            array.row_stride = 1;
            array.col_stride = array.rows;
            expect_packing(array);
        }
    }
}

static void a_view_of_rows_shares_the_data(void **state) {
    (void)state;
    int32_t by_columns[] = {0, 2, 4, -1, -3, -5};
    gb_array array = {GB_I32, .rows = 3, .cols = 2, .row_stride = 1, .col_stride = 3, by_columns};
    gb_array view = gb_array_rows(&array, 1, 2);
    assert_false(gb_array_is_dense(&view));
    assert_int_equal(gb_array_bytes(&view), 16);
    assert_true(gb_array_at(&view, 0, 0) == 2 && gb_array_at(&view, 1, 1) == -5);
}

static uint16_t rounded(gb_type type, double value) {
    uint16_t bits = 0;
    gb_array_set(&(gb_array){type, .data = &bits}, 0, 0, value);
    return bits;
}

static double value_of(gb_type type, uint16_t bits) {
    return gb_array_at(&(gb_array){type, .data = &bits}, 0, 0);
}

static void halves_keep_every_value_and_round_ties_to_even(void **state) {
    (void)state;
    assert_true(value_of(GB_F16, 0x7bff) == 65504 && value_of(GB_F16, 0x8001) == -0x1p-24);
    assert_true(value_of(GB_BF16, 0x4049) == 3.140625 && value_of(GB_BF16, 1) == 0x1p-133);
    assert_int_equal(rounded(GB_F16, 65520), 0x7c00);
    assert_int_equal(rounded(GB_BF16, -1e300), 0xff80);
    for (gb_type type = GB_F16; type <= GB_BF16; type++) {
        assert_true(isnan(value_of(type, rounded(type, NAN))));
        for (int bits = 0; isfinite(value_of(type, bits + 1)); bits++) {
            double value = value_of(type, bits), tie = (value + value_of(type, bits + 1)) / 2;
            assert_int_equal(rounded(type, -value), bits | 0x8000);
            assert_int_equal(rounded(type, tie), bits + bits % 2);
            assert_int_equal(rounded(type, nextafter(tie, 0)), bits);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packing_follows_the_strides),
        cmocka_unit_test(a_view_of_rows_shares_the_data),
        cmocka_unit_test(halves_keep_every_value_and_round_ties_to_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
