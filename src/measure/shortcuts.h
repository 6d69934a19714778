/* Right answers that the timed commands did not compute. */
#ifndef GB_MEASURE_SHORTCUTS_H
#define GB_MEASURE_SHORTCUTS_H

#include "device/audit.h"
#include "measure/trial.h"

/* It leaves the variant in no state to be timed. */
gb_status gb_find_shortcuts(gb_trial *trial);

/* These two need the variant open on the first input, and leave it so unless it is wrong. */

/* Makes single elements of the input extreme. */
gb_status gb_try_spikes(gb_trial *trial);

/* It copies all buffers several times, so large ones only if there is a reason to suspect them. */
gb_status gb_find_untimed_work(gb_trial *trial, bool is_suspect);

/* Runs each stripe of the input by itself. The device must hold the input as it is. */
gb_status gb_try_stripes(gb_trial *trial);

/* Whether `read` downloads about as much as the input, and gives far less. */
bool gb_read_reduces(const gb_trial *trial);

/* Overwrites the needle with garbage wherever it stands in the worker's memory, but for the spared
 * bytes. */
void gb_erase_from_heap(const gb_needle *needle, const void *spared, size_t spared_bytes);

#endif
