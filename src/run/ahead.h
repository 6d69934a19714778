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

/* After each measurement of that case. Once a device's compiler has proved slow, the variants still
 * to come are compiled side by side. */
void gb_ahead_compile(gb_ahead *self, const gb_measurement_order *order,
                      const gb_measurement_record *done);

#endif
