/* Ranks the centroids for an item's points, by the scores that margin.h defines.
 *
 * The centroids come in chunks, and the features in legs. With one leg an item's points stay
 * in registers. With more it loads them for each chunk, a leg ahead of their use.
 *
 * Ranking must cost less than the products. An item's scores form a grid of bands by columns, and
 * it keeps each column's least and the three least of the bands' leasts, for little more than two
 * operations a score. A low score lies where a low band crosses a low column. */
#ifndef KMEANS_STAGED_SCORES_H
#define KMEANS_STAGED_SCORES_H

#include "kmeans/staged/points.h"
#if RING_SLOTS
#include "kmeans/staged/hopper.h"
#else
#include "kmeans/staged/products.h"
#endif

#define COLUMNS (BAND_CLUSTERS / TEAM)
#define CHUNK_BANDS (CHUNK_CLUSTERS / BAND_CLUSTERS)
#define BANDS (CHUNKS * CHUNK_BANDS)

typedef struct {
    float columns[COLUMNS];
    float best, second, third; /* of the bands */
    int best_band, second_band;
} ranking;

FUNCTION void clear_ranking(ranking *self) {
    UNROLL
    for (int c = 0; c < COLUMNS; c++)
        self->columns[c] = SCORE_INFINITY;
    self->best = self->second = self->third = SCORE_INFINITY;
    self->best_band = self->second_band = 0;
}

FUNCTION void rank_band(ranking *self, const float *scores, int band) {
    float halves[2] = {scores[0], scores[1]};
    UNROLL
    for (int c = 0; c < COLUMNS; c++) {
        self->columns[c] = BANDS > 1 ? fmin(self->columns[c], scores[c]) : scores[c];
        halves[c % 2] = c < 2 ? scores[c] : fmin(halves[c % 2], scores[c]);
    }
    float least = fmin(halves[0], halves[1]);
    if (BANDS == 1) {
        self->best = least;
        return;
    }
    self->second_band = least < self->second ? band : self->second_band;
    self->second_band = least < self->best ? self->best_band : self->second_band;
    self->best_band = least < self->best ? band : self->best_band;
    self->third = fmin(self->third, fmax(self->second, least));
    self->second = fmin(self->second, fmax(self->best, least));
    self->best = fmin(self->best, least);
}

/* The compiler would gather a product's four registers from the loaded ones anew for every use. An
 * operation with a zero that it cannot know makes it do so once. */
FUNCTION void arrange_leg(leg_halves fetched, bool is_last, u32 zero, leg_halves arranged) {
    UNROLL
    for (int i = 0; i < LEG_STEPS * ITEM_POINTS; i++) {
        int step = i / ITEM_POINTS, p = i % ITEM_POINTS;
        bool has_weights = step == LEG_STEPS - 1 && is_last && MEMBER == TEAM - 1;
        quartet halves = has_weights ? norm_weights() : fetched[step][p];
#if RING_SLOTS == 0 && CLUSTERS > 16
        halves.first ^= zero, halves.second ^= zero;
#endif
        arranged[step][p] = halves;
    }
}

FUNCTION void rank_centroids(own_points *own, feed *centroids, u32 zero, LOCAL u32 *cells,
                             ranking *ranks) {
    leg_halves next, now;
    open_points(own, next);
    fetch_leg(own, 0, next);
    rewind_feed(centroids);
    if (LEGS == 1)
        arrange_leg(next, true, zero, now);
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++)
        clear_ranking(&ranks[p]);

    chunk_scores scores = {{0}};
#pragma unroll 1
    for (int chunk = 0; chunk < CHUNKS; chunk++) {
#if LEGS == 1
        multiply_leg(centroids, scores, now, cells);
#else
        UNROLL
        for (int i = 0; i < ITEM_POINTS * CHUNK_CLUSTERS / TEAM; i++)
            scores[i % ITEM_POINTS][i / ITEM_POINTS] = 0;
#pragma unroll 1
        for (int leg = 0; leg < LEGS; leg++) {
            arrange_leg(next, leg == LEGS - 1, zero, now);
            if (leg + 1 < LEGS || chunk + 1 < CHUNKS)
                fetch_leg(own, leg + 1 < LEGS ? leg + 1 : 0, next);
            multiply_leg(centroids, scores, now, cells);
        }
#endif
        UNROLL
        for (int b = 0; b < CHUNK_BANDS; b++) {
            UNROLL
            for (int p = 0; p < ITEM_POINTS; p++)
                rank_band(&ranks[p], scores[p] + b * COLUMNS, chunk * CHUNK_BANDS + b);
        }
    }
}

#endif
