/* Joins databases, and the shards of a run. */
#ifndef GB_RESULTS_MERGE_H
#define GB_RESULTS_MERGE_H

#include "results/store.h"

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
