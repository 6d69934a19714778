/* An OpenCL loader with one device, which is CUDA's GPU B. FAKE_FLAW names what is wrong with it.
 */
#include <unistd.h>

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include "fakes/fake.h"

static bool has_flaw(const char *name) {
    const char *flaw = getenv("FAKE_FLAW");
    return flaw && strcmp(flaw, name) == 0;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the header is Khronos's.
cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    (void)room;
    *platforms = NULL;
    *count = !has_flaw("no platform");
    return *count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id *devices, cl_uint *count) {
    (void)platform, (void)type, (void)room;
    *devices = NULL;
    *count = 1;
    return has_flaw("no device") ? CL_DEVICE_NOT_FOUND : CL_SUCCESS;
}

static const char *text_about(cl_device_info what) {
    static char name[32];
    snprintf(name, sizeof name, "Fake %d", has_flaw("another each time") ? (int)getpid() : 0);
    switch (what) {
    case CL_DEVICE_NAME:
        return name;
    case CL_DEVICE_VENDOR:
        return has_flaw("AMD") ? "AMD" : "NVIDIA";
    case CL_DEVICE_VERSION:
        return has_flaw("old") ? "OpenCL 1.1 Fake" : "OpenCL 3.0 Fake";
    case CL_DEVICE_OPENCL_C_VERSION:
        return "OpenCL C 1.2";
    case CL_DEVICE_EXTENSIONS:
        return has_flaw("no atomics") ? "" : "cl_khr_int64_base_atomics cl_khr_device_uuid";
    default:
        return NULL;
    }
}

static cl_ulong number_about(cl_device_info what) {
    switch (what) {
    case CL_DEVICE_VENDOR_ID:
        return has_flaw("AMD") ? 0x1002 : 0x10de;
    case CL_DEVICE_DOUBLE_FP_CONFIG:
        return has_flaw("no doubles") ? 0 : CL_FP_FMA;
    case CL_DEVICE_SINGLE_FP_CONFIG:
        return (has_flaw("no subnormals") ? 0 : CL_FP_DENORM) |
               (has_flaw("rough division") ? 0 : CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
    case CL_DEVICE_COMPILER_AVAILABLE:
        return !has_flaw("no compiler");
    case CL_DEVICE_ENDIAN_LITTLE:
        return !has_flaw("big-endian");
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return has_flaw("short rows") ? 2 : 1024;
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return 1024;
    case CL_DEVICE_TYPE:
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return CL_DEVICE_TYPE_GPU;
    default:
        return 1 << 30;
    }
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void *answer,
                       size_t *needed) {
    (void)device;
    const char *text = text_about(what);
    cl_ulong number = number_about(what);
    size_t size = text ? strlen(text) + 1 : sizeof number;
    if (needed)
        *needed = size;
    if (what == CL_DEVICE_UUID_KHR)
        memset(answer, 0xbb, room);
    else if (answer)
        memcpy(answer, text ? (const void *)text : &number, size < room ? size : room);
    return CL_SUCCESS;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *context) {
    (void)program, (void)count, (void)devices, (void)notify, (void)context;
    fake_note("compile", options);
    return fake_outcome("clBuildProgram");
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info what, size_t room, void *answer,
                                size_t *needed) {
    (void)kernel, (void)device, (void)what, (void)room;
    if (needed)
        *needed = sizeof(size_t);
    *(size_t *)answer = has_flaw("few registers") ? 8 : 1024;
    return CL_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
