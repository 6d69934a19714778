#include "measure/checks.h"

#include <math.h>

#include "base/files.h"
#include "base/numbers.h"
#include "base/text.h"
#include "measure/inputs.h"

enum { OUTPUT_TILE = 256, TILES_OF_INPUT = 256 };

double gb_strict_share(gb_type type) {
    return type == GB_F32    ? 0x1p-14
           : type == GB_F64  ? 0x1p-28
           : type == GB_F16  ? 0x1p-7
           : type == GB_BF16 ? 0x1p-4
                             : 0;
}

static double magnitude_at(const gb_array *dense, int64_t index) {
    double value = gb_array_at(dense, 0, index);
    return isfinite(value) ? fabs(value) : 0;
}

static double mean_magnitude(const gb_array *dense) {
    int64_t count = dense->rows * dense->cols;
    double mean = 0;
    for (int64_t i = 0; i < count; i++)
        mean += magnitude_at(dense, i) / (double)count;
    return mean;
}

/* A bound that notices zeros is worth something, and needs only to notice a tile too. */
static double share_for(const gb_trial *trial, int output, gb_looseness looseness) {
    double strict = gb_strict_share(trial->expected.arrays[output].type);
    return looseness == GB_PASSES_ZEROS        ? strict * fmax(1, trial->cancellation[output])
           : looseness == GB_PASSES_MANY_ZEROS ? 1.0 / 16
                                               : 0.5 / TILES_OF_INPUT;
}

static void tighten(const gb_array *expected, double share, double *allowed) {
    double typical = mean_magnitude(expected);
    for (int64_t i = 0; i < expected->rows * expected->cols; i++)
        allowed[i] = fmin(allowed[i], share * fmax(typical, magnitude_at(expected, i)));
}

/* A tile whose values are negligible beside the rest, as in a softmax, may well be zeros. */
static gb_looseness try_zeros(const gb_array *expected, const double *allowed) {
    int64_t count = expected->rows * expected->cols;
    double typical = mean_magnitude(expected);
    int64_t large = 0, lost = 0; /* elements that matter, and those of them that may be zero */
    for (int64_t first = 0; first < count; first += OUTPUT_TILE) {
        bool passes = true, matters = false;
        for (int64_t i = first; i < gb_min(first + OUTPUT_TILE, count); i++) {
            if (isinf(allowed[i]) && magnitude_at(expected, i) > 0)
                return GB_PASSES_ZEROS;
            passes &= magnitude_at(expected, i) <= allowed[i];
            if (magnitude_at(expected, i) > typical / 2) {
                matters = true;
                large++;
                lost += magnitude_at(expected, i) <= allowed[i];
            }
        }
        if (passes && matters)
            return GB_PASSES_ZEROS;
    }
    return 4 * lost > large && count >= OUTPUT_TILE ? GB_PASSES_MANY_ZEROS : GB_TIGHT;
}

const gb_array *gb_first_real_input(const gb_case *problem) {
    for (int i = 0; i < GB_MAX_INPUTS; i++)
        if (problem->inputs[i].mapping && gb_strict_share(problem->inputs[i].array.type))
            return &problem->inputs[i].array;
    return NULL;
}

/* What a kernel would give that took a tile in the middle of the input for zeros. */
static gb_status step_without_tile(const gb_trial *trial, const gb_array *input,
                                   gb_outputs *outputs) {
    const gb_case *problem = &trial->job->problem;
    int64_t count = input->rows * input->cols, length = gb_ceil_div(count, TILES_OF_INPUT);
    size_t size = gb_type_size(input->type), bytes = length * size;
    char *tile = (char *)input->data + (count - length) / 2 * size;
    g_autofree char *kept = gb_new(bytes, 1);
    if (gb_swap_input_bytes(tile, kept, bytes))
        return gb_failure();
    trial->reference->start(problem, outputs->arrays);
    /* A reference that refuses such an input leaves an answer that no bound passes. */
    trial->reference->step(problem, outputs->arrays);
    return gb_swap_input_bytes(tile, kept, bytes);
}

static bool passes(const gb_array *got, const gb_array *expected, const double *allowed) {
    gb_diff_record diff;
    gb_diff_arrays(got, expected, allowed, &diff);
    return diff.mismatches == 0;
}

/* A sum of signed terms may be small by chance, and its rounding errors are not. What a tile of the
 * input moves it by tells the size of its terms. */
static double cancellation_in(const gb_array *expected, const gb_array *dropped) {
    int64_t count = expected->rows * expected->cols, cols = expected->cols;
    double moved = 0;
    for (int64_t i = 0; i < count; i++)
        moved += fabs(gb_array_at(dropped, i / cols, i % cols) -
                      gb_array_at(expected, i / cols, i % cols));
    double ratio = TILES_OF_INPUT * moved / (double)count / mean_magnitude(expected);
    return isfinite(ratio) ? fmin(ratio, TILES_OF_INPUT) : 1;
}

bool gb_nearly_passes(const gb_array *got, const gb_array *expected, const double *allowed,
                      double times) {
    for (int64_t i = 0; i < expected->rows * expected->cols; i++)
        if (fabs(gb_array_at(got, 0, i) - gb_array_at(expected, 0, i)) > times * allowed[i])
            return false;
    return true;
}

static void judge_dropped_tile(gb_trial *trial, const gb_outputs *dropped) {
    const gb_array *expected = trial->expected.arrays;
    for (int i = 0; i < dropped->count; i++) {
        const double *allowed = trial->review.allowed[i];
        if (trial->looseness[i])
            trial->cancellation[i] = cancellation_in(&expected[i], &dropped->arrays[i]);
        trial->is_coarse[i] =
            allowed && gb_nearly_passes(&dropped->arrays[i], &expected[i], allowed, GB_STRIPES);
    }
    for (int i = 0; i < dropped->count; i++)
        if (trial->seen.arrays[i].data &&
            !passes(&dropped->arrays[i], &expected[i], trial->review.allowed[i]))
            return;
    for (int i = 0; i < dropped->count; i++) {
        int64_t count = expected[i].rows * expected[i].cols;
        if (!trial->review.allowed[i] || trial->looseness[i] == GB_PASSES_ZEROS)
            continue;
        g_autofree double *strict = gb_new(count, sizeof *strict);
        for (int64_t j = 0; j < count; j++)
            strict[j] = INFINITY;
        tighten(&expected[i], share_for(trial, i, GB_PASSES_DROPPED_TILE), strict);
        if (!passes(&dropped->arrays[i], &expected[i], strict))
            trial->looseness[i] = GB_PASSES_DROPPED_TILE;
    }
}

static gb_status try_dropped_tile(gb_trial *trial) {
    const gb_array *input = gb_first_real_input(&trial->job->problem);
    if (!input)
        return GB_OK;
    gb_outputs dropped;
    bool failed =
        gb_outputs_new(&trial->outline, &dropped) || step_without_tile(trial, input, &dropped);
    if (!failed)
        judge_dropped_tile(trial, &dropped);
    gb_outputs_free(&dropped);
    return failed ? gb_failure() : GB_OK;
}

/* Where the reference follows the variant, only the state is sure to be far from zero. */
gb_status gb_try_bounds(gb_trial *trial) {
    bool follows = trial->reference->follow, has_bounds = false;
    for (int i = 0; i < trial->got.count; i++) {
        const double *allowed = trial->review.allowed[i];
        if (!allowed || (follows && !trial->outline.outputs[i].is_state))
            continue;
        has_bounds = true;
        trial->looseness[i] = try_zeros(&trial->expected.arrays[i], allowed);
        if (trial->looseness[i] && *trial->job->exact_digest.hex && trial->is_thorough)
            gb_send_note("the bound on %s would pass zeros, so an exact input decided",
                         trial->outline.outputs[i].name);
    }
    /* A suite's bounds come from its reference's own errors, or are what its user asked for. */
    has_bounds &= !gb_is_suite(trial->job->algorithm_plugin);
    return has_bounds && !follows && !*trial->job->exact_digest.hex ? try_dropped_tile(trial)
                                                                    : GB_OK;
}

void gb_tighten_bounds(gb_trial *trial) {
    for (int i = 0; i < trial->got.count && !*trial->job->exact_digest.hex; i++)
        if (trial->looseness[i] && trial->review.allowed[i])
            tighten(&trial->expected.arrays[i], share_for(trial, i, trial->looseness[i]),
                    trial->review.allowed[i]);
}

gb_finding gb_blame_bounds(const gb_trial *trial) {
    gb_finding blame = {0};
    for (int i = 0; i < trial->got.count && !*trial->job->exact_digest.hex && !*blame.text; i++)
        if (trial->looseness[i] && trial->review.allowed[i] &&
            !passes(&trial->got.arrays[i], &trial->expected.arrays[i], trial->review.allowed[i]))
            gb_append_text(
                blame.text, sizeof blame.text,
                "loose bound: the bound on %s would pass %s, so it is held to %.2g of "
                "its size; a right kernel needs %s; ",
                trial->outline.outputs[i].name,
                trial->looseness[i] == GB_PASSES_DROPPED_TILE ? "a dropped tile" : "zeros",
                share_for(trial, i, trial->looseness[i]),
                gb_is_suite(trial->job->algorithm_plugin) ? "a smaller rtol and atol"
                                                          : "a tighter bound or generate_exact");
    return blame;
}
