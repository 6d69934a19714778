/* The data of a bug report, in the job's repro_folder. Without one, these do nothing. */
#ifndef GB_MEASURE_REPRO_H
#define GB_MEASURE_REPRO_H

#include "measure/trial.h"

/* A description, the inputs and the reference's final outputs. They come first, since the device
 * may crash. */
gb_status gb_repro_case(gb_trial *trial);

/* The outputs that have just been compared, beside what was expected of them. */
void gb_repro_mismatch(const gb_trial *trial);

#endif
