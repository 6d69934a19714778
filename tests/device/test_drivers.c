/* What drivers may do on other machines, played by the libraries in fakes/. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "device/sensors.h"
#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

/* The fakes compute nothing, so a run that gets as far as a launch is stopped there. */
#define CUDA_STOPS "FAKE_FAILURE=cuLaunchKernel=701"
#define OPENCL_STOPS "FAKE_FAILURE=clEnqueueNDRangeKernel=-4"

static const char *program_with(int exit_status, const char *variables, const char *arguments) {
    return shell(exit_status,
                 text_of("rm -f calls; env -u CUDA_VISIBLE_DEVICES -u GPUBENCH_NVRTC "
                         "LD_LIBRARY_PATH='" FAKES "' GPUBENCH_CACHE=cache GPUBENCH_CUPTI=off %s "
                         "\"$gpubench\" %s",
                         variables, arguments));
}

static const char *listing(const char *variables) {
    return program_with(0, variables, "devices --format csv");
}

/* The status and message of one small case. */
static const char *outcome(const char *variables, const char *device) {
    program_with(3, variables, text_of("run --suite one.ini --check-only --device %s", device));
    return query("SELECT status || ': ' || message FROM latest");
}

static const char *calls(void) {
    return shell(0, "cat calls");
}

static void a_driver_that_does_not_load_is_named(void **state) {
    (void)state;
    shell(0, "mkdir vendors && echo libabsent.so.1 >vendors/maker.icd");
    const char *fault = "the OpenCL driver in vendors/maker.icd fails to load: libabsent.so.1: ";
    assert_contains(listing("FAKE_FLAW='no platform' OCL_ICD_VENDORS=vendors"), fault);
    assert_contains(listing("OCL_ICD_VENDORS=vendors/maker.icd"), "opencl:0");
    assert_contains(shell_errors(), fault);
}

static void an_amd_gpu_s_first_level_cache_is_not_taken_for_its_last(void **state) {
    (void)state;
    const char *row = strstr(listing("FAKE_FLAW=AMD"), "opencl:0");
    assert_contains(text_of("%.*s", (int)strcspn(row, "\n"), row), ",67108864,true,");
}

static void an_absent_backend_says_why(void **state) {
    (void)state;
    static const char *const absent[][3] = {
        {"FAKE_FLAW='no platform' OCL_ICD_VENDORS=.", "opencl", "no OpenCL driver is installed"},
        {"FAKE_FLAW='no device'", "opencl", "no OpenCL driver has a device"},
        {"FAKE_FLAW='no device' GPUBENCH_CACHE=one.ini", "opencl",
         "cannot make the folder one.ini"},
        {"CUDA_VISIBLE_DEVICES=", "cuda", "leaves no GPU"},
        {"FAKE_FAILURE=cuInit=803", "cuda", "cuInit failed with a CUDA error (803)"},
        {"GPUBENCH_NVRTC=absent.so", "cuda", "no NVRTC"},
        {"GPUBENCH_NVRTC=libcuda.so.1", "cuda", "lacks nvrtcVersion"},
        {"GPUBENCH_NVRTC=libnvrtc.so.13 FAKE_CUDA_VERSION=12080", "cuda",
         "NVRTC 13.8 is newer than the driver"},
    };
    for (size_t i = 0; i < LENGTH(absent); i++) {
        assert_contains(listing(absent[i][0]), absent[i][2]);
        program_with(3, absent[i][0], text_of("run --suite one.ini --device %s", absent[i][1]));
        assert_contains(shell_errors(), absent[i][2]);
    }
}

static void the_compiler_suits_the_driver_and_the_gpu(void **state) {
    (void)state;
    assert_contains(listing(""), "NVRTC 13.8 for sm_90");
    /* A later minor version does no harm. */
    assert_contains(listing("FAKE_CUDA_VERSION=12020"), "NVRTC 12.8 for sm_90");
    assert_contains(listing("FAKE_CUDA_VERSION=14000"), "NVRTC 13.8 for sm_90");
    assert_contains(listing("FAKE_CAPABILITY=70"), "NVRTC 13.8, which lacks sm_70");
    assert_contains(
        outcome("FAKE_CAPABILITY=70", "cuda:0"),
        "unsupported: NVRTC 13.8 cannot compile for sm_70: set GPUBENCH_NVRTC to an older");
    assert_contains(outcome("FAKE_CAPABILITY=120", "cuda:0"), "to a newer");
    assert_contains(listing("FAKE_CAPABILITY=87"), "for sm_87");
    /* Not for sm_87, whose code runs on Tegra alone. */
    outcome("FAKE_CAPABILITY=89 " CUDA_STOPS, "cuda:0");
    assert_string_equal(calls(), "open A\ncompile sm_80\ncompile sm_80\ncompile sm_80\n");
}

static void a_gpu_is_known_by_its_uuid(void **state) {
    (void)state;
    outcome(CUDA_STOPS, "cuda:1");
    assert_contains(calls(), "open B");
    outcome("CUDA_VISIBLE_DEVICES=1,0 " CUDA_STOPS, "cuda:1");
    assert_contains(calls(), "open A");
    /* Through both APIs, with the cache that only CUDA knows. */
    assert_int_equal(
        count_of(listing(""), ",2097152,true,\"bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb\""), 2);
    assert_contains(outcome("FAKE_FLAW='another each time'", "opencl"), "has gone");
}

/* All its trees at once would take 10 MiB. A fake device computes nothing, but gets that far. */
static void a_forest_is_planned_on_the_memory_that_is_free(void **state) {
    (void)state;
    scratch_text("forest.ini", "[forest]\nn = 2000\nd = 2\ntrees = 400\ndepth = 1\n");
    program_with(3, "FAKE_FREE_MIB=8 " CUDA_STOPS, "run --suite forest.ini --device cuda:0");
    assert_contains(query("SELECT message FROM latest"), "cuLaunchKernel");
}

static void sensors_belong_to_their_gpu(void **state) {
    (void)state;
    assert_non_null(dlopen(FAKES "/libnvidia-ml.so.1", RTLD_NOW));
    gb_sensor_reading a = gb_sensors_read(gb_sensors_open("aaaa"));
    gb_sensor_reading b = gb_sensors_read(gb_sensors_open("bbbb"));
    gb_sensor_reading instance = gb_sensors_read(gb_sensors_open("cccc"));
    assert_true(a.clock_mhz == 1100 && a.throttled && a.memory_clock_mhz == -1);
    assert_true(b.clock_mhz == 1200 && !b.throttled);
    assert_true(instance.clock_mhz == 1100 && instance.throttled);
    assert_int_equal(gb_sensors_read(gb_sensors_open("dddd")).clock_mhz, -1);
    assert_int_equal(gb_nvidia_free_memory("cccc", 7), 1 << 30);
    assert_int_equal(gb_nvidia_free_memory("dddd", 7), 7);
}

static void a_limit_is_unsupported_and_a_fault_is_not(void **state) {
    (void)state;
    static const char *const outcomes[][4] = {
        {"FAKE_FAILURE=cuMemAlloc_v2=2", "cuda:0", "unsupported: ", "more: cuMemAlloc failed"},
        {"FAKE_FAILURE=cuModuleLoadData=2", "cuda:0", "unsupported: ", "cuModuleLoadData"},
        {"FAKE_FAILURE=cuModuleLoadData=209", "cuda:0", "build_failed: ", "(209)"},
        {CUDA_STOPS, "cuda:0", "unsupported: ", "cuLaunchKernel failed"},
        {"FAKE_FAILURE=cuCtxSynchronize=700", "cuda:0", "crashed: ", "(700)"},
        {"FAKE_FAILURE=cuDevicePrimaryCtxRetain=46", "cuda:0", "crashed: ", "(46)"},
        {"FAKE_FAILURE=clBuildProgram=-11 GPUBENCH_CACHE=one.ini", "opencl",
         "build_failed: ", "(set GPUBENCH_CACHE): cannot make the folder one.ini"},
        {"FAKE_FLAW='no doubles'", "opencl", "unsupported: ", "needs doubles"},
        {"FAKE_FLAW='no atomics'", "opencl", "unsupported: ", "needs 64-bit atomics"},
        {"FAKE_FLAW='no subnormals'", "opencl", "unsupported: ", "needs subnormal"},
        {"FAKE_FLAW=old", "opencl", "unsupported: ", "needs OpenCL 1.2"},
        {"FAKE_FLAW='no compiler'", "opencl", "unsupported: ", "needs a compiler"},
        {"FAKE_FLAW=big-endian", "opencl", "unsupported: ", "needs little-endian"},
        {"FAKE_FLAW='short rows'", "opencl", "unsupported: ", "cannot launch"},
        {OPENCL_STOPS, "opencl", "unsupported: ", "ALLOCATION_FAILURE"},
        {"FAKE_FAILURE=clEnqueueNDRangeKernel=-63", "opencl", "unsupported: ", "GLOBAL_WORK_SIZE"},
        {"FAKE_FAILURE=clEnqueueNDRangeKernel=-54 FAKE_FLAW='few registers'", "opencl",
         "unsupported: ", "fits only 8"},
        {"FAKE_FAILURE=clEnqueueNDRangeKernel=-54", "opencl", "crashed: ", "WORK_GROUP_SIZE"},
        {"FAKE_FAILURE=clFinish=-5", "opencl", "crashed: ", "CL_OUT_OF_RESOURCES"},
    };
    for (size_t i = 0; i < LENGTH(outcomes); i++) {
        const char *got = outcome(outcomes[i][0], outcomes[i][1]);
        assert_contains(got, outcomes[i][2]);
        assert_contains(got, outcomes[i][3]);
    }
}

static void division_is_correctly_rounded_where_it_can_be(void **state) {
    (void)state;
    outcome(OPENCL_STOPS, "opencl");
    assert_contains(calls(), "compile -cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt -w\n");
    assert_contains(query("SELECT kernel_options FROM latest"), "correctly-rounded");
    outcome("FAKE_FLAW='rough division' " OPENCL_STOPS, "opencl");
    assert_contains(calls(), "compile -cl-std=CL1.2 -w\n");
}

static void damaged_machine_code_is_compiled_again(void **state) {
    (void)state;
    outcome(CUDA_STOPS, "cuda:0");
    static const char *const damages[] = {":", "truncate -s 0", "sed -i s/sm_/xx_/"};
    for (size_t i = 0; i < LENGTH(damages); i++) {
        shell(0, text_of("%s cache/cuda/*", damages[i]));
        assert_contains(outcome(CUDA_STOPS, "cuda:0"), "cuLaunchKernel");
        assert_int_equal(count_of(calls(), "compile"), i ? 3 : 0);
    }
}

static int write_suite(void **state) {
    scratch_text("one.ini", "[ceilings]\nprobe = read\nn = 1024\n");
    return enter_scratch_folder(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_absent_backend_says_why),
        cmocka_unit_test(a_forest_is_planned_on_the_memory_that_is_free),
        cmocka_unit_test(a_driver_that_does_not_load_is_named),
        cmocka_unit_test(an_amd_gpu_s_first_level_cache_is_not_taken_for_its_last),
        cmocka_unit_test(the_compiler_suits_the_driver_and_the_gpu),
        cmocka_unit_test(a_gpu_is_known_by_its_uuid),
        cmocka_unit_test(sensors_belong_to_their_gpu),
        cmocka_unit_test(a_limit_is_unsupported_and_a_fault_is_not),
        cmocka_unit_test(division_is_correctly_rounded_where_it_can_be),
        cmocka_unit_test(damaged_machine_code_is_compiled_again),
    };
    return cmocka_run_group_tests(tests, write_suite, NULL);
}
