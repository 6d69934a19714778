/* .npy, .fvecs, .bin and .f32. The files are written for a little-endian host. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "reading.h"

static const double by_rows[] = {0, 1, 2, 3, 4, 5};
static const float singles[] = {0, 1, 2, 3, 4, 5}, by_columns[] = {0, 3, 1, 4, 2, 5};

static const char *write_parts(const char *name, const void *header, size_t header_size,
                               const void *values, size_t size) {
    char bytes[512];
    memcpy(bytes, header, header_size);
    memcpy(bytes + header_size, values, size);
    return scratch_bytes(name, bytes, header_size + size);
}

typedef struct {
    const char *descr, *shape;
    bool is_fortran;
    int version;
} npy_header;

static const char *write_npy(npy_header fields, const void *values, size_t size) {
    char header[128] = "\223NUMPY";
    int start = fields.version > 1 ? 12 : 10;
    header[6] = (char)(fields.version > 1 ? fields.version : 1);
    header[8] = (char)(sizeof header - start);
    gb_append_text(header + start, sizeof header - start,
                   "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }%128s", fields.descr,
                   fields.is_fortran ? "True" : "False", fields.shape, "");
    header[sizeof header - 1] = '\n';
    return write_parts("a.NPY", header, sizeof header, values, size);
}

static const char *write_bin(uint64_t cols, uint64_t rows, const float *values, size_t size) {
    const uint64_t header[] = {cols, 0, rows};
    return write_parts("a.bin", header, sizeof header, values, size);
}

static const char *write_fvecs(int32_t second_length, size_t size) {
    const struct {
        int32_t length;
        float values[3];
    } rows[] = {{3, {0, 1, 2}}, {second_length, {3, 4, 5}}};
    return scratch_bytes("a.fvecs", rows, size);
}

/* The same matrix whether it is mapped or converted, and whichever columns are left out. */
static void expect_two_by_three(const char *path) {
    for (gb_type type = GB_F32; type <= GB_F64; type++) {
        gb_read_request request = {.path = path, .type = type, .finite_only = true};
        const char *way = type == GB_F32 ? "f32, mapped" : "f32, copied";
        assert_contains(expect_values(request, 2, 3, by_rows), way);
        request.ignore = "first";
        assert_contains(expect_values(request, 2, 2, (const double[]){1, 2, 4, 5}), way);
        request.ignore = "last";
        assert_contains(expect_values(request, 2, 2, (const double[]){0, 1, 3, 4}), way);
        request.ignore = "1";
        assert_contains(expect_values(request, 2, 2, (const double[]){0, 2, 3, 5}),
                        "column 1 (ignored)");
    }
}

static void every_layout_gives_the_same_matrix(void **state) {
    (void)state;
    for (int version = 1; version <= 3; version++)
        expect_two_by_three(write_npy((npy_header){"<f4", "(2, 3)", false, version}, singles, 24));
    expect_two_by_three(write_npy((npy_header){"<f4", "(2L, 3L)", true, 1}, by_columns, 24));
    expect_two_by_three(write_bin(3, 2, by_columns, 24));
    expect_two_by_three(write_fvecs(3, 32));
}

static const char *write_pair(const char *descr, const void *values) {
    return write_npy((npy_header){.descr = descr, .shape = "(2,)"}, values,
                     2 * (size_t)(descr[2] - '0'));
}

static void every_element_type_is_converted(void **state) {
    (void)state;
    static const struct {
        const char *descr, *bytes;
        double values[2];
    } pairs[] = {
        {"|b1", "\1\0", {1, 0}},
        {"|i1", "\377\177", {-1, 127}},
        {"|u1", "\377\177", {255, 127}},
        {"<i2", "\0\200\1\2", {-32768, 513}},
        {">u2", "\200\0\1\2", {32768, 258}},
        {">i4", "\377\377\377\376\0\0\1\0", {-2, 256}},
        {"<u4", "\0\0\0\200\1\0\0\0", {0x1p31, 1}},
        {"<i8", "\377\377\377\377\377\377\377\377\0\0\0\0\0\0\0\200", {-1, -0x1p63}},
        {">u8", "\200\0\0\0\0\0\0\0\0\0\0\0\0\0\0\7", {0x1p63, 7}},
        {">f4", "\77\300\0\0\300\0\0\0", {1.5, -2}},
        {">f8", "\77\370\0\0\0\0\0\0\300\0\0\0\0\0\0\0", {1.5, -2}},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        gb_read_request request = request_for(write_pair(pairs[i].descr, pairs[i].bytes), NULL);
        assert_null(strstr(expect_values(request, 2, 1, pairs[i].values), "rounded"));
    }
}

static void rounding_happens_once_and_is_mentioned(void **state) {
    (void)state;
    const double doubles[] = {0.1, 1e-300};
    gb_read_request request = request_for(write_pair("<f8", doubles), NULL);
    assert_contains(expect_values(request, 2, 1, (const double[]){0.1F, 0}),
                    "f64 values were rounded to f32 (type=f64 keeps them)");
    request.type = GB_F64;
    assert_contains(expect_values(request, 2, 1, doubles), "f64, mapped");

    /* By way of a double, the 1 would be lost and the tie would go down. */
    const int64_t integers[] = {(INT64_C(1) << 60) + (INT64_C(1) << 36) + 1, 0};
    expect_values(request_for(write_pair("<i8", integers), NULL), 2, 1,
                  (const double[]){0x1p60 + 0x1p37, 0});
}

static void a_file_larger_than_memory_is_mapped(void **state) {
    (void)state;
    const int64_t rows = INT64_C(1) << 37;
    const char *path = write_bin(2, rows, singles, 24);
    assert_int_equal(truncate(path, 24 + 8 * rows), 0);
    gb_input input;
    char note[GB_NOTE_SIZE];
    assert_ok(gb_input_read(&(gb_read_request){.path = path, .type = GB_F32}, &input, note));
    assert_true(input.is_users_file);
    assert_int_equal(input.array.rows, rows);
    assert_true(gb_array_at(&input.array, 5, 0) == 5 &&
                gb_array_at(&input.array, rows - 1, 1) == 0);
    gb_input_free(&input);
    assert_int_equal(gb_input_read(&(gb_read_request){.path = path, .type = GB_F64}, &input, note),
                     GB_UNSUPPORTED);
    assert_contains(gb_error_message(), "needs 2 TiB");
}

static void a_bad_value_is_named_by_row_and_column(void **state) {
    (void)state;
    const char *path = write_bin(3, 2, (const float[]){0, 3, 1, 4, 2, NAN}, 24);
    for (gb_type type = GB_F32; type <= GB_F64; type++) {
        gb_read_request request = {.path = path, .type = type, .ignore = "0", .finite_only = true};
        expect_refusal(request, "row 1, column 2 (counting from 0) holds nan");
        request.ignore = "last";
        expect_values(request, 2, 2, (const double[]){0, 1, 3, 4});
    }
    gb_read_request request = {.path = write_pair("<f8", (const double[]){INFINITY, 1e39})};
    expect_refusal(request, "row 1, column 0 (counting from 0) holds 1e+39, which is too large");
}

static void i32_takes_exact_integers_only(void **state) {
    (void)state;
    gb_read_request request = {.path = write_pair("<i4", (const int32_t[]){INT32_MIN, INT32_MAX}),
                               .type = GB_I32};
    assert_contains(expect_values(request, 2, 1, (const double[]){INT32_MIN, INT32_MAX}), "mapped");
    request.path = write_pair("<f8", (const double[]){-3, 16777217});
    expect_values(request, 2, 1, (const double[]){-3, 16777217});
    request.path = write_pair("<u4", (const uint32_t[]){1, 1U << 31});
    expect_refusal(request,
                   "row 1, column 0 (counting from 0) holds 2.14748e+09, which is too large");
    request.path = write_pair("<f4", (const float[]){1, 0.5F});
    expect_refusal(request, "holds 0.5, which is not a whole number");
    request.path = write_pair("<f4", (const float[]){1, NAN});
    expect_refusal(request, "holds nan, which is not a whole number");
}

static void a_file_cut_anywhere_is_refused(void **state) {
    (void)state;
    const char *paths[] = {write_npy((npy_header){"<f4", "(2, 3)", false, 2}, singles, 24),
                           write_bin(3, 2, by_columns, 24), write_fvecs(3, 32)};
    const int sizes[] = {152, 48, 32};
    for (int i = 0; i < 3; i++) {
        for (int size = sizes[i] - 1; size > 0; size--) {
            assert_int_equal(truncate(paths[i], size), 0);
            if (i < 2 || size != 16) /* one whole row of .fvecs is a valid file */
                expect_refusal(request_for(paths[i], NULL), "truncated");
        }
    }
}

static void a_bad_header_is_explained(void **state) {
    (void)state;
    static const struct {
        npy_header header;
        const char *message;
    } faults[] = {
        {{"<f4", "(1152921504606846976, 4)", false, 1}, "claims 1152921504606846976 rows"},
        {{"<f4", "(1, 99999999999999999999999)", false, 1}, "columns; the limit is"},
        {{"<f4", "(1, 2, 3)", false, 1}, "3 dimensions"},
        {{"<f4", "()", false, 1}, "0 dimensions"},
        {{"<f4", "(0, 3)", false, 1}, "no values"},
        {{"<f4", "(-2, 3)", false, 1}, "no valid 'shape'"},
        {{"<f4", "(1, 3)", false, 1}, "longer than the 1 x 3 values"},
        {{"<c8", "(3,)", false, 1}, "type '<c8'"},
        {{"|O", "(3,)", false, 1}, "type '|O'"},
        {{"<f4", "(2, 3)", false, 4}, "version 4"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        expect_refusal(request_for(write_npy(faults[i].header, singles, 24), NULL),
                       faults[i].message);
    expect_refusal(request_for(write_bin(16, UINT64_C(1) << 60, singles, 0), NULL), "the limit");
    expect_refusal(request_for(scratch_text("b.npy", "1,2,3,4,5\n"), NULL), "does not start as");
    expect_refusal(request_for(scratch_text("b.bin", "1,2,3,4,5,6,7,8,9,10,11,12\n"), NULL),
                   "three little-endian uint64");
    for (gb_type type = GB_F32; type <= GB_F64; type++)
        expect_refusal((gb_read_request){.path = write_fvecs(2, 32), .type = type},
                       "row 1 (counting from 0) claims 2 values");
}

static gb_read_request vector_from(const char *path) {
    gb_read_request request = request_for(path, NULL);
    request.as_vector = true;
    return request;
}

static void raw_floats_are_one_column(void **state) {
    (void)state;
    assert_contains(
        expect_values(request_for(scratch_bytes("a.f32", singles, 24), NULL), 6, 1, by_rows),
        "mapped");
    expect_refusal(request_for(scratch_bytes("a.f32", singles, 22), NULL),
                   "22 bytes end within a value");
}

static void any_array_can_be_read_as_a_vector(void **state) {
    (void)state;
    static const char *const shapes[] = {"(6,)", "(2, 3)", "(1, 2, 3)", "(3, 1, 1, 2)"};
    for (size_t i = 0; i < LENGTH(shapes); i++)
        expect_values(vector_from(write_npy((npy_header){"<f4", shapes[i], false, 1}, singles, 24)),
                      6, 1, by_rows);
    expect_values(vector_from(write_npy((npy_header){"<f4", "()", false, 1}, singles, 4)), 1, 1,
                  by_rows);
    expect_values(vector_from(write_bin(3, 2, by_columns, 24)), 6, 1, by_rows);
    expect_values(vector_from(write_fvecs(3, 32)), 6, 1, by_rows);
    expect_refusal(vector_from(write_npy((npy_header){"<f4", "(2, 3, 4)", false, 1}, singles, 24)),
                   "truncated");
    npy_header wrapping = {"<f4", "(9223372036854775809, 2, 3)", false, 1};
    expect_refusal(vector_from(write_npy(wrapping, singles, 24)), "the limit is 2^40");
}

static void any_column_can_hold_the_classes(void **state) {
    (void)state;
    static const double middle_last[] = {0, 2, 0, 3, 5, 1};
    for (int is_fortran = 0; is_fortran < 2; is_fortran++) {
        gb_read_request request =
            request_for(write_npy((npy_header){"<f4", "(2, 3)", is_fortran, 1},
                                  is_fortran ? by_columns : singles, 24),
                        NULL);
        request.label = "1";
        assert_contains(expect_values(request, 2, 3, middle_last), "2 classes (\"1\", \"4\")");
    }
    const double gap[] = {1, 2, 3, NAN};
    gb_read_request request =
        request_for(write_npy((npy_header){"<f8", "(2, 2)", false, 1}, gap, sizeof gap), NULL);
    request.label = "last";
    expect_refusal(request, "row 1, column 1 (counting from 0) holds nan, where a class belongs");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_gives_the_same_matrix),
        cmocka_unit_test(every_element_type_is_converted),
        cmocka_unit_test(rounding_happens_once_and_is_mentioned),
        cmocka_unit_test(a_file_larger_than_memory_is_mapped),
        cmocka_unit_test(a_bad_value_is_named_by_row_and_column),
        cmocka_unit_test(i32_takes_exact_integers_only),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(a_bad_header_is_explained),
        cmocka_unit_test(raw_floats_are_one_column),
        cmocka_unit_test(any_array_can_be_read_as_a_vector),
        cmocka_unit_test(any_column_can_hold_the_classes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
