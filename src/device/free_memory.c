/* How much of a device's memory is free. Each maker has its own way to ask. */
#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "base/numbers.h"
#include "device/cuda_api.h"
#include "device/opencl_api.h"
#include "device/sensors.h"
#include "device/state.h"

static uint64_t ask_driver(const gb_device_info *info) {
    if (strcmp(info->backend, "cuda") == 0) {
        size_t left = 0, total = 0;
        return cu.MemGetInfo(&left, &total) ? info->memory_bytes : left;
    }
    cl_device_id device = NULL;
    if (gb_opencl_find((int)strtol(strchr(info->id, ':') + 1, NULL, 10), info, &device))
        return info->memory_bytes;
    return strstr(info->vendor, "NVIDIA") ? gb_nvidia_free_memory(info->uuid, info->memory_bytes)
                                          : gb_opencl_free_memory(device, info->memory_bytes);
}

uint64_t gb_free_memory(const gb_device *device) {
    const gb_device_info *info = &device->info;
    /* A GPU also needs room for the buffer that flushes its cache. */
    int64_t left = info->is_cpu ? (int64_t)gb_host_free_memory()
                                : (int64_t)ask_driver(info) - 2 * (int64_t)info->cache_bytes;
    return gb_clamp(left, 0, (int64_t)info->memory_bytes);
}
