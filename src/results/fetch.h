/* GOING AWAY: use load.h, selector.h and summary.h. MEASURED is gb_load_measurements, with the
 * columns of the device and the run under ->device and ->run; PROCESSES and CONDITIONS come from
 * gb_load_details; STAGES and ITERATIONS from gb_part_times. */
#ifndef GB_RESULTS_FETCH_H
#define GB_RESULTS_FETCH_H

#include <jansson.h>

#include "results/store.h"

/* A "measured" row has the columns of `measurements`, and those of its case, device and run that
 * say what was measured on what. Its `hardware` is equal for devices that should be equally fast.
 */
typedef enum {
    /* Of a run: */
    GB_FETCH_RUN,
    GB_FETCH_MEASURED,
    GB_FETCH_KERNEL_FILES,
    GB_FETCH_SHARDS,
    /* Of the database: */
    GB_FETCH_RUNS,
    GB_FETCH_SERIES,       /* the newest measured row of each series in the history */
    GB_FETCH_TUNED_SHAPES, /* with the names that a measured row has for the same things */
    GB_FETCH_IMPORTED,     /* each imported case's name, and its latest command */
    /* Of a measurement: */
    GB_FETCH_PROCESSES,
    GB_FETCH_CONDITIONS, /* one row: clock_mhz, memory_clock_mhz, throttled, max_ulps */
    GB_FETCH_STAGES,     /* part, and median_ns within a repetition */
    GB_FETCH_ITERATIONS, /* the same */
    GB_FETCH_HISTORY,    /* the measured rows of its series, oldest first; the newest 1,000 */
} gb_fetch;

/* An array with an object for each row, which lacks the columns that are NULL. The caller releases
 * it, after a failure too. Its text need not be UTF-8. */
gb_status gb_store_fetch(gb_store *store, gb_fetch what, int64_t id, json_t **rows);

/* What is absent reads as "", GB_NONE or NaN. The row may be NULL. */
const char *gb_fetched_text(const json_t *row, const char *column);
int64_t gb_fetched_integer(const json_t *row, const char *column);
double gb_fetched_real(const json_t *row, const char *column);
bool gb_fetched_is(const json_t *row, const char *column, const char *text);

/* Whether two rows agree in a column, or both lack it. */
bool gb_fetched_agree(const json_t *a, const json_t *b, const char *column);

#endif
