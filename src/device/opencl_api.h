/* The OpenCL 1.2 calls that gpubench uses, from whichever ICD loader the machine has. */
#ifndef GB_DEVICE_OPENCL_API_H
#define GB_DEVICE_OPENCL_API_H

#include <stddef.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <gpubench/device_info.h>
#include <gpubench/status.h>

#include "base/alloc.h"

// clang-format off
#define GB_OPENCL_FUNCTIONS(X) \
    X(GetPlatformIDs) X(GetPlatformInfo) X(GetDeviceIDs) \
    X(GetDeviceInfo) X(CreateContext) X(ReleaseContext) \
    X(CreateCommandQueue) X(ReleaseCommandQueue) X(CreateBuffer) \
    X(ReleaseMemObject) X(EnqueueMapBuffer) X(EnqueueUnmapMemObject) \
    X(CreateProgramWithSource) X(BuildProgram) X(GetProgramBuildInfo) \
    X(ReleaseProgram) X(CreateKernel) X(ReleaseKernel) \
    X(SetKernelArg) X(EnqueueNDRangeKernel) X(EnqueueWriteBuffer) \
    X(EnqueueReadBuffer) X(EnqueueFillBuffer) X(EnqueueBarrierWithWaitList) \
    X(CreateUserEvent) X(SetUserEventStatus) X(WaitForEvents) \
    X(GetEventProfilingInfo) X(ReleaseEvent) X(Flush) \
    X(Finish) X(GetKernelWorkGroupInfo) X(CreateSubBuffer) \
    X(GetKernelArgInfo)
// clang-format on

#define GB_OPENCL_MEMBER(name) __typeof__ (&cl##name)(name);

typedef struct {
    GB_OPENCL_FUNCTIONS(GB_OPENCL_MEMBER)
} gb_opencl_api;

extern gb_opencl_api cl;

/* Names the call and its error. Passing a limit of the device is GB_UNSUPPORTED. */
gb_status gb_opencl_check(cl_int error, const char *call);

/* Loads the library, and appends a gb_device_info for every platform's devices. */
gb_status gb_opencl_list(GArray *devices);

/* Only AMD's drivers say. */
uint64_t gb_opencl_free_memory(cl_device_id device, uint64_t otherwise);

/* The device that was listed at that index, if it is still the same and can run our programs. */
gb_status gb_opencl_find(int index, const gb_device_info *listed, cl_device_id *device);

/* Whether f32 division and square roots can be correctly rounded, which is optional. */
bool gb_opencl_rounds_division(cl_device_id device);

/* The drivers that are registered with the OpenCL loader, which passes over a broken one in
 * silence. */

/* Counts them. Unless `faults` is NULL, it also appends why any of them does not load. */
size_t gb_registered_drivers(char *faults, size_t size);

#endif
