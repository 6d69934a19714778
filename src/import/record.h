/* The record of a measurement that another tool has timed. */
#ifndef GB_IMPORT_RECORD_H
#define GB_IMPORT_RECORD_H

#include "results/records.h"

gb_measurement_record gb_new_imported(void);
void gb_free_imported(gb_measurement_record *record);

/* The repetitions of one process must follow each other. */
void gb_add_imported_span(gb_measurement_record *record, int process, int64_t span);

/* Gives it its processes and medians, or takes all times away if it is not ok. */
void gb_summarise_imported(gb_measurement_record *record);

#endif
