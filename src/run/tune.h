/* Searches every selected case, variant and device, and stores what each search finds. */
#ifndef GB_RUN_TUNE_H
#define GB_RUN_TUNE_H

#include "run/run.h"

/* The request's processes are those of each side of a confirmation. The budget is in seconds for
 * all the searches, and may be infinite. The table gets a row for each search. The exit status goes
 * by the results of the default shapes, and by every wrong one. */
gb_status gb_tune(const gb_run_request *request, double budget, gb_table *table, int *exit_status);

/* The stored shapes.  */
gb_status gb_describe_shapes(const char *database, const gb_selector *selector, gb_table *table);

#endif
