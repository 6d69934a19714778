#include "support.h"

#define QUICK " --repeat 1 --no-flush"
#define ON_FILE                                                                                    \
    "--suite kmeans --input data/points.csv --set k=2 --device cpu --variant fused" QUICK

static void write_points(void) {
    shell(0, "rm -rf data moved; mkdir data; printf '1,2\\n3,4\\n5,9\\n' >data/points.csv");
}

static void a_run_replays_without_its_suite_and_with_its_rules(void **state) {
    (void)state;
    scratch_text("mine.ini",
                 "[kmeans]\nn = 300\nk = 3\ntype = f64\nvariant = buffered, atomic\nchunk = 4096\n"
                 "[quantize]\nn = 99\nthreshold = 0.1\nvariant = table\n");
    gpubench_run(0, "--suite mine.ini --device reference,cpu --threads 1" QUICK);
    shell(0, "rm mine.ini");
    assert_string_equal(results(0, "replay 1", "variant,verdict"),
                        "reference identical; buffered identical; atomic identical; reference "
                        "identical; table identical");
    assert_string_equal(query("SELECT count(*) FROM (SELECT DISTINCT case_id, variant, settings, "
                              "device, repetitions + unbelieved FROM results)"),
                        "5");
    assert_string_equal(query("SELECT DISTINCT threads, flushes_cache FROM runs"), "1 0");
    assert_contains(gpubench(0, "replay 1 --variant table"), "The environment is the same");
    gpubench(2, "replay 1 --case absent");
}

static void each_variant_is_held_to_its_own_promise(void **state) {
    (void)state;
    gpubench_run(
        0,
        "--suite kmeans --size smoke --case '*/d=4/*' --device cpu --variant fused,atomic" QUICK);
    query("UPDATE measurements SET digest = 'other'");
    assert_string_equal(results(1, "replay 1", "promise,verdict"),
                        "exact differs; tolerance checked");
}

static void an_answer_of_an_older_definition_is_called_that(void **state) {
    (void)state;
    gpubench_run(0,
                 "--suite kmeans --size smoke --case '*/d=4/*' --device cpu --variant fused" QUICK);
    query("UPDATE runs SET version = '0.1.0'");
    assert_string_equal(results(0, "replay 1", "verdict"), "identical");
    query("UPDATE measurements SET digest = 'other'");
    assert_string_equal(results(1, "replay 1", "verdict,message"),
                        "redefined the definition of kmeans changed in gpubench 0.2.0: it starts "
                        "from distinct points");
}

static void a_run_from_a_gpu_replays_on_what_is_here(void **state) {
    (void)state;
    gpubench_run(0, COUNT);
    query("UPDATE devices SET backend = 'opencl', platform = 'Absent', name = 'G1', is_cpu = 0; "
          "UPDATE measurements SET device = 'opencl:7'");
    const char *table = gpubench(0, "replay 1 --plugin '" COUNTDOWN "'");
    assert_contains(shell_errors(), "nothing like opencl:7 (G1) here");
    assert_contains(table, "identical");
    assert_contains(table, "the hardware was G1");
    assert_string_equal(
        results(0, "replay 1 --plugin '" COUNTDOWN "' --device reference", "variant,verdict"),
        "reference identical; first skipped");
}

static void a_plug_in_is_asked_for_and_never_loaded_from_the_database(void **state) {
    (void)state;
    gpubench_run(0, COUNT "--plugin '" EXTENSION "'");
    gpubench(3, "replay 1");
    assert_contains(shell_errors(), "it needs --plugin for");
    assert_string_equal(results(3, "replay 1 --plugin '" COUNTDOWN "'", "variant,verdict"),
                        "first identical; second failed");
    assert_contains(
        shell(1, "COUNTDOWN_FAULT=forgets \"$gpubench\" replay 1 --plugin '" COUNTDOWN "'"),
        "wrong");
}

static void an_input_may_move_but_not_change(void **state) {
    (void)state;
    write_points();
    gpubench_run(0, ON_FILE);
    assert_contains(shell(0, "cd data && \"$gpubench\" replay 1 --db ../" TEST_DATABASE),
                    "identical");
    shell(0, "mv data moved; sed 's/$/\\r/' moved/points.csv >renamed.csv");
    gpubench(2, "replay 1");
    assert_contains(shell_errors(), "data/points.csv is no longer there");
    assert_string_equal(results(0, "replay 1 --input moved", "verdict"), "identical");
    assert_string_equal(results(0, "replay 1 --input renamed.csv", "verdict"), "identical");
    shell(0, "echo 7,7 >>renamed.csv");
    assert_string_equal(results(1, "replay 1 --input renamed.csv", "verdict"), "other_input");
}

static void an_artifact_replays_and_plots_on_its_own(void **state) {
    (void)state;
    write_points();
    gpubench_run(0, COUNT);
    shell(0, "mkdir -p mine/kmeans; echo '/* mine */' >mine/kmeans/fused.cl");
    shell(0, "GPUBENCH_PARTIAL_RUN=1 \"$gpubench\" run " ON_FILE " --kernels mine");
    gpubench(0, "export 2 --format artifact | tar -tz | grep points.csv");
    shell(0, "mv data moved");
    gpubench(2, "export 2 --format artifact --out paper.tar.gz");
    shell(0, "echo 7,7 | cat moved/points.csv - >changed.csv");
    gpubench(2, "export 2 --format artifact --out paper.tar.gz --input changed.csv");
    assert_contains(shell_errors(), "has changed since the run");
    gpubench(0, "export 2 --format artifact --out paper.tar.gz --input moved");
    shell(0, "rm -r moved mine results; mkdir 'a b'; tar -xzf paper.tar.gz -C 'a b'");
    assert_contains(shell(0, "GPUBENCH=$gpubench 'a b'/gpubench-run-2/replay.sh --device cpu"),
                    "identical");
    assert_contains(shell(0, "GPUBENCH=$gpubench 'a b'/*/plot.sh; ls 'a b'/*/plots"), ".svg");
    assert_string_equal(shell(0, "cat 'a b'/*/kernels/kmeans/fused.cl"), "/* mine */\n");
}

static void a_stored_kernel_cannot_leave_its_folder(void **state) {
    (void)state;
    write_points();
    gpubench_run(0, ON_FILE);
    query("INSERT INTO kernel_files VALUES (1, '../escaped.h', 'x')");
    shell(2, "TMPDIR=. \"$gpubench\" replay 1");
    assert_contains(shell_errors(), "lies outside its folder");
    shell(1, "test -e escaped.h");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_run_replays_without_its_suite_and_with_its_rules, start_afresh),
        cmocka_unit_test_setup(each_variant_is_held_to_its_own_promise, start_afresh),
        cmocka_unit_test_setup(an_answer_of_an_older_definition_is_called_that, start_afresh),
        cmocka_unit_test_setup(a_run_from_a_gpu_replays_on_what_is_here, start_afresh),
        cmocka_unit_test_setup(a_plug_in_is_asked_for_and_never_loaded_from_the_database,
                               start_afresh),
        cmocka_unit_test_setup(an_input_may_move_but_not_change, start_afresh),
        cmocka_unit_test_setup(an_artifact_replays_and_plots_on_its_own, start_afresh),
        cmocka_unit_test_setup(a_stored_kernel_cannot_leave_its_folder, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
