/* Gathers several databases into one, and says what is still missing. */
#ifndef GB_RUN_MERGE_H
#define GB_RUN_MERGE_H

#include "format/table.h"

typedef struct {
    const char *const *paths; /* they end with NULL */
    const char *database;
    const char *
        batch; /* if set, each file gives only its last run of that submission, and must have one */
    gb_table_format format;
} gb_merge_request;

/* Every file that can be read is merged; then it fails with GB_BAD_INPUT if one could not, or with
 * GB_FAILED if a shard or a task's run is missing. It gives the worst exit status among the runs,
 * with 3 for an unfinished one. */
gb_status gb_merge(const gb_merge_request *request, FILE *out, int *worst_exit);

#endif
