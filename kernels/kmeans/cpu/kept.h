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
    i64 stretch_tiles;
} keeper;

static size_t kept_bytes(const kmeans_constants *constants, i64 points) {
    (void)constants, (void)points;
    return 0;
}

#define kept_cost(p) 0
#define open_keeper(p, call, made) ((filter){0})
#define finish_writing() ((void)0)
#define label_kept_tiles(p, from, by, first, tiles, gaps, doubts) ((void)(gaps), 0)

#else

#include "kmeans/cpu/kept_ranks.h"

/* With this added, a whole score has the bits of a positive float, and ranks as one. Points within
 * INNER_RADIUS are shorter than a centroid that was drawn in, whatever was rounded. */
enum { WHOLE_BIAS = 525000000, INNER_RADIUS = RADIUS - 200 };

enum { STRETCH_TILES = STRETCH / KEPT_POINTS };

/* It lasts for one group. */
typedef struct {
    char *tiles; /* NULL where none are kept */
    bool is_new; /* they are yet to be written */
    i64 stretch_tiles;
    i64 asked_bytes; /* of new points, while a tile is ranked */
    real unit;
    float radius;        /* negative if a centroid lies too far out */
    float slope, offset; /* these give a point's w from its length */
    float underflow;     /* in squared units */
    bool is_whole;       /* the kind of scores */
    bool folds;          /* the centroids allow it */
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
    int16_t *shorts = shorts_of(p, cluster);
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
    limits within = {.finest = is_whole ? unit : 0,
                     .largest = may_fold(p) && !is_whole ? LARGEST_FOLDED - 1 : 0};
    filter by = round_centroids(p, false, within);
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
        p->tagged[j] =
            (tagged_weight){half_norm, step, size | j, made->is_whole ? f32_bits(half_norm) : 0};
        p->tagged[first].tag = MAX(p->tagged[first].tag, size | first);
        if (grain == BUNDLE)
            add_to_bundle(p, j);
    }
    made->folds = may_fold(p) && cross_centroids(p);
    return by;
}

/* Ranking asks for as much as memory delivers meanwhile, about five bytes for a feature and a
 * centroid. The sums ask for the rest, and share that with the rounding of new tiles. */
FUNCTION void share_out_asking(pass *p, keeper *made) {
    i64 bytes = KEPT_POINTS * (i64)sizeof(real), ranked = MIN(bytes, 16 * (i64)p->is.clusters / 3);
    i64 shares = made->is_new ? 2 * bytes : bytes;
    made->asked_bytes = ranked * p->is.features;
    p->ahead_bytes = (int)(round_up(VECTOR_BYTES * (bytes - ranked), shares) / shares);
}

FUNCTION real unit_of(const pass *p, const real *frame) {
    real room = may_fold(p) ? (real)RADIUS / LARGEST_FOLDED : 1;
    real reach = MAX(frame[KMEANS_KEPT_LENGTH], frame[KMEANS_KEPT_FEATURE] * room * room);
    return sqrt(MIN(reach, LARGEST_NORM / 2) + underflow(p)) / RADIUS;
}

static filter open_keeper(pass *p, const gb_cpu_call *call, keeper *made) {
    const real *frame = call->args[9].pointer, *centre = frame + KMEANS_KEPT_CENTRE;
    memcpy(p->centre, centre, p->is.features * sizeof *centre);
    real unit = unit_of(p, frame);
    /* Each kind starts out as having left one point of a tile in doubt. */
    *made = (keeper){.tiles = call->args[10].pointer,
                     .is_new = call->args[11].integer == 0,
                     .stretch_tiles = CLAMP(KEPT_STRETCH_BYTES / tile_bytes(p), 1, STRETCH_TILES),
                     .unit = unit,
                     .underflow = (float)(underflow(p) / unit / unit) + 0x1p-100F,
                     .g = (float)norm_error(p),
                     .share = (float)(p->is.features + 16) * FLOAT_ROUNDOFF,
                     .loss = sqrt((float)p->is.features) / 2,
                     .records = {{4, 4}, {4, 4}}};
    share_out_asking(p, made);
    /* Weighting the scores of short points takes a good part of their time. */
    return prepare_scores(p, made, is_crowded(p) || p->is.features <= 24);
}

/* Changes to the other kind of scores if that has left fewer in doubt. */
FUNCTION void review_scores(const pass *p, keeper *own, filter *by, i64 tiles, i64 doubts) {
    bool now = own->is_whole;
    own->records[now].doubts += doubts;
    own->records[now].tiles += tiles;
    if (own->radius > 0 && 3 * own->records[now].doubts * own->records[!now].tiles >
                               4 * own->records[!now].doubts * own->records[now].tiles)
        *by = prepare_scores(p, own, !now);
}

/* ---- Settling a tile ---- */

#define fused_floats(a, b, c) ((floats)WIDE(fmadd_ps)(a, b, c))
#define splat_float(x) ((floats)WIDE(set1_ps)(x))

/* No point is longer, in units. The share allows for the rounding of its shorts' length. */
FUNCTION floats longest_of(const keeper *from, floats lengths) {
    return fused_floats(lengths, splat_float(1 + from->share), splat_float(from->loss));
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
FUNCTION unsigned settle_weighted(const pass *p, const keeper *from, floats lengths, int32s errors,
                                  tagged_ranks ranks, float *gaps) {
    float g = from->g, of_norms = (g + 16 * FLOAT_ROUNDOFF) * 1.01F * RADIUS * RADIUS;
    floats unit = (floats)(ranks.tags | CLUSTER_MASK), longest = longest_of(from, lengths);
    floats norm = longest * longest, error = __builtin_convertvector(errors, floats);
    floats slip =
        fused_floats(norm, splat_float(6 * (float)ROUNDOFF), splat_float(2 * from->underflow));
    floats spread = fused_floats(unit, splat_float(of_norms), 2 * error);
    floats upper = fused_floats(spread, unit, ranks.least) + slip;
    floats near = WIDE(max_ps)(fused_floats(upper, splat_float(2), norm), (floats){0});
    if (gaps) {
        floats shortest = WIDE(max_ps)(lengths * (1 - from->share) - from->loss, (floats){0});
        floats far = (1 - g) * shortest * shortest + 2 * ranks.second - 4 * from->underflow;
        store_gaps(p, from, lengths, WIDE(sqrt_ps)(near), WIDE(sqrt_ps)(far), gaps);
    }
    return floats_less(fused_floats(near, splat_float(g), upper + slip), ranks.second);
}

FUNCTION floats doubled(floats whole_scores) {
    return 2 * __builtin_convertvector((int32s)((uint32s)whole_scores - WHOLE_BIAS), floats);
}

/* The lengths' share covers these roundings, and halving a norm takes less than 1 from a score. */
FUNCTION unsigned settle_whole(const pass *p, const keeper *from, floats lengths,
                               tagged_ranks ranks, float *gaps) {
    floats longest = lengths * (1 + from->share), shortest = lengths * (1 - from->share);
    floats near = WIDE(sqrt_ps)(fused_floats(longest, longest, doubled(ranks.least)) + 1);
    /* A winner that may have been drawn in is at any distance, which a NaN stands for. */
    near = (floats)where_less(near + longest, WIDE(set1_ps)(INNER_RADIUS - from->losses),
                              (int32s)near, (int32s)near | ((ranks.tags & DRAWN_IN) != 0));
    floats margin = 2 * from->losses + 2 * from->g * near;
    floats lead =
        __builtin_convertvector((int32s)((uint32s)ranks.second - (uint32s)ranks.least), floats);
    if (gaps) {
        floats far = WIDE(sqrt_ps)(shortest * shortest + doubled(ranks.second));
        store_gaps(p, from, lengths, near + from->losses, far - from->losses, gaps);
    }
    return floats_less(1.01F * margin * (near + margin) + 1, lead);
}

/* ---- A stretch of tiles. Each step takes them all, so that their long chains overlap. ---- */

typedef struct {
    int32s errors[STRETCH_TILES * TILE_VECTORS];
    tagged_ranks ranks[STRETCH_TILES * TILE_VECTORS];
    i64 first, tiles;
    const char *kept;
    u64 doubtful[STRETCH_TILES];
} stretch;

FUNCTION const kept_tile *tile_of(const pass *p, const stretch *some, i64 i) {
    return (const kept_tile *)(some->kept + i * tile_bytes(p));
}

FUNCTION void bound_errors(const pass *p, const keeper *shared, stretch *some) {
    keeper from = *shared;
    for (i64 i = 0, tiles = some->tiles; i < tiles; i++) {
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++) {
            floats longest = longest_of(&from, tile_of(p, some, i)->lengths[v]);
            some->errors[i * TILE_VECTORS + v] = __builtin_convertvector(
                fused_floats(longest, splat_float(from.slope), splat_float(from.offset)), int32s);
        }
    }
}

FUNCTION void settle_tiles(const pass *p, const keeper *shared, stretch *some, bool are_whole,
                           float *gaps) {
    keeper from = *shared;
    for (i64 i = 0, tiles = some->tiles; i < tiles; i++) {
        u64 doubtful = ((u64)1 << KEPT_POINTS) - 1;
        UNROLL
        for (i64 v = 0; v < TILE_VECTORS; v++) {
            floats lengths = tile_of(p, some, i)->lengths[v];
            float *own = gaps ? gaps + i * KEPT_POINTS + v * FLOAT_LANES : NULL;
            tagged_ranks ranks = some->ranks[i * TILE_VECTORS + v];
            unsigned lanes = are_whole
                                 ? settle_whole(p, &from, lengths, ranks, own)
                                 : settle_weighted(p, &from, lengths,
                                                   some->errors[i * TILE_VECTORS + v], ranks, own);
            doubtful ^= (u64)(lanes & floats_less(lengths, WIDE(set1_ps)(from.radius)))
                        << v * FLOAT_LANES;
        }
        some->doubtful[i] = doubtful;
    }
}

/* Stores the labels, and takes the points that changed theirs from one sum to another. */
FUNCTION void move_kept_points(const pass *shared, const stretch *some, bool are_new) {
    pass p = *shared;
    u32 points[STRETCH], now[STRETCH], before[STRETCH];
    u64 moved[STRETCH_TILES];
    i64 first = some->first, tiles = some->tiles;
    for (i64 i = 0; i < tiles; i++) {
        moved[i] = 0;
        UNROLL
        for (i64 v = 0, at = i * KEPT_POINTS; v < TILE_VECTORS; v++, at += FLOAT_LANES) {
            /* The scores of a point that is too long may name no cluster. */
            int32s to = (int32s)WIDE(min_epi32)(
                (wide_ints)(some->ranks[i * TILE_VECTORS + v].tags & CLUSTER_MASK),
                WIDE(set1_epi32)(p.is.clusters - 1));
            int32s from = exchange_labels((char *)p.labels + (first + at) * p.is.label_bytes,
                                          p.is.label_bytes, to);
            for (int lane = 0; lane < FLOAT_LANES; lane++)
                points[at + lane] = (u32)(first - p.first + at) + lane;
            memcpy(now + at, &to, sizeof to);
            memcpy(before + at, &from, sizeof from);
            moved[i] |= (u64)words_differ(to, from) << v * FLOAT_LANES;
        }
    }
    if (are_new) {
        list_points(shared, points, now, (int)tiles * KEPT_POINTS);
        return;
    }
    /* Movers come from memory while the next stretch is ranked. */
    if (p.movers->count) {
        ask_for_movers(&p);
        list_movers(shared);
    }
    for (i64 i = 0, at = 0; i < tiles; i++, at += KEPT_POINTS)
        note_movers(&p, moved[i], points + at, now + at, before + at);
}

/* New tiles ask for later points. Others ask for later tiles, which the first centroids will read
 * at once, and the sums go on from there unless they are far ahead. */
FUNCTION void aim_ahead(const pass *p, const keeper *from, const stretch *some, const char *kept,
                        ranking_task *task) {
    enum { FARTHEST_AHEAD = 128 << 10 };
    i64 bytes = some->tiles * tile_bytes(p);
    ask_for_pages(kept, bytes);
    if (from->is_new || p->movers->count)
        ask_for_pages(point_of(p, some->first),
                      some->tiles * KEPT_POINTS * p->is.features * (i64)sizeof(real));
    if (from->is_new) {
        task->ahead = *p->ahead, task->asked_bytes = from->asked_bytes;
        *p->ahead += some->tiles * from->asked_bytes;
        return;
    }
    task->ahead = kept + BYTES_AHEAD + (p->is.clusters > WIDE_BLOCK ? tile_bytes(p) : 0);
    task->asked_bytes = tile_bytes(p);
    const char *next = kept + bytes + BYTES_AHEAD;
    if ((uintptr_t)*p->ahead - (uintptr_t)next > FARTHEST_AHEAD)
        *p->ahead = next;
}

/* Moves the tiles' points to their likeliest clusters, and gives them gaps unless those are NULL.
 * Lists those that are in doubt, and returns how many. */
static int label_kept_tiles(const pass *p, keeper *from, filter *by, i64 first, i64 tiles,
                            float *gaps, i64 *doubts) {
    char *kept = from->tiles + first / KEPT_POINTS * tile_bytes(p);
    stretch some;
    some.first = first, some.tiles = tiles;
    some.kept = from->is_new ? write_tiles(p, first, tiles, from->unit, kept) : kept;
    ranking_task task = {.first = tile_of(p, &some, 0), .count = tiles, .ranks = some.ranks};
    aim_ahead(p, from, &some, kept, &task);
    if (!from->is_whole) {
        bound_errors(p, from, &some);
        task.errors = some.errors;
    }
    rank_tiles(p, &task, from->folds);
    if (gaps)
        settle_tiles(p, from, &some, from->is_whole, gaps);
    else if (from->is_whole)
        settle_tiles(p, from, &some, true, NULL);
    else
        settle_tiles(p, from, &some, false, NULL);
    move_kept_points(p, &some, from->is_new);
    int count = 0;
    for (i64 i = 0; i < tiles; i++)
        for (u64 rest = some.doubtful[i]; rest; rest &= rest - 1)
            doubts[count++] = first + i * KEPT_POINTS + __builtin_ctzll(rest);
    if (!is_crowded(p))
        review_scores(p, from, by, tiles, count);
    return count;
}

#endif
#endif
