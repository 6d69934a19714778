/* The queue of cases that a request selects, and their devices. `run` and `tune` work through it.
 */
#ifndef GB_RUN_QUEUE_H
#define GB_RUN_QUEUE_H

#include "run/devices.h"
#include "run/shapes.h"

typedef struct {
    const gb_run_request *request;
    GArray *cases;           /* gb_planned_case: those of this shard */
    GArray *devices;         /* gb_chosen_device */
    gb_digest selection;     /* of all the shards; empty where the request brought its own cases */
    GPtrArray *replacements; /* the files of the kernel folder that were compiled so far */
    bool was_checked;        /* throughout, so that further processes need no second input */
} gb_case_queue;

/* Close it after a failure too. That gives the exit status of work with so many of each result. */
gb_status gb_case_queue_open(const gb_run_request *request, gb_case_queue *self);
int gb_case_queue_close(gb_case_queue *self, const size_t counts[GB_RESULTS], gb_status status);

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

/* ---- ahead.c ----
 * Preparing the next cases on all cores, between measurements, when nothing is being timed. It only
 * saves time: what fails here leaves no trace, and fails again when its turn comes. */

typedef struct gb_ahead gb_ahead;

gb_ahead *gb_ahead_new(gb_case_queue *queue, const gb_shapes *shapes);
void gb_ahead_free(gb_ahead *self);

/* As gb_case_queue_load, for places in rising order. The caller frees the case. */
gb_status gb_ahead_load(gb_ahead *self, size_t place, gb_ready_case **ready);

/* Before the first measurement of that case, with NULL, and after each. If the cache is new or a
 * compile was slow, the next cases' programs are compiled side by side. */
void gb_ahead_compile(gb_ahead *self, const gb_ready_case *ready,
                      const gb_measurement_record *done);

#endif
