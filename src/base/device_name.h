/* What a name in --device selects, among a machine's devices and among stored results alike. */
#ifndef GB_BASE_DEVICE_NAME_H
#define GB_BASE_DEVICE_NAME_H

#include <stdbool.h>

/* The last three may be NULL. */
typedef struct {
    const char *backend, *id, *name, *platform, *vendor;
} gb_device_names;

/* For "all", "opencl", "opencl:1" or "opencl:pocl". A backend's only device is also its 0. */
bool gb_selects_device(const char *wanted, gb_device_names device);

#endif
