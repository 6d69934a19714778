/* One case, variant and device: its worker processes, and the record that they add up to. */
#ifndef GB_RUNNER_MEASUREMENT_H
#define GB_RUNNER_MEASUREMENT_H

#include "runner/cases.h"

typedef struct {
    const gb_ready_case *ready;
    const gb_planned_variant *planned;
    const gb_device_info *device;
    gb_timing_rules rules;
    gb_process_limits limits;
    int processes;
    const char *kernel_folder, *dump_folder, *repro_folder; /* may be NULL */
    /* For a reproducible variant, the digest of an earlier device; empty when there is none. */
    gb_digest agreed_digest;
    const char *agreed_device;
} gb_measurement_order;

/* The record points into the rest, and into the order's parts. */
typedef struct {
    gb_measurement_record record;
    gb_verdict verdict;
    gb_facts facts;
    char *settings, *plugins;
} gb_measurement;

/* Fails only if no worker could be started. Free the measurement either way. */
gb_status gb_measure(const gb_measurement_order *order, gb_measurement *measurement);
void gb_measurement_free(gb_measurement *measurement);

const char *gb_promise_name(gb_promise promise);

#endif
