/* Right answers that the timed commands did not compute. */
#ifndef GB_MEASURE_SHORTCUTS_H
#define GB_MEASURE_SHORTCUTS_H

#include "measure/trial.h"

/* After each iteration of the checking pass: keeps what the search compares with. */
void gb_keep_baseline(gb_trial *trial, int iteration);

/* It leaves the variant in no state to be timed. */
gb_status gb_find_shortcuts(gb_trial *trial);

#endif
