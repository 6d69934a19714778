/* Each mistake gives one clear message and its documented exit status. */
#include <unistd.h>

#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

#define SMOKE "--suite kmeans --size smoke --device cpu --check-only "

static void expect_refusal(int exit_status, const char *options, const char *message) {
    assert_string_equal(gpubench_run(exit_status, text_of("--db refused.db %s", options)), "");
    assert_contains(shell_errors(), message);
    assert_int_equal(count_of(shell_errors(), "\n"), 1);
    assert_int_equal(access("refused.db", F_OK), -1);
}

static void a_misspelling_gets_the_nearest_name(void **state) {
    (void)state;
    scratch_text("typo.ini", "[kmeans]\nk = 2\n\niteratons = 3\n");
    expect_refusal(2, "--suite kmaens", "unknown suite \"kmaens\"; did you mean \"kmeans\"?");
    expect_refusal(2, "--suite typo.ini",
                   "typo.ini:4: unknown key \"iteratons\"; did you mean \"iterations\"?");
    expect_refusal(2, SMOKE "--set chunks=1",
                   "--set: unknown key \"chunks\"; did you mean \"chunk\"?");
    expect_refusal(2, SMOKE "--set init=randon", "did you mean \"random\"?");
    expect_refusal(2, SMOKE "--variant fused,bufferd", "did you mean \"buffered\"?");
    expect_refusal(2, "--suite kmeans --device cuda:99,opencll", "did you mean \"opencl\"?");
    expect_refusal(2, "--suite kmeans --size smok", "did you mean \"smoke\"?");
}

static void a_selection_of_nothing_is_bad_usage(void **state) {
    (void)state;
    expect_refusal(2, "", "needs --suite");
    expect_refusal(2, SMOKE "--case 'none*'", "matches no case at size smoke; one of them is");
    expect_refusal(2, SMOKE "--variant reference", "none of the variants (reference) runs on cpu");
}

static void a_bad_option_is_named(void **state) {
    (void)state;
    expect_refusal(2, SMOKE "--set k", "--set k: expected KEY=VALUE");
    expect_refusal(2, SMOKE "--processes 0", "--processes takes a whole number");
    expect_refusal(2, SMOKE "--threads two", "--threads takes a whole number");
    expect_refusal(2, SMOKE "--timeout nan", "--timeout takes seconds");
    expect_refusal(2, SMOKE "--kernels absent", "--kernels absent: No such file");
    expect_refusal(2, "--suite absent.ini", "absent.ini");
}

static void bad_input_is_named_with_its_place(void **state) {
    (void)state;
    scratch_text("three.csv", "1,2\n3,4\n5,6\n");
    scratch_text("nan.csv", "1,2\n3,4\n5,nan\n7,8\n");
    expect_refusal(2, SMOKE "--set n=3 --set k=4", "k = 4 is more than the n = 3 points");
    expect_refusal(2, SMOKE "--input three.csv", "three.csv: k = 8 is more than the n = 3 points");
    expect_refusal(2, SMOKE "--input three.csv --set k=2 --set d=3", "but the file has 2");
    expect_refusal(2, SMOKE "--input three.csv --set data=far", "only to generated input");
    expect_refusal(2, SMOKE "--input nan.csv --set k=2", "nan.csv:3");
    expect_refusal(2, SMOKE "--input absent.csv", "cannot read absent.csv");
}

static void a_named_device_that_is_absent_is_work_not_done(void **state) {
    (void)state;
    expect_refusal(3, "--suite kmeans --device cpu,cuda:99", "there is no device cuda:99");
    expect_refusal(3, "--suite kmeans --device opencl:abacus", "there is no device opencl:abacus");
    expect_refusal(3, "--suite kmeans --device cpu:1", "this machine has cpu (");
}

static void a_case_too_large_for_the_host_is_unsupported(void **state) {
    (void)state;
    const char *options = SMOKE "--case '*/d=4/*' --variant fused --set n=2^40";
    gpubench_run(3, options);
    assert_string_equal(query("SELECT status FROM latest"), "unsupported");
    assert_contains(query("SELECT message FROM latest"), "needs 16 TiB of host memory");
    gpubench_run(0, text_of("%s,100", options));
    assert_string_equal(query("SELECT status FROM latest"), "unsupported; ok");
}

static void a_case_too_large_for_the_device_is_unsupported(void **state) {
    (void)state;
    if (!program_finds_pocl())
        skip();
    /* With 1 GiB, PoCL allows a quarter in one buffer. The file is one hole, and takes no room. */
    const uint64_t header[] = {64, 0, 1048577};
    scratch_bytes("large.bin", header, sizeof header);
    assert_int_equal(truncate("large.bin", (off_t)(sizeof header + 4 * header[0] * header[2])), 0);
    shell(3, "POCL_MEMORY_LIMIT=1 \"$gpubench\" run --suite kmeans --device opencl:pocl "
             "--variant fused --input large.bin --set k=1 --set iterations=1");
    assert_string_equal(query("SELECT status FROM latest"), "unsupported");
    assert_contains(query("SELECT message FROM latest"), "needs 256 MiB in one buffer");
    gpubench_run(0, "--suite kmeans --size smoke --device opencl:pocl,cpu --check-only --case "
                    "'*/d=4/*' --variant buffered --set shape=gpu --set device_memory=10");
    assert_string_equal(query("SELECT status FROM latest"), "unsupported; ok");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_misspelling_gets_the_nearest_name),
        cmocka_unit_test(a_selection_of_nothing_is_bad_usage),
        cmocka_unit_test(a_bad_option_is_named),
        cmocka_unit_test(bad_input_is_named_with_its_place),
        cmocka_unit_test(a_named_device_that_is_absent_is_work_not_done),
        cmocka_unit_test(a_case_too_large_for_the_host_is_unsupported),
        cmocka_unit_test(a_case_too_large_for_the_device_is_unsupported),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
