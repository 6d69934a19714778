/* What lies beneath an ok result, boiled down: medians over its believed repetitions. */
#ifndef GB_REPORT_PROFILE_H
#define GB_REPORT_PROFILE_H

#include "report/study.h"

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

struct gb_profile {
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
};

/* Gives every entry a profile, which is empty unless the entry is ok. */
gb_status gb_study_read_profiles(gb_study *study);

/* Makes each entry's time that of its kernels. It needs the profiles. */
void gb_study_use_kernel_times(gb_study *study);

#endif
