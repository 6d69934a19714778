/* A run and its measurements, as they are both written and read. Times are in nanoseconds;
 * processes, repetitions, iterations and chunks count from 0. The records that workers send hold
 * no pointers. columns.c ties each member to its column.
 *
 * What does not apply is NULL in the database. It reads as "", GB_NONE or NaN, and is written so,
 * or as a NULL text or a time of GB_NONE. */
#ifndef GB_RESULTS_RECORDS_H
#define GB_RESULTS_RECORDS_H

#include <string.h>

#include <gpubench/device_info.h>

#include "base/clock.h"
#include "format/format.h"

enum { GB_NONE = -1 };

enum { GB_NAME_SIZE = 32 };

/* The promise of a result that came from another tool. */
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
    double measure_seconds; /* not positive, or NaN, if unknown */
    const char *kernel_folder;
    GArray *kernel_files; /* gb_kernel_file; gb_load_kernel_files reads them apart */
    const char *role;     /* "baseline" or "candidate", in a live gate */
    int shard, shards;    /* 0 for a whole run; a joined run has only `shards` */
    const char *selection, *batch;

    /* The store sets the rest. */
    int64_t id;
    const char *uuid, *started;
    const char *ended; /* "" while the run is unfinished */
    int exit_status;
    /* These are not in the run that a measurement points to. */
    const char *state;
    double duration;
    int results, ok, failed, unsupported;
} gb_run_record;

/* A part of a joined run. */
typedef struct {
    int shard;
    const char *uuid; /* of the run that it was */
    const char *host, *started, *ended;
    int exit_status;
    bool is_replaced; /* it failed, and a later attempt has its place */
} gb_shard_record;

/* Identified by algorithm, name, parameters and input_digest together. */
typedef struct {
    const char *algorithm, *name;
    const char *parameters;   /* a JSON object */
    const char *input_digest; /* none when the input was too large to make */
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

enum { GB_RESULTS = GB_RESULT_UNSUPPORTED + 1 };

/* Who took the times. */
typedef enum {
    GB_ORIGIN_MEASURED,
    GB_ORIGIN_PEER, /* a peer's script; we checked its final outputs */
    GB_ORIGIN_TOOL, /* Google Benchmark or nvbench; nothing was checked */
} gb_origin;

typedef struct {
    int process;
    double median;                  /* of its believed repetitions */
    char stop_reason[GB_NAME_SIZE]; /* from measure/timing.c, "check_only" or "wrong" */
    int64_t compile, setup, upload; /* spent once, outside every repetition */
    int64_t device_bytes, peak_resident_bytes;
    gb_clock clock;
} gb_process_record;

typedef struct {
    int process, repetition;
    double span; /* from the first timed event to the last; another tool's need not be whole */
    int64_t host_span; /* the same work by the host's clock */
    bool believed;     /* false when an event was zero, reversed or longer than host_span */
    bool throttled;
    int clock_mhz, memory_clock_mhz, celsius; /* GB_NONE without a sensor */
    int held; /* behind the blocker: 1, 0, or GB_NONE where that is not known */
} gb_repetition_record;

typedef struct {
    int process, repetition, iteration;
    char stage[GB_NAME_SIZE];
    int queue, chunk;        /* chunk may be GB_NONE */
    int64_t start, duration; /* start counts from the repetition's first event */
    bool is_transfer;        /* a copy between the host and the device */
    bool believed;           /* as its repetition is; only `show` sets it */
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

/* What the store works out from a measurement's other rows. */
typedef struct {
    double gb_per_s, gflop_per_s;
    double ceiling_share; /* of the ceiling that binds it, which bound_by names */
    const char *bound_by;
    int is_above_ceiling;                /* GB_NONE without a ceiling */
    int believed, unbelieved, throttled; /* repetitions */
    const char *stop_reasons;
    int64_t device_bytes, peak_resident_bytes;
    int runs_of_variant; /* in its database, on any device: its history is no longer */
} gb_figures;

/* How it ended, and how it came within 1% of the best value that its run has for the problem. */
typedef struct {
    const char *metrics; /* a JSON object of the final ones */
    double best;
    int iteration; /* GB_NONE if none did */
    double time;   /* the median, until the end of that iteration */
} gb_convergence;

/* What a search of `tune` found. The default won if its measurement has no tuned settings. */
typedef struct {
    const char *found; /* the store sets it */
    const char *program_digest;
    int64_t default_time, tuned_time;
} gb_tuning_record;

typedef struct {
    gb_case_record problem;
    const gb_device_info *device;
    const char *input_path; /* none for generated input */
    const char *input_note; /* how the input was read or generated */
    const char *variant;
    const char *settings; /* a JSON object of the variant's own settings that were given */
    const char *tuned_settings, *launch_shape; /* JSON objects */
    const char *promise;                       /* one of gb_promise_names, or GB_UNCHECKED */
    gb_origin origin;
    gb_result result;
    const char *message; /* why it is not ok */
    const char *digest;  /* of the outputs */
    const char *kernel_digest, *kernel_options;
    const char *libraries;    /* Python's, with their versions */
    const char *loaded;       /* as device/loaded.h describes it */
    const char *machine_code; /* a JSON array of its CUDA kernels */
    const char *dump;         /* the folder that holds the outputs */
    int64_t iterations;
    /* The median span and its 95% interval; none unless the result is ok and was timed. */
    double median, median_low, median_high;
    gb_clock clock; /* its processes' timer, with their largest tick, floor and overhead */
    double least_bytes, operations, transfer_bytes; /* of one repetition; 0 is written as none */
    const char *arithmetic; /* "f32" or "f64": what the operations are, if floating-point */
    const char *ceiling_of; /* "memory", "transfer", "f32" or "f64", if it measures that ceiling */
    const char *objective, *objective_key;
    double gate_threshold;            /* per cent, where the suite set one; else NaN */
    const char *plugins;              /* a JSON array of paths */
    const char *executable, *command; /* of another tool's benchmark; the command runs it alone */
    bool is_disturbed;
    bool is_untimed;    /* its suite asks only for a check of this size */
    bool is_uncompared; /* it promises the same bits everywhere, and is the only one to give them */
    GArray *processes, *repetitions, *datapoints, *diffs, *metrics; /* see gb_load_details */
    gb_tuning_record tuning;                                        /* only of a tuned shape */

    /* The store sets the rest. */
    int64_t id, run_id, case_id, device_id;
    const gb_run_record *run;
    int shard; /* in a joined run; else 0 */
    int process_count;
    double iteration_time;     /* the median span of an iteration */
    const char *device_option; /* the device's id, as a column */
    const char *device_name;
    const char *hardware;       /* equal for devices that should be equally fast */
    const char *variant_label;  /* "buffered chunk=4096" */
    const char *device_label;   /* "cuda:0 H100 80GB HBM3" */
    bool is_unconverged;        /* its final metric `converged` is 0 */
    gb_figures figures;         /* only where a whole run was loaded */
    gb_convergence convergence; /* only from gb_load_convergence */
} gb_measurement_record;

/* With empty lists, and no times. */
gb_measurement_record gb_new_measurement(void);

/* A loaded measurement has no lists until gb_load_details. The first gives empty ones to any that
 * it lacks, and the second takes them all away. */
void gb_start_details(gb_measurement_record *measurement);
void gb_free_details(gb_measurement_record *measurement);

static inline gb_measurement_record *gb_measurement_at(const GArray *measurements, size_t index) {
    return (gb_measurement_record *)measurements->data + index;
}

#define GB_EACH_RESULT(row, measurements) GB_EACH_IN (gb_measurement_record, row, measurements)

/* It may be NULL. */
static inline bool gb_is_ok(const gb_measurement_record *measurement) {
    return measurement && measurement->result == GB_RESULT_OK;
}

/* The files of its plug-ins, for g_strfreev. */
char **gb_plugins_of(const gb_measurement_record *measurement);

/* Where the suite was that described its kernel, or NULL. */
const char *gb_suite_of(const gb_measurement_record *measurement);

/* Whether their times may be compared, as far as their timers go. An imported result has none. */
bool gb_are_timed_alike(const gb_measurement_record *a, const gb_measurement_record *b);

/* Neither ok nor unsupported. */
bool gb_result_is_failure(gb_result result);

/* Of a run with so many of each result. */
int gb_exit_status_for(const size_t counts[GB_RESULTS]);

/* Each of these ends with NULL. */
extern const char *const gb_result_names[], *const gb_origin_names[], *const gb_isa_names[],
                                                                          *const gb_timer_names[];

/* "ok", "wrong", "build_failed", "crashed", "timeout" or "unsupported". */
const char *gb_result_name(gb_result result);

/* A setting at its default is not stored. The first notes a measurement's settings in a JSON
 * object. The second then gives them with the others that were noted for its case and variant, as
 * its launch shape has those, or else as "default". */
void gb_note_settings(json_t *noted, const gb_measurement_record *measurement);
const char *gb_settings_with_defaults(json_t *noted, const gb_measurement_record *measurement);

/* The labels that a loaded measurement has. */
const char *gb_label_variant(const char *variant, const char *settings);
const char *gb_label_device(const gb_device_info *device);

/* ---- How two loaded measurements differ in where they ran, and with what code ---- */

typedef enum {
    GB_ASPECT_MACHINE = 1, /* and the version of gpubench */
    GB_ASPECT_SHAPE = 2,
    GB_ASPECT_KERNELS = 4,
    GB_ASPECT_SOFTWARE = 8,
    GB_ASPECTS_OF_CODE = GB_ASPECT_SHAPE | GB_ASPECT_KERNELS | GB_ASPECT_SOFTWARE,
} gb_aspects;

/* Phrases such as "the driver was 1.0, and is 1.1", for g_strfreev. */
char **gb_differences(const gb_measurement_record *old, const gb_measurement_record *new,
                      gb_aspects aspects);

/* How alike their devices are: 0 for different backends, and more for each likeness. */
int gb_device_likeness(const gb_measurement_record *a, const gb_measurement_record *b);

/* ---- --case, --variant and --device, over loaded measurements: selector.c ---- */

/* A NULL member lets everything through. */
typedef struct {
    const char *case_glob;
    const char *variants; /* a comma list */
    const char *devices;  /* a comma list of ids, backends, BACKEND:PART_OF_NAME or "all" */
} gb_selector;

bool gb_selects(const gb_selector *selector, const gb_measurement_record *measurement);

/* Both remove what the selector leaves out. The first fails instead, naming the nearest, if a name
 * or the glob selects nothing. */
gb_status gb_select(const gb_selector *selector, GArray *measurements);
void gb_keep_selected(const gb_selector *selector, GArray *measurements);

/* The first variant or device that the selector names, and that `all` has but `kept` has not; or
 * NULL. The caller frees it. */
char *gb_name_left_out(const gb_selector *selector, const GArray *all, const GArray *kept);

/* ---- Every median of a measurement: summary.c ---- */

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
