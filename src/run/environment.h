/* What a run records about its command, its build and its machine. */
#ifndef GB_RUN_ENVIRONMENT_H
#define GB_RUN_ENVIRONMENT_H

#include "run/request.h"

/* The selection may be empty. The record points into the request, and into what `texts` keeps. Free
 * its kernel_files, after a failure too. */
gb_status gb_describe_run(const gb_run_request *request, gb_digest selection, GPtrArray *texts,
                          gb_run_record *run);

/* Empty outside a git checkout. */
void gb_find_working_commit(char *commit, int size);

#endif
