/* The queue of cases that a request selects, and their devices. `run` and `tune` work through it.
 */
#ifndef GB_RUN_QUEUE_H
#define GB_RUN_QUEUE_H

#include "run/devices.h"
#include "run/measurement.h"
#include "run/request.h"

typedef struct {
    const gb_run_request *request;
    GArray *cases;           /* gb_planned_case: those of this shard */
    GArray *devices;         /* gb_chosen_device */
    gb_digest selection;     /* of all the shards; empty where the request brought its own cases */
    GPtrArray *replacements; /* the files of the kernel folder that were compiled so far */
    bool was_checked;        /* throughout, so that further processes need no second input */
} gb_case_queue;

/* Free the queue after a failure too. */
gb_status gb_case_queue_open(const gb_run_request *request, gb_case_queue *self);
void gb_case_queue_free(gb_case_queue *self);

/* Whether any of its devices has a compiler. */
bool gb_case_queue_compiles(const gb_case_queue *self);

bool gb_runs_on(const gb_planned_variant *planned, const gb_chosen_device *device);

/* Makes the input of the case at this place, and then finds its answers. Close the case after a
 * failure too. */
gb_status gb_case_queue_load(const gb_case_queue *self, size_t place, gb_ready_case *ready);
gb_status gb_case_queue_answer(const gb_case_queue *self, gb_ready_case *ready);

/* As loading it, but without a lock or a word. */
gb_status gb_case_queue_make(const gb_case_queue *self, const gb_planned_case *planned,
                             gb_ready_case *ready);

/* With the request's rules, and as yet no variant or device. */
gb_measurement_order gb_case_queue_order(gb_case_queue *self, const gb_ready_case *ready);

/* Once all is measured: refuses a file of --kernels that nothing compiled. */
gb_status gb_case_queue_check_kernels(const gb_case_queue *self);

#endif
