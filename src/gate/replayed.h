/* A live gate whose sides replay stored runs. */
#ifndef GB_GATE_REPLAYED_H
#define GB_GATE_REPLAYED_H

#include "compare/comparison.h"

/* Of the variants that the filters name, those that the run has, as a comma list; NULL if they name
 * none. The caller frees it. */
gb_status gb_variants_to_replay(gb_stored_run stored, const gb_filters *filters, char **variants);

/* Fails unless the pool has each selected result that was ok in the stored run, on the same
 * hardware: a replay leaves out, or moves to the CPU, what it cannot run. */
gb_status gb_check_replayed(gb_stored_run stored, gb_stored_run pool, const gb_filters *filters);

#endif
