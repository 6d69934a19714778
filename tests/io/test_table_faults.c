/* Tables that must be refused, with the line and the cause. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "io/input.h"
#include "reading.h"

typedef struct {
    const char *text, *message;
} fault;

static void expect_faults(const fault *faults) {
    for (; faults->text; faults++)
        expect_refusal(request_for(scratch_text("t.csv", faults->text), NULL), faults->message);
}

static void a_bad_cell_is_named(void **state) {
    (void)state;
    static const fault faults[] = {
        {"x,y\r\n\r\n1,2\r\n3,NaN\r\n", "t.csv:4: column 1 (\"y\", counting from 0) holds \"NaN\""},
        {"1,-inf\n3,4\n", ":1: column 1 (counting from 0) holds \"-inf\", and only finite"},
        {"1,2\n3,1e39\n", ":2: column 1 (counting from 0) holds \"1e39\", which is too large"},
        {"1,2,3\n4,,6\n", ":2: column 1 (counting from 0) is empty"},
        {"1\t2\t3\n4\t\t6\n", ":2: column 1 (counting from 0) is empty"},
        {"x\n1\n\"\"\n2\n", ":3: column 0 (\"x\", counting from 0) is empty"},
        {"1,2\n3,4 kg\n5,6\n", ":2: column 1 (counting from 0) holds \"4 kg\""},
        {"1,2\n#N/A,4\n", ":2: column 0 (counting from 0) holds \"#N/A\""},
        {"1,a\n2,b\n3,7\n", ":1: column 1 (counting from 0) holds \"a\", but line 3 has a number"},
        {"1,70 kg\n2,82 kg\n", ":1: column 1 (counting from 0) holds \"70 kg\""},
        {"[1.5, 2, 3]\n[4, 5, 6]\n", ":1: column 0 (counting from 0) holds \"[1.5\""},
        {"1 1:0.5 2:7\n0 1:1.5 2:8\n", ":1: these are LIBSVM's pairs"},
        {"1,12%\n2,15%\n", ":1: column 1 (counting from 0) holds \"12%\""},
        {"1,\"a\nb\",2\n3,c,?\n", ":3: column 2"},
        {"x,y\n1,2\nx,y\n3,4\n", ":3: column 0"},
        {"1,a\n2,\"b\n3,c\n", ":2: a quote that opens in this row is never closed"},
        {"1,\"a\n2,\"b\n3,c\n", ":1: a quote is unmatched"},
        {"1,2\n3\n4,5\n", ":2: column 1 (counting from 0) is missing"},
        {"1,2\n3,4,5\n6,7\n", ":2: column 2 (counting from 0) is one too many"},
        {0},
    };
    expect_faults(faults);
}

static void a_faulty_first_row_is_not_taken_for_a_header(void **state) {
    (void)state;
    static const fault faults[] = {
        {"abc,2\n3,4\n5,6\n", ":1: column 0"},
        {"NA,NA\n3,4\n5,6\n", ":1: column 0"},
        {"NA\n3\n5\n", ":1: column 0"},
        {",2,3\n4,5,6\n7,8,9\n", ":1: column 0 (counting from 0) is empty"},
        {"1\n2,3\n4,5\n", ":1: column 1 (counting from 0) is missing"},
        {"x,y\n1,oops\n3,4\n5,6\n", ":2: column 1"},
        {"x,y\noops\n3,4\n", ":2: column 1"},
        {"x\noops\n3\n", ":2: this line is a second header"},
        {"5,3\n1,2,3\n4,5,6\n", ":1: this line is no whole row"},
        {0},
    };
    expect_faults(faults);
}

static void what_can_be_read_in_two_ways_is_not_guessed(void **state) {
    (void)state;
    static const fault faults[] = {
        {"1,200\t7\n3,400\t8\n", ":1: column 0 (counting from 0) holds \"1,200\", which may"},
        {"1.200;7\n3.400;8\n", ":1: column 0 (counting from 0) holds \"1.200\", which may"},
        {"1,5;2\n1.234;3\n", ":2: column 0 (counting from 0) holds \"1.234\", but line 1"},
        {"1,234.5;a\n2,345.5;b\n", ":1: column"},
        {"x,y\n1,5,2,5\n3,5,4,5\n", ":1: this line names 2 columns, but line 2 has 4"},
        {"x y\n7 1.5 2\n2 3.5 4\n", ":1: this line names 2 columns, but line 2 has 3"},
        {"x\n1,5\n2,5\n", ":1: this line is a title, or a header"},
        {"0,1\n1.5,2.0\n3.0,4.0\n5.5,1.0\n", ":1: these consecutive numbers"},
        {"name,2019,2020\na,1,5\nb,7,2\nc,3,3\n", ":1: these consecutive numbers"},
        {"400,410,kind\n1,2,a\n5,3,a\n1,2,b\n4,2,b\n1,7,a\n1,2,b\n3,2,a\n1,2,a\n8,2,b\n",
         ":1: no other row has this line's text"},
        {"a,1,2\nb,3,4\nTotal,4,6\n", ":3: column 0 (counting from 0) holds \"Total\""},
        {",x,y\n0,1,2\n1,3,4\nAll,4,6\n", ":4: column 0 (counting from 0) holds \"All\""},
        {"a,1,2\nb,3,4\nMean,2,3\n", ":3: column 0 (counting from 0) holds \"Mean\""},
        {"id,x\na,1\n#7,2\nb,3\n",
         ":3: column 0 (\"id\", counting from 0) holds \"#7\", so this may"},
        {"0,1,2\n1.5,2.5,1\n3.5,4.5,0\n5.5,1.5,1\n", ":1: these consecutive numbers"},
        {"400,450\n1,2\n5,3\n1,2\n4,2\n1,7\n1,2\n3,2\n1,2\n8,2\n", ":1: these rising numbers"},
        {"1,5\n2,05\n3,25\n", ":2: this may be one number with a comma"},
        {"1,5\n-0,5\n3,25\n", ":2: this may be one number with a comma"},
        {"1,5\n2\n3,25\n", "has 2 columns; if the commas are decimal marks"},
        {"mass\n1\n2\n3,25\n", "has 1 column; if the commas are decimal marks"},
        {"mass\n-7,5\n3,25\n", ":2: this may be one number with a comma"},
        {0},
    };
    expect_faults(faults);
}

static void faults_far_below_the_sample_are_found(void **state) {
    (void)state;
    static const fault faults[] = {
        {"1,7,2\n", ":1: column 1 (counting from 0) holds \"a\", but line 50001"},
        {"1,a,2,9\n", ":50001: column 3"},
        {"1,a,nan\n", ":50001: column 2"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        const char *path = scratch_path("long.csv");
        FILE *file = fopen(path, "w");
        assert_non_null(file);
        for (int row = 0; row < 50000; row++)
            fputs("1,a,2,\r\n", file);
        fputs(faults[i].text, file);
        assert_int_equal(fclose(file), 0);
        expect_refusal(request_for(path, NULL), faults[i].message);
    }
}

static void what_is_no_table_is_explained(void **state) {
    (void)state;
    static const fault faults[] = {
        {"", "the file is empty"},
        {"\n# nothing\n", "only blank lines and comments"},
        {"\"x\";\"y\"\n", "no row of numbers"},
        {"1:2\n3:4\n", "separated by commas, semicolons, bars, tabs or spaces"},
        {"\377\3761", "UTF-16"},
        {0},
    };
    expect_faults(faults);
    expect_refusal(request_for(scratch_bytes("t.xlsx", "PK\3\4\0\0", 6), NULL), "not UTF-8 text");
    expect_refusal(request_for(scratch_path("absent.csv"), NULL), "No such file");
    expect_refusal(request_for(scratch_path("."), NULL), "is a folder");
}

static void a_bad_ignore_list_is_explained(void **state) {
    (void)state;
    const char *path = scratch_text("named.csv", "petal width,height\n1,2\n");
    expect_refusal(request_for(path, "first hieght"), "did you mean \"height\"?");
    expect_refusal(request_for(path, "petal widht"), "did you mean \"petal width\"?");
    expect_refusal(request_for(path, "lsat"), "did you mean \"last\"?");
    expect_refusal(request_for(path, "2"), "no column 2; they are numbered 0 to 1");
    expect_refusal(request_for(path, "0+1"), "no column of numbers is left");
    expect_refusal(request_for(scratch_text("bare.csv", "1,2\n"), "label"), "has no header");
}

static void expect_refusal_of_run(char character, size_t count, const char *message) {
    char *text = gb_new(count + 1, 1);
    memset(text, character, count);
    text[0] = text[count] = '1';
    expect_refusal(request_for(scratch_bytes("huge.csv", text, count + 1), NULL), message);
    free(text);
}

static void limits_are_enforced(void **state) {
    (void)state;
    expect_refusal_of_run('1', GB_MAX_LINE_BYTES, "longer than the limit of 32 MiB");
    expect_refusal_of_run('\n', GB_MAX_SKIPPED_LINES + 3, "hold no values");
    expect_refusal_of_run(',', GB_MAX_COLUMNS + 1, "limit of 1048576 columns");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_cell_is_named),
        cmocka_unit_test(a_faulty_first_row_is_not_taken_for_a_header),
        cmocka_unit_test(what_can_be_read_in_two_ways_is_not_guessed),
        cmocka_unit_test(faults_far_below_the_sample_are_found),
        cmocka_unit_test(what_is_no_table_is_explained),
        cmocka_unit_test(a_bad_ignore_list_is_explained),
        cmocka_unit_test(limits_are_enforced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
