/* One invocation: every selected case, variant and device, measured and stored. */
#ifndef GB_RUN_RUN_H
#define GB_RUN_RUN_H

#include "plan/plan.h"
#include "results/fetch.h"
#include "run/process.h"
#include "run/shard.h"

/* The variable that marks a run as a part of one that has been checked as a whole. */
#define GB_PARTIAL_RUN "GPUBENCH_PARTIAL_RUN"

typedef struct {
    const gb_algorithm *const *algorithms; /* ends with NULL */
    gb_choice choice;
    const gb_list *cases; /* gb_planned_case, in place of those of the choice; may be NULL */
    gb_shard shard;
    const char *devices;
    gb_timing_rules rules;
    gb_process_limits limits;
    int processes;
    const char *database;
    const char *label, *kernel_folder, *dump_folder, *repro_folder; /* may be NULL */
    char **argv;                                                    /* ends with NULL */
    bool has_stored_kernels; /* the folder is an earlier run's, and need not be used */

    /* Tuned shapes come from the first of these that is set, or else from the database. */
    bool is_untuned;
    const char *shapes_database;
    json_t *shapes; /* measured rows */

    bool resumes;       /* the unfinished run that is like this one, if there is one */
    int64_t resumed_id; /* or just this one, unless it is 0 */
} gb_run_request;

typedef struct {
    gb_store *store; /* NULL if the run never began; else the caller ends the run and closes it */
    int64_t id;
    size_t counts[GB_RESULT_UNSUPPORTED + 1]; /* of the measurements, by result */
    bool is_empty_shard;
} gb_run;

gb_status gb_execute(const gb_run_request *request, gb_run *run);

#endif
