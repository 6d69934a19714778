/* A replay held to the answers of the run that it repeats. */
#include <inttypes.h>
#include <math.h>

#include "run/replay.h"

typedef struct {
    const gb_algorithm *const *algorithms;
    gb_table *results, *differences;
    GPtrArray *known_differences;
    size_t matches, mismatches, failures, skipped;
} verdicts;

static bool is_same_variant(const gb_measurement_record *a, const gb_measurement_record *b) {
    return g_str_equal(a->problem.name, b->problem.name) && g_str_equal(a->variant, b->variant) &&
           g_str_equal(a->settings, b->settings);
}

/* All exact variants of a case have one answer, so any of them can vouch for another. */
static const gb_measurement_record *original_of(const gb_measurement_record *new,
                                                const GArray *stored) {
    const gb_measurement_record *best = NULL;
    int best_score = -1;
    GB_EACH_IN (const gb_measurement_record, old, stored) {
        if (!g_str_equal(old->problem.name, new->problem.name))
            continue;
        bool vouches = g_str_equal(old->promise, gb_promise_names[GB_EXACT]) &&
                       g_str_equal(new->promise, gb_promise_names[GB_EXACT]);
        int score = g_str_equal(old->problem.input_digest, new->problem.input_digest) << 12 |
                    is_same_variant(old, new) << 11 | vouches << 10 | gb_is_ok(old) << 9 |
                    gb_device_likeness(old, new);
        best = score > best_score ? old : best;
        best_score = score > best_score ? score : best_score;
    }
    return best;
}

/* Says how, if the algorithm's definition has changed since; else NULL. */
static const char *redefinition_since(const verdicts *self, const gb_measurement_record *old) {
    const gb_algorithm *algorithm = gb_algorithm_of(old, self->algorithms);
    const char *version = algorithm ? algorithm->reference->redefined_in : NULL;
    if (!version || strverscmp(old->run->version, version) >= 0)
        return NULL;
    return gb_intern("the definition of %s changed in gpubench %s: %s", algorithm->name, version,
                     algorithm->reference->redefinition);
}

static bool has_other_answer(const gb_measurement_record *old, const gb_measurement_record *new) {
    return gb_is_ok(old) && gb_is_ok(new) && !g_str_equal(old->digest, new->digest) &&
           g_str_equal(old->promise, new->promise) &&
           !g_str_equal(old->promise, gb_promise_names[GB_TOLERANCE]);
}

static const char *count_verdict(verdicts *self, const gb_measurement_record *old,
                                 const gb_measurement_record *new, bool is_redefined) {
    bool has_input = *old->problem.input_digest && *new->problem.input_digest;
    if (has_input && !g_str_equal(old->problem.input_digest, new->problem.input_digest))
        return self->mismatches++, "other_input";
    if (new->result == GB_RESULT_WRONG)
        return self->mismatches++, "wrong";
    if (new->result == GB_RESULT_UNSUPPORTED)
        return self->skipped++, "skipped";
    if (!gb_is_ok(new))
        return self->failures++, "failed";
    if (gb_is_ok(old) && g_str_equal(old->digest, new->digest))
        return self->matches++, "identical";
    if (!has_other_answer(old, new))
        return self->matches++, "checked";
    return self->mismatches++, is_redefined ? "redefined" : "differs";
}

static gb_cell time_cell(const gb_measurement_record *row) {
    return gb_duration_cell(row && row->median > 0 ? llround(row->median) : GB_NONE);
}

/* The new one may be NULL. */
static void add_row(verdicts *self, const gb_measurement_record *old,
                    const gb_measurement_record *new, const char *verdict, const char *message) {
    const gb_measurement_record *row = new ? new : old;
    const char *digest = new ? new->digest : "";
    GB_ADD_ROW(self->results,
               {"case", "case", gb_text_cell(row->problem.name), .place = GB_ABOVE_ROWS},
               GB_SHOWN("variant", gb_text_cell(row->variant_label)),
               {"stored_device", "stored on", .cell = gb_text_cell(old->device->id)},
               {"device", "replayed on", .cell = gb_text_cell(new ? new->device->id : NULL)},
               {"promise", "promise", .cell = gb_text_cell(row->promise)},
               {"verdict", "verdict", .cell = gb_text_cell(verdict)},
               GB_SHOWN("digest", gb_text_cell(gb_intern("%.8s", digest))),
               {"stored_median_ns", "took", time_cell(old), .hides_if_empty = true},
               {"median_ns", "takes", time_cell(new), .hides_if_empty = true},
               {"message", "message", gb_text_cell(message), .place = GB_BELOW_ROW},
               {"algorithm", .cell = gb_text_cell(row->problem.algorithm)},
               {"variant", .cell = gb_text_cell(row->variant)},
               {"settings", .cell = gb_json_cell(row->settings)},
               {"status", .cell = gb_text_cell(new ? gb_result_name(new->result) : NULL)},
               {"digest", .cell = gb_text_cell(digest)},
               {"stored_digest", .cell = gb_text_cell(old->digest)});
}

static void add_differences(verdicts *self, const gb_measurement_record *old,
                            const gb_measurement_record *new) {
    /* Another backend has other kernels as a matter of course. */
    gb_aspects code = g_str_equal(old->device->backend, new->device->backend) ? GB_ASPECTS_OF_CODE
                                                                              : GB_ASPECT_SOFTWARE;
    g_auto(GStrv) differences =
        gb_differences(old, new, GB_ASPECT_MACHINE | (gb_is_ok(new) ? code : 0));
    for (char **each = differences; *each; each++)
        if (gb_text_index(self->known_differences, gb_join(new->device->id, " ", *each)) ==
            self->differences->row_count)
            GB_ADD_ROW(self->differences, {"device", "on", .cell = gb_text_cell(new->device->id)},
                       {"difference", "what differs", .cell = gb_text_cell(*each)});
}

static bool has_variant(const GArray *rows, size_t count, const gb_measurement_record *wanted) {
    for (size_t i = 0; i < count; i++)
        if (is_same_variant(gb_measurement_at(rows, i), wanted))
            return true;
    return false;
}

static void add_verdicts(verdicts *self, const gb_replayed_run *replay, const GArray *replayed) {
    const GArray *stored = replay->stored;
    GB_EACH_RESULT (new, replayed) {
        const gb_measurement_record *old = original_of(new, stored);
        if (!old)
            continue;
        add_differences(self, old, new);
        const char *redefinition =
            has_other_answer(old, new) ? redefinition_since(self, old) : NULL;
        add_row(self, old, new, count_verdict(self, old, new, redefinition),
                redefinition ? redefinition : new->message);
    }
    for (size_t i = 0; i < stored->len; i++) {
        const gb_measurement_record *old = gb_measurement_at(stored, i);
        const char *obstacle = replay->obstacles->pdata[i];
        if (g_str_equal(old->device->backend, "reference") || has_variant(stored, i, old) ||
            has_variant(replayed, replayed->len, old))
            continue;
        ++*(obstacle ? &self->failures : &self->skipped);
        add_row(self, old, NULL, obstacle ? "failed" : "skipped",
                obstacle ? obstacle : "it runs on none of these devices");
    }
}

static void print_verdicts(const verdicts *self, int64_t stored_id, int64_t run_id,
                           gb_table_format format, FILE *out) {
    if (format == GB_FORMAT_JSON) {
        gb_print_json(json_pack("{sI sI so so}", "run", (json_int_t)run_id, "replayed",
                                (json_int_t)stored_id, "results", gb_table_json(self->results),
                                "differences", gb_table_json(self->differences)),
                      out);
        return;
    }
    gb_table_print(self->results, format, out);
    if (format == GB_FORMAT_CSV)
        return;
    fputc('\n', out);
    if (self->differences->row_count)
        gb_table_print(self->differences, format, out);
    else if (self->matches)
        fputs("The environment is the same.\n", out);
    fputc('\n', out);
    gb_print_prose(
        gb_intern("Stored as run %" PRId64
                  ": %zu kept their promise, %zu did not match, %zu failed, %zu were skipped.",
                  run_id, self->matches, self->mismatches, self->failures, self->skipped),
        out);
}

/* Its threads too, where this machine has as many. */
static void adopt_rules(const gb_run_record *run, gb_run_request *request) {
    request->rules = (gb_timing_rules){.check_only = run->check_only,
                                       .flushes_cache = run->flushes_cache,
                                       .recompiles = run->recompiles,
                                       .repetitions = MAX(run->repetitions, 0),
                                       .budget = fmax(run->measure_seconds, 0)};
    request->processes = MAX(run->processes, 1);
    if (run->threads != GB_NONE)
        request->limits.threads = CLAMP(run->threads, 1, request->limits.threads);
    request->choice.size = run->size;
}

gb_status gb_replay_and_judge(const char *name, gb_run_request request, gb_table_format format,
                              int *exit_status) {
    g_auto(gb_stored_run) stored = {0};
    gb_run_record run;
    if (gb_store_open_run(request.database, name, &stored) || gb_load_run(stored, &run))
        return gb_failure();
    adopt_rules(&run, &request);
    g_auto(gb_replayed_run) replay = {0};
    g_autoptr(GArray) replayed = NULL;
    bool failed = gb_apply_options(&request) || gb_replay_run(stored, &request, &replay) ||
                  gb_load_stored(replay.run.stored, &replayed);
    *exit_status = replay.run.exit_status;
    if (failed)
        return gb_failure();
    g_auto(gb_table) results = {.name = "results"}, differences = {.name = "differences"};
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    verdicts self = {request.algorithms, &results, &differences, .known_differences = known};
    add_verdicts(&self, &replay, replayed);
    print_verdicts(&self, stored.id, replay.run.stored.id, format, stdout);
    *exit_status = self.mismatches                  ? GB_EXIT_WRONG
                   : self.failures || !self.matches ? GB_EXIT_FAILED
                                                    : GB_EXIT_OK;
    return GB_OK;
}
