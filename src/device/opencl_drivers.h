/* The drivers that are registered with the OpenCL loader, which passes over a broken one in
 * silence. */
#ifndef GB_DEVICE_OPENCL_DRIVERS_H
#define GB_DEVICE_OPENCL_DRIVERS_H

#include <stddef.h>

/* Counts them. Unless `faults` is NULL, it also appends why any of them does not load. */
size_t gb_registered_drivers(char *faults, size_t size);

#endif
