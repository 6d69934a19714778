/* What a run records about its command, its build and its machine. */
#ifndef GB_RUN_ENVIRONMENT_H
#define GB_RUN_ENVIRONMENT_H

#include <sys/utsname.h>

#include "run/request.h"

/* The record points into the rest, and into the request. */
typedef struct {
    gb_run_record record;
    char commit[64], processor[128], affinity[512];
    struct utsname names;
    gb_digest selection;
    char *system, *command, *directory, *variables;
} gb_environment;

/* The selection may be empty. Free the environment after a failure too. */
gb_status gb_describe_run(const gb_run_request *request, gb_digest selection, gb_environment *self);
void gb_environment_free(gb_environment *self);

/* Empty outside a git checkout. */
void gb_find_working_commit(char *commit, int size);

#endif
