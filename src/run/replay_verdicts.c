/* A replay held to the answers of the run that it repeats. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "results/records.h"
#include "run/replay.h"

static const gb_column result_columns[] = {
    {.key = "case", .heading = "case", .place = GB_ABOVE_ROWS},
    {.heading = "variant"},
    {.key = "stored_device", .heading = "stored on"},
    {.key = "device", .heading = "replayed on"},
    {.key = "promise", .heading = "promise"},
    {.key = "verdict", .heading = "verdict"},
    {.heading = "digest"},
    {.key = "stored_median_ns", .heading = "took", .hides_if_empty = true},
    {.key = "median_ns", .heading = "takes", .hides_if_empty = true},
    {.key = "message", .heading = "message", .place = GB_BELOW_ROW, .hides_if_empty = true},
    {.key = "algorithm"},
    {.key = "variant"},
    {.key = "settings"},
    {.key = "status"},
    {.key = "digest"},
    {.key = "stored_digest"},
    {0},
};

static const gb_column difference_columns[] = {
    {.key = "device", .heading = "on"},
    {.key = "difference", .heading = "what differs"},
    {0},
};

typedef struct {
    const gb_algorithm *const *algorithms;
    gb_table results, differences;
    GHashTable *known_differences;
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
        bool vouches = g_str_equal(old->promise, gb_promise_name(GB_EXACT)) &&
                       g_str_equal(new->promise, gb_promise_name(GB_EXACT));
        int score = g_str_equal(old->problem.input_digest, new->problem.input_digest) << 12 |
                    is_same_variant(old, new) << 11 | vouches << 10 | gb_is_ok(old) << 9 |
                    gb_device_likeness(old, new);
        best = score > best_score ? old : best;
        best_score = score > best_score ? score : best_score;
    }
    return best;
}

/* Says how, if the algorithm's definition has changed since; else NULL. The caller frees it. */
static char *redefinition_since(const verdicts *self, const gb_measurement_record *old) {
    const gb_algorithm *algorithm = gb_algorithm_of(old, self->algorithms);
    const char *version = algorithm ? algorithm->reference->redefined_in : NULL;
    if (!version || strverscmp(old->run->version, version) >= 0)
        return NULL;
    return g_strdup_printf("the definition of %s changed in gpubench %s: %s", algorithm->name,
                           version, algorithm->reference->redefinition);
}

static bool has_other_answer(const gb_measurement_record *old, const gb_measurement_record *new) {
    return gb_is_ok(old) && gb_is_ok(new) && !g_str_equal(old->digest, new->digest) &&
           g_str_equal(old->promise, new->promise) &&
           !g_str_equal(old->promise, gb_promise_name(GB_TOLERANCE));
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
    char digest[9];
    gb_copy_text(digest, sizeof digest, new ? new->digest : "");
    const gb_cell cells[] = {
        gb_text_cell(row->problem.name),
        gb_text_cell(row->variant_label),
        gb_text_cell(old->device->id),
        gb_text_cell(new ? new->device->id : NULL),
        gb_text_cell(row->promise),
        gb_text_cell(verdict),
        gb_text_cell(digest),
        time_cell(old),
        time_cell(new),
        gb_text_cell(message),
        gb_text_cell(row->problem.algorithm),
        gb_text_cell(row->variant),
        gb_json_cell(row->settings),
        gb_text_cell(new ? gb_result_name(new->result) : NULL),
        gb_text_cell(new ? new->digest : NULL),
        gb_text_cell(old->digest),
    };
    _Static_assert(G_N_ELEMENTS(cells) + 1 == G_N_ELEMENTS(result_columns),
                   "a cell for each column");
    gb_table_add_row(&self->results, cells);
}

static void add_differences(verdicts *self, const gb_measurement_record *old,
                            const gb_measurement_record *new) {
    /* Another backend has other kernels as a matter of course. */
    gb_aspects code = g_str_equal(old->device->backend, new->device->backend) ? GB_ASPECTS_OF_CODE
                                                                              : GB_ASPECT_SOFTWARE;
    g_auto(GStrv) differences =
        gb_differences(old, new, GB_ASPECT_MACHINE | (gb_is_ok(new) ? code : 0));
    for (char **each = differences; *each; each++)
        if (g_hash_table_add(self->known_differences,
                             g_strdup_printf("%s %s", new->device->id, *each)))
            gb_table_add_row(&self->differences,
                             (gb_cell[]){gb_text_cell(new->device->id), gb_text_cell(*each)});
}

static void add_replayed(verdicts *self, const gb_measurement_record *old,
                         const gb_measurement_record *new) {
    g_autofree char *redefinition =
        has_other_answer(old, new) ? redefinition_since(self, old) : NULL;
    add_row(self, old, new, count_verdict(self, old, new, redefinition),
            redefinition ? redefinition : new->message);
    add_differences(self, old, new);
}

static void add_left_out(verdicts *self, const gb_measurement_record *old, const char *obstacle) {
    ++*(obstacle ? &self->failures : &self->skipped);
    add_row(self, old, NULL, obstacle ? "failed" : "skipped",
            obstacle ? obstacle : "it runs on none of these devices");
}

static bool has_variant(const GArray *rows, size_t count, const gb_measurement_record *wanted) {
    for (size_t i = 0; i < count; i++)
        if (is_same_variant(gb_measurement_at(rows, i), wanted))
            return true;
    return false;
}

static gb_status add_verdicts(verdicts *self, const gb_replayed_run *replay) {
    const GArray *stored = replay->stored;
    g_autoptr(GArray) replayed = NULL;
    gb_status status =
        gb_load_stored((gb_stored_run){replay->run.store, replay->run.id}, &replayed);
    for (size_t i = 0; i < replayed->len; i++) {
        const gb_measurement_record *new = gb_measurement_at(replayed, i),
                                    *old = original_of(new, stored);
        if (old)
            add_replayed(self, old, new);
    }
    for (size_t i = 0; i < stored->len; i++) {
        const gb_measurement_record *old = gb_measurement_at(stored, i);
        if (!g_str_equal(old->device->backend, "reference") && !has_variant(stored, i, old) &&
            !has_variant(replayed, replayed->len, old))
            add_left_out(self, old, replay->obstacles->pdata[i]);
    }
    return status;
}

static void print_verdicts(const verdicts *self, int64_t stored_id, int64_t run_id,
                           gb_table_format format, FILE *out) {
    if (format == GB_FORMAT_JSON) {
        gb_print_json(json_pack("{sI sI so so}", "run", (json_int_t)run_id, "replayed",
                                (json_int_t)stored_id, "results", gb_table_json(&self->results),
                                "differences", gb_table_json(&self->differences)),
                      out);
        return;
    }
    gb_table_print(&self->results, format, out);
    if (format == GB_FORMAT_CSV)
        return;
    fputc('\n', out);
    if (self->differences.row_count)
        gb_table_print(&self->differences, format, out);
    else if (self->matches)
        fputs("The environment is the same.\n", out);
    fprintf(out,
            "\nStored as run %" PRId64
            ": %zu kept their promise, %zu did not match, %zu failed, %zu were skipped.\n",
            run_id, self->matches, self->mismatches, self->failures, self->skipped);
}

static gb_status judge(const gb_replayed_run *replay, const gb_run_request *request,
                       int64_t stored_id, gb_table_format format, int *exit_status) {
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    verdicts self = {.algorithms = request->algorithms,
                     .results = gb_table_new("results", result_columns),
                     .differences = gb_table_new("differences", difference_columns),
                     .known_differences = known};
    gb_status status = add_verdicts(&self, replay);
    if (!status)
        print_verdicts(&self, stored_id, replay->run.id, format, stdout);
    *exit_status = self.mismatches                  ? GB_EXIT_WRONG
                   : self.failures || !self.matches ? GB_EXIT_FAILED
                                                    : GB_EXIT_OK;
    gb_table_free(&self.results);
    gb_table_free(&self.differences);
    return status;
}

gb_status gb_replay_and_judge(const char *name, const gb_run_options *options,
                              gb_run_request request, gb_table_format format, int *exit_status) {
    gb_stored_run stored = {0};
    if (gb_store_open_run(request.database, name, &stored.store, &stored.id) ||
        gb_adopt_rules(stored, &request) || gb_apply_options(options, &request, NULL)) {
        gb_store_close(stored.store);
        return gb_failure();
    }
    gb_replayed_run replay;
    gb_status status = gb_replay_run(stored, &request, &replay);
    status = gb_finish_run(&replay.run, status, GB_OK, exit_status);
    if (!status)
        status = judge(&replay, &request, stored.id, format, exit_status);
    gb_replayed_run_free(&replay);
    gb_store_close(stored.store);
    return status;
}
