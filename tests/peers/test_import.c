/* The peers here are hand-written results, with their outputs as text tables. */
#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

static void run_on(const char *options) {
    scratch_text("points.csv", "0,0\n10,0\n0,2\n10,2\n");
    gpubench_run(0, text_of("%s --input points.csv --device cpu --threads 1 --repeat 1", options));
}

/* A key in `changes` replaces the one before it. */
static void write_result(const char *name, const char *values, const char *changes) {
    const char *keys = text_of(
        "%s",
        query("SELECT printf('\"case\": \"%s\", \"input_digest\": \"%s\", \"host\": \"%s\"',"
              " case_name, input_digest, host) FROM latest JOIN runs ON id = run_id LIMIT 1"));
    scratch_text(text_of("%s.csv", name), values);
    scratch_text(
        text_of("%s.json", name),
        text_of("{%s, \"variant\": \"%s\", \"library\": \"Theirs 1.0\", \"device\": \"cpu\","
                " \"threads\": 1, \"tolerance\": 0.01, \"outputs\": {\"%s\": \"%s.csv\"},"
                " \"repetitions\": [[10, 20], [30, 50], [20, 20]]%s}",
                keys, name,
                *query("SELECT 1 FROM latest WHERE algorithm = 'reduce'") ? "sums" : "centroids",
                name, changes));
}

#define KMEANS "--suite kmeans --variant fused --set k=2 --set iterations=2"
#define INERTIA ", \"metric\": \"inertia\""

static void a_peer_stands_beside_ours_unless_its_metric_is_off(void **state) {
    (void)state;
    run_on(KMEANS);
    write_result("near", "10,1\n0,1.1\n", INERTIA);
    write_result("far", "10,1\n0,1.2\n", INERTIA);
    write_result("broken", "nan,nan\nnan,nan\n", INERTIA);
    assert_contains(shell(1, "$gpubench import --into latest near.json far.json broken.json"),
                    "Theirs 1.0; inertia off by 0.5%, within 1%");
    assert_string_equal(
        query("SELECT variant, status, promise, median_ns, iteration_ns"
              " FROM latest WHERE variant != 'fused'"),
        "near ok tolerance 40 20; far wrong tolerance - -; broken wrong tolerance - -");
    assert_string_equal(
        query("SELECT count(DISTINCT case_id), count(DISTINCT device_id) FROM latest"), "1 1");
    expect_no_times_for_failures();
    shell(2, "$gpubench import --into latest near.json");
    assert_contains(shell_errors(), "a result of near on cpu already");
}

static void a_solver_is_held_to_the_references_own_cost(void **state) {
    (void)state;
    scratch_text("pair.g2o", "EDGE_SE2 0 1 1 0 0 1 0 0 1 0 1\nEDGE_SE2 0 1 3 0 0 1 0 0 1 0 1\n");
    gpubench_run(
        0, "--suite lm --variant stored --input pair.g2o --device cpu --threads 1 --repeat 1");
    const char *judged = ", \"outputs\": {\"poses\": \"%s.csv\"}, \"metric\": \"cost\"";
    write_result("near", "0,0,0\n2.05,0,0\n", text_of(judged, "near"));
    write_result("far", "0,0,0\n2.2,0,0\n", text_of(judged, "far"));
    write_result("bare", "0,0,0\n2,0,0\n", "");
    assert_contains(shell(1, "$gpubench import --into latest near.json far.json"),
                    "cost off by 0.25%, within 1%");
    assert_string_equal(query("SELECT variant, status FROM latest"),
                        "stored ok; near ok; far wrong");
    shell(2, "$gpubench import --into latest bare.json");
    assert_contains(shell_errors(), "needs a metric");
}

static void without_a_metric_every_element_counts(void **state) {
    (void)state;
    run_on("--suite reduce --variant exact --set op=colwise");
    write_result("near", "20.1\n4\n", "");
    write_result("far", "20\n4.1\n", "");
    shell(0, "$gpubench import --into latest near.json");
    shell(1, "$gpubench import --into latest far.json");
    assert_string_equal(query("SELECT status, mismatches, first_mismatch FROM latest"
                              " JOIN diffs USING (measurement_id) WHERE variant != 'exact'"),
                        "ok 0 -; wrong 1 1");
}

static void the_import_says_how_it_read_each_file(void **state) {
    (void)state;
    run_on(KMEANS);
    write_result("mine", ",x,y\r\n0,0,1\r\n1,10,1\r\n",
                 text_of(", \"metric\": null, \"Metric\": \"inertia\","
                         " \"outputs\": {\"centroids\": \"%s\"}",
                         scratch_path("mine.csv")));
    shell(0, "$gpubench import --into latest ./mine.json");
    assert_contains(shell_errors(),
                    "mine.json: mine on cpu, 3 repetitions of 2 iterations; left out \"Metric\"\n");
    assert_contains(shell_errors(), "mine.csv: 2 rows, 2 columns; comma-separated text, header");
    assert_contains(shell(0, "$gpubench report --out report.html && cat report.html"),
                    "Results imported from peers (1) are an exception");
}

static void a_transposed_output_is_refused(void **state) {
    (void)state;
    run_on("--suite kmeans --variant fused --set k=3 --set iterations=2");
    write_result("turned", "0,10,0\n0,1,2\n", INERTIA);
    write_result("flat", "0\n0\n10\n1\n0\n2\n", "");
    shell(2, "$gpubench import --into latest turned.json");
    assert_contains(shell_errors(), "turned.csv has 2 rows of 3 values, not 3 of 2");
    shell(0, "$gpubench import --into latest flat.json");
}

static void a_refusal_names_its_cause_and_stores_nothing(void **state) {
    (void)state;
    static const char *const faults[][2] = {
        {"\"input_digest\": \"0\"", "no result on cpu"},
        {"\"device\": \"cuda:0\"", "no result on cuda:0"},
        {"\"host\": \"elsewhere\"", "the host elsewhere"},
        {"\"threads\": 2", "it had 2 threads"},
        {"\"tolerance\": 5", "must be from 0 to 0.1"},
        {"\"variant\": \"a b\"", "a-z"},
        {"\"variant\": \"good\"", "already"},
        {"\"metric\": \"joy\"", "no final metric joy"},
        {"\"outputs\": {}", "nothing can be checked"},
        {"\"outputs\": {\"centroid\": \"bad.csv\"}", "centroids"},
        {"\"outputs\": {\"centroids\": \"points.csv\"}", "has 8 values, not 4"},
        {"\"outputs\": {\"centroids\": \"gone.npy\"}", "gone.npy"},
        {"\"repetitions\": [[1, 2], [1]]", "the same number"},
        {"\"repetitions\": [[0]]", "nanoseconds"},
        {"\"repetitions\": []", "repetitions"},
        {"\"repetitions\": [10, 20]", "must hold lists"},
        {"\"outputs\": {\"centroids\": [0, 1, 10, 1]}", "must be the name of a file"},
        {"\"case\": 1", "not a peer's result, which has text as \"case\""},
        {"\"tolerance\": \"1%\"", "a number as \"tolerance\""},
    };
    run_on(KMEANS);
    write_result("good", "0,1\n10,1\n", "");
    for (size_t i = 0; i < LENGTH(faults); i++) {
        write_result("bad", "0,1\n10,1\n", text_of(", %s", faults[i][0]));
        shell(2, "$gpubench import --into latest good.json bad.json");
        assert_contains(shell_errors(), faults[i][1]);
    }
    assert_string_equal(query("SELECT variant FROM latest"), "fused");
    shell(2, "$gpubench import good.json");
    assert_contains(shell_errors(), "needs --into");
    shell(0, "$gpubench import --into latest good.json");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_peer_stands_beside_ours_unless_its_metric_is_off),
        cmocka_unit_test(a_solver_is_held_to_the_references_own_cost),
        cmocka_unit_test(without_a_metric_every_element_counts),
        cmocka_unit_test(the_import_says_how_it_read_each_file),
        cmocka_unit_test(a_transposed_output_is_refused),
        cmocka_unit_test(a_refusal_names_its_cause_and_stores_nothing),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
