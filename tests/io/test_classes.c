/* A column of classes, which becomes the matrix's last. */
#include <stdio.h>
#include <stdlib.h>

#include "reading.h"

static gb_read_request labelled(const char *text, const char *label) {
    gb_read_request request = request_for(scratch_text("t.csv", text), NULL);
    request.label = label;
    return request;
}

static void classes_may_be_text_or_numbers_in_any_column(void **state) {
    (void)state;
    static const double values[] = {1.5, 2, 0, 3, 4, 1, 5, 6, 0};
    static const char *const tables[][2] = {
        {"1.5,2,b\n3,4,a\n5,6,b", "last"},
        {"a 1.5 2\nA 3 4\na 5 6\n", "first"},
        {"1.5,7,2\n3,-0,4\n5,7.0,6\n", "1"},
        {"1.5,2,16777217\n3,4,16777216\n5,6,16777217\n", "LAST"},
        {"1.5,2,K\n3,4,10\n5,6,K\n", "last"},
        {"1.5,2,none\n3,4,-\n5,6,none\n", "last"},
        {"\xef\xbb\xbfx;\"the kind\";y;\r\n1,5; \"b; c\" ;2;\r\n\r\n3;d ;4;\r\n5;\"b; c\";6;\r\n",
         "The Kind"},
        {",x,last,y,note\n0,1.5,u,2,p\n1,3,v,4,q\n2,5,u,6,r\n", "last"},
    };
    for (size_t i = 0; i < LENGTH(tables); i++)
        assert_contains(expect_values(labelled(tables[i][0], tables[i][1]), 3, 3, values),
                        "has 2 classes");
}

static void a_bad_class_or_label_is_named(void **state) {
    (void)state;
    static const char *const faults[][3] = {
        {"x,y\n1,a\n2,\n", "y",
         ":3: column 1 (\"y\", counting from 0) is empty, where a class belongs"},
        {"1,a\n2,NA\n3,b\n", "last", ":2: column 1 (counting from 0) holds \"NA\", where a class"},
        {"?,1\nb,2\n", "first", ":1: column 0 (counting from 0) holds \"?\""},
        {"1,0\n2,nan\n", "last", ":2: column 1 (counting from 0) holds \"nan\""},
        {"1,5,a\n2,?,b\n3,4,a\n", "last",
         ":2: column 1 (counting from 0) holds \"?\", where a number"},
        {"1,5,a\n2,6\n3,4,a\n", "last", ":2: column 2 (counting from 0) is missing"},
        {"1,9007199254740993\n", "last",
         ":1: column 1 (counting from 0) holds \"9007199254740993\""},
        {"0,1,target\n7,2,0\n4,9,1\n", "last",
         ":1: column 2 (counting from 0) holds \"target\", but"},
        {"a,1\nb,2\nTotal,3\n", "first", ":3: column 0 (counting from 0) holds \"Total\""},
        {"# pets\nkg,kind\n1,a\n", "kid", ":2: label: unknown column \"kid\""},
        {"1,1.1\n2,x\n3,y\n4,1.10\n", "last", "two spell one number"},
        {"1,a\n", "2", ":1: label: there is no column 2"},
        {"y,x,y\n1,2,3\n", "y", ":1: label: column 2 (\"y\", counting from 0) is not the only one"},
        {"a,1\nb,2\n", "last", "no column of numbers is left"},
    };
    for (size_t i = 0; i < LENGTH(faults); i++)
        expect_refusal(labelled(faults[i][0], faults[i][1]), faults[i][2]);
    gb_read_request request = labelled("1,2,3\n", "last");
    request.ignore = "2";
    expect_refusal(request, "column 2 (counting from 0) is left out by ignore");
}

static void the_class_past_the_limit_is_refused(void **state) {
    (void)state;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    for (int i = 0; i <= GB_MAX_CLASSES; i++)
        fprintf(out, "0.5,%d\n", i);
    fclose(out);
    expect_refusal(labelled(text, "last"),
                   ":65537: column 1 (counting from 0) holds \"65536\", which is one class more");
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(classes_may_be_text_or_numbers_in_any_column),
        cmocka_unit_test(a_bad_class_or_label_is_named),
        cmocka_unit_test(the_class_past_the_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
