/* Labelling by tiles of shorts that the first iteration keeps. With few clusters, rounding and
 * turning the points would cost more than their products, and reading them twice as much.
 *
 * The scores and their margin are filter.h's, but all points share one unit. So they are rounded as
 * they lie, their lengths come from the shorts, and floats in that unit serve either type. A point
 * that is too long for the unit stays in doubt. */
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
#define label_kept_tile(p, from, first, gaps) ((void)(gaps), 0)

#else

#include "kmeans/cpu/shorts.h"

enum { KEPT_POINTS = TILE_VECTORS * FLOAT_LANES, CLUSTER_MASK = 0xffff, BYTES_AHEAD = 4096 };

/* So few sums leave registers for the columns, and let one block's ranking overlap the next one's
 * products. Long points gain more by wide blocks. */
enum { COLUMNS = 4, LONG_FEATURES = 64 };

/* A point in each lane, with two features in a step. */
typedef struct {
    floats lengths[TILE_VECTORS];
    int32s steps[][TILE_VECTORS];
} kept_tile;

/* It lasts for one group. */
typedef struct {
    char *tiles; /* NULL where none are kept */
    bool is_new; /* they are yet to be written */
    real unit;
    float radius;        /* negative if a centroid lies too far out */
    float slope, offset; /* these give a point's w from its length */
    float underflow;     /* in squared units */
} keeper;

FUNCTION i64 kept_steps(const pass *p) {
    return (p->is.features + 1) / 2;
}

FUNCTION i64 tile_bytes(const pass *p) {
    return (i64)sizeof(kept_tile) + kept_steps(p) * TILE_VECTORS * (i64)sizeof(int32s);
}

/* As filter.h counts them, for LANES points. */
FUNCTION i64 kept_cost(const pass *p) {
    return (round_up(p->is.clusters, BLOCK / 2) * (kept_steps(p) + 5) + 40) * LANES / FLOAT_LANES;
}

/* Shorter points cost less as they are, and on very few features many centroids lie within the
 * margin. With many clusters, long points are better off in filter.h's bytes. */
static size_t kept_bytes(const kmeans_constants *constants, i64 points) {
    pass p = {.is = *constants};
    i64 d = p.is.features, k = p.is.clusters;
    i64 least = REAL_BITS == 32 ? (k < 32 ? 6 : 5) : (k <= 128 ? 2 : 3);
    bool pays =
        d >= least && d <= (k <= 128 ? MOST_FILTERED : LONG_FEATURES - 1) && k < CLUSTER_MASK;
    return pays && !has_boxes(&p) ? points / KEPT_POINTS * tile_bytes(&p) : 0;
}

#define FLOAT_ROUNDOFF 0x1p-24F

/* What rounding takes from a point, at most, in units. */
FUNCTION float loss_of(const pass *p) {
    return sqrt((float)p->is.features) / 2;
}

/* With many clusters, only each block's least score and each column's are ranked, as in filter.h.
 */
FUNCTION bool crosses(const pass *p) {
    return p->is.clusters > 2 * BLOCK && p->is.features < LONG_FEATURES;
}

/* Returns the filter for points in doubt, which shares the centre and the rounded centroids. */
static filter open_keeper(pass *p, const gb_cpu_call *call, keeper *made) {
    const real *frame = call->args[9].pointer, *centre = frame + 1;
    i64 d = p->is.features;
    memcpy(p->centre, centre, d * sizeof *centre);
    memcpy(p->centre_cycle, centre, d * sizeof *centre);
    for (i64 i = d; i < d + LANES; i++)
        p->centre_cycle[i] = p->centre_cycle[i - d];
    filter by = round_centroids(p, false);
    real unit = sqrt(MIN(frame[0], LARGEST_NORM / 2) + underflow(p)) / RADIUS;
    bool reaches = by.reaches && by.widest.half_norm / unit / unit <= (real)0x1p120;
    made->tiles = call->args[10].pointer;
    made->is_new = call->args[11].integer == 0;
    p->ahead_bytes = made->is_new ? VECTOR_BYTES / 2 : 0;
    made->unit = unit;
    made->radius = reaches ? RADIUS : -1;
    made->slope = 1.01F * (16 * FLOAT_ROUNDOFF * (float)by.longest + (float)by.roughest);
    made->offset = 1.01F * loss_of(p) * (float)(by.longest + by.roughest) + 1;
    made->underflow = (float)(underflow(p) / unit / unit) + 0x1p-100F;
    for (int j = 0; j < round_up(p->is.clusters, BLOCK); j++) {
        weight own = reaches ? p->weights[j] : (weight){0};
        float step = (float)(own.unit / unit);
        int32_t size = (int32_t)(f32_bits(fabs(step)) & ~CLUSTER_MASK), first = j - j % COLUMNS;
        p->tagged[j] = (tagged_weight){
            (float)(own.half_norm / unit / unit) * (1 - 8 * FLOAT_ROUNDOFF), step, size | j};
        if (crosses(p))
            p->tagged[first].tag = MAX(p->tagged[first].tag, size | first);
    }
    return by;
}

/* ---- Writing a tile ---- */

/* A vector's points end to end. */
FUNCTION const real *values_of(const pass *p, i64 first) {
    if (p->is.point_stride == p->is.features && p->is.feature_stride == 1)
        return point_of(p, first);
    for (int i = 0; i < FLOAT_LANES; i++)
        copy_row(p, first + i, i);
    return p->dense;
}

FUNCTION void round_values(const pass *p, const real *values, real scale, const char **ahead) {
    i64 d = p->is.features, advance = LANES % d, f = 0;
    for (i64 v = 0; v < d * (FLOAT_LANES / LANES); v++) {
        prefetch(*ahead);
        *ahead += VECTOR_BYTES / 4;
        store_shorts((u16 *)p->shorts + v * LANES,
                     (load(values + v * LANES) - load(p->centre_cycle + f)) * scale);
        f = f < d - advance ? f + advance : f - (d - advance);
    }
}

FUNCTION floats keep_step(kept_tile *kept, i64 step, int v, int32s shorts) {
    kept->steps[step][v] = shorts;
    return squares_of(shorts);
}

/* Rows are not padded, so the last step may end in the next row's first short. */
FUNCTION void turn_shorts(const pass *p, kept_tile *kept, int v, const char **ahead) {
    i64 d = p->is.features, last = kept_steps(p) - 1, first = 0;
    floats norms = {0};
    int32s turned[4];
    for (;; first += 4) {
        UNROLL
        for (size_t i = 0; i < sizeof(real) / 2; i++, *ahead += VECTOR_BYTES)
            prefetch(*ahead);
        turn_four_steps((const u16 *)p->shorts + 2 * first, d, turned);
        if (first + 4 > last)
            break;
        floats squares[4];
        UNROLL
        for (int i = 0; i < 4; i++)
            squares[i] = keep_step(kept, first + i, v, turned[i]);
        norms += (squares[0] + squares[1]) + (squares[2] + squares[3]);
    }
    UNROLL
    for (int i = 0; i < 4; i++)
        if (first + i <= last)
            norms += keep_step(kept, first + i, v,
                               turned[i] & (first + i == last && d % 2 ? 0xffff : -1));
    kept->lengths[v] = WIDE(sqrt_ps)(norms);
}

/* Rounding and turning each ask for a quarter of the later points, and the sums for half. So the
 * memory is busy all along. */
RARE_FUNCTION void write_tile(const pass *shared, i64 first, real unit, kept_tile *kept) {
    pass p = *shared;
    const char *ahead = (const char *)point_of(&p, first + KEPT_POINTS) + BYTES_AHEAD;
    ahead = MAX(ahead, *p.ahead);
    for (int v = 0; v < TILE_VECTORS; v++) {
        round_values(&p, values_of(&p, first + (i64)v * FLOAT_LANES), 1 / unit, &ahead);
        turn_shorts(&p, kept, v, &ahead);
    }
    *p.ahead = ahead;
}

/* ---- Reading it ---- */

/* Each lane's two least scores, and the least one's tag. */
typedef struct {
    floats least, second;
    int32s tags;
} tagged_ranks;

FUNCTION tagged_ranks no_tagged_ranks(void) {
    return (tagged_ranks){WIDE(set1_ps)(INFINITY), WIDE(set1_ps)(INFINITY), {0}};
}

FUNCTION void rank_tagged(tagged_ranks *ranks, floats scores, int32_t tag) {
    ranks->second = WIDE(min_ps)(ranks->second, WIDE(max_ps)(scores, ranks->least));
    ranks->tags = where_less(scores, ranks->least, tag + (int32s){0}, ranks->tags);
    ranks->least = WIDE(min_ps)(scores, ranks->least);
}

/* With few registers, the sums stay in theirs only if one vector is loaded for each use. */
FUNCTION words step_of(const kept_tile *kept, i64 step, int v) {
    if (VECTOR_REGISTERS < 32 && v == 0)
        return (words) * (const volatile int32s *)&kept->steps[step][v];
    return (words)kept->steps[step][v];
}

/* Without columns, every score is ranked. One block asks for a later tile. */
FUNCTION void rank_block(const pass *p, const kept_tile *kept, i64 first, int width,
                         const int32s *errors, tagged_ranks *ranks, floats (*columns)[COLUMNS],
                         bool asks, product_form form) {
    i64 pitch = p->feature_vectors * LANES;
    const u16 *directions = (const u16 *)p->directions + first * pitch;
    const char *ahead = (const char *)kept + MAX(BYTES_AHEAD, tile_bytes(p));
    int32s sums[BLOCK][TILE_VECTORS];
    UNROLL
    for (int b = 0; b < width; b++) {
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++)
            sums[b][v] = errors[v];
    }
    if (asks)
        prefetch_vectors(ahead);
    for (i64 step = 0; step < kept_steps(p); step++) {
        if (asks)
            prefetch_vectors(ahead += sizeof *kept->steps);
        UNROLL
        for (int b = 0; b < width; b++) {
            int32_t pair;
            memcpy(&pair, directions + b * pitch + 2 * step, sizeof pair);
            UNROLL
            for (int v = 0; v < TILE_VECTORS; v++)
                sums[b][v] = (int32s)add_products((words)sums[b][v], (words)(pair + (int32s){0}),
                                                  step_of(kept, step, v), form);
        }
    }
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++) {
        tagged_ranks own = ranks[v];
        floats least = {0};
        UNROLL
        for (int b = 0; b < width; b++) {
            const tagged_weight *of = &p->tagged[first + b];
            floats score = WIDE(fmadd_ps)(__builtin_convertvector(sums[b][v], floats),
                                          WIDE(set1_ps)(of->unit), WIDE(set1_ps)(of->half_norm));
            least = b ? (floats)WIDE(min_ps)(least, score) : score;
            if (columns)
                columns[v][b] = WIDE(min_ps)(columns[v][b], score);
            else
                rank_tagged(&own, score, of->tag);
        }
        if (columns)
            rank_tagged(&own, least, p->tagged[first].tag);
        ranks[v] = own;
    }
}

FUNCTION void rank_each(const pass *p, const kept_tile *kept, const int32s *errors,
                        tagged_ranks *ranks, product_form form) {
    i64 first = 0;
    for (; p->is.clusters - first > BLOCK / 2; first += BLOCK)
        rank_block(p, kept, first, BLOCK, errors, ranks, NULL, first == 0, form);
    if (first < p->is.clusters)
        rank_block(p, kept, first, BLOCK / 2, errors, ranks, NULL, first == 0, form);
}

FUNCTION void rank_crosswise(const pass *p, const kept_tile *kept, const int32s *errors,
                             tagged_ranks *ranks, product_form form) {
    floats columns[TILE_VECTORS][COLUMNS];
    tagged_ranks blocks[TILE_VECTORS];
    for (int v = 0; v < TILE_VECTORS; v++) {
        blocks[v] = no_tagged_ranks();
        for (int b = 0; b < COLUMNS; b++)
            columns[v][b] = WIDE(set1_ps)(INFINITY);
    }
    rank_block(p, kept, 0, COLUMNS, errors, blocks, columns, true, form);
    for (i64 first = COLUMNS; first < p->is.clusters; first += COLUMNS)
        rank_block(p, kept, first, COLUMNS, errors, blocks, columns, false, form);
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++) {
        tagged_ranks across = no_tagged_ranks();
        UNROLL
        for (int b = 0; b < COLUMNS; b++)
            rank_tagged(&across, columns[v][b], b);
        ranks[v] = (tagged_ranks){blocks[v].least, WIDE(min_ps)(blocks[v].second, across.second),
                                  blocks[v].tags + across.tags};
    }
}

/* Out of line, since its loop needs every register. */
RARE_FUNCTION void rank_tile(const pass *shared, const kept_tile *kept, const int32s *errors,
                             tagged_ranks *ranks) {
    pass p = *shared;
    if (has_vnni() && crosses(&p))
        rank_crosswise(&p, kept, errors, ranks, SHORTS_VNNI);
    else if (has_vnni())
        rank_each(&p, kept, errors, ranks, SHORTS_VNNI);
    else if (crosses(&p))
        rank_crosswise(&p, kept, errors, ranks, SHORTS);
    else
        rank_each(&p, kept, errors, ranks, SHORTS);
}

/* Squared distances in units: at most `near` to a point's centroid, and at least `far` to others.
 */
FUNCTION void store_gaps(const pass *p, const keeper *from, floats near, floats far, float *gaps) {
    floats nears = WIDE(sqrt_ps)(near) * (float)from->unit;
    floats fars = WIDE(sqrt_ps)(far) * (float)from->unit;
    for (int i = 0; i < FLOAT_LANES; i++)
        nears[i] = gap_between(nears[i], fars[i], p->is.features);
    memcpy(gaps, &nears, sizeof nears);
}

FUNCTION void ask_for_point(const pass *p, i64 index) {
    enum { LINE = 64 / sizeof(real), MOST = 256 / sizeof(real) };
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
        now.vectors[v] = ranks[v].tags & CLUSTER_MASK;
        before.vectors[v] = exchange_labels(stored, p.is.label_bytes, now.vectors[v]);
        moved |= (u64)words_differ(now.vectors[v], before.vectors[v]) << v * FLOAT_LANES;
    }
    for (int at = 0; are_new && at < KEPT_POINTS; at++)
        list_point(shared, &p, first + at, now.lanes[at], false);
    for (moved = are_new ? 0 : moved; moved; moved &= moved - 1) {
        int at = __builtin_ctzll(moved);
        ask_for_point(&p, first + at);
        list_point(shared, &p, first + at, now.lanes[at], false);
        list_point(shared, &p, first + at, before.lanes[at], true);
    }
}

/* Moves a tile's points to their likeliest clusters, and gives them gaps unless those are NULL.
 * Returns a bit for each that is in doubt. */
static u64 label_kept_tile(const pass *p, const keeper *from, i64 first, float *gaps) {
    kept_tile *kept = (kept_tile *)(from->tiles + first / KEPT_POINTS * tile_bytes(p));
    if (from->is_new)
        write_tile(p, first, from->unit, kept);
    float g = (float)norm_error(p), loss = loss_of(p);
    float share = (float)(p->is.features + 16) * FLOAT_ROUNDOFF; /* of error in a length */
    floats lengths[TILE_VECTORS];
    int32s errors[TILE_VECTORS];
    tagged_ranks ranks[TILE_VECTORS];
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++) {
        lengths[v] = kept->lengths[v] * (1 + share) + loss;
        errors[v] = __builtin_convertvector(lengths[v] * from->slope + from->offset, int32s);
        ranks[v] = no_tagged_ranks();
    }
    rank_tile(p, kept, errors, ranks);
    u64 settled = 0;
    UNROLL
    for (i64 v = 0; v < TILE_VECTORS; v++) {
        floats unit = (floats)(ranks[v].tags | CLUSTER_MASK), norm = lengths[v] * lengths[v];
        floats slip = 6 * (float)ROUNDOFF * norm + 2 * from->underflow;
        floats spread = 2 * __builtin_convertvector(errors[v], floats) +
                        (g + 16 * FLOAT_ROUNDOFF) * 1.01F * RADIUS * RADIUS * unit;
        floats upper = ranks[v].least + spread * unit + slip;
        floats near = WIDE(max_ps)(norm + 2 * upper, (floats){0});
        floats radius = WIDE(set1_ps)(from->radius);
        unsigned lanes = floats_less(upper + slip + g * near, ranks[v].second) &
                         floats_less(kept->lengths[v], radius);
        settled |= (u64)lanes << v * FLOAT_LANES;
        if (!gaps)
            continue;
        floats shortest = WIDE(max_ps)(kept->lengths[v] * (1 - share) - loss, (floats){0});
        floats far = (1 - g) * shortest * shortest + 2 * ranks[v].second - 4 * from->underflow;
        far = (floats)where_less(kept->lengths[v], radius, (int32s)far, (int32s){0});
        store_gaps(p, from, near, far, gaps + v * FLOAT_LANES);
    }
    move_kept_points(p, first, ranks, from->is_new);
    return ~settled & (((u64)1 << KEPT_POINTS) - 1);
}

#endif
#endif
