/* What the host and the kernels must agree on. */
#ifndef FOREST_LAYOUT_H
#define FOREST_LAYOUT_H

#include "portable.h"
#ifdef REAL_BITS
#include "real.h"
#endif

enum {
    SLOTS = 256, /* of a histogram: bins, or the gaps between random thresholds */
    MOST_DEPTH = 63,
    MOST_SAMPLED = 16384, /* rows that the bins' edges are taken from */
    NO_FEATURE = 65535,

    GPU_GROUP_SIZE = SLOTS,
    SMALL_GROUP_SIZE = 32,
    SMALL_NODE = 64, /* on a GPU, a node with more members than this is large */
};

/* A case, and the room that the host has made for it. */
typedef struct {
    u64 seed;
    i64 rows, test_rows, holdout; /* rows are those that train */
    i64 features, classes, depth, bins, samples, max_features, min_leaf, bootstraps;
    i64 sampled, sample_room; /* the second is a power of two */
    i64 queue_room;           /* for the large nodes of one level */
} forest_plan;

/* A row in a tree's sample. The rows are sorted by class once, and so is every node's list. */
typedef struct __attribute__((aligned(8))) {
    u32 row;
    u16 label, weight;
} forest_member;

/* The nodes of a batch of trees share one pool: the roots, then level after level. Within a level
 * their order is left to chance, and nothing depends on it. */
typedef struct __attribute__((aligned(16))) {
    u64 path;  /* 1 for a root; then 2 p on the left and 2 p + 1 on the right */
    u32 start; /* its first member. With an odd path the list runs backwards from there */
    u32 count; /* of members */
    u32 size;  /* the sum of their weights */
    /* A split's left child, which the right follows, or a leaf's first share. Until then, a large
     * node's place in the queue. */
    u32 link;
    u16 feature; /* NO_FEATURE in a leaf */
    u16 bin;     /* the last that goes left */
#ifdef REAL_BITS /* the host serves both types, and finds it by the macros below */
    real threshold;
#endif
} forest_node;

#define THRESHOLD_OFFSET(value_bytes) (24 + (value_bytes))
#define NODE_BYTES(value_bytes) (16 + 4 * (value_bytes))
#define CANDIDATE_BYTES(cut_bytes) (8 + 2 * (cut_bytes))

/* A leaf has one for each of its classes. The last one's running weight is the leaf's size. */
typedef struct {
    u32 label, running_weight;
} forest_share;

typedef struct {
    u32 node;
    u32 redraws; /* features that have been drawn in place of constant ones */
} forest_ticket;

/* How much of each pool is taken. */
typedef struct {
    u32 nodes, shares;
    u32 queued[MOST_DEPTH + 1];
} forest_counters;

#endif
