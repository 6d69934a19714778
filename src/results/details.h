/* Writes the rows beneath a measurement: processes, repetitions, datapoints, diffs, metrics. */
#ifndef GB_RESULTS_DETAILS_H
#define GB_RESULTS_DETAILS_H

#include "results/sql.h"

gb_status gb_insert_details(gb_store *store, int64_t measurement_id,
                            const gb_measurement_record *record);

/* Sets iteration_ns from the datapoints. */
gb_status gb_summarise_iterations(gb_store *store, int64_t measurement_id);

/* A median or a span of the record, which only an ok one has. */
gb_field gb_time_field(const gb_measurement_record *record, const char *column, int64_t time);

#endif
