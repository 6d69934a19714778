/* Writes the rows beneath a measurement: processes, repetitions, datapoints, diffs, metrics. */
#ifndef GB_STORE_DETAILS_H
#define GB_STORE_DETAILS_H

#include "store/store.h"

gb_status gb_insert_details(gb_store *store, int64_t measurement_id,
                            const gb_measurement_record *record);

/* Sets iteration_ns from the datapoints. */
gb_status gb_summarise_iterations(gb_store *store, int64_t measurement_id);

#endif
