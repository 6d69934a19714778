#include "kernel/tolerance.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <gpubench/random.h>

#include "base/alloc.h"

enum { MOST_SAMPLES = 1 << 14, PARALLEL_ELEMENTS = 1 << 14 };

/* A kernel that sums in sequence errs some ten times as much as a blocked BLAS. With 16 bits the
 * sums are still f32, and only the few roundings around them count. */
static const double wide_factor = 32, narrow_factor = 2;

/* In ulps: what a product of some thousand terms errs by. */
static const double assumed_error = 8;

void gb_nudge_array(const gb_array *from, const gb_array *to, uint64_t seed) {
    enum { BLOCK = 32 }; /* elements that share a draw */
    int64_t count = from->rows * from->cols;
    size_t size = gb_type_size(from->type);
    memcpy(to->data, from->data, gb_array_bytes(from));
#pragma omp parallel for if (count > PARALLEL_ELEMENTS)
    for (int64_t first = 0; first < count; first += BLOCK) {
        gb_random_words random = gb_random((gb_draw){.seed = seed, .index = first});
        for (int i = 0; i < MIN(BLOCK, count - first); i++) {
            if (random.first >> 2 * i & 3)
                continue;
            double value = gb_array_at(from, 0, first + i);
            uint64_t bits = 0;
            char *element = (char *)to->data + (first + i) * size;
            if (value == floor(value) || isnan(value))
                continue;
            memcpy(&bits, element, size);
            bits += random.second >> i & 1 ? 1 : -1;
            memcpy(element, &bits, size);
        }
    }
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double quantile(GArray *samples, double share) {
    g_array_sort(samples, ascending);
    return samples->len ? g_array_index(samples, double, (size_t)(share * samples->len)) : 0;
}

/* The finite elements that are not zero, or an even part of them. Gives their places. */
static GArray *sample(const double *answer, int64_t count) {
    int64_t usable = 0, seen = 0;
    for (int64_t i = 0; i < count; i++)
        usable += isfinite(answer[i]) && answer[i] != 0;
    GArray *places = GB_ARRAY_OF(int64_t);
    /* An odd stride does not stay in one column. */
    int64_t stride = usable / MOST_SAMPLES | 1;
    for (int64_t i = 0, next = 0; i < count; i++) {
        if (isfinite(answer[i]) && answer[i] != 0 && seen++ == next) {
            g_array_append_val(places, i);
            next += stride;
        }
    }
    return places;
}

static double ulp_of(gb_type type) {
    return ldexp(1, 1 - gb_type_precision(type));
}

/* From the reference's own error, on the same scale. */
static double tolerance_for(gb_error_model model, double share) {
    double factor = fmax(wide_factor, sqrt(model.terms) / 2), ulp = ulp_of(model.coarsest);
    if (gb_type_size(model.type) == 2)
        return narrow_factor * fmax(share, ulp);
    /* Nudges of 16 bits are more than rounding each term costs, and hide the errors of the sums. */
    if (gb_type_size(model.coarsest) == 2)
        return fmax(model.has_no_errors ? ulp : share, factor * assumed_error * ulp_of(GB_F32));
    return factor * fmax(share, model.is_numpys ? ulp : assumed_error * ulp);
}

void gb_default_tolerance(const double *answer, int64_t count, gb_error_model model,
                          double *allowed) {
    g_autoptr(GArray) places = sample(answer, count);
    g_autoptr(GArray) sizes = GB_ARRAY_OF(double), shares = GB_ARRAY_OF(double);
    /* The median, since a mask such as -1e30 would set a mean. */
    GB_EACH_IN (int64_t, place, places)
        *(double *)gb_append(sizes, NULL) = fabs(answer[*place]);
    double typical = quantile(sizes, 0.5);
    for (int64_t i = 0; i < count; i++)
        allowed[i] = isfinite(allowed[i]) ? allowed[i] : 0;
    GB_EACH_IN (int64_t, place, places)
        *(double *)gb_append(shares, NULL) = allowed[*place] / (fabs(answer[*place]) + typical);
    /* Not the largest, since a nudge may cross a threshold here and there. */
    double share = fmin(quantile(shares, 1 - DBL_EPSILON), 2 * quantile(shares, 0.99));

    double tolerance = tolerance_for(model, share);
    /* A device may flush subnormal numbers, though not those of f16. */
    double least = model.type == GB_F16 ? 0x1p-24 : model.type == GB_F64 ? DBL_MIN : FLT_MIN;
#pragma omp parallel for if (count > PARALLEL_ELEMENTS)
    for (int64_t i = 0; i < count; i++) {
        double usual = isfinite(answer[i]) ? tolerance * (fabs(answer[i]) + typical) : 0;
        allowed[i] = MAX(usual, narrow_factor * allowed[i]) + least;
    }
}
