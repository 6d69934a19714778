/* One part of a run that is split over several invocations. */
#ifndef GB_RUN_SHARD_H
#define GB_RUN_SHARD_H

#include "plan/plan.h"

enum { GB_MOST_SHARDS = 10000 };

/* Both are 0 for a whole run. */
typedef struct {
    int number, count; /* the number counts from 1 */
} gb_shard;

/* "I/N". NULL leaves the shard alone. */
gb_status gb_read_shard(const char *text, gb_shard *shard);

/* Deals the gb_planned_case out in turn, since a sweep's neighbours cost about the same, and keeps
 * this shard's. Gives a digest of them all, which the other shards have too. */
gb_digest gb_keep_shard(gb_shard shard, GArray *cases);

#endif
