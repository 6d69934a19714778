/* Tables as people save them. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "reading.h"

static const double clean[] = {1.5, -2, 30, 4.25, 5, 600};

static const struct {
    const char *name, *text, *ignore, *note;
} forms[] = {
    {"clean.csv", "1.5,-2\n30,4.25\n5,600\n", NULL,
     "3 rows, 2 columns; comma-separated text, no header"},
    {"header.CSV", "x,y\n1.5,-2\n30,4.25\n5,600\n", NULL, "header on line 1"},
    {"windows.csv", "\357\273\2771.5,-2\r\n30,4.25\r\n5,600", NULL, "no header"},
    {"old-mac.csv", "x,y\r1.5,-2\r30,4.25\r5,600\r", NULL, "header on line 1"},
    {"blanks.csv", "\n1.5,-2  \n \n30, 4.25\t\n,\n5 ,600\n\n,\n", NULL, "skipped 2 empty rows"},
    {"trailing.csv", "x,y\n1.5,-2,\n30,4.25,\n5,600\n", NULL, "header on line 1"},
    {"remark.csv", "1.5,-2,\n30,4.25,checked\n5,600,\n", NULL, "column 2 (no numbers)"},
    {"comments.txt", "# x y\n1.5 -2 # odd\n  # 7 8\n30 4.25\n5 600\n", NULL, "2 comment lines"},
    {"aligned.dat", "   1.5    -2\n  30\t\t4.25\n\t5   6e2\n", NULL, "space-separated"},
    {"tabs.tsv", "the x\tthe y\n1.5\t-2\n30\t4.25\n5\t600\n", NULL, "tab-separated"},
    {"bars.psv", "x|y\n1.5|-2\n30 | 4.25\n5|600\n", NULL, "bar-separated text, header"},
    {"german.psv", "1,5|-2\n30|4,25\n5|600\n", NULL, "bar-separated text with decimal"},
    {"tags.csv", "1.5,a|7,-2\n30,b|c|8,4.25\n5,d,600\n", NULL, "comma-separated"},
    {"german.csv", "x;y\n1,5;-2\n30;4,25\n5;600\n", NULL, "semicolon-separated text with decimal"},
    {"german.tsv", "1,5\t-2\n30\t4,250\n5\t600\n", NULL, "decimal commas"},
    {"german.txt", "1,5 -2\n30 4,25\n5 600\n", NULL, "decimal commas"},
    {"quoted.csv", "\"x\",\"y\"\n\"1,5\",\"-2\"\n\"30\", \"4,25\"\n5,\" 600\"\n", NULL, "header"},
    {"labels.csv", "1.5,\"a,\"\"b\"\"\nc\",-2\n30,12\" disc,4.25\n5,Nan,600\n", NULL,
     "left out, counting from 0: column 1 (no numbers)"},
    {"dates.csv", "1 Jan 2024 10:00,1.5,-2\n2024-01-02,30,4.25\n03.01.2024,5,600\n", NULL,
     "column 0 (no numbers)"},
    {"title.csv", "Survey of \"points\"\nYear,2024\n\nx,y\n1.5,-2\n30,4.25\n5,600\n", NULL,
     "header on line 4; skipped 2 title lines"},
    {"padded-title.csv", "Survey,\n,\n1.5,-2\n30,4.25\n5,600\n", NULL, "no header; skipped 1"},
    {"units.csv", "x,y\ncm,kg\n1.5,-2\n30,4.25\n5,600\n", NULL, "skipped 1 title line"},
    {"excel.csv", "sep=;\nx;y\n1.5;-2\n30;4.25\n5;600\n", NULL, "header on line 2"},
    {"pandas.csv", ",x,y\n7,1.5,-2\n0,30,4.25\n3,5,600\n", NULL, "column 0 (an index)"},
    {"pandas-unnamed.csv", ",0,1\n0,1.5,-2\n1,30,4.25\n2,5,600\n", NULL, "column 0 (an index)"},
    {"pandas-twice.csv", "Unnamed: 0,x,y\n0,1.5,-2\n1,30,4.25\n2,5,600\n", NULL, "(an index)"},
    {"r.csv", "\"\",\"x\",\"y\"\n\"1\",1.5,-2\n\"2\",30,4.25\n\"3\",5,600\n", NULL, "(an index)"},
    {"r.txt", "\"x\" \"y\"\n\"9\" 1.5 -2\n\"2\" 30 4.25\n\"4\" 5 600\n", NULL, "(an index)"},
    {"r-bare.tsv", "x\ty\tz\n1\t1.5\t-2\t0\n2\t30\t4.25\t0\n3\t5\t600\t0\n", "z",
     "column 3 \"z\" (ignored)"},
    {"pandas-thrice.csv",
     ",Unnamed: 0.1,Unnamed: 0,x,y\n0,0,0,1.5,-2\n1,1,1,30,4.25\n2,2,2,5,600\n", NULL,
     "column 2 \"Unnamed: 0\" (an index)"},
    {"pandas-levels.csv", ",,x,y\n0,0,1.5,-2\n0,1,30,4.25\n1,0,5,600\n", NULL,
     "column 1 (an index)"},
    {"pandas-numbers.csv", ",400,450\n0,1.5,-2\n1,30,4.25\n2,5,600\n", NULL, "header on line 1"},
    {"pandas-names.csv", ",400,450\na,1.5,-2\nb,30,4.25\nc,5,600\n", NULL, "header on line 1"},
    {"pandas-printed.txt", "    0    1\n0 1.5   -2\n1  30 4.25\n2   5  600\n", NULL, "(an index)"},
    {"r-numbers.csv", "\"400\",\"450\"\n1.5,-2\n30,4.25\n5,600\n", NULL, "header on line 1"},
    {"r-numbers.txt", "\"1\" \"2\"\n\"1\" 1.5 -2\n\"2\" 30 4.25\n\"3\" 5 600\n", NULL,
     "(an index)"},
    {"r-sampled.txt", "\"x\" \"y\"\n\"9\" 1.5 -2\n\"9.1\" 30 4.25\n\"4\" 5 600\n", NULL,
     "(an index)"},
    {"some-units.csv", "x,y\n,kg\n1.5,-2\n30,4.25\n5,600\n", NULL, "3 rows, 2 columns"},
    {"dated.tsv", "May 2024\nx\ty\n1.5\t-2\n30\t4.25\n5\t600\n", NULL, "tab-separated"},
    {"joined.csv", "\357\273\2771.5,-2\n\357\273\27730,4.25\n5,600\n", NULL, "no header"},
    {"fortran.dat", " 0.15D+01 -0.2D+01\n 0.3d+02 425.D-2\n 5 600\n", NULL, "no header"},
    {"open-end.csv", "1.5,-2\n30,4.25\n5,600", NULL, "line 3 has no end, so its last number may"},
    {"pictures.csv", "1.jpg,1.5,-2\n2.jpg,30,4.25\n#out of focus\n3.jpg,5,600\n", NULL,
     "skipped 1 comment line; left out"},
    {"samples.tsv", "Sample 1\t1.5\t-2\nSample 2\t30\t4.25\nSample 3\t5\t600\n", NULL,
     "tab-separated"},
    {"mixed.txt", "a 1.5\t-2\nb 30\t4.25\nc 5\t600\n", NULL, "space-separated"},
    {"r-title.txt", "Our first survey\n\"x\" \"y\"\n\"1\" 1.5 -2\n\"2\" 30 4.25\n\"3\" 5 600\n",
     NULL, "header on line 2"},
    {"counts.txt", "3 3\n1.5 -2 0\n30 4.25 0\n5 600 0\n", "last", "counts on line 1"},
    {"scikit.csv", "3,2,cat,dog\n1.5,-2,0\n30,4.25,1\n5,600,0\n", "last", "counts on line 1"},
    {"ends.csv", "0,1.5,-2,?\n0,30,4.25,1\n0,5,600,\n", "first, LAST", "column 3 (ignored)"},
    {"plus.csv", "a b,x,c,y\n0,1.5,0,-2\n0,30,0,4.25\n0,5,0,600\n", "A b+2", "\"a b\" (ignored)"},
    {"spaces.csv", "a,x,c,y\n0,1.5,0,-2\n0,30,0,4.25\n0,5,0,600\n", "a  c", "\"c\" (ignored)"},
    {"whole-name.csv", "a,a+b,b\n1.5,0,-2\n30,0,4.25\n5,0,600\n", "a+b", "column 1 \"a+b\""},
    {"named-last.csv", "last,x,y\n0,1.5,-2\n0,30,4.25\n0,5,600\n", "last", "column 0 \"last\""},
    {"latin-1.csv", "x,y,\351t\303\251\n1.5,-2,a\n30,4.25,b\n5,600,c\n", NULL, "\"?t\303\251\""},
};

static void every_form_gives_the_clean_values(void **state) {
    (void)state;
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        const char *path = scratch_text(forms[i].name, forms[i].text);
        assert_contains(expect_values(request_for(path, forms[i].ignore), 3, 2, clean),
                        forms[i].note);
    }
}

static void one_row_and_one_column_are_tables_too(void **state) {
    (void)state;
    expect_values(request_for(scratch_text("row", "1.5 -2 30"), NULL), 1, 3, clean);
    expect_values(request_for(scratch_text("column", "Run 5\n1.5\n-2\n30\n"), NULL), 3, 1, clean);
    expect_values(request_for(scratch_text("cell", "1.5"), NULL), 1, 1, clean);
}

static void an_unmarked_index_is_kept_and_pointed_out(void **state) {
    (void)state;
    const char *path = scratch_text("id.csv", "id,x\n1,7\n2,7\n3,7\n4,7\n5,7\n");
    const double values[] = {1, 7, 2, 7, 3, 7, 4, 7, 5, 7};
    assert_contains(expect_values(request_for(path, NULL), 5, 2, values), "ignore=0");
}

static void what_may_be_decimal_commas_is_pointed_out(void **state) {
    (void)state;
    static const char *const texts[] = {"1,5\n-2,25\n", "x,y\n1,5\n-2,25\n", "1;5\n-2;25\n",
                                        "1.0,5\n-2,25\n"};
    for (size_t i = 0; i < LENGTH(texts); i++) {
        const char *note = expect_values(request_for(scratch_text("two.csv", texts[i]), NULL), 2, 2,
                                         (const double[]){1, 5, -2, 25});
        assert_int_equal(strstr(note, "if the commas are decimal marks") != NULL, i == 0);
    }
    enum { ROWS = 70 };
    char text[8 * ROWS] = "";
    double values[ROWS][2];
    for (int row = 0; row < ROWS; row++) {
        gb_append_text(text, sizeof text, "7,%d\n", 10 + row);
        values[row][0] = 7;
        values[row][1] = 10 + row;
    }
    assert_string_equal(
        expect_values(request_for(scratch_text("long.csv", text), NULL), ROWS, 2, (double *)values),
        "70 rows, 2 columns; comma-separated text, no header");
}

static void text_is_rounded_once(void **state) {
    (void)state;
    /* Just above the midpoint of two floats, but exactly on it as a double. */
    gb_read_request request =
        request_for(scratch_text("tie.csv", "1.00000005960464477539062501,1e-45\n"), NULL);
    expect_values(request, 1, 2, (const double[]){1 + 0x1p-23, 0x1p-149});
    request.type = GB_F64;
    expect_values(request, 1, 2, (const double[]){1 + 0x1p-24, 1e-45});
}

static void infinities_pass_where_they_are_allowed(void **state) {
    (void)state;
    gb_read_request request = request_for(scratch_text("inf.csv", "inf,-Infinity\n1,2\n"), NULL);
    request.finite_only = false;
    expect_values(request, 2, 2, (const double[]){INFINITY, -INFINITY, 1, 2});
}

static void a_pipe_is_read(void **state) {
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_true(write(ends[1], forms[1].text, strlen(forms[1].text)) > 0);
    close(ends[1]);
    char *path = g_strdup_printf("/dev/fd/%d", ends[0]);
    expect_values(request_for(path, NULL), 3, 2, clean);
    free(path);
    close(ends[0]);
}

/* Long and wide enough for lines, and their CRLF, to straddle the blocks that are read. */
static void random_tables_come_back_exactly(void **state) {
    (void)state;
    static const int shapes[][2] = {{30000, 1}, {9000, 3}, {300, 70}, {2, 20000}};
    uint64_t seed = 1;
    for (int shape = 0; shape < 4; shape++) {
        int rows = shapes[shape][0], cols = shapes[shape][1];
        double *values = gb_new((size_t)rows * cols, sizeof *values);
        const char *path = scratch_path("random.txt");
        FILE *file = fopen(path, "w");
        assert_non_null(file);
        for (int i = 0; i < rows * cols; i++) {
            values[i] = ldexp(next_random(&seed) - 0x1p31, (int)(next_random(&seed) % 80) - 70);
            const char separator[] = {",;\t "[shape], '\0'};
            fprintf(file, "%.17g%s", values[i], (i + 1) % cols ? separator : "\r\n");
        }
        assert_int_equal(fclose(file), 0);
        expect_values((gb_read_request){.path = path, .type = GB_F64}, rows, cols, values);
        free(values);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_clean_values),
        cmocka_unit_test(one_row_and_one_column_are_tables_too),
        cmocka_unit_test(an_unmarked_index_is_kept_and_pointed_out),
        cmocka_unit_test(what_may_be_decimal_commas_is_pointed_out),
        cmocka_unit_test(text_is_rounded_once),
        cmocka_unit_test(infinities_pass_where_they_are_allowed),
        cmocka_unit_test(a_pipe_is_read),
        cmocka_unit_test(random_tables_come_back_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
