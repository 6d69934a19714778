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
#define GB_CL(name, ...) gb_opencl_check(cl.name(__VA_ARGS__), "cl" #name)

/* Loads the library, and appends a gb_device_info for every platform's devices. */
gb_status gb_opencl_list(GArray *devices);

/* Only AMD's drivers say. */
uint64_t gb_opencl_free_memory(cl_device_id device, uint64_t otherwise);

/* The device that was listed at that index, if it is still the same and can run our programs. */
gb_status gb_opencl_find(int index, const gb_device_info *listed, cl_device_id *device);

/* Whether f32 division and square roots can be correctly rounded, which is optional. */
bool gb_opencl_rounds_division(cl_device_id device);

/* ---- driver_cache.c ----
 * OpenCL drivers cache compiled programs themselves, but by keys that miss a rebuilt driver, and
 * PoCL aborts on a damaged file. So they get a folder for each stack digest, whose files we seal.
 * Keeping binaries ourselves would make PoCL compile twice. */

/* Drivers read this once, as they load. Fails if the folder cannot be written. */
gb_status gb_choose_driver_cache(const char *name);

/* A process holds the folder while its driver may write there. Leaving takes the descriptor that
 * entering gave, and puts a digest beside each file that PoCL wrote meanwhile. An older one that
 * has none may be damaged, and gets none. */
int gb_enter_driver_cache(const char *name);
void gb_leave_driver_cache(const char *name, int descriptor);

/* Removes the files that do not match their digests, so that the driver makes them again. If nobody
 * holds the folder, so go those with none, which a crash or a power cut left. */
void gb_mend_driver_cache(const char *name);

#endif
