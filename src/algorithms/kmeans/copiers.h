/* Threads that copy chunks to pinned memory while their master queues the device's commands. A
 * parallel loop for each chunk would leave them idle between loops, and they are the bottleneck. */
#ifndef KMEANS_COPIERS_H
#define KMEANS_COPIERS_H

#include <gpubench/array.h>
#include <gpubench/status.h>

enum { KMEANS_RING_STAGES = 4 };

typedef struct kmeans_copiers kmeans_copiers;

/* The largest stages that copiers can leave in the last-level cache, or 0. The device then reads
 * them there, and the host's memory carries the points once in place of three times. */
int64_t kmeans_cached_stage_bytes(void);

/* Runs `master` on this thread, for chunks of at most this shape. Without `has_team` it is alone,
 * and leaves the other threads to its own parallel loops. */
gb_status kmeans_with_copiers(const gb_array *chunk, bool has_team, bool is_cached,
                              gb_status (*master)(void *context, kmeans_copiers *copiers),
                              void *context);

/* Orders that the rows be packed into the memory. At most KMEANS_RING_STAGES may be unawaited. */
void kmeans_order_copy(kmeans_copiers *copiers, gb_array rows, void *memory);

/* Returns when the oldest of those is done. */
void kmeans_await_copy(kmeans_copiers *copiers);

#endif
