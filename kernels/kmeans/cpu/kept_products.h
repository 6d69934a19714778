/* The scores of a kept tile's points for a few centroids at a time.
 *
 * Without VNNI a step takes a multiplication and an addition, and few units multiply. Folding two
 * steps x, x' and c, c' into (x + c') (x' + c) trades a multiplication for an addition (Winograd,
 * 1968). It gives x c + x' c' and the crossed terms x x' and c c', which the sums start without. */
#ifndef KMEANS_CPU_KEPT_PRODUCTS_H
#define KMEANS_CPU_KEPT_PRODUCTS_H

#include "kmeans/cpu/moves.h"
#include "kmeans/cpu/shorts.h"

/* What a tile is scored with. */
typedef struct {
    const kept_tile *tile;
    bool are_whole;
    const int32s *errors; /* of weighted scores */
    floats *scores;       /* where they are all stored, or NULL */
    product_form form;
    i64 steps;
    bool folds;
    int lines; /* each turn of the loop asks for so many, and goes on by the stride */
    const char *ahead;
    i64 stride;
    const char *mover; /* folded steps also ask for their features of this point */
} scorer;

FUNCTION void ask_ahead(scorer *with) {
    UNROLL
    for (i64 i = 0; i < with->lines; i++)
        prefetch(with->ahead + 64 * i);
    with->ahead += with->lines ? with->stride : 0;
    if (with->folds) {
        prefetch(with->mover);
        with->mover += 4 * sizeof(real);
    }
}

/* Takes the centroids' crossed terms from their starts. False, with none taken, if any has a short
 * too large to be folded. */
FUNCTION bool cross_centroids(const pass *p) {
    const int16_t *all = shorts_of(p, 0);
    int16_t low = 0, high = 0;
    for (i64 i = 0, count = shorts_of(p, p->is.clusters) - all; i < count; i++)
        low = MIN(low, all[i]), high = MAX(high, all[i]);
    if (-low > LARGEST_FOLDED || high > LARGEST_FOLDED)
        return false;
    for (i64 j = 0; j < p->is.clusters; j++) {
        const int16_t *shorts = shorts_of(p, j);
        u32 crossed = 0;
        for (i64 f = 0, end = kept_steps(p) / 2 * 4; f < end; f += 4)
            crossed += shorts[f] * shorts[f + 2] + shorts[f + 1] * shorts[f + 3];
        p->tagged[j].start -= crossed;
    }
    return true;
}

FUNCTION words centroid_pairs(const pass *p, i64 cluster, i64 step) {
    int32_t pair;
    memcpy(&pair, shorts_of(p, cluster) + 2 * step, sizeof pair);
    return (words)(pair + (int32s){0});
}

/* Or the compiler would load a short tile ahead of all centroids, and spill it. */
FUNCTION words point_pairs(const scorer *with, i64 step, int v) {
    return *(const volatile words *)&with->tile->steps[step][v];
}

/* sums + (x + c') (x' + c), where x' is in memory. */
FUNCTION words add_folded(words sums, words x, const int32s *next_x, words c, words next_c) {
    words left, right;
    __asm__("vpaddw %3, %6, %1\n\tvpaddw %4, %5, %2\n\tvpmaddwd %1, %2, %1\n\tvpaddd %1, %0, %0"
            : "+v"(sums), "=&v"(left), "=&v"(right)
            : "v"(x), "m"(*next_x), "v"(c), "v"(next_c));
    return sums;
}

FUNCTION void add_step(const pass *p, const scorer *with, i64 first, int width, i64 step,
                       bool folds, words (*sums)[TILE_VECTORS]) {
    words points[TILE_VECTORS];
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
        points[v] = point_pairs(with, step, v);
    UNROLL
    for (int b = 0; b < width; b++) {
        words pairs = centroid_pairs(p, first + b, step);
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++)
            sums[b][v] = folds ? add_folded(sums[b][v], points[v], &with->tile->steps[step + 1][v],
                                            pairs, centroid_pairs(p, first + b, step + 1))
                               : add_products(sums[b][v], pairs, points[v], with->form);
    }
}

FUNCTION void add_steps(const pass *p, scorer *with, i64 first, int width,
                        words (*sums)[TILE_VECTORS]) {
    i64 step = 0, steps = with->steps;
    if (steps < 1 + with->folds)
        __builtin_unreachable();
    if (__builtin_constant_p(steps) && !with->folds) {
        UNROLL
        for (; step < steps; step++)
            add_step(p, with, first, width, step, false, sums);
        return;
    }
    if (with->folds) {
        const real *mover = next_mover(p);
        with->mover = mover ? (const char *)mover : (const char *)with->tile;
    }
    for (; step + with->folds < steps; step += 1 + with->folds) {
        ask_ahead(with);
        add_step(p, with, first, width, step, with->folds, sums);
    }
    if (step < steps)
        add_step(p, with, first, width, step, false, sums);
}

FUNCTION void score_kept(const pass *p, scorer *with, i64 first, int width,
                         floats (*scores)[TILE_VECTORS]) {
    words sums[BLOCK][TILE_VECTORS];
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++) {
        uint32s own = with->are_whole ? (uint32s){0} : -(uint32s)with->errors[v];
        if (with->folds)
            own -= (uint32s)with->tile->steps[with->steps][v];
        UNROLL
        for (int b = 0; b < width; b++)
            sums[b][v] =
                (words)(with->are_whole || with->folds ? own + p->tagged[first + b].start : own);
    }
    add_steps(p, with, first, width, sums);
    UNROLL
    for (int b = 0; b < width; b++) {
        const tagged_weight *of = &p->tagged[first + b];
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++)
            scores[b][v] =
                with->are_whole
                    ? (floats)sums[b][v]
                    : (floats)WIDE(fmadd_ps)(__builtin_convertvector((int32s)sums[b][v], floats),
                                             WIDE(set1_ps)(of->unit), WIDE(set1_ps)(of->half_norm));
    }
}

#endif
