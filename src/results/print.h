/* What `runs` and `show` print. No lock is held while they do, so a pager keeps no writer waiting.
 */
#ifndef GB_RESULTS_PRINT_H
#define GB_RESULTS_PRINT_H

#include "results/tables.h"

gb_status gb_print_runs(gb_store *store, gb_table_format format, FILE *out);

/* All of a run's results. The JSON is {"run": ID, "results": [...]}. */
gb_status gb_print_results(gb_store *store, int64_t run_id, gb_table_format format, FILE *out);

/* Prints the run's environment, devices and selected results, or else the wanted details. JSON
 * holds both. CSV holds one table: the results, or one detail. */
gb_status gb_print_run(gb_stored_run run, const gb_selector *selector,
                       const bool wanted[GB_DETAIL_COUNT], gb_table_format format, FILE *out);

#endif
