/* How two loaded measurements differ in where they ran, and with what code. */
#ifndef GB_RESULTS_DIFFERENCES_H
#define GB_RESULTS_DIFFERENCES_H

#include "results/records.h"

typedef enum {
    GB_ASPECT_MACHINE = 1, /* and the version of gpubench */
    GB_ASPECT_SHAPE = 2,
    GB_ASPECT_KERNELS = 4,
    GB_ASPECT_SOFTWARE = 8,
    GB_ASPECTS_OF_CODE = GB_ASPECT_SHAPE | GB_ASPECT_KERNELS | GB_ASPECT_SOFTWARE,
} gb_aspects;

/* Phrases such as "the driver was 1.0, and is 1.1", for g_strfreev. */
char **gb_differences(const gb_measurement_record *old, const gb_measurement_record *new,
                      gb_aspects aspects);

/* How alike their devices are: 0 for different backends, and more for each likeness. */
int gb_device_likeness(const gb_measurement_record *a, const gb_measurement_record *b);

#endif
