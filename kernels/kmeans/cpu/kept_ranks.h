/* The two least scores of each point of a kept tile. Among few centroids every score is ranked;
 * among more, only each block's least and each column's, as in filter.h; and among very many, only
 * each bundle's least. */
#ifndef KMEANS_CPU_KEPT_RANKS_H
#define KMEANS_CPU_KEPT_RANKS_H

#include "kmeans/cpu/shorts.h"

/* Of a tag. With whole scores, it has one bit in place of a size. */
enum { CLUSTER_MASK = 0xffff, DRAWN_IN = 0x10000 };

/* So few sums leave registers for the columns, and let one block's ranking overlap the next one's
 * products. Long points gain more by wide blocks. */
enum { COLUMNS = 4, LONG_FEATURES = 64 };

/* So many scores are ranked as one, by their least. */
FUNCTION int grain_of(const pass *p, bool are_whole) {
    i64 d = p->is.features, k = p->is.clusters;
    if (k <= 2 * BLOCK || d >= LONG_FEATURES)
        return 1;
    return are_whole && d <= MOST_BUNDLED_FEATURES && k >= 64 * d ? FLOAT_LANES : COLUMNS;
}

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

/* Without errors, scores are whole. One block asks for a later tile. */
FUNCTION void score_kept(const pass *p, const kept_tile *kept, i64 first, int width,
                         const int32s *errors, bool asks, product_form form,
                         floats (*scores)[BLOCK]) {
    i64 pitch = p->feature_vectors * LANES;
    const u16 *directions = (const u16 *)p->directions + first * pitch;
    const char *ahead = (const char *)kept + BYTES_AHEAD;
    int32s sums[BLOCK][TILE_VECTORS];
    UNROLL
    for (int b = 0; b < width; b++) {
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++)
            sums[b][v] = errors ? (int32s)((uint32s){0} - (uint32s)errors[v])
                                : (int32s)WIDE(set1_ps)(p->tagged[first + b].half_norm);
    }
    if (asks)
        prefetch_vectors(ahead);
    for (i64 step = 0; step < kept_steps(p); step++) {
        if (asks) {
            prefetch_vectors(ahead += sizeof *kept->steps);
            ask_for_page(ahead);
        }
        UNROLL
        for (int b = 0; b < width; b++) {
            int32_t pair;
            memcpy(&pair, directions + b * pitch + 2 * step, sizeof pair);
            UNROLL
            for (int v = 0; v < TILE_VECTORS; v++)
                sums[b][v] =
                    (int32s)add_products((words)sums[b][v], (words)(pair + (int32s){0}),
                                         operand((const words *)kept->steps[step], v), form);
        }
    }
    UNROLL
    for (int b = 0; b < width; b++) {
        const tagged_weight *of = &p->tagged[first + b];
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++)
            scores[v][b] =
                !errors
                    ? (floats)sums[b][v]
                    : (floats)WIDE(fmadd_ps)(__builtin_convertvector(sums[b][v], floats),
                                             WIDE(set1_ps)(of->unit), WIDE(set1_ps)(of->half_norm));
    }
}

FUNCTION floats least_of_columns(const floats *scores) {
    return WIDE(min_ps)(WIDE(min_ps)(scores[0], scores[1]), WIDE(min_ps)(scores[2], scores[3]));
}

/* Without columns, every score is ranked. */
FUNCTION void rank_block(const pass *p, const kept_tile *kept, i64 first, int width,
                         const int32s *errors, tagged_ranks *ranks, floats (*columns)[COLUMNS],
                         bool asks, product_form form) {
    floats scores[TILE_VECTORS][BLOCK];
    score_kept(p, kept, first, width, errors, asks, form, scores);
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++) {
        tagged_ranks own = ranks[v];
        UNROLL
        for (int b = 0; b < width; b++) {
            if (columns)
                columns[v][b] = WIDE(min_ps)(columns[v][b], scores[v][b]);
            else
                rank_tagged(&own, scores[v][b], p->tagged[first + b].tag);
        }
        if (columns)
            rank_tagged(&own, least_of_columns(scores[v]), p->tagged[first].tag);
        ranks[v] = own;
    }
}

FUNCTION void rank_each(const pass *p, const kept_tile *kept, const int32s *errors,
                        tagged_ranks *ranks, product_form form) {
    i64 first = 0;
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
        ranks[v] = no_tagged_ranks();
    for (; p->is.clusters - first > BLOCK * 3 / 4; first += BLOCK)
        rank_block(p, kept, first, BLOCK, errors, ranks, NULL, first == 0, form);
    if (p->is.clusters - first > BLOCK / 4) {
        rank_block(p, kept, first, BLOCK / 2, errors, ranks, NULL, first == 0, form);
        first += BLOCK / 2;
    }
    if (first < p->is.clusters)
        rank_block(p, kept, first, BLOCK / 4, errors, ranks, NULL, first == 0, form);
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

/* A bundle has a centroid in each lane: a vector of half norms, and then one for each step. */
FUNCTION words *bundle_of(const pass *p, i64 first) {
    return p->bundles + first / FLOAT_LANES * BUNDLE_VECTORS;
}

FUNCTION void add_to_bundle(const pass *p, i64 cluster) {
    float *own = (float *)bundle_of(p, cluster) + cluster % FLOAT_LANES;
    const u16 *shorts = (const u16 *)p->directions + cluster * p->feature_vectors * LANES;
    own[0] = p->tagged[cluster].half_norm;
    for (i64 step = 0; step < kept_steps(p); step++)
        memcpy(own + (1 + step) * FLOAT_LANES, shorts + 2 * step, sizeof *own);
}

/* Scores each point's best bundle again, for the winner's place in it and the runner-up. */
FUNCTION void open_bundles(const pass *p, const kept_tile *kept, int v, tagged_ranks *ranks,
                           product_form form) {
    floats others[FLOAT_LANES];
    for (int i = 0; i < FLOAT_LANES; i++) {
        const words *bundle = bundle_of(p, ranks->tags[i] & CLUSTER_MASK);
        words sums = bundle[0];
        for (i64 step = 0; step < kept_steps(p); step++)
            sums = add_products(sums, bundle[1 + step],
                                (words)(kept->steps[step][v][i] + (int32s){0}), form);
        floats scores = (floats)sums, least = WIDE(set1_ps)(ranks->least[i]);
        unsigned winners = floats_less(least, scores) ^ ((1U << FLOAT_LANES) - 1);
        ranks->tags[i] += __builtin_ctz(winners | 1U << (FLOAT_LANES - 1));
        others[i] =
            (floats)where_less(least, scores, (int32s)scores, (int32s)WIDE(set1_ps)(INFINITY));
        if (__builtin_expect(winners & (winners - 1), 0))
            others[i] = least;
    }
    ranks->second = WIDE(min_ps)(ranks->second, least_of_lanes(others));
}

/* One operation a score finds the best bundle, where crossing takes three. */
FUNCTION void rank_bundles(const pass *p, const kept_tile *kept, tagged_ranks *ranks,
                           product_form form) {
    tagged_ranks best[TILE_VECTORS];
    for (int v = 0; v < TILE_VECTORS; v++)
        best[v] = no_tagged_ranks();
    for (i64 first = 0; first < p->is.clusters; first += FLOAT_LANES) {
        floats least[TILE_VECTORS];
        for (int v = 0; v < TILE_VECTORS; v++)
            least[v] = WIDE(set1_ps)(INFINITY);
#pragma GCC unroll 1
        for (int part = 0; part < FLOAT_LANES; part += COLUMNS) {
            floats scores[TILE_VECTORS][BLOCK];
            score_kept(p, kept, first + part, COLUMNS, NULL, false, form, scores);
            UNROLL
            for (int v = 0; v < TILE_VECTORS; v++)
                least[v] = WIDE(min_ps)(least[v], least_of_columns(scores[v]));
        }
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++)
            rank_tagged(&best[v], least[v], p->tagged[first].tag);
    }
    memcpy(ranks, best, sizeof best);
    for (int v = 0; v < TILE_VECTORS; v++)
        open_bundles(p, kept, v, &ranks[v], form);
}

FUNCTION void rank_in_form(const pass *p, const kept_tile *kept, const int32s *errors,
                           tagged_ranks *ranks, product_form form) {
    if (grain_of(p, !errors) == 1)
        rank_each(p, kept, errors, ranks, form);
    else if (grain_of(p, !errors) == COLUMNS)
        rank_crosswise(p, kept, errors, ranks, form);
    else
        rank_bundles(p, kept, ranks, form);
}

FUNCTION void rank_all(const pass *p, const kept_tile *kept, const int32s *errors,
                       tagged_ranks *ranks) {
    if (has_vnni())
        rank_in_form(p, kept, errors, ranks, SHORTS_VNNI);
    else
        rank_in_form(p, kept, errors, ranks, SHORTS);
}

/* Out of line, since its loop needs every register. */
RARE_FUNCTION void rank_tile(const pass *shared, const kept_tile *kept, const int32s *errors,
                             tagged_ranks *ranks) {
    pass p = *shared;
    if (errors)
        rank_all(&p, kept, errors, ranks);
    else
        rank_all(&p, kept, NULL, ranks);
}

#endif
