/* Devices for tests that open them in their own process. */
#ifndef GB_TEST_DEVICES_H
#define GB_TEST_DEVICES_H

#include "device/device.h"

#define NO_POCL "PoCL is not installed"

bool find_pocl(gb_device_info *info);

/* An NVIDIA GPU, through "cuda" or "opencl". */
bool find_nvidia(const char *backend, gb_device_info *info);

/* The cpu device with GPUBENCH_CPU_ISA set. False if the processor lacks these instructions. */
bool find_cpu(gb_isa isa, gb_device_info *info);

gb_device *open_device(const gb_device_info *info);

#endif
