/* Loading the CUDA driver and asking what its devices can do. */
#include "device/cuda_api.h"

#include <stdlib.h>
#include <string.h>

#include <gpubench/device_info.h>

#include "base/text.h"
#include "device/libraries.h"
#include "device/nvrtc.h"
#include "device/sensors.h"

gb_cuda_api cu;

enum { ERROR_OUT_OF_MEMORY = 2, ERROR_NO_DEVICE = 100, ERROR_LAUNCH_OUT_OF_RESOURCES = 701 };

enum {
    MAX_THREADS_PER_BLOCK = 1,
    MAX_SHARED_MEMORY_PER_BLOCK = 8,
    MULTIPROCESSOR_COUNT = 16,
    L2_CACHE_SIZE = 38,
    COMPUTE_CAPABILITY_MAJOR = 75,
    COMPUTE_CAPABILITY_MINOR = 76,
    MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
};

#define SYMBOL(name, version, ...) {"cu" #name version, &cu.name},

static gb_status load_driver(void) {
    static const char *const paths[] = {"libcuda.so.1", NULL};
    static const gb_symbol symbols[] = {GB_CUDA_FUNCTIONS(SYMBOL){0}};
    if (gb_library_load(paths, symbols))
        return gb_fail(GB_UNSUPPORTED, "no NVIDIA driver: %s", gb_error_message());
    static const gb_symbol recent[] = {
        {"cuCtxRecordEvent", &cu.CtxRecordEvent}, {"cuCtxWaitEvent", &cu.CtxWaitEvent}, {0}};
    gb_library_load(paths, recent);
    return GB_OK;
}

static gb_status start_driver(void) {
    if (load_driver())
        return gb_failure();
    int error = cu.Init(0);
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (error == ERROR_NO_DEVICE && visible)
        return gb_fail(GB_UNSUPPORTED, "CUDA_VISIBLE_DEVICES=\"%s\" leaves no GPU", visible);
    return gb_cuda_check(error, "cuInit");
}

gb_status gb_cuda_load_compiler(void) {
    int version = 0;
    if (load_driver() || GB_CU(DriverGetVersion, &version))
        return gb_failure();
    return gb_nvrtc_load(version / 1000);
}

gb_status gb_cuda_load_with_compiler(void) {
    return start_driver() ? gb_failure() : gb_cuda_load_compiler();
}

gb_status gb_cuda_check(int error, const char *call) {
    if (error == 0)
        return GB_OK;
    const char *name = NULL, *text = NULL;
    cu.GetErrorName(error, &name);
    cu.GetErrorString(error, &text);
    bool is_too_much = error == ERROR_OUT_OF_MEMORY || error == ERROR_LAUNCH_OUT_OF_RESOURCES;
    return gb_fail(is_too_much ? GB_UNSUPPORTED : GB_FAILED, "%s failed with %s (%d): %s", call,
                   name ? name : "a CUDA error", error, text ? text : "no description");
}

static int attribute(int device, int which) {
    int value = 0;
    cu.DeviceGetAttribute(&value, which, device);
    return value;
}

static gb_status identify(int ordinal, int *device, gb_device_info *info) {
    unsigned char uuid[16];
    if (GB_CU(DeviceGet, device, ordinal) || GB_CU(DeviceGetUuid, uuid, *device))
        return gb_failure();
    gb_uuid_text(uuid, info->uuid, sizeof info->uuid);
    return GB_OK;
}

static gb_status describe(int ordinal, gb_device_info *info) {
    int device = 0, version = 0;
    size_t memory = 0;
    if (identify(ordinal, &device, info) || GB_CU(DeviceTotalMem, &memory, device) ||
        GB_CU(DriverGetVersion, &version))
        return gb_failure();
    gb_copy_text(info->vendor, sizeof info->vendor, "NVIDIA");
    info->has_f64 = info->has_atomics64 = info->keeps_subnormals = true;
    info->compute_units = attribute(device, MULTIPROCESSOR_COUNT);
    info->max_group_size = attribute(device, MAX_THREADS_PER_BLOCK);
    info->compute_capability = 10 * attribute(device, COMPUTE_CAPABILITY_MAJOR) +
                               attribute(device, COMPUTE_CAPABILITY_MINOR);
    info->memory_bytes = info->max_allocation_bytes = memory;
    info->local_memory_bytes = attribute(device, MAX_SHARED_MEMORY_PER_BLOCK);
    info->most_local_bytes = attribute(device, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    info->cache_bytes = attribute(device, L2_CACHE_SIZE);
    gb_append_text(info->driver, sizeof info->driver, "%s, CUDA %d.%d", gb_nvidia_driver().text,
                   version / 1000, version % 1000 / 10);
    int target = info->compute_capability;
    bool has_target = !gb_nvrtc_target(info->compute_capability, &target);
    gb_append_text(info->compiler, sizeof info->compiler, "NVRTC %s%s sm_%d",
                   gb_nvrtc_version().text, has_target ? " for" : ", which lacks", target);
    return GB_CU(DeviceGetName, info->name, sizeof info->name, device);
}

gb_status gb_cuda_list(GArray *devices) {
    int count = 0;
    if (gb_cuda_load_with_compiler() || GB_CU(DeviceGetCount, &count))
        return gb_failure();
    for (int i = 0; i < count; i++)
        if (describe(i, gb_append(devices, NULL)))
            return gb_failure();
    return count ? GB_OK : gb_fail(GB_UNSUPPORTED, "the NVIDIA driver has no device");
}

gb_status gb_cuda_find(const char *uuid, int *device) {
    int count = 0;
    if (GB_CU(DeviceGetCount, &count))
        return gb_failure();
    gb_device_info info;
    for (int i = 0; i < count; i++)
        if (!identify(i, device, &info) && strcmp(info.uuid, uuid) == 0)
            return GB_OK;
    return gb_fail(GB_FAILED, "the GPU %s has gone", uuid);
}

uint64_t gb_cuda_cache_bytes(const char *uuid, uint64_t otherwise) {
    int device = 0;
    return start_driver() || gb_cuda_find(uuid, &device)
               ? otherwise
               : (uint64_t)attribute(device, L2_CACHE_SIZE);
}
