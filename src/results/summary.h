/* Every median of a measurement. */
#ifndef GB_RESULTS_SUMMARY_H
#define GB_RESULTS_SUMMARY_H

#include "format/numbers.h"
#include "results/records.h"

/* Sets its clock, its median and its processes' from its repetitions, and adds the processes that
 * it lacks. One that is not ok loses its times and metrics instead. Returns whether some process
 * had no believed repetition, and so was timed by the host's clock. */
bool gb_summarise(gb_measurement_record *measurement);

/* Adds a repetition that another program has timed. Those of one process must follow each other. */
void gb_add_span(gb_measurement_record *measurement, int process, double span);

/* NaN without a time. Without an interval, both ends are the median. */
gb_time gb_time_of(const gb_measurement_record *measurement);

/* The rest need its repetitions and datapoints. Only believed repetitions of an ok result count. */

typedef enum {
    GB_EACH_ITERATION,       /* from its first event to its last, since queues overlap */
    GB_STAGE_PER_ITERATION,  /* the sum of a stage's events in an iteration */
    GB_STAGE_PER_REPETITION, /* and in a repetition */
    GB_STAGE_OF_ITERATION,   /* the first of those sums, but a part for each iteration too */
    GB_END_OF_ITERATION,     /* from the repetition's start */
} gb_parts;

typedef struct {
    int iteration; /* these name the part, or are GB_NONE and "" */
    char stage[GB_NAME_SIZE];
    int64_t median, min, max;
    int events; /* of the middle sample */
    int samples;
} gb_part_time;

/* Iterations are in their order, and stages in that of their first events. The caller frees it. */
GArray *gb_part_times(const gb_measurement_record *measurement, gb_parts parts);

/* The median span of an iteration; NaN without any. */
double gb_iteration_time(const gb_measurement_record *measurement);

/* Whether a datapoint's repetition is. The search starts at *near, and leaves it at what it found.
 */
bool gb_is_believed(const gb_measurement_record *measurement, const gb_datapoint_record *point,
                    size_t *near);

typedef struct {
    int iteration, stage, queue;
    int64_t start, duration;
    bool is_transfer;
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

/* What lies beneath an ok result, boiled down: medians over its believed repetitions. */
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

/* Fills in all but its errors. It needs the metrics too. What it points to is kept in the memory.
 */
void gb_profile_times(const gb_measurement_record *measurement, GPtrArray *memory,
                      gb_profile *profile);

#endif
