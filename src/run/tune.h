/* Searches every selected case, variant and device, and stores what each search finds. */
#ifndef GB_RUN_TUNE_H
#define GB_RUN_TUNE_H

#include "run/run.h"

typedef struct {
    gb_table table;  /* a row for each search; free it after a failure too */
    size_t left_out; /* searches that the budget left no time to start */
    int exit_status; /* by the results of the default shapes, and by every wrong one */
} gb_tuning;

/* The request's processes are those of each side of a confirmation. The budget is in seconds for
 * all the searches, and may be infinite. */
gb_status gb_tune(const gb_run_request *request, double budget, gb_tuning *tuning);

/* The stored shapes. Free the table after a failure too. */
gb_status gb_describe_shapes(const char *database, const gb_selector *selector, gb_table *table);

#endif
