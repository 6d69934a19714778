/* A stand-in for a CUDA device, on a machine that may have none. It compiles kernels, and drops
 * every command. */
#ifndef GB_DEVICE_OFFLINE_H
#define GB_DEVICE_OFFLINE_H

#include "device/backend.h"

extern const gb_backend gb_offline_backend;

/* From a name such as "sm_90", to 90. */
gb_status gb_read_architecture(const char *name, int *architecture);

/* A typical card of that architecture, to open the backend with. It loads NVRTC, but no driver. */
gb_status gb_describe_offline(int architecture, gb_device_info *info);

#endif
