/* Seeded values. Stored results name these bytes by digest: a change needs a new version. */
#include <inttypes.h>
#include <stdio.h>

#include <gpubench/random.h>

#include "algorithms/quantize/quantize.h"

enum { GENERATOR_VERSION = 1, SUBBANDS = 6 };

/* Like a wavelet transform's coefficients: each coarser subband has a quarter as many, twice as
 * large. Within one, a product of two uniform numbers gives the sharp peak at zero. */
static float coefficient(uint64_t word) {
    int subband = __builtin_ctzll(word | 1 << 2 * (SUBBANDS - 1)) / 2;
    double spread = ((double)(word >> 16 & 0xffffff) + 0.5) * 0x1p-24;
    return (float)(((double)(word >> 40) * 0x1p-23 - 1) * spread * (1 << subband));
}

static float even(uint64_t word) {
    return (float)((double)(word >> 11) * 0x1p-52 - 1);
}

/* Any finite float, with every exponent as likely. */
static float any_float(uint64_t word) {
    union {
        uint32_t bits;
        float value;
    } number = {(uint32_t)(word >> 32) % 0x7f800000 | (uint32_t)word << 31};
    return number.value;
}

gb_status quantize_generate(gb_case *problem, char note[GB_NOTE_SIZE]) {
    const gb_values *params = &problem->params;
    int64_t n = gb_int(params, "n");
    uint64_t seed = gb_int(params, "seed");
    if (gb_input_new(gb_vector(GB_F32, n), &problem->inputs[0]))
        return gb_failure();
    float (*value_of)(uint64_t) = gb_is(params, "data", "wavelet")   ? coefficient
                                  : gb_is(params, "data", "uniform") ? even
                                                                     : any_float;
    float *values = problem->inputs[0].array.data;
#pragma omp parallel for
    for (int64_t i = 0; i < n; i += 2) {
        gb_random_words words = gb_random((gb_draw){.seed = seed, .index = i / 2});
        values[i] = value_of(words.first);
        if (i + 1 < n)
            values[i + 1] = value_of(words.second);
    }
    snprintf(note, GB_NOTE_SIZE, "%" PRId64 " %s values, generator version %d, seed %" PRIu64, n,
             gb_text(params, "data"), GENERATOR_VERSION, seed);
    return GB_OK;
}
