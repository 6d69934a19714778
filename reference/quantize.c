/* Codes and restored values, one value at a time. */
#include "reference/quantize.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include <gpubench/elementary.h>

#include "base/alloc.h"
#include "reference/quantize_parts.h"

enum { MOST_SIDE_BINS = 32768 };

/* The bins of one sign, from 1 to count. */
typedef struct {
    int count;
    double scale;
    float restored[MOST_SIDE_BINS + 1];
    double start[MOST_SIDE_BINS + 1]; /* from bin 2 on: the bin takes magnitudes from here */
} side;

static void lay_out_formula(side *s, bool is_log, double t, double peak) {
    s->scale = (s->count - 1) / (is_log ? gb_log(peak / t) : peak - t);
    for (int j = 1; j <= s->count; j++) {
        double magnitude = is_log ? t * gb_exp((j - 1) / s->scale) : t + (j - 0.5) / s->scale;
        s->restored[j] = (float)fmin(magnitude, FLT_MAX);
        if (is_log)
            s->start[j] = t * gb_exp((j - 1.5) / s->scale);
    }
}

/* The side with a bin more than there are levels holds the extreme. */
static void lay_out_levels(side *s, int sign, int zero_bin, const quantize_facts *facts,
                           gb_array *outputs) {
    const float *levels = outputs[QUANTIZE_LEVELS].data;
    float *values = outputs[QUANTIZE_VALUES].data, *boundaries = outputs[QUANTIZE_BOUNDARIES].data;
    values[zero_bin] = 0;
    for (int j = 1; j <= s->count; j++) {
        s->restored[j] =
            j <= outputs[QUANTIZE_LEVELS].rows ? levels[j - 1] : fmaxf(facts->peak, facts->t);
        float boundary = j == 1 ? facts->t : quantize_boundary(s->restored[j - 1], s->restored[j]);
        s->start[j] = nextafterf(boundary, INFINITY);
        values[zero_bin + sign * j] = (float)sign * s->restored[j];
        boundaries[sign > 0 ? zero_bin + j - 1 : zero_bin - j] = (float)sign * boundary;
    }
}

static int bin_by_starts(const side *s, double magnitude) {
    int j = 1;
    for (int open = s->count; open > 1; open -= open / 2)
        j += s->start[j + open / 2] <= magnitude ? open / 2 : 0;
    return j;
}

static void set_code(const gb_array *codes, int64_t i, int code) {
    if (codes->type == GB_U8)
        ((uint8_t *)codes->data)[i] = (uint8_t)code;
    else if (codes->type == GB_U16)
        ((uint16_t *)codes->data)[i] = (uint16_t)code;
    else
        ((uint32_t *)codes->data)[i] = (uint32_t)code;
}

static void convert(const gb_case *problem, const quantize_facts *facts, gb_array *outputs) {
    const gb_values *params = &problem->params;
    bool is_uniform = gb_is(params, "method", "uniform"), is_log = gb_is(params, "method", "log");
    bool is_lloyd = !is_uniform && !is_log;
    int bins = (int)gb_int(params, "bins");
    int zero_bin = (bins - 1) / 2 + (is_lloyd && bins % 2 == 0 && facts->peak_is_negative);
    double t = facts->t;

    side *sides = gb_new(2, sizeof *sides);
    sides[0].count = zero_bin;
    sides[1].count = bins - 1 - zero_bin;
    for (int i = 0; i < 2; i++) {
        if (is_lloyd)
            lay_out_levels(&sides[i], i ? 1 : -1, zero_bin, facts, outputs);
        else if (facts->peak > t)
            lay_out_formula(&sides[i], is_log, t, facts->peak);
    }

    const float *x = problem->inputs[0].array.data;
    float *restored = outputs[QUANTIZE_RESTORED].data;
#pragma omp parallel for
    for (int64_t i = 0; i < problem->inputs[0].array.rows; i++) {
        const side *s = &sides[x[i] > 0];
        double magnitude = fabsf(x[i]);
        int sign = x[i] > 0 ? 1 : -1, j = 0;
        if (magnitude > t)
            j = is_uniform ? 1 + (int)((magnitude - t) * s->scale) : bin_by_starts(s, magnitude);
        j = j < s->count ? j : s->count;
        set_code(&outputs[QUANTIZE_CODES], i, zero_bin + sign * j);
        restored[i] = j ? (float)sign * s->restored[j] : 0;
    }
    free(sides);
}

static bool trains(const gb_case *problem) {
    return gb_is(&problem->params, "method", "lloyd");
}

static void start(const gb_case *problem, gb_array *outputs) {
    ((quantize_facts *)outputs[GB_SCRATCH].data)->is_filled = false;
    if (trains(problem))
        memset(outputs[QUANTIZE_TRAINING].data, 0, gb_array_bytes(&outputs[QUANTIZE_TRAINING]));
}

static bool is_finished(const gb_case *problem, const gb_array *outputs) {
    return !trains(problem) ||
           gb_array_at(&outputs[QUANTIZE_TRAINING], TRAINING_IS_FINISHED, 0) != 0;
}

static gb_status step(const gb_case *problem, gb_array *outputs) {
    quantize_facts *facts = outputs[GB_SCRATCH].data;
    if (!facts->is_filled) {
        quantize_find_range(problem, facts);
        if (trains(problem))
            quantize_sort_training_set(problem, facts);
        facts->is_filled = true;
    }
    float *range = outputs[QUANTIZE_RANGE].data;
    range[0] = facts->t;
    range[1] = facts->peak;
    if (trains(problem))
        quantize_train(problem, facts, outputs);
    if (is_finished(problem, outputs))
        convert(problem, facts, outputs);
    return GB_OK;
}

static void observe(const gb_case *problem, const gb_array *outputs, gb_metric *metrics) {
    if (trains(problem))
        metrics[0] = (gb_metric){"squared_error",
                                 gb_array_at(&outputs[QUANTIZE_TRAINING], TRAINING_ERROR, 0)};
}

const gb_reference quantize_reference = {.version = 1,
                                         .start = start,
                                         .step = step,
                                         .measure = quantize_measure,
                                         .is_finished = is_finished,
                                         .observe = observe};
