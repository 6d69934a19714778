/* One group's arguments and scratch memory, and loading a tile with one point per lane. */
#ifndef KMEANS_CPU_PASS_H
#define KMEANS_CPU_PASS_H

#include <glib.h>

#include "cpu/simd.h"
#include "kmeans/cpu/kernels.h"
#include "kmeans/fixed_point.h"
#include "kmeans/pruning.h"

/* The filter keeps TILE_VECTORS * BLOCK sums in registers. */
enum { TILE_VECTORS = 3, TILE_POINTS = TILE_VECTORS * LANES, BLOCK = VECTOR_REGISTERS / 4 };

typedef real_word words __attribute__((vector_size(VECTOR_BYTES), may_alias));

/* What turns a centroid's product into its score. The unit is negated. */
typedef struct {
    real half_norm, unit;
} weight;

/* The same for kept tiles. The tag is the unit's size, with the cluster in its last bits. Sums of
 * products begin at the start. A whole score's half norm is the bits of an integer. */
typedef struct {
    float half_norm, unit;
    int32_t tag;
    u32 start;
} tagged_weight;

/* A short point leaves at least half of a vector idle. */
enum { SHORT_FEATURES = LANES / 2 };

/* Of boxes.h: the centroids in a leaf, and what a leaf's number counts for beside a point's place.
 */
enum { LEAF = 32, VISIT_STEP = 64, MOST_BOXED_FEATURES = 8 };

typedef struct {
    real low, high;
} interval;

/* Of kept_ranks.h. The products of longer points hide their ranking. */
enum { BUNDLE = 16, MOST_BUNDLED_FEATURES = 16, BUNDLE_VECTORS = 1 + MOST_BUNDLED_FEATURES / 2 };

/* A lane is wide enough to hold half of a value's digits as one. */
enum { HALVES = 2, HALF_DIGITS = DIGITS / HALVES };

/* So many points of a cluster are added at once. Hardware prefetchers follow fewer long ones. */
enum { BATCH = 32, LONG_BATCH = 16, LONG_POINT_BYTES = 1024 };

/* So many are listed at once, which may take a list past a batch. */
enum { LISTED_ABREAST = 8, LIST_ROOM = BATCH + LISTED_ABREAST };

/* So many points are sieved at once, and at most so many, in so many bytes of tiles, go through
 * each step of kept.h. */
enum { STRETCH = 8 * TILE_POINTS, KEPT_STRETCH_BYTES = 6 << 10 };

/* A batch, or a tile of kept.h's. */
enum { DENSE_POINTS = MAX((int)BATCH, VECTOR_BYTES / 4 * TILE_VECTORS) };

/* With so few clusters, the points that move have a list for each pair, and are read once. */
enum { MOST_PAIRED = 12 };

enum { MOST_MOVERS = MAX((int)BATCH, STRETCH) + TILE_POINTS };

/* Points that changed their labels, and wait to be listed. The first have been asked for. */
typedef struct {
    u32 points[MOST_MOVERS], to[MOST_MOVERS], from[MOST_MOVERS];
    int count, asked;
} movers;

/* Of the points now in a cluster's cells: all, and those that are there negated. */
typedef struct {
    int terms, leavers;
} tally;

typedef struct {
    kmeans_constants is;
    const real *points, *centroids;
    void *labels, *sums;
    i64 *masses;
    pruning *pruning_state;
    i64 first, end;
    i64 feature_vectors; /* how many vectors hold one point */
    u32 batch_size;
    int ahead_bytes; /* what is asked for with each vector that is added or kept */

    /* Scratch. Cells, tallies, the counts of listed points and movers, and all padding are zero
     * between calls. */
    const char **ahead; /* how far the points, or their kept tiles, have been asked for */
    const real *zeros;  /* a point of them */
    real *dense;        /* points whose features lie apart in the input */
    reals *columns;     /* the tile, by feature and vector */
    reals *units;       /* padded with ones */
    reals *short_units; /* for LANES short points that lie end to end */
    words *cells;       /* by cluster, vector of features and half */
    tally *tallies;
    u32 (*lists)[LIST_ROOM]; /* of points that wait to be added, counted from the group's first */
    u32 *list_sizes;
    movers *movers;
    u64 *keys; /* these four are boxes.h's */
    real *leaves;
    interval *boxes; /* by leaf and feature */
    u32 *visits;
    reals *centre;         /* the rest is the filters' */
    real_word *directions; /* the rounded centroids, row by row */
    words *rows;           /* a vector's rounded points, row by row */
    weight *weights;
    tagged_weight *tagged;
    words *bundles;
    u32 *coarse;    /* kept_coarse.h's centroids */
    words *rounded; /* the tile, by step and vector */
    reals *scores;  /* by centroid and vector */
} pass;

FUNCTION i64 round_up(i64 value, i64 step) {
    return (value + step - 1) / step * step;
}

FUNCTION void *carve(char *scratch, size_t *used, size_t bytes) {
    void *part = scratch ? scratch + *used : NULL;
    *used += round_up((i64)bytes, VECTOR_BYTES);
    return part;
}

/* Each feature doubles the leaves that a point visits, and wide vectors favour the other ways,
 * above all where kept.h takes the points. A float must hold every cluster's number. */
FUNCTION bool has_boxes(const pass *p) {
    int d = p->is.features, k = p->is.clusters, doublings = d + (VECTOR_BYTES == 64 && d >= 4);
    return d <= MOST_BOXED_FEATURES && k >= 4 * VECTOR_BYTES &&
           k >= REAL_BITS * VECTOR_BYTES / 64 << doublings && k <= 1 << 24;
}

FUNCTION i64 leaf_count(const pass *p) {
    return (p->is.clusters + LEAF - 1) / LEAF;
}

FUNCTION i64 list_count(const pass *p) {
    i64 k = p->is.clusters;
    return 2 * k + (k <= MOST_PAIRED ? k * k : 0);
}

/* Returns the bytes used; scratch may be NULL, to learn only that. */
FUNCTION size_t lay_out_scratch(pass *p, char *scratch) {
    size_t used = 0, padded = round_up(p->is.clusters, MAX((int)BUNDLE, 2 * BLOCK));
    p->feature_vectors = round_up(p->is.features, LANES) / LANES;
    p->dense = carve(scratch, &used, DENSE_POINTS * p->feature_vectors * sizeof(reals));
    p->zeros = carve(scratch, &used, p->feature_vectors * sizeof(reals));
    p->columns =
        carve(scratch, &used, MAX((int)LANES, MOST_BOXED_FEATURES) * TILE_VECTORS * sizeof(reals));
    p->units = carve(scratch, &used, p->feature_vectors * sizeof(reals));
    p->short_units = carve(scratch, &used, SHORT_FEATURES * sizeof(reals));
    p->cells = carve(scratch, &used, padded * p->feature_vectors * HALVES * sizeof(words));
    p->tallies = carve(scratch, &used, padded * sizeof(tally));
    p->lists = carve(scratch, &used, list_count(p) * sizeof *p->lists);
    p->list_sizes = carve(scratch, &used, list_count(p) * sizeof(u32));
    p->movers = carve(scratch, &used, sizeof(movers));
    size_t leaves = has_boxes(p) ? leaf_count(p) : 0;
    p->keys = carve(scratch, &used, leaves * LEAF * sizeof(u64));
    p->leaves = carve(scratch, &used, leaves * LEAF * (p->is.features + 1) * sizeof(real));
    p->boxes = carve(scratch, &used, leaves * p->is.features * sizeof(interval));
    p->visits = carve(scratch, &used, (leaves + 1) * TILE_POINTS * sizeof(u32));
    p->centre = carve(scratch, &used, p->feature_vectors * sizeof(reals));
    p->rows = carve(scratch, &used, LANES * p->feature_vectors * sizeof(words));
    p->directions = carve(scratch, &used, padded * p->feature_vectors * sizeof(words));
    p->ahead = carve(scratch, &used, sizeof *p->ahead);
    p->weights = carve(scratch, &used, padded * sizeof(weight));
    p->tagged = carve(scratch, &used, padded * sizeof(tagged_weight));
    p->bundles = carve(scratch, &used, padded * BUNDLE_VECTORS * sizeof(float));
    p->coarse = carve(scratch, &used, padded * BUNDLE_VECTORS * sizeof(u32));
    p->rounded = carve(
        scratch, &used,
        MAX(LANES * p->feature_vectors * TILE_VECTORS * sizeof(words), (size_t)KEPT_STRETCH_BYTES));
    p->scores = carve(scratch, &used, padded * TILE_VECTORS * sizeof(reals));
    return used;
}

FUNCTION pass open_pass(const gb_cpu_call *call) {
    const gb_cpu_arg *args = call->args;
    i64 count = args[1].integer, span = args[2].integer, first = call->group * span;
    pass p = {
        .is = *(const kmeans_constants *)call->constants,
        .points = args[0].pointer,
        .centroids = args[3].pointer,
        .labels = args[5].pointer,
        .sums = args[6].pointer,
        .masses = args[7].pointer,
        .pruning_state = args[8].pointer,
        .first = first,
        .end = first + span < count ? first + span : count,
    };
    p.batch_size = p.is.features * sizeof(real) > LONG_POINT_BYTES ? LONG_BATCH : BATCH;
    if (!call->scratch)
        __builtin_unreachable();
    lay_out_scratch(&p, call->scratch);
    const real *units = args[4].pointer;
    for (i64 f = 0; f < p.feature_vectors * LANES; f++)
        p.units[f / LANES][f % LANES] = f < p.is.features ? units[f] : 1;
    for (i64 i = 0; p.is.features <= SHORT_FEATURES && i < (i64)p.is.features * LANES; i++)
        p.short_units[i / LANES][i % LANES] = units[i % p.is.features];
    *p.ahead = (const char *)(p.points + first * p.is.point_stride);
    return p;
}

typedef union {
    ints vectors[TILE_VECTORS];
    lane_int lanes[TILE_POINTS];
} tile_labels;

/* Up to TILE_POINTS points in ascending order, and what they were found nearest to. */
typedef struct {
    int size;
    int lead; /* the point that is this far on in `indices` is worth asking for early */
    i64 indices[2 * TILE_POINTS];
    tile_labels nearest;
    union {
        reals vectors[TILE_VECTORS];
        real lanes[TILE_POINTS];
    } least, second; /* for pruning: bounds on the squared distances, from above and below */
} tile;

FUNCTION void open_tile(tile *t, i64 first, i64 end) {
    t->size = end - first < TILE_POINTS ? (int)(end - first) : TILE_POINTS;
    t->lead = end - first < 2 * TILE_POINTS ? 0 : TILE_POINTS;
    for (int i = 0; i < 2 * TILE_POINTS; i++)
        t->indices[i] = first + i;
}

FUNCTION u64 every_point(const tile *t) {
    return ((u64)1 << t->size) - 1;
}

/* Lanes past the tile's end repeat its last point. */
FUNCTION int place_of(const tile *t, int v, int lane) {
    return v * LANES + lane < t->size ? v * LANES + lane : t->size - 1;
}

FUNCTION bool is_whole(const tile *t) {
    return t->size == TILE_POINTS && t->indices[TILE_POINTS - 1] == t->indices[0] + TILE_POINTS - 1;
}

/* Whether the tile's values lie end to end in memory. */
FUNCTION bool is_flat(const pass *p, const tile *t) {
    return is_whole(t) && p->is.point_stride == p->is.features && p->is.feature_stride == 1;
}

/* The TILE_VECTORS * features vectors to ask for while a tile is computed. Near the
 * end, and for points that are not rows, this is memory that the cache has anyway. Callers
 * spread the prefetches over their arithmetic, since a burst of them would stall it. */
FUNCTION const reals *tile_ahead(const pass *p, const tile *t) {
    const i64 first = t->indices[0], lead = (i64)2 * TILE_POINTS;
    if (!is_whole(t) || p->is.feature_stride != 1 || first + lead + TILE_POINTS > p->end)
        return p->columns;
    return (const void *)(p->points + (first + lead) * p->is.point_stride);
}

FUNCTION void prefetch(const void *address) {
    __builtin_prefetch(address);
}

/* Touches the pages that follow some bytes, once each. Finding their translations would otherwise
 * hold up the prefetches, and a run of them is found at once. */
FUNCTION void ask_for_pages(const void *from, i64 bytes) {
    enum { PAGE = 4096, RUN = 32 * PAGE };
    for (i64 at = (i64)(-(uintptr_t)from % RUN); at < bytes; at += RUN)
        for (i64 page = 0; page < RUN; page += PAGE + 64)
            prefetch((const char *)from + at + bytes + RUN + page);
}

FUNCTION const real *point_of(const pass *p, i64 index) {
    return p->points + index * p->is.point_stride;
}

FUNCTION const real *copy_row(const pass *p, i64 index, i64 slot) {
    real *row = p->dense + slot * p->is.features;
#pragma GCC unroll 1
    for (i64 f = 0; f < p->is.features; f++)
        row[f] = point_of(p, index)[f * p->is.feature_stride];
    return row;
}

/* A point's features side by side. If they must be copied for that, it is to this slot. */
FUNCTION const real *row_of(const pass *p, i64 index, int slot) {
    return p->is.feature_stride == 1 ? point_of(p, index) : copy_row(p, index, slot);
}

/* A row for each lane, and one to ask for meanwhile. */
typedef struct {
    const real *now[LANES], *ahead[LANES];
} lane_rows;

FUNCTION void find_rows(const pass *p, const tile *t, int v, lane_rows *rows) {
    if (is_flat(p, t)) {
        const real *first = point_of(p, t->indices[v * LANES]);
        for (i64 i = 0; i < LANES; i++) {
            rows->now[i] = first + i * p->is.features;
            rows->ahead[i] = rows->now[i] + (i64)t->lead * p->is.features;
        }
        return;
    }
#pragma GCC unroll 1
    for (int i = 0; i < LANES; i++) {
        rows->now[i] = row_of(p, t->indices[place_of(t, v, i)], i);
        rows->ahead[i] = point_of(p, t->indices[place_of(t, v, i) + t->lead]);
    }
}

FUNCTION int lanes_left(i64 features, i64 v) {
    return features - v * LANES < LANES ? (int)(features - v * LANES) : LANES;
}

/* Count features from the v-th vector of a row, and zeros past them. */
FUNCTION reals load_part(const real *row, i64 v, int count) {
    return __builtin_constant_p(count) && count == LANES ? load(row + v * LANES)
                                                         : load_first(row + v * LANES, count);
}

FUNCTION reals load_features(const pass *p, const real *row, i64 v) {
    if (__builtin_expect((v + 1) * LANES <= p->is.features, 1))
        return load(row + v * LANES);
    return load_first(row + v * LANES, p->is.features % LANES);
}

/* Consecutive points so short that several fill a vector. */
FUNCTION void load_short_points(const pass *p, i64 first, int features) {
    for (i64 v = 0; v < TILE_VECTORS; v++) {
        reals vectors[LANES];
        UNROLL
        for (i64 i = 0; i < features; i++)
            vectors[i] = load(p->points + (first + v * LANES) * features + i * LANES);
        deinterleave(vectors, features);
        UNROLL
        for (i64 f = 0; f < features; f++)
            p->columns[f * TILE_VECTORS + v] = vectors[f];
    }
}

/* Consecutive points of less than a vector. Each load runs on into the next point, whose lanes
 * are dropped, so more points must follow the tile. */
FUNCTION void load_overlapping_points(const pass *p, i64 first) {
    i64 features = p->is.features;
    const real *point = p->points + first * features;
    reals *columns = p->columns;
    for (i64 v = 0; v < TILE_VECTORS; v++) {
        reals vectors[LANES];
        UNROLL
        for (i64 i = 0; i < LANES; i++, point += features)
            vectors[i] = load(point);
        deinterleave(vectors, LANES);
        UNROLL
        for (i64 f = 0; f < LANES; f++)
            if (f < features)
                columns[f * TILE_VECTORS + v] = vectors[f];
    }
}

FUNCTION void load_any_points(const pass *p, const tile *t) {
    for (int v = 0; v < TILE_VECTORS; v++) {
        lane_rows rows;
        find_rows(p, t, v, &rows);
        reals vectors[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++) {
            prefetch(rows.ahead[i]);
            vectors[i] = load_first(rows.now[i], p->is.features);
        }
        deinterleave(vectors, LANES);
        UNROLL
        for (i64 f = 0; f < LANES; f++)
            if (f < p->is.features)
                p->columns[f * TILE_VECTORS + v] = vectors[f];
    }
}

/* For points of up to a vector. */
static void load_columns(const pass *p, const tile *t) {
    int features = p->is.features;
    i64 first = t->indices[0];
    bool is_dense = is_flat(p, t);
    if (is_dense && features == 2)
        load_short_points(p, first, 2);
    else if (is_dense && features == 4 && LANES >= 4)
        load_short_points(p, first, LANES >= 4 ? 4 : 1);
    else if (is_dense && features == 8 && LANES >= 8)
        load_short_points(p, first, LANES >= 8 ? 8 : 1);
    else if (is_dense && features == LANES)
        load_short_points(p, first, LANES);
    else if (is_dense && features < LANES && first + TILE_POINTS + LANES <= p->end)
        load_overlapping_points(p, first);
    else
        load_any_points(p, t);
}

FUNCTION void store_label(const pass *p, i64 index, lane_int label) {
    if (p->is.label_bytes == 1)
        ((u8 *)p->labels)[index] = (u8)label;
    else if (p->is.label_bytes == 2)
        ((u16 *)p->labels)[index] = (u16)label;
    else
        ((u32 *)p->labels)[index] = (u32)label;
}

/* It is past the last cluster where the point has none yet. */
FUNCTION lane_int load_label(const pass *p, i64 index) {
    if (p->is.label_bytes == 1)
        return ((const u8 *)p->labels)[index];
    if (p->is.label_bytes == 2)
        return ((const u16 *)p->labels)[index];
    return (lane_int)(((const u32 *)p->labels)[index] & INT32_MAX);
}

#endif
