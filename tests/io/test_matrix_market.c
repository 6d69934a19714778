/* .mtx files. */
#include "reading.h"

static gb_read_request file_of(const char *banner, const char *rest) {
    const char *text = text_of("%%%%MatrixMarket matrix %s\n%s", banner, rest);
    return request_for(scratch_text("m.mtx", text), NULL);
}

static void arrays_go_column_by_column(void **state) {
    (void)state;
    const char *note = expect_values(file_of("array real general", "2 3\n0\n3\n1\n4\n2\n5\n"), 2, 3,
                                     (const double[]){0, 1, 2, 3, 4, 5});
    assert_contains(note, "Matrix Market array real general, 6 entries");
    expect_values(file_of("array integer symmetric", "3 3\n1\n2\n3\n4\n5\n6\n"), 3, 3,
                  (const double[]){1, 2, 3, 2, 4, 5, 3, 5, 6});
    expect_values(file_of("array real skew-symmetric", "3 3\n1\n2\n3\n"), 3, 3,
                  (const double[]){0, -1, -2, 1, 0, -3, 2, 3, 0});
}

static void coordinates_count_from_one_and_leave_zeros(void **state) {
    (void)state;
    expect_values(file_of("coordinate real general", "2 3 2\n2 1 -1.5\n1 3 2e1\n"), 2, 3,
                  (const double[]){0, 0, 20, -1.5, 0, 0});
    expect_values(file_of("coordinate pattern symmetric", "2 2 2\n1 1\n2 1\n"), 2, 2,
                  (const double[]){1, 1, 1, 0});
    expect_values(file_of("coordinate real skew-symmetric", "2 2 1\n1 2 7\n"), 2, 2,
                  (const double[]){0, 7, -7, 0});
    expect_values(file_of("coordinate real general", "1 2 0\n"), 1, 2, (const double[]){0, 0});
}

/* The values are SciPy's. */
static void repeated_entries_add_up(void **state) {
    (void)state;
    expect_values(file_of("coordinate real general", "2 2 3\n1 2 5\n2 2 1\n1 2 6\n"), 2, 2,
                  (const double[]){0, 11, 0, 1});
    expect_values(file_of("coordinate real symmetric", "2 2 4\n2 1 5\n1 2 2\n1 1 1\n1 1 3\n"), 2, 2,
                  (const double[]){4, 7, 7, 0});
    expect_values(file_of("coordinate real skew-symmetric", "2 2 2\n2 1 5\n1 2 2\n"), 2, 2,
                  (const double[]){0, -3, 3, 0});
    expect_values(file_of("coordinate pattern general", "1 2 2\n1 2\n1 2\n"), 1, 2,
                  (const double[]){0, 2});
}

static void spelling_and_spacing_are_free(void **state) {
    (void)state;
    const char *text = "\xef\xbb\xbf\r\n%%matrixmarket MATRIX\tCoordinate Real General \r\n"
                       "% a comment\r\n\r\n  1\t2  2\r\n%\r\n 1 1 +.5 % a remark\r\n\r\n1 2 2.E0";
    expect_values(request_for(scratch_text("M.MTX", text), NULL), 1, 2, (const double[]){0.5, 2});
    /* Under another name, its entries must not pass for the rows of a table. */
    assert_contains(expect_values(request_for(scratch_text("m.txt", text), NULL), 1, 2,
                                  (const double[]){0.5, 2}),
                    "2 entries; skipped 2 comment lines");
    assert_contains(expect_values(file_of("array unsigned-integer general", "1 1\n12"), 1, 1,
                                  (const double[]){12}),
                    "line 3 has no end");
}

static void faults_are_named(void **state) {
    (void)state;
    static const char *const faults[][3] = {
        {"array complex general", "1 1\n1 0\n",
         ":1: unknown field in the banner \"complex\"; the choices are"},
        {"array real", "1 1\n1\n", ":1: a .mtx file starts with a banner"},
        {"array pattern general", "1 1\n", "cannot be an array"},
        {"array real general", "% nothing\n", "truncated: it ends before its sizes"},
        {"array real general", "2 -2\n", ":2: this line should count the rows and columns"},
        {"coordinate real general", "2 2\n", "should count the rows, columns and entries"},
        {"array real general", "0 2\n", "is empty"},
        {"array real symmetric", "2 3\n", "is square, but this is 2 x 3"},
        {"array real general", "2 2\n1\n2\n", "truncated: it has 2 of its 4 entries"},
        {"array real symmetric", "2 2\n1\n2\n2\n3\n", ":6: there is more than the 3 entries"},
        {"array real general", "2 2\n1 2\n3 4\n", ":3: this line has too much"},
        {"coordinate real general", "2 2 1\n1 2", ":3: this line has too little"},
        {"coordinate real general", "2 2 1\n0 1 5\n", "the row is \"0\", and must be from 1 to 2"},
        {"coordinate real general", "2 3 1\n1 4 5\n", "the column is \"4\""},
        {"coordinate real general", "2 2 2\n1 2 3e38\n1 2 3e38\n",
         ":4: this entry and its repeats"},
        {"coordinate real skew-symmetric", "2 2 1\n1 1 5\n", "zeros on its diagonal"},
        {"array real general", "1 1\n1,234\n", "\"1,234\", which is not a number"},
        {"array real general", "1 1\n12%\n", "\"12%\", which is not a number"},
        {"array real general", "1 1\n1e39\n", "too large for f32"},
        {"array real general", "1 1\nnan\n", "only finite values"},
    };
    for (size_t i = 0; i < LENGTH(faults); i++)
        expect_refusal(file_of(faults[i][0], faults[i][1]), faults[i][2]);
    expect_refusal(file_of("array real general", text_of("1 1\n%01025d\n", 1)), "1024 characters");
    gb_read_request ignoring = file_of("array real general", "1 2\n1\n2\n");
    ignoring.ignore = "last";
    expect_refusal(ignoring, "ignore does not apply");
}

static void a_matrix_beyond_memory_is_unsupported(void **state) {
    (void)state;
    gb_read_request request = file_of("coordinate real general", "4000000000 4000000000 0\n");
    gb_input input;
    char note[GB_NOTE_SIZE];
    assert_fails(gb_input_read(&request, &input, note), GB_UNSUPPORTED, "4000000000 x 4000000000");
}

static void i32_takes_exact_integers_only(void **state) {
    (void)state;
    gb_read_request request = file_of("array real general", "2 1\n-2147483648\n1.6777217e7\n");
    request.type = GB_I32;
    expect_values(request, 2, 1, (const double[]){INT32_MIN, 16777217});
    request.path = file_of("array integer skew-symmetric", "2 2\n-2147483648\n").path;
    expect_refusal(request, "too large for i32");
    request.path = file_of("array real general", "1 1\n0.5\n").path;
    expect_refusal(request, ":3: the value is \"0.5\", which is not a whole number");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_go_column_by_column),
        cmocka_unit_test(coordinates_count_from_one_and_leave_zeros),
        cmocka_unit_test(repeated_entries_add_up),
        cmocka_unit_test(spelling_and_spacing_are_free),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(a_matrix_beyond_memory_is_unsupported),
        cmocka_unit_test(i32_takes_exact_integers_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
