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

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_layout_of_version_1_stands)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
