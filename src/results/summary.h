/* Every median of a measurement. */
#ifndef GB_RESULTS_SUMMARY_H
#define GB_RESULTS_SUMMARY_H

#include "format/numbers.h"
#include "results/records.h"

typedef struct {
    int process;
    int64_t time;
    int64_t tick; /* of its clock; may be zero */
} gb_process_time;

/* Repetitions within a process are not independent, so several processes count once each, by their
 * medians. Each one's times must stand together. It is 0 without any. */
gb_time gb_median_of_medians(const gb_process_time *times, size_t count);

/* Sets its clock, its median and its processes' from its repetitions, and adds the processes that
 * it lacks. One that is not ok loses its times and metrics instead. Returns whether some process
 * had no believed repetition, and so was timed by the host's clock. */
bool gb_summarise(gb_measurement_record *measurement);

/* Adds a repetition that another program has timed. Those of one process must follow each other. */
void gb_add_span(gb_measurement_record *measurement, int process, double span);

/* NaN without a time. Without an interval, both ends are the median. */
gb_time gb_time_of(const gb_measurement_record *measurement);

/* The rest need its repetitions and datapoints. The caller frees the lists. */

/* The datapoints of the believed repetitions of an ok result, in their order. */
GArray *gb_believed_datapoints(const gb_measurement_record *measurement);

typedef enum {
    GB_EACH_ITERATION,       /* from its first event to its last, since queues overlap */
    GB_STAGE_PER_ITERATION,  /* the sum of a stage's events in an iteration */
    GB_STAGE_PER_REPETITION, /* and in a repetition */
} gb_parts;

typedef struct {
    int iteration;            /* either this */
    char stage[GB_NAME_SIZE]; /* or this names the part */
    int64_t median, min, max;
    int events; /* of the middle sample */
    int samples;
} gb_part_time;

/* Iterations are in their order, and stages in that of their first events. */
GArray *gb_part_times(const gb_measurement_record *measurement, gb_parts parts);

/* Medians of an iteration's span, and of the time until the end of one; NaN without any. */
double gb_iteration_time(const gb_measurement_record *measurement);
double gb_time_until(const gb_measurement_record *measurement, int iteration);

/* The repetition that a datapoint belongs to, or NULL. The search starts at *near, and leaves it at
 * what it found. */
const gb_repetition_record *gb_repetition_of(const gb_measurement_record *measurement,
                                             const gb_datapoint_record *point, size_t *near);

#endif
