/* Files in with --input, and files out with --dump. */
#include <stdlib.h>
#include <string.h>

#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

#define ON_FILE "--suite kmeans --check-only --set k=2 --set type=f32 --input "

enum { POINTS = 5, FEATURES = 2, NPY_HEADER = 128 };

static const float points[POINTS][FEATURES] = {{0, 0}, {2, 0}, {1, 0}, {10, 3}, {12, 3}};

static const char *npy_header(const char *type, const char *shape) {
    const char *text =
        text_of("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", type, shape);
    char *header = (char *)text_of("\x93NUMPY\x01_v_%-117s\n", text);
    header[7] = header[9] = '\0';
    return header;
}

static void write_binary_files(void) {
    struct {
        char header[NPY_HEADER];
        float values[POINTS][FEATURES];
    } npy;
    struct {
        uint64_t header[3];
        float values[FEATURES][POINTS];
    } bin = {.header = {FEATURES, 0, POINTS}};
    struct {
        int32_t features;
        float values[FEATURES];
    } fvecs[POINTS];
    memcpy(npy.header, npy_header("<f4", "(5, 2)"), NPY_HEADER);
    for (int i = 0; i < POINTS; i++) {
        fvecs[i].features = FEATURES;
        for (int f = 0; f < FEATURES; f++)
            npy.values[i][f] = bin.values[f][i] = fvecs[i].values[f] = points[i][f];
    }
    scratch_bytes("points.npy", &npy, sizeof npy);
    scratch_bytes("points.bin", &bin, sizeof bin);
    scratch_bytes("points.fvecs", fvecs, sizeof fvecs);
}

static int write_files(void **state) {
    scratch_text("points.csv", "0,0\n2,0\n1,0\n10,3\n12,3\n");
    scratch_text("wide.csv", "id,x,y,z\n1,0,0,9\n2,2,0,9\n3,1,0,9\n4,10,3,9\n5,12,3,9\n");
    write_binary_files();
    return enter_scratch_folder(state);
}

static void every_format_gives_one_input_and_one_answer(void **state) {
    (void)state;
    static const char *const files[] = {
        "points.csv",    "points.npy",    "points.bin",    "points.fvecs",
        "points.csv.gz", "points.bin.gz", "points.npy.gz", "wide.csv --set ignore=id+last"};
    shell(0, "gzip -k points.csv points.bin points.npy");
    for (size_t i = 0; i < LENGTH(files); i++)
        gpubench_run(0, text_of(ON_FILE "%s --device reference,cpu --variant fused,buffered "
                                        "--set chunk=16",
                                files[i]));
    assert_string_equal(query("SELECT count(*), count(DISTINCT input_digest), count(DISTINCT "
                              "digest), min(value), max(value) FROM results JOIN (SELECT * FROM "
                              "metrics WHERE iteration IS NULL) USING "
                              "(measurement_id)"),
                        "24 1 1 4.0 4.0");
    assert_string_equal(query("SELECT DISTINCT input_path, parameters ->> 'n', parameters ->> 'd' "
                              "FROM latest"),
                        "wide.csv 5 2");
    assert_contains(shell_errors(), query("SELECT DISTINCT input_note FROM latest"));
}

static void a_changed_file_of_the_same_name_is_another_case(void **state) {
    (void)state;
    for (int last = 3; last <= 4; last++) {
        scratch_text("changing.csv", text_of("0\n10\n%d\n", last));
        gpubench_run(0, ON_FILE "changing.csv --device cpu --variant fused");
    }
    assert_string_equal(query("SELECT count(DISTINCT case_id), group_concat(value) FROM results "
                              "JOIN (SELECT * FROM metrics WHERE iteration IS NULL) USING "
                              "(measurement_id) WHERE input_path LIKE 'chang%'"),
                        "2 4.5,8.0");
}

static void expect_npy(const char *name, const char *header, const void *values, size_t bytes) {
    const char *folder = query("SELECT dump FROM latest WHERE variant = 'three_stage'");
    size_t size = 0;
    char *contents = contents_of(text_of("%s/%s.npy", folder, name), &size);
    assert_int_equal(size, NPY_HEADER + bytes);
    assert_memory_equal(contents, header, NPY_HEADER);
    assert_memory_equal(contents + NPY_HEADER, values, bytes);
    free(contents);
}

static void each_measurement_dumps_its_outputs_into_its_own_folder(void **state) {
    (void)state;
    gpubench_run(0, ON_FILE "points.csv --device cpu --set chunk=8,16 --dump 'out put/deep'");
    assert_string_equal(query("SELECT count(DISTINCT dump) FROM latest"), "6");
    expect_npy("centroids", npy_header("<f4", "(2, 2)"), (float[]){1, 0, 11, 3}, 16);
    expect_npy("labels", npy_header("<i4", "(5,)"), (int32_t[]){0, 0, 0, 1, 1}, 20);
    expect_npy("masses", npy_header("<i8", "(2,)"), (int64_t[]){3, 2}, 16);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_gives_one_input_and_one_answer),
        cmocka_unit_test(a_changed_file_of_the_same_name_is_another_case),
        cmocka_unit_test(each_measurement_dumps_its_outputs_into_its_own_folder),
    };
    return cmocka_run_group_tests(tests, write_files, NULL);
}
