/* What the runner hands to the store. Times are in nanoseconds; processes, repetitions,
 * iterations and chunks count from 0. The records that workers send hold no pointers. */
#ifndef GB_RESULTS_RECORDS_H
#define GB_RESULTS_RECORDS_H

#include <stdbool.h>
#include <stdint.h>

#include <gpubench/device_info.h>

#include "base/list.h"

/* An integer that does not apply; stored as NULL, like a NULL or empty string. */
enum { GB_NONE = -1 };

enum { GB_NAME_SIZE = 32 };

/* The promise of an imported result. */
#define GB_UNCHECKED "unchecked"

typedef struct {
    char *name, *source;
} gb_kernel_file;

typedef struct {
    const char *label;
    const char *command; /* quoted for a shell */
    const char *working_directory, *working_commit;
    const char *version, *build_commit, *compiler, *compiler_flags;
    const char *host, *system, *processor;
    const char *affinity;
    const char *environment; /* a JSON object of the variables that steer drivers and threads */
    const char *size;
    int threads, processes;
    bool flushes_cache, check_only, recompiles;
    int repetitions;        /* 0 unless their number was fixed */
    double measure_seconds; /* 0 if unknown */
    const char *kernel_folder;
    gb_list kernel_files; /* gb_kernel_file */
    int shard, shards;    /* 0 for a whole run */
    const char *selection, *batch;
} gb_run_record;

/* Identified by algorithm, name, parameters and input_digest together. */
typedef struct {
    const char *algorithm, *name;
    const char *parameters;   /* a JSON object */
    const char *input_digest; /* NULL when the input was too large to make */
    int64_t seed;
} gb_case_record;

typedef enum {
    GB_RESULT_OK,
    GB_RESULT_WRONG,
    GB_RESULT_BUILD_FAILED,
    GB_RESULT_CRASHED,
    GB_RESULT_TIMEOUT,
    GB_RESULT_UNSUPPORTED,
} gb_result;

/* "ok", "wrong", "build_failed", "crashed", "timeout" or "unsupported". */
const char *gb_result_name(gb_result result);

/* "plain", "avx2" or "avx512". */
const char *gb_isa_name(gb_isa isa);

typedef struct {
    int process;
    int64_t median;                 /* of its believed repetitions, or GB_NONE */
    char stop_reason[GB_NAME_SIZE]; /* "precise", "budget", "count" or "check_only" */
    int64_t compile, setup, upload; /* spent once, outside every repetition */
    int64_t device_bytes, peak_resident_bytes;
} gb_process_record;

typedef struct {
    int process, repetition;
    int64_t span;      /* from the first timed event to the last */
    int64_t host_span; /* the same work by the host's clock */
    bool believed;     /* false when an event was zero, reversed or longer than host_span */
    bool throttled;
    int clock_mhz, memory_clock_mhz, celsius; /* GB_NONE without a sensor */
} gb_repetition_record;

typedef struct {
    int process, repetition, iteration;
    char stage[GB_NAME_SIZE];
    int queue, chunk;        /* chunk may be GB_NONE */
    int64_t start, duration; /* start counts from the repetition's first event */
} gb_datapoint_record;

/* One output against the reference, after one iteration. */
typedef struct {
    int process;
    int repetition; /* GB_NONE in the untimed checking pass */
    int iteration;
    char output[GB_NAME_SIZE];
    double max_absolute, max_relative, max_ulps; /* infinite for an unexpected NaN */
    double bound_share;                          /* the largest error over its bound; 0 if exact */
    int64_t mismatches;                          /* elements outside the promise */
    int64_t first_mismatch;                      /* a row-major index, or GB_NONE */
} gb_diff_record;

typedef struct {
    char name[GB_NAME_SIZE];
    int iteration; /* GB_NONE for a final value */
    double value;
} gb_metric_record;

typedef struct {
    gb_case_record problem;
    const gb_device_info *device;
    const char *input_path; /* NULL for generated input */
    const char *input_note; /* how the input was read or generated */
    const char *variant;
    const char *settings; /* a JSON object of the variant's own settings that were given */
    const char *tuned_settings, *launch_shape; /* JSON objects, or NULL */
    const char *promise;
    gb_result result;
    const char *message; /* why it is not ok */
    const char *digest;  /* of the outputs */
    const char *kernel_digest, *kernel_options;
    const char *dump; /* the folder that holds the outputs */
    int64_t iterations;
    /* The median span and its 95% interval; GB_NONE unless the result is ok and was timed. */
    int64_t median, median_low, median_high;
    double least_bytes, operations, transfer_bytes; /* of one repetition */
    const char *arithmetic; /* "f32" or "f64": what the operations are, if floating-point */
    const char *ceiling_of; /* "memory", "transfer", "f32" or "f64", if it measures that ceiling */
    const char *objective, *objective_key;
    const char *gate_threshold; /* per cent, or NULL */
    const char *plugins;        /* a JSON array of paths */
    const char *command;        /* that runs an imported benchmark alone */
    bool counts_picoseconds;    /* in its medians and spans, which are then stored as fractions */
    bool is_disturbed;
    gb_list processes, repetitions, datapoints, diffs, metrics;
} gb_measurement_record;

typedef struct {
    const gb_measurement_record *winner; /* the default, if it has no tuned settings */
    const char *program_digest;
    int64_t default_time, tuned_time;
} gb_tuning_record;

#endif
