/* The tables that describe the ceilings to the runner, and their input. */
#include "algorithms/ceilings/ceilings.h"

#include <inttypes.h>
#include <stdio.h>

#include <gpubench/random.h>

enum { GENERATOR_VERSION = 1, LAUNCH_ITERATIONS = 50 };

static const gb_param params[] = {
    {.name = "probe",
     .kind = GB_CHOICE,
     .choices = "read, copy, upload, download, fma32, fma64, launch",
     .preset = "read",
     .always_named = true,
     .help = "what to measure"},
    {.name = "n",
     .kind = GB_INT,
     .min = 1,
     .max = (int64_t)1 << 36,
     .preset = "2^24",
     .always_named = true,
     .help = "32-bit words to move, or chains of fma"},
    {.name = "steps",
     .kind = GB_INT,
     .min = 1,
     .max = 1 << 20,
     .preset = "1024",
     .help = "fma in each chain"},
    {.name = "seed", .kind = GB_INT, .max = INT64_MAX, .preset = "1", .help = "of the words"},
    {0},
};

static gb_status outline(const gb_values *values, gb_outline *result) {
    ceilings_probe probe = ceilings_probe_of(values);
    int64_t n = gb_int(values, "n");
    *result = (gb_outline){.iterations = 1,
                           .outputs = {{.name = "checksum", .shape = gb_vector(GB_U32, 1)}}};
    if (probe == CEILINGS_LAUNCH) {
        result->iterations = LAUNCH_ITERATIONS;
        result->outputs[0] = (gb_output){"launches", gb_vector(GB_U32, 1), .is_state = true};
    } else if (probe == CEILINGS_FMA32 || probe == CEILINGS_FMA64) {
        result->outputs[0] = (gb_output){
            .name = "values", .shape = gb_vector(probe == CEILINGS_FMA32 ? GB_F32 : GB_F64, n)};
        result->operations = 2 * (double)n * (double)gb_int(values, "steps");
        result->arithmetic = result->ceiling = probe == CEILINGS_FMA32 ? GB_FLOPS_32 : GB_FLOPS_64;
    } else {
        result->least_bytes = (double)n * sizeof(uint32_t) * (probe == CEILINGS_COPY ? 2 : 1);
        result->ceiling =
            probe == CEILINGS_READ || probe == CEILINGS_COPY ? GB_BANDWIDTH : GB_TRANSFER;
    }
    return GB_OK;
}

/* Random, because some devices move zeros faster than data. */
static gb_status generate(gb_case *problem, char note[GB_NOTE_SIZE]) {
    int64_t n = gb_int(&problem->params, "n");
    uint64_t seed = gb_int(&problem->params, "seed");
    if (gb_input_new(gb_vector(GB_U32, n), &problem->inputs[0]))
        return gb_failure();
    uint32_t *words = problem->inputs[0].array.data;
#pragma omp parallel for
    for (int64_t first = 0; first < n; first += 4) {
        gb_random_words drawn = gb_random((gb_draw){.seed = seed, .index = first / 4});
        for (int i = 0; i < 4 && first + i < n; i++)
            words[first + i] = (uint32_t)((i < 2 ? drawn.first : drawn.second) >> i % 2 * 32);
    }
    snprintf(note, GB_NOTE_SIZE, "%" PRId64 " random words, generator version %d, seed %" PRIu64, n,
             GENERATOR_VERSION, seed);
    return GB_OK;
}

const gb_algorithm ceilings_algorithm = {
    .name = "ceilings",
    .help = "each device's bandwidths, fma rates and launch latency",
    .params = params,
    .variants = ceilings_variants,
    .reference = &ceilings_reference,
    .outline = outline,
    .generate = generate,
};
