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

typedef struct {
    int (*Init)(unsigned flags);
    int (*DriverGetVersion)(int *version);
    int (*GetErrorName)(int error, const char **name);
    int (*GetErrorString)(int error, const char **text);
    int (*DeviceGetCount)(int *count);
    int (*DeviceGet)(int *device, int ordinal);
    int (*DeviceGetName)(char *name, int size, int device);
    int (*DeviceGetUuid)(unsigned char uuid[16], int device);
    int (*DeviceTotalMem)(size_t *bytes, int device);
    int (*DeviceGetAttribute)(int *value, int attribute, int device);
    int (*DevicePrimaryCtxRetain)(void **context, int device);
    int (*DevicePrimaryCtxRelease)(int device);
    int (*CtxSetCurrent)(void *context);
    int (*CtxSynchronize)(void);
    int (*MemGetInfo)(size_t *free_bytes, size_t *total_bytes);
    int (*MemAlloc)(void **address, size_t bytes);
    int (*MemFree)(void *address);
    int (*MemHostAlloc)(void **host, size_t bytes, unsigned flags);
    int (*MemFreeHost)(void *host);
    int (*MemcpyHtoDAsync)(void *address, const void *host, size_t bytes, void *stream);
    int (*MemcpyDtoHAsync)(void *host, void *address, size_t bytes, void *stream);
    int (*MemcpyAsync)(void *to, void *from, size_t bytes, void *stream);
    int (*MemsetD8Async)(void *address, unsigned char byte, size_t bytes, void *stream);
    int (*ModuleLoadData)(void **module, const void *image);
    int (*ModuleUnload)(void *module);
    int (*ModuleGetFunction)(void **function, void *module, const char *name);
    int (*FuncGetAttribute)(int *value, int attribute, void *function);
    int (*FuncSetAttribute)(void *function, int attribute, int value);
    int (*LaunchKernel)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        void *stream, void **args, void **extra);
    int (*StreamCreate)(void **stream, unsigned flags);
    int (*StreamDestroy)(void *stream);
    int (*StreamWaitEvent)(void *stream, void *event, unsigned flags);
    int (*EventCreate)(void **event, unsigned flags);
    int (*EventDestroy)(void *event);
    int (*EventRecord)(void *event, void *stream);
    int (*EventSynchronize)(void *event);
    int (*EventElapsedTime)(float *milliseconds, void *start, void *end);
    int (*StreamBeginCapture)(void *stream, int mode);
    int (*StreamEndCapture)(void *stream, void **graph);
    int (*GraphInstantiateWithFlags)(void **executable, void *graph, unsigned long long flags);
    int (*GraphUpload)(void *executable, void *stream);
    int (*GraphLaunch)(void *executable, void *stream);
    int (*GraphDestroy)(void *graph);
    int (*GraphExecDestroy)(void *executable);
    int (*EventQuery)(void *event);
    int (*CtxGetLimit)(size_t *value, int limit);
    int (*CtxResetPersistingL2Cache)(void);
    int (*StreamGetAttribute)(void *stream, int attribute, gb_cuda_window *value);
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

/* By its UUID, since CUDA, NVML and OpenCL each number GPUs in their own way. */
#define GB_CUDA_DEFAULT_STREAM NULL

gb_status gb_cuda_find(const char *uuid, int *device);

/* The last-level cache of the GPU with that UUID, or otherwise if CUDA does not know it. */
uint64_t gb_cuda_cache_bytes(const char *uuid, uint64_t otherwise);

/* Appends a gb_device_info for each GPU. */
gb_status gb_cuda_list(GArray *devices);

#endif
