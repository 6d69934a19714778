/* One case, variant and device: its worker processes, and the record that they add up to. */
#ifndef GB_RUN_MEASUREMENT_H
#define GB_RUN_MEASUREMENT_H

#include "run/prepare.h"

/* The first result of a reproducible variant sets the digest for its other devices and settings. */
typedef struct {
    gb_digest digest;   /* empty until then */
    const char *source; /* its device and settings */
} gb_agreement;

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

/* The record points into the rest, and into the order's parts. */
typedef struct {
    gb_measurement_record record;
    gb_verdict verdict;
    gb_facts facts;
    GPtrArray *replacements;
    char notes[1024];  /* for the message, if the result is ok */
    size_t lengths[5]; /* of the details and the notes, before the latest process */
} gb_measurement;

/* The workers of several orders are timed one at a time, and checked side by side. It fails only if
 * no worker could be started. Free the records' details either way. */
gb_status gb_measure(const gb_measurement_order *orders, size_t count,
                     gb_measurement *measurements);

/* Whether the order can join those, as another device of the same case and variant. */
bool gb_may_take_turns(const gb_measurement_order *order, const GArray *orders);

gb_task gb_order_task(const gb_measurement_order *order, gb_job_kind kind);

/* Whether a stored record has the order's case name, variant and settings. */
bool gb_is_record_of(const gb_measurement_record *stored, const gb_measurement_order *order);

/* Takes note of an ok result, if it is the first. */
void gb_agree_on(gb_measurement_order *order, const gb_measurement_record *record);

#endif
