#include "reference/ceilings.h"

#include <math.h>

#include "reference/fma.h"

WITH_HARDWARE_FMA static void chains_f32(const uint32_t *words, float *x, int64_t count,
                                         int64_t steps) {
    for (int64_t i = 0; i < count; i++)
        x[i] = (float)(words[i] >> 8);
    for (int64_t step = 0; step < steps; step++)
        for (int64_t i = 0; i < count; i++)
            x[i] = fmaf(x[i], (float)CEILINGS_FACTOR, (float)CEILINGS_ADDEND);
}

WITH_HARDWARE_FMA static void chains_f64(const uint32_t *words, double *x, int64_t count,
                                         int64_t steps) {
    for (int64_t i = 0; i < count; i++)
        x[i] = words[i] >> 8;
    for (int64_t step = 0; step < steps; step++)
        for (int64_t i = 0; i < count; i++)
            x[i] = fma(x[i], CEILINGS_FACTOR, CEILINGS_ADDEND);
}

static void run_chains(const gb_array *input, int64_t steps, gb_array *values) {
    enum { BLOCK = 512 };
    const uint32_t *words = input->data;
#pragma omp parallel for
    for (int64_t first = 0; first < input->rows; first += BLOCK) {
        int64_t count = input->rows - first < BLOCK ? input->rows - first : BLOCK;
        if (values->type == GB_F32)
            chains_f32(words + first, (float *)values->data + first, count, steps);
        else
            chains_f64(words + first, (double *)values->data + first, count, steps);
    }
}

static uint32_t checksum(const gb_array *input) {
    const uint32_t *words = input->data;
    uint32_t sum = 0;
    for (int64_t i = 0; i < input->rows; i++)
        sum += words[i];
    return sum;
}

static void start(const gb_case *problem, gb_array *outputs) {
    if (gb_is(&problem->params, "probe", "launch"))
        *(uint32_t *)outputs->data = 0;
}

static gb_status step(const gb_case *problem, gb_array *outputs) {
    if (gb_is(&problem->params, "probe", "launch"))
        *(uint32_t *)outputs->data += CEILINGS_LAUNCHES_PER_ITERATION;
    else if (outputs->type == GB_U32)
        *(uint32_t *)outputs->data = checksum(&problem->inputs[0].array);
    else
        run_chains(&problem->inputs[0].array, gb_int(&problem->params, "steps"), outputs);
    return GB_OK;
}

const gb_reference ceilings_reference = {.version = 1, .start = start, .step = step};
