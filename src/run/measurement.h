/* One case, variant and device: its worker processes, and the record that they add up to. */
#ifndef GB_RUN_MEASUREMENT_H
#define GB_RUN_MEASUREMENT_H

#include "run/answers.h"

/* The first result of a reproducible variant sets the digest for its other devices and settings. */
typedef struct {
    gb_digest digest; /* empty until then */
    char source[320]; /* its device and settings */
} gb_agreement;

/* Says at each pause whether the worker is to go on. */
typedef struct {
    bool (*pace)(void *context, const gb_pause *pause);
    void *context;
} gb_pacer;

typedef struct {
    const gb_ready_case *ready;
    const gb_planned_variant *planned;
    const gb_device_info *device;
    gb_timing_rules rules;
    gb_process_limits limits;
    int first_process, processes; /* only number 0 runs the untimed checks */
    const char *kernel_folder, *dump_folder, *repro_folder; /* may be NULL */
    GPtrArray
        *replacements; /* gets the names of the files in that first folder that are compiled */
    gb_agreement agreement;
    const gb_values *tuned;  /* those that are not at their presets are added; may be NULL */
    gb_digest tuned_kernels; /* if set, other kernels make it unsupported */
    gb_pacer pacer;          /* if set, it times one more process of what has been checked */
} gb_measurement_order;

/* How much of each there was when the latest process began. */
typedef struct {
    size_t processes, repetitions, datapoints, diffs, notes;
} gb_process_mark;

/* The record points into the rest, and into the order's parts. */
typedef struct {
    gb_measurement_record record;
    gb_verdict verdict;
    gb_facts facts;
    gb_process_mark mark;
    gb_pacer pacer;
    GPtrArray *replacements;
    char notes[1024]; /* for the message, if the result is ok */
    char *settings, *tuned_settings, *launch_shape, *plugins, *machine_code;
} gb_measurement;

/* Fails only if no worker could be started. Free the measurement either way. */
gb_status gb_measure(const gb_measurement_order *order, gb_measurement *measurement);
void gb_measurement_free(gb_measurement *measurement);

gb_job gb_order_job(const gb_measurement_order *order, gb_job_kind kind);

/* Whether a stored record has the order's case name, variant and settings. */
bool gb_is_record_of(const gb_measurement_record *stored, const gb_measurement_order *order);

/* Takes note of an ok result, if it is the first. */
void gb_agree_on(gb_measurement_order *order, const char *digest);

#endif
