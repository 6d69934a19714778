/* Compiling CUDA source with NVRTC, which needs no GPU. */
#ifndef GB_DEVICE_NVRTC_H
#define GB_DEVICE_NVRTC_H

#include "base/text.h"

#define GB_NVRTC_OPTIONS "--fmad=false --ftz=false --prec-div=true --prec-sqrt=true --std=c++17"

/* Looks where GPUBENCH_NVRTC says, else on the library path and in the toolkit's folder. A driver
 * runs the code of any NVRTC up to its own major version of CUDA, and the newest of those is taken.
 */
gb_status gb_nvrtc_load(int major);
gb_short_text gb_nvrtc_version(void);

/* The GPU's own architecture if NVRTC knows it, else the first of its major version. */
gb_status gb_nvrtc_target(int capability, int *architecture);

typedef struct {
    const char *name, *text;
    int architecture;         /* 90 for sm_90 */
    const char *stack_digest; /* part of the disk cache's key */
} gb_nvrtc_request;

/* Machine code for cuModuleLoadData, from the disk cache if it is there. The caller frees it. */
gb_status gb_nvrtc_compile(const gb_nvrtc_request *request, char **cubin, size_t *size);

#endif
