/* Finding and using the launch shapes that `tune` stored. */
#ifndef GB_RUN_SHAPES_H
#define GB_RUN_SHAPES_H

#include "results/store.h"
#include "run/measurement.h"
#include "run/run.h"

typedef struct {
    GArray *records;  /* gb_measurement_record: tuned shapes, or results that had one */
    gb_store *source; /* that holds their texts, unless the caller's does */
    size_t outdated;  /* measurements whose shape was for another driver or other code */
} gb_shapes;

/* Those that the request asks for; the store is its database. Free them after a failure too. */
gb_status gb_load_shapes(const gb_run_request *request, gb_store *store, gb_shapes *shapes);
void gb_shapes_free(gb_shapes *shapes);

/* The shape for the order's case, variant, settings, model of device and driver, whatever code it
 * was found with. False if there is none, or the user has set one of its settings. */
bool gb_find_shape(const gb_shapes *shapes, const gb_measurement_order *order, gb_values *tuned);

/* As gb_measure, in the tuned shape if that is for this code and the device can run it. */
gb_status gb_measure_tuned(gb_shapes *shapes, const gb_measurement_order *order,
                           gb_measurement *measurement);

/* Of the file that holds the variant's kernels as C functions; empty on other devices. */
gb_digest gb_program_digest(const gb_measurement_order *order);

#endif
