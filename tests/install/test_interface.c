/* What compiled plug-ins count on. A line here may change only with GB_OLDEST_INTERFACE_VERSION. */
#include <gpubench/plugin.h>

#include "support/test.h"

#define SIZE(type, bytes) assert_int_equal(sizeof(type), bytes)
#define PLACE(type, field, offset) assert_int_equal(offsetof(type, field), offset)

static void the_layout_of_version_1_stands(void **state) {
    (void)state;
    if (sizeof(void *) != 8)
        skip();
    assert_int_equal(GB_OLDEST_INTERFACE_VERSION, 1);
    SIZE(gb_plugin, 56);
    PLACE(gb_plugin, extensions, 8);
    PLACE(gb_plugin, algorithms, 16);
    SIZE(gb_extension, 16);
    SIZE(gb_algorithm, 144);
    PLACE(gb_algorithm, params, 16);
    PLACE(gb_algorithm, reference, 32);
    PLACE(gb_algorithm, outline, 40);
    PLACE(gb_algorithm, generate, 56);
    PLACE(gb_algorithm, objective, 72);
    PLACE(gb_algorithm, list_files, 80);
    SIZE(gb_case_file, 88);
    PLACE(gb_case_file, print, 64);
    SIZE(gb_variant, 184);
    PLACE(gb_variant, promise, 16);
    PLACE(gb_variant, settings, 24);
    PLACE(gb_variant, state_size, 40);
    PLACE(gb_variant, open, 48);
    PLACE(gb_variant, read, 72);
    PLACE(gb_variant, describe, 96);
    PLACE(gb_variant, bounds, 112);
    SIZE(gb_reference, 128);
    PLACE(gb_reference, start, 8);
    PLACE(gb_reference, step, 16);
    PLACE(gb_reference, is_finished, 32);
    PLACE(gb_reference, follow, 56);
    SIZE(gb_outline, 824);
    PLACE(gb_outline, outputs, 8);
    PLACE(gb_outline, least_bytes, 728);
    PLACE(gb_outline, scratch_bytes, 752);
    SIZE(gb_output, 80);
    PLACE(gb_output, is_state, 56);
    SIZE(gb_param, 96);
    PLACE(gb_param, min, 16);
    PLACE(gb_param, preset, 40);
    PLACE(gb_param, help, 56);
    PLACE(gb_param, tuning, 64);
    SIZE(gb_source, 80);
    PLACE(gb_source, cpu_kernels, 16);
    PLACE(gb_source, text, 40);
    SIZE(gb_read_request, 72);
    PLACE(gb_read_request, as_vector, 25);
    SIZE(gb_array, 48);
    PLACE(gb_array, data, 40);
    SIZE(gb_input, 80);
    SIZE(gb_values, 6940);
    SIZE(gb_metric, 40);
    SIZE(gb_step, 24);
    SIZE(gb_arg, 24);
    SIZE(gb_grid, 16);
    SIZE(gb_planned_launch, 432);
    SIZE(gb_draw, 24);
    PLACE(gb_case, inputs, 6944);
    PLACE(gb_case, derived, 7264);
    PLACE(gb_setup, settings, 16);
    PLACE(gb_review, objection, 80);
    PLACE(gb_cpu_call, groups, 32);
    PLACE(gb_device_info, is_cpu, 889);
    PLACE(gb_device_info, compute_units, 900);
    PLACE(gb_device_info, cache_bytes, 936);
}

/* Each has its place in the list as its value. */
#define IN_ORDER(...) expect_in_order((const int[]){__VA_ARGS__, -1})

static void expect_in_order(const int *values) {
    for (int i = 0; values[i] >= 0; i++)
        assert_int_equal(values[i], i);
}

static void the_constants_of_version_1_stand(void **state) {
    (void)state;
    IN_ORDER(GB_OK, GB_BAD_INPUT, GB_UNSUPPORTED, GB_BUILD_FAILED, GB_FAILED);
    IN_ORDER(GB_F32, GB_F64, GB_I32, GB_I64, GB_U8, GB_U16, GB_U32);
    IN_ORDER(GB_NO_RESOURCE, GB_BANDWIDTH, GB_TRANSFER, GB_FLOPS_32, GB_FLOPS_64);
    IN_ORDER(GB_EXACT, GB_REPRODUCIBLE, GB_TOLERANCE);
    IN_ORDER(GB_ARG_END, GB_ARG_BUFFER, GB_ARG_I64, GB_ARG_F64);
    IN_ORDER(GB_ISA_PLAIN, GB_ISA_AVX2, GB_ISA_AVX512);
    IN_ORDER(GB_INT, GB_BYTES, GB_REAL, GB_CHOICE, GB_TEXT);
    IN_ORDER(GB_ANY_INPUT, GB_FROM_INPUT, GB_GENERATED_ONLY, GB_FILE_ONLY);
    assert_int_equal(GB_SCRATCH, 8);
    assert_int_equal(GB_MAX_METRICS, 8);
    assert_int_equal(GB_MAX_FILES, 8);
    assert_int_equal(GB_NOTE_SIZE, 1024);
    assert_int_equal(GB_QUEUES, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_layout_of_version_1_stands),
                                       cmocka_unit_test(the_constants_of_version_1_stand)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
