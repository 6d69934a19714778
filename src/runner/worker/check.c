/* Holding a variant to its promise. An exact result is compared with the reference's digest, which
 * costs no reference run. Any other, and any that differs, is compared in full with one reference
 * step from the variant's own previous state, so that each diff shows one iteration's error. A
 * reference that has `follow` takes that step with the variant's outputs before it. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "base/text.h"
#include "runner/worker/diff.h"
#include "runner/worker/repro.h"
#include "runner/worker/send.h"
#include "runner/worker/trial.h"

typedef struct {
    int repetition, iteration;
} moment;

static const char changed_bits[] = "promised the same bits, but they changed between repetitions";

static void declare_wrong(gb_trial *trial, moment when, const char *why) {
    char *message = when.repetition == GB_NONE
                        ? gb_format("iteration %d: %s", when.iteration, why)
                        : gb_format("repetition %d: %s", when.repetition, why);
    if (!trial->is_wrong)
        gb_send_verdict(GB_RESULT_WRONG, message);
    trial->is_wrong = true;
    free(message);
}

static void poison(char *bytes, size_t size) {
    const size_t block = 4 << 20;
#pragma omp parallel for if (size > block)
    for (size_t first = 0; first < size; first += block)
        memset(bytes + first, 0xff, size - first < block ? size - first : block);
}

static gb_status read_outputs(gb_trial *trial, bool are_final) {
    gb_outputs *seen = &trial->seen;
    *seen = are_final ? trial->got : gb_early_outputs(&trial->outline, &trial->got);
    for (int i = 0; i < seen->count; i++)
        if (seen->arrays[i].data)
            poison(seen->arrays[i].data, gb_array_bytes(&seen->arrays[i]));
    if (trial->variant->read(trial->state, seen->arrays) || gb_device_collect(trial->device, NULL))
        return gb_failure();
    trial->digest = gb_outputs_digest(seen);
    return GB_OK;
}

/* Whether this iteration is the last may depend on its other outputs, so those come first. */
static gb_status read_iteration(gb_trial *trial, int iteration, bool *is_last) {
    const gb_reference *reference = trial->reference;
    *is_last = iteration + 1 == trial->outline.iterations;
    if (read_outputs(trial, *is_last))
        return gb_failure();
    if (*is_last || !reference->is_finished ||
        !reference->is_finished(&trial->job->problem, trial->seen.arrays))
        return GB_OK;
    *is_last = true;
    return read_outputs(trial, true);
}

static void send_diffs(const gb_trial *trial, moment when, gb_diff_record *diffs) {
    for (int i = 0; i < trial->got.count; i++) {
        if (!trial->seen.arrays[i].data)
            continue;
        diffs[i].process = trial->job->process;
        diffs[i].repetition = when.repetition;
        diffs[i].iteration = when.iteration;
        gb_copy_text(diffs[i].output, sizeof diffs[i].output, trial->outline.outputs[i].name);
        gb_send(GB_SENT_DIFF, &diffs[i], sizeof diffs[i]);
    }
}

/* Messages go into exports, whose readers may choke on printf's words for these. */
static gb_short_text element_text(const gb_array *array, int64_t row, int64_t col) {
    double value = gb_array_at(array, row, col);
    gb_short_text spelt = {""};
    if (isfinite(value))
        gb_append_text(spelt.text, sizeof spelt.text, "%.*g", array->type == GB_F32 ? 9 : 17,
                       value);
    else
        gb_copy_text(spelt.text, sizeof spelt.text,
                     isnan(value) ? "a non-number"
                     : value > 0  ? "+\u221e"
                                  : "-\u221e");
    return spelt;
}

static void describe_mismatch(const gb_trial *trial, int output, const gb_diff_record *diff,
                              char *text, size_t size) {
    const gb_array *got = &trial->got.arrays[output];
    int64_t row = diff->first_mismatch / got->cols, col = diff->first_mismatch % got->cols;
    char place[256] = "";
    if (trial->reference->locate)
        trial->reference->locate(&trial->job->problem, trial->expected.arrays, output,
                                 diff->first_mismatch, place, sizeof place);
    gb_append_text(text, size, "%s%s%s%s[%" PRId64, *text ? "; " : "", place, *place ? ": " : "",
                   trial->outline.outputs[output].name, row);
    if (!got->is_vector)
        gb_append_text(text, size, ", %" PRId64, col);
    gb_append_text(text, size, "] is %s, not %s (%" PRId64 " of %" PRId64 " wrong)",
                   element_text(got, row, col).text,
                   element_text(&trial->expected.arrays[output], row, col).text, diff->mismatches,
                   got->rows * got->cols);
}

static void compare_outputs(gb_trial *trial, moment when, const gb_review *review,
                            gb_diff_record *diffs) {
    char mismatches[1024] = "";
    gb_copy_text(mismatches, sizeof mismatches, review->objection);
    for (int i = 0; i < trial->got.count; i++) {
        const gb_array *got = &trial->seen.arrays[i];
        if (!got->data)
            continue;
        gb_diff_arrays(got, &trial->expected.arrays[i], review->allowed[i], &diffs[i]);
        if (diffs[i].mismatches)
            describe_mismatch(trial, i, &diffs[i], mismatches, sizeof mismatches);
    }
    if (*mismatches && !trial->is_wrong)
        gb_repro_mismatch(trial);
    if (*mismatches)
        declare_wrong(trial, when, mismatches);
    else if (trial->variant->promise == GB_EXACT && !trial->reference->follow)
        declare_wrong(trial, when,
                      "it matches the reference but not the reference's cached answer; the "
                      "reference has changed without a new version, or is not deterministic");
}

static gb_status step_reference(gb_trial *trial, int steps) {
    for (int i = 0; i < steps; i++)
        if (trial->reference->step(&trial->job->problem, trial->expected.arrays))
            return gb_failure();
    return GB_OK;
}

/* Takes the expected outputs that many iterations on, and compares those that were read last. */
static gb_status review_outputs(gb_trial *trial, moment when, int steps, gb_diff_record *diffs) {
    const gb_variant *variant = trial->variant;
    bool follows = trial->reference->follow;
    gb_review review = {.promise = variant->promise, .got = trial->seen.arrays};
    for (int i = 0; i < trial->got.count && (follows || variant->promise != GB_EXACT); i++) {
        const gb_array *got = &trial->seen.arrays[i];
        if (got->data && (got->type == GB_F32 || got->type == GB_F64))
            review.allowed[i] = gb_new(got->rows * got->cols, sizeof(double));
    }
    gb_status status =
        follows ? trial->reference->follow(&trial->job->problem, trial->expected.arrays, &review)
                : step_reference(trial, steps);
    for (int i = 0; i < trial->got.count && !status && !follows; i++)
        if (review.allowed[i] && variant->bounds)
            variant->bounds(trial->state, trial->expected.arrays, i, review.allowed[i]);
    if (!status)
        compare_outputs(trial, when, &review, diffs);
    for (int i = 0; i < trial->got.count; i++)
        free(review.allowed[i]);
    return status;
}

static gb_status check_iteration(gb_trial *trial, int iteration, bool *is_last) {
    gb_send_phase("checking iteration %d", iteration);
    const gb_device_totals *totals = gb_device_totals_of(trial->device);
    int64_t start = gb_now(), waits = totals->host_waits;
    if (trial->variant->iterate(trial->state, iteration))
        return gb_failure();
    trial->waits_for_host |= totals->host_waits > waits;
    trial->commands += gb_device_pending(trial->device);
    if (gb_device_collect(trial->device, NULL))
        return gb_failure();
    trial->checking_nanoseconds += gb_now() - start;
    if (read_iteration(trial, iteration, is_last))
        return gb_failure();

    moment when = {GB_NONE, iteration};
    gb_diff_record *diffs = trial->accepted_diffs;
    for (int i = 0; i < trial->got.count; i++)
        diffs[i] = (gb_diff_record){.first_mismatch = GB_NONE};
    bool is_known = trial->variant->promise == GB_EXACT && iteration < trial->answers->iterations &&
                    gb_digest_equal(trial->digest, trial->answers->digests[iteration]);
    if (!is_known && review_outputs(trial, when, 1, diffs))
        return gb_failure();
    send_diffs(trial, when, diffs);
    /* There is no following a variant from a state that may be nonsense. */
    if (trial->is_wrong && trial->reference->follow) {
        *is_last = true;
        return GB_OK;
    }
    if (trial->reference->observe) {
        gb_metric metrics[GB_MAX_METRICS] = {0};
        trial->reference->observe(&trial->job->problem, trial->seen.arrays, metrics);
        gb_send_metrics(metrics, iteration);
    }
    for (int i = 0; i < trial->got.count; i++)
        if (trial->outline.outputs[i].is_state)
            gb_array_pack(&trial->got.arrays[i], trial->expected.arrays[i].data);
    return GB_OK;
}

gb_status gb_check_iterations(gb_trial *trial) {
    trial->reference->start(&trial->job->problem, trial->expected.arrays);
    if (trial->variant->restart(trial->state) || gb_device_collect(trial->device, NULL))
        return gb_failure();
    for (bool is_last = false; !is_last; trial->iterations++)
        if (check_iteration(trial, trial->iterations, &is_last))
            return gb_failure();
    trial->accepted_digest = trial->digest;
    if (trial->variant->describe) {
        gb_metric metrics[GB_MAX_METRICS] = {0};
        trial->variant->describe(trial->state, metrics);
        gb_send_metrics(metrics, GB_NONE);
    }
    return GB_OK;
}

/* Without the state before the last iteration, the reference runs from the start, if it can. */
static gb_status review_final_outputs(gb_trial *trial, moment when, gb_diff_record *diffs) {
    const gb_variant *variant = trial->variant;
    if (variant->read_previous)
        return variant->read_previous(trial->state, trial->expected.arrays)
                   ? gb_failure()
                   : review_outputs(trial, when, 1, diffs);
    if (trial->reference->follow) {
        declare_wrong(trial, when, changed_bits);
        return GB_OK;
    }
    trial->reference->start(&trial->job->problem, trial->expected.arrays);
    return review_outputs(trial, when, trial->iterations, diffs);
}

gb_status gb_check_repetition(gb_trial *trial, int repetition) {
    if (read_outputs(trial, true))
        return gb_failure();
    moment when = {repetition, trial->iterations - 1};
    gb_diff_record diffs[GB_MAX_OUTPUTS];
    memcpy(diffs, trial->accepted_diffs, sizeof diffs);
    if (!gb_digest_equal(trial->digest, trial->accepted_digest)) {
        if (review_final_outputs(trial, when, diffs))
            return gb_failure();
        if (trial->variant->promise == GB_REPRODUCIBLE)
            declare_wrong(trial, when, changed_bits);
    }
    send_diffs(trial, when, diffs);
    return GB_OK;
}
