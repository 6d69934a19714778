/* A quantizer's case: its values, and its description for the runner. */
#include "algorithms/quantize/quantize.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <gpubench/random.h>

#include "algorithms/quantize/engine.h"
#include "base/text.h"
#include "io/read.h"

/* ---- The generator ---- */

/* Seeded values. Stored results name these bytes by digest: a change needs a new version. */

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

/* ---- A file's values ---- */

/* The quantizers are defined on f32, so wider ones are rounded first, which must
 * change them by far less than quantizing does. */

enum { FINEST_SHARE = 1024 }; /* of the values' range */

static gb_status round_values(const gb_array *wide, const char *path, gb_input *rounded,
                              char note[GB_NOTE_SIZE]) {
    if (gb_input_new(gb_vector(GB_F32, wide->rows), rounded))
        return gb_failure();
    const double *values = wide->data;
    float *singles = rounded->array.data;
    double low = INFINITY, high = -INFINITY, change = 0;
#pragma omp parallel for reduction(min : low) reduction(max : high, change)
    for (int64_t i = 0; i < wide->rows; i++) {
        singles[i] = (float)values[i];
        double error = fabs(singles[i] - values[i]);
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
        change = error > change ? error : change;
    }
    if (isinf(change))
        return gb_fail(
            GB_BAD_INPUT,
            "%s: values reach %.3g, which is too large for the quantizers' f32; scale them", path,
            fmax(high, -low));
    if (change > (low < high ? high - low : fabs(high)) / FINEST_SHARE)
        return gb_fail(GB_BAD_INPUT,
                       "%s: the quantizers take f32, which would move values by %.2g where they "
                       "span only %.2g; shift or scale them, or set type=f32 to round them",
                       path, change, high - low);
    if (change > 0)
        gb_append_text(note, GB_NOTE_SIZE, "; rounded to f32, by at most %.2g", change);
    return GB_OK;
}

static gb_status read_values(gb_case *problem, const char *path, char note[GB_NOTE_SIZE]) {
    gb_read_request request = gb_file_request(&problem->params, path);
    request.finite_only = request.as_vector = true;
    request.keeps_whole_exact = false;
    gb_file_values own = gb_peek_values(&request);
    if (own == GB_F32_VALUES || own == GB_SMALL_INTEGERS)
        request.type = GB_F32;
    gb_input file;
    if (gb_input_read(&request, &file, note))
        return gb_failure();
    gb_set_int(&problem->params, "n", file.array.rows);
    if (request.type == GB_F32) {
        problem->inputs[0] = file;
        return GB_OK;
    }
    gb_status status = round_values(&file.array, path, &problem->inputs[0], note);
    gb_input_free(&file);
    return status;
}

/* ---- The description ---- */

static const gb_param params[] = {
    {.name = "method",
     .kind = GB_CHOICE,
     .choices = "uniform, log, lloyd",
     .preset = "uniform",
     .always_named = true,
     .help = "how the bins are placed"},
    {.name = "n",
     .kind = GB_INT,
     .min = 1,
     .max = (int64_t)1 << 34,
     .preset = "2^20",
     .scope = GB_FROM_INPUT,
     .always_named = true,
     .help = "number of values"},
    {.name = "bins",
     .kind = GB_INT,
     .min = 5,
     .max = 65536,
     .preset = "256",
     .always_named = true,
     .help = "number of codes, with the zero bin"},
    {.name = "threshold",
     .kind = GB_TEXT,
     .preset = "auto",
     .help = "magnitudes up to this restore to 0; auto finds it by threshold_fraction"},
    {.name = "threshold_fraction",
     .kind = GB_REAL,
     .max = 1,
     .preset = "0.5",
     .help = "the threshold's place among the sorted magnitudes"},
    {.name = "iterations",
     .kind = GB_INT,
     .min = 1,
     .max = 10000,
     .preset = "1000",
     .help = "the most that lloyd trains for"},
    {.name = "code_bits",
     .kind = GB_CHOICE,
     .choices = "auto, 8, 16, 32",
     .preset = "auto",
     .help = "width of a code; auto is the least that fits"},
    {.name = "data",
     .kind = GB_CHOICE,
     .choices = "wavelet, uniform, wide",
     .preset = "wavelet",
     .scope = GB_GENERATED_ONLY,
     .help = "what the generator makes"},
    {.name = "type",
     .kind = GB_CHOICE,
     .choices = "auto, f32",
     .preset = "auto",
     .scope = GB_FILE_ONLY,
     .is_optional = true,
     .help = "f32 rounds a file's values to it, however much that changes them"},
    GB_FILE_PARAMS,
    {.name = "seed", .kind = GB_INT, .max = INT64_MAX, .preset = "1", .help = "of the generator"},
    {0},
};

static const gb_param settings[] = {
    {.name = "shape",
     .kind = GB_CHOICE,
     .choices = "auto, gpu",
     .preset = "auto",
     .help = "gpu runs the GPU's kernels on an OpenCL CPU too"},
    {.name = "group_values",
     .kind = GB_INT,
     .max = 1 << 30,
     .preset = "0",
     .help = "values that one group converts; 0 chooses",
     .tuning = "2^12, 2^13, 2^14, 2^15, 2^16, 2^18"},
    {0},
};

#define ENGINE_VARIANT                                                                             \
    .promise = GB_EXACT, .settings = settings, .state_size = sizeof(quantize_engine),              \
    .restart = quantize_restart, .iterate = quantize_iterate, .read = quantize_read

static const gb_variant variants[] = {
    {.name = "table",
     ENGINE_VARIANT,
     .open = quantize_open_table,
     .help = "a coarse table gives a code nearly, and an edge settles it"},
    {.name = "direct",
     ENGINE_VARIANT,
     .open = quantize_open_direct,
     .help = "the method's formula, or a binary search, for each value"},
    {0},
};

static gb_status check_threshold(const gb_values *values) {
    if (gb_is(values, "threshold", "auto"))
        return GB_OK;
    const char *text = gb_text(values, "threshold");
    char *end = NULL;
    double threshold = strtod(text, &end);
    if (end == text || *end || !(threshold >= 0 && threshold <= FLT_MAX))
        return gb_fail(GB_BAD_INPUT, "threshold must be auto or a number from 0 to %g, not \"%s\"",
                       FLT_MAX, text);
    if (!gb_is(values, "threshold_fraction", "0.5"))
        return gb_fail(GB_BAD_INPUT, "give threshold or threshold_fraction, not both");
    return GB_OK;
}

static void outline_training(const quantize_task *task, gb_output *outputs) {
    outputs[QUANTIZE_VALUES] =
        (gb_output){"values", gb_vector(GB_F32, task->bins), .is_final = true};
    outputs[QUANTIZE_BOUNDARIES] =
        (gb_output){"boundaries", gb_vector(GB_F32, task->bins - 1), .is_final = true};
    outputs[QUANTIZE_LEVELS] =
        (gb_output){"levels", gb_vector(GB_F32, task->levels), .is_state = true};
    outputs[QUANTIZE_TRAINING] =
        (gb_output){"training", gb_vector(GB_F64, TRAINING_FIELDS), .is_state = true};
}

static gb_status outline(const gb_values *values, gb_outline *result) {
    if (check_threshold(values))
        return gb_failure();
    quantize_task task = quantize_task_of(values);
    if (task.code_bytes == 1 && task.bins > 256)
        return gb_fail(GB_BAD_INPUT, "code_bits = 8 is too small for %" PRId64 " bins; use 16",
                       task.bins);
    gb_type code_type = task.code_bytes == 1 ? GB_U8 : task.code_bytes == 2 ? GB_U16 : GB_U32;
    *result = (gb_outline){
        .iterations = (int)task.iterations,
        .outputs = {[QUANTIZE_CODES] = {"codes", gb_vector(code_type, task.count),
                                        .is_final = true},
                    [QUANTIZE_RESTORED] = {"restored", gb_vector(GB_F32, task.count),
                                           .is_final = true},
                    [QUANTIZE_RANGE] = {.name = "range", .shape = gb_vector(GB_F32, 2)}},
        /* No code is known before every value has been seen. Then each direction is one pass. */
        .least_bytes = (double)task.count * (double)(3 * sizeof(float) + 2 * task.code_bytes),
        .scratch_bytes = quantize_scratch_bytes(values),
    };
    if (task.method == METHOD_LLOYD)
        outline_training(&task, result->outputs);
    return GB_OK;
}

const gb_algorithm quantize_algorithm = {
    .name = "quantize",
    .help = "uniform, logarithmic and Lloyd quantizers with a dead zone",
    .params = params,
    .variants = variants,
    .reference = &quantize_reference,
    .outline = outline,
    .read = read_values,
    .generate = quantize_generate,
    .objective = "squared_error",
};
