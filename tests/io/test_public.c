/* Other people's files, found through GPUBENCH_DATA. The sums come from NumPy. */
#include <math.h>
#include <stdio.h>

#include "reading.h"

static void published_tables_have_their_shapes_and_sums(void **state) {
    (void)state;
    static const struct {
        const char *name, *ignore;
        int64_t rows, cols;
        double sum;
        const char *note;
    } tables[] = {
        {"tables/s1.data.gz", NULL, 5000, 2, 5048234247, "gzip, space-separated"},
        {"tables/digits.csv.gz", "last", 1797, 64, 561718, "column 64 (ignored)"},
        {"tables/letter-recognition.data", NULL, 20000, 16, 1896149, "column 0 (no numbers)"},
        {"tables/mnist_5k.csv.gz", "last", 5000, 784, 131267102, "no header"},
        {"tables/winequality-red.csv", "quality", 1599, 11, 143072.78194, "header on line 1"},
        {"tables/iris-uci.csv", NULL, 150, 4, 2078.2, "column 4 (no numbers)"},
        {"tables/iris-sklearn.csv", "last", 150, 4, 2078.7, "counts on line 1"},
        {"tables/siftsmall_query.fvecs", NULL, 100, 128, 335028, ".fvecs"},
    };
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        gb_read_request request = request_for(public_data(tables[i].name), tables[i].ignore);
        request.type = GB_F64;
        gb_input input;
        char note[GB_NOTE_SIZE];
        assert_ok(gb_input_read(&request, &input, note));
        assert_contains(note, tables[i].note);
        assert_int_equal(input.array.rows, tables[i].rows);
        assert_int_equal(input.array.cols, tables[i].cols);
        double sum = 0;
        for (int64_t row = 0; row < input.array.rows; row++)
            for (int64_t col = 0; col < input.array.cols; col++)
                sum += gb_array_at(&input.array, row, col);
        assert_true(fabs(sum - tables[i].sum) <= 1e-12 * tables[i].sum);
        gb_input_free(&input);
    }
}

static gb_read_request matrix(const char *name) {
    return request_for(public_data(name), NULL);
}

static void published_npy_files_have_their_values(void **state) {
    (void)state;
    const double by_rows[] = {0, 1, 2, 3, 4, 5}, by_columns[] = {0, 2, 4, 1, 3, 5};
    expect_values(matrix("matrices/data_float32_2x3_corder.npy"), 2, 3, by_rows);
    expect_values(matrix("matrices/data_int32_2x3_corder.npy"), 2, 3, by_rows);
    expect_values(matrix("matrices/data_float64_2x3_forder.npy"), 2, 3, by_columns);
    expect_refusal(matrix("matrices/data_float64_2x3x4_corder.npy"), "3 dimensions");
}

int main(void) {
    if (!public_data("")) {
        puts("skipped: GPUBENCH_DATA does not name a folder of public data");
        return TEST_SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(published_tables_have_their_shapes_and_sums),
        cmocka_unit_test(published_npy_files_have_their_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
