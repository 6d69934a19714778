/* Writes down what a device is asked to do. Each line is flushed before the driver sees the work.
 * All of these do nothing until gb_device_trace has been called. */
#ifndef GB_DEVICE_TRACE_H
#define GB_DEVICE_TRACE_H

#include "device/device.h"

gb_status gb_trace_program(gb_device *device, const gb_build *build);
void gb_trace_kernel(gb_device *device, const void *kernel, const char *name);
void gb_trace_command(gb_device *device, gb_step step, const gb_submission *command);
void gb_trace_close(gb_device *device);

#endif
