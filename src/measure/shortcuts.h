/* Right answers that the timed commands did not compute. */
#ifndef GB_MEASURE_SHORTCUTS_H
#define GB_MEASURE_SHORTCUTS_H

#include "device/audit.h"
#include "measure/trial.h"

/* It leaves the variant in no state to be timed. */
gb_status gb_find_shortcuts(gb_trial *trial);

/* Makes single elements of the input extreme. The variant must be open on the first input. It may
 * be left open on another. */
gb_status gb_try_spikes(gb_trial *trial);

/* Overwrites the needle with garbage wherever it stands in the worker's memory, but for the spared
 * bytes. */
void gb_erase_from_heap(const gb_needle *needle, const void *spared, size_t spared_bytes);

#endif
