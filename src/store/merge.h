/* Joins databases, and the shards of a run. */
#ifndef GB_STORE_MERGE_H
#define GB_STORE_MERGE_H

#include "store/store.h"

typedef enum {
    GB_MERGE_ADDED,
    GB_MERGE_KNOWN,
    GB_MERGE_UNFINISHED, /* a shard that was cut short, and so is still missing */
} gb_merge_effect;

/* Merges one run in one transaction. A shard joins
 * the newest run of the same selection and label that lacks it. Gives the run's id in the target,
 * or GB_NONE. */
gb_status gb_store_merge_run(gb_store *source, int64_t source_id, gb_store *target, int64_t *id,
                             gb_merge_effect *effect);

#endif
