/* Runs a case on a device. Set-up learns nothing about the table: it only uploads it. */
#ifndef FOREST_ENGINE_H
#define FOREST_ENGINE_H

#include "algorithms/forest/forest.h"

typedef enum {
    TALLY_CLASSES,
    START_CLASSES,
    FIND_EDGES,
    FILL_COLUMNS,
    PLANT,
    SEARCH_NODES,
    SPLIT_NODES,
    ROUTE_NODES,
    VOTE,
    ELECT,
    SEARCH_LARGE_NODES, /* a CPU has no large nodes, and lacks the kernels from here on */
    ROUTE_LARGE_NODES,
    FOREST_KERNELS,
} forest_kernel;

typedef enum {
    PLAN,
    TABLE,
    CLASS_TALLIES,
    SORTED_ROWS,
    SAMPLES,
    EDGES,
    COLUMNS,
    VOTES,
    PREDICTIONS,
    COUNTERS,
    EVEN_MEMBERS, /* of the levels with an even depth. From here on, sizes follow the batch */
    ODD_MEMBERS,
    NODES,
    SHARES,
    QUEUES,
    CANDIDATES,
    FOREST_BUFFERS,
} forest_buffer;

/* Trees that grow together, and the host's copy of their pools. */
typedef struct {
    int64_t first_tree, trees;
    int64_t levels;               /* that have been decided */
    int64_t first_node, end_node; /* of the next level */
    int64_t share_count;
    char *nodes; /* NODE_BYTES apart */
    forest_share *shares;
} forest_batch;

typedef struct {
    gb_device *device;
    forest_plan plan;
    size_t value_bytes;
    bool is_binned;
    int group_size;
    gb_kernel *kernels[FOREST_KERNELS];
    gb_buffer *buffers[FOREST_BUFFERS];
    forest_counters *counters; /* as they were after the latest level */

    forest_batch *batches;
    int64_t batch_count, batch_room; /* the trees of the largest */
    int64_t iterations;              /* done in this repetition */
} forest_engine;

gb_status forest_open(void *state, const gb_setup *setup);
gb_status forest_restart(void *state);
gb_status forest_iterate(void *state, int iteration);
gb_status forest_read(void *state, gb_array *outputs);

#endif
