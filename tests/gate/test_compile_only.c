/* Gates on machine code, with NVRTC and no GPU. */
#include <string.h>

#include "device/machine_code.h"
#include "device/nvrtc.h"
#include "support.h"

#define GATE                                                                                       \
    "gate --compile-only sm_90 --suite saxpy.ini --plugin '" SAXPY "' "                            \
    "--baseline-command '\"$gpubench\"' "

/* The example's kernel, with other bounds and another body. */
static const char *changed(const char *bounds, const char *body) {
    shell(0, "mkdir -p mine");
    scratch_text("saxpy.ini", "[saxpy]\nn = 1024\n");
    scratch_text(
        "mine/saxpy.cl",
        text_of("extern \"C\" __global__ void __launch_bounds__(%s) saxpy(const float *xy, "
                "float *z, long long n, double a) {\n"
                "    int i = blockIdx.x * 256 + threadIdx.x;\n%s\n}\n",
                bounds, body));
    return GATE "--candidate-command '\"$gpubench\" --kernels mine' ";
}

static const char many_values[] =
    "volatile const float *x = xy; float v[64];\n"
    "for (int k = 0; k < 64; k++) v[k] = x[k * n + i];\n"
    "for (int k = 0; k < 64; k++) ((volatile float *)z)[k] = v[k] * v[63 - k];";

static void the_same_code_passes_and_no_time_is_claimed(void **state) {
    (void)state;
    changed("256", "");
    assert_string_equal(results(0, GATE, "verdict,quantity,candidate_status,ratio,candidate_ns"),
                        "same machine_code built - -");
    const char *table = gpubench(0, GATE);
    assert_contains(table, "saxpy: the same machine code; registers ");
    assert_contains(table, "spills 0 B, local 0 B, shared 0 B, threads 256, occupancy 100%");
    assert_null(strstr(table, "slower"));
    shell(1, "test -e results");
}

static void other_code_that_is_no_worse_passes(void **state) {
    (void)state;
    assert_string_equal(results(0, changed("256", "z[i] = xy[i];"), "verdict"), "changed");
}

static void a_kernel_that_no_longer_builds_fails(void **state) {
    (void)state;
    const char *gate = changed("256", "z[i] = unknown;");
    assert_contains(gpubench(1, gate), "mine/saxpy.cl(3)");
    gpubench(125, text_of("%s --bisect", gate));
}

static void a_new_spill_fails_unless_it_is_expected(void **state) {
    (void)state;
    const char *gate = changed("256, 8", many_values);
    const char *table = gpubench(1, text_of("%s --junit gate.xml", gate));
    assert_contains(table, "other machine code, a new spill; registers ");
    assert_contains(table, "occupancy 100%");
    shell(0, "grep -q '<failure' gate.xml");
    scratch_text("known", "worse: saxpy*\n");
    gpubench(0, text_of("%s --expect known", gate));
}

static void occupancy_that_is_lost_to_registers_or_shared_memory_fails(void **state) {
    (void)state;
    assert_contains(gpubench(1, changed("256", many_values)), "other machine code, lost occupancy");
    assert_contains(gpubench(1, changed("256", "__shared__ float s[10000]; s[i] = xy[i]; "
                                               "__syncthreads(); z[i] = s[n];")),
                    "shared 0 -> 40000 B, threads 256, occupancy 100 -> 62%");
}

static void built_in_variants_are_compiled_too(void **state) {
    (void)state;
    assert_contains(gpubench(0, "gate --compile-only sm_75 --suite ceilings --size smoke --case "
                                "'*probe=read*' --baseline-command '\"$gpubench\"'"),
                    "the same machine code");
}

static void what_cannot_be_compiled_is_no_pass(void **state) {
    (void)state;
    changed("256", "");
    gpubench(2, GATE "--compile-only hopper");
    assert_contains(shell_errors(), "sm_90");
    gpubench(2, GATE "--threshold 5");
    gpubench(2, "gate --compile-only sm_90 --suite saxpy.ini --against strided");
    gpubench(2, "gate --compile-only sm_90 --suite countdown.ini --plugin '" COUNTDOWN
                "' --baseline-command '\"$gpubench\"'");
    shell(3, "GPUBENCH_NVRTC=absent.so \"$gpubench\" " GATE);
    assert_contains(shell_errors(), "no NVRTC");
}

/* As NVIDIA's calculator gives them. */
static void occupancy_follows_each_limit(void **state) {
    (void)state;
    static const struct {
        int architecture, registers, shared_bytes, group_size, warps;
    } known[] = {{90, 32, 0, 256, 64},     {90, 33, 0, 256, 48},     {90, 16, 0, 32, 32},
                 {90, 168, 0, 96, 12},     {80, 32, 41000, 128, 12}, {86, 40, 0, 1024, 32},
                 {75, 64, 16384, 128, 16}, {89, 24, 0, 32, 24}};
    GB_EACH (each, known, LENGTH(known)) {
        gb_machine_code code = {.architecture = each->architecture,
                                .registers = each->registers,
                                .shared_bytes = each->shared_bytes,
                                .group_size = each->group_size};
        assert_true(gb_occupancy(&code) ==
                    (double)each->warps / gb_find_architecture(each->architecture)->warps);
    }
}

int main(void) {
    if (gb_nvrtc_load(GB_NEWEST_CUDA))
        return skip_all(gb_error_message());
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_same_code_passes_and_no_time_is_claimed, start_afresh),
        cmocka_unit_test_setup(other_code_that_is_no_worse_passes, start_afresh),
        cmocka_unit_test_setup(a_kernel_that_no_longer_builds_fails, start_afresh),
        cmocka_unit_test_setup(a_new_spill_fails_unless_it_is_expected, start_afresh),
        cmocka_unit_test_setup(occupancy_that_is_lost_to_registers_or_shared_memory_fails,
                               start_afresh),
        cmocka_unit_test_setup(built_in_variants_are_compiled_too, start_afresh),
        cmocka_unit_test_setup(what_cannot_be_compiled_is_no_pass, start_afresh),
        cmocka_unit_test(occupancy_follows_each_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
