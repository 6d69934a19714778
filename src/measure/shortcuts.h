/* Right answers that the timed commands did not compute. */
#ifndef GB_MEASURE_SHORTCUTS_H
#define GB_MEASURE_SHORTCUTS_H

#include "measure/trial.h"

/* It leaves the variant in no state to be timed. */
gb_status gb_find_shortcuts(gb_trial *trial);

#endif
