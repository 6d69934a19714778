/* Work that goes on outside a repetition's commands, on another stream or thread. */
#ifndef GB_MEASURE_STRAYS_H
#define GB_MEASURE_STRAYS_H

#include "measure/trial.h"

/* For a variant that makes native calls: sees whether work outlasts our streams', and whether the
 * calls wait for the device. */
gb_status gb_check_streams(gb_trial *trial);

/* Makes a segmentation fault in one of the device's buffers a wrong result. NULL ends that. */
void gb_explain_faults(const gb_device *device);

/* A thread that is woken may take its waker's core, and be done before the command ends. Deferred
 * ones wait their turn, so that it shows if nothing waits for them. */
void gb_defer_threads(bool defers);

/* Seals the buffers for a moment, so that a thread that is still at work meets such a fault. */
int gb_count_threads(void);
void gb_wait_for_stray_threads(gb_device *device, int threads_before);

/* For a wrong result: such a fault becomes its cause. */
void gb_take_faults_as_causes(bool are_causes);

#endif
