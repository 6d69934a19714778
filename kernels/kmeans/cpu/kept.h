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

#include "kmeans/cpu/filter.h"
#include "kmeans/cpu/moves.h"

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
#define close_keeper(p, own) ((void)0)
#define label_kept_tiles(p, from, by, first, tiles, gaps, doubts) ((void)(gaps), 0)

#else

#include "kmeans/cpu/kept_coarse.h"

enum { STRETCH_TILES = STRETCH / KEPT_POINTS };

/* It lasts for one group. */
typedef struct {
    tile contested; /* points in doubt between a few centroids */
    candidates pairs;
    char *tiles; /* NULL where none are kept */
    i64 stretch_tiles;
    i64 asked_bytes; /* of new points, while a tile is ranked */
    struct {
        i64 tiles, doubts;
    } records[2]; /* of each kind so far */
    coarsening coarse;
    margins margins;
    bool is_new;   /* the tiles are yet to be written */
    bool is_whole; /* the kind of scores */
    bool folds;    /* the centroids allow it */
} keeper;

/* As filter.h counts them, for LANES points. */
FUNCTION i64 kept_cost(const pass *p) {
    i64 each = has_coarse(p) ? (kept_steps(p) + 5) / 2 : kept_steps(p) + (has_bundles(p) ? 2 : 5);
    return (round_up(p->is.clusters, BLOCK / 4) * each + 40) * LANES / FLOAT_LANES;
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

/* Among so many centroids, a point is about as near to its own as that is to the centre. */
FUNCTION bool is_crowded(const pass *p) {
    return 2 * (i64)p->is.clusters >= (i64)p->is.features * p->is.features;
}

/* Storing every score costs such points less than labelling the doubtful ones afresh. */
FUNCTION bool has_contests(const pass *p) {
    return p->is.features >= 2 * LONG_FEATURES && p->is.clusters >= 12;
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
    margins *of = &made->margins;
    real unit = of->unit;
    limits within = {.finest = is_whole ? unit : 0,
                     .largest = may_fold(p) && !is_whole ? LARGEST_FOLDED - 1 : 0};
    filter by = round_centroids(p, false, within);
    bool reaches = by.reaches && by.widest.half_norm / unit / unit <= (real)0x1p120;
    made->is_whole = is_whole && reaches;
    of->radius = !reaches ? -1 : (float)(is_whole ? INNER_RADIUS : RADIUS);
    of->slope = 1.01F * (16 * FLOAT_ROUNDOFF * (float)by.longest + (float)by.roughest);
    of->offset = 1.01F * of->loss * (float)(by.longest + by.roughest) + 1;
    of->losses = 1.01F * (of->loss + (float)by.roughest) + 16 * FLOAT_ROUNDOFF * RADIUS +
                 2 * sqrt(of->underflow);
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
    *made = (keeper){
        .tiles = call->args[10].pointer,
        .is_new = call->args[11].integer == 0,
        .stretch_tiles =
            has_contests(p) ? 1 : CLAMP(KEPT_STRETCH_BYTES / tile_bytes(p), 1, STRETCH_TILES),
        .margins = {.unit = unit,
                    .underflow = (float)(underflow(p) / unit / unit) + 0x1p-100F,
                    .g = (float)norm_error(p),
                    .share = (float)(p->is.features + 16) * FLOAT_ROUNDOFF,
                    .loss = sqrt((float)p->is.features) / 2},
        .records = {{4, 4}, {4, 4}}};
    share_out_asking(p, made);
    /* Weighting the scores of short points takes a good part of their time. */
    filter by = prepare_scores(p, made, is_crowded(p) || p->is.features <= 24);
    if (has_coarse(p) && made->is_whole) {
        made->coarse = open_coarse(p, sqrt((double)frame[KMEANS_KEPT_USUAL]) / unit);
        made->stretch_tiles -= made->stretch_tiles % 2;
    }
    return by;
}

/* Changes to the other kind of scores if that has left fewer in doubt. */
FUNCTION void review_scores(const pass *p, keeper *own, filter *by, i64 tiles, i64 doubts) {
    bool now = own->is_whole;
    own->records[now].doubts += doubts;
    own->records[now].tiles += tiles;
    if (own->margins.radius > 0 && 3 * own->records[now].doubts * own->records[!now].tiles >
                                       4 * own->records[!now].doubts * own->records[now].tiles)
        *by = prepare_scores(p, own, !now);
}

/* ---- A stretch of tiles. Each step takes them all, so that their long chains overlap. ---- */

typedef struct {
    int32s errors[STRETCH_TILES * TILE_VECTORS];
    tagged_ranks ranks[STRETCH_TILES * TILE_VECTORS];
    floats limits[TILE_VECTORS]; /* of the last tile */
    i64 first, tiles;
    const char *kept;
    u64 doubtful[STRETCH_TILES];
} stretch;

FUNCTION const kept_tile *tile_of(const pass *p, const stretch *some, i64 i) {
    return (const kept_tile *)(some->kept + i * tile_bytes(p));
}

FUNCTION void bound_errors(const pass *p, const keeper *shared, stretch *some) {
    margins from = shared->margins;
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
    margins from = shared->margins;
    for (i64 i = 0, tiles = some->tiles; i < tiles; i++) {
        u64 doubtful = ((u64)1 << KEPT_POINTS) - 1;
        UNROLL
        for (i64 v = 0; v < TILE_VECTORS; v++) {
            floats lengths = tile_of(p, some, i)->lengths[v];
            float *own = gaps ? gaps + i * KEPT_POINTS + v * FLOAT_LANES : NULL;
            tagged_ranks ranks = some->ranks[i * TILE_VECTORS + v];
            floats limit = some->limits[v] =
                are_whole ? limit_whole(p, &from, lengths, ranks, own)
                          : limit_weighted(p, &from, lengths, some->errors[i * TILE_VECTORS + v],
                                           ranks, own);
            unsigned lanes = floats_less(limit, standing_of(ranks.second, ranks.least, are_whole));
            doubtful ^= (u64)(lanes & floats_less(lengths, WIDE(set1_ps)(from.radius)))
                        << v * FLOAT_LANES;
        }
        some->doubtful[i] = doubtful;
    }
}

/* With few clusters, each point would wait for the size of the list that the last one joined. */
FUNCTION void list_by_cluster(const pass *shared, const pass *p, u32 first, const u32 *labels,
                              i64 tiles) {
    for (int j = 0; j < p->is.clusters; j++) {
        u64 others[STRETCH_TILES] = {0};
        for (i64 i = 0; i < tiles; i++) {
            UNROLL
            for (i64 at = 0; at < KEPT_POINTS; at += FLOAT_LANES) {
                int32s own;
                memcpy(&own, labels + i * KEPT_POINTS + at, sizeof own);
                others[i] |= (u64)words_differ(own, j + (int32s){0}) << at;
            }
        }
        u32 *list = p->lists[j], *end = list + p->list_sizes[j];
        for (i64 i = 0; i < tiles; i++) {
            u64 members = ~others[i];
            UNROLL
            for (u32 at = 0; at < KEPT_POINTS; at += LANES) {
                end = list_lanes(end, members >> at & ALL_LANES, first + (u32)i * KEPT_POINTS + at);
                if (end >= list + p->batch_size) {
                    p->list_sizes[j] = (u32)(end - list);
                    add_list(shared, j);
                    end -= p->batch_size;
                }
            }
        }
        p->list_sizes[j] = (u32)(end - list);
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
        /* A list has no room for the sixteen entries that AVX-512 writes at once. */
        if (VECTOR_BYTES < 64 && p.is.clusters <= 6)
            list_by_cluster(shared, &p, points[0], now, tiles);
        else
            list_points(shared, points, now, (int)tiles * KEPT_POINTS);
        return;
    }
    /* Movers come from memory while the next stretch is ranked. */
    if (p.movers->count) {
        for (const real *point; (point = next_mover(&p));)
            ask_for_point(&p, point);
        list_movers(shared);
    }
    for (i64 i = 0, at = 0; i < tiles; i++, at += KEPT_POINTS)
        note_movers(&p, moved[i], points + at, now + at, before + at);
}

static void finish_contests(const pass *p, keeper *own) {
    if (own->pairs.size)
        settle_candidates(p, &own->contested, &own->pairs);
    if (own->contested.size)
        move_points(p, &own->contested);
    own->contested.size = 0;
}

/* A point in doubt meets the centroids within its limit, by the defined distance. Its gap stays,
 * which is not positive if it moves. False if they are too many, or the point is too long. */
FUNCTION bool contest(const pass *p, keeper *own, const stretch *some, int at) {
    enum { MOST = 8 };
    int v = at / FLOAT_LANES, lane = at % FLOAT_LANES, rivals[MOST + 1] = {0}, count = 0;
    if (!(tile_of(p, some, 0)->lengths[v][lane] < own->margins.radius))
        return false;
    for (int j = 0; j < p->is.clusters; j++) {
        floats scores = (floats)p->scores[j * TILE_VECTORS + v];
        floats standing = standing_of(scores, some->ranks[v].least, own->is_whole);
        if (floats_less(some->limits[v], standing) >> lane & 1)
            continue;
        rivals[count++] = j;
        if (count > MOST)
            return false;
    }
    tile *t = &own->contested;
    int place = t->size++;
    t->indices[place] = some->first + at;
    t->nearest.lanes[place] = rivals[0];
    t->least.lanes[place] = t->second.lanes[place] = REAL_INFINITY;
    for (int i = 0; i < count; i++)
        add_candidate(p, t, &own->pairs, place, rivals[i]);
    if (t->size == TILE_POINTS)
        finish_contests(p, own);
    return true;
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
    some.kept = from->is_new ? write_tiles(p, first, tiles, from->margins.unit, kept) : kept;
    ranking_task task = {.first = tile_of(p, &some, 0), .count = tiles, .ranks = some.ranks};
    if (has_contests(p))
        task.scores = (floats *)p->scores;
    aim_ahead(p, from, &some, kept, &task);
    if (!from->is_whole) {
        bound_errors(p, from, &some);
        task.errors = some.errors;
    }
    if (from->coarse.credit > 0)
        rank_coarsely(p, &task, &from->coarse);
    rank_tiles(p, &task, from->folds);
    if (gaps)
        settle_tiles(p, from, &some, from->is_whole, gaps);
    else if (from->is_whole)
        settle_tiles(p, from, &some, true, NULL);
    else
        settle_tiles(p, from, &some, false, NULL);
    move_kept_points(p, &some, from->is_new);
    int count = 0, all = 0;
    for (i64 i = 0; i < tiles; i++) {
        for (u64 rest = some.doubtful[i]; rest; rest &= rest - 1, all++) {
            int at = __builtin_ctzll(rest);
            if (!task.scores || !contest(p, from, &some, at))
                doubts[count++] = first + i * KEPT_POINTS + at;
        }
    }
    if (!is_crowded(p))
        review_scores(p, from, by, tiles, all);
    return count;
}

static void close_keeper(const pass *p, keeper *own) {
    finish_contests(p, own);
    finish_writing();
}

#endif
#endif
