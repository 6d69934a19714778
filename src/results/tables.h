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

gb_status gb_runs_table(gb_store *store, gb_table *table);

/* One row, which gb_table_transpose makes fit for people. */
gb_status gb_environment_table(gb_stored_run run, gb_table *table);
gb_status gb_devices_table(gb_stored_run run, gb_table *table);

/* Of a list that gb_load_by_case gave. The first also loads their convergence. */
gb_status gb_results_table(gb_store *store, gb_list *measurements, gb_table *table);
gb_status gb_detail_table(gb_store *store, const gb_list *measurements, gb_detail detail,
                          gb_table *table);

#endif
