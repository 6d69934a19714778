/* Moves runs between databases. */
#ifndef GB_RESULTS_COPY_H
#define GB_RESULTS_COPY_H

#include "results/store.h"

/* Copies a run with all that belongs to it. It keeps its uuid, and gets a new id. */
gb_status gb_store_copy_run(gb_store *source, int64_t source_id, gb_store *target, int64_t *id);

typedef struct {
    const char *role, *label, *command;
} gb_pool_record;

/* A pool is one run that gathers the processes of many. It starts empty and unfinished, with the
 * environment of the source's run. */
gb_status gb_store_begin_pool(gb_store *source, int64_t source_id, gb_store *target,
                              const gb_pool_record *record, int64_t *id);

/* A measurement that the pool has already gains the source's processes, or its failure. */
gb_status gb_store_pool_run(gb_store *source, int64_t source_id, gb_store *target, int64_t id);

/* Brings the pool's medians up to date, and ends it. */
gb_status gb_store_end_pool(gb_store *store, int64_t id);

#endif
