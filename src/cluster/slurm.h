/* A run as a Slurm job array. Each task writes its own database, since SQLite's locks are unsafe on
 * network file systems. */
#ifndef GB_CLUSTER_SLURM_H
#define GB_CLUSTER_SLURM_H

#include <stdbool.h>
#include <stdio.h>

#include <gpubench/status.h>

#include "base/list.h"

typedef struct {
    const char *command; /* "gpubench run OPTIONS", for a shell */
    const char *label;   /* may be NULL */
    const char *folder;  /* absolute, and seen by every node */
    char batch[33];      /* tells this submission's runs from others in the same files */
    int shards;          /* 0 if each node runs it all */
    int array_size;      /* an array's indices lie below it */
    gb_list nodes;       /* char * */
    gb_list tasks;       /* int: those to submit, counting from 1 */
    gb_list options;     /* char *: sbatch's, as "--name=value" */
} gb_array_job;

/* A new one, or with `continues` that of the script in the folder, if there is one. */
void gb_choose_batch(gb_array_job *job, bool continues);

/* From the cluster's configuration, or else Slurm's default. */
gb_status gb_find_array_size(gb_array_job *job);

/* The script, with the commands that submit it in a comment. */
gb_status gb_print_job(const gb_array_job *job, FILE *out);

/* With waiting, it returns when the tasks have ended, however they did. */
gb_status gb_submit_job(const gb_array_job *job, bool waits);

/* The caller frees it. */
char *gb_task_database(const gb_array_job *job, int task);

#endif
