/* What needs kernels that are compiled at run time: the user's own, bug reports, compile times. */
#include "support.h"
#include "support/devices.h"
#include "support/planting.h"

#define LAUNCH_START                                                                               \
    "count_launch(GLOBAL const u32 *words, GLOBAL i64 *total, i64 count, i64 span) {"
#define PROBE                                                                                      \
    "--suite ceilings --size smoke --case '*launch*' --device opencl:pocl --repeat 1 --no-flush"

static void a_failure_of_the_user_s_kernel_leaves_a_bug_report(void **state) {
    (void)state;
    gpubench_run(0, PROBE);
    plant("mine", "ceilings/probes.cl", LAUNCH_START, LAUNCH_START " return; /* planted */");
    gpubench_run(1, PROBE " --kernels mine");
    shell(0, "rm -r mine");
    assert_contains(results(1, "gate --baseline 1 --repro bugs", "verdict,notes"),
                    "the kernel source changed");
    assert_string_equal(query("SELECT count(*) FROM runs"), "2");
    assert_contains(shell(0, "cat bugs/failure-1/*/program-0.cl"), "/* planted */");
    const char *trace = shell(0, "cat bugs/failure-1/*/trace.txt");
    assert_contains(trace, "options: -cl-std=CL1.2");
    assert_contains(trace, "launch count_launch as ");
    assert_contains(shell(0, "cat bugs/failure-1/*/README.txt"), "platform: PoCL");
    shell(0, "cd bugs/failure-1/* && test -s inputs/input-0.npy -a -s expected/launches.npy");
    shell(1, "cd bugs/failure-1/*/first-wrong && cmp got/launches.npy expected/launches.npy");
}

static void compile_times_are_gated_only_where_they_were_cold(void **state) {
    (void)state;
    gpubench_run(0, PROBE " --processes 2");
    assert_string_equal(results(3, "compare 1 1 --compile-threshold 10 --threshold 1000",
                                "quantity,candidate_processes"),
                        "compile 2; run 2");
    shell(0, "GPUBENCH_CACHE=cold \"$gpubench\" run " PROBE " --processes 2 --recompile");
    assert_string_equal(shell(0, "find cold -name '*.so'"), "");
    query("UPDATE runs SET recompiles = 1; UPDATE processes SET median_ns = 1e6, compile_ns = "
          "measurement_id * 1000000");
    assert_string_equal(results(1, "compare 1 2 --compile-threshold 10", "quantity,verdict"),
                        "compile slower; run same");
    gpubench(0, "compare 1 2");
}

static void written_out_kernels_are_kept_and_misnamed_ones_refused(void **state) {
    (void)state;
    assert_string_equal(gpubench(0, "kernels --out own ceilings"), "own/ceilings/probes.cl\n");
    shell(0, "cmp own/ceilings/probes.cl '" PROJECT
             "/kernels/ceilings/probes.cl' && echo broken >>own/ceilings/probes.cl");
    assert_string_equal(gpubench(0, "kernels --out own ceilings/probes.cl"), "");
    assert_contains(gpubench_run(3, PROBE " --kernels own"), "own/ceilings/probes.cl:");
    shell(0, "mv own/ceilings/probes.cl own");
    gpubench_run(2, PROBE " --kernels own");
    assert_contains(shell_errors(), "probes.cl replaces no kernel");
    gpubench(2, "kernels absent");
}

int main(void) {
    if (!program_finds_pocl())
        return skip_all(NO_POCL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_failure_of_the_user_s_kernel_leaves_a_bug_report, start_afresh),
        cmocka_unit_test_setup(written_out_kernels_are_kept_and_misnamed_ones_refused,
                               start_afresh),
        cmocka_unit_test_setup(compile_times_are_gated_only_where_they_were_cold, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
