/* Untimed repetitions, for faults that need many calls to show. */
#ifndef GB_MEASURE_STRESS_H
#define GB_MEASURE_STRESS_H

#include "measure/trial.h"

/* Makes up the number of checked repetitions, and then looks at what they have left behind. */
gb_status gb_stress(gb_trial *trial);

/* As many again of the first iteration, on the exact input. */
gb_status gb_stress_exactly(gb_trial *trial);

#endif
