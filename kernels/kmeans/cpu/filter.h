/* Labelling a tile through the products of products.h.
 *
 * With y = x - centre and z = c - centre, half the squared distance is H = |y|^2/2 + |z|^2/2 - y.z.
 * Rounding y to integers p in a unit a loses r, and z to q in a unit b loses s. Then y.z is within
 * |r| |z| + (|y| + |r|) |s| of a b p.q, which is at most w b for a w that each point has. With
 * the unit roundoff u and g = 1.1 (d + 16) u, the score
 *     L = (1 - g) |z|^2/2 - (a p.q + w) b
 * has L - 6 u |y|^2 <= H - |y|^2/2 <= L + 2 w b + g |z|^2 + 6 u |y|^2, where the terms in u and g
 * cover centring and every rounding here. A defined distance is within a share (d + 2) u of 2 H.
 *
 * So the best score sets a threshold, above which no centroid is the nearest. Where the runner-up
 * lies within it, all centroids that do get the defined distance. */
#ifndef KMEANS_CPU_FILTER_H
#define KMEANS_CPU_FILTER_H

#include "kmeans/cpu/nearest.h"
#include "kmeans/cpu/products.h"

#define ROUNDOFF (REAL_LIMIT(EPSILON) / 2)
#define LARGEST_NORM (REAL_LIMIT(MAX) / 16) /* no distance overflows below it */

/* The bounds assume d u <= 2^-10. */
enum { MOST_FILTERED = 1 << 14 };

/* It lasts for one group. */
typedef struct {
    bool pays;    /* for a tile that it must round */
    bool reaches; /* no centroid lies too far out */
    product_form form;
    int grain;              /* so many centroids share one kept score, their least */
    real longest, roughest; /* the largest |z| / b and |s| / b */
    weight widest;          /* the largest of each member */
    i64 points, pairs;      /* so far; the pairs are those that got the defined distance */
} filter;

FUNCTION real norm_error(const pass *p) {
    return (real)1.1 * (real)(p->is.features + 16) * ROUNDOFF;
}

FUNCTION real median_of(real a, real b, real c) {
    real low = a < b ? a : b, high = a < b ? b : a;
    return c < low ? low : c > high ? high : c;
}

/* Any centre is right. The median of three means is not carried off by one far centroid. */
static void choose_centre(const pass *p) {
    enum { SAMPLES = 4 };
    i64 d = p->is.features, k = p->is.clusters;
    const real *rows[3 * SAMPLES];
    for (int i = 0; i < 3 * SAMPLES; i++)
        rows[i] = p->centroids + i * k / (3 * SAMPLES) * d;
    real *restrict centre = (real *)p->centre;
    for (i64 f = 0; f < d; f++) {
        real sums[3] = {0};
        UNROLL
        for (int i = 0; i < 3 * SAMPLES; i++)
            sums[i / SAMPLES] += rows[i][f];
        centre[f] = median_of(sums[0], sums[1], sums[2]) / SAMPLES;
    }
}

/* A rounded row takes whole vectors of features, so that writing it touches no other. */
FUNCTION i64 pitch_of(const pass *p, product_form form) {
    return p->feature_vectors * LANES / packed(form);
}

/* For LANES points, in vector operations, of which a subtraction is half. */
FUNCTION i64 distances_cost(const pass *p) {
    i64 d = p->is.features;
    return p->is.clusters * (3 * d / 2 + 3) + 4 * (d > LANES / 2 ? round_up(d, LANES) : d);
}

FUNCTION i64 filter_cost(const pass *p) {
    i64 d = p->is.features;
    return round_up(p->is.clusters, BLOCK) * (steps_of(p, SHORTS) + 8) + 12 * d + 400;
}

FUNCTION bool filter_pays(const pass *p) {
    return filter_cost(p) < distances_cost(p) && p->is.features <= MOST_FILTERED;
}

FUNCTION weight wider(weight a, weight b) {
    return (weight){a.half_norm > b.half_norm ? a.half_norm : b.half_norm,
                    a.unit < b.unit ? a.unit : b.unit};
}

FUNCTION filter round_centroids_as(const pass *shared, product_form form, limits within) {
    pass p = *shared;
    filter made = {.pays = filter_pays(&p), .reaches = true, .form = form, .grain = 1};
    for (i64 first = 0, k = p.is.clusters, pitch = pitch_of(&p, form); first < k; first += LANES) {
        lane_rows rows;
        for (int i = 0; i < LANES; i++)
            rows.now[i] = rows.ahead[i] =
                p.centroids + (first + i < k ? first + i : first) * p.is.features;
        roundings found =
            round_rows(&p, &rows, form, true, within, p.directions + first * pitch, pitch);
        reals lengths = root(found.norms + underflow(&p)) / found.units;
        for (int i = 0; i < LANES; i++) {
            made.reaches &= found.norms[i] <= LARGEST_NORM;
            made.longest = lengths[i] > made.longest ? lengths[i] : made.longest;
            made.roughest = found.losses[i] > made.roughest ? found.losses[i] : made.roughest;
            p.weights[first + i] =
                (weight){(1 - norm_error(&p)) * found.norms[i] / 2, -found.units[i]};
            made.widest = wider(made.widest, p.weights[first + i]);
        }
    }
    for (i64 j = p.is.clusters; j < round_up(p.is.clusters, 2 * BLOCK); j++)
        p.weights[j] = (weight){REAL_INFINITY, 0};
    return made;
}

static filter round_centroids(const pass *p, bool in_bytes, limits within) {
    if (has_vnni() && in_bytes)
        return round_centroids_as(p, BYTES, within);
    filter made = round_centroids_as(p, SHORTS, within);
    made.form = has_vnni() ? SHORTS_VNNI : SHORTS;
    /* Storing every score would take longer than so few products. */
    if (steps_of(p, SHORTS) <= 24 && p->is.clusters >= 256)
        made.grain = BLOCK;
    return made;
}

/* Bytes leave more in doubt, which takes large tables to make up for. */
FUNCTION bool bytes_pay(const pass *p) {
    i64 d = p->is.features, k = p->is.clusters;
    return has_vnni() && d >= 64 && k >= 64 && k * d >= 1 << 15;
}

static filter open_filter(const pass *p) {
    if (!filter_pays(p))
        return (filter){0};
    choose_centre(p);
    return round_centroids(p, bytes_pay(p), (limits){0});
}

typedef struct {
    reals norms[TILE_VECTORS], units[TILE_VECTORS], errors[TILE_VECTORS]; /* |y|^2, a and w */
    words starts[TILE_VECTORS];         /* these take the bytes' offset off again */
    lane_ranks scores[TILE_VECTORS];    /* of each block's least, until they are crossed */
    reals columns[TILE_VECTORS][BLOCK]; /* the least at each place of a block */
} ranking;

/* Rounds a vector's points row by row, and then turns them so that each has a lane. */
FUNCTION void round_points(const pass *p, const tile *t, const filter *by, int v, ranking *ranks,
                           product_form form) {
    i64 steps = steps_of(p, form), pitch = round_up(pitch_of(p, form), LANES) / LANES;
    lane_rows rows;
    find_rows(p, t, v, &rows);
    real_word *rounded = (real_word *)p->rows;
    roundings found = round_rows(p, &rows, form, false, (limits){0}, rounded, pitch * LANES);
    for (i64 part = 0; part * LANES < steps; part++) {
        reals vectors[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++)
            vectors[i] = (reals)p->rows[i * pitch + part];
        deinterleave(vectors, LANES);
        UNROLL
        for (int i = 0; i < LANES; i++)
            p->rounded[(part * LANES + i) * TILE_VECTORS + v] = (words)vectors[i];
    }
    words offsets = {0}, every_byte = (words){0} + (real_word)-1 / 0xff * BYTE_OFFSET;
    for (i64 step = 0; form == BYTES && step < steps; step++)
        offsets = add_products(offsets, every_byte, p->rounded[step * TILE_VECTORS + v], form);
    ranks->starts[v] = negated(offsets);
    ranks->norms[v] = found.norms;
    ranks->units[v] = found.units;
    reals length = root(found.norms + underflow(p)), lost = found.losses * found.units;
    ranks->errors[v] = (real)1.01 * ((lost + 16 * ROUNDOFF * length) * by->longest +
                                     (length + lost) * by->roughest);
}

FUNCTION void score_block(const pass *p, i64 first, ranking *ranks, product_form form, int grain) {
    i64 steps = steps_of(p, form), pitch = pitch_of(p, form);
    const weight *weights = p->weights + first;
    reals *scores = p->scores + (grain == 1 ? first : first / BLOCK) * TILE_VECTORS;
    const real_word *directions = p->directions + first * pitch;
    words sums[BLOCK][TILE_VECTORS];
    UNROLL
    for (int b = 0; b < BLOCK; b++) {
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++)
            sums[b][v] = form == BYTES ? ranks->starts[v] : (words){0};
    }
    for (i64 step = 0; step < steps; step++) {
        UNROLL
        for (int b = 0; b < BLOCK; b++) {
            words direction = directions[b * pitch + step] + (words){0};
            UNROLL
            for (int v = 0; v < TILE_VECTORS; v++)
                sums[b][v] = add_products(sums[b][v], direction,
                                          operand(p->rounded + step * TILE_VECTORS, v), form);
        }
    }
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++) {
        reals least = splat(REAL_INFINITY), unit = ranks->units[v], error = ranks->errors[v];
        UNROLL
        for (int b = 0; b < BLOCK; b++) {
            weight own = weights[b];
            reals product = multiply_add(value_of(sums[b][v]), unit, error);
            reals score = multiply_add(product, splat(own.unit), splat(own.half_norm));
            if (grain == 1)
                scores[b * TILE_VECTORS + v] = score;
            ranks->columns[v][b] = lesser(ranks->columns[v][b], score);
            least = lesser(least, score);
        }
        if (grain != 1)
            scores[v] = least;
        rank_lanes(&ranks->scores[v], least, first, true);
    }
}

static void round_tile(const pass *shared, const tile *t, const filter *by, ranking *ranks) {
    pass p = *shared;
    for (int v = 0; v < TILE_VECTORS; v++) {
        if (has_vnni() && by->form == BYTES)
            round_points(&p, t, by, v, ranks, BYTES);
        else
            round_points(&p, t, by, v, ranks, SHORTS);
        ranks->scores[v] = no_ranks();
        for (int b = 0; b < BLOCK; b++)
            ranks->columns[v][b] = splat(REAL_INFINITY);
    }
}

FUNCTION void score_blocks(const pass *shared, ranking *ranks, product_form form, int grain) {
    pass p = *shared;
    for (i64 first = 0; first < p.is.clusters; first += BLOCK)
        score_block(&p, first, ranks, form, grain);
}

/* Out of line, since its loop needs every register. */
RARE_FUNCTION void score_tile(const pass *p, ranking *ranks, const filter *by) {
    if (has_vnni() && by->form == BYTES)
        score_blocks(p, ranks, BYTES, 1);
    else if (has_vnni())
        score_blocks(p, ranks, SHORTS_VNNI, by->grain);
    else
        score_blocks(p, ranks, SHORTS, by->grain);
}

/* The runner-up is outside the winner's block or outside its column, so two operations a score find
 * it. Equal scores may name a wrong cluster, and leave the point doubtful. */
FUNCTION void cross(ranking *ranks, int v) {
    lane_ranks across = no_ranks();
    UNROLL
    for (int b = 0; b < BLOCK; b++)
        rank_lanes(&across, ranks->columns[v][b], b, true);
    ranks->scores[v].nearest += across.nearest;
    ranks->scores[v].second = lesser(ranks->scores[v].second, across.second);
}

/* Returns a vector's thresholds, and bounds its points' least squared distances. */
FUNCTION reals threshold_of(const pass *p, tile *t, const filter *by, const ranking *ranks, int v) {
    real g = norm_error(p), units[LANES], half_norms[LANES];
    unsigned ties = lanes_equal(ranks->scores[v].least, ranks->scores[v].second);
    for (int i = 0; i < LANES; i++) {
        weight own = ties >> i & 1 ? by->widest : p->weights[t->nearest.lanes[v * LANES + i]];
        units[i] = -own.unit, half_norms[i] = own.half_norm;
    }
    reals norm = ranks->norms[v], slip = 6 * ROUNDOFF * norm + 2 * underflow(p);
    reals upper = ranks->scores[v].least + 2 * ranks->errors[v] * load(units) +
                  (real)2.01 * g * load(half_norms) + slip;
    t->least.vectors[v] = magnitude(norm + 2 * upper) + 2 * g * norm;
    return upper + slip + g * t->least.vectors[v];
}

/* No squared distance is less, of any centroid that scores at least this. */
FUNCTION reals distance_beyond(const pass *p, const ranking *ranks, int v, reals score) {
    return (1 - norm_error(p)) * ranks->norms[v] + 2 * score - 4 * underflow(p);
}

/* Pairs of a point of the tile and a centroid, in ascending order for each point. */
typedef struct {
    int size, places[LANES], clusters[LANES];
    i64 total;
} candidates;

/* Each lane follows the definition for one pair. */
static void settle_candidates(const pass *shared, tile *t, candidates *some) {
    pass p = *shared;
    i64 d = p.is.features;
    const real *rows[LANES], *centroids[LANES];
    for (int i = 0; i < LANES; i++) {
        int pair = i < some->size ? i : 0;
        rows[i] = row_of(&p, t->indices[some->places[pair]], i);
        centroids[i] = p.centroids + some->clusters[pair] * d;
    }
    reals distances = {0};
    for (i64 part = 0; part < p.feature_vectors; part++) {
        reals differences[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++)
            differences[i] =
                load_features(&p, rows[i], part) - load_features(&p, centroids[i], part);
        deinterleave(differences, LANES);
        UNROLL
        for (int f = 0; f < LANES; f++)
            distances = multiply_add(differences[f], differences[f], distances);
    }
    for (int i = 0; i < some->size; i++) {
        int at = some->places[i];
        real *least = &t->least.lanes[at], *second = &t->second.lanes[at];
        bool wins = distances[i] < *least;
        real loser = wins ? *least : distances[i];
        *second = loser < *second ? loser : *second;
        *least = wins ? distances[i] : *least;
        t->nearest.lanes[at] = wins ? some->clusters[i] : t->nearest.lanes[at];
    }
    some->total += some->size;
    some->size = 0;
}

FUNCTION void add_candidate(const pass *p, tile *t, candidates *some, int place, int cluster) {
    some->places[some->size] = place;
    some->clusters[some->size++] = cluster;
    if (some->size == LANES)
        settle_candidates(p, t, some);
}

/* For the doubtful lanes of a vector. False once the pairs cost a good part of all distances. */
RARE_FUNCTION bool recheck(const pass *p, tile *t, int grain, const ranking *ranks, int v,
                           reals threshold, unsigned doubtful, candidates *some) {
    for (unsigned rest = doubtful; rest; rest &= rest - 1) {
        int at = v * LANES + __builtin_ctz(rest);
        t->least.lanes[at] = t->second.lanes[at] = REAL_INFINITY;
    }
    const reals *scores = p->scores + v;
    reals beyond = splat(REAL_INFINITY);
    i64 k = p->is.clusters, kept = round_up(k, grain) / grain;
    for (i64 first = 0; first < kept; first += STRETCH) {
        /* Listed first, since a branch on each score would often be mispredicted. */
        u32 hits[STRETCH], count = 0;
        for (u32 j = 0, size = kept - first < STRETCH ? (u32)(kept - first) : STRETCH; j < size;
             j++) {
            reals score = scores[(first + j) * TILE_VECTORS];
            unsigned within = lanes_at_most(score, threshold) & doubtful;
            hits[count] = j << LANES | within;
            count += within != 0;
            beyond = lesser(
                beyond, (reals)if_less(threshold, score, (ints)score, (ints)splat(REAL_INFINITY)));
        }
        for (u32 hit = 0; hit < count;) {
            i64 from = (first + (hits[hit] >> LANES)) * grain;
            for (i64 j = from; j < from + grain && j < k; j++)
                add_candidate(p, t, some, v * LANES + __builtin_ctz(hits[hit]), (int)j);
            hits[hit] &= hits[hit] - 1;
            hit += !(hits[hit] & ALL_LANES);
            if (some->total > (k / 8 + 1) * TILE_POINTS)
                return false;
        }
    }
    t->second.vectors[v] = lesser(t->second.vectors[v], distance_beyond(p, ranks, v, beyond));
    return true;
}

/* False if the tile is better labelled by distances alone. */
static bool label_by_filter(const pass *p, tile *t, filter *by) {
    /* A pair costs as much as bytes save on some twenty centroids. */
    if (by->form == BYTES && 20 * by->pairs > (by->points + 2 * TILE_POINTS) * p->is.clusters)
        *by = round_centroids(p, false, (limits){0});
    ranking ranks;
    round_tile(p, t, by, &ranks);
    score_tile(p, &ranks, by);
    by->points += t->size;
    candidates some = {0};
    bool is_done = true;
    for (int v = 0; v < TILE_VECTORS && is_done; v++) {
        cross(&ranks, v);
        t->nearest.vectors[v] = ranks.scores[v].nearest;
        reals threshold = threshold_of(p, t, by, &ranks, v);
        t->second.vectors[v] = distance_beyond(p, &ranks, v, ranks.scores[v].second);
        unsigned doubtful =
            lanes_at_most(ranks.scores[v].second, threshold) & (every_point(t) >> v * LANES);
        is_done = lanes_at_most(ranks.norms[v], splat(LARGEST_NORM)) == ALL_LANES &&
                  (!doubtful || recheck(p, t, by->grain, &ranks, v, threshold, doubtful, &some));
    }
    if (is_done && some.size)
        settle_candidates(p, t, &some);
    by->pairs += some.total;
    return is_done;
}

#endif
