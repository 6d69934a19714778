/* Files that NumPy itself has written. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/read.h"
#include "reading.h"

static const char script[] =
    "import numpy as np, scipy.sparse\n"
    "x = np.arange(6, dtype='f4').reshape(3, 2)\n"
    "np.savez('one.npz', x)\n"
    "np.savez_compressed('two.npz', y=[7, 9, 7], X=np.asfortranarray(x))\n"
    "np.savez('three.npz', a=x.astype('f8'), b=x, c=[1, 2])\n"
    "scipy.sparse.save_npz('sparse.npz', scipy.sparse.csr_matrix(x))\n"
    "halves = np.arange(65536, dtype='u2').view('f2')\n"
    "np.save('halves.npy', halves)\n"
    "np.save('singles.npy', halves.astype('f4'))\n"
    "np.save('cube.npy', np.asfortranarray(np.arange(24).reshape(2, 3, 4)))\n"
    "np.save('large.npy', [2**53 + 1])\n"
    "for kind in '? u1 i2 i4 u4 i8 f2 f4 f8'.split():\n"
    "    np.save(kind + '.npy', x.astype(kind))\n"
    "x[1, 0] = np.nan\n"
    "np.save('gap.npy', np.asfortranarray(x))\n";

static const double values[] = {0, 1, 2, 3, 4, 5};

static gb_read_request of(const char *name, const char *array) {
    gb_read_request request = request_for(scratch_path(name), NULL);
    request.array = array;
    return request;
}

static void an_archive_gives_its_only_array_or_the_named_one(void **state) {
    (void)state;
    expect_values(of("one.npz", NULL), 3, 2, values);
    expect_values(of("two.npz", "X"), 3, 2, values);
    expect_values(of("three.npz", "b"), 3, 2, values);
    expect_refusal(of("three.npz", NULL), "\"a\", \"b\", \"c\"; choose one with array=NAME");
    expect_refusal(of("three.npz", "d"), "choose one with array=NAME");
    expect_refusal(of("sparse.npz", NULL), "scipy.io.mmwrite");
    expect_refusal(of("f4.npy", "x"), "array applies only to an .npz");
}

static void a_cube_in_fortran_order_is_read_row_after_row(void **state) {
    (void)state;
    double counted[24];
    for (size_t i = 0; i < LENGTH(counted); i++)
        counted[i] = (double)i;
    gb_read_request request = of("cube.npy", NULL);
    request.as_vector = true;
    expect_values(request, LENGTH(counted), 1, counted);
}

static void classes_may_be_an_array_of_their_own(void **state) {
    (void)state;
    gb_read_request request = of("two.npz", NULL);
    request.label = "y";
    assert_contains(expect_values(request, 3, 3, (const double[]){0, 1, 0, 2, 3, 1, 4, 5, 0}),
                    "2 classes (\"7\", \"9\")");
    request = of("three.npz", "a");
    request.label = "c";
    expect_refusal(request, "not a class for each of 3 rows");
}

static void a_damaged_archive_is_refused(void **state) {
    (void)state;
    size_t size = 0;
    char *bytes = contents_of(scratch_path("one.npz"), &size);
    expect_refusal(request_for(scratch_bytes("cut.npz", bytes, size - 30), NULL),
                   "truncated or damaged");
    *(char *)memmem(bytes, size, &(float){5}, sizeof(float)) = 1;
    expect_refusal(request_for(scratch_bytes("bad.npz", bytes, size), NULL),
                   "truncated or damaged");
    free(bytes);
}

static void every_half_has_numpy_s_value(void **state) {
    (void)state;
    gb_input got, wanted;
    char note[GB_NOTE_SIZE];
    assert_ok(gb_input_read(&(gb_read_request){.path = scratch_path("halves.npy")}, &got, note));
    assert_ok(
        gb_input_read(&(gb_read_request){.path = scratch_path("singles.npy")}, &wanted, note));
    assert_int_equal(got.array.rows, 65536);
    for (int64_t i = 0; i < got.array.rows; i++) {
        double a = gb_array_at(&got.array, i, 0), b = gb_array_at(&wanted.array, i, 0);
        assert_true(isnan(b) ? isnan(a) : a == b && !signbit(a) == !signbit(b));
    }
    gb_input_free(&got);
    gb_input_free(&wanted);
}

static void a_header_tells_which_type_holds_the_values(void **state) {
    (void)state;
    static const struct {
        const char *name;
        gb_file_values values;
    } files[] = {{"?.npy", GB_SMALL_INTEGERS},  {"u1.npy", GB_SMALL_INTEGERS},
                 {"i2.npy", GB_SMALL_INTEGERS}, {"i4.npy", GB_I32_VALUES},
                 {"u4.npy", GB_WIDE_VALUES},    {"i8.npy", GB_WIDE_VALUES},
                 {"f2.npy", GB_F32_VALUES},     {"f4.npy", GB_F32_VALUES},
                 {"f8.npy", GB_WIDE_VALUES},    {"one.npz", GB_F32_VALUES}};
    for (size_t i = 0; i < LENGTH(files); i++)
        assert_int_equal(gb_peek_values(&(gb_read_request){.path = scratch_path(files[i].name)}),
                         files[i].values);
    expect_refusal((gb_read_request){scratch_path("large.npy"), GB_F64, .keeps_whole_exact = true},
                   "set type=f64 to round it");
}

static void a_nan_is_a_gap(void **state) {
    (void)state;
    gb_read_request request = of("gap.npy", NULL);
    expect_refusal(request, "missing=skip");
    request.skips_missing = true;
    for (request.type = GB_F32; request.type <= GB_F64; request.type++)
        assert_contains(expect_values(request, 2, 2, (const double[]){0, 1, 4, 5}),
                        "left out 1 row with gaps");
}

int main(void) {
    const char *program = scratch_text("write.py", script);
    if (system("/usr/bin/python3 -c 'import scipy' 2>/dev/null"))
        return skip_all("the system's Python has no SciPy");
    if (system(text_of("cd '%s' && /usr/bin/python3 '%s'", scratch_path("."), program)))
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_archive_gives_its_only_array_or_the_named_one),
        cmocka_unit_test(a_cube_in_fortran_order_is_read_row_after_row),
        cmocka_unit_test(classes_may_be_an_array_of_their_own),
        cmocka_unit_test(a_damaged_archive_is_refused),
        cmocka_unit_test(every_half_has_numpy_s_value),
        cmocka_unit_test(a_header_tells_which_type_holds_the_values),
        cmocka_unit_test(a_nan_is_a_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
