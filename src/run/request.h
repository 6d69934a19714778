/* What a run is asked to do, and the options that ask for it. */
#ifndef GB_RUN_REQUEST_H
#define GB_RUN_REQUEST_H

#include "plan/plan.h"
#include "run/process.h"

enum { GB_MOST_SHARDS = 10000 };

/* One part of a run that is split over several invocations. Both are 0 for a whole run. */
typedef struct {
    int number, count; /* the number counts from 1 */
} gb_shard;

/* "I/N". NULL leaves the shard alone. */
gb_status gb_read_shard(const char *text, gb_shard *shard);

/* Deals the gb_planned_case out in turn, since a sweep's neighbours cost about the same, and keeps
 * this shard's. Gives a digest of them all, which the other shards have too. */
gb_digest gb_keep_shard(gb_shard shard, GArray *cases);

/* The variable that marks a run as a part of one that has been checked as a whole. */
#define GB_PARTIAL_RUN "GPUBENCH_PARTIAL_RUN"

typedef struct {
    const gb_algorithm *const *algorithms; /* ends with NULL */
    gb_choice choice;
    GArray *cases; /* gb_planned_case, in place of those of the choice; may be NULL */
    gb_shard shard;
    const char *devices;
    gb_timing_rules rules;
    gb_process_limits limits;
    int processes;
    const char *database;
    const char *label, *kernel_folder, *dump_folder, *repro_folder; /* may be NULL */
    char **argv;                                                    /* ends with NULL */
    bool is_side;            /* of a live gate: see serve.h */
    bool has_stored_kernels; /* the folder is an earlier run's, and need not be used */

    /* Tuned shapes come from the first of these that is set, or else from the database. */
    bool is_untuned;
    const char *shapes_database;
    GArray *shapes; /* gb_measurement_record */

    bool resumes;       /* the unfinished run that is like this one, if there is one */
    int64_t resumed_id; /* or just this one, unless it is 0 */
} gb_run_request;

/* As typed; NULL or 0 where they were not. */
typedef struct {
    gb_choice choice;
    const char **plugins;
    const char *shard, *devices, *label, *kernel_folder, *dump_folder, *repro_folder;
    const char *processes, *threads, *repetitions, *timeout, *measure_time, *shapes_database;
    const char *side, *architecture; /* from a gate: its protocol, and --compile-only */
    int check_only, no_flush, recompile, untuned;
} gb_run_options;

/* The defaults, with the options that need no checking. The caller adds the algorithms, the
 * database and the command line, and may change the defaults before it applies the rest. */
gb_run_request gb_start_request(const gb_run_options *options);

/* It loads the plug-ins too; `trouble` is that of gb_load_sound_plugins. */
gb_status gb_apply_options(const gb_run_options *options, gb_run_request *request,
                           gb_status *trouble);

#endif
