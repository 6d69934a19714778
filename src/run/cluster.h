/* Runs that are spread over several databases. */
#ifndef GB_RUN_CLUSTER_H
#define GB_RUN_CLUSTER_H

#include "format/format.h"
#include "run/run.h"

typedef struct {
    const char *const *paths; /* they end with NULL */
    const char *database;
    const char
        *batch; /* if set, each file must have a run of that submission, and gives its last */
    gb_table_format format;
} gb_merge_request;

/* Gathers several databases into one, and says what is still missing. Every file that can be read
 * is merged; then it fails with GB_BAD_INPUT if one could not, or with GB_FAILED if a shard or a
 * task's run is missing. It gives the worst exit status among the runs, with 3 for an unfinished
 * one. */
gb_status gb_merge(const gb_merge_request *request, FILE *out, int *worst_exit);

/* A run as a Slurm job array. Each task writes its own database, since SQLite's locks are unsafe on
 * network file systems. */

typedef struct {
    const gb_run_request *run; /* is checked; gives the label, and the database to merge into */
    const char *command;       /* "gpubench run OPTIONS", for a shell */
    const char *folder;        /* for the script, logs and databases; every node must see it */
    int shards;                /* 0 if each node runs it all */
    char **nodes;              /* they end with NULL */
    GArray *only;              /* int: the tasks to submit, counting from 1; empty for all */
    GPtrArray *options;        /* sbatch's, as "--name=value" */
    bool is_dry_run; /* prints the script, with the commands that submit it in a comment */
    bool waits;      /* and then merges, as gb_merge does */
    gb_table_format format;
} gb_submission;

int gb_task_count(const gb_submission *submission);

gb_status gb_submit(const gb_submission *submission, int *exit_status);

#endif
