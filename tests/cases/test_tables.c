/* Users' files that are easy to get wrong, run with default settings. */
#include <math.h>
#include <stdlib.h>

#include "gate/support.h"

#define IN(name) "'" FILES "/" name "' "
#define REDUCE "--suite reduce --variant exact --input "
#define KMEANS "--suite kmeans --variant fused --input "
#define FOREST "--suite forest --set trees=10 --input "
#define QUANTIZE "--suite quantize --variant table --input "
#define CHECKED " --device cpu --check-only"

static void run(int exit_status, const char *options) {
    gpubench_run(exit_status, text_of("%s --dump out" CHECKED, options));
}

static double metric(const char *name) {
    return strtod(query(text_of("SELECT value FROM metrics JOIN latest USING (measurement_id) "
                                "WHERE name = '%s' AND iteration IS NULL",
                                name)),
                  NULL);
}

/* The type is od's. */
static const char *output(const char *name, const char *type) {
    return shell(0, text_of("od -An -v -j128 -t%s '%s/%s.npy' | xargs echo -n", type,
                            query("SELECT dump FROM latest"), name));
}

static void expect_near(double value, double wanted, double tolerance) {
    if (!(fabs(value - wanted) <= tolerance))
        fail_msg("%.17g is not %.17g", value, wanted);
}

static void expect_sum(const char *file, double wanted) {
    run(0, text_of(REDUCE "%s", file));
    expect_near(strtod(output("sums", "f8"), NULL), wanted, 1e-12);
}

static void expect_refusal(const char *options, const char *part) {
    run(2, options);
    assert_contains(shell_errors(), part);
}

static void text_is_computed_in_f64(void **state) {
    (void)state;
    expect_sum(IN("big_ints.csv"), 1);
    assert_contains(query("SELECT case_name FROM latest"), "/type=f64");
    run(0, REDUCE IN("big_ints.csv") "--set type=f32");
    assert_string_equal(output("sums", "f4"), "0");
    run(0, KMEANS IN("epoch.csv") "--set k=3");
    expect_near(metric("inertia"), 2.232, 1e-5);
    run(0, KMEANS IN("extreme.csv") "--set k=2");
    assert_string_equal(output("labels", "d4"), "0 1 0 1 0 1");
    expect_near(metric("inertia"), 6.66667e40, 1e35);
    run(0, FOREST IN("large_whole.csv") "--set split=histogram");
    expect_near(metric("accuracy"), 1, 0);
    run(0, FOREST IN("large_whole.csv") "--set split=random");
    expect_near(metric("accuracy"), 1, 0);
}

static void a_binary_file_is_computed_in_its_own_type(void **state) {
    (void)state;
    gpubench(0,
             "generate --suite reduce --size smoke --set op=sum --set type=f32,f64,i32 --set "
             "data=normal --set rows=5 --set cols=5 --set block= --set no_diag=false --out made");
    static const char *const types[][2] = {{"f32", "f32"}, {"f64", "f64"}, {"i32", "f64"}};
    for (size_t i = 0; i < LENGTH(types); i++) {
        shell(0, text_of("cp made/*%s*/input.npy matrix.npy", types[i][0]));
        run(0, REDUCE "matrix.npy");
        assert_contains(query("SELECT case_name FROM latest"), text_of("/type=%s", types[i][0]));
        assert_contains(shell_errors(), "mapped");
        run(0, KMEANS "matrix.npy --set k=2");
        assert_contains(query("SELECT case_name FROM latest"), text_of("/type=%s", types[i][1]));
    }
}

static void what_the_type_cannot_hold_is_refused(void **state) {
    (void)state;
    expect_refusal(KMEANS IN("blobs_1e20.npy") "--set k=3", "would overflow f32; set type=f64");
    run(0, KMEANS IN("blobs_1e20.npy") "--set k=3 --set type=f64");
    assert_string_equal(output("masses", "d8"), "100 100 100");
    scratch_text("tiny.csv", "1e-25\n9e-25\n2e-25\n8e-25\n1\n");
    expect_refusal(KMEANS "tiny.csv --set k=3 --set type=f32", "would underflow f32; set type=f64");
    scratch_text("vast.csv", "1e200\n-1e200\n");
    expect_refusal(KMEANS "vast.csv --set k=1", "would overflow f64; scale the values");
    scratch_text("ids.csv", "9007199254740993\n-9007199254740992\n");
    expect_refusal(REDUCE "ids.csv", "set type=f64 to round it");
    expect_refusal(QUANTIZE IN("epoch.csv") "--set ignore=x", "set type=f32 to round them");
    run(0, QUANTIZE IN("epoch.csv") "--set ignore=x --set type=f32");
    run(0, QUANTIZE IN("pipes.csv"));
}

static void repeated_values_waste_no_cluster_and_no_bin(void **state) {
    (void)state;
    run(0, KMEANS IN("equal_first_rows.csv") "--set k=3");
    assert_string_equal(output("masses", "d8"), "5 1 1");
    expect_near(metric("inertia"), 122, 0);
    run(0, FOREST IN("mostly_zero.csv.gz"));
    expect_near(metric("accuracy"), 1, 0.002);
}

static void tables_and_matrices_are_read_as_their_writers_meant(void **state) {
    (void)state;
    expect_refusal(REDUCE IN("numbered_columns.csv"), "header=yes");
    expect_sum(IN("numbered_columns.csv") "--set header=yes", 128);
    expect_sum(IN("numbered_columns.csv") "--set header=no", 131);
    expect_sum(IN("pipes.csv"), 438.505);
    expect_sum(IN("one_percent.mtx"), 4);
    expect_sum(IN("missing_row.csv"), 438.505 - 3.527 - 4.674 - 4.036);
    assert_contains(query("SELECT input_note FROM latest"), "skipped 1 empty row");
    run(0, KMEANS IN("gaps.csv") "--set k=2 --set missing=skip");
    expect_near(metric("inertia"), 2.125, 0);
    assert_contains(shell_errors(), "left out 1 row with gaps");
}

/* A pipe shows it, since a second reading would find nothing. */
static void a_sweep_reads_its_file_once(void **state) {
    (void)state;
    const char *piped = "cat " IN("epoch.csv") "| \"$gpubench\" run " KMEANS "/dev/stdin" CHECKED;
    shell(0, text_of("%s --set k=1,2,3 --set init=first,plusplus", piped));
    assert_string_equal(
        query("SELECT count(*), count(DISTINCT input_digest), min(status) FROM latest"), "6 1 ok");
    shell(2, text_of("%s --set type=f64,f32", piped));
    assert_contains(shell_errors(), "a pipe can be read only once");
    gpubench_run(0,
                 KMEANS IN("pipes.csv") "--set k=2,3 --set type=f32,f64 --set ignore=a,b" CHECKED);
    assert_string_equal(query("SELECT count(*), count(DISTINCT input_digest) FROM latest"), "8 4");
    shell(0, "printf 'EDGE_SE2 0 1 1 0 0 1 0 0 1 0 1\\nEDGE_SE2 0 1 2 0 0 1 0 0 1 0 1\\n' "
             "| \"$gpubench\" run --suite lm --input /dev/stdin "
             "--set loss=none,huber --set damping=1e-4,1e-6" CHECKED);
    assert_string_equal(query("SELECT count(DISTINCT case_id), min(status) FROM latest"), "4 ok");
}

static void a_dump_says_where_it_is_and_names_the_classes(void **state) {
    (void)state;
    scratch_text("pets.csv", "kg,kind\n30,dog\n4,\"house cat\"\n700,ox\n28,dog\n5,house cat\n");
    run(0, FOREST "pets.csv");
    const char *folder = query("SELECT dump FROM latest");
    assert_contains(shell_errors(), text_of("wrote the outputs to %s\n", folder));
    assert_string_equal(shell(0, text_of("cat %s/classes.txt", folder)), "dog\nhouse cat\nox\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(text_is_computed_in_f64, start_afresh),
        cmocka_unit_test_setup(a_binary_file_is_computed_in_its_own_type, start_afresh),
        cmocka_unit_test_setup(what_the_type_cannot_hold_is_refused, start_afresh),
        cmocka_unit_test_setup(repeated_values_waste_no_cluster_and_no_bin, start_afresh),
        cmocka_unit_test_setup(tables_and_matrices_are_read_as_their_writers_meant, start_afresh),
        cmocka_unit_test_setup(a_sweep_reads_its_file_once, start_afresh),
        cmocka_unit_test_setup(a_dump_says_where_it_is_and_names_the_classes, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
