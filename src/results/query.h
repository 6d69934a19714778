/* GOING AWAY: use load.h, selector.h and summary.h. RESULTS is gb_load_by_case; EVENTS is
 * gb_believed_datapoints; ERRORS and METRICS come from gb_load_details. */
#ifndef GB_RESULTS_QUERY_H
#define GB_RESULTS_QUERY_H

#include "results/store.h"

typedef enum {
    GB_QUERY_RUNS, /* takes no id */
    /* Of one run: */
    GB_QUERY_RUN,
    GB_QUERY_PREVIOUS_RUN, /* the latest before it with a time for one of its results */
    GB_QUERY_DEVICES,
    GB_QUERY_RESULTS, /* with each case's rows together */
    /* Of one measurement. Those with times give no rows unless it is ok. */
    GB_QUERY_PROCESSES,
    GB_QUERY_PROCESS_TIMES, /* of those with a median, and how many repetitions gave it */
    GB_QUERY_REPETITIONS,
    GB_QUERY_DATAPOINTS,
    GB_QUERY_ITERATIONS,
    GB_QUERY_STAGES,
    GB_QUERY_DIFFS,
    GB_QUERY_METRICS,
    GB_QUERY_FINAL_METRICS,
    GB_QUERY_OBJECTIVE,
    GB_QUERY_EVENTS, /* the believed datapoints of the iterations */
    GB_QUERY_ERRORS, /* the checking pass's diffs, the largest over the processes */
    /* Of one device: */
    GB_QUERY_CEILINGS,
} gb_query;

typedef struct gb_rows gb_rows;

/* A failure ends the rows early, and gb_rows_close returns it. Writers wait until then. */
gb_rows *gb_store_query(gb_store *store, gb_query query, int64_t id);
bool gb_rows_next(gb_rows *rows);
gb_status gb_rows_close(gb_rows *rows);

/* Asks again for another id. Preparing a query can take longer than answering it. */
void gb_rows_restart(gb_rows *rows, int64_t id);

/* Columns of the current row. A NULL reads as NULL, GB_NONE or NaN. Text is valid until the next
 * row. To name a column that the query lacks is a failure. */
bool gb_row_is_null(gb_rows *rows, const char *column);
const char *gb_row_text(gb_rows *rows, const char *column);
int64_t gb_row_integer(gb_rows *rows, const char *column);
double gb_row_real(gb_rows *rows, const char *column);

#endif
