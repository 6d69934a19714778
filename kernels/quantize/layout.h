/* What the host and the kernels must agree on. */
#ifndef QUANTIZE_LAYOUT_H
#define QUANTIZE_LAYOUT_H

#include "portable.h"

enum { METHOD_UNIFORM, METHOD_LOG, METHOD_LLOYD };
enum { NEGATIVE_SIDE, POSITIVE_SIDE };

enum {
    GPU_GROUP_SIZE = 256,
    BATCH = 16, /* values that an item holds at once */

    SELECT_PASSES = 3,
    SELECT_BINS = 2048,
    SORT_PASSES = 4,
    SORT_BINS = 256,

    BLOCK_KEYS = 32, /* sorted magnitudes that share one prefix sum */
    SCAN_ROW = 1024, /* sums or counts that one group scans */
    WIDE_LIMBS = 20,
    BINADES = 255,
    MOST_GROUP_LEVELS = 511,
};

/* What the device has learnt about the data. It starts as zeros. */
typedef struct {
    float threshold, peak; /* t and M: the output `range` */
    u32 extreme;           /* the largest extreme_key */

    /* Before each pass of the search: t's leading bits, and the magnitudes below any such. */
    u32 prefix[SELECT_PASSES + 1];
    u32 crowd; /* the most edges in one cell of the coarse table */
    i64 below[SELECT_PASSES + 1];

    i64 above;        /* magnitudes above t */
    double scales[2]; /* each side's s */
    float cell_scale;
} survey;

/* A place among the sorted magnitudes, by what lies before it. */
typedef struct {
    i64 count;
    u64 significands;
} mark;

/* The output `training`. */
typedef struct {
    double iterations, squared_error, is_finished;
} progress;

#endif
