#include "device/opencl_api.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/host.h"
#include "base/numbers.h"
#include "base/text.h"
#include "device/cuda_api.h"
#include "device/libraries.h"

static void try_library(const char *library, const char *source, char *faults, size_t size) {
    /* It stays loaded, as those of the loader do: drivers do not survive being unloaded. */
    if (faults && !dlopen(library, RTLD_LAZY | RTLD_LOCAL))
        gb_append_text(faults, size, "%sthe OpenCL driver in %s fails to load: %s",
                       *faults ? "; " : "", source, dlerror());
}

/* Counts the drivers that are registered with the loader, which passes over a broken one in
 * silence. Unless `faults` is NULL, it also appends why any of them does not load. */
static size_t registered_drivers(char *faults, size_t size) {
    const char *folder = gb_variable_or("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
    /* A folder, one such file, or a library. */
    const char *chosen = gb_variable_or("OCL_ICD_VENDORS", folder),
               *extension = strrchr(chosen, '.');
    bool is_file = extension && strcmp(extension, ".icd") == 0;
    if (!is_file && gb_is_regular_file(chosen)) {
        try_library(chosen, "OCL_ICD_VENDORS", faults, size);
        return 1;
    }
    g_autofree char *pattern = !is_file ? g_strdup_printf("%s/*.icd", chosen)
                               : gb_is_regular_file(chosen)
                                   ? g_strdup_printf("%s", chosen)
                                   : g_strdup_printf("%s/%s", folder, chosen);
    glob_t files = {0};
    glob(pattern, 0, NULL, &files);
    size_t count = files.gl_pathc;
    for (size_t i = 0; i < count; i++) {
        char library[PATH_MAX] = "";
        gb_read_field(files.gl_pathv[i], "", library, sizeof library);
        try_library(library, files.gl_pathv[i], faults, size);
    }
    globfree(&files);
    return count;
}

/* ---- The loader ---- */

gb_opencl_api cl;

enum { MOST_PLATFORMS = 32, MOST_DEVICES = 64, DEVICE_UUID_KHR = 0x106A };
enum { AMD_VENDOR_ID = 0x1002, FREE_MEMORY_AMD = 0x4039, LARGEST_AMD_CACHE = 256 << 20 };
enum { CAPABILITY_MAJOR_NV = 0x4000, CAPABILITY_MINOR_NV = 0x4001 };

#define NAMED(error) [-(error)] = #error

gb_status gb_opencl_check(cl_int error, const char *call) {
    static const char *const names[] = {
        NAMED(CL_DEVICE_NOT_FOUND),
        NAMED(CL_DEVICE_NOT_AVAILABLE),
        NAMED(CL_COMPILER_NOT_AVAILABLE),
        NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
        NAMED(CL_OUT_OF_RESOURCES),
        NAMED(CL_OUT_OF_HOST_MEMORY),
        NAMED(CL_PROFILING_INFO_NOT_AVAILABLE),
        NAMED(CL_BUILD_PROGRAM_FAILURE),
        NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
        NAMED(CL_INVALID_VALUE),
        NAMED(CL_MAP_FAILURE),
        NAMED(CL_INVALID_DEVICE),
        NAMED(CL_INVALID_COMMAND_QUEUE),
        NAMED(CL_INVALID_MEM_OBJECT),
        NAMED(CL_INVALID_BUILD_OPTIONS),
        NAMED(CL_INVALID_KERNEL_NAME),
        NAMED(CL_INVALID_ARG_INDEX),
        NAMED(CL_INVALID_ARG_VALUE),
        NAMED(CL_INVALID_ARG_SIZE),
        NAMED(CL_INVALID_KERNEL_ARGS),
        NAMED(CL_INVALID_WORK_GROUP_SIZE),
        NAMED(CL_INVALID_WORK_ITEM_SIZE),
        NAMED(CL_INVALID_OPERATION),
        NAMED(CL_INVALID_BUFFER_SIZE),
        NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
    };
    if (error == CL_SUCCESS)
        return GB_OK;
    bool named = error < 0 && -error < (int)(sizeof names / sizeof *names) && names[-error];
    /* Not CL_OUT_OF_RESOURCES, which is also how NVIDIA's driver reports a stray access. */
    bool is_too_much = error == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                       error == CL_OUT_OF_HOST_MEMORY || error == CL_INVALID_BUFFER_SIZE ||
                       error == CL_INVALID_GLOBAL_WORK_SIZE;
    return gb_fail(is_too_much ? GB_UNSUPPORTED : GB_FAILED, "%s failed with %s (%d)", call,
                   named ? names[-error] : "an OpenCL error", error);
}

#define SYMBOL(name) {"cl" #name, &cl.name},

static gb_status list_ids(GArray *ids) {
    static const char *const paths[] = {"libOpenCL.so.1", NULL};
    static const gb_symbol symbols[] = {GB_OPENCL_FUNCTIONS(SYMBOL){0}};
    if (gb_library_load(paths, symbols))
        return gb_fail(GB_UNSUPPORTED, "no OpenCL loader (Debian's ocl-icd-libopencl1): %s",
                       gb_error_message());
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    if (cl.GetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) || platform_count == 0)
        return gb_fail(GB_UNSUPPORTED, "no OpenCL driver %s",
                       registered_drivers(NULL, 0)
                           ? "has started"
                           : "is installed (Debian's pocl-opencl-icd is one for the CPU)");
    for (cl_uint p = 0; p < platform_count && p < MOST_PLATFORMS; p++) {
        cl_device_id devices[MOST_DEVICES];
        cl_uint count = 0;
        if (cl.GetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &count))
            continue;
        for (cl_uint d = 0; d < count && d < MOST_DEVICES; d++)
            gb_append(ids, &devices[d]);
    }
    return ids->len ? GB_OK : gb_fail(GB_UNSUPPORTED, "no OpenCL driver has a device");
}

/* A query that the driver refuses reads as empty or zero: the capability is then missing. */
static char *device_text(cl_device_id device, cl_device_info what) {
    size_t size = 0;
    cl.GetDeviceInfo(device, what, 0, NULL, &size);
    char *text = gb_new(size + 1, 1);
    cl.GetDeviceInfo(device, what, size, text, NULL);
    return text;
}

static void append_device_text(cl_device_id device, cl_device_info what, char *text, size_t size) {
    g_autofree char *answer = device_text(device, what);
    gb_append_text(text, size, "%s%s", *text ? ", " : "", answer);
}

/* Narrower answers land in the low bytes, since every supported host is little-endian. */
static uint64_t device_number(cl_device_id device, cl_device_info what) {
    uint64_t number = 0;
    cl.GetDeviceInfo(device, what, sizeof number, &number, NULL);
    return number;
}

static bool has_extension(cl_device_id device, const char *name) {
    g_autofree char *extensions = device_text(device, CL_DEVICE_EXTENSIONS);
    return strstr(extensions, name);
}

static void identify(cl_device_id device, gb_device_info *info) {
    append_device_text(device, CL_DEVICE_NAME, info->name, sizeof info->name);
    unsigned char uuid[16];
    if (has_extension(device, "cl_khr_device_uuid") &&
        cl.GetDeviceInfo(device, DEVICE_UUID_KHR, sizeof uuid, uuid, NULL) == CL_SUCCESS)
        gb_uuid_text(uuid, info->uuid, sizeof info->uuid);
}

/* Most grids have one dimension, whose own limit may be the lower. */
static int largest_group(cl_device_id device) {
    size_t sides[16] = {0}, size = device_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    cl.GetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sides, sides, NULL);
    return (int)(sides[0] < size ? sides[0] : size);
}

static void describe(cl_device_id device, gb_device_info *info) {
    identify(device, info);
    append_device_text(device, CL_DEVICE_VENDOR, info->vendor, sizeof info->vendor);
    append_device_text(device, CL_DRIVER_VERSION, info->driver, sizeof info->driver);
    append_device_text(device, CL_DEVICE_VERSION, info->driver, sizeof info->driver);
    append_device_text(device, CL_DEVICE_OPENCL_C_VERSION, info->compiler, sizeof info->compiler);
    cl_platform_id platform = NULL;
    cl.GetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    cl.GetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof info->platform, info->platform, NULL);
    if (strcmp(info->platform, "Portable Computing Language") == 0)
        gb_copy_text(info->platform, sizeof info->platform, "PoCL");

    info->has_atomics64 = has_extension(device, "cl_khr_int64_base_atomics");
    if (has_extension(device, "cl_nv_device_attribute_query"))
        info->compute_capability = (int)(10 * device_number(device, CAPABILITY_MAJOR_NV) +
                                         device_number(device, CAPABILITY_MINOR_NV));
    /* A simulator claims every type, and should get the GPU's kernels. */
    cl_device_type type = device_number(device, CL_DEVICE_TYPE);
    info->is_cpu = (type & CL_DEVICE_TYPE_CPU) && !(type & CL_DEVICE_TYPE_GPU);
    info->has_f64 = device_number(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
    info->keeps_subnormals = device_number(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM;
    info->compute_units = (int)device_number(device, CL_DEVICE_MAX_COMPUTE_UNITS);
    info->max_group_size = largest_group(device);
    info->memory_bytes = device_number(device, CL_DEVICE_GLOBAL_MEM_SIZE);
    info->max_allocation_bytes = device_number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    info->local_memory_bytes = device_number(device, CL_DEVICE_LOCAL_MEM_SIZE);
    info->most_local_bytes = info->local_memory_bytes;
    info->cache_bytes = device_number(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
    /* NVIDIA's driver reports its first-level caches there; CUDA knows the last level. */
    if (strstr(info->vendor, "NVIDIA"))
        info->cache_bytes = gb_cuda_cache_bytes(info->uuid, info->cache_bytes);
    /* So do AMD's, and nothing tells the last. None is larger than this. */
    if (!info->is_cpu && device_number(device, CL_DEVICE_VENDOR_ID) == AMD_VENDOR_ID)
        info->cache_bytes = gb_min(LARGEST_AMD_CACHE, (int64_t)info->memory_bytes / 16);
}

gb_status gb_opencl_list(GArray *devices) {
    g_autoptr(GArray) ids = GB_ARRAY_OF(cl_device_id);
    gb_status status = list_ids(ids);
    char faults[1024] = "";
    if (cl.GetPlatformIDs)
        registered_drivers(faults, sizeof faults);
    if (*faults && status)
        gb_fail(status, "%s; %s", gb_error_message(), faults);
    else if (*faults)
        fprintf(stderr, "gpubench: %s\n", faults);
    for (size_t i = 0; i < ids->len; i++)
        describe(g_array_index(ids, cl_device_id, i), gb_append(devices, NULL));
    return status;
}

/* Both of a device's versions read "OpenCL [C ]MAJOR.MINOR ...". */
static bool is_from_1_2(cl_device_id device, cl_device_info which) {
    g_autofree char *text = device_text(device, which);
    return strcmp(text + strcspn(text, "0123456789"), "1.2") >= 0;
}

/* The loader would call through a null pointer for what an older driver lacks. */
static const char *what_is_missing(cl_device_id device) {
    if (!is_from_1_2(device, CL_DEVICE_VERSION) || !is_from_1_2(device, CL_DEVICE_OPENCL_C_VERSION))
        return "OpenCL 1.2";
    if (!device_number(device, CL_DEVICE_COMPILER_AVAILABLE))
        return "a compiler";
    return device_number(device, CL_DEVICE_ENDIAN_LITTLE) ? NULL : "little-endian memory";
}

gb_status gb_opencl_find(int index, const gb_device_info *listed, cl_device_id *device) {
    g_autoptr(GArray) ids = GB_ARRAY_OF(cl_device_id);
    gb_device_info found = {0};
    bool exists = !list_ids(ids) && ids->data && (size_t)index < ids->len;
    if (exists) {
        *device = g_array_index(ids, cl_device_id, index);
        identify(*device, &found);
    }
    /* A driver that fails to start this time moves the later ones up. */
    if (!exists || strcmp(found.name, listed->name) != 0 || strcmp(found.uuid, listed->uuid) != 0)
        return gb_fail(GB_FAILED, "%s (%s) has gone", listed->id, listed->name);
    const char *missing = what_is_missing(*device);
    return missing ? gb_fail(GB_UNSUPPORTED, "needs %s, which %s lacks", missing, listed->id)
                   : GB_OK;
}

uint64_t gb_opencl_free_memory(cl_device_id device, uint64_t otherwise) {
    size_t kibibytes[2] = {0}; /* in all, and in one block */
    bool is_known = has_extension(device, "cl_amd_device_attribute_query") &&
                    !cl.GetDeviceInfo(device, FREE_MEMORY_AMD, sizeof kibibytes, kibibytes, NULL);
    return is_known ? (uint64_t)kibibytes[0] << 10 : otherwise;
}

bool gb_opencl_rounds_division(cl_device_id device) {
    return device_number(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
}
