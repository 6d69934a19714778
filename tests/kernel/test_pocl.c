/* Users' OpenCL kernels, and the examples. */
#include "support.h"

static void the_examples_run(void **state) {
    (void)state;
    expect_examples_to_run("opencl:pocl");
}

static void arguments_are_held_against_the_signature(void **state) {
    (void)state;
    scratch_text("k.cl", "#include \"in space/two.h\"\nkernel void k(int n, global float *y) {\n   "
                         " y[0] = TWO * n;\n}\n");
    shell(0, "mkdir -p 'in space' && echo '#define TWO 2' >'in space/two.h'");
    assert_string_equal(
        run_suite(3,
                  "[kernel k]\narg.n = int32 3\narg.y = out float32[1]\narg.wide = int64 "
                  "3\narg.real = float32 3\n"
                  "arg.whole = scratch int32[1]\nreference = k.cl\nreference.block = "
                  "1\nreference.grid = 1\nreference.args = n, y\n"
                  "source = k.cl\nblock = 1\ngrid = 1\nargs = n, y\n"
                  "[variant a]\nargs = wide, y\n[variant b]\nargs = real, y\n[variant c]\nargs = "
                  "n, whole\n[variant d]\nargs = n\n"
                  "[variant e]\nargs = n, y, n\n[variant f]\ndefine.y = +\n",
                  "--device opencl:pocl"),
        "ok; build_failed; build_failed; build_failed; build_failed; build_failed; build_failed");
    static const char *const expected[] = {
        "k.ini:4: arg.wide is a scalar int64, and parameter 1 of k is `int n`",
        "arg.real is a scalar float32",
        "arg.whole is an array of int32, and parameter 2 of k is `global float *y`",
        "`global float *y`, and the suite has no argument for it",
        "arg.n is one too many",
        "k.cl:2:"};
    for (size_t i = 0; i < LENGTH(expected); i++)
        assert_contains(messages(), expected[i]);
}

static void headers_are_found_in_folders_with_spaces(void **state) {
    (void)state;
    shell(0, "mkdir 'my work' \"it's more\" && echo '#define ONE 1' >'my work/one.h' && echo "
             "'#define TWO 2' >\"it's more/two.h\"");
    scratch_text("my work/k.cl", "#include \"one.h\"\n#include <two.h>\nkernel void k(global int "
                                 "*y) { y[0] = ONE + TWO; }\n");
    scratch_text("r.py", "def k():\n    return 3\n");
    assert_string_equal(
        run_suite(0,
                  "[kernel k]\narg.y = out int32[1]\nreference = r.py\nsource = my work/k.cl\n"
                  "flags = -I \"it's more\" -DX\nblock = 1\ngrid = 1\n",
                  "--device opencl:pocl"),
        "ok");
    /* A gate would name a replay's folders as a change. */
    assert_string_equal(query("SELECT kernel_options FROM latest"), "my work/k.cl -DX");
}

/* PoCL has room behind the array, so the outputs are right. */
static void a_local_array_that_is_too_small_is_wrong(void **state) {
    (void)state;
    scratch_text("k.cl", "kernel void k(global const int *x, global int *y, local int *given) {\n"
                         "    local char own[5];\n"
                         "    int i = get_local_id(0), n = get_local_size(0);\n"
                         "    given[i] = x[i];\n"
                         "    if (i < 5) own[i] = i;\n"
                         "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                         "    y[i] = given[n - 1 - i] + own[i % 5];\n}\n");
    scratch_text("r.py", "def k(x):\n    return [v + i % 5 for i, v in enumerate(x[::-1])]\n");
    assert_string_equal(run_suite(1,
                                  "[kernel k]\nsize.room = 41, 40\narg.x = in int32[41]\n"
                                  "arg.y = out int32[41]\narg.given = local int32[room]\n"
                                  "reference = r.py\nsource = k.cl\nblock = 41\ngrid = 1\n",
                                  "--device opencl:pocl"),
                        "ok; wrong");
    assert_contains(messages(), "changes 168 bytes of local memory, and its arrays have 165");
}

int main(void) {
    if (!program_finds_pocl() || !find_numpy())
        return skip_all("there is no PoCL, or no NumPy");
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_examples_run),
                                       cmocka_unit_test(a_local_array_that_is_too_small_is_wrong),
                                       cmocka_unit_test(headers_are_found_in_folders_with_spaces),
                                       cmocka_unit_test(arguments_are_held_against_the_signature)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
