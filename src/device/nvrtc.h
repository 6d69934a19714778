/* Compiling CUDA source with NVRTC, which needs no GPU. */
#ifndef GB_DEVICE_NVRTC_H
#define GB_DEVICE_NVRTC_H

#include "base/text.h"
#include "device/backend.h"
#include "device/machine_code.h"

#define GB_NVRTC_OPTIONS "--fmad=false --ftz=false --prec-div=true --prec-sqrt=true --std=c++17"

enum { GB_NEWEST_CUDA = 16 }; /* to look for, where there is no driver */

/* Looks where GPUBENCH_NVRTC says, else on the library path and in the toolkit's folder. A driver
 * runs the code of any NVRTC up to its own major version of CUDA, and the newest of those is taken.
 */
gb_status gb_nvrtc_load(int major);
gb_short_text gb_nvrtc_version(void);

/* The GPU's own architecture if NVRTC knows it, else the first of its major version. */
gb_status gb_nvrtc_target(int capability, int *architecture);

/* What stands for it in a compiler's options. Hopper has one model, so all its instructions serve.
 */
gb_short_text gb_nvrtc_target_name(int architecture);

/* The architecture is 90 for sm_90, unless the options name one, and the digest is a part of the
 * disk cache's key. A verbatim source goes to nvcc first, if there is one, which also takes host
 * code and the host's headers. Free the cubin after a failure too. */
gb_status gb_nvrtc_compile(const gb_build *build, int architecture, const char *stack_digest,
                           gb_cubin *cubin);
void gb_cubin_free(gb_cubin *cubin);

/* Whether one of the options, which are quoted as for a shell, chooses the architecture. */
bool gb_names_architecture(const char *options);

#endif
