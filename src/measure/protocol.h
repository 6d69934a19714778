/* What passes between the runner and a worker. Both are the same program, so structures travel as
 * they are. Jobs arrive on a socket, one at a time, and messages go back through it. */
#ifndef GB_MEASURE_PROTOCOL_H
#define GB_MEASURE_PROTOCOL_H

#include <limits.h>

#include <gpubench/algorithm.h>

#include "base/digest.h"
#include "base/params.h"
#include "results/records.h"

typedef struct {
    bool check_only, flushes_cache, recompiles;
    int repetitions;  /* a fixed count, or 0 to stop by precision and budget */
    double budget;    /* seconds for one process's repetitions and their checks */
    bool gives_up;    /* on a CPU, as soon as that budget is seen to be too short for precision */
    bool is_paced;    /* in place of those three, it sends a gb_pause around each repetition */
    int compiles_for; /* an architecture, if nothing is to run; else 0 */
} gb_timing_rules;

/* A worker's question whether to go on: before a repetition, or between it and its check. */
typedef struct {
    int process; /* the worker's id */
    bool is_first, is_timed;
    int64_t compile;
    int64_t span, host_span, tick; /* if it is timed; the first is 0 if it cannot be believed */
    int64_t processor_time;
} gb_pause;

typedef enum {
    GB_JOB_LIST,    /* a backend's devices */
    GB_JOB_CLOCK,   /* measuring a device's */
    GB_JOB_ANSWERS, /* the reference's digests and metrics */
    GB_JOB_MEASURE,
    GB_JOB_COMPILE, /* as much of measuring as fills the cache of kernels */
    GB_JOB_INPUT,   /* making a case's inputs, which come back in the job */
    GB_JOB_LOAD,    /* only to show that a plug-in comes back from it */
} gb_job_kind;

/* What the reference gives. The digests follow it: of the outputs that each iteration has. */
typedef struct {
    gb_metric metrics[GB_MAX_METRICS];
    int iterations;
    gb_digest digests[];
} gb_answers;

static inline size_t gb_answers_size(int iterations) {
    return sizeof(gb_answers) + iterations * sizeof(gb_digest);
}

/* For GB_JOB_MEASURE, the case's gb_answers follow it. */
typedef struct {
    gb_job_kind kind;
    gb_device_info device;
    char algorithm[64], variant[64];
    gb_case problem;        /* its pointers give only offsets */
    gb_case second;         /* other values in the same layout; its first input is zeroed if none */
    gb_digest exact_digest; /* of the first iteration on those, if every variant must give it */
    gb_values settings;
    gb_digest tuned_kernels; /* if set, the worker gives up once it has compiled any others */
    gb_timing_rules rules;
    int process;
    bool takes_turns; /* with other workers: see GB_SENT_TURN */
    bool skips_second_input, skips_derived, wants_exact_input; /* for GB_JOB_INPUT */
    uint64_t most_bytes; /* of host memory for any one thing, unless it is 0 */
    /* These may be empty. */
    char kernel_folder[PATH_MAX], dump_folder[PATH_MAX], repro_folder[PATH_MAX];
    char cache_folder[PATH_MAX]; /* in place of the user's */
    char input[PATH_MAX], algorithm_plugin[PATH_MAX], variant_plugin[PATH_MAX];
} gb_job;

static inline bool gb_is_plugins(const gb_job *job) {
    return *job->algorithm_plugin || *job->variant_plugin;
}

/* Its kernels get the checks that take longest. */
static inline bool gb_is_users_code(const gb_job *job) {
    return gb_is_plugins(job) || *job->kernel_folder;
}

static inline bool gb_is_for_variant(const gb_job *job) {
    return job->kind == GB_JOB_MEASURE || job->kind == GB_JOB_COMPILE;
}

/* Compiling anew needs a driver that has seen nothing. */
static inline bool gb_shares_worker(const gb_job *job) {
    return gb_is_for_variant(job) && !*job->cache_folder;
}

typedef struct {
    gb_digest digest, kernel_digest;
    char kernel_options[1024], libraries[512];
    gb_used_settings used;
    int iterations;
    double transfer_bytes;
} gb_facts;

typedef struct {
    gb_result result;
    char message[8192];
} gb_verdict;

typedef enum {
    GB_SENT_PHASE,   /* text: what the worker is about to do */
    GB_SENT_DEVICE,  /* gb_device_info */
    GB_SENT_CLOCK,   /* gb_device_clock */
    GB_SENT_ANSWERS, /* gb_answers */
    GB_SENT_INPUT,   /* text: its note; the job follows */
    GB_SENT_FACTS,
    GB_SENT_PROCESS, /* these five carry the store's records */
    GB_SENT_REPETITION,
    GB_SENT_DATAPOINT,
    GB_SENT_DIFF,
    GB_SENT_METRIC,
    GB_SENT_REPLACEMENT,  /* text: a file of the kernel folder that was compiled */
    GB_SENT_MACHINE_CODE, /* text: as gb_machine_code_json gives it */
    GB_SENT_LOADED,       /* text: as gb_loaded_json gives it */
    GB_SENT_NOTE,         /* text */
    GB_SENT_CAUSE,        /* text: it goes before the message of a wrong result */
    GB_SENT_LENIENCY,     /* bool */
    GB_SENT_VERDICT,      /* sent as soon as it is known; a worker that sends none has crashed */
    GB_SENT_PAUSE,        /* a bool goes back */
    GB_SENT_TURN,     /* bool: whether its next part must run alone; a bool goes back when it may */
    GB_SENT_SHORTAGE, /* the device or its memory was refused, perhaps for other workers' sake */
    GB_SENT_READY,    /* for another job; otherwise the worker ends */
} gb_message_kind;

/* The payload follows. */
typedef struct {
    gb_message_kind kind;
    uint32_t size;
} gb_message_header;

/* ---- Passing a job, as descriptors: of a file with it and the answers, then of its inputs ---- */

/* The answers may be NULL. It is no failure if the other process has died. */
gb_status gb_send_job(int channel, gb_job *job, const gb_answers *answers);

/* NULL if the other end has closed. */
GMappedFile *gb_receive_job(int channel);
void gb_free_job(GMappedFile *file);

static inline gb_job *gb_job_in(GMappedFile *file) {
    return (gb_job *)g_mapped_file_get_contents(file);
}

/* ---- A worker's end of its socket ---- */

gb_status gb_connect(int channel);

/* NULL if the runner has no more. */
GMappedFile *gb_next_job(void);

gb_status gb_send_back(gb_job *job); /* after GB_SENT_INPUT */
void gb_send(gb_message_kind kind, const void *payload, size_t size);

/* The iteration is GB_NONE for final values. */
void gb_send_metrics(const gb_metric *metrics, int iteration);

/* These also flush what came before, so that a crash loses nothing. A phase completes the words
 * "crashed while", and a note adds to the message of a result that is ok. */
void gb_send_text(gb_message_kind kind, const char *text);
void gb_send_phase(const char *format, ...) GB_PRINTF(1, 2);
void gb_send_note(const char *format, ...) GB_PRINTF(1, 2);
void gb_send_verdict(gb_result result, const char *message);

/* While the variant is given what it was never promised, a crash is no fault of its own, and nor is
 * a hang, which ends the worker after so many seconds. 0 ends that state. */
void gb_send_leniency(unsigned seconds);

/* Waits to hear whether to go on. */
bool gb_ask_runner(gb_message_kind kind, const void *payload, size_t size);

#endif
