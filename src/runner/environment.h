/* What a run records about its command, its build and its machine. */
#ifndef GB_RUNNER_ENVIRONMENT_H
#define GB_RUNNER_ENVIRONMENT_H

#include "runner/run.h"

gb_status gb_begin_run(const gb_run_request *request, const char *selection, gb_store *store,
                       int64_t *run_id);

/* Empty outside a git checkout. */
void gb_find_working_commit(char *commit, int size);

#endif
