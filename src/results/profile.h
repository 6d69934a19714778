/* What lies beneath an ok result, boiled down: medians over its believed repetitions. */
#ifndef GB_RESULTS_PROFILE_H
#define GB_RESULTS_PROFILE_H

#include <glib.h>

#include "format/numbers.h"
#include "results/store.h"

typedef struct {
    int iteration, stage, queue;
    int64_t start, duration;
} gb_profile_event;

typedef enum {
    GB_ERROR_RELATIVE,
    GB_ERROR_ABSOLUTE,
    GB_ERROR_ULPS,
    GB_ERROR_BOUND,
    GB_ERROR_KINDS,
} gb_error_kind;

/* One output after one iteration of the checking pass. */
typedef struct {
    char output[GB_NAME_SIZE];
    int iteration;
    double largest[GB_ERROR_KINDS];
} gb_profile_error;

typedef struct {
    int iterations, stage_count; /* 0 without datapoints */
    const char **stages;
    double *stage_times;  /* iterations by stage_count */
    double *spans, *ends; /* of each iteration; its end counts from the repetition's start */
    double *objective;    /* after each iteration, NaN where unknown; NULL without any */
    gb_time kernel_time;  /* of a repetition's stages other than transfers; 0 without any */

    /* The middle iteration of the repetition with the median span. */
    const gb_profile_event *events;
    size_t event_count;

    const gb_profile_error *errors;
    size_t error_count;
} gb_profile;

/* Fills a zeroed profile. What that points to is kept in the memory. */
gb_status gb_load_profile(gb_store *store, const gb_measurement_record *measurement,
                          GPtrArray *memory, gb_profile *profile);

#endif
