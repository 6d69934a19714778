/* Labelling by tiles of shorts that the first iteration keeps. With few clusters, rounding and
 * turning the points would cost more than their products, and reading them twice as much.
 *
 * All points share one unit. So their lengths come from the shorts,
 * and floats in that unit serve either type. A point that is too long for the unit stays in doubt.
 * They are kept negated, so that their products add to a score. Scores are of two kinds:
 *
 * Weighted ones and their margin are filter.h's. It grows with the centroids' distance from the
 * centre, and so suits unclustered points.
 *
 * Whole ones round the centroids in the points' unit, and are exact: half the squared distance
 * between two rounded rows, less the point's part. By the triangle inequality, the true distance is
 * within the two losses of that one. So their margin grows only with a point's distance from its
 * centroid, and they take no arithmetic but the products. A centroid that is too long is drawn in
 * to RADIUS, which brings it nearer to every shorter point. */
#ifndef KMEANS_CPU_KEPT_H
#define KMEANS_CPU_KEPT_H

#include "kmeans/cpu/accumulate.h"
#include "kmeans/cpu/filter.h"
#include "kmeans/gaps.h"

#if !defined(ISA_avx512) && !defined(ISA_avx2)

/* Without products of shorts, nothing is kept. */
enum { KEPT_POINTS = TILE_POINTS };

typedef struct {
    char *tiles;
    bool is_new;
} keeper;

static size_t kept_bytes(const kmeans_constants *constants, i64 points) {
    (void)constants, (void)points;
    return 0;
}

#define kept_cost(p) 0
#define open_keeper(p, call, made) ((filter){0})
#define finish_writing() ((void)0)
#define label_kept_tile(p, from, by, first, gaps) ((void)(gaps), 0)

#else

#include "kmeans/cpu/kept_ranks.h"

/* With this added, a whole score has the bits of a positive float, and ranks as one. Points within
 * INNER_RADIUS are shorter than a centroid that was drawn in, whatever was rounded. */
enum { WHOLE_BIAS = 525000000, INNER_RADIUS = RADIUS - 200 };

/* It lasts for one group. */
typedef struct {
    char *tiles; /* NULL where none are kept */
    bool is_new; /* they are yet to be written */
    real unit;
    float radius;        /* negative if a centroid lies too far out */
    float slope, offset; /* these give a point's w from its length */
    float underflow;     /* in squared units */
    bool is_whole;       /* the kind of scores */
    float g, share;      /* filter.h's, and the share of error in a length */
    float loss;          /* what rounding takes from a point, at most */
    float losses;        /* the same from a point and a centroid */
    struct {
        i64 tiles, doubts;
    } records[2]; /* of each kind so far */
} keeper;

/* As filter.h counts them, for LANES points. */
FUNCTION i64 kept_cost(const pass *p) {
    return (round_up(p->is.clusters, BLOCK / 4) * (kept_steps(p) + 5) + 40) * LANES / FLOAT_LANES;
}

/* Shorter points cost less as they are, and on very few features many centroids lie within the
 * margin. With many clusters, long points are better off in filter.h's bytes. */
static size_t kept_bytes(const kmeans_constants *constants, i64 points) {
    pass p = {.is = *constants};
    i64 d = p.is.features, k = p.is.clusters;
    i64 least = REAL_BITS == 32 ? (k < 32 ? 6 : 4) : (k <= 128 ? 2 : 3);
    bool pays =
        d >= least && d <= MOST_FILTERED && k < CLUSTER_MASK && (k <= 256 || !bytes_pay(&p));
    return pays && !has_boxes(&p) ? points / KEPT_POINTS * tile_bytes(&p) : 0;
}

#define FLOAT_ROUNDOFF 0x1p-24F

/* Among so many centroids, a point is about as near to its own as that is to the centre. */
FUNCTION bool is_crowded(const pass *p) {
    return 2 * (i64)p->is.clusters >= (i64)p->is.features * p->is.features;
}

FUNCTION float whole_half_norm(const pass *p, int cluster) {
    i64 pitch = p->feature_vectors * LANES;
    u16 *shorts = (u16 *)p->directions + cluster * pitch;
    if (cluster >= p->is.clusters) {
        memset(shorts, 0, pitch * sizeof *shorts);
        return INFINITY;
    }
    u32 norm = 0;
    for (i64 f = 0; f < pitch; f += LANES) {
        int16_t part[LANES];
        memcpy(part, shorts + f, sizeof part);
#pragma omp simd reduction(+ : norm)
        for (int i = 0; i < LANES; i++)
            norm += part[i] * part[i];
    }
    return f32_from_bits(norm / 2 + WHOLE_BIAS);
}

/* Returns the filter for points in doubt, which shares the centre and the rounded centroids. */
static filter prepare_scores(const pass *p, keeper *made, bool is_whole) {
    real unit = made->unit;
    filter by = round_centroids(p, false, is_whole ? unit : 0);
    bool reaches = by.reaches && by.widest.half_norm / unit / unit <= (real)0x1p120;
    made->is_whole = is_whole && reaches;
    made->radius = !reaches ? -1 : (float)(is_whole ? INNER_RADIUS : RADIUS);
    made->slope = 1.01F * (16 * FLOAT_ROUNDOFF * (float)by.longest + (float)by.roughest);
    made->offset = 1.01F * made->loss * (float)(by.longest + by.roughest) + 1;
    made->losses = 1.01F * (made->loss + (float)by.roughest) + 16 * FLOAT_ROUNDOFF * RADIUS +
                   2 * sqrt(made->underflow);
    int grain = grain_of(p, made->is_whole);
    for (int j = 0; j < round_up(p->is.clusters, MAX(grain, BLOCK)); j++) {
        weight own = reaches ? p->weights[j] : (weight){0};
        float step = (float)(-own.unit / unit);
        float half_norm = made->is_whole
                              ? whole_half_norm(p, j)
                              : (float)(own.half_norm / unit / unit) * (1 - 8 * FLOAT_ROUNDOFF);
        int32_t size = (int32_t)(f32_bits(fabs(step)) & ~CLUSTER_MASK), first = j & -grain;
        if (made->is_whole)
            size = -own.unit > unit ? DRAWN_IN : 0;
        p->tagged[j] = (tagged_weight){half_norm, step, size | j};
        p->tagged[first].tag = MAX(p->tagged[first].tag, size | first);
        if (grain == FLOAT_LANES)
            add_to_bundle(p, j);
    }
    return by;
}

static filter open_keeper(pass *p, const gb_cpu_call *call, keeper *made) {
    const real *frame = call->args[9].pointer, *centre = frame + 1;
    memcpy(p->centre, centre, p->is.features * sizeof *centre);
    real unit = sqrt(MIN(frame[0], LARGEST_NORM / 2) + underflow(p)) / RADIUS;
    /* Each kind starts out as having left one point of a tile in doubt. */
    *made = (keeper){.tiles = call->args[10].pointer,
                     .is_new = call->args[11].integer == 0,
                     .unit = unit,
                     .underflow = (float)(underflow(p) / unit / unit) + 0x1p-100F,
                     .g = (float)norm_error(p),
                     .share = (float)(p->is.features + 16) * FLOAT_ROUNDOFF,
                     .loss = sqrt((float)p->is.features) / 2,
                     .records = {{4, 4}, {4, 4}}};
    p->ahead_bytes = made->is_new ? VECTOR_BYTES / 2 : VECTOR_BYTES;
    return prepare_scores(p, made, is_crowded(p));
}

/* Changes to the other kind of scores if that has left fewer in doubt. */
FUNCTION void review_scores(const pass *p, keeper *own, filter *by, u64 doubtful) {
    bool now = own->is_whole;
    own->records[now].doubts += __builtin_popcountll(doubtful);
    own->records[now].tiles++;
    if (own->radius > 0 && 3 * own->records[now].doubts * own->records[!now].tiles >
                               4 * own->records[!now].doubts * own->records[now].tiles)
        *by = prepare_scores(p, own, !now);
}

/* ---- Settling a tile ---- */

/* Of a vector's points, in units. */
typedef struct {
    floats lengths;           /* of their shorts, as they were kept */
    floats longest, shortest; /* allowing for the rounding of that */
} spans;

FUNCTION spans spans_of(const keeper *from, const kept_tile *kept, i64 v) {
    floats lengths = kept->lengths[v];
    return (spans){lengths, lengths * (1 + from->share), lengths * (1 - from->share)};
}

/* From distances in units: at most `near` to a point's centroid, and at least `far` to others. */
FUNCTION void store_gaps(const pass *p, const keeper *from, floats lengths, floats near, floats far,
                         float *gaps) {
    far = (floats)where_less(lengths, WIDE(set1_ps)(from->radius), (int32s)far, (int32s){0});
    float nears[FLOAT_LANES], fars[FLOAT_LANES], unit = (float)from->unit;
    memcpy(nears, &near, sizeof nears);
    memcpy(fars, &far, sizeof fars);
#pragma omp simd
    for (int i = 0; i < FLOAT_LANES; i++)
        gaps[i] = gap_between(nears[i] * unit, fars[i] * unit, p->is.features);
}

/* These two return a bit for each lane whose winner is certain, if its point is not too long. */
FUNCTION unsigned settle_weighted(const pass *p, const keeper *from, spans of, int32s errors,
                                  tagged_ranks ranks, float *gaps) {
    float g = from->g;
    floats unit = (floats)(ranks.tags | CLUSTER_MASK), longest = of.longest + from->loss;
    floats norm = longest * longest, slip = 6 * (float)ROUNDOFF * norm + 2 * from->underflow;
    floats spread = 2 * __builtin_convertvector(errors, floats) +
                    (g + 16 * FLOAT_ROUNDOFF) * 1.01F * RADIUS * RADIUS * unit;
    floats upper = ranks.least + spread * unit + slip;
    floats near = WIDE(max_ps)(norm + 2 * upper, (floats){0});
    if (gaps) {
        floats shortest = WIDE(max_ps)(of.shortest - from->loss, (floats){0});
        floats far = (1 - g) * shortest * shortest + 2 * ranks.second - 4 * from->underflow;
        store_gaps(p, from, of.lengths, WIDE(sqrt_ps)(near), WIDE(sqrt_ps)(far), gaps);
    }
    return floats_less(upper + slip + g * near, ranks.second);
}

FUNCTION floats doubled(floats whole_scores) {
    return 2 * __builtin_convertvector((int32s)((uint32s)whole_scores - WHOLE_BIAS), floats);
}

/* The lengths' share covers these roundings, and halving a norm takes less than 1 from a score. */
FUNCTION unsigned settle_whole(const pass *p, const keeper *from, spans of, tagged_ranks ranks,
                               float *gaps) {
    floats near = WIDE(sqrt_ps)(of.longest * of.longest + doubled(ranks.least) + 1);
    /* A winner that may have been drawn in is at any distance, which a NaN stands for. */
    near = (floats)where_less(near + of.longest, WIDE(set1_ps)(INNER_RADIUS - from->losses),
                              (int32s)near, (int32s)near | ((ranks.tags & DRAWN_IN) != 0));
    floats margin = 2 * from->losses + 2 * from->g * near;
    floats lead =
        __builtin_convertvector((int32s)((uint32s)ranks.second - (uint32s)ranks.least), floats);
    if (gaps) {
        floats far = WIDE(sqrt_ps)(of.shortest * of.shortest + doubled(ranks.second));
        store_gaps(p, from, of.lengths, near + from->losses, far - from->losses, gaps);
    }
    return floats_less(1.01F * margin * (near + margin) + 1, lead);
}

FUNCTION void ask_for_point(const pass *p, i64 index) {
    enum { LINE = 64 / sizeof(real), MOST = 4096 / sizeof(real) };
    const real *point = point_of(p, index);
    int count = MIN(p->is.features, MOST);
    for (int f = 0; f < count; f += LINE)
        prefetch(point + f);
    prefetch(point + count - 1);
}

/* Stores a tile's labels, and takes the points that changed theirs from one sum to another. */
FUNCTION void move_kept_points(const pass *shared, i64 first, const tagged_ranks *ranks,
                               bool are_new) {
    pass p = *shared;
    union {
        int32s vectors[TILE_VECTORS];
        int32_t lanes[KEPT_POINTS];
    } now, before;
    u64 moved = 0;
    UNROLL
    for (i64 v = 0; v < TILE_VECTORS; v++) {
        char *stored = (char *)p.labels + (first + v * FLOAT_LANES) * p.is.label_bytes;
        /* The scores of a point that is too long may name no cluster. */
        now.vectors[v] = (int32s)WIDE(min_epi32)((wide_ints)(ranks[v].tags & CLUSTER_MASK),
                                                 WIDE(set1_epi32)(p.is.clusters - 1));
        before.vectors[v] = exchange_labels(stored, p.is.label_bytes, now.vectors[v]);
        moved |= (u64)words_differ(now.vectors[v], before.vectors[v]) << v * FLOAT_LANES;
    }
    for (int at = 0; are_new && at < KEPT_POINTS; at++)
        list_point(shared, &p, first + at, now.lanes[at]);
    for (moved = are_new ? 0 : moved; moved; moved &= moved - 1) {
        int at = __builtin_ctzll(moved);
        ask_for_point(&p, first + at);
        list_move(shared, &p, first + at, now.lanes[at], before.lanes[at]);
    }
}

/* The sums go on asking for later tiles, unless they are far ahead. */
FUNCTION void aim_past(const pass *p, const kept_tile *kept) {
    enum { FARTHEST_AHEAD = 128 << 10 };
    const char *next = (const char *)kept + tile_bytes(p) + BYTES_AHEAD;
    if ((uintptr_t)*p->ahead - (uintptr_t)next > FARTHEST_AHEAD)
        *p->ahead = next;
}

/* Moves a tile's points to their likeliest clusters, and gives them gaps unless those are NULL.
 * Returns a bit for each that is in doubt. */
static u64 label_kept_tile(const pass *p, keeper *from, filter *by, i64 first, float *gaps) {
    kept_tile *kept = (kept_tile *)(from->tiles + first / KEPT_POINTS * tile_bytes(p));
    ask_for_page(kept);
    ask_for_page(point_of(p, first));
    if (from->is_new)
        kept = write_tile(p, first, from->unit, kept);
    else
        aim_past(p, kept);
    int32s errors[TILE_VECTORS];
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
        errors[v] = __builtin_convertvector(
            (spans_of(from, kept, v).longest + from->loss) * from->slope + from->offset, int32s);
    tagged_ranks ranks[TILE_VECTORS];
    rank_tile(p, kept, from->is_whole ? NULL : errors, ranks);
    u64 doubtful = ((u64)1 << KEPT_POINTS) - 1;
    UNROLL
    for (i64 v = 0; v < TILE_VECTORS; v++) {
        spans of = spans_of(from, kept, v);
        float *own = gaps ? gaps + v * FLOAT_LANES : NULL;
        unsigned lanes = from->is_whole ? settle_whole(p, from, of, ranks[v], own)
                                        : settle_weighted(p, from, of, errors[v], ranks[v], own);
        doubtful ^= (u64)(lanes & floats_less(of.lengths, WIDE(set1_ps)(from->radius)))
                    << v * FLOAT_LANES;
    }
    move_kept_points(p, first, ranks, from->is_new);
    if (!is_crowded(p))
        review_scores(p, from, by, doubtful);
    return doubtful;
}

#endif
#endif
