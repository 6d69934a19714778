/* The two least scores of each point of a kept tile. Among few centroids every score is ranked;
 * among more, where there are registers for it, only each block's least and each column's, as in
 * filter.h; and among very many, only each bundle's least. */
#ifndef KMEANS_CPU_KEPT_RANKS_H
#define KMEANS_CPU_KEPT_RANKS_H

#include "kmeans/cpu/kept_products.h"

/* Of a tag. With whole scores, it has one bit in place of a size. */
enum { CLUSTER_MASK = 0xffff, DRAWN_IN = 0x10000 };

/* So few sums leave registers for the columns, and let one block's ranking overlap the next one's
 * products. Long points gain more by wide blocks. */
enum { COLUMNS = 4, LONG_FEATURES = 64 };

/* With few registers, so many centroids are scored at once: to rank each, and in a bundle. */
enum {
    WIDE_BLOCK = VECTOR_REGISTERS < 32 ? 3 : BLOCK,
    NARROW_BLOCK = VECTOR_REGISTERS < 32 ? 2 : COLUMNS
};

enum { STEP_LINES = (TILE_VECTORS * VECTOR_BYTES + 63) / 64 };

/* So many scores are ranked as one, by their least. */
FUNCTION int grain_of(const pass *p, bool are_whole) {
    if (are_whole && has_bundles(p))
        return BUNDLE;
    bool crosses = p->is.clusters > 2 * BLOCK && p->is.features < LONG_FEATURES;
    return crosses && VECTOR_REGISTERS >= 32 ? COLUMNS : 1;
}

/* Each lane's two least scores, and the least one's tag. */
typedef struct {
    floats least, second;
    int32s tags;
} tagged_ranks;

FUNCTION tagged_ranks no_tagged_ranks(void) {
    return (tagged_ranks){WIDE(set1_ps)(INFINITY), WIDE(set1_ps)(INFINITY), {0}};
}

/* Whole scores rank as integers too, which more of a processor's units can do. With 512 bits,
 * Intel's have fewer. */
FUNCTION bool ranks_integers(bool are_whole) {
    return VECTOR_BYTES < 64 && are_whole;
}

FUNCTION floats least_of(floats a, floats b, bool are_whole) {
    return ranks_integers(are_whole) ? (floats)WIDE(min_epi32)((wide_ints)a, (wide_ints)b)
                                     : (floats)WIDE(min_ps)(a, b);
}

FUNCTION void rank_tagged(tagged_ranks *ranks, floats scores, int32_t tag, bool are_whole) {
    floats loser = ranks_integers(are_whole)
                       ? (floats)WIDE(max_epi32)((wide_ints)scores, (wide_ints)ranks->least)
                       : (floats)WIDE(max_ps)(scores, ranks->least);
    ranks->second = least_of(ranks->second, loser, are_whole);
    ranks->tags = where_less(scores, ranks->least, tag + (int32s){0}, ranks->tags);
    ranks->least = least_of(scores, ranks->least, are_whole);
}

FUNCTION void rank_block(const pass *p, scorer *with, i64 first, int width, tagged_ranks *ranks) {
    floats scores[BLOCK][TILE_VECTORS];
    score_kept(p, with, first, width, scores);
    if (with->scores) {
        UNROLL
        for (int b = 0; b < width; b++) {
            UNROLL
            for (int v = 0; v < TILE_VECTORS; v++)
                with->scores[(first + b) * TILE_VECTORS + v] = scores[b][v];
        }
    }
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++) {
        tagged_ranks own = ranks[v];
        UNROLL
        for (int b = 0; b < width; b++)
            rank_tagged(&own, scores[b][v], p->tagged[first + b].tag, with->are_whole);
        ranks[v] = own;
    }
}

FUNCTION void rank_each(const pass *p, scorer *with, tagged_ranks *ranks) {
    int width = WIDE_BLOCK;
    i64 first = 0, k = p->is.clusters;
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
        ranks[v] = no_tagged_ranks();
    for (; k - first > width * 3 / 4; first += width)
        rank_block(p, with, first, width, ranks);
    if (width > 2 && k - first > MAX(width / 4, 1)) {
        rank_block(p, with, first, (width + 1) / 2, ranks);
        first += (width + 1) / 2;
    }
    if (first < k)
        rank_block(p, with, first, MAX(width / 4, 1), ranks);
}

/* Lowers `least` to the scores of some centroids, and each one's column if there are any. */
FUNCTION void lower_to_scores(const pass *p, scorer *with, i64 first, int width, floats *least,
                              floats (*columns)[TILE_VECTORS]) {
    floats scores[BLOCK][TILE_VECTORS];
    score_kept(p, with, first, width, scores);
    UNROLL
    for (int b = 0; b < width; b++) {
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++) {
            if (columns)
                columns[b][v] = least_of(columns[b][v], scores[b][v], with->are_whole);
            least[v] = columns && b == 0 ? scores[b][v]
                                         : least_of(least[v], scores[b][v], with->are_whole);
        }
    }
}

FUNCTION void rank_crosswise(const pass *p, scorer *with, tagged_ranks *ranks) {
    floats columns[COLUMNS][TILE_VECTORS];
    tagged_ranks blocks[TILE_VECTORS];
    for (int v = 0; v < TILE_VECTORS; v++) {
        blocks[v] = no_tagged_ranks();
        for (int b = 0; b < COLUMNS; b++)
            columns[b][v] = WIDE(set1_ps)(INFINITY);
    }
    for (i64 first = 0; first < p->is.clusters; first += COLUMNS) {
        floats least[TILE_VECTORS];
        lower_to_scores(p, with, first, COLUMNS, least, columns);
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++)
            rank_tagged(&blocks[v], least[v], p->tagged[first].tag, with->are_whole);
    }
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++) {
        tagged_ranks across = no_tagged_ranks();
        UNROLL
        for (int b = 0; b < COLUMNS; b++)
            rank_tagged(&across, columns[b][v], b, with->are_whole);
        ranks[v] = (tagged_ranks){blocks[v].least,
                                  least_of(blocks[v].second, across.second, with->are_whole),
                                  blocks[v].tags + across.tags};
    }
}

/* A bundle has a centroid in each lane: for every FLOAT_LANES of them a vector of half norms, and
 * then one for each step. */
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

/* One point's whole scores for the bundle from `first` on. `pairs` is its vector's first step. */
FUNCTION void score_bundle(const pass *p, const int32s *pairs, i64 lane, i64 steps,
                           product_form form, i64 first, words *sums) {
    const words *bundle = bundle_of(p, first);
    UNROLL
    for (i64 j = 0; j < BUNDLE / FLOAT_LANES; j++)
        sums[j] = bundle[j * BUNDLE_VECTORS];
    UNROLL
    for (i64 step = 0; step < steps; step++) {
        words pair = (words)(pairs[step * TILE_VECTORS][lane] + (int32s){0});
        UNROLL
        for (i64 j = 0; j < BUNDLE / FLOAT_LANES; j++)
            sums[j] = add_products(sums[j], pair, bundle[j * BUNDLE_VECTORS + 1 + step], form);
    }
}

/* Scores each point's best bundle again, for the winner's place in it and the runner-up. */
FUNCTION void open_bundles(const pass *p, const int32s *pairs, i64 steps, product_form form,
                           tagged_ranks *ranks) {
    enum { VECTORS = BUNDLE / FLOAT_LANES };
    floats others[FLOAT_LANES];
    int32s places = {0};
    for (int i = 0; i < FLOAT_LANES; i++) {
        words sums[VECTORS];
        score_bundle(p, pairs, i, steps, form, ranks->tags[i] & CLUSTER_MASK, sums);
        floats least = WIDE(set1_ps)(ranks->least[i]), other = WIDE(set1_ps)(INFINITY);
        u64 winners = ((u64)1 << BUNDLE) - 1;
        UNROLL
        for (int j = 0; j < VECTORS; j++) {
            floats scores = (floats)sums[j];
            winners ^= (u64)floats_less(least, scores) << j * FLOAT_LANES;
            other = (floats)where_less(least, scores, (int32s)WIDE(min_ps)(other, scores),
                                       (int32s)other);
        }
        places[i] = __builtin_ctzll(winners | (u64)1 << (BUNDLE - 1));
        others[i] = other;
        if (__builtin_expect((winners & (winners - 1)) != 0, 0))
            others[i] = least;
    }
    ranks->second = WIDE(min_ps)(ranks->second, least_of_lanes(others));
    ranks->tags += places;
}

/* With few registers, the compiler would hold the ranks there and spill what the loop needs. */
FUNCTION void keep_in_memory(tagged_ranks *ranks) {
    if (VECTOR_REGISTERS < 32)
        __asm__ volatile("" : "+m"(*ranks));
}

/* One operation a score finds the best bundle, where crossing takes three. */
FUNCTION void rank_bundles(const pass *p, scorer *with, tagged_ranks *ranks) {
    for (int v = 0; v < TILE_VECTORS; v++)
        ranks[v] = no_tagged_ranks();
    for (i64 first = 0; first < p->is.clusters; first += BUNDLE) {
        floats least[TILE_VECTORS];
        for (int v = 0; v < TILE_VECTORS; v++)
            least[v] = WIDE(set1_ps)(INFINITY);
#pragma GCC unroll 1
        for (int part = 0; part < BUNDLE; part += NARROW_BLOCK)
            lower_to_scores(p, with, first + part, NARROW_BLOCK, least, NULL);
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++) {
            keep_in_memory(&ranks[v]);
            rank_tagged(&ranks[v], least[v], p->tagged[first].tag, true);
            keep_in_memory(&ranks[v]);
        }
    }
    for (int v = 0; v < TILE_VECTORS; v++)
        open_bundles(p, with->tile->steps[0] + v, with->steps, with->form, &ranks[v]);
}

/* Consecutive tiles to rank. */
typedef struct {
    const kept_tile *first;
    i64 count;
    const int32s *errors; /* NULL for whole scores */
    tagged_ranks *ranks;
    floats *scores;    /* if not NULL, for all of a lone tile's, by centroid and vector */
    const char *ahead; /* each asks for so many bytes from here on */
    i64 asked_bytes;
} ranking_task;

/* The asking is spread over all steps, unless they ask for no lines. */
FUNCTION void rank_with(const pass *p, const ranking_task *task, scorer with, int grain) {
    i64 width = grain == 1 ? WIDE_BLOCK : COLUMNS, blocks = (p->is.clusters + width - 1) / width;
    with.stride = task->asked_bytes / (blocks * (with.steps >> with.folds)) + 1;
    with.scores = task->scores;
    for (i64 i = 0; i < task->count; i++) {
        tagged_ranks *ranks = task->ranks + i * TILE_VECTORS;
        with.tile = (const kept_tile *)((const char *)task->first + i * tile_bytes(p));
        with.errors = with.are_whole ? NULL : task->errors + i * TILE_VECTORS;
        with.ahead = task->ahead + i * task->asked_bytes;
        for (i64 at = 0; !with.lines && at < task->asked_bytes; at += 64)
            prefetch(with.ahead + at);
        if (grain == 1)
            rank_each(p, &with, ranks);
        else if (grain == COLUMNS)
            rank_crosswise(p, &with, ranks);
        else
            rank_bundles(p, &with, ranks);
    }
}

FUNCTION void rank_in_form(const pass *shared, const ranking_task *task, scorer with, int grain) {
    pass p = *shared;
    with.steps = with.steps ? with.steps : kept_steps(&p);
    if (has_vnni()) {
        with.form = SHORTS_VNNI;
        rank_with(&p, task, with, grain);
    } else {
        with.form = SHORTS;
        rank_with(&p, task, with, grain);
    }
}

FUNCTION void rank_either_kind(const pass *p, const ranking_task *task, scorer with, int grain) {
    if (task->errors) {
        rank_in_form(p, task, with, grain);
    } else {
        with.are_whole = true;
        rank_in_form(p, task, with, grain);
    }
}

/* These are out of line, since their loops need every register. */

RARE_FUNCTION void rank_few(const pass *p, const ranking_task *task) {
    rank_either_kind(p, task, (scorer){.lines = STEP_LINES}, 1);
}

RARE_FUNCTION void rank_plainly(const pass *p, const ranking_task *task) {
    rank_either_kind(p, task, (scorer){.lines = 1}, 1);
}

RARE_FUNCTION void rank_folded(const pass *p, const ranking_task *task) {
    rank_either_kind(p, task, (scorer){.lines = 1, .folds = true}, 1);
}

RARE_FUNCTION void rank_by_columns(const pass *p, const ranking_task *task) {
    rank_either_kind(p, task, (scorer){.lines = 1}, COLUMNS);
}

/* Their few steps are unrolled. */
RARE_FUNCTION void rank_by_bundles(const pass *p, const ranking_task *task) {
    UNROLL
    for (int steps = 1; steps <= MOST_BUNDLED_FEATURES / 2; steps++)
        if (steps == kept_steps(p))
            rank_in_form(p, task, (scorer){.are_whole = true, .steps = steps}, BUNDLE);
}

FUNCTION void rank_tiles(const pass *p, const ranking_task *task, bool folds) {
    int grain = grain_of(p, !task->errors);
    if (grain == BUNDLE)
        rank_by_bundles(p, task);
    else if (grain == COLUMNS)
        rank_by_columns(p, task);
    else if (may_fold(p) && folds)
        rank_folded(p, task);
    else if (p->is.clusters > (STEP_LINES - 1) * WIDE_BLOCK)
        rank_plainly(p, task);
    else
        rank_few(p, task);
}

#endif
