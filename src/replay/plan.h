/* From a stored run's rows to cases that the runner can measure, with no suite file. */
#ifndef GB_REPLAY_PLAN_H
#define GB_REPLAY_PLAN_H

#include "results/fetch.h"
#include "run/run.h"

typedef struct {
    gb_list cases; /* gb_planned_case */
    char devices[1024];
} gb_replay_plan;

/* The request gives the algorithms, a moved input and perhaps other devices. Without those, each
 * row gets the device here that is most like its own, or else the cpu. A row that cannot be planned
 * gains the key "obstacle", and one older than its algorithm's definition "redefinition". Free the
 * cases after a failure too. */
gb_status gb_plan_replay(json_t *measured, const gb_run_request *request, gb_replay_plan *plan);

#endif
