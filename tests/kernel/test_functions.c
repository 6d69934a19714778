/* C functions as kernels and as references, which need neither a driver nor Python. */
#include "support.h"

#define SCALE                                                                                      \
    "[kernel scale]\nsize.n = 300\narg.n = int32 n\narg.x = in float32[n]\narg.y = out "           \
    "float32[n]\n"                                                                                 \
    "reference = code/plain.c\nsource = code/scale.c\n"

static int write_sources(void **state) {
    int failed = enter_scratch_folder(state);
    shell(0, "mkdir -p code include");
    scratch_text("include/factor.h", "#define FACTOR 3\n");
    scratch_text("code/plain.c",
                 "void scale(int n, const float *x, float *y) { while (n--) y[n] = 3 * x[n]; }\n");
    scratch_text("code/scale.c",
                 "#include \"../include/factor.h\"\n"
                 "#ifndef FAULT\n#define FAULT 0\n#endif\n"
                 "extern int elsewhere;\nint unused(void) { return elsewhere; }\n"
                 "void scale(int n, float *x, float *y) {\n"
                 "    static float first[300];\n    static int calls;\n"
                 "    for (int i = 0; i < n + (FAULT == 1); i++) {\n"
                 "        float value = FACTOR * x[i];\n"
                 "        if (FAULT == 2) value += y[i];\n"
                 "        if (FAULT == 3) value = first[i] = calls ? first[i] : value;\n"
                 "        if (FAULT == 4) value = 0;\n"
                 "        y[i] = value;\n"
                 "    }\n"
                 "    calls++;\n"
                 "}\n");
    return failed;
}

static void the_runners_checks_see_the_arguments_by_name(void **state) {
    (void)state;
    assert_string_equal(run_suite(1, SCALE "define.FAULT = 0, 1, 2, 3\n", ""),
                        "ok; wrong; wrong; wrong");
    assert_contains(
        messages(),
        "out-of-bounds write: at byte 1200, past the end of buffer 1 (1200 bytes, argument y)");
    assert_contains(messages(), "uninitialised memory");
    assert_contains(messages(), "kept result");
    assert_string_equal(run_suite(1, SCALE "define.FAULT = 4\natol = 1e9\n", ""), "wrong");
    assert_contains(messages(), "loose bound");
}

static void checked_sizes_have_no_time_and_the_reference_has_no_device(void **state) {
    (void)state;
    run_suite(0, SCALE "check.n = 1\n", "");
    assert_string_equal(query("SELECT case_name, variant, device, median_ns > 0 FROM latest"),
                        "scale/n=300 scale cpu 1; scale/n=1 scale cpu -");
    shell(0, "\"$gpubench\" replay latest");
    assert_string_equal(query("SELECT median_ns > 0 FROM latest"), "1; -");
    assert_contains(run_suite(2, SCALE, "--device reference"), "runs on reference");
}

static void a_size_is_no_macro_until_a_define_says_so(void **state) {
    (void)state;
    const char *suite = SCALE "size.N = 3\nflags = -DFAULT=N-3\n";
    run_suite(3, suite, "");
    assert_contains(messages(), "a size is no macro, but `define.N = N` makes one");
    assert_string_equal(run_suite(0, text_of("%sdefine.N = N\n", suite), ""), "ok");
}

static void people_see_equal_diffs_once(void **state) {
    (void)state;
    run_suite(0, SCALE, "--repeat 3");
    const char *column = "\"$gpubench\" show --diffs --format markdown | cut -d'|' -f5 | xargs";
    assert_string_equal(shell(0, column), "repetition --- 0-2\n");
    assert_string_equal(shell(0, "\"$gpubench\" show --diffs --format csv | wc -l"), "5\n");
}

static void a_changed_header_is_compiled_and_a_replay_needs_no_file(void **state) {
    (void)state;
    scratch_text("x.csv", "1.5\n2\n-3\n");
    shell(0, "mkdir -p gone && cp -r code include x.csv gone");
    scratch_text("gone/k.ini", SCALE "fill.x = x.csv\n");
    gpubench_run(0, "--suite gone/k.ini --set n=3 --check-only --label kept");
    shell(0, "\"$gpubench\" export kept --format artifact --out kept.tar.gz && tar xf kept.tar.gz");
    scratch_text("gone/include/factor.h", "#define FACTOR 4\n");
    gpubench_run(1, "--suite gone/k.ini --set n=3 --check-only");
    shell(0, "rm -r gone && GPUBENCH=\"$gpubench\" gpubench-run-*/replay.sh");
    shell(2, "\"$gpubench\" replay kept");
    assert_contains(shell_errors(), "x.csv is no longer there");
    shell(0, "\"$gpubench\" replay kept --input . --label again && \"$gpubench\" replay again "
             "--input .");
    assert_string_equal(query("SELECT status FROM latest"), "ok");
}

static void files_can_stand_in_for_a_reference(void **state) {
    (void)state;
    const char *suite =
        "[kernel scale]\narg.n = int32 2\narg.x = in float32[2]\narg.y = out float32[2]\n"
        "fill.x = 0.1\nexpected.y = y.csv\nsource = code/scale.c\n";
    scratch_text("y.csv", "0.3\n0.3\n");
    assert_string_equal(run_suite(0, suite, ""), "ok");
    scratch_text("y.csv", "0.3\n0.3001\n");
    assert_string_equal(run_suite(1, suite, ""), "wrong");
    scratch_text("y.csv", "0.3\n0.3\n0.3\n");
    assert_contains(run_suite(2, suite, ""), "has 3 values, and the array 2");
}

static void many_inputs_of_every_width_arrive_in_any_order(void **state) {
    (void)state;
    scratch_text("mix.c", "void plain(signed char *a, short *b, long *c, double *d, unsigned char "
                          "*e, float *f, unsigned long s, long *y) {\n"
                          "    for (int i = 0; i < 3; i++) y[i] += a[i] + 2 * b[i] + 3 * c[i] + "
                          "(d[i] > f[i]) + e[i] + s; }\n"
                          "void turned(long *y, float *f, unsigned char *e, double *d, long *c, "
                          "short *b, signed char *a) {\n"
                          "    plain(a, b, c, d, e, f, 18446744073709551615u, y); }\n");
    assert_string_equal(
        run_suite(0,
                  "[kernel reduce]\narg.a = in int8[3]\narg.b = in int16[3]\narg.c = in "
                  "int64[3]\narg.d = in float64[3]\n"
                  "arg.e = in uint8[3]\narg.f = in float32[3]\narg.s = uint64 "
                  "18446744073709551615\narg.y = inout int64[3]\nreference = mix.c:plain\n"
                  "source = mix.c\nentry = turned\nargs = y, f, e, d, c, b, a\n",
                  ""),
        "ok");
    assert_string_equal(query("SELECT promise FROM latest"), "exact");
}

static void mistakes_in_code_name_their_place(void **state) {
    (void)state;
    scratch_text("broken.c",
                 "\nvoid scale(int n, const double *x, float *y) { if (n) *y = *x; }\n");
    assert_string_equal(
        run_suite(3,
                  SCALE "[variant doubles]\nsource = broken.c\n[variant bad]\nflags = -Dfirst=+\n",
                  "--variant doubles,bad"),
        "build_failed; build_failed");
    assert_contains(messages(), "arg.x:1");
    assert_contains(messages(), "code/scale.c:8");
    scratch_text("dies.c", "void k(char *y) { __builtin_abort(); }\n");
    assert_contains(
        run_suite(2, "[kernel k]\narg.y = out int8[1]\nreference = dies.c\nsource = dies.c\n", ""),
        "k.ini:3: reference: dies.c:k ended by signal");
}

static void a_changed_static_library_is_linked_again(void **state) {
    (void)state;
    const char *suite = SCALE "[variant linked]\nsource = linked.c\nflags = -L. -l factor\n";
    scratch_text("linked.c", "int factor(void);\nvoid scale(int n, float *x, float *y) {\n"
                             "    while (n--) y[n] = factor() * x[n];\n}\n");
    for (int factor = 3; factor <= 4; factor++) {
        scratch_text("factor.c", factor == 3 ? "int factor(void) { return 3; }\n"
                                             : "int factor(void) { return 4; }\n");
        shell(0, "cc -fPIC -c factor.c && ar rc libfactor.a factor.o");
        assert_string_equal(run_suite(factor != 3, suite, ""),
                            factor == 3 ? "ok; ok" : "ok; wrong");
    }
}

static void a_header_that_only_the_environment_finds_is_compiled_again(void **state) {
    (void)state;
    shell(0, "mkdir -p elsewhere");
    scratch_text("found.c", "#include <three.h>\nvoid scale(int n, float *x, float *y) {\n"
                            "    while (n--) y[n] = THREE * x[n];\n}\n");
    scratch_text("k.ini", SCALE "[variant found]\nsource = found.c\n");
    const char *run =
        "CPATH=$PWD/elsewhere \"$gpubench\" run --suite k.ini --variant found --check-only";
    scratch_text("elsewhere/three.h", "#define THREE 3\n");
    shell(0, run);
    scratch_text("elsewhere/three.h", "#define THREE 4\n");
    shell(2, "\"$gpubench\" compare latest latest");
    assert_contains(shell_errors(), "three.h has changed since the latest run");
    shell(1, run);
}

static void tune_tries_every_combination_that_is_allowed(void **state) {
    (void)state;
    scratch_text("k.ini", SCALE "define.A = 1, 2\ndefine.B = 1, 2\nwhere = A != B\n");
    const char *found =
        shell(0, "\"$gpubench\" tune --suite k.ini --repeat 1 --no-flush --processes 2");
    assert_contains(found, "scale A=1 B=2: ");
    assert_contains(found, "scale A=2 B=1: ");
    assert_int_equal(count_of(found, "scale A="), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_runners_checks_see_the_arguments_by_name),
        cmocka_unit_test(checked_sizes_have_no_time_and_the_reference_has_no_device),
        cmocka_unit_test(a_size_is_no_macro_until_a_define_says_so),
        cmocka_unit_test(people_see_equal_diffs_once),
        cmocka_unit_test(a_changed_header_is_compiled_and_a_replay_needs_no_file),
        cmocka_unit_test(a_changed_static_library_is_linked_again),
        cmocka_unit_test(a_header_that_only_the_environment_finds_is_compiled_again),
        cmocka_unit_test(files_can_stand_in_for_a_reference),
        cmocka_unit_test(many_inputs_of_every_width_arrive_in_any_order),
        cmocka_unit_test(mistakes_in_code_name_their_place),
        cmocka_unit_test(tune_tries_every_combination_that_is_allowed),
    };
    return cmocka_run_group_tests(tests, write_sources, NULL);
}
