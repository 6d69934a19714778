/* Clocks, temperature, throttling and free memory, through NVML. */
#ifndef GB_DEVICE_SENSORS_H
#define GB_DEVICE_SENSORS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

/* A value that cannot be read is -1. */
typedef struct {
    int clock_mhz, memory_clock_mhz, celsius;
    bool throttled; /* by power or heat */
} gb_sensor_reading;

/* NULL when NVML is absent or does not know that device. */
void *gb_sensors_open(const char *uuid);
gb_sensor_reading gb_sensors_read(void *sensors);

uint64_t gb_nvidia_free_memory(const char *uuid, uint64_t otherwise);

/* The kernel driver's version, such as "580.65.06", or "unknown". */
gb_short_text gb_nvidia_driver(void);

#endif
