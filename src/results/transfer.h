/* The steps that copying, pooling and merging share. The caller holds the target's transaction. */
#ifndef GB_RESULTS_TRANSFER_H
#define GB_RESULTS_TRANSFER_H

#include "results/sql.h"

/* Rows of the source that refer to one id become rows of the target that refer to another. */
typedef struct {
    gb_store *source, *target;
    int64_t from, to;
} gb_move;

/* Adds the run without its measurements and shards, and sets `to`. The changes, which may be NULL,
 * replace columns. */
gb_status gb_transfer_run(gb_move *run, const gb_field *changes);

/* With the record of its shards. With pooling, a measurement that the target's run has already
 * gains the source's processes. */
gb_status gb_transfer_measurements(gb_move run, bool pools);

/* Those of one shard, which are all if the source's run is that shard alone. */
gb_status gb_transfer_shard(gb_move run, int64_t shard);

/* Those that the target lacks. */
gb_status gb_transfer_tunings(gb_store *source, gb_store *target);

#endif
