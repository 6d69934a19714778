/* The results database. */
#ifndef GB_RESULTS_STORE_H
#define GB_RESULTS_STORE_H

#include "results/records.h"

typedef struct gb_store gb_store;

typedef struct {
    gb_store *store;
    int64_t id;
} gb_stored_run;

typedef enum {
    GB_STORE_READ,  /* the file must exist, and stays as it is */
    GB_STORE_WRITE, /* makes the file and its folders, or upgrades its schema */
} gb_store_mode;

gb_status gb_store_open(const char *path, gb_store_mode mode, gb_store **store);
void gb_store_close(gb_store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gb_store, gb_store_close)
const char *gb_store_path(const gb_store *store);

/* Each of these commits before it returns. A run without an end is unfinished. */
gb_status gb_store_begin_run(gb_store *store, const gb_run_record *run, int64_t *run_id);
gb_status gb_store_add_measurement(gb_store *store, int64_t run_id,
                                   const gb_measurement_record *measurement);
/* The run's results that have this one's case, variant and digest are no longer uncompared. */
gb_status gb_store_mark_compared(gb_store *store, int64_t run_id,
                                 const gb_measurement_record *like);
gb_status gb_store_end_run(gb_store *store, int64_t run_id, int exit_status);
gb_status gb_store_add_tuning(gb_store *store, const gb_measurement_record *winner,
                              gb_tuning_record tuning);

/* Marks a run as being written until the store is closed, however that happens. Beginning a run
 * claims it. False if another store has the claim. */
bool gb_store_claim_run(gb_store *store, const char *uuid);

/* Opens for reading the run that a user names: an id, a label (its newest run) or "latest", in
 * the database at path; or any of those after "FILE.db:", in that file. */
gb_status gb_store_open_run(const char *path, const char *name, gb_store **store, int64_t *run_id);

/* ---- Moving runs between databases, and joining the shards of one ---- */

/* Copies a run with all that belongs to it. It keeps its uuid, and gets a new id. */
gb_status gb_store_copy_run(gb_store *source, int64_t source_id, gb_store *target, int64_t *id);

typedef struct {
    const char *role, *label, *command;
} gb_pool_record;

/* A pool is one run that gathers the processes of many. It starts empty and unfinished, with the
 * environment of the source's run. */
gb_status gb_store_begin_pool(gb_store *source, int64_t source_id, gb_store *target,
                              const gb_pool_record *record, int64_t *id);

/* A measurement that the pool has already gains the source's one process, or its failure. */
gb_status gb_store_pool_run(gb_store *source, int64_t source_id, gb_store *target, int64_t id);

/* Brings the pool's medians up to date, and ends it. */
gb_status gb_store_end_pool(gb_store *store, int64_t id);

typedef enum {
    GB_MERGE_ADDED,
    GB_MERGE_KNOWN,
    GB_MERGE_UNFINISHED, /* a shard that was cut short, and so is still missing */
} gb_merge_effect;

/* Merges one run in one transaction. Each shard of it joins the run of the same selection and label
 * that started nearest to it, and that lacks it or has a failed attempt. The source may be the
 * target. Gives the id in the target, or GB_NONE. */
gb_status gb_store_merge_run(gb_store *source, int64_t source_id, gb_store *target, int64_t *id,
                             gb_merge_effect *effect);

/* Adds what `tune` found. Of two findings for the same thing, the newer counts. */
gb_status gb_store_merge_tunings(gb_store *source, gb_store *target);

#endif
