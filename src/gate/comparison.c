#include "gate/comparison.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

#include "base/status.h"
#include "base/text.h"
#include "gate/history.h"
#include "results/records.h"

const gb_measurement_record *gb_pair_row(const gb_pair *pair) {
    return pair->rows[pair->rows[GB_CANDIDATE] ? GB_CANDIDATE : GB_BASELINE];
}

gb_times gb_pair_times(const gb_pair *pair, int side) {
    return (gb_times){(const double *)pair->times[side]->data, pair->times[side]->len};
}

const char *gb_side_name(int side) {
    return side == GB_BASELINE ? "baseline" : "candidate";
}

void gb_pair_note(gb_pair *pair, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    gb_append_text(pair->notes, sizeof pair->notes, "%s%s", *pair->notes ? "\n" : "", note);
}

static void note_failure(gb_pair *pair, int side) {
    const gb_measurement_record *row = pair->rows[side];
    gb_pair_note(pair, "%s%s%s%.600s", side == GB_BASELINE ? "the baseline: " : "",
                 gb_result_name(row->result), *row->message ? ": " : "", row->message);
}

/* Imported rates are rounded, and some follow another clock than the time. */
static bool does_other_work(const gb_measurement_record *old, const gb_measurement_record *new) {
    const double most = log(1.1);
    return new->origin == GB_ORIGIN_TOOL &&
           (fabs(log(new->least_bytes / old->least_bytes)) > most ||
            fabs(log(new->operations / old->operations)) > most);
}

static bool is_comparable(gb_pair *pair) {
    const gb_measurement_record *old = pair->rows[GB_BASELINE], *new = pair->rows[GB_CANDIDATE];
    if (!g_str_equal(old->problem.parameters, new->problem.parameters))
        gb_pair_note(pair, "the work differs: the parameters were %s, and are %s",
                     old->problem.parameters, new->problem.parameters);
    else if (!g_str_equal(old->problem.input_digest, new->problem.input_digest))
        gb_pair_note(pair, "the work differs: the input has another digest");
    else if (does_other_work(old, new))
        gb_pair_note(pair, "the work differs: an iteration has another count of bytes or items");
    else if (new->is_unconverged && !old->is_unconverged && !pair->is_compiling)
        gb_pair_note(pair, "the work differs: only the baseline ran to its end");
    if (!g_str_equal(old->hardware, new->hardware))
        gb_pair_note(pair, "the hardware differs: it was %s, and is %s", old->hardware,
                     new->hardware);
    if (old->run->flushes_cache != new->run->flushes_cache)
        gb_pair_note(pair, "only one side ran with --no-flush");
    if (!gb_are_timed_alike(old, new) && !pair->is_compiling)
        gb_pair_note(pair, "the timer differs: it was %s, and is %s; measure both in one way",
                     gb_timer_names[old->clock.timer], gb_timer_names[new->clock.timer]);
    for (int side = 0; side < GB_SIDES; side++)
        if (pair->rows[side]->is_disturbed)
            gb_pair_note(pair, "another run used the device while the %s was timed",
                         gb_side_name(side));
    if (pair->is_compiling && !(old->run->recompiles && new->run->recompiles))
        gb_pair_note(pair, "compile times need --recompile in both runs");
    return !*pair->notes;
}

/* Inconclusive where the times must decide. */
static gb_outcome outcome_by_status(gb_pair *pair, const char *against) {
    const gb_measurement_record *old = pair->rows[GB_BASELINE], *new = pair->rows[GB_CANDIDATE];
    if (new && !gb_is_ok(new))
        note_failure(pair, GB_CANDIDATE);
    if (old && !gb_is_ok(old))
        note_failure(pair, GB_BASELINE);
    if (new &&new->result == GB_RESULT_WRONG)
        return GB_WRONG;
    if (!new || !gb_is_ok(new))
        return GB_MISSING;
    /* A case that the baseline timed must not leave the gate by becoming a mere check. */
    if (new->is_untimed && (!old || old->is_untimed) && !pair->is_unrun)
        return GB_CHECKED;
    if (against && !gb_is_ok(old)) {
        gb_pair_note(pair,
                     "there is no result of %s to hold it to; --case and --device can leave it out",
                     against);
        return GB_INCOMPARABLE;
    }
    /* These may be accidents, and must not let a slowdown through as something new. */
    if (old && (old->result == GB_RESULT_CRASHED || old->result == GB_RESULT_TIMEOUT))
        return GB_INCOMPARABLE;
    if (!old || !gb_is_ok(old) || (old->is_untimed && !pair->is_unrun))
        return GB_NEW;
    return is_comparable(pair) ? GB_INCONCLUSIVE : GB_INCOMPARABLE;
}

static gb_status read_times(const gb_comparison *self, gb_pair *pair, int side) {
    if (!gb_is_ok(pair->rows[side]))
        return GB_OK;
    gb_measurement_record detailed = *pair->rows[side];
    gb_status status = gb_load_details(self->runs[side].store, &detailed, GB_WITH_PROCESSES);
    const gb_process_record *processes = (const gb_process_record *)detailed.processes->data;
    for (size_t i = 0; i < detailed.processes->len; i++) {
        double time = pair->is_compiling ? (double)processes[i].compile : processes[i].median;
        if (time > 0)
            gb_append(pair->times[side], &time);
    }
    gb_free_details(&detailed);
    return status;
}

static double threshold_of(const gb_comparison_rules *rules, const gb_measurement_record *row) {
    double own = row->gate_threshold;
    return isnan(own) ? rules->threshold : own;
}

/* A change must not loosen its own gate. */
static double threshold_for(const gb_comparison_rules *rules, gb_pair *pair) {
    if (pair->is_compiling)
        return rules->compile_threshold;
    double new = threshold_of(rules, gb_pair_row(pair));
    double old = pair->rows[GB_BASELINE] ? threshold_of(rules, pair->rows[GB_BASELINE]) : new;
    if (rules->against || new <= old)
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

static gb_status add_pair(gb_comparison *self, const gb_measurement_record *old,
                          const gb_measurement_record *new, bool is_compiling) {
    gb_pair *pair =
        gb_append(self->pairs, &(gb_pair){.times = {GB_ARRAY_OF(double), GB_ARRAY_OF(double)}});
    pair->rows[GB_BASELINE] = old;
    pair->rows[GB_CANDIDATE] = new;
    pair->is_compiling = is_compiling;
    pair->is_unrun = self->rules.compiles_only;
    pair->ratio = gb_no_ratio(outcome_by_status(pair, self->rules.against));
    set_limits(&self->rules, pair);
    if (read_times(self, pair, GB_BASELINE) || read_times(self, pair, GB_CANDIDATE))
        return gb_failure();
    pair->is_timed = pair->ratio.outcome == GB_INCONCLUSIVE && pair->times[GB_BASELINE]->len &&
                     pair->times[GB_CANDIDATE]->len;
    return GB_OK;
}

static bool is_compiled(const gb_measurement_record *row) {
    return gb_is_ok(row) && *row->kernel_digest;
}

static bool was_tried(const gb_measurement_record *row) {
    return row && row->result != GB_RESULT_UNSUPPORTED;
}

static gb_status add_match(gb_comparison *self, const gb_measurement_record *old,
                           const gb_measurement_record *new) {
    /* A device may have another number on the other side, so they are chosen after matching. */
    gb_selector devices = {.devices =
                               self->rules.are_interleaved ? NULL : self->rules.selector.devices};
    if (!(old && gb_selects(&devices, old)) && !(new &&gb_selects(&devices, new)))
        return GB_OK;
    if (!was_tried(old) && !was_tried(new)) {
        self->unsupported += new != NULL;
        return GB_OK;
    }
    if (add_pair(self, old, new, false))
        return gb_failure();
    return self->rules.gates_compiling && is_compiled(old) && is_compiled(new) && !new->is_untimed
               ? add_pair(self, old, new, true)
               : GB_OK;
}

/* Two results that may be a pair. Devices are known by what they are, not by their number. */
typedef struct {
    size_t rows[GB_SIDES];
    int likeness;
} proposal;

static int likest_first(const void *first, const void *second) {
    const proposal *a = first, *b = second;
    if (a->likeness != b->likeness)
        return b->likeness - a->likeness;
    int side = a->rows[GB_CANDIDATE] != b->rows[GB_CANDIDATE] ? GB_CANDIDATE : GB_BASELINE;
    return a->rows[side] < b->rows[side] ? -1 : 1;
}

/* With against, each result of that variant on the first side meets all variants on the second. */
static bool may_meet(const gb_measurement_record *old, const gb_measurement_record *new,
                     const char *against) {
    if (against)
        return g_str_equal(old->device->id, new->device->id) &&
               strcasecmp(new->variant, against) != 0;
    return g_str_equal(old->variant, new->variant) && g_str_equal(old->settings, new->settings) &&
           g_str_equal(old->device->backend, new->device->backend);
}

static GHashTable *group_by_case(const GArray *measurements) {
    GHashTable *groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    for (size_t i = 0; i < measurements->len; i++) {
        const char *name = gb_measurement_at(measurements, i)->problem.name;
        if (!g_hash_table_contains(groups, name))
            g_hash_table_insert(groups, (char *)name, g_array_new(false, false, sizeof i));
        g_array_append_val(g_hash_table_lookup(groups, name), i);
    }
    return groups;
}

static GArray *propose(const gb_comparison *self) {
    GArray *proposals = GB_ARRAY_OF(proposal);
    g_autoptr(GHashTable) groups = group_by_case(self->measurements[GB_BASELINE]);
    for (size_t i = 0; i < self->measurements[GB_CANDIDATE]->len; i++) {
        const gb_measurement_record *new = gb_measurement_at(self->measurements[GB_CANDIDATE], i);
        const GArray *group = g_hash_table_lookup(groups, new->problem.name);
        for (size_t j = 0; group && j < group->len; j++) {
            size_t place = g_array_index(group, size_t, j);
            const gb_measurement_record *old =
                gb_measurement_at(self->measurements[GB_BASELINE], place);
            if (may_meet(old, new, self->rules.against))
                g_array_append_vals(proposals,
                                    &(proposal){{place, i}, gb_device_likeness(old, new)}, 1);
        }
    }
    return proposals;
}

/* Gives those that it accepts, in the candidate's order. */
static GArray *accept(GArray *proposals, bool are_shared, bool *const is_taken[GB_SIDES]) {
    GArray *accepted = GB_ARRAY_OF(proposal);
    g_array_sort(proposals, likest_first);
    for (size_t i = 0; i < proposals->len; i++) {
        proposal next = g_array_index(proposals, proposal, i);
        bool *old = &is_taken[GB_BASELINE][next.rows[GB_BASELINE]];
        bool *new = &is_taken[GB_CANDIDATE][next.rows[GB_CANDIDATE]];
        if (!are_shared && (*old || *new))
            continue;
        *old = *new = true;
        next.likeness = 0;
        g_array_append_val(accepted, next);
    }
    g_array_sort(accepted, likest_first);
    return accepted;
}

/* What the others are held to has nothing to be held to itself, but must not fail unseen. */
static bool is_sound_yardstick(const gb_measurement_record *row, const char *against) {
    return against && gb_is_ok(row) &&
           (strcasecmp(row->variant, against) == 0 ||
            g_str_equal(row->device->backend, "reference"));
}

static gb_status add_matches(gb_comparison *self) {
    const GArray *old = self->measurements[GB_BASELINE], *new = self->measurements[GB_CANDIDATE];
    g_autofree bool *is_old_taken = gb_new(old->len, sizeof(bool));
    g_autofree bool *is_new_taken = gb_new(new->len, sizeof(bool));
    g_autoptr(GArray) proposals = propose(self);
    g_autoptr(GArray) accepted =
        accept(proposals, self->rules.against, (bool *[]){is_old_taken, is_new_taken});
    const proposal *matches = (proposal *)accepted->data;
    for (size_t i = 0, next = 0; i < new->len; i++) {
        const gb_measurement_record *row = gb_measurement_at(new, i);
        for (; next < accepted->len && matches[next].rows[GB_CANDIDATE] == i; next++)
            if (add_match(self, gb_measurement_at(old, matches[next].rows[GB_BASELINE]), row))
                return gb_failure();
        if (!is_new_taken[i] && !is_sound_yardstick(row, self->rules.against) &&
            add_match(self, NULL, row))
            return gb_failure();
    }
    for (size_t i = 0; i < old->len; i++)
        if (!is_old_taken[i] && add_match(self, gb_measurement_at(old, i), NULL))
            return gb_failure();
    return GB_OK;
}

static gb_status judge_times(gb_comparison *self, gb_pair *pair, size_t timed) {
    for (int side = 0; side < GB_SIDES && !pair->is_compiling; side++)
        pair->rules.tick = fmax(pair->rules.tick, (double)pair->rows[side]->clock.tick);
    pair->rules.chance = GB_FALSE_ALARMS / (double)(timed * (1 + self->rules.other_comparisons));
    if (!pair->is_compiling &&
        gb_find_spread_between_runs(self->runs[GB_BASELINE].store, pair->rows[GB_BASELINE],
                                    gb_pair_times(pair, GB_BASELINE), &self->records[GB_CANDIDATE],
                                    &pair->rules.between_runs))
        return gb_failure();
    pair->ratio = gb_ratio_of(gb_pair_times(pair, GB_BASELINE), gb_pair_times(pair, GB_CANDIDATE),
                              pair->rules);
    return GB_OK;
}

bool gb_has_hidden_failure(int exit_status, const GArray *measurements) {
    bool has_ok = false, has_failed = false;
    GB_EACH_IN (const gb_measurement_record, row, measurements) {
        has_ok |= gb_is_ok(row);
        has_failed |= gb_result_is_failure(row->result);
    }
    return exit_status == GB_EXIT_USAGE || (exit_status == GB_EXIT_FAILED && has_ok && !has_failed);
}

static gb_selector selector_before_matching(const gb_comparison_rules *rules, int side) {
    if (rules->against)
        return (gb_selector){.variants =
                                 side == GB_BASELINE ? rules->against : rules->selector.variants};
    return rules->are_interleaved
               ? (gb_selector){0}
               : (gb_selector){rules->selector.case_glob, rules->selector.variants, NULL};
}

static gb_status read_side(gb_comparison *self, int side) {
    gb_run_record *run = &self->records[side];
    if (gb_load_run(self->runs[side], run) ||
        gb_load_stored(self->runs[side], &self->measurements[side]))
        return gb_failure();
    self->is_finished[side] = *run->ended;
    self->has_hidden_failure[side] =
        gb_has_hidden_failure(run->exit_status, self->measurements[side]);
    gb_selector selector = selector_before_matching(&self->rules, side);
    gb_keep_selected(&selector, self->measurements[side]);
    return GB_OK;
}

gb_status gb_compare(const gb_stored_run runs[GB_SIDES], const gb_comparison_rules *rules,
                     gb_comparison *self) {
    *self = (gb_comparison){.runs = {runs[GB_BASELINE], runs[GB_CANDIDATE]},
                            .rules = *rules,
                            .pairs = GB_ARRAY_OF(gb_pair)};
    if (read_side(self, GB_BASELINE) || read_side(self, GB_CANDIDATE) || add_matches(self))
        return gb_failure();
    gb_pair *pairs = (gb_pair *)self->pairs->data;
    size_t timed = 0;
    for (size_t i = 0; i < self->pairs->len; i++)
        timed += pairs[i].is_timed;
    for (size_t i = 0; i < self->pairs->len && !rules->are_interleaved; i++)
        if (pairs[i].is_timed && judge_times(self, &pairs[i], timed))
            return gb_failure();
    return GB_OK;
}

void gb_comparison_free(gb_comparison *self) {
    for (size_t i = 0; self->pairs && i < self->pairs->len; i++) {
        gb_pair *pair = &g_array_index(self->pairs, gb_pair, i);
        g_clear_pointer(&pair->times[GB_BASELINE], g_array_unref);
        g_clear_pointer(&pair->times[GB_CANDIDATE], g_array_unref);
        g_clear_pointer(&pair->ratios, g_array_unref);
    }
    for (int side = 0; side < GB_SIDES; side++)
        g_clear_pointer(&self->measurements[side], g_array_unref);
    g_clear_pointer(&self->pairs, g_array_unref);
    *self = (gb_comparison){0};
}
