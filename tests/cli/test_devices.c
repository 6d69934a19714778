/* A machine with no OpenCL driver and no GPU. */
#include <jansson.h>

#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

#define BARE_MACHINE                                                                               \
    "mkdir -p empty; unset OCL_ICD_FILENAMES; OCL_ICD_VENDORS=\"$PWD/empty\" "                     \
    "CUDA_VISIBLE_DEVICES= \"$gpubench\" "
#define SMOKE_RUN "run --suite kmeans --size smoke --variant fused --check-only "

static void devices_says_why_a_backend_is_absent(void **state) {
    (void)state;
    static const char *const backends[] = {"reference", "cpu", "opencl", "cuda"};
    json_t *root = json_loads(shell(0, BARE_MACHINE "devices --format json"), 0, NULL);
    json_t *devices = json_object_get(root, "devices");
    assert_int_equal(json_array_size(devices), LENGTH(backends));
    for (size_t i = 0; i < LENGTH(backends); i++) {
        json_t *device = json_array_get(devices, i);
        assert_contains(json_string_value(json_object_get(device, "device")), backends[i]);
        assert_int_equal(json_is_true(json_object_get(device, "available")), i < 2);
        assert_int_equal(json_string_length(json_object_get(device, "reason")) > 0, i >= 2);
    }
    json_decref(root);
    assert_contains(shell(0, BARE_MACHINE "devices"), "no OpenCL");
}

static void all_leaves_an_absent_backend_out_and_says_so(void **state) {
    (void)state;
    shell(0, BARE_MACHINE SMOKE_RUN "--device all");
    assert_contains(shell_errors(), "opencl is left out: no OpenCL");
    assert_contains(shell_errors(), "cuda is left out: ");
    assert_string_equal(query("SELECT DISTINCT device, status FROM latest"),
                        "reference ok; cpu ok");
    shell(3, BARE_MACHINE SMOKE_RUN "--device all,opencl");
    assert_contains(shell_errors(), "there is no device opencl: no OpenCL");
}

static void a_misspelt_instruction_set_is_named(void **state) {
    (void)state;
    shell(3, "GPUBENCH_CPU_ISA=avx51 \"$gpubench\" " SMOKE_RUN "--device cpu");
    assert_contains(shell_errors(), "did you mean \"avx512\"?");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices_says_why_a_backend_is_absent),
        cmocka_unit_test(all_leaves_an_absent_backend_out_and_says_so),
        cmocka_unit_test(a_misspelt_instruction_set_is_named),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
