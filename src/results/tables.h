/* Records as tables. The keys are those of columns.c. The caller frees each table, also after a
 * failure. */
#ifndef GB_RESULTS_TABLES_H
#define GB_RESULTS_TABLES_H

#include "format/table.h"
#include "results/load.h"

typedef enum {
    GB_DETAIL_ITERATIONS,
    GB_DETAIL_STAGES,
    GB_DETAIL_DIFFS,
    GB_DETAIL_METRICS,
    GB_DETAIL_WORKERS,
    GB_DETAIL_REPETITIONS,
    GB_DETAIL_DATAPOINTS,
    GB_DETAIL_COUNT,
} gb_detail;

/* One row, which gb_table_transpose makes fit for people. */
gb_status gb_environment_table(gb_stored_run run, gb_table *table);
gb_status gb_devices_table(gb_stored_run run, gb_table *table);

/* Of a list that gb_load_by_case gave. It also loads their convergence. */
gb_status gb_results_table(gb_store *store, GArray *measurements, gb_table *table);

/* What `runs` and `show` print. No lock is held while they do, so a pager keeps no writer waiting.
 */

gb_status gb_print_runs(gb_store *store, gb_table_format format, FILE *out);

/* All of a run's results. The JSON is {"run": ID, "results": [...]}. */
gb_status gb_print_results(gb_store *store, int64_t run_id, gb_table_format format, FILE *out);

/* Prints the run's environment, devices and selected results, or else the wanted details. JSON
 * holds both. CSV holds one table: the results, or one detail. */
gb_status gb_print_run(gb_stored_run run, const gb_selector *selector,
                       const int wanted[GB_DETAIL_COUNT], gb_table_format format, FILE *out);

#endif
