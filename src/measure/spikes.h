/* A maximum that misses its last element is right on nearly every input, and so is a constant under
 * some bounds. So single elements are made extreme, and the outputs must react as the reference's.
 */
#ifndef GB_MEASURE_SPIKES_H
#define GB_MEASURE_SPIKES_H

#include "measure/trial.h"

/* The variant must be open on the first input. It may be left open on another. */
gb_status gb_try_spikes(gb_trial *trial);

#endif
