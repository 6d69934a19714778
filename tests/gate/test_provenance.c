/* Gates that would judge other code than their user meant. */
#include "support.h"

#define SUITE                                                                                      \
    "[kernel plain]\narg.x = in float32[1]\narg.y = out float32[1]\nreference = r.c\n"             \
    "source = k.c\n"
#define COPY "void plain(const float *x, float *y) { *y = *x; }\n"
#define QUICK " --device cpu --threads 1 --no-flush --repeat 3 "
#define LIVE QUICK "--processes 2 --budget 0.01 "

static void write_tree(const char *more) {
    shell(0, "rm -rf results");
    scratch_text("k.c", COPY);
    scratch_text("r.c", COPY);
    scratch_text("k.ini", text_of(SUITE "%s", more));
}

static void expect_stale(const char *file) {
    static const char *const gates[] = {"gate --baseline 1", "compare 1 latest"};
    for (size_t i = 0; i < LENGTH(gates); i++) {
        gpubench(2, gates[i]);
        assert_contains(shell_errors(), text_of("%s has changed since the latest run", file));
    }
    gpubench(3, "compare 1 2");
}

static void a_kernel_that_was_edited_after_its_run_is_not_passed(void **state) {
    (void)state;
    write_tree("");
    shell(0, "mkdir -p mine/kmeans; printf '/* mine */\\r\\n' >mine/kmeans/fused.cl");
    shell(0, "for run in 1 2; do GPUBENCH_PARTIAL_RUN=1 \"$gpubench\" run --suite k.ini "
             "--device cpu --check-only --kernels mine; done");
    gpubench(3, "gate --baseline 1");
    shell(0, "echo >>mine/kmeans/fused.cl");
    expect_stale("mine/kmeans/fused.cl");
    shell(0, "rm -r mine; sed -i 's/= /= -/' k.c");
    expect_stale("k.c");
}

/* Both replays would load the library as it is now. */
static void a_rebuilt_library_is_neither_missed_nor_replayed(void **state) {
    (void)state;
    const char *build = "echo 'int version = %d;' | cc -x c -shared -fPIC -o libmine.so -";
    write_tree(text_of("flags = -Wl,--no-as-needed -L. -lmine '-Wl,-rpath,%s'\n",
                       shell(0, "printf %s \"$PWD\"")));
    for (int version = 1; version <= 2; version++) {
        shell(0, text_of(build, version));
        gpubench_run(0, "--suite k.ini" QUICK);
    }
    assert_contains(gpubench(3, "gate --baseline 1 --pass-below 0.0001 --threshold 0.0001"),
                    "${BASELINE:?}");
    gpubench(3, "gate --baseline 1 --baseline-command \"$gpubench\"" LIVE);
    assert_contains(shell_errors(), "differ in their plug-ins, libraries or modules");
    shell(0, text_of(build, 3));
    gpubench(2, "gate --baseline 1 --candidate latest");
    assert_contains(shell_errors(), "libmine.so has changed since the latest run");
}

static void the_baseline_is_not_given_the_candidates_suite(void **state) {
    (void)state;
    write_tree("");
    shell(0, "mkdir main; cp k.ini k.c r.c main");
    gpubench(2, "gate --suite \"$PWD/k.ini\" --baseline-command \"env -C main $gpubench\"" LIVE);
    assert_contains(shell_errors(), "name it as k.ini");
}

static void a_variant_without_a_device_is_not_passed(void **state) {
    (void)state;
    write_tree("[variant gpu]\nsource = k.cl\nblock = 1\ngrid = 1\n");
    scratch_text("k.cl", "kernel void plain(global const float *x, global float *y) {}\n");
    shell(3, "mkdir none; OCL_ICD_VENDORS=none \"$gpubench\" gate --suite k.ini "
             "--baseline-command \"$gpubench\"");
    assert_contains(shell_errors(), "no device here runs gpu");
}

static void a_second_selection_does_not_replace_the_first(void **state) {
    (void)state;
    write_tree("");
    gpubench_run(2, "--suite k.ini --variant mine --variant=k");
    assert_contains(shell_errors(), "--variant is given twice, as mine and as k");
    gpubench_run(0, "--suite k.ini --suite=k.ini --device cpu --check-only");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_that_was_edited_after_its_run_is_not_passed),
        cmocka_unit_test(a_rebuilt_library_is_neither_missed_nor_replayed),
        cmocka_unit_test(the_baseline_is_not_given_the_candidates_suite),
        cmocka_unit_test(a_variant_without_a_device_is_not_passed),
        cmocka_unit_test(a_second_selection_does_not_replace_the_first),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
