/* How far a kept point's scores may be from the truth, for both of kept.h's kinds. */
#ifndef KMEANS_CPU_KEPT_MARGINS_H
#define KMEANS_CPU_KEPT_MARGINS_H

#include "kmeans/cpu/filter.h"
#include "kmeans/cpu/kept_ranks.h"
#include "kmeans/gaps.h"

#define FLOAT_ROUNDOFF 0x1p-24F

/* With this added, a whole score has the bits of a positive float, and ranks as one. Points within
 * INNER_RADIUS are shorter than a centroid that was drawn in, whatever was rounded. */
enum { WHOLE_BIAS = 525000000, INNER_RADIUS = RADIUS - 200 };

typedef struct {
    real unit;
    float radius;        /* negative if a centroid lies too far out */
    float slope, offset; /* these give a point's w from its length */
    float underflow;     /* in squared units */
    float g, share;      /* filter.h's, and the share of error in a length */
    float loss;          /* what rounding takes from a point, at most */
    float losses;        /* the same from a point and a centroid */
} margins;

#define fused_floats(a, b, c) ((floats)WIDE(fmadd_ps)(a, b, c))
#define splat_float(x) ((floats)WIDE(set1_ps)(x))

/* No point is longer, in units. The share allows for the rounding of its shorts' length. */
FUNCTION floats longest_of(const margins *from, floats lengths) {
    return fused_floats(lengths, splat_float(1 + from->share), splat_float(from->loss));
}

/* From distances in units: at most `near` to a point's centroid, and at least `far` to others. */
FUNCTION void store_gaps(const pass *p, const margins *from, floats lengths, floats near,
                         floats far, float *gaps) {
    far = (floats)where_less(lengths, WIDE(set1_ps)(from->radius), (int32s)far, (int32s){0});
    float nears[FLOAT_LANES], fars[FLOAT_LANES], unit = (float)from->unit;
    memcpy(nears, &near, sizeof nears);
    memcpy(fars, &far, sizeof fars);
#pragma omp simd
    for (int i = 0; i < FLOAT_LANES; i++)
        gaps[i] = gap_between(nears[i] * unit, fars[i] * unit, p->is.features);
}

/* These two return limits. If a point is not too long, no centroid is nearest whose standing is
 * above its limit. */
FUNCTION floats limit_weighted(const pass *p, const margins *from, floats lengths, int32s errors,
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
    return fused_floats(near, splat_float(g), upper + slip);
}

FUNCTION floats doubled(floats whole_scores) {
    return 2 * __builtin_convertvector((int32s)((uint32s)whole_scores - WHOLE_BIAS), floats);
}

/* The lengths' share covers these roundings, and halving a norm takes less than 1 from a score. */
FUNCTION floats limit_whole(const pass *p, const margins *from, floats lengths, tagged_ranks ranks,
                            float *gaps) {
    floats longest = lengths * (1 + from->share), shortest = lengths * (1 - from->share);
    floats near = WIDE(sqrt_ps)(fused_floats(longest, longest, doubled(ranks.least)) + 1);
    /* A winner that may have been drawn in is at any distance, which a NaN stands for. */
    near = (floats)where_less(near + longest, WIDE(set1_ps)(INNER_RADIUS - from->losses),
                              (int32s)near, (int32s)near | ((ranks.tags & DRAWN_IN) != 0));
    floats margin = 2 * from->losses + 2 * from->g * near;
    if (gaps) {
        floats far = WIDE(sqrt_ps)(shortest * shortest + doubled(ranks.second));
        store_gaps(p, from, lengths, near + from->losses, far - from->losses, gaps);
    }
    return 1.01F * margin * (near + margin) + 1;
}

/* A whole score stands by how far it is behind the least. */
FUNCTION floats standing_of(floats scores, floats least, bool are_whole) {
    return are_whole ? __builtin_convertvector((int32s)((uint32s)scores - (uint32s)least), floats)
                     : scores;
}

#endif
