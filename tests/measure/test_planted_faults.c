/* Faulty kernels, given to the program through --kernels and run by PoCL. */
#include "support/database.h"
#include "support/devices.h"
#include "support/planting.h"
#include "support/shell.h"
#include "support/test.h"

#define KERNEL_FILE "kmeans/fused.cl"
#define KERNEL_START "fused(PASS_ARGUMENTS) {"

/* One faulty kernel picks its fault by the number of points, which saves compilations. */
enum { SOUND = 2000, SKIPS_LAST, WRONG_IN_ITERATION_3, CRASHES, HANGS };

/* This variant sums anew in each iteration, so a fault does not carry over to the next. */
static const char *suite(void) {
    return scratch_text("faults.ini", text_of("[kmeans]\nvariant = buffered\nn = %d\nd = 2\nk = 3\n"
                                              "iterations = 5\ndata = uniform\n",
                                              SOUND));
}

/* The cpu device comes second and ignores --kernels, so it shows that the run carries on. */
static const char *statuses(int exit_status, const char *options) {
    gpubench_run(
        exit_status,
        text_of("--suite %s --device opencl:pocl,cpu --repeat 2 --no-flush %s", suite(), options));
    expect_no_times_for_failures();
    assert_string_equal(query("SELECT count(*) FROM latest WHERE status = 'ok' AND "
                              "(median_ns IS NULL OR repetitions + unbelieved != 2)"),
                        "0");
    return query("SELECT status FROM latest");
}

static const char *message(void) {
    return query("SELECT message FROM latest WHERE status != 'ok'");
}

static const char *mismatches(void) {
    return query("SELECT iteration, output FROM diffs JOIN latest USING (measurement_id) "
                 "WHERE mismatches ORDER BY sequence");
}

static const char *with_fault(int points) {
    return text_of("--kernels faulty --set n=%d", points);
}

/* A kernel is not told the iteration, but can tell by the centroids that it starts from. */
static int plant_faults(void **state) {
    (void)state;
    gpubench_run(0, text_of("--suite %s --device cpu --check-only --dump third --set iterations=3 "
                            "--set n=%d",
                            suite(), WRONG_IN_ITERATION_3));
    const char *bits = shell(0, "od -An -tu4 -j128 -N4 third/*/centroids.npy | tr -d ' \\n'");
    plant("faulty", KERNEL_FILE, KERNEL_START,
          text_of(KERNEL_START "if (count == %d) count--;"
                               "if (count == %d && f32_bits(centroids[0]) == %sU) count--;"
                               "if (count == %d) *(volatile GLOBAL i64 *)(count - count %% 8) = 1;"
                               "if (count == %d) while (*(volatile GLOBAL i64 *)masses >= 0) {}",
                  SKIPS_LAST, WRONG_IN_ITERATION_3, bits, CRASHES, HANGS));
    return 0;
}

static void a_changed_kernel_that_is_right_passes_under_its_own_digest(void **state) {
    (void)state;
    assert_string_equal(statuses(0, with_fault(SOUND)), "ok; ok");
    assert_string_equal(statuses(0, ""), "ok; ok");
    assert_string_equal(query("SELECT count(DISTINCT digest), count(DISTINCT kernel_digest) FROM "
                              "results WHERE case_id = (SELECT case_id FROM latest)"),
                        "1 2");
}

static void a_skipped_last_point_is_named(void **state) {
    (void)state;
    assert_string_equal(statuses(1, with_fault(SKIPS_LAST)), "wrong; ok");
    assert_contains(message(), "iteration 0: ");
    assert_contains(message(), text_of("labels[%d] is 255", SKIPS_LAST - 1));
    assert_contains(shell_errors(), message());
}

static void a_fault_in_iteration_3_shows_in_its_diffs_alone(void **state) {
    (void)state;
    assert_string_equal(statuses(1, with_fault(WRONG_IN_ITERATION_3)), "wrong; ok");
    assert_contains(message(), "iteration 3: centroids[");
    assert_string_equal(mismatches(), "3 centroids; 3 masses");
}

static void a_nan_is_an_infinite_error(void **state) {
    (void)state;
    plant("nan", "kmeans/update.h", "next_centroids[at] =", "next_centroids[at] = at == 3 ? NAN :");
    assert_string_equal(statuses(1, "--kernels nan"), "wrong; ok");
    assert_contains(message(), "iteration 0: centroids[1, 1] is a non-number");
    assert_string_equal(query("SELECT max_absolute, first_mismatch FROM diffs JOIN latest USING "
                              "(measurement_id) WHERE mismatches AND iteration = 0"),
                        "Inf 3");
}

static void a_compile_error_has_the_users_file_and_line(void **state) {
    (void)state;
    int line = plant("broken", KERNEL_FILE, KERNEL_START, KERNEL_START " undeclared++;");
    assert_string_equal(statuses(3, "--kernels broken"), "build_failed; ok");
    assert_contains(message(), text_of("broken/" KERNEL_FILE ":%d:", line));
    assert_contains(message(), "undeclared");
}

static void a_crash_costs_one_measurement(void **state) {
    (void)state;
    assert_string_equal(statuses(3, with_fault(CRASHES)), "crashed; ok");
    assert_contains(message(), "while checking iteration 0");
}

/* The tests before have compiled this kernel, so the time is ample to reach it. */
static void a_hang_is_stopped(void **state) {
    (void)state;
    assert_string_equal(statuses(3, text_of("%s --timeout 5", with_fault(HANGS))), "timeout; ok");
    assert_string_equal(message(), "stopped after 5 s, while checking iteration 0");
}

static void a_wrong_result_outranks_a_crash(void **state) {
    (void)state;
    assert_string_equal(statuses(1, text_of("%s,%d,%d", with_fault(SKIPS_LAST), CRASHES, SOUND)),
                        "wrong; ok; crashed; ok; ok; ok");
    assert_string_equal(query("SELECT exit_status FROM runs ORDER BY id DESC LIMIT 1"), "1");
}

static void the_bound_of_atomic_notices_one_tile_missing_from_the_sums(void **state) {
    (void)state;
    plant("dropping", KERNEL_FILE, "sum_tile(", "if (first > 0) sum_tile(");
    gpubench_run(1, "--suite kmeans --size smoke --case '*/d=4/*' --variant atomic "
                    "--device opencl:pocl,cpu --set iterations=1 --kernels dropping");
    expect_no_times_for_failures();
    assert_string_equal(query("SELECT status, promise FROM latest"),
                        "wrong tolerance; ok tolerance");
    assert_string_equal(mismatches(), "0 centroids");
}

int main(void) {
    if (!program_finds_pocl())
        return skip_all(NO_POCL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_changed_kernel_that_is_right_passes_under_its_own_digest),
        cmocka_unit_test(a_skipped_last_point_is_named),
        cmocka_unit_test(a_fault_in_iteration_3_shows_in_its_diffs_alone),
        cmocka_unit_test(a_nan_is_an_infinite_error),
        cmocka_unit_test(a_compile_error_has_the_users_file_and_line),
        cmocka_unit_test(a_crash_costs_one_measurement),
        cmocka_unit_test(a_hang_is_stopped),
        cmocka_unit_test(a_wrong_result_outranks_a_crash),
        cmocka_unit_test(the_bound_of_atomic_notices_one_tile_missing_from_the_sums),
    };
    return cmocka_run_group_tests(tests, plant_faults, NULL);
}
