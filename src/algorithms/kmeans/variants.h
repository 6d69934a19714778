/* The variants' states and functions, for the table in kmeans.c. */
#ifndef KMEANS_VARIANTS_H
#define KMEANS_VARIANTS_H

#include "algorithms/kmeans/passes.h"

/* fused, three_stage and atomic keep all points on the device. */

typedef struct {
    kmeans_engine engine;
    kmeans_batch all;
} kmeans_resident;

/* It fills in the request's batch. */
gb_status kmeans_open_resident(kmeans_resident *self, const gb_setup *setup,
                               kmeans_request request);
gb_status kmeans_open_fused(void *state, const gb_setup *setup);
gb_status kmeans_open_three_stage(void *state, const gb_setup *setup);
gb_status kmeans_open_atomic(void *state, const gb_setup *setup);
gb_status kmeans_resident_restart(void *state);
gb_status kmeans_resident_iterate(void *state, int iteration);
gb_status kmeans_resident_read(void *state, gb_array *outputs);
gb_status kmeans_resident_read_previous(void *state, gb_array *outputs);
void kmeans_atomic_bounds(void *state, const gb_array *expected, int output, double *allowed);

/* pruned is fused, for the points whose label may change. */

typedef struct {
    kmeans_resident resident;
    gb_kernel *measure_drifts, *sieve; /* the cpu device has the first, and any other the second */
    bool may_rest;
    int64_t chosen; /* points, from the restart to the last read */
} kmeans_pruned;

gb_status kmeans_open_pruned(void *state, const gb_setup *setup);
gb_status kmeans_pruned_restart(void *state);
gb_status kmeans_pruned_iterate(void *state, int iteration);
gb_status kmeans_pruned_read(void *state, gb_array *outputs);
void kmeans_pruned_describe(void *state, gb_metric *metrics);

/* buffered streams the chunks that its pool cannot keep. */

enum { KMEANS_RING_SLOTS = 3 };

typedef struct {
    kmeans_batch batch; /* without buffers unless it is resident */
    bool is_resident;
} kmeans_chunk;

typedef struct {
    gb_buffer *points, *labels;
    gb_event computed, downloaded;
} kmeans_slot;

typedef struct {
    void *memory;
    gb_event uploaded;
} kmeans_stage;

typedef struct {
    kmeans_engine engine;
    kmeans_chunk *chunks;
    kmeans_slot slots[KMEANS_RING_SLOTS]; /* on the device */
    kmeans_stage *stages;                 /* pinned, on the host */
    int chunk_count, slot_count, stage_count;
    int64_t streamed; /* chunks so far, which picks the next slot and stage */
    bool is_ring;     /* or else each streamed chunk keeps a stage */
    bool is_cached;   /* the ring, in the host's last-level cache */
    int64_t staged;   /* like streamed, but it runs ahead */
    int next_staged;  /* the chunk */
} kmeans_buffered;

gb_status kmeans_open_buffered(void *state, const gb_setup *setup);
gb_status kmeans_buffered_restart(void *state);
gb_status kmeans_buffered_iterate(void *state, int iteration);
gb_status kmeans_buffered_read(void *state, gb_array *outputs);
double kmeans_buffered_transfer_bytes(void *state);

#endif
