/* Holding a variant to its promise. An exact result is compared with the reference's digest, which
 * costs no reference run. Any other, and any that differs, is compared in full with one reference
 * step from the variant's own previous state, so that each diff shows one iteration's error. A
 * reference that has `follow` takes that step with the variant's outputs before it. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/host.h"
#include "base/status.h"
#include "base/text.h"
#include "measure/checks.h"

typedef struct {
    int repetition, iteration;
} moment;

static const char changed_bits[] = "promised the same bits, but they changed between repetitions";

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
static gb_short_text element_text(const gb_array *array, int64_t index) {
    double value = gb_array_at(array, 0, index);
    int digits = array->type == GB_F32 ? 9 : gb_type_size(array->type) == 2 ? 5 : 17;
    /* A double would round these two. */
    if (array->type == GB_I64)
        return gb_format_short("%" PRId64, ((const int64_t *)array->data)[index]);
    if (array->type == GB_U64)
        return gb_format_short("%" PRIu64, ((const uint64_t *)array->data)[index]);
    if (isfinite(value))
        return gb_format_short("%.*g", digits, value);
    return gb_format_short("%s", isnan(value) ? "a non-number" : value > 0 ? "+\u221e" : "-\u221e");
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
                   element_text(got, diff->first_mismatch).text,
                   element_text(&trial->expected.arrays[output], diff->first_mismatch).text,
                   diff->mismatches, got->rows * got->cols);
}

/* Leaves the text empty if all is within bounds. */
static void compare_outputs(const gb_trial *trial, bool is_exact, gb_diff_record *diffs, char *text,
                            size_t size) {
    gb_copy_text(text, size, trial->review.objection);
    for (int i = 0; i < trial->got.count; i++) {
        const gb_array *got = &trial->seen.arrays[i];
        if (!got->data)
            continue;
        gb_diff_arrays(got, &trial->expected.arrays[i], is_exact ? NULL : trial->review.allowed[i],
                       &diffs[i]);
        if (diffs[i].mismatches)
            describe_mismatch(trial, i, &diffs[i], text, size);
    }
}

static void declare_mismatch(gb_trial *trial, const char *occasion, int iterations,
                             const char *why) {
    if (trial->is_wrong)
        return;
    gb_repro_mismatch(trial);
    trial->wrong_iterations = iterations;
    gb_declare_wrong(trial, "%s%s: %s", gb_blame_bounds(trial).text, occasion, why);
}

static gb_short_text occasion_of(const gb_trial *trial, moment when) {
    if (when.repetition != GB_NONE)
        return gb_format_short("repetition %d", when.repetition);
    return trial->repetitions ? gb_format_short("untimed call %d", trial->rounds)
                              : gb_format_short("iteration %d", when.iteration);
}

/* For outputs whose digest is not one that is known to be right. */
static void judge_outputs(gb_trial *trial, moment when, gb_diff_record *diffs) {
    char why[1024];
    compare_outputs(trial, false, diffs, why, sizeof why);
    if (*why)
        declare_mismatch(trial, occasion_of(trial, when).text, when.iteration + 1, why);
    else if (trial->variant->promise == GB_EXACT && !trial->reference->follow)
        gb_declare_wrong(trial,
                         "%s: it matches the reference but not the reference's cached answer; the "
                         "reference is not deterministic, or depends on more than its code",
                         occasion_of(trial, when).text);
}

void gb_free_review(gb_trial *trial) {
    for (int i = 0; i < GB_MAX_OUTPUTS; i++)
        free(trial->review.allowed[i]);
    trial->review = (gb_review){.promise = trial->variant->promise, .got = trial->seen.arrays};
    trial->expects_first = false;
}

/* Takes the expected outputs that many iterations on, with bounds for those that were read last. */
static gb_status expect(gb_trial *trial, int steps) {
    const gb_variant *variant = trial->variant;
    const gb_case *problem = &trial->job->problem;
    gb_review *review = &trial->review;
    bool follows = trial->reference->follow;
    gb_free_review(trial);
    for (int i = 0; i < trial->got.count && (follows || variant->promise != GB_EXACT); i++) {
        const gb_array *got = &trial->seen.arrays[i];
        /* Only a suite can give bounds to integers. */
        if (got->data &&
            (gb_type_precision(got->type) || gb_is_suite(trial->job->algorithm_plugin)))
            review->allowed[i] = gb_new(got->rows * got->cols, sizeof(double));
    }
    if (follows &&
        GB_CALLBACK("follow", trial->reference->follow(problem, trial->expected.arrays, review)))
        return gb_failure();
    for (int i = 0; i < steps && !follows; i++)
        if (GB_CALLBACK("step", trial->reference->step(problem, trial->expected.arrays)))
            return gb_failure();
    for (int i = 0; i < trial->got.count && !follows; i++)
        if (review->allowed[i] && variant->bounds)
            variant->bounds(trial->state, trial->expected.arrays, i, review->allowed[i]);
    gb_tighten_bounds(trial);
    return GB_OK;
}

static gb_status expect_from_start(gb_trial *trial, int steps) {
    if (steps == 1 && trial->expects_first)
        return GB_OK;
    trial->reference->start(&trial->job->problem, trial->expected.arrays);
    if (expect(trial, steps))
        return gb_failure();
    trial->expects_first = steps == 1 && !trial->reference->follow;
    return GB_OK;
}

gb_status gb_check_from_start(gb_trial *trial, int iterations, const char *occasion,
                              bool *is_right) {
    bool is_exact = trial->is_on_second_input && *trial->job->exact_digest.hex && iterations == 1;
    gb_diff_record diffs[GB_MAX_OUTPUTS];
    char why[1024];
    if (expect_from_start(trial, iterations))
        return gb_failure();
    compare_outputs(trial, is_exact, diffs, why, sizeof why);
    *is_right = !*why;
    if (*why && occasion)
        declare_mismatch(trial, occasion, iterations, why);
    return GB_OK;
}

gb_status gb_is_first_answer(gb_trial *trial, bool *is_right) {
    *is_right = gb_digest_equal(trial->digest, trial->first_digest);
    return *is_right ? GB_OK : gb_check_from_start(trial, 1, NULL, is_right);
}

static gb_status review_iteration(gb_trial *trial, moment when, bool is_last) {
    if (expect(trial, 1) || (when.iteration == 0 && gb_try_bounds(trial)))
        return gb_failure();
    if (when.iteration == 0)
        gb_tighten_bounds(trial);
    trial->expects_first = when.iteration == 0 && is_last && !trial->reference->follow;
    judge_outputs(trial, when, trial->accepted_diffs);
    return GB_OK;
}

static gb_status check_iteration(gb_trial *trial, int iteration, bool *is_last) {
    gb_send_phase("checking iteration %d", iteration);
    const gb_device_totals *totals = gb_device_totals_of(trial->device);
    int64_t start = gb_now(), waits = totals->host_waits;
    if (gb_trial_iterate(trial, iteration, iteration + 1, NULL))
        return gb_failure();
    trial->waits_for_host |= totals->host_waits > waits;
    trial->commands += gb_device_pending(trial->device);
    if (gb_device_collect(trial->device, NULL))
        return gb_failure();
    trial->checking_nanoseconds += gb_now() - start;
    if (gb_trial_read_after(trial, iteration + 1, is_last))
        return gb_failure();
    if (iteration == 0)
        trial->first_digest = trial->digest;
    if (trial->sketches && (iteration == 0 || *is_last))
        gb_take_sketch(&trial->got, &trial->seen, trial->variant->promise,
                       &trial->sketches[iteration > 0]);

    moment when = {GB_NONE, iteration};
    for (int i = 0; i < trial->got.count; i++)
        trial->accepted_diffs[i] = (gb_diff_record){.first_mismatch = GB_NONE};
    bool is_known = trial->variant->promise == GB_EXACT && iteration < trial->answers->iterations &&
                    gb_digest_equal(trial->digest, trial->answers->digests[iteration]);
    if (!is_known && review_iteration(trial, when, *is_last))
        return gb_failure();
    send_diffs(trial, when, trial->accepted_diffs);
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
    for (int i = 0; i < trial->got.count && !*is_last; i++)
        if (trial->outline.outputs[i].is_state)
            gb_array_pack(&trial->got.arrays[i], trial->expected.arrays[i].data);
    return GB_OK;
}

gb_status gb_check_iterations(gb_trial *trial) {
    trial->sketches = trial->is_thorough ? gb_new(2, sizeof(gb_sketch)) : NULL;
    trial->reference->start(&trial->job->problem, trial->expected.arrays);
    if (gb_trial_restart(trial))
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
    if (variant->read_previous && trial->iterations > 1) {
        if (GB_CALLBACK("read_previous",
                        variant->read_previous(trial->state, trial->expected.arrays)) ||
            expect(trial, 1))
            return gb_failure();
    } else if (trial->reference->follow && trial->iterations > 1) {
        declare_mismatch(trial, occasion_of(trial, when).text, trial->iterations, changed_bits);
        return GB_OK;
    } else if (expect_from_start(trial, trial->iterations)) {
        return gb_failure();
    }
    judge_outputs(trial, when, diffs);
    return GB_OK;
}

/* A GPU sums its buffers far sooner than it can send them. */
static gb_status read_unless_known(gb_trial *trial, bool may_skip, bool *is_accepted) {
    gb_digest buffers = {""};
    if (may_skip && gb_device_digest_outputs(trial->device, &buffers))
        return gb_failure();
    trial->was_checked = true;
    *is_accepted = *buffers.hex && gb_digest_equal(buffers, trial->accepted_buffers);
    if (*is_accepted)
        return GB_OK;
    if (gb_trial_read(trial, true))
        return gb_failure();
    *is_accepted = gb_digest_equal(trial->digest, trial->accepted_digest);
    /* What a plug-in does not simply download may come from the host, where no checksum sees it. */
    if (*is_accepted && (!gb_is_plugins(trial->job) || trial->downloaded == gb_seen_bytes(trial)))
        trial->accepted_buffers = buffers;
    return GB_OK;
}

gb_status gb_check_repetition(gb_trial *trial, int repetition) {
    bool is_accepted = false;
    if (read_unless_known(trial, repetition != GB_NONE && !trial->bits_vary, &is_accepted))
        return gb_failure();
    moment when = {repetition, trial->iterations - 1};
    gb_diff_record diffs[GB_MAX_OUTPUTS];
    memcpy(diffs, trial->accepted_diffs, sizeof diffs);
    if (!is_accepted) {
        trial->bits_vary = true;
        if (review_final_outputs(trial, when, diffs))
            return gb_failure();
        if (trial->variant->promise == GB_REPRODUCIBLE)
            declare_mismatch(trial, occasion_of(trial, when).text, trial->iterations, changed_bits);
    }
    if (repetition != GB_NONE || trial->is_wrong)
        send_diffs(trial, when, diffs);
    return GB_OK;
}

/* A buffer that was uploaded and then changed may be an output's place, or one side of a ping-pong.
 * It is if what the kernels changed can be garbage when they start. */
static gb_status try_without_changes(gb_trial *trial, bool *is_harmless) {
    static const unsigned char garbage[] = {GB_FIRST_GARBAGE, 0xc5}; /* huge, and negative */
    *is_harmless = true;
    for (size_t i = 0; i < sizeof garbage && *is_harmless; i++)
        if (gb_device_erase_changes(trial->device, garbage[i], is_harmless) ||
            (*is_harmless && (gb_trial_restart(trial) || gb_trial_first_iteration(trial) ||
                              gb_check_from_start(trial, 1, NULL, is_harmless))))
            return gb_failure();
    return GB_OK;
}

gb_status gb_check_memory(gb_trial *trial) {
    gb_finding finding = {0};
    for (bool is_harmless = trial->is_audited; is_harmless;) {
        if (gb_inspect_memory(trial, &finding))
            return gb_failure();
        if (!*finding.text)
            return GB_OK;
        is_harmless = false;
        if (finding.is_in_output && try_without_changes(trial, &is_harmless))
            return gb_failure();
    }
    if (*finding.text)
        gb_declare_wrong(trial, "%s", finding.text);
    return GB_OK;
}
