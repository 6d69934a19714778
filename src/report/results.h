/* A run's results, one row per measurement. */
#ifndef GB_REPORT_RESULTS_H
#define GB_REPORT_RESULTS_H

#include "format/table.h"
#include "report/selection.h"

/* Prints them all. The JSON is {"run": ID, "results": [...]}. */
gb_status gb_print_results(gb_store *store, int64_t run_id, gb_table_format format, FILE *out);

/* The caller frees the table, also after a failure. */
gb_status gb_results_table(const gb_selection *selection, gb_table *table);

/* In such a table, a measurement's time to come within 1% of the best value; 0 if it has none. */
double gb_objective_time(const gb_table *results, int64_t measurement_id);

#endif
