/* Loading the CUDA driver and asking what its devices can do. */
#include "device/cuda_api.h"

#include <string.h>

#include <gpubench/device_info.h>

#include "base/text.h"
#include "device/libraries.h"
#include "device/nvrtc.h"
#include "device/sensors.h"

gb_cuda_api cu;

enum { ERROR_OUT_OF_MEMORY = 2 };

enum {
    MAX_THREADS_PER_BLOCK = 1,
    MAX_SHARED_MEMORY_PER_BLOCK = 8,
    MULTIPROCESSOR_COUNT = 16,
    L2_CACHE_SIZE = 38,
    COMPUTE_CAPABILITY_MAJOR = 75,
    COMPUTE_CAPABILITY_MINOR = 76,
};

#define V1(name)                                                                                   \
    { "cu" #name, &cu.name }
#define V2(name)                                                                                   \
    { "cu" #name "_v2", &cu.name }

gb_status gb_cuda_load(void) {
    static const char *const paths[] = {"libcuda.so.1", NULL};
    static const gb_symbol symbols[] = {
        V1(Init),
        V1(DriverGetVersion),
        V1(GetErrorName),
        V1(GetErrorString),
        V1(DeviceGetCount),
        V1(DeviceGet),
        V1(DeviceGetName),
        V2(DeviceGetUuid),
        V2(DeviceTotalMem),
        V1(DeviceGetAttribute),
        V1(DevicePrimaryCtxRetain),
        V2(DevicePrimaryCtxRelease),
        V1(CtxSetCurrent),
        V1(CtxSynchronize),
        V2(MemAlloc),
        V2(MemFree),
        V1(MemHostAlloc),
        V1(MemFreeHost),
        V2(MemcpyHtoDAsync),
        V2(MemcpyDtoHAsync),
        V1(MemsetD8Async),
        V1(ModuleLoadData),
        V1(ModuleUnload),
        V1(ModuleGetFunction),
        V1(LaunchKernel),
        V1(StreamCreate),
        V2(StreamDestroy),
        V1(StreamWaitEvent),
        V1(EventCreate),
        V2(EventDestroy),
        V1(EventRecord),
        V1(EventSynchronize),
        V1(EventElapsedTime),
        V1(EventQuery),
        V2(StreamBeginCapture),
        V1(StreamEndCapture),
        V1(GraphInstantiateWithFlags),
        V1(GraphUpload),
        V1(GraphLaunch),
        V1(GraphDestroy),
        V1(GraphExecDestroy),
        {0},
    };
    if (gb_library_load(paths, symbols))
        return gb_fail(GB_UNSUPPORTED, "no NVIDIA driver: %s", gb_error_message());
    static const gb_symbol recent[] = {V1(CtxRecordEvent), V1(CtxWaitEvent), {0}};
    gb_library_load(paths, recent);
    return gb_cuda_check(cu.Init(0), "cuInit");
}

gb_status gb_cuda_check(int error, const char *call) {
    if (error == 0)
        return GB_OK;
    const char *name = NULL, *text = NULL;
    cu.GetErrorName(error, &name);
    cu.GetErrorString(error, &text);
    return gb_fail(error == ERROR_OUT_OF_MEMORY ? GB_UNSUPPORTED : GB_FAILED,
                   "%s failed with %s (%d): %s", call, name ? name : "a CUDA error", error,
                   text ? text : "no description");
}

static int attribute(int device, int which) {
    int value = 0;
    cu.DeviceGetAttribute(&value, which, device);
    return value;
}

static gb_status describe(int ordinal, gb_device_info *info) {
    int device = 0, version = 0;
    size_t memory = 0;
    unsigned char uuid[16];
    if (gb_cuda_check(cu.DeviceGet(&device, ordinal), "cuDeviceGet") ||
        gb_cuda_check(cu.DeviceTotalMem(&memory, device), "cuDeviceTotalMem") ||
        gb_cuda_check(cu.DeviceGetUuid(uuid, device), "cuDeviceGetUuid") ||
        gb_cuda_check(cu.DriverGetVersion(&version), "cuDriverGetVersion"))
        return gb_failure();
    *info = (gb_device_info){
        .vendor = "NVIDIA",
        .has_f64 = true,
        .has_atomics64 = true,
        .keeps_subnormals = true,
        .compute_units = attribute(device, MULTIPROCESSOR_COUNT),
        .max_group_size = attribute(device, MAX_THREADS_PER_BLOCK),
        .compute_capability = 10 * attribute(device, COMPUTE_CAPABILITY_MAJOR) +
                              attribute(device, COMPUTE_CAPABILITY_MINOR),
        .memory_bytes = memory,
        .max_allocation_bytes = memory,
        .local_memory_bytes = attribute(device, MAX_SHARED_MEMORY_PER_BLOCK),
        .cache_bytes = attribute(device, L2_CACHE_SIZE),
    };
    gb_uuid_text(uuid, info->uuid, sizeof info->uuid);
    gb_append_text(info->driver, sizeof info->driver, "%s, CUDA %d.%d", gb_nvidia_driver().text,
                   version / 1000, version % 1000 / 10);
    gb_append_text(info->compiler, sizeof info->compiler, "NVRTC %s for sm_%d",
                   gb_nvrtc_version().text, info->compute_capability);
    return gb_cuda_check(cu.DeviceGetName(info->name, sizeof info->name, device),
                         "cuDeviceGetName");
}

gb_status gb_cuda_list(gb_list *devices) {
    int count = 0;
    if (gb_cuda_load() || gb_cuda_check(cu.DeviceGetCount(&count), "cuDeviceGetCount") ||
        gb_nvrtc_load())
        return gb_failure();
    for (int i = 0; i < count; i++)
        if (describe(i, gb_list_add(devices, NULL)))
            return gb_failure();
    return count ? GB_OK : gb_fail(GB_UNSUPPORTED, "the NVIDIA driver has no device");
}

uint64_t gb_cuda_cache_bytes(const char *uuid, uint64_t otherwise) {
    int count = 0;
    if (gb_cuda_load() || cu.DeviceGetCount(&count))
        return otherwise;
    for (int i = 0, device = 0; i < count; i++) {
        unsigned char bytes[16];
        char text[48];
        if (cu.DeviceGet(&device, i) || cu.DeviceGetUuid(bytes, device))
            continue;
        gb_uuid_text(bytes, text, sizeof text);
        if (strcmp(text, uuid) == 0)
            return attribute(device, L2_CACHE_SIZE);
    }
    return otherwise;
}
