/* Runs as a whole: the list of them, and one with its environment. */
#ifndef GB_REPORT_RUNS_H
#define GB_REPORT_RUNS_H

#include "report/details.h"

gb_status gb_print_runs(gb_store *store, gb_table_format format, FILE *out);

/* Prints the run's environment, devices and results, or else the wanted details. JSON holds both.
 * CSV holds one table: the results, or one detail. */
gb_status gb_print_run(const gb_selection *selection, const bool wanted[GB_DETAIL_COUNT],
                       gb_table_format format, FILE *out);

/* The run's environment as names and values, and its devices. The caller frees the table, also
 * after a failure. */
gb_status gb_environment_table(const gb_selection *selection, gb_table *table);
gb_status gb_devices_table(const gb_selection *selection, gb_table *table);

#endif
