/* header and missing, which settle what a table leaves in doubt. */
#include "reading.h"

static gb_read_request with_header(const char *text, gb_header header) {
    gb_read_request request = request_for(scratch_text("t.csv", text), NULL);
    request.header = header;
    return request;
}

static gb_read_request skipping(const char *text) {
    gb_read_request request = with_header(text, GB_HEADER_AUTO);
    request.skips_missing = true;
    return request;
}

static void a_doubtful_first_row_is_read_either_way(void **state) {
    (void)state;
    static const char rows[] = "1,2\n5,3\n1,2\n4,2\n1,7\n1,2\n3,2\n1,2\n8,2\n";
    static const int firsts[][2] = {{0, 1}, {2019, 2020}, {400, 450}};
    for (size_t i = 0; i < LENGTH(firsts); i++) {
        const char *text = text_of("%d,%d\n%s", firsts[i][0], firsts[i][1], rows);
        const double values[] = {
            firsts[i][0], firsts[i][1], 1, 2, 5, 3, 1, 2, 4, 2, 1, 7, 1, 2, 3, 2, 1, 2, 8, 2};
        expect_refusal(with_header(text, GB_HEADER_AUTO), "set header=yes if so, and header=no");
        expect_values(with_header(text, GB_HEADER_NO), 10, 2, values);
        expect_values(with_header(text, GB_HEADER_YES), 9, 2, values + 2);
        expect_values(with_header(text_of("Survey\n\n%s", text), GB_HEADER_YES), 9, 2, values + 2);
    }
}

static void yes_takes_any_first_row(void **state) {
    (void)state;
    static const char *const texts[] = {"x,y\n7,2.5\n3,4\n",        "9,8\n7,2.5\n3,4\n",
                                        "x,2\n7,2.5\n3,4\n",        "NA,NA\n7,2.5\n3,4\n",
                                        "0,1,2\na,7,2.5\nb,3,4\n",  "x y\n5 7 2.5\n2 3 4\n",
                                        "Survey\nx,y\n7,2.5\n3,4\n"};
    for (size_t i = 0; i < LENGTH(texts); i++)
        assert_contains(expect_values(with_header(texts[i], GB_HEADER_YES), 2, 2,
                                      (const double[]){7, 2.5, 3, 4}),
                        "header on line");
    expect_values(with_header("x\n0,5\n1,7\n", GB_HEADER_YES), 2, 1, (const double[]){5, 7});
    expect_refusal(with_header("x,2\n7,2.5\n3,4\n", GB_HEADER_AUTO), "header=yes");
    expect_refusal(with_header("0,1,2\n7,2\n3,4\n", GB_HEADER_YES),
                   "names 3 columns, but the table has 2");
    expect_refusal(with_header("1,2\n", GB_HEADER_YES), "no row of values is left");
}

static void no_takes_every_row_that_can_be_one(void **state) {
    (void)state;
    static const char *const texts[] = {"\"1\",\"5\"\n2,5\n", "1,5\n2,05\n", "x\n1,5\n2,5\n",
                                        "a,b,c\n1,5\n2,5\n"};
    for (size_t i = 0; i < LENGTH(texts); i++)
        expect_values(with_header(texts[i], GB_HEADER_NO), 2, 2, (const double[]){1, 5, 2, 5});
    expect_refusal(with_header("x,y\n1,5\n", GB_HEADER_NO), ":1: column 0");
}

static void rows_that_all_count_up_are_values(void **state) {
    (void)state;
    expect_values(with_header("0,1,2\n3,4,5\n", GB_HEADER_AUTO), 2, 3,
                  (const double[]){0, 1, 2, 3, 4, 5});
}

static void rows_with_gaps_are_left_out_and_counted(void **state) {
    (void)state;
    static const char *const texts[] = {"a,b\n1,2\n3,\n,4\n5,6\n", "NA,7\n1,2\n5,6\nnan,8\n",
                                        "1 2\n3\n? 4\n5 6\n",
                                        "a;b;c\n#N/A;1;x\n1;2;\n5;6;y\n7;-;z\n"};
    for (size_t i = 0; i < LENGTH(texts); i++) {
        assert_contains(expect_values(skipping(texts[i]), 2, 2, (const double[]){1, 2, 5, 6}),
                        "left out 2 rows with gaps");
        expect_refusal(with_header(texts[i], GB_HEADER_AUTO), "missing=skip");
    }
    expect_values(skipping("a,b\n1,\n2,\n3,NA\n4,5\n6,\n"), 1, 2, (const double[]){4, 5});
    expect_refusal(skipping("a,b\n1,2\n3,oops\n4,5\n"), ":3: column 1");
    expect_refusal(skipping("a,b\n1,2\n3,inf\n"), "only finite values");
    expect_refusal(skipping("a,b\n1,\n,2\n"), "every row has a gap");
    assert_contains(expect_values(skipping("x\n1\n\n2\n\n"), 2, 1, (const double[]){1, 2}),
                    "skipped 1 empty row;");
}

static void a_missing_class_is_a_gap_and_a_skipped_row_names_none(void **state) {
    (void)state;
    gb_input names;
    gb_read_request request = skipping("x,y\n,ox\n1,none\n2,\n3,cat\n4,NA\n");
    request.label = "y";
    request.class_names = &names;
    expect_values(request, 2, 2, (const double[]){1, 0, 3, 1});
    assert_string_equal(text_of("%.*s", (int)names.array.rows, (char *)names.array.data),
                        "none\ncat\n");
    gb_input_free(&names);
}

static void a_whole_number_is_rounded_only_on_request(void **state) {
    (void)state;
    gb_read_request request = {.path = scratch_text("t.csv", "9007199254740993\n"), .type = GB_F64};
    expect_values(request, 1, 1, (const double[]){0x1p53});
    request.keeps_whole_exact = true;
    expect_refusal(request, "set type=f64 to round it");
    request.path = scratch_text("t.csv", "-09007199254740994\n1e30\n");
    expect_values(request, 2, 1, (const double[]){-0x1p53 - 2, 1e30});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_doubtful_first_row_is_read_either_way),
        cmocka_unit_test(yes_takes_any_first_row),
        cmocka_unit_test(no_takes_every_row_that_can_be_one),
        cmocka_unit_test(rows_that_all_count_up_are_values),
        cmocka_unit_test(rows_with_gaps_are_left_out_and_counted),
        cmocka_unit_test(a_missing_class_is_a_gap_and_a_skipped_row_names_none),
        cmocka_unit_test(a_whole_number_is_rounded_only_on_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
