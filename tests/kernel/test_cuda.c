/* Users' CUDA kernels. They are compiled wherever there is a toolkit, and run where there is a GPU.
 */
#include <stdlib.h>
#include <string.h>

#include "device/nvrtc.h"
#include "device/toolchain.h"
#include "support.h"

#define PROBLEM                                                                                    \
    "[kernel twice]\nsize.n = 1000\narg.x = in float32[n]\narg.y = out float32[n]\narg.n = int32 " \
    "n\n"                                                                                          \
    "reference = r.py\nsource = k.cu\n"
#define TEMPLATE "entry = ns::twice<float, B>\ndefine.B = 64\nblock = B\ngrid = ceil(n / B)\n"

static const char source[] =
    "namespace ns { template <class T, int B> __global__ void twice(const T *x, T *y, unsigned n) "
    "{\n"
    "    unsigned i = blockIdx.x * B + threadIdx.x;\n"
    "    if (i < n) y[i] = 2 * x[i];\n"
    "} }\n"
    "#ifdef HOST\n#include <cstdio>\n"
    "void twice(cudaStream_t stream, const float *x, float *y, int n) {\n"
    "    ns::twice<float, 64><<<(n + 63) / 64, 64, 0, stream>>>(x, y, n);\n"
    "}\n#endif\n";

static const char *compile(int exit_status, const char *suite) {
    scratch_text("k.ini", suite);
    const char *output = shell(
        exit_status,
        "\"$gpubench\" gate --suite k.ini --compile-only sm_90 --baseline-command \"'$gpubench'\"");
    return text_of("%s%s", output, shell_errors());
}

static void a_template_compiles_and_holds_the_arguments_to_its_parameters(void **state) {
    (void)state;
    assert_contains(compile(0, PROBLEM TEMPLATE), "twice");
    assert_contains(compile(3, PROBLEM TEMPLATE "args = x, n, y\n"),
                    "arg.n is a scalar int32, and parameter 2 of ns::twice<float, 64> is not");
}

static void skip_without_nvcc(void) {
    char *nvcc = gb_find_nvcc();
    bool has_nvcc = nvcc;
    free(nvcc);
    if (!has_nvcc)
        skip();
}

static void a_kernel_without_host_code_needs_no_nvcc(void **state) {
    (void)state;
    scratch_text("k.ini", PROBLEM TEMPLATE);
    shell(0, "mkdir broken broken/bin && ln -s /bin/false broken/bin/nvcc");
    g_autofree char *library = g_build_filename(gb_cuda_home(), "lib64", NULL);
    assert_contains(
        shell(0, text_of("LD_LIBRARY_PATH=\"$LD_LIBRARY_PATH:%s\" CUDA_HOME=$PWD/broken "
                         "\"$gpubench\" gate --suite k.ini --compile-only sm_90 "
                         "--baseline-command \"'$gpubench'\"",
                         library)),
        "ns::twice<float, 64>: the same machine code");
}

/* Taking this kernel's address, to learn its symbol, would make it a tenth slower. */
static void the_machine_code_is_that_of_plain_nvcc(void **state) {
    (void)state;
    skip_without_nvcc();
    g_autofree char *nvcc = gb_find_nvcc(), *text = NULL;
    g_autoptr(GArray) kernels = GB_ARRAY_OF(gb_machine_code);
    gb_source softmax = {.file = "softmax.cu", .is_verbatim = true, .entry = "softmax"};
    assert_true(g_file_get_contents(EXAMPLES "/softmax/softmax.cu", &text, NULL, NULL));
    gb_build build = {&softmax, text, .options = "-DTHREADS=256 -arch=sm_80", .kernels = kernels};
    gb_cubin ours, plain = {0};
    assert_int_equal(gb_nvrtc_compile(&build, 80, "", &ours), GB_OK);
    plain.log = g_strdup(shell(0, text_of("'%s' -cubin -Xptxas -v %s -o plain.cubin '" EXAMPLES
                                          "/softmax/softmax.cu' 2>&1",
                                          nvcc, build.options)));
    assert_true(g_file_get_contents("plain.cubin", &plain.code, &plain.size, NULL));
    gb_read_machine_code(&plain, NULL, 80, kernels);
    const gb_machine_code *both = (const gb_machine_code *)kernels->data;
    assert_int_equal(kernels->len, 2);
    assert_string_equal(ours.symbol, both[1].name);
    assert_string_equal(both[0].digest.hex, both[1].digest.hex);
    gb_cubin_free(&plain);
    gb_cubin_free(&ours);
}

static void on_a_gpu_the_examples_and_host_code_run(void **state) {
    (void)state;
    skip_without_nvcc();
    if (!strstr(shell(0, "\"$gpubench\" devices"), "cuda:0"))
        skip();
    expect_examples_to_run("cuda:0");
    assert_string_equal(
        run_suite(0, PROBLEM "define.HOST = 1\n[variant kernel]\n" TEMPLATE, "--device cuda:0"),
        "ok; ok");
}

int main(void) {
    enum { CUDA_VERSION = 13 };
    if (gb_nvrtc_load(CUDA_VERSION) || !find_numpy())
        return skip_all("there is no NVRTC, or no NumPy");
    scratch_text("k.cu", source);
    scratch_text("r.py", "def twice(x):\n    return 2 * x\n");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_template_compiles_and_holds_the_arguments_to_its_parameters),
        cmocka_unit_test(a_kernel_without_host_code_needs_no_nvcc),
        cmocka_unit_test(the_machine_code_is_that_of_plain_nvcc),
        cmocka_unit_test(on_a_gpu_the_examples_and_host_code_run)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
