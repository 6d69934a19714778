#include "replay/outcome.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "compare/explain.h"
#include "compare/match.h"
#include "report/stored.h"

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

static bool is_same_variant(const json_t *a, const json_t *b) {
    return gb_fetched_agree(a, b, "name") && gb_fetched_agree(a, b, "variant") &&
           gb_fetched_agree(a, b, "settings");
}

/* All exact variants of a case have one answer, so any of them can vouch for another. */
static const json_t *original_of(const json_t *new, const json_t *stored) {
    const json_t *best = NULL;
    int best_score = -1;
    for (size_t i = 0; i < json_array_size(stored); i++) {
        const json_t *old = json_array_get(stored, i);
        if (!gb_fetched_agree(old, new, "name"))
            continue;
        bool vouches =
            gb_fetched_is(old, "promise", "exact") && gb_fetched_is(new, "promise", "exact");
        int score = gb_fetched_agree(old, new, "input_digest") << 12 |
                    is_same_variant(old, new) << 11 | vouches << 10 | gb_is_ok(old) << 9 |
                    gb_device_likeness(old, new);
        best = score > best_score ? old : best;
        best_score = score > best_score ? score : best_score;
    }
    return best;
}

static bool has_other_answer(const json_t *old, const json_t *new) {
    return gb_is_ok(old) && gb_is_ok(new) && !gb_fetched_agree(old, new, "digest") &&
           gb_fetched_agree(old, new, "promise") && !gb_fetched_is(old, "promise", "tolerance");
}

static const char *count_verdict(gb_replay_outcome *self, const json_t *old, const json_t *new) {
    bool has_input = *gb_fetched_text(old, "input_digest") && *gb_fetched_text(new, "input_digest");
    bool is_unsupported = gb_fetched_is(new, "status", "unsupported");
    if (has_input && !gb_fetched_agree(old, new, "input_digest"))
        return self->mismatches++, "other_input";
    if (gb_fetched_is(new, "status", "wrong"))
        return self->mismatches++, "wrong";
    if (json_object_get(old, "obstacle") && !new)
        return self->failures++, "failed";
    if (!new || is_unsupported)
        return self->skipped++, "skipped";
    if (!gb_is_ok(new))
        return self->failures++, "failed";
    if (gb_is_ok(old) && gb_fetched_agree(old, new, "digest"))
        return self->matches++, "identical";
    if (!has_other_answer(old, new))
        return self->matches++, "checked";
    return self->mismatches++, json_object_get(old, "redefinition") ? "redefined" : "differs";
}

static gb_cell time_cell(const json_t *row) {
    return gb_duration_cell(gb_fetched_integer(row, "median_ns"));
}

static void add_result(gb_replay_outcome *self, const json_t *old, const json_t *new) {
    const json_t *row = new ? new : old;
    const char *message = new ? gb_fetched_text(new, "message") : gb_fetched_text(old, "obstacle");
    if (has_other_answer(old, new) && json_object_get(old, "redefinition"))
        message = gb_fetched_text(old, "redefinition");
    char *label = gb_measured_label(row), digest[9];
    gb_copy_text(digest, sizeof digest, gb_fetched_text(new, "digest"));
    const gb_cell cells[] = {
        gb_text_cell(gb_fetched_text(row, "name")),
        gb_text_cell(label),
        gb_text_cell(gb_fetched_text(old, "device")),
        gb_text_cell(gb_fetched_text(new, "device")),
        gb_text_cell(gb_fetched_text(row, "promise")),
        gb_text_cell(count_verdict(self, old, new)),
        gb_text_cell(digest),
        time_cell(old),
        time_cell(new),
        gb_text_cell(new || *message ? message : "it runs on none of these devices"),
        gb_text_cell(gb_fetched_text(row, "algorithm")),
        gb_text_cell(gb_fetched_text(row, "variant")),
        gb_json_cell(gb_fetched_text(row, "settings")),
        gb_text_cell(gb_fetched_text(new, "status")),
        gb_text_cell(gb_fetched_text(new, "digest")),
        gb_text_cell(gb_fetched_text(old, "digest")),
    };
    _Static_assert(sizeof cells / sizeof *cells + 1 ==
                       sizeof result_columns / sizeof *result_columns,
                   "a cell for each column");
    gb_table_add_row(&self->results, cells);
    free(label);
}

static void add_difference(gb_replay_outcome *self, json_t *seen, const json_t *old,
                           const json_t *new, const gb_aspect *aspect) {
    char *text = gb_difference_text(old, new, aspect);
    char *key = gb_format("%s %s", gb_fetched_text(new, "device"), text);
    if (!gb_fetched_agree(old, new, aspect->column) && !json_object_get(seen, key)) {
        json_object_set_new_nocheck(seen, key, json_true());
        gb_table_add_row(
            &self->differences,
            (gb_cell[]){gb_text_cell(gb_fetched_text(new, "device")), gb_text_cell(text)});
    }
    free(key);
    free(text);
}

static void add_differences(gb_replay_outcome *self, json_t *seen, const json_t *old,
                            const json_t *new) {
    static const gb_aspect setting[] = {{"backend", "backend", false, false},
                                        {"hardware", "hardware", false, false},
                                        {"host", "host", false, false},
                                        {"version of gpubench", "version", false, false}};
    for (size_t i = 0; i < sizeof setting / sizeof *setting; i++)
        add_difference(self, seen, old, new, &setting[i]);
    /* Another backend has other kernels as a matter of course. */
    for (const gb_aspect *aspect = NULL; (aspect = gb_next_difference(old, new, aspect));)
        if (gb_is_ok(new) && (!aspect->is_of_kernels || gb_fetched_agree(old, new, "backend")))
            add_difference(self, seen, old, new, aspect);
}

static bool has_variant(const json_t *rows, size_t count, const json_t *wanted) {
    for (size_t i = 0; i < count; i++)
        if (is_same_variant(json_array_get(rows, i), wanted))
            return true;
    return false;
}

gb_replay_outcome gb_judge_replay(const json_t *stored, const json_t *replayed) {
    gb_replay_outcome self = {.results = gb_table_new("results", result_columns),
                              .differences = gb_table_new("differences", difference_columns)};
    json_t *seen = json_object();
    for (size_t i = 0; i < json_array_size(replayed); i++) {
        const json_t *new = json_array_get(replayed, i), *old = original_of(new, stored);
        add_result(&self, old, new);
        add_differences(&self, seen, old, new);
    }
    json_decref(seen);
    for (size_t i = 0; i < json_array_size(stored); i++) {
        const json_t *old = json_array_get(stored, i);
        if (!gb_fetched_is(old, "backend", "reference") && !has_variant(stored, i, old) &&
            !has_variant(replayed, json_array_size(replayed), old))
            add_result(&self, old, NULL);
    }
    self.exit_status = self.mismatches ? 1 : self.failures || !self.matches ? 3 : 0;
    return self;
}

void gb_replay_outcome_free(gb_replay_outcome *outcome) {
    gb_table_free(&outcome->results);
    gb_table_free(&outcome->differences);
}

void gb_print_replay(const gb_replay_outcome *outcome, int64_t stored_id, int64_t run_id,
                     gb_table_format format, FILE *out) {
    if (format == GB_FORMAT_JSON) {
        gb_print_json(json_pack("{sI sI so so}", "run", (json_int_t)run_id, "replayed",
                                (json_int_t)stored_id, "results", gb_table_json(&outcome->results),
                                "differences", gb_table_json(&outcome->differences)),
                      out);
        return;
    }
    gb_table_print(&outcome->results, format, out);
    if (format == GB_FORMAT_CSV)
        return;
    fputc('\n', out);
    if (outcome->differences.row_count)
        gb_table_print(&outcome->differences, format, out);
    else if (outcome->matches)
        fputs("The environment is the same.\n", out);
    fprintf(out,
            "\nStored as run %" PRId64
            ": %zu kept their promise, %zu did not match, %zu failed, %zu were skipped.\n",
            run_id, outcome->matches, outcome->mismatches, outcome->failures, outcome->skipped);
}
