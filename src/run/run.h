/* One invocation: every selected case, variant and device, measured and stored. */
#ifndef GB_RUN_RUN_H
#define GB_RUN_RUN_H

#include "base/status.h"
#include "plan/plan.h"
#include "results/store.h"
#include "run/process.h"

enum { GB_MOST_SHARDS = 10000 };

/* One part of a run that is split over several invocations. Both are 0 for a whole run. */
typedef struct {
    int number, count; /* the number counts from 1 */
} gb_shard;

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
    const char *side, *architecture; /* from a live gate: its protocol, and --compile-only */
    bool has_stored_kernels;         /* the folder is an earlier run's, and need not be used */

    /* Tuned shapes come from the first of these that is set, or else from the database. */
    int is_untuned;
    const char *shapes_database;
    GArray *shapes; /* gb_measurement_record */

    bool resumes;       /* the unfinished run that is like this one, if there is one */
    int64_t resumed_id; /* or just this one, unless it is 0 */

    const char **plugins;
    bool may_lack_plugins; /* it goes on without one that cannot be loaded */
    gb_status trouble;     /* then GB_BAD_INPUT if that was refused, or GB_FAILED if it crashed */

    /* The options that have yet to be checked; NULL or 0 where they were not given. */
    struct {
        const char *shard, *processes, *threads, *repetitions, *timeout, *measure_time;
        int check_only, no_flush, recompile;
    } typed;
} gb_run_request;

/* Sets the defaults, which the caller may change before it applies what was typed. That loads the
 * plug-ins too. */
void gb_set_defaults(gb_run_request *request);
gb_status gb_apply_options(gb_run_request *request);

typedef struct {
    gb_stored_run stored; /* it has no store if the run never began; the caller closes it */
    size_t counts[GB_RESULTS];
    int exit_status;
} gb_run;

/* A run that is cut short stays unfinished, with all that it had measured. */
gb_status gb_execute(const gb_run_request *request, gb_run *run);

/* ---- environment.c: what a run records about its command, its build and its machine ---- */

/* The selection may be empty. Free the record's kernel_files, after a failure too. */
gb_status gb_describe_run(const gb_run_request *request, gb_digest selection, gb_run_record *run);

/* Empty outside a git checkout. */
const char *gb_working_commit(void);

#endif
