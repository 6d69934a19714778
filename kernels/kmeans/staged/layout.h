/* What the host and the staged kernels must agree on. */
#ifndef KMEANS_STAGED_LAYOUT_H
#define KMEANS_STAGED_LAYOUT_H

#include "portable.h"

/* One step of the filter multiplies this many features. */
#define STEP_FEATURES 16

/* mma.sync loads the packed centroids a few slices ahead, so as many follow the last. */
#define SLICE_BYTES 512
#define SLICES_AHEAD 4

/* Of eight points' stored halves, in units of 8 bytes. */
#define BLOCK_QUARTETS(steps) (8 + 32 * (steps))

/* A group of the filter saves up this many before it deals with them. */
#define SAVED_DOUBTS(group_size) ((group_size)*5 / 16)
#define SAVED_MOVES(group_size) ((group_size)*3 / 8)

/* As ORDERED_ITERATIONS, it leaves the filter nothing to add up. */
#define ALL_ITERATIONS 0x7fffffff

/* The most points that an item orders or lists. */
#define ORDERED_POINTS 8

/* Merging a shorter run of ordered points would cost more than loading it. */
#define SHORTEST_RUN 8

/* The cells of a cluster's strip. Where a warp has several points, they reach all banks. */
#define STRIP_PITCH(features, digits) ((features) * (digits) + (features) % 32)

#define LARGEST_HALF 65504
#define MOST_FILTERED_FEATURES 4096
#define MOST_FILTERED_CLUSTERS (1 << 21) /* a band's number has 16 bits */

/* A usual point's length in the frame is about 2 to this power. */
#define USUAL_EXPONENT 8

/* The frame is these values, then each feature's shift. It maps x to x * scale + shift. */
enum {
    FRAME_SCALE,
    FRAME_UNDERFLOW, /* the most that underflow moves a defined distance's root, once scaled */
    FRAME_REACH,     /* a scaled length below this overflows neither a half nor a distance */
    FRAME_SHIFTS = 4,
};

/* In an ordered entry's note: the point leaves that cluster. */
#define LEAVES 0x80000000U

/* An element of a list of points. */
typedef struct __attribute__((aligned(8))) {
    u32 point;
    u32 note; /* its cluster, or in strips.h two */
} entry;

typedef struct {
    u32 longest, roughness; /* of the rounded centroids, as the bits of floats: see margin.h */
    u32 shortest;           /* with its bits inverted, so that it is a maximum too */
} extremes;

typedef struct {
    i64 rechecked;            /* points, since the start */
    i64 ordered;              /* entries in the list */
    extremes of_centroids[2]; /* in even and odd iterations */
    u32 taken;                /* the filter's tickets */
    u32 doubtful;             /* points that the sliced pass has listed */
} ledger;

#endif
