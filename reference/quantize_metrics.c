/* How well codes and restored values stand for the input. */
#include <math.h>
#include <stdlib.h>

#include <gpubench/elementary.h>

#include "base/alloc.h"
#include "reference/quantize_parts.h"

static uint32_t code_at(const gb_array *codes, int64_t i) {
    return codes->type == GB_U8    ? ((const uint8_t *)codes->data)[i]
           : codes->type == GB_U16 ? ((const uint16_t *)codes->data)[i]
                                   : ((const uint32_t *)codes->data)[i];
}

static double entropy_bits(const gb_array *codes, int64_t bins, int64_t *counts) {
#pragma omp parallel for reduction(+ : counts[:bins]) if (codes->rows > 64 * bins)
    for (int64_t i = 0; i < codes->rows; i++)
        if (code_at(codes, i) < bins)
            counts[code_at(codes, i)]++;
    double entropy = 0;
    for (int64_t code = 0; code < bins; code++) {
        double share = (double)counts[code] / (double)codes->rows;
        entropy -= share > 0 ? share * gb_log(share) / gb_log(2) : 0;
    }
    return entropy;
}

static int64_t zero_bin_of(const gb_values *params, const gb_array *outputs) {
    int64_t bin = (gb_int(params, "bins") - 1) / 2;
    const float *values = gb_is(params, "method", "lloyd") ? outputs[QUANTIZE_VALUES].data : NULL;
    return values && values[bin] != 0 ? bin + 1 : bin;
}

gb_status quantize_measure(const gb_case *problem, const gb_array *outputs, gb_metric *metrics) {
    const float *x = problem->inputs[0].array.data, *restored = outputs[QUANTIZE_RESTORED].data;
    const float *range = outputs[QUANTIZE_RANGE].data;
    int64_t n = problem->inputs[0].array.rows, bins = gb_int(&problem->params, "bins");
    exact_sum squares = {0};
    double worst = 0;
#pragma omp parallel reduction(max : worst)
    {
        exact_sum share = {0};
#pragma omp for
        for (int64_t i = 0; i < n; i++) {
            double error = fabs((double)x[i] - restored[i]);
            exact_sum_add(&share, error * error);
            worst = error > worst ? error : worst;
        }
#pragma omp critical
        exact_sum_merge(&squares, &share);
    }
    int64_t *counts = gb_new(bins, sizeof *counts);
    double mse = exact_sum_f64(&squares) / (double)n, peak = range[1];
    *metrics++ = (gb_metric){"mse", mse};
    /* Without any error there is no such ratio. */
    if (mse > 0)
        *metrics++ = (gb_metric){"psnr", 10 * gb_log(peak * peak / mse) / gb_log(10)};
    *metrics++ = (gb_metric){"max_error", worst};
    *metrics++ = (gb_metric){"zero_bin", (double)zero_bin_of(&problem->params, outputs)};
    *metrics++ = (gb_metric){"entropy_bits", entropy_bits(&outputs[QUANTIZE_CODES], bins, counts)};
    *metrics = (gb_metric){"threshold", range[0]};
    free(counts);
    return GB_OK;
}
