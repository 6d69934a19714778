/* Rounds the centroids for the filter. They are negated, so that the product is the score. A
 * centroid beyond the reach, and a place past the last, score infinity. */
#ifndef KMEANS_STAGED_PACK_H
#define KMEANS_STAGED_PACK_H

#include "kmeans/centroid.h"
#include "kmeans/staged/margin.h"

/* An item's share of one centroid. */
typedef struct {
    GLOBAL ledger *book;
    GLOBAL const real *frame;
    GLOBAL u32 *packed;
    int cluster;
    double norm;
    float residual;
} packing;

FUNCTION float flushed(float x) {
    return fabs(x) < LEAST_NORMAL_HALF ? 0 : x;
}

FUNCTION void pack_feature(packing *self, int feature, real x) {
    float value = (float)fma(x, self->frame[FRAME_SCALE], self->frame[FRAME_SHIFTS + feature]);
    u32 bits =
        two_halves(flushed(fmin(fmax(-value, (float)-LARGEST_HALF), (float)LARGEST_HALF)), 0);
    i64 word = packed_word(self->cluster, feature / 4, feature / 2 % 2);
    ((GLOBAL u16 *)(self->packed + word))[feature % 2] = (u16)bits;
    if (PAIRWISE && self->cluster < CLUSTERS && feature < FEATURES)
        self->packed[framed_word(self->cluster) + feature] = f32_bits(value);
    float rounded = half_value(bits, 0);
    self->norm += rounded * rounded;
    self->residual = fma(value + rounded, value + rounded, self->residual);
}

FUNCTION quartet split_half_norm(double rest, float length) {
    float parts[4] = {0, 0, fmin(half_above(length), (float)LARGEST_HALF), LIFT_WEIGHT};
    UNROLL
    for (int i = 0; i < NORM_PARTS; i++) {
        parts[i] = half_value(two_halves(flushed((float)rest / NORM_WEIGHT(i)), 0), 0);
        rest -= parts[i] * NORM_WEIGHT(i);
    }
    return round_quartet(parts);
}

/* Every item must call it. The one that leads a centroid's stores what that iteration needs. */
FUNCTION void close_packing(const packing *self, LOCAL double2 *cells, bool leads, i64 iteration) {
    double2 own = {self->norm, self->residual}, whole = centroid_total(cells, own);
    if (!leads)
        return;
    float length = sqrt((float)whole.x);
    bool has_score = self->cluster < CLUSTERS && length < (float)self->frame[FRAME_REACH];
    quartet no_score = {two_halves(SCORE_INFINITY, 0), 0};
    quartet last = has_score ? split_half_norm(whole.x / 2, length) : no_score;
    self->packed[packed_word(self->cluster, QUARTETS - 1, 0)] = last.first;
    self->packed[packed_word(self->cluster, QUARTETS - 1, 1)] = last.second;
    if (has_score) {
        GLOBAL extremes *all = &self->book->of_centroids[iteration & 1];
        global_max_u32(&all->longest, f32_bits(length));
        global_max_u32(&all->shortest, ~f32_bits(length));
        global_max_u32(&all->roughness, f32_bits(sqrt((float)whole.y) / (length + CUSHION)));
    }
    extremes blank = {0};
    if (self->cluster == 0)
        self->book->of_centroids[~iteration & 1] = blank;
}

/* The first centroids, and the zeros that pad them to span places. `update` packs the later ones.
 */
KERNEL(UPDATE_SIZE) pack_centroids(STAGE_ARGUMENTS) {
    LOCAL_ARRAY double2 cells[UPDATE_SIZE];
    packing own = {book, frame, packed, own_centroid()};
    GLOBAL const real *centroid = centroids + (i64)min(own.cluster, CLUSTERS - 1) * FEATURES;
    bool exists = own.cluster < span;
    for (int f = FIRST_FEATURE; exists && f < 4 * (QUARTETS - 1); f += CENTROID_ITEMS)
        pack_feature(&own, f, f < FEATURES ? centroid[f] : 0);
    for (int f = FEATURES + FIRST_FEATURE;
         PAIRWISE && own.cluster < CLUSTERS && f < STORED_STEPS * STEP_FEATURES;
         f += CENTROID_ITEMS)
        packed[framed_word(own.cluster) + f] = 0;
    close_packing(&own, cells, exists && FIRST_FEATURE == 0, iteration);
}

#endif
