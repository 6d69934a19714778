#include "gate/comparison.h"

#include <math.h>
#include <strings.h>

#include "base/status.h"

const char *const gb_side_names[] = {"baseline", "candidate"};

const char *gb_pair_label(const gb_pair *pair) {
    bool is_held = pair->old && !g_str_equal(pair->row->variant, pair->old->variant);
    return gb_join(
        gb_join(pair->row->variant_label, " against ", is_held ? pair->old->variant_label : ""),
        ", ", pair->is_compiling ? "compiling" : "");
}

/* ---- One pair ---- */

static void note_failure(gb_pair *pair, const char *whose, const gb_measurement_record *row) {
    if (row && !gb_is_ok(row))
        GB_ANNOTATE(pair, "%s%s%s%.600s", whose, gb_result_name(row->result),
                    *row->message ? ": " : "", row->message);
}

/* Imported rates are rounded, and some follow another clock than the time. */
static bool does_other_work(const gb_measurement_record *old, const gb_measurement_record *new) {
    const double most = log(1.1);
    return new->origin == GB_ORIGIN_TOOL &&
           (fabs(log(new->least_bytes / old->least_bytes)) > most ||
            fabs(log(new->operations / old->operations)) > most);
}

static bool is_comparable(gb_pair *pair) {
    const gb_measurement_record *old = pair->old, *new = pair->new;
    if (!g_str_equal(old->problem.parameters, new->problem.parameters))
        GB_ANNOTATE(pair, "the work differs: the parameters were %s, and are %s",
                    old->problem.parameters, new->problem.parameters);
    else if (!g_str_equal(old->problem.input_digest, new->problem.input_digest))
        GB_ANNOTATE(pair, "the work differs: the input has another digest");
    else if (does_other_work(old, new))
        GB_ANNOTATE(pair, "the work differs: an iteration has another count of bytes or items");
    else if (new->is_unconverged && !old->is_unconverged && !pair->is_compiling)
        GB_ANNOTATE(pair, "the work differs: only the baseline ran to its end");
    if (!g_str_equal(old->hardware, new->hardware))
        GB_ANNOTATE(pair, "the hardware differs: it was %s, and is %s", old->hardware,
                    new->hardware);
    if (old->run->flushes_cache != new->run->flushes_cache)
        GB_ANNOTATE(pair, "only one side ran with --no-flush");
    if (!gb_are_timed_alike(old, new) && !pair->is_compiling)
        GB_ANNOTATE(pair, "the timer differs: it was %s, and is %s; measure both in one way",
                    gb_timer_names[old->clock.timer], gb_timer_names[new->clock.timer]);
    for (int side = 0; side < GB_SIDES; side++)
        if (gb_row_of(pair, side)->is_disturbed)
            GB_ANNOTATE(pair, "another run used the device while the %s was timed",
                        gb_side_names[side]);
    if (pair->is_compiling && !(old->run->recompiles && new->run->recompiles))
        GB_ANNOTATE(pair, "compile times need --recompile in both runs");
    return !*pair->notes;
}

/* Inconclusive where the times must decide. */
static gb_outcome outcome_by_status(gb_pair *pair, const char *against) {
    const gb_measurement_record *old = pair->old, *new = pair->new;
    note_failure(pair, "", new);
    note_failure(pair, "the baseline: ", old);
    if (!new || !gb_is_ok(new))
        return new &&new->result == GB_RESULT_WRONG ? GB_WRONG : GB_MISSING;
    /* A case that the baseline timed must not leave the gate by becoming a mere check. */
    if (new->is_untimed && (!old || old->is_untimed) && !pair->is_unrun)
        return GB_CHECKED;
    if (against && !gb_is_ok(old)) {
        GB_ANNOTATE(pair,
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
    if (!gb_is_ok(gb_row_of(pair, side)))
        return GB_OK;
    gb_measurement_record detailed = *gb_row_of(pair, side);
    gb_status status = gb_load_details(self->runs[side].store, &detailed, GB_WITH_PROCESSES);
    double *times = gb_keep(self->memory, gb_new(detailed.processes->len, sizeof *times));
    size_t count = 0;
    GB_EACH_IN (const gb_process_record, process, detailed.processes) {
        times[count] = pair->is_compiling ? (double)process->compile : process->median;
        count += times[count] > 0;
    }
    pair->times[side] = (gb_times){times, count};
    gb_free_details(&detailed);
    return status;
}

static double threshold_of(const gb_comparison_rules *rules, const gb_measurement_record *row) {
    return isnan(row->gate_threshold) ? rules->threshold : row->gate_threshold;
}

static void set_limits(const gb_comparison_rules *rules, gb_pair *pair) {
    double percent = pair->is_compiling ? rules->compile_threshold : threshold_of(rules, pair->row);
    /* A change must not loosen its own gate. */
    if (pair->old && !pair->is_compiling && !rules->against &&
        percent > threshold_of(rules, pair->old)) {
        GB_ANNOTATE(pair, "its new threshold of %g%% applies once the baseline has it too",
                    percent);
        percent = threshold_of(rules, pair->old);
    }
    double pass_below = rules->has_pass_below && !pair->is_compiling
                            ? rules->pass_below / 100
                            : gb_default_pass_below(percent / 100);
    pair->rules.threshold = fmin(percent / 100, pass_below);
    pair->rules.pass_below = rules->is_strict ? pair->rules.threshold : pass_below;
}

static gb_status add_pair(gb_comparison *self, const gb_measurement_record *old,
                          const gb_measurement_record *new, bool is_compiling) {
    gb_pair *pair = gb_append(self->pairs, &(gb_pair){old, new, new ? new : old, is_compiling,
                                                      self->rules.compiles_only, .notes = ""});
    pair->ratio = gb_no_ratio(outcome_by_status(pair, self->rules.against));
    set_limits(&self->rules, pair);
    if (read_times(self, pair, GB_BASELINE) || read_times(self, pair, GB_CANDIDATE))
        return gb_failure();
    pair->is_timed = pair->ratio.outcome == GB_INCONCLUSIVE && pair->times[GB_BASELINE].count &&
                     pair->times[GB_CANDIDATE].count;
    return GB_OK;
}

/* ---- Matching ---- */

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
    gb_measurement_record *old, *new;
    int likeness;
} proposal;

static int likest_first(const void *first, const void *second) {
    return ((const proposal *)second)->likeness - ((const proposal *)first)->likeness;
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

/* In the candidate's order. */
static GArray *propose(const gb_comparison *self) {
    GArray *proposals = GB_ARRAY_OF(proposal);
    g_autoptr(GHashTable) cases =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    GB_EACH_RESULT (old, self->measurements[GB_BASELINE]) {
        if (!g_hash_table_contains(cases, old->problem.name))
            g_hash_table_insert(cases, (char *)old->problem.name, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(cases, old->problem.name), old);
    }
    GB_EACH_RESULT (new, self->measurements[GB_CANDIDATE]) {
        const GPtrArray *olds = g_hash_table_lookup(cases, new->problem.name);
        for (size_t i = 0; olds && i < olds->len; i++)
            if (may_meet(olds->pdata[i], new, self->rules.against))
                gb_append(proposals, &(proposal){olds->pdata[i], new,
                                                 gb_device_likeness(olds->pdata[i], new)});
    }
    return proposals;
}

/* What the others are held to has nothing to be held to itself, but must not fail unseen. */
static bool is_sound_yardstick(const gb_measurement_record *row, const char *against) {
    return against && gb_is_ok(row) &&
           (strcasecmp(row->variant, against) == 0 ||
            g_str_equal(row->device->backend, "reference"));
}

static gb_status add_matches(gb_comparison *self) {
    const char *against = self->rules.against;
    g_autoptr(GArray) proposals = propose(self), sorted = g_array_copy(proposals);
    g_autoptr(GHashTable) partners = g_hash_table_new(NULL, NULL);
    g_array_sort(sorted, likest_first);
    GB_EACH_IN (proposal, each, sorted) {
        if (!against && (g_hash_table_contains(partners, each->old) ||
                         g_hash_table_contains(partners, each->new)))
            continue;
        g_hash_table_insert(partners, each->old, each->new);
        g_hash_table_insert(partners, each->new, each->old);
    }
    const proposal *next = (proposal *)proposals->data, *end = next + proposals->len;
    GB_EACH_RESULT (new, self->measurements[GB_CANDIDATE]) {
        const void *partner = g_hash_table_lookup(partners, new);
        for (; next != end && next->new == new; next++)
            if ((against || next->old == partner) && add_match(self, next->old, new))
                return gb_failure();
        if (!partner && !is_sound_yardstick(new, against) && add_match(self, NULL, new))
            return gb_failure();
    }
    GB_EACH_RESULT (old, self->measurements[GB_BASELINE])
        if (!g_hash_table_contains(partners, old) && add_match(self, old, NULL))
            return gb_failure();
    return GB_OK;
}

/* ---- The whole ---- */

static gb_status judge_times(gb_comparison *self) {
    size_t timed = 0;
    GB_EACH_PAIR (pair, self)
        timed += pair->is_timed;
    GB_EACH_PAIR (pair, self) {
        if (!pair->is_timed)
            continue;
        pair->rules.tick = pair->is_compiling
                               ? 0
                               : (double)MAX(0, MAX(pair->old->clock.tick, pair->new->clock.tick));
        for (int side = 0; side < GB_SIDES && !pair->is_compiling; side++) {
            const gb_measurement_record *row = gb_row_of(pair, side);
            if (pair->times[side].count == 1 && row->median_low > 0)
                pair->rules.lone_spread =
                    fmax(pair->rules.lone_spread, log(row->median_high / row->median_low) / 2);
        }
        pair->rules.chance =
            GB_FALSE_ALARMS / (double)(timed * (1 + self->rules.other_comparisons));
        if (!pair->is_compiling && gb_find_spread_between_runs(self->runs[GB_BASELINE].store, pair))
            return gb_failure();
        pair->ratio = gb_ratio_of(pair->times[GB_BASELINE], pair->times[GB_CANDIDATE], pair->rules);
    }
    return GB_OK;
}

bool gb_has_hidden_failure(int exit_status, const GArray *measurements) {
    bool has_ok = false, has_failed = false;
    GB_EACH_RESULT (row, measurements) {
        has_ok |= gb_is_ok(row);
        has_failed |= gb_result_is_failure(row->result);
    }
    return exit_status == GB_EXIT_USAGE || (exit_status == GB_EXIT_FAILED && has_ok && !has_failed);
}

static gb_status read_side(gb_comparison *self, int side, gb_stored_run run) {
    const gb_comparison_rules *rules = &self->rules;
    self->runs[side] = run;
    if (gb_load_run(run, &self->records[side]) || gb_load_stored(run, &self->measurements[side]))
        return gb_failure();
    self->has_hidden_failure[side] =
        gb_has_hidden_failure(self->records[side].exit_status, self->measurements[side]);
    gb_selector selector = {.case_glob = rules->against ? NULL : rules->selector.case_glob,
                            .variants = rules->against && side == GB_BASELINE
                                            ? rules->against
                                            : rules->selector.variants};
    if (rules->against || !rules->are_interleaved)
        gb_keep_selected(&selector, self->measurements[side]);
    return GB_OK;
}

gb_comparison gb_new_comparison(const gb_comparison_rules *rules) {
    return (gb_comparison){.rules = *rules,
                           .pairs = GB_ARRAY_OF(gb_pair),
                           .memory = gb_new_memory(),
                           .remarks = g_ptr_array_new(),
                           .detectable = NAN};
}

gb_status gb_compare(gb_stored_run old, gb_stored_run new, const gb_comparison_rules *rules,
                     gb_comparison *self) {
    *self = gb_new_comparison(rules);
    if (read_side(self, GB_BASELINE, old) || read_side(self, GB_CANDIDATE, new) ||
        add_matches(self))
        return gb_failure();
    return rules->are_interleaved ? GB_OK : judge_times(self);
}

void gb_comparison_free(gb_comparison *self) {
    g_clear_pointer(&self->measurements[GB_BASELINE], g_array_unref);
    g_clear_pointer(&self->measurements[GB_CANDIDATE], g_array_unref);
    g_clear_pointer(&self->pairs, g_array_unref);
    g_clear_pointer(&self->memory, g_ptr_array_unref);
    g_clear_pointer(&self->remarks, g_ptr_array_unref);
}
