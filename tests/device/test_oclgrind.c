/* The GPU kernels under Oclgrind, which finds races and stray accesses. It exits with 0 even then,
 * so the check is that the workers print nothing of their own. */
#include <stdlib.h>
#include <string.h>

#include "support/database.h"
#include "support/planting.h"
#include "support/shell.h"
#include "support/test.h"

/* All of stderr but the runner's line for each measurement. Oclgrind 21.10 miscompares the
 * optimiser's two-bit integers, and lacks the intrinsic that inlining without it leaves. */
static const char *reports_with(int local_bytes, const char *options) {
    return shell(
        0,
        text_of(
            "GPUBENCH_AUDIT=off oclgrind --data-races --uniform-writes --check-api --max-errors 3 "
            "--local-mem-size %d "
            "--build-options '-cl-opt-disable -Dalways_inline=' "
            "\"$gpubench\" run --suite '%s' --device opencl:oclgrind --check-only "
            "%s 2>&1 >/dev/null | sed '/^\\[[0-9]*\\/[0-9]*\\] /d'",
            local_bytes, KERNEL_PATHS, options));
}

static const char *reports_from(const char *options) {
    return reports_with(4096, options);
}

static void no_kernel_path_has_a_race_or_stray_access(void **state) {
    (void)state;
    assert_string_equal(reports_from(""), "");
    assert_string_equal(query("SELECT DISTINCT status FROM latest"), "ok");
    assert_string_equal(query("SELECT exit_status FROM runs"), "0");
    /* A change to the launch shapes must not quietly take a path out of the suite. */
    assert_string_equal(
        query("SELECT DISTINCT variant, CASE WHEN kernel_options LIKE '%-DHELD=1%' THEN 'held' "
              "WHEN kernel_options LIKE '%-DFILTERED=1%' THEN 'filtered' "
              "WHEN kernel_options LIKE '%-DCLUSTERS=200 %-DBINS=192 %' THEN 'scattered' "
              "WHEN kernel_options NOT LIKE '%-DTEAM=1 %' THEN 'tiled' "
              "WHEN kernel_options LIKE '%-DREPLICAS=0%' THEN 'none' ELSE 'table' END FROM latest "
              "WHERE algorithm = 'kmeans' ORDER BY 1, 2"),
        "atomic held; atomic none; atomic scattered; atomic table; buffered held; fused filtered; "
        "fused held; fused none; fused table; fused tiled; pruned held; pruned tiled; "
        "three_stage held; three_stage none; "
        "three_stage table");
}

static void strips_have_no_race_or_stray_access(void **state) {
    (void)state;
    assert_string_equal(reports_with(32768, "--case 'kmeans/n=70/d=2/*'"), "");
    assert_string_equal(
        query("SELECT status, kernel_options LIKE '%-DSTRIP_FEATURES=16 %' FROM latest"), "ok 1");
}

static void no_quantizer_has_a_race_or_stray_access(void **state) {
    (void)state;
    assert_string_equal(reports_with(32768, "--size full --case 'quantize/*'"), "");
    assert_string_equal(query("SELECT DISTINCT status, kernel_options LIKE '%-DLOCAL_BINS=0%' FROM "
                              "latest ORDER BY 2"),
                        "ok 0; ok 1");
}

static void the_filters_table_has_no_race_or_stray_access(void **state) {
    (void)state;
    assert_string_equal(reports_with(32768, "--size full --case 'kmeans/*/d=36/*'"), "");
    assert_string_equal(
        query("SELECT status, kernel_options LIKE '%-DREPLICAS=1%-DKEEPS_HALVES=1%' FROM latest"),
        "ok 1");
}

static void a_removed_barrier_is_reported(void **state) {
    (void)state;
    plant("racy", "kmeans/fused.cl", "BARRIER();", "");
    assert_contains(reports_from("--kernels racy --variant fused --case '*/d=4/*'"), "data race");
}

/* The first group goes on alone from the start here, and is made to miss its second step too. */
static void a_pcg_step_that_is_taken_again_has_the_same_bits(void **state) {
    (void)state;
    plant("late", "lm/resident.cl", "!collect_products(s, number, products)",
          "(!collect_products(s, number, products) || (number == 2 && !has_missed))");
    assert_string_equal(reports_from("--kernels late --size smoke --case 'lm/*/cameras=2/*' "
                                     "--device opencl:oclgrind,cpu"),
                        "");
    assert_string_equal(query("SELECT count(*), count(DISTINCT digest), min(value) FROM latest "
                              "JOIN metrics USING (measurement_id) WHERE status = 'ok' AND name = "
                              "'pcg_steps' GROUP BY case_name HAVING max(value) > 1"),
                        "2 1 2.0");
}

/* No generator's values leave a rounding in doubt, so here every inexact estimate does. */
static void sums_in_doubt_have_no_race_or_stray_access(void **state) {
    (void)state;
    plant("doubting", "reduce/estimate.h", "rounded == total_round(high)", "is_exact(e)");
    assert_string_equal(
        reports_from("--kernels doubting --variant exact --case 'reduce/*wide_range'"), "");
    assert_string_equal(query("SELECT DISTINCT status FROM latest"), "ok");
}

int main(void) {
    if (enter_scratch_folder(NULL))
        return 1;
    /* Oclgrind allocates for every instruction, and these save it a fifth of its time. */
    setenv("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1:glibc.malloc.tcache_count=1000", 1);
    if (!strstr(shell(0, "command -v oclgrind || true"), "oclgrind"))
        return skip_all("oclgrind is not installed");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_kernel_path_has_a_race_or_stray_access),
        cmocka_unit_test(strips_have_no_race_or_stray_access),
        cmocka_unit_test(no_quantizer_has_a_race_or_stray_access),
        cmocka_unit_test(the_filters_table_has_no_race_or_stray_access),
        cmocka_unit_test(a_removed_barrier_is_reported),
        cmocka_unit_test(a_pcg_step_that_is_taken_again_has_the_same_bits),
        cmocka_unit_test(sums_in_doubt_have_no_race_or_stray_access),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
