/* The probes are checked, and tables compare results with them. The tests write the times that
 * they reason about, so that none depends on a clock. */
#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

#define QUICK "--size smoke --repeat 1 "
#define KMEANS QUICK "--suite kmeans --case '*/d=4/*' --set n=1000 --variant fused --device cpu"

static void every_probe_is_right_at_awkward_sizes(void **state) {
    (void)state;
    const char *options = QUICK "--suite ceilings --set n=1,40003 --set steps=3 --no-flush";
    gpubench_run(0, options);
    assert_string_equal(query("SELECT DISTINCT status FROM latest"), "ok");
    assert_string_equal(query("SELECT count(*) FROM latest WHERE device = 'cpu'"), "14");
    shell(0, text_of("GPUBENCH_CPU_ISA=avx2 $gpubench run %s --device cpu", options));
    shell(0, text_of("GPUBENCH_CPU_ISA=plain $gpubench run %s --device cpu", options));
    assert_string_equal(query("SELECT count(*) FROM ceilings"), "0");
}

static void set_time(const char *pattern, int nanoseconds) {
    query(text_of("UPDATE measurements SET median_ns = %d WHERE case_id IN "
                  "(SELECT id FROM cases WHERE name LIKE '%s')",
                  nanoseconds, pattern));
}

static void the_largest_share_binds_and_one_above_the_ceiling_is_flagged(void **state) {
    (void)state;
    assert_contains(gpubench_run(0, KMEANS " --format json"), "\"ceiling_share\": null");
    gpubench_run(0, QUICK "--suite ceilings --set n=1000 --set steps=10 --device cpu,reference");
    gpubench_run(0, KMEANS);
    /* k-means needs 51,000 bytes and 132,000 operations; the probes 4,000, 8,000 and 20,000. */
    set_time("kmeans%", 10000);
    set_time("%=read/%", 1000);
    set_time("%=copy/%", 800);
    set_time("%=fma32/%", 500);
    set_time("%=fma64/%", 5000);
    const char *binding = "SELECT round(ceiling_share, 3), bound_by FROM latest";
    assert_string_equal(query(binding), "0.51 memory");
    assert_contains(shell(0, "$gpubench show"), "51% memory");
    assert_contains(shell(0, "$gpubench show --format json"), "\"above_ceiling\": false");
    set_time("%=fma32/%", 2000);
    assert_string_equal(query(binding), "1.32 f32");
    assert_contains(shell(0, "$gpubench show"), "above the measured ceiling of plain fma");
    assert_string_equal(
        query("SELECT DISTINCT backend FROM ceilings JOIN devices ON id = device_id"), "cpu");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_probe_is_right_at_awkward_sizes),
        cmocka_unit_test(the_largest_share_binds_and_one_above_the_ceiling_is_flagged),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
