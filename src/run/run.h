/* One invocation: every selected case, variant and device, measured and stored. */
#ifndef GB_RUN_RUN_H
#define GB_RUN_RUN_H

#include "base/status.h"
#include "results/store.h"
#include "run/request.h"

typedef struct {
    gb_store *store; /* NULL if the run never began; else the caller ends the run and closes it */
    int64_t id;
    size_t counts[GB_RESULT_UNSUPPORTED + 1]; /* of the measurements, by result */
    bool is_empty_shard;
    bool has_lost_worker; /* on its way out, where no measurement can be blamed */
} gb_run;

gb_status gb_execute(const gb_run_request *request, gb_run *run);

int gb_exit_status_of(const gb_run *run, gb_status status);

/* Ends a run that was not cut short, and gives the exit status of its results. */
gb_status gb_finish_run(const gb_run *run, gb_status status, gb_status trouble, int *exit_status);

#endif
