/* Preparing the next cases on all cores, between measurements, when nothing is being timed. It only
 * saves time: what fails here leaves no trace, and fails again when its turn comes. */
#ifndef GB_RUN_AHEAD_H
#define GB_RUN_AHEAD_H

#include "run/queue.h"
#include "run/shapes.h"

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
