/* References and inputs from Python, and the default tolerance. */
#include "support.h"

/* FAULT 1 drops a term, 2 sums with the 11 bits of f16, and 3 multiplies with them, as TF32 does.
 */
static const char product[] = "#include <math.h>\n"
                              "static float narrow(float x) { int e; x = frexpf(x, &e); return "
                              "ldexpf(rintf(x * 2048), e - 11); }\n"
                              "void product(int k, const float *a, const float *b, float *c) {\n"
                              "    for (int i = 0; i < 64; i++) {\n"
                              "        float sum = 0;\n"
                              "        for (int l = FAULT == 1; l < k; l++) {\n"
                              "            float x = a[i / 8 * k + l], y = b[i % 8 * k + l];\n"
                              "            sum += FAULT == 3 ? narrow(x) * narrow(y) : x * y;\n"
                              "            sum = FAULT == 2 ? narrow(sum) : sum;\n"
                              "        }\n"
                              "        c[i] = sum;\n"
                              "    }\n"
                              "}\n";

#define PRODUCT                                                                                    \
    "[kernel product]\narg.k = int32 4096\narg.a = in float32[8, 4096]\narg.b = in float32[8, "    \
    "4096]\n"                                                                                      \
    "arg.c = out float32[8, 8]\nsource = product.c\nreference = r.py\n"

static void a_sequential_product_passes_and_planted_faults_do_not(void **state) {
    (void)state;
    scratch_text("r.py", "def product(a, b):\n    return a @ b.T\n");
    assert_string_equal(run_suite(1, PRODUCT "define.FAULT = 0, 1, 2, 3\n", ""),
                        "ok; wrong; wrong; wrong");
    assert_string_equal(run_suite(0, PRODUCT "define.FAULT = 3\natol = 0.2\n", ""), "ok");
}

/* Each is right on a few thousand normal values. */
static void rare_values_are_tried(void **state) {
    (void)state;
    scratch_text("k.c", "void clip(const float *x, float *y) {\n"
                        "    for (int i = 0; i < 2000; i++)\n"
                        "        y[i] = x[i] > 5 ? 5 : x[i] < -5 && BOTH ? -5 : x[i]; }\n"
                        "void overflows(const float *x, int *y) {\n    *y = 0;\n"
                        "    for (int i = 0; i < 2000; i++)\n"
                        "        *y |= x[i] > 65504 || (x[i] < -65504 && BOTH); }\n");
    scratch_text("r.py", "def clip(x):\n    return x.clip(-5, 5)\n"
                         "def overflows(x):\n    return int((abs(x) > 65504).any())\n");
    const char *both = "reference = r.py\nsource = k.c\ndefine.BOTH = 1, 0\n";
    assert_string_equal(
        run_suite(1,
                  text_of("[kernel clip]\narg.x = in float32[2000]\narg.y = out float32[2000]\n%s"
                          "[kernel overflows]\narg.x = in float32[2000]\narg.y = out int32[1]\n%s",
                          both, both),
                  ""),
        "ok; wrong; ok; wrong");
    assert_contains(messages(), "on a second input: y[0] is -6, not -5");
    assert_contains(messages(), "ignored input: y stays the same when element 0 of input 0 is -");
}

static void a_count_past_the_end_shows_despite_a_test_of_the_range(void **state) {
    (void)state;
    scratch_text("k.c", "void count(const unsigned *x, int *h) {\n"
                        "    for (int i = 0; i < 500 + PAST; i++) if (x[i] < 8) h[x[i]]++; }\n");
    scratch_text("r.py", "import numpy as np\ndef count(x):\n    return np.bincount(x)\n");
    assert_string_equal(run_suite(1,
                                  "[kernel count]\narg.x = in uint32[500]\narg.h = inout int32[8]\n"
                                  "fill.x = integers(0, 8)\nfill.h = 0\nreference = r.py\n"
                                  "source = k.c\ndefine.PAST = 0, 1\n",
                                  ""),
                        "ok; wrong");
}

/* `y` moves with every element, and must not vouch for the others. */
static void each_small_output_must_follow_the_input(void **state) {
    (void)state;
    scratch_text("k.c", "void k(const float *x, float *y, float *most, int *over) {\n"
                        "    *most = -1, *over = 0;\n"
                        "    for (int i = 0; i < 2000; i++) {\n"
                        "        y[i] = 2 * x[i];\n"
                        "        if (i >= (FAULT == 1) && x[i] > *most) *most = x[i];\n"
                        "        *over += FAULT != 2 && x[i] > 448; } }\n");
    scratch_text("r.py", "def k(x):\n    return 2 * x, x.max(), (x > 448).sum()\n");
    assert_string_equal(run_suite(1,
                                  "[kernel k]\narg.x = in float32[2000]\nfill.x = uniform(0, 1)\n"
                                  "arg.y = out float32[2000]\narg.most = out float32[1]\n"
                                  "arg.over = out int32[1]\nreference = r.py\nsource = k.c\n"
                                  "define.FAULT = 0, 1, 2\n",
                                  ""),
                        "ok; wrong; wrong");
    assert_contains(messages(), "most stays the same when element 0");
    assert_contains(messages(), "over stays the same when element 1999");
}

static void a_flag_that_is_never_cleared_is_wrong(void **state) {
    (void)state;
    scratch_text("k.c", "void k(const float *x, float *most, char *seen) {\n"
                        "    if (CLEARS) *seen = 0;\n"
                        "    for (int i = 0; i < 9; i++, *seen = 1)\n"
                        "        *most = *seen != 1 || !(x[i] < *most) ? x[i] : *most; }\n");
    scratch_text("r.py", "def k(x):\n    return x.max()\n");
    assert_string_equal(run_suite(1,
                                  "[kernel k]\narg.x = in float32[9]\narg.most = out float32[1]\n"
                                  "arg.seen = scratch int8[1]\nreference = r.py\nsource = k.c\n"
                                  "define.CLEARS = 1, 0\n",
                                  ""),
                        "ok; wrong");
    assert_contains(messages(), "left in its scratch buffers");
}

static void masks_and_thresholds_do_not_loosen_the_bound(void **state) {
    (void)state;
    scratch_text("step.c", "void step(const float *x, float *y) {\n"
                           "    for (int i = 0; i < 4000; i++) y[i] = i % 10 == 0 ? -1e30f : x[i] "
                           "> 0.5f ? x[i] + ERROR : x[i] / 2; }\n");
    scratch_text("r.py",
                 "import numpy as np\n"
                 "def x(rng):\n    x = rng.random(4000)\n    x[1::200] = 0.5\n    return x\n"
                 "def step(x, y):\n    y[:] = np.where(x > 0.5, x, x / 2)\n    y[::10] = "
                 "np.float32(-1e30)\n");
    assert_string_equal(
        run_suite(
            1,
            "[kernel step]\narg.x = in float32[4000]\narg.y = out float32[4000]\nfill.x = r.py\n"
            "reference = r.py\nsource = step.c\ndefine.ERROR = 0, 1e-4f\n",
            ""),
        "ok; wrong");
}

static void bfloat16_and_several_outputs_reach_python_and_dumps(void **state) {
    (void)state;
    scratch_text(
        "split.c",
        "void split(const unsigned short *x, unsigned short s, unsigned short *y, int *signs) {\n"
        "    for (int i = 0; i < 99; i++) y[i] = x[i] ^ (s & 0x8000), signs[i] = x[i] >> 15; }\n");
    scratch_text("helper.py", "def signs(x):\n    return x < 0\n");
    scratch_text("r.py", "from helper import signs\ndef split(x, s):\n    print('noise')\n    "
                         "return s * x, signs(x)\n");
    assert_string_equal(
        run_suite(
            0,
            "[kernel split]\narg.x = in bfloat16[99]\narg.s = bfloat16 -1\narg.y = out "
            "bfloat16[99]\n"
            "arg.signs = out int32[99]\nreference = r.py\nsource = split.c\npromise = exact\n",
            "--dump out"),
        "ok");
    assert_string_equal(shell(0, "\"$GPUBENCH_PYTHON\" -c \"import numpy, sys; "
                                 "print(numpy.load(sys.argv[1]).dtype)\" out/*/y.npy"),
                        "float32\n");
    shell(0, "rm helper.py r.py && \"$gpubench\" replay latest");
}

static void integers_may_be_off_only_by_their_own_atol(void **state) {
    (void)state;
    scratch_text("q.c", "void q(const float *x, long *q, float *y) {\n"
                        "    for (int i = 0; i < 99; i++) q[i] = (1L << 60) + (x[i] > 0) * 9 + "
                        "OFF, y[i] = x[i]; }\n");
    scratch_text("r.py", "def q(x):\n    return 2**60 + (x > 0) * 9, x\n");
    const char *suite =
        "[kernel q]\narg.x = in float32[99]\narg.q = out int64[99]\narg.y = out float32[99]\n"
        "reference = r.py\nsource = q.c\ndefine.OFF = 1, 2\n";
    assert_string_equal(run_suite(1, text_of("%satol.q = 1\n", suite), ""), "ok; wrong");
    assert_string_equal(run_suite(1, text_of("%srtol = 0.01\n", suite), "--set OFF=1"), "wrong");
    assert_contains(messages(), ", not 11529215046068469");
}

static void python_gets_bools_and_keywords(void **state) {
    (void)state;
    scratch_text(
        "k.c",
        "void k(const _Bool *in, _Bool *is) { for (int i = 0; i < 99; i++) is[i] = !in[i]; }\n");
    scratch_text("r.py", "def k(in_, is_):\n    is_[~in_] = True\n");
    assert_string_equal(run_suite(0,
                                  "[kernel k]\narg.in = in bool[99]\narg.is = out bool[99]\n"
                                  "reference = r.py\nsource = k.c\n",
                                  ""),
                        "ok");
}

static void an_update_that_the_tolerance_hides_is_refused(void **state) {
    (void)state;
    scratch_text("idle.c", "void idle(float rate, float *w) {}\n");
    scratch_text("r.py", "def idle(rate, w):\n    return w - rate * w\n");
    const char *suite =
        "[kernel idle]\nsize.e = 6\narg.rate = float32 10^-e\narg.w = inout float32[999]\n"
        "reference = r.py\nsource = idle.c\n";
    assert_contains(run_suite(2, suite, ""), "arg.w: the reference changes it by less than");
    assert_string_equal(run_suite(1, suite, "--set e=3"), "wrong");
}

static void a_reference_that_fails_says_why(void **state) {
    (void)state;
    static const char *const faults[][2] = {
        {"def product(a):\n    return 1 / 0\n", "r.py\", line 2, in product\n    return 1 / 0"},
        {"def product(a, z): pass\n", "it takes z, and the suite has only: "},
        {"def product(a): return a\n", "c has the shape (8, 4096), and the suite says (8, 8)"},
        {"def product(a): pass\n", "it neither returns c nor takes it"},
    };
    for (size_t i = 0; i < LENGTH(faults); i++) {
        scratch_text("r.py", faults[i][0]);
        assert_contains(run_suite(2, PRODUCT, ""), faults[i][1]);
    }
    shell(2, "GPUBENCH_PYTHON=absent \"$gpubench\" run --suite k.ini");
    assert_contains(shell_errors(), "needs Python with NumPy");
}

static void a_reference_outlives_a_hangup_under_nohup(void **state) {
    (void)state;
    scratch_text("r.py", "import os, signal\nos.kill(os.getpid(), signal.SIGHUP)\n1 / 0\n");
    scratch_text("k.ini", PRODUCT);
    shell(2, "nohup \"$gpubench\" run --suite k.ini");
    assert_contains(shell_errors(), "ZeroDivisionError");
}

int main(void) {
    if (!find_numpy())
        return skip_all("no Python has NumPy");
    scratch_text("product.c", product);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sequential_product_passes_and_planted_faults_do_not),
        cmocka_unit_test(rare_values_are_tried),
        cmocka_unit_test(each_small_output_must_follow_the_input),
        cmocka_unit_test(a_flag_that_is_never_cleared_is_wrong),
        cmocka_unit_test(a_count_past_the_end_shows_despite_a_test_of_the_range),
        cmocka_unit_test(masks_and_thresholds_do_not_loosen_the_bound),
        cmocka_unit_test(bfloat16_and_several_outputs_reach_python_and_dumps),
        cmocka_unit_test(integers_may_be_off_only_by_their_own_atol),
        cmocka_unit_test(python_gets_bools_and_keywords),
        cmocka_unit_test(an_update_that_the_tolerance_hides_is_refused),
        cmocka_unit_test(a_reference_that_fails_says_why),
        cmocka_unit_test(a_reference_outlives_a_hangup_under_nohup),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
