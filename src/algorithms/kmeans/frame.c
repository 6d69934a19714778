/* A sample's medians become the origin, and its usual length about 2^10: far above the subnormal
 * halves, with room for lengths 30 times as large. Outliers move neither. */
#include "algorithms/kmeans/frame.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "algorithms/kmeans/kmeans.h"
#include "base/list.h"
#include "base/numbers.h"
#include "kmeans/staged/layout.h"

enum { SAMPLES = 255, USUAL_EXPONENT = 10 };

static double quantile(double *values, int count, double share) {
    qsort(values, count, sizeof *values, gb_ascending);
    return values[(int)(share * (count - 1))];
}

/* Returns the usual distance from the centre. */
static double find_centre(const gb_array *points, double *centre) {
    int count = (int)gb_least(points->rows, SAMPLES);
    double lengths[SAMPLES] = {0}, column[SAMPLES], sorted[SAMPLES];
    for (int64_t f = 0; f < points->cols; f++) {
        for (int i = 0; i < count; i++)
            sorted[i] = column[i] = gb_array_at(points, i * points->rows / count, f);
        centre[f] = quantile(sorted, count, 0.5);
        for (int i = 0; i < count; i++)
            lengths[i] = hypot(lengths[i], column[i] - centre[f]);
    }
    return quantile(lengths, count, 0.9);
}

void kmeans_choose_frame(const gb_array *points, const gb_array *frame) {
    bool single = points->type == GB_F32;
    double *centre = gb_new(points->cols, sizeof *centre);
    double usual = find_centre(points, centre);
    double most = (single ? FLT_MAX_EXP : DBL_MAX_EXP) - 2;
    double exponent = usual > 0 ? fmin(fmax(USUAL_EXPONENT - round(log2(usual)), -most), most) : 0;
    double scale = ldexp(1, (int)exponent);
    kmeans_set_value(frame, FRAME_SCALE, scale);
    /* Each fma of a distance loses less than the least subnormal to underflow. */
    double lost = sqrt((double)points->cols * (single ? FLT_TRUE_MIN : DBL_TRUE_MIN));
    kmeans_set_value(frame, FRAME_UNDERFLOW, scale * lost);
    double longest = sqrt(single ? FLT_MAX : DBL_MAX) / 2;
    kmeans_set_value(frame, FRAME_REACH, fmin(scale * longest, LARGEST_HALF));
    for (int64_t f = 0; f < points->cols; f++)
        kmeans_set_value(frame, FRAME_SHIFTS + f, -centre[f] * scale);
    free(centre);
}
