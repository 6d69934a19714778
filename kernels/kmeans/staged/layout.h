/* What the host and the staged kernels must agree on. */
#ifndef KMEANS_STAGED_LAYOUT_H
#define KMEANS_STAGED_LAYOUT_H

#include "portable.h"

/* One step of the filter multiplies this many features of a band of this many centroids. */
#define STEP_FEATURES 16
#define BAND_CLUSTERS 16

/* A block has up to this many bands. As many follow the last, so that loads need no guard. */
#define MOST_BLOCK_BANDS 4

/* An item of the recheck saves up this many candidates in local memory. */
#define SAVED_CANDIDATES 12

#define LARGEST_HALF 65504
#define MOST_FILTERED_FEATURES 4096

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
    u32 note; /* in the filter's list the bits of a threshold, and in the ordered one a label */
} entry;

typedef struct {
    i64 doubtful;  /* entries in the filter's list */
    i64 rechecked; /* the total of those since the start */
    i64 ordered;   /* entries in the ordered list */
    u32 roughness; /* the bits of a float: see margin.h */
} ledger;

/* What one of a team's items found out about a point in the filter. */
typedef struct {
    float best, second; /* scores */
    int cluster;
    float norm, residual; /* its share of the squares of the rounded point, and of that rounding */
} finding;

#endif
