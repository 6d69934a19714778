/* From [kernel] and [variant] sections to cases, and from signatures to suites. Nothing runs. */
#include <string.h>

#include "kernel/algorithm.h"
#include "plan/plan.h"
#include "support/test.h"

#define PROBLEM "[kernel k]\nsize.n = 8\narg.y = out float32[n]\nreference = r.py:f\n"
#define LAUNCH "source = k.cl\nblock = 1\ngrid = n\n"

/* Each case, a ? if it is only checked, and its variants with their settings. */
static gb_status plan(const char *text, const char *set, const char **listing) {
    static const gb_algorithm *const none[] = {NULL};
    g_autoptr(GArray) cases = gb_new_cases();
    gb_choice choice = {.suites = scratch_text("k.ini", text),
                        .size = "default",
                        .sets = (const char *[]){set, NULL}};
    gb_status status = gb_plan(none, &choice, cases);
    *listing = "";
    GB_EACH (planned, (gb_planned_case *)cases->data, cases->len) {
        *listing = text_of("%s%s%s%s", *listing, **listing ? "; " : "", planned->name,
                           planned->is_check_only ? "?" : "");
        GB_EACH (variant, (gb_planned_variant *)planned->variants->data, planned->variants->len) {
            g_autofree char *settings = g_strdup(gb_settings_json(variant));
            *listing = text_of("%s %s%s", *listing, variant->variant->name,
                               g_strdelimit(settings, "\"", '\''));
        }
    }
    return status;
}

static const char *cases_of(const char *text, const char *set) {
    const char *listing = NULL;
    assert_ok(plan(text, set, &listing));
    return listing;
}

static void sizes_and_defines_are_swept_where_the_condition_holds(void **state) {
    (void)state;
    const char *suite =
        PROBLEM "check.n = 1, 6\n" LAUNCH "define.T = 2, 4\ndefine.ONE = x\nwhere = n % T == 0\n";
    assert_string_equal(cases_of(suite, NULL), "k/n=8 k{'T':2} k{'T':4}; k/n=6? k{'T':2}");
    assert_string_equal(cases_of(suite, "n=2^1"), "k/n=2 k{'T':2}");
    assert_string_equal(cases_of(suite, "t=8"), "k/n=8 k{'T':8}");
}

static void names_that_differ_in_case_are_two(void **state) {
    (void)state;
    const char *suite = PROBLEM "size.N = 3\narg.Y = int32 N\n" LAUNCH;
    assert_string_equal(cases_of(suite, "N=5"), "k/n=8/N=5 k{}");
    assert_string_equal(cases_of(suite, "n=5"), "k/n=5/N=3 k{}");
}

static void a_variant_takes_what_it_lacks_unless_both_have_a_source(void **state) {
    (void)state;
    assert_string_equal(
        cases_of(PROBLEM LAUNCH
                 "define.T = 1, 2 # ## makes T\n[variant same]\nflags = -w\n[variant own]\n" LAUNCH,
                 NULL),
        "k/n=8 k{'T':1} k{'T':2} same{'T':1} same{'T':2} own{}");
    assert_string_equal(cases_of(PROBLEM "block = 1\ngrid = 1\n[variant v]\nsource = k.cl\n", NULL),
                        "k/n=8 v{}");
}

static void expressions_have_the_usual_operators(void **state) {
    (void)state;
    static const char *const truths[] = {"7 // 2 == 3",
                                         "2 ** 3 ** 2 == 512",
                                         "2 * 7 % 4 == 2",
                                         "1 + 7 % 4 * 2 == 7",
                                         "ceil(n / 3) == 3 and floor(n / 3) == 2",
                                         "n < 2 or min(n, 3) == max(1, 3)",
                                         "n > 1, n != 7",
                                         "(n > 9 ? 0 : 1) && n >= 8",
                                         "HALF == 4"};
    for (size_t i = 0; i < LENGTH(truths); i++)
        assert_string_equal(
            cases_of(text_of(PROBLEM LAUNCH "define.HALF = n / 2\nwhere = %s\n", truths[i]), NULL),
            "k/n=8 k{}");
}

static void each_mistake_is_named_with_its_line(void **state) {
    (void)state;
    static const char *const mistakes[][2] = {
        {"where = n > 8", "`where` leaves out every"},
        {"where = n = 8", ":8: where: cannot work out"},
        {"shared = n / 3", ":8: shared: \"n / 3\" gives 2.66667 at n=8"},
        {"arg.a = in float32[m]", ":8: arg.a: cannot work out \"m\""},
        {"arg.a = in float32[n - 8]", "gives 0 at n=8, not 1 to"},
        {"arg.a = in float32[2^30, 2^30]", "more than 2^50 elements"},
        {"arg.a = in float[n]", "unknown type \"float\""},
        {"arg.a = float32[n]", "expected a scalar like"},
        {"arg.a = in float32", "expected a scalar like"},
        {"arg.a = int8 128", "int8 cannot hold 128"},
        {"arg.a = uint64 -1", "uint64 cannot hold -1"},
        {"arg.a b = int8 1", "is no name"},
        {"fill.y = 0", "only `in` and `inout`"},
        {"fill.z = 0", "unknown argument \"z\""},
        {"arg.a = in int32[n]\nfill.a = normal", "integers are drawn by"},
        {"expected.y = y.npy", "stands in place of a reference"},
        {"check.m = 1", "there is no size.m"},
        {"size.m = 1,024", "a comma within a number"},
        {"promise = exact\nrtol = 1", "the promise is exact"},
        {"atol.y = 1", "y is no output of integers"},
        {"arg.q = out int8[n]\natol.q = 1\npromise = exact", "atol.q: the promise is exact"},
        {"blocks = 1", "unknown key \"blocks\""},
        {"sweep.T = 1, 2", "may follow define. (a macro, which a list sweeps), size. ("},
        {"define.TYLE = 1, 2", ":8: TYLE is swept, but no source or expression names it"},
        {"bytes = -1", ":8: bytes cannot be -1"},
        {"args = y, z", ":8: args: unknown argument \"z\""},
        {"[variant v]\nrtol = 1", ":9: rtol belongs in the [kernel]"},
        {"[variant k]", "name k is taken"},
        {"[variant v]\nsource = k.cl", "needs block and grid"},
        {"[variant v]\nsource = absent.cu", "absent.cu"},
        {"[kernel]", "cannot name a kernel"},
        {"[kernel other]\narg.n = int32 1", "nothing to check"},
        {"[kernel other]\narg.y = out int8[1]", "nothing would check y"},
    };
    const char *listing = NULL;
    for (size_t i = 0; i < LENGTH(mistakes); i++)
        assert_fails(plan(text_of(PROBLEM LAUNCH "%s\n", mistakes[i][0]), NULL, &listing),
                     GB_BAD_INPUT, mistakes[i][1]);
    assert_fails(plan("[variant v]\n" LAUNCH, NULL, &listing), GB_BAD_INPUT,
                 "must follow its [kernel]");
    assert_fails(plan(PROBLEM LAUNCH PROBLEM LAUNCH, NULL, &listing), GB_BAD_INPUT,
                 ":8: this run has another");
}

static const char *suite_for(const char *name, const char *source, const char *entry) {
    g_autofree char *suite = NULL;
    assert_ok(gb_scaffold_suite(name, source, entry, &suite));
    return text_of("%s", suite);
}

static void a_new_suite_follows_the_signature(void **state) {
    (void)state;
    const char *suite =
        suite_for("k.cl",
                  "// kernel void old(int a) {}\nfloat f(float x) { return x; }\n"
                  "__kernel __attribute__((reqd_work_group_size(8, 1, 1)))\nvoid k(const uint n, "
                  "float a, /* x */ __global const float4 *restrict x,\n"
                  "global half *const y, __local int *room) { if (n) {} }",
                  NULL);
    assert_contains(suite, "[kernel k]\nsize.n = ???\narg.n = uint32 n\narg.a = float32 ???\narg.x "
                           "= in float32[???, 4]\n"
                           "arg.y = out float16[???]\narg.room = local int32[???]\n");
    const char *listing = NULL;
    assert_fails(plan(suite, NULL, &listing), GB_BAD_INPUT, ":3: size.n still has a blank");

    assert_contains(
        suite_for("k.c",
                  "#ifndef K_H\n#define K_H 1\n#ifndef T // tile\n# define T 16\n#endif\n"
                  "#ifndef U\n#error no U\n#endif\nvoid k(int n) {}\n#endif",
                  NULL),
        "source = k.c\ndefine.T = 16\ndefine.U = ???\n# define.NAME = ");

    const char *source = "#include <a>\ntemplate <class T, const int B = 4>\n__global__ void "
                         "__launch_bounds__((B * 2), 1) k(const T *x) {}\n"
                         "void run(std::size_t n, cudaStream_t s) {}";
    assert_contains(suite_for("k.cu", source, "k"), "arg.x = in ???[???]  # T\n");
    assert_contains(suite_for("k.cu", source, "k"),
                    "define.T = ???\ndefine.B = ???\nentry = k<T, B>\nblock");
    assert_contains(suite_for("k.cu", source, "run"), "arg.n = uint64 n\nreference");
    assert_null(strstr(suite_for("k.cu", source, "run"), "grid"));
    assert_fails(gb_scaffold_suite("k.cu", source, NULL, NULL), GB_BAD_INPUT,
                 "name one after it: k, run");
}

int main(void) {
    scratch_text("k.cl", "");
    scratch_text("r.py", "");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_and_defines_are_swept_where_the_condition_holds),
        cmocka_unit_test(names_that_differ_in_case_are_two),
        cmocka_unit_test(a_variant_takes_what_it_lacks_unless_both_have_a_source),
        cmocka_unit_test(expressions_have_the_usual_operators),
        cmocka_unit_test(each_mistake_is_named_with_its_line),
        cmocka_unit_test(a_new_suite_follows_the_signature),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
