#include "compare/comparison.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "compare/history.h"
#include "compare/match.h"

const json_t *gb_pair_row(const gb_pair *pair) {
    return pair->rows[pair->rows[GB_CANDIDATE] ? GB_CANDIDATE : GB_BASELINE];
}

gb_times gb_pair_times(const gb_pair *pair, int side) {
    return (gb_times){pair->times[side].items, pair->times[side].count};
}

const char *gb_side_name(int side) {
    return side == GB_BASELINE ? "baseline" : "candidate";
}

bool gb_is_ok(const json_t *row) {
    return gb_fetched_is(row, "status", "ok");
}

void gb_pair_note(gb_pair *pair, const char *format, ...) {
    char note[sizeof pair->notes];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    gb_append_text(pair->notes, sizeof pair->notes, "%s%s", *pair->notes ? "\n" : "", note);
}

static void note_failure(gb_pair *pair, int side) {
    const json_t *row = pair->rows[side];
    const char *message = gb_fetched_text(row, "message");
    gb_pair_note(pair, "%s%s%s%.600s", side == GB_BASELINE ? "the baseline: " : "",
                 gb_fetched_text(row, "status"), *message ? ": " : "", message);
}

/* Imported rates are rounded, and some follow another clock than the time. */
static bool does_other_work(const json_t *old, const json_t *new, const char *amount) {
    return gb_fetched_is(new, "promise", GB_UNCHECKED) &&
           fabs(log(gb_fetched_real(new, amount) / gb_fetched_real(old, amount))) > log(1.1);
}

static bool is_comparable(gb_pair *pair) {
    const json_t *old = pair->rows[GB_BASELINE], *new = pair->rows[GB_CANDIDATE];
    if (!gb_fetched_agree(old, new, "parameters"))
        gb_pair_note(pair, "the work differs: the parameters were %s, and are %s",
                     gb_fetched_text(old, "parameters"), gb_fetched_text(new, "parameters"));
    else if (!gb_fetched_agree(old, new, "input_digest"))
        gb_pair_note(pair, "the work differs: the input has another digest");
    else if (does_other_work(old, new, "least_bytes") || does_other_work(old, new, "operations"))
        gb_pair_note(pair, "the work differs: an iteration has another count of bytes or items");
    if (!gb_fetched_agree(old, new, "hardware"))
        gb_pair_note(pair, "the hardware differs: it was %s, and is %s",
                     gb_fetched_text(old, "hardware"), gb_fetched_text(new, "hardware"));
    if (!gb_fetched_agree(old, new, "flushes_cache"))
        gb_pair_note(pair, "only one side ran with --no-flush");
    for (int side = 0; side < GB_SIDES; side++)
        if (gb_fetched_integer(pair->rows[side], "disturbed") > 0)
            gb_pair_note(pair, "another run used the device while the %s was timed",
                         gb_side_name(side));
    if (pair->is_compiling &&
        (gb_fetched_integer(old, "recompiles") < 1 || gb_fetched_integer(new, "recompiles") < 1))
        gb_pair_note(pair, "compile times need --recompile in both runs");
    return !*pair->notes;
}

/* Inconclusive where the times must decide. */
static gb_outcome outcome_by_status(gb_pair *pair, const char *against) {
    const json_t *old = pair->rows[GB_BASELINE], *new = pair->rows[GB_CANDIDATE];
    if (new && !gb_is_ok(new))
        note_failure(pair, GB_CANDIDATE);
    if (old && !gb_is_ok(old))
        note_failure(pair, GB_BASELINE);
    if (gb_fetched_is(new, "status", "wrong"))
        return GB_WRONG;
    if (!gb_is_ok(new))
        return GB_MISSING;
    if (against && !gb_is_ok(old)) {
        gb_pair_note(pair,
                     "there is no result of %s to hold it to; --case and --device can leave it out",
                     against);
        return GB_INCOMPARABLE;
    }
    /* These may be accidents, and must not let a slowdown through as something new. */
    if (gb_fetched_is(old, "status", "crashed") || gb_fetched_is(old, "status", "timeout"))
        return GB_INCOMPARABLE;
    if (!gb_is_ok(old))
        return GB_NEW;
    return is_comparable(pair) ? GB_INCONCLUSIVE : GB_INCOMPARABLE;
}

static gb_status read_times(const gb_comparison *self, gb_pair *pair, int side) {
    pair->times[side].item_size = sizeof(double);
    if (!gb_is_ok(pair->rows[side]))
        return GB_OK;
    json_t *processes = NULL;
    gb_status status = gb_store_fetch(self->runs[side].store, GB_FETCH_PROCESSES,
                                      gb_fetched_integer(pair->rows[side], "id"), &processes);
    for (size_t i = 0; i < json_array_size(processes); i++) {
        double time = gb_fetched_real(json_array_get(processes, i),
                                      pair->is_compiling ? "compile_ns" : "median_ns");
        if (time > 0)
            gb_list_add(&pair->times[side], &time);
    }
    json_decref(processes);
    return status;
}

static double threshold_of(const gb_comparison_rules *rules, const json_t *row) {
    double own = gb_fetched_real(row, "gate_threshold");
    return isnan(own) ? rules->threshold : own;
}

/* A change must not loosen its own gate. */
static double threshold_for(const gb_comparison_rules *rules, gb_pair *pair) {
    double new = threshold_of(rules, gb_pair_row(pair)),
           old = threshold_of(rules, pair->rows[GB_BASELINE]);
    if (pair->is_compiling)
        return rules->compile_threshold;
    if (rules->against || !pair->rows[GB_BASELINE] || new <= old)
        return new;
    gb_pair_note(pair, "its new threshold of %g%% applies once the baseline has it too", new);
    return old;
}

static void set_limits(const gb_comparison_rules *rules, gb_pair *pair) {
    double threshold = threshold_for(rules, pair) / 100;
    double pass_below = gb_default_pass_below(threshold);
    if (rules->has_pass_below && !pair->is_compiling)
        pass_below = rules->pass_below / 100;
    pair->rules.threshold = fmin(threshold, pass_below);
    pair->rules.pass_below = rules->is_strict ? pair->rules.threshold : pass_below;
}

static gb_status add_pair(gb_comparison *self, const gb_match *match, bool is_compiling) {
    gb_pair *pair = gb_list_add(&self->pairs, NULL);
    memcpy(pair->rows, match->rows, sizeof pair->rows);
    pair->is_compiling = is_compiling;
    pair->ratio = gb_no_ratio(outcome_by_status(pair, self->rules.against));
    set_limits(&self->rules, pair);
    if (read_times(self, pair, GB_BASELINE) || read_times(self, pair, GB_CANDIDATE))
        return gb_failure();
    pair->is_timed = pair->ratio.outcome == GB_INCONCLUSIVE && pair->times[GB_BASELINE].count &&
                     pair->times[GB_CANDIDATE].count;
    return GB_OK;
}

static bool is_compiled(const json_t *row) {
    return gb_is_ok(row) && *gb_fetched_text(row, "kernel_digest");
}

static bool was_tried(const json_t *row) {
    return row && !gb_fetched_is(row, "status", "unsupported");
}

static gb_status add_match(gb_comparison *self, const gb_match *match) {
    const json_t *old = match->rows[GB_BASELINE], *new = match->rows[GB_CANDIDATE];
    /* A device may have another number on the other side, so they are chosen after matching. */
    gb_filters devices = {.devices =
                              self->rules.are_interleaved ? NULL : self->rules.filters.devices};
    if (!gb_filters_allow_row(&devices, old) && !gb_filters_allow_row(&devices, new))
        return GB_OK;
    if (!was_tried(old) && !was_tried(new)) {
        self->unsupported += new != NULL;
        return GB_OK;
    }
    if (add_pair(self, match, false))
        return gb_failure();
    return self->rules.gates_compiling && is_compiled(old) && is_compiled(new)
               ? add_pair(self, match, true)
               : GB_OK;
}

static gb_status judge_times(gb_comparison *self, gb_pair *pair, size_t timed) {
    pair->rules.chance = GB_FALSE_ALARMS / (double)(timed * (1 + self->rules.other_comparisons));
    pair->rules.are_paired = self->rules.are_interleaved;
    if (!self->rules.are_interleaved && !pair->is_compiling &&
        gb_find_spread_between_runs(self->runs[GB_BASELINE].store, pair, &pair->rules.between_runs))
        return gb_failure();
    pair->ratio = gb_ratio_of(gb_pair_times(pair, GB_BASELINE), gb_pair_times(pair, GB_CANDIDATE),
                              pair->rules);
    return GB_OK;
}

bool gb_has_hidden_failure(int64_t exit_status, const json_t *measured) {
    bool has_ok = false, has_failed = false;
    for (size_t i = 0; i < json_array_size(measured); i++) {
        const json_t *row = json_array_get(measured, i);
        has_ok |= gb_is_ok(row);
        has_failed |= was_tried(row) && !gb_is_ok(row);
    }
    return exit_status == 2 || (exit_status == 3 && has_ok && !has_failed);
}

static gb_filters filters_before_matching(const gb_comparison_rules *rules, int side) {
    if (rules->against)
        return (gb_filters){.variants =
                                side == GB_BASELINE ? rules->against : rules->filters.variants};
    return rules->are_interleaved
               ? (gb_filters){0}
               : (gb_filters){rules->filters.case_glob, rules->filters.variants, NULL};
}

static gb_status read_side(gb_comparison *self, int side) {
    gb_stored_run run = self->runs[side];
    json_t *rows = NULL;
    gb_status status = gb_store_fetch(run.store, GB_FETCH_RUN, run.id, &rows);
    self->is_finished[side] = *gb_fetched_text(json_array_get(rows, 0), "ended");
    int64_t exit_status = gb_fetched_integer(json_array_get(rows, 0), "exit_status");
    json_decref(rows);
    if (status || gb_store_fetch(run.store, GB_FETCH_MEASURED, run.id, &self->measured[side]))
        return gb_failure();
    self->has_hidden_failure[side] = gb_has_hidden_failure(exit_status, self->measured[side]);
    gb_filters filters = filters_before_matching(&self->rules, side);
    gb_filter_measured(&filters, self->measured[side]);
    return GB_OK;
}

gb_status gb_check_filters_on_runs(const gb_filters *filters, const gb_stored_run *runs,
                                   size_t count) {
    if (!filters->case_glob && !filters->variants && !filters->devices)
        return GB_OK;
    json_t *all = json_array();
    gb_status status = GB_OK;
    char ids[256] = "";
    for (size_t i = 0; i < count && !status; i++) {
        json_t *rows = NULL;
        status = gb_store_fetch(runs[i].store, GB_FETCH_MEASURED, runs[i].id, &rows);
        json_array_extend(all, rows);
        json_decref(rows);
        gb_append_text(ids, sizeof ids, "%s%" PRId64, i ? ", " : "", runs[i].id);
    }
    if (!status && gb_check_filters(filters, all))
        status =
            gb_fail(GB_BAD_INPUT, "run%s %s: %s", count > 1 ? "s" : "", ids, gb_error_message());
    json_decref(all);
    return status;
}

gb_status gb_compare(const gb_stored_run runs[GB_SIDES], const gb_comparison_rules *rules,
                     gb_comparison *self) {
    *self = (gb_comparison){.runs = {runs[GB_BASELINE], runs[GB_CANDIDATE]},
                            .rules = *rules,
                            .pairs = {.item_size = sizeof(gb_pair)}};
    if (read_side(self, GB_BASELINE) || read_side(self, GB_CANDIDATE))
        return gb_failure();
    gb_list matches = gb_match_rows(self->measured, rules->against);
    gb_status status = GB_OK;
    for (size_t i = 0; i < matches.count && !status; i++)
        status = add_match(self, (gb_match *)matches.items + i);
    gb_list_free(&matches);
    gb_pair *pairs = self->pairs.items;
    size_t timed = 0;
    for (size_t i = 0; i < self->pairs.count; i++)
        timed += pairs[i].is_timed;
    for (size_t i = 0; i < self->pairs.count && !status; i++)
        if (pairs[i].is_timed)
            status = judge_times(self, &pairs[i], timed);
    return status;
}

void gb_comparison_free(gb_comparison *self) {
    for (int side = 0; side < GB_SIDES; side++) {
        for (size_t i = 0; i < self->pairs.count; i++)
            gb_list_free(&((gb_pair *)self->pairs.items)[i].times[side]);
        json_decref(self->measured[side]);
    }
    gb_list_free(&self->pairs);
    *self = (gb_comparison){0};
}
