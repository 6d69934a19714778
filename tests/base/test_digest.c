#include <stdlib.h>

#include "base/alloc.h"
#include "base/digest.h"
#include "support/test.h"

static gb_digest digest_of(gb_array shape, void *data) {
    shape.data = data;
    return gb_digest_array(&shape);
}

static void bytes_give_the_published_xxh3_value(void **state) {
    (void)state;
    assert_string_equal(gb_digest_bytes("", 0).hex, "99aa06d3014798d86001c324468d497f");
}

/* Rows that straddle blocks, rows longer than a block, and enough blocks for threads. */
static void strides_do_not_matter(void **state) {
    (void)state;
    static const int64_t shapes[][2] = {{3, 2}, {100003, 7}, {3, 150001}};
    for (size_t shape = 0; shape < sizeof shapes / sizeof *shapes; shape++) {
        int64_t rows = shapes[shape][0], cols = shapes[shape][1];
        float *dense = gb_new(rows * cols, 4), *transposed = gb_new(rows * cols, 4);
        float *padded = gb_new(rows * (cols + 1), 4);
        for (int64_t i = 0; i < rows * cols; i++)
            dense[i] = transposed[i % cols * rows + i / cols] = padded[i + i / cols] = (float)i;
        gb_array array = gb_matrix(GB_F32, rows, cols);
        gb_digest expected = digest_of(array, dense);
        array.row_stride = cols + 1;
        assert_true(gb_digest_equal(digest_of(array, padded), expected));
        array.row_stride = 1;
        array.col_stride = rows;
        assert_true(gb_digest_equal(digest_of(array, transposed), expected));
        free(dense);
        free(transposed);
        free(padded);
    }
}

static void all_nans_count_as_one(void **state) {
    (void)state;
    uint32_t singles[] = {0x7fc00000, 0xffc12345, 0x7f800001, 0x7f800000};
    uint64_t doubles[] = {0x7ff8000000000000, 0xfff8000000012345, 0x7ff0000000000001,
                          0x7ff0000000000000};
    gb_array single = gb_vector(GB_F32, 1), wide = gb_vector(GB_F64, 1);
    for (int i = 1; i < 4; i++) {
        bool is_nan = i < 3;
        assert_int_equal(
            gb_digest_equal(digest_of(single, singles), digest_of(single, singles + i)), is_nan);
        assert_int_equal(gb_digest_equal(digest_of(wide, doubles), digest_of(wide, doubles + i)),
                         is_nan);
    }
    assert_int_equal(singles[1], 0xffc12345);
    gb_array integer = gb_vector(GB_U32, 1);
    assert_false(gb_digest_equal(digest_of(integer, singles), digest_of(integer, singles + 1)));
}

static void one_bit_matters_wherever_it_is(void **state) {
    (void)state;
    enum { LENGTH = 140001 };
    static uint32_t bits[LENGTH];
    static const int places[] = {0, 65535, 65536, LENGTH - 1};
    gb_array array = gb_vector(GB_F32, LENGTH);
    gb_digest zeros = digest_of(array, bits);
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        for (int bit = 0; bit < 32; bit += 31) {
            bits[places[i]] = 1U << bit;
            assert_false(gb_digest_equal(digest_of(array, bits), zeros));
        }
        bits[places[i]] = 0;
    }
}

static void shape_and_type_matter(void **state) {
    (void)state;
    uint32_t bits[6] = {0};
    gb_digest digest = digest_of(gb_matrix(GB_F32, 2, 3), bits);
    assert_false(gb_digest_equal(digest, digest_of(gb_matrix(GB_F32, 3, 2), bits)));
    assert_false(gb_digest_equal(digest, digest_of(gb_matrix(GB_I32, 2, 3), bits)));
    assert_false(gb_digest_equal(gb_digest_extend(digest, "a"), gb_digest_extend(digest, "b")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_give_the_published_xxh3_value),
        cmocka_unit_test(strides_do_not_matter),
        cmocka_unit_test(all_nans_count_as_one),
        cmocka_unit_test(one_bit_matters_wherever_it_is),
        cmocka_unit_test(shape_and_type_matter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
