#include "support/devices.h"

#include <stdlib.h>
#include <string.h>

#include "support/test.h"

static bool find_device(const gb_backend *backend, const char *platform, gb_device_info *info) {
    g_autoptr(GArray) found = GB_ARRAY_OF(gb_device_info);
    /* Some OpenCL loaders cut this list short in place, which would hide drivers from children. */
    const char *drivers = getenv("OCL_ICD_FILENAMES");
    const char *whole = drivers ? text_of("%s", drivers) : NULL;
    gb_status status = gb_device_list(backend, found);
    if (whole)
        setenv("OCL_ICD_FILENAMES", whole, 1);
    bool is_found = false;
    for (size_t i = 0; i < found->len && !status && !is_found; i++) {
        *info = g_array_index(found, gb_device_info, i);
        is_found = strcmp(info->platform, platform) == 0;
    }
    return is_found;
}

bool find_pocl(gb_device_info *info) {
    return find_device(&gb_opencl_backend, "PoCL", info);
}

bool find_nvidia(const char *backend, gb_device_info *info) {
    const gb_backend *api = gb_backend_named(backend);
    return find_device(api, api == &gb_opencl_backend ? "NVIDIA CUDA" : "", info);
}

bool find_cpu(gb_isa isa, gb_device_info *info) {
    static const char *const names[] = {"plain", "avx2", "avx512"};
    setenv("GPUBENCH_CPU_ISA", names[isa], 1);
    assert_true(find_device(&gb_cpu_backend, "", info));
    unsetenv("GPUBENCH_CPU_ISA");
    assert_in_range(info->isa, GB_ISA_PLAIN, isa);
    return info->isa == isa;
}

gb_device *open_device(const gb_device_info *info) {
    gb_device *device = NULL;
    assert_ok(gb_device_open(gb_backend_named(info->backend), info, NULL, &device));
    return device;
}
