/* BAL and g2o files: as people save them, and with faults that must be named with their line. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cases.h"
#include "support/values.h"

#define CAMERA "0 0 0 0 0 -5 100 0 0\n"
#define BAL "1 2 2\n0 0 1 2\n0 1 3 4\n" CAMERA "0 0 1\n1 1 2\n"
#define POSES "VERTEX_SE2 7 0 0 0\nVERTEX_SE2 3 1 0 0\n"
#define UNIT " 1 0 0 1 0 1\n"
#define UNIT_IN_SPACE " 1 0 0 0 0 0 1 0 0 0 0 1 0 0 0 1 0 0 1 0 1\n"
#define EDGE "EDGE_SE2 7 3 1 2 0" UNIT

static gb_status try_file(const char *params, const char *text) {
    gb_case problem = {.params = values_from(lm_algorithm.params, params)};
    char note[GB_NOTE_SIZE];
    gb_status status = lm_read(&problem, scratch_text("bad.txt", text), note);
    if (!status)
        status = lm_derive(&problem);
    for (int i = 0; i < GB_MAX_INPUTS; i++) {
        gb_input_free(&problem.inputs[i]);
        gb_input_free(&problem.derived[i]);
    }
    return status;
}

static void each_fault_is_named_with_its_line(void **state) {
    (void)state;
    static const char *const files[][2] = {
        {"# nothing\n\n", ":2: the file has only blank lines"},
        {"1 2\n", ":1: the line is cut short: expected BAL's count of observations"},
        {"1 2 3 4\n", ":1: this line has more than BAL's three counts"},
        {"0 2 3\n", ":1: BAL's count of cameras must be from 1"},
        {"1 2 999999999999\n", ":1: BAL's count of observations must be from 1 to 268435456"},
        {"1 2 200000000\n0 0 1 2\n", ":2: the file is cut short after 1 of 200000000 observations"},
        {"1 2 2\n0 0 1\n0 1 3 4\n", ":2: the line is cut short"},
        {"1 2 2\n0 0 1 2\n0 2 3 4\n", ":3: point 2 is out of range: there are 2"},
        {"1 2 2\n\n1 0 1 2\n", ":3: camera 1 is out of range"},
        {"1 2 2\n0 -1 1 2\n", ":2: expected an observation's point, a whole number"},
        {"1 2 2\n0 0 1,5 2\n", ":2: expected an observation's two coordinates, and \"1,5\" is not"},
        {"1 1 1\n0 0 1 2\n" CAMERA "0 0", ":4: the file is cut short: expected a point's 3"},
        {"1 1 1\n0 0 1 2\n" CAMERA "0\nnan\n0\n", ":5: expected a point's 3 values, and \"nan\""},
        {"1 2 2\n0 0 1 2\n0 1 3 4\n" CAMERA "0 0 1\n1 1 5\n", ":3: the cost of this observation"},
        {BAL "9\n", ":7: values go on after the last point"},
        {POSES "EDGE_SE2_BEARING 7 1 2 3\n", ":3: unknown g2o tag \"EDGE_SE2_BEARING\""},
        {POSES "EDGE_SE2_XY 7 3 1 2 1 0 1\n",
         ":3: vertex 3 is a pose, where this tag takes a landmark"},
        {"VERTEX_XY 4 0 0\n" POSES "EDGE_SE2 7 4 1 2 0" UNIT, ":4: vertex 4 is a landmark, where"},
        {"EDGE_PRIOR_XY 4 0 0 1 0 1\n", ":1: the graph has landmarks, but no pose"},
        {"EDGE2 7 3 1 2 0" UNIT,
         ":1: the information matrix is not positive semi-definite; it is read as TORO's"},
        {"EDGE_SE3_PRIOR 0 5 0 0 0 0 0 0 1" UNIT_IN_SPACE "PARAMS_SE3OFFSET 5 0 1 0 0 0 0 1\n",
         ":1: a prior's offset must be the identity, and that of line 2"},
        {POSES, ":2: the file ends without an edge"},
        {POSES "EDGE_SE2 7 3 1 2 0 1 0 0 1", ":3: the line is cut short: expected an edge's"},
        {POSES "EDGE_SE2 7 3 1 2 0 9" UNIT, ":3: the line has more than an edge's 3 values"},
        {POSES EDGE "EDGE_SE2 7 4 1 2 0" UNIT, ":4: vertex 4 is out of range"},
        {"FIX 7 8\n" POSES EDGE, ":1: vertex 8 is out of range"},
        {POSES "EDGE_SE2 3 3 1 2 0" UNIT, ":3: the edge joins vertex 3 to itself"},
        {POSES EDGE "VERTEX_SE2 7 0 0 0\n", ":4: vertex 7 was already defined on line 1"},
        {POSES "EDGE_SE2 7 3 1 2 0 1 2 0 1 0 1\n", ":3: the information matrix is not positive"},
        {POSES "EDGE_SE2 7 3 1 2 0 0 1 0 1 0 1\n", ":3: the information matrix is not positive"},
        {POSES "EDGE_SE2 7 3 1 2 0 1 0 0 1 0 -1e-4\n", ":3: the information matrix is not"},
        {POSES "EDGE_SE2 7 3 1 2 0 1 1.01 0 1 0 1\n", ":3: the information matrix is not"},
        {"VERTEX_SE2 7 0 1e999 0\n", ":1: expected a pose's 3 values, and \"1e999\" is not a fini"},
        {POSES "EDGE_SE2 7 3 1e200 2 0" UNIT, ":3: the cost of this edge is not finite"},
        {"VERTEX_SE3:QUAT 0 1 2 3 0 0 0 0\n", ":1: the quaternion's length"},
        {POSES "VERTEX_SE3:QUAT 0 1 2 3 0 0 0 1\n", ":3: VERTEX_SE3:QUAT cannot follow poses in"},
    };
    for (size_t i = 0; i < LENGTH(files); i++)
        assert_fails(try_file("", files[i][0]), GB_BAD_INPUT, text_of("bad.txt%s", files[i][1]));
    assert_fails(try_file("precision=f32", POSES "VERTEX_SE2 1 1e39 0 0\n" EDGE), GB_BAD_INPUT,
                 ":3: 1e+39 is not finite in f32");
    assert_fails(try_file("fixed=3+5", POSES EDGE), GB_BAD_INPUT, "fixed names 5");
    assert_fails(try_file("fixed=7-3", POSES EDGE), GB_BAD_INPUT, "ids such as");
}

/* A byte-order mark, CRLF, tabs, blank lines, comments, lower case and no final newline. */
static const char *as_people_save(const char *clean) {
    const char *text = "\xef\xbb\xbf# a graph\r\n\r\n";
    for (; clean[1]; clean++)
        text = *clean == '\n'  ? text_of("%s  # note\r\n \r\n ", text)
               : *clean == ' ' ? text_of("%s \t", text)
                               : text_of("%s%c", text, tolower(*clean));
    return text;
}

static void expect_same_inputs(const char *text, const char *other) {
    test_case *first = open_case("", text), *second = open_case("", other);
    for (int i = 0; i < GB_MAX_INPUTS; i++)
        assert_string_equal(gb_digest_array(&first->problem.inputs[i].array).hex,
                            gb_digest_array(&second->problem.inputs[i].array).hex);
    free_case(first);
    free_case(second);
}

static void untidy_files_read_like_clean_ones(void **state) {
    (void)state;
    static const char *const files[] = {BAL, POSES "FIX 3\n" EDGE};
    for (size_t f = 0; f < LENGTH(files); f++)
        expect_same_inputs(files[f], as_people_save(files[f]));
}

static void expect_fixed(const char *params, const char *text, int first, int second) {
    test_case *self = open_case(params, text);
    const lm_role *roles = self->problem.derived[LM_ROLES].array.data;
    assert_int_equal(roles[0].is_fixed, first);
    assert_int_equal(roles[1].is_fixed, second);
    free_case(self);
}

static void the_first_pose_is_fixed_unless_others_are_named(void **state) {
    (void)state;
    expect_fixed("", EDGE POSES, true, false);
    expect_fixed("", POSES EDGE "FIX 3\n", false, true);
    expect_fixed("fixed=3", POSES EDGE, false, true);
    expect_fixed("fixed=3-7", POSES EDGE, true, true);
    expect_fixed("fixed=none", POSES EDGE "FIX 3\n", false, false);
    expect_fixed("", POSES EDGE "EDGE_PRIOR_SE2_XY 3 1 1 1 0 1\n", false, false);
    expect_fixed("window=1", "EDGE_SE2_XY 7 3 1 1 1 0 1\n", true, false);
    expect_fixed("", BAL, false, false);
}

static void edges_alone_start_from_odometry(void **state) {
    (void)state;
    test_case *self = open_case("", "EDGE_SE2 10 30 9 9 0" UNIT "EDGE_SE2 30 20 -2 0 0" UNIT
                                    "EDGE_SE2 10 20 1 0 1.5707963267948966" UNIT);
    const double expected[] = {0, 0, 0, 1, 0, M_PI_2, 1, 2, M_PI_2};
    for (int i = 0; i < 9; i++)
        assert_near(((double *)self->outputs.arrays[LM_FIRST_STATES].data)[i], expected[i], 1e-15);
    free_case(self);
}

static void edges_that_agree_start_at_no_cost_whatever_their_ids(void **state) {
    (void)state;
    /* A path 8, 1, 9, 4 with a landmark, and a second part. */
    test_case *self =
        open_case("", "EDGE_SE2 8 1 1 0 2" UNIT "EDGE_SE2 9 1 3 1 -1" UNIT "EDGE_SE2 9 4 2 2 3" UNIT
                      "EDGE_SE2_XY 4 0 5 6 1 0 1\nEDGE_SE2 7 2 1 1 1" UNIT);
    assert_near(metric_of(self, "initial_cost"), 0, 1e-28);
    free_case(self);
}

static void toro_reads_like_g2o(void **state) {
    (void)state;
    expect_same_inputs("VERTEX2 7 0 0 0\nVERTEX 3 1 0 0\nEDGE2 7 3 1 2 0 11 1 22 33 2 3\n",
                       POSES "EDGE_SE2 7 3 1 2 0 11 1 2 22 3 33\n");
    /* A quarter turn about x and then one about z are a third of a turn about (1, 1, 1). With no
     * information, an angle weighs 1: here 2 sin(0.1) of it, and a distance of 3. */
    test_case *self =
        open_case("", "VERTEX3 0 0 0 0 1.5707963267948966 0 1.5707963267948966\n"
                      "VERTEX_SE3:QUAT 1 3 0 0 0.5 0.5 0.5 0.5\nEDGE3 0 1 0 0 0 0 0.2 0\n");
    assert_near(metric_of(self, "mse"), 9 + 4 * sin(0.1) * sin(0.1), 1e-12);
    free_case(self);
}

static void what_generate_writes_reads_back(void **state) {
    (void)state;
    static const char *const files[] = {
        "VERTEX_XY 1 2 3\n" POSES EDGE
        "FIX 1\nEDGE_SE2_XY 3 1 4 5 2 1 3\nEDGE_PRIOR_XY 1 4 5 2 1 3\n"
        "EDGE_PRIOR_SE2_XY 7 1 2 3 1 2\nEDGE_PRIOR_SE2 3 1 2 3" UNIT,
        "EDGE3 0 1 1 2 3 0.1 0.2 0.3\nEDGE_SE3_PRIOR 1 4 1 2 3 0 1 0 0" UNIT_IN_SPACE};
    for (size_t f = 0; f < LENGTH(files); f++) {
        test_case *self = open_case("", files[f]);
        gb_case_file listed[GB_MAX_FILES];
        assert_ok(lm_list_files(&self->problem, listed));
        char *text = NULL;
        FILE *file = open_memstream(&text, &(size_t){0});
        listed[0].print(&self->problem, file);
        fclose(file);
        expect_same_inputs(files[f], text);
        free(text);
        free_case(self);
    }
}

static void skipped_lines_and_mended_matrices_are_noted(void **state) {
    (void)state;
    gb_case problem = {.params = values_from(lm_algorithm.params, "")};
    char note[GB_NOTE_SIZE];
    /* Singular matrices, printed with four digits and with six decimals. */
    assert_ok(lm_read(&problem,
                      scratch_text("odd.g2o", "EQUIV 7 3\nROBOTLASER1 0 x\nequiv 3 7\n" POSES EDGE
                                              "EDGE_SE2 7 3 1 2 0 58.49 49.28 0 41.50 0 "
                                              "10\nEDGE_SE2 7 3 1 2 0 100 0.005 0 0.000000 0 1\n"),
                      note));
    assert_contains(note, "mended 2 information matrices that rounding had left indefinite; "
                          "skipped 3 lines with no factor: EQUIV, ROBOTLASER1;");
    for (int i = 0; i < GB_MAX_INPUTS; i++)
        gb_input_free(&problem.inputs[i]);
}

static void a_last_number_that_may_be_cut_short_is_noted(void **state) {
    (void)state;
    for (int has_end = 0; has_end < 2; has_end++) {
        gb_case problem = {.params = values_from(lm_algorithm.params, "window=2")};
        char note[GB_NOTE_SIZE];
        assert_ok(lm_read(
            &problem,
            scratch_text("cut.g2o", text_of("# a\n" POSES "EDGE_SE2 7 3 1 2 0 1 0 0 1 0 1%s",
                                            has_end ? "\n" : "")),
            note));
        assert_contains(note, "2 poses in the plane, 1 edges; g2o; skipped 1 comment line");
        assert_int_equal(count_of(note, "line 4 has no end"), !has_end);
        assert_ok(lm_derive(&problem));
        /* The pose with the lowest id stands second. */
        assert_true(((lm_role *)problem.derived[LM_ROLES].array.data)[1].is_fixed);
        for (int i = 0; i < GB_MAX_INPUTS; i++) {
            gb_input_free(&problem.inputs[i]);
            gb_input_free(&problem.derived[i]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_last_number_that_may_be_cut_short_is_noted),
        cmocka_unit_test(each_fault_is_named_with_its_line),
        cmocka_unit_test(untidy_files_read_like_clean_ones),
        cmocka_unit_test(the_first_pose_is_fixed_unless_others_are_named),
        cmocka_unit_test(edges_alone_start_from_odometry),
        cmocka_unit_test(edges_that_agree_start_at_no_cost_whatever_their_ids),
        cmocka_unit_test(toro_reads_like_g2o),
        cmocka_unit_test(what_generate_writes_reads_back),
        cmocka_unit_test(skipped_lines_and_mended_matrices_are_noted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
