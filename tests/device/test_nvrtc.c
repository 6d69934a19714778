/* Compiles every CUDA kernel without a GPU. Variants open on the device of --compile-only. */
#include <stdlib.h>
#include <string.h>

#include "algorithms/list.h"
#include "base/files.h"
#include "device/device.h"
#include "device/nvrtc.h"
#include "device/offline.h"
#include "measure/cases.h"
#include "support/planting.h"
#include "support/test.h"

enum { HOPPER = 90, TURING = 75 };

static int architecture;
static GArray *compiled_files, *opened_variants; /* of pointers */

static gb_status build(void *state, const gb_build *source, void **program) {
    for (const gb_embedded_file *file = gb_embedded_kernels; file->name; file++)
        if (strstr(source->text, text_of("#line 1 \"%s\"", file->name)))
            gb_append(compiled_files, &file->name);
    return gb_offline_backend.build(state, source, program);
}

static gb_device *open_stand_in(const char *kernel_folder) {
    static gb_backend backend;
    backend = gb_offline_backend;
    backend.build = build;
    gb_device *device = NULL;
    gb_device_info info;
    assert_ok(gb_describe_offline(architecture, &info));
    assert_ok(gb_device_open(&backend, &info, kernel_folder, &device));
    return device;
}

static gb_status open_variant(const gb_case *problem, const gb_planned_variant *planned,
                              const char *kernel_folder) {
    gb_device *device = open_stand_in(kernel_folder);
    void *state = gb_new(1, planned->variant->state_size);
    gb_status status =
        planned->variant->open(state, &(gb_setup){device, problem, &planned->settings});
    gb_append(opened_variants, &planned->variant);
    if (planned->variant->close)
        planned->variant->close(state);
    gb_device_close(device);
    free(state);
    return status;
}

static gb_status open_suites(const char *suites, const char *kernel_folder) {
    g_autoptr(GArray) cases = gb_new_cases();
    assert_ok(gb_plan(gb_algorithms, &(gb_choice){.suites = suites, .size = "smoke"}, cases));
    gb_status status = GB_OK;
    for (size_t i = 0; i < cases->len && !status; i++) {
        const gb_planned_case *planned = (gb_planned_case *)cases->data + i;
        const gb_planned_variant *variants = (const gb_planned_variant *)planned->variants->data;
        gb_ready_case ready;
        assert_ok(gb_case_open(planned, &ready));
        for (size_t v = 0; v < planned->variants->len && !status; v++)
            status = open_variant(&ready.problem, &variants[v], kernel_folder);
        gb_case_close(&ready);
    }
    return status;
}

static void compile_own_kernels(void) {
    gb_device *device = open_stand_in(NULL);
    gb_program *program = NULL;
    gb_kernel *kernel = NULL;
    assert_ok(gb_program_build(device, &(gb_source){.file = "blocker.cu"}, &program));
    assert_ok(gb_kernel_find(device, program, "spin_while_held", &kernel));
    assert_ok(gb_program_build(device, &(gb_source){.file = "clock.cl"}, &program));
    assert_ok(gb_kernel_find(device, program, "nothing", &kernel));
    assert_ok(gb_program_build(device, &(gb_source){.file = "audit.cl"}, &program));
    assert_ok(gb_kernel_find(device, program, "checksum", &kernel));
    assert_ok(gb_program_build(device, &(gb_source){.file = "demote.cl"}, &program));
    assert_ok(gb_kernel_find(device, program, "demote", &kernel));
    assert_ok(gb_program_build(device, &(gb_source){.file = "soil.cl"}, &program));
    assert_ok(gb_kernel_find(device, program, "soil", &kernel));
    gb_device_close(device);
}

static bool holds(const GArray *pointers, const void *pointer) {
    for (size_t i = 0; i < pointers->len; i++)
        if (g_array_index(pointers, void *, i) == pointer)
            return true;
    return false;
}

static void expect_all_to_compile(const char *suites) {
    g_array_set_size(compiled_files, 0);
    g_array_set_size(opened_variants, 0);
    assert_ok(open_suites(suites, NULL));
    compile_own_kernels();
    for (const gb_algorithm *const *algorithm = gb_algorithms; *algorithm; algorithm++)
        for (const gb_variant *variant = (*algorithm)->variants; variant->name; variant++)
            if (!holds(opened_variants, variant))
                fail_msg("%s has no case for %s's %s", suites, (*algorithm)->name, variant->name);
    /* What lies in a folder named serial is for CPUs only, and two files for NVIDIA's OpenCL. */
    for (const gb_embedded_file *file = gb_embedded_kernels; file->name; file++)
        if (!holds(compiled_files, file->name) && !strstr(file->name, "/serial/") &&
            !gb_list_allows("delay.cl, fill.cl", file->name))
            fail_msg("no case in %s compiles kernels/%s", suites, file->name);
}

static void every_path_compiles_for_hopper(void **state) {
    (void)state;
    architecture = HOPPER;
    expect_all_to_compile(KERNEL_PATHS);
}

static void the_shipped_smoke_cases_compile_for_turing(void **state) {
    (void)state;
    architecture = TURING;
    expect_all_to_compile("all");
}

static void a_broken_kernel_fails_with_its_file_and_line(void **state) {
    (void)state;
    architecture = HOPPER;
    const char *anchor = "fused(PASS_ARGUMENTS) {";
    int line = plant("broken", "kmeans/fused.cl", anchor, text_of("%s get_local_id(0);", anchor));
    assert_fails(open_suites(KERNEL_PATHS, scratch_path("broken")), GB_BUILD_FAILED,
                 text_of("broken/kmeans/fused.cl(%d)", line));
}

int main(void) {
    if (gb_nvrtc_load(GB_NEWEST_CUDA))
        return skip_all(gb_error_message());
    compiled_files = GB_ARRAY_OF(char *);
    opened_variants = GB_ARRAY_OF(gb_variant *);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_path_compiles_for_hopper),
        cmocka_unit_test(the_shipped_smoke_cases_compile_for_turing),
        cmocka_unit_test(a_broken_kernel_fails_with_its_file_and_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
