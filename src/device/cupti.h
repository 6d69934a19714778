/* The CUDA driver's own records of when kernels, copies, fills and graphs ran. There is one set of
 * them in a process. */
#ifndef GB_DEVICE_CUPTI_H
#define GB_DEVICE_CUPTI_H

#include "device/backend.h"

/* Starting drops the earlier records. The first start loads CUPTI, and fails with GB_UNSUPPORTED
 * and the reason if there is none, or another tool has it. */
gb_status gb_cupti_record(bool is_recording);

/* A place in the order of all threads' calls to CUDA. */
typedef uint32_t gb_cupti_place;
gb_cupti_place gb_cupti_here(void);

/* From the first start to the last end of what was queued between two places, and has ended. False
 * if there is no record of any. */
bool gb_cupti_interval(gb_cupti_place first, gb_cupti_place last, gb_interval *interval);

#endif
