/* A run's results, one row per measurement. */
#ifndef GB_REPORT_RESULTS_H
#define GB_REPORT_RESULTS_H

#include "report/table.h"
#include "store/store.h"

/* Prints them all. The JSON is {"run": ID, "results": [...]}. */
gb_status gb_print_results(gb_store *store, int64_t run_id, gb_table_format format, FILE *out);

#endif
