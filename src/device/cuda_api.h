/* The calls of the CUDA driver API that gpubench uses. They are declared here, so that a program
 * built without the toolkit still runs CUDA wherever a driver and NVRTC are installed. Handles and
 * device addresses are pointer-sized, and every call returns 0 or an error. */
#ifndef GB_DEVICE_CUDA_API_H
#define GB_DEVICE_CUDA_API_H

#include <stddef.h>
#include <stdint.h>

#include <gpubench/status.h>

#include "base/alloc.h"

/* A stream's access policy window, in the 64 bytes of any attribute. */
typedef struct {
    void *address;
    size_t bytes;
    float hit_ratio;
    int on_hit, on_miss;
    char rest[36];
} gb_cuda_window;

/* Each with the version that ends its symbol, and its parameters. */
// clang-format off
#define GB_CUDA_FUNCTIONS(X) \
    X(Init, "", unsigned flags) \
    X(DriverGetVersion, "", int *version) \
    X(GetErrorName, "", int error, const char **name) \
    X(GetErrorString, "", int error, const char **text) \
    X(DeviceGetCount, "", int *count) \
    X(DeviceGet, "", int *device, int ordinal) \
    X(DeviceGetName, "", char *name, int size, int device) \
    X(DeviceGetUuid, "_v2", unsigned char uuid[16], int device) \
    X(DeviceTotalMem, "_v2", size_t *bytes, int device) \
    X(DeviceGetAttribute, "", int *value, int attribute, int device) \
    X(DevicePrimaryCtxRetain, "", void **context, int device) \
    X(DevicePrimaryCtxRelease, "_v2", int device) \
    X(CtxSetCurrent, "", void *context) \
    X(CtxSynchronize, "", void) \
    X(MemGetInfo, "_v2", size_t *free_bytes, size_t *total_bytes) \
    X(MemAlloc, "_v2", void **address, size_t bytes) \
    X(MemFree, "_v2", void *address) \
    X(MemHostAlloc, "", void **host, size_t bytes, unsigned flags) \
    X(MemFreeHost, "", void *host) \
    X(MemcpyHtoDAsync, "_v2", void *address, const void *host, size_t bytes, void *stream) \
    X(MemcpyDtoHAsync, "_v2", void *host, void *address, size_t bytes, void *stream) \
    X(MemcpyAsync, "", void *to, void *from, size_t bytes, void *stream) \
    X(MemsetD8Async, "", void *address, unsigned char byte, size_t bytes, void *stream) \
    X(ModuleLoadData, "", void **module, const void *image) \
    X(ModuleUnload, "", void *module) \
    X(ModuleGetFunction, "", void **function, void *module, const char *name) \
    X(FuncGetAttribute, "", int *value, int attribute, void *function) \
    X(FuncSetAttribute, "", void *function, int attribute, int value) \
    X(LaunchKernel, "", void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, \
      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes, \
      void *stream, void **args, void **extra) \
    X(StreamCreate, "", void **stream, unsigned flags) \
    X(StreamDestroy, "_v2", void *stream) \
    X(StreamWaitEvent, "", void *stream, void *event, unsigned flags) \
    X(EventCreate, "", void **event, unsigned flags) \
    X(EventDestroy, "_v2", void *event) \
    X(EventRecord, "", void *event, void *stream) \
    X(EventSynchronize, "", void *event) \
    X(EventElapsedTime, "", float *milliseconds, void *start, void *end) \
    X(StreamBeginCapture, "_v2", void *stream, int mode) \
    X(StreamEndCapture, "", void *stream, void **graph) \
    X(GraphInstantiateWithFlags, "", void **executable, void *graph, unsigned long long flags) \
    X(GraphUpload, "", void *executable, void *stream) \
    X(GraphLaunch, "", void *executable, void *stream) \
    X(GraphDestroy, "", void *graph) \
    X(GraphExecDestroy, "", void *executable) \
    X(EventQuery, "", void *event) \
    X(CtxGetLimit, "", size_t *value, int limit) \
    X(CtxResetPersistingL2Cache, "", void) \
    X(StreamGetAttribute, "", void *stream, int attribute, gb_cuda_window *value)
// clang-format on

#define GB_CUDA_MEMBER(name, version, ...) int (*(name))(__VA_ARGS__);

typedef struct {
    GB_CUDA_FUNCTIONS(GB_CUDA_MEMBER)
    /* NULL before CUDA 12.5. */
    int (*CtxRecordEvent)(void *context, void *event);
    int (*CtxWaitEvent)(void *context, void *event);
} gb_cuda_api;

extern gb_cuda_api cu;

enum { GB_CUDA_STREAM_NON_BLOCKING = 1, GB_CUDA_EVENT_UNTIMED = 2, GB_CUDA_INVALID_VALUE = 1 };
enum { GB_CUDA_STATIC_SHARED_BYTES = 1, GB_CUDA_MOST_DYNAMIC_SHARED_BYTES = 8 };
enum { GB_CUDA_CAPTURE_THREAD_LOCAL = 1, GB_CUDA_CAPTURE_RELAXED, GB_CUDA_CAPTURE_UNJOINED = 904 };
enum { GB_CUDA_ACCESS_POLICY_WINDOW = 1, GB_CUDA_PERSISTING = 2, GB_CUDA_PERSISTING_L2_SIZE = 6 };

/* Loads and initialises the driver, and an NVRTC whose code it can run. */
gb_status gb_cuda_load_with_compiler(void);
gb_status gb_cuda_load_compiler(void); /* that same NVRTC, and no GPU is touched */

/* Names the call and its error. Running out of memory or registers is GB_UNSUPPORTED. */
gb_status gb_cuda_check(int error, const char *call);
#define GB_CU(name, ...) gb_cuda_check(cu.name(__VA_ARGS__), "cu" #name)

#define GB_CUDA_DEFAULT_STREAM NULL

/* By its UUID, since CUDA, NVML and OpenCL each number GPUs in their own way. */
gb_status gb_cuda_find(const char *uuid, int *device);

/* The last-level cache of the GPU with that UUID, or otherwise if CUDA does not know it. */
uint64_t gb_cuda_cache_bytes(const char *uuid, uint64_t otherwise);

/* Appends a gb_device_info for each GPU. */
gb_status gb_cuda_list(GArray *devices);

#endif
