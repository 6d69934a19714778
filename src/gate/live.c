#include "gate/live.h"

#include <math.h>

#include "base/host.h"
#include "format/numbers.h"
#include "gate/machine_code.h"
#include "gate/turns.h"
#include "run/progress.h"

/* The default budget, in seconds. */
enum { LEAST_BUDGET = 12, BUDGET_FOR_CASE = 1 };

/* The first two are a pair's quantities. */
enum { RUN, COMPILE, PROCESSOR, SERIES };

/* What is measured for a pair of the checked runs, and for its compile time, which follows it. */
typedef struct {
    const gb_pair *pairs[2];                  /* the second may be NULL */
    GArray *ratios[SERIES], *cores[GB_SIDES]; /* double */
    double tick_margin; /* the least, since any readings that differ show that they can */
    double idled_ratio; /* the most that processor time could hide, if that would not pass */
    bool times_disagree, is_by_processor, is_crowded, is_disturbed, has_failed, is_done;
} sample;

typedef struct {
    gb_side *sides;
    gb_live_limits limits;
    int64_t start;
    gb_comparison checked;
    GArray *samples;
    size_t timed; /* pairs */
    size_t round, undecided;
} gate;

static gb_times times_in(const GArray *array) {
    return (gb_times){(double *)array->data, array->len};
}

static GArray *ratios_of(const sample *each, int quantity) {
    return each->ratios[quantity == RUN && each->is_by_processor ? PROCESSOR : quantity];
}

static gb_pair *pair_at(const gb_comparison *comparison, size_t index) {
    return (gb_pair *)comparison->pairs->data + index;
}

/* ---- Checking ---- */

static gb_status check_both(gate *self, const gb_comparison_rules *rules, bool is_together) {
    gb_side *old = &self->sides[GB_BASELINE], *new = &self->sides[GB_CANDIDATE];
    /* Of an earlier attempt. */
    gb_comparison_free(&self->checked);
    gb_side_close(old);
    gb_side_close(new);
    old->shares_memory = new->shares_memory = is_together && !rules->compiles_only;
    if (gb_side_start(old) || (is_together && gb_side_start(new)) || gb_side_await_checks(old) ||
        (!is_together && gb_side_start(new)) || gb_side_await_checks(new))
        return gb_failure();
    return gb_compare((gb_stored_run[]){old->checked, new->checked}, rules, &self->checked);
}

static bool has_unsupported(const gb_comparison *checked) {
    for (int side = 0; side < GB_SIDES; side++)
        for (size_t i = 0; i < checked->measurements[side]->len; i++)
            if (gb_measurement_at(checked->measurements[side], i)->result == GB_RESULT_UNSUPPORTED)
                return true;
    return false;
}

/* A result may be unsupported only because the other side had the memory. */
static gb_status check(gate *self, const gb_comparison_rules *rules) {
    if (check_both(self, rules, !rules->gates_compiling))
        return gb_failure();
    if (rules->gates_compiling || !has_unsupported(&self->checked))
        return GB_OK;
    return check_both(self, rules, false);
}

/* ---- Timing ---- */

/* A variant may plan on what is free, so the two must leave room to spare. */
static gb_status find_crowding(const gate *self, sample *each) {
    const double most = 0.4;
    for (int side = 0; side < GB_SIDES; side++) {
        gb_measurement_record row = *each->pairs[RUN]->rows[side];
        gb_status status =
            gb_load_details(self->sides[side].checked.store, &row, GB_WITH_PROCESSES);
        GB_EACH_IN (gb_process_record, process, row.processes)
            each->is_crowded |=
                (double)process->device_bytes > most * (double)row.device->memory_bytes ||
                (double)process->peak_resident_bytes > most * (double)gb_host_memory();
        gb_free_details(&row);
        if (status)
            return status;
    }
    return GB_OK;
}

static bool can_be_timed(const gb_measurement_record *row) {
    return gb_is_ok(row) && !row->run->check_only && !row->is_untimed;
}

static gb_status plan_samples(gate *self) {
    for (size_t i = 0; self->checked.pairs && i < self->checked.pairs->len; i++) {
        const gb_pair *pair = pair_at(&self->checked, i);
        if (pair->ratio.outcome != GB_INCONCLUSIVE || pair->is_compiling ||
            !can_be_timed(pair->rows[GB_BASELINE]) || !can_be_timed(pair->rows[GB_CANDIDATE]))
            continue;
        bool has_compile_time = i + 1 < self->checked.pairs->len && pair[1].is_compiling &&
                                pair[1].ratio.outcome == GB_INCONCLUSIVE;
        sample next = {{pair, has_compile_time ? pair + 1 : NULL},
                       {GB_ARRAY_OF(double), GB_ARRAY_OF(double), GB_ARRAY_OF(double)},
                       {GB_ARRAY_OF(double), GB_ARRAY_OF(double)},
                       .tick_margin = INFINITY};
        self->timed += 1 + has_compile_time;
        if (find_crowding(self, gb_append(self->samples, &next)))
            return gb_failure();
    }
    self->undecided = self->samples->len;
    if (self->limits.budget == 0)
        self->limits.budget = MAX(LEAST_BUDGET, BUDGET_FOR_CASE * self->samples->len);
    return GB_OK;
}

/* The cases share what the least default budget gives each round, so that it has room for enough.
 * Once a verdict can be had, it pays to spend as long on repetitions as on starting. */
static gb_turn_rules turn_rules(const gate *self) {
    const double rounds = 16;
    const gb_live_limits *limits = &self->limits;
    double share = fmin(limits->budget, LEAST_BUDGET) / rounds / (double)MAX(self->undecided, 1);
    return (gb_turn_rules){.sides = self->sides,
                           .repetitions = limits->repetitions,
                           .seconds = limits->slice > 0 ? 2 * limits->slice : share,
                           .matches_opening =
                               self->round >= GB_PAIRS_FOR_ALARM && limits->slice <= 0,
                           .first = gb_side_at(2 * self->round)};
}

static bool is_sampled(const gate *self, int side, const gb_measurement_record *row) {
    GB_EACH_IN (sample, each, self->samples)
        if (each->pairs[RUN]->rows[side] == row)
            return true;
    return false;
}

/* What has nothing to be held to is still timed once, since a time can show a fault. */
static gb_status time_the_rest(const gate *self, int side) {
    const GArray *rows = self->checked.measurements[side];
    for (size_t i = 0; i < rows->len; i++) {
        gb_turn_rules rules = turn_rules(self);
        gb_turn_outcome outcome;
        rules.rows[side] = gb_measurement_at(rows, i);
        rules.seconds = 0;
        rules.matches_opening = false;
        if (can_be_timed(rules.rows[side]) && !is_sampled(self, side, rules.rows[side]) &&
            gb_take_turns(&rules, &outcome))
            return gb_failure();
    }
    return GB_OK;
}

/* The checked runs have no times, so their pairs do not know how many share the chance. */
static gb_ratio_rules rules_of(const gate *self, const sample *each, int quantity) {
    gb_ratio_rules rules = each->pairs[quantity]->rules;
    rules.chance = GB_FALSE_ALARMS / (double)self->timed;
    rules.tick_margin = quantity == RUN ? each->tick_margin : 0;
    return rules;
}

static bool has_result(const gb_turn_outcome *outcome, gb_result result) {
    return outcome->results[GB_BASELINE] == result || outcome->results[GB_CANDIDATE] == result;
}

static gb_status add_pair(gate *self, sample *each) {
    const gb_pair *pair = each->pairs[RUN];
    gb_turn_rules rules = turn_rules(self);
    gb_turn_outcome outcome;
    for (int side = 0; side < GB_SIDES; side++) {
        rules.rows[side] = pair->rows[side];
        rules.cores[side] = each->cores[side];
    }
    /* More repetitions do nothing about what whole processes differ by. */
    gb_times earlier = times_in(ratios_of(each, RUN));
    rules.precision = fmax(pair->rules.threshold / 3,
                           earlier.count > 2 ? sqrt(gb_spread_of(earlier).variance) : 0);
    rules.compiles_alone = each->pairs[COMPILE];
    rules.is_crowded = each->is_crowded;
    if (gb_take_turns(&rules, &outcome))
        return gb_failure();
    /* Others may have taken memory too. */
    if (has_result(&outcome, GB_RESULT_UNSUPPORTED) && !rules.is_crowded) {
        rules.is_crowded = each->is_crowded = true;
        if (gb_take_turns(&rules, &outcome))
            return gb_failure();
    }
    each->tick_margin = fmin(each->tick_margin, outcome.tick_margin);
    each->is_disturbed = outcome.is_disturbed;
    each->has_failed = outcome.results[GB_BASELINE] != GB_RESULT_OK ||
                       outcome.results[GB_CANDIDATE] != GB_RESULT_OK || isnan(outcome.ratio);
    g_array_append_val(each->ratios[RUN], outcome.ratio);
    g_array_append_val(each->ratios[COMPILE], outcome.compile_ratio);
    g_array_append_val(each->ratios[PROCESSOR], outcome.processor_ratio);
    gb_host_sample so_far = {
        times_in(each->ratios[RUN]),
        times_in(each->ratios[PROCESSOR]),
        {times_in(each->cores[GB_BASELINE]), times_in(each->cores[GB_CANDIDATE])}};
    gb_ratio_rules limits = rules_of(self, each, RUN);
    each->is_by_processor = gb_prefers_processor_time(&so_far, limits);
    each->idled_ratio = 0;
    if (so_far.processor.count < 2 || isnan(gb_geometric_mean(so_far.processor)))
        return GB_OK;
    gb_ratio used = gb_sequential_ratio(so_far.processor, limits);
    each->times_disagree = gb_sequential_ratio(so_far.wall, limits).high < used.low;
    if (!each->is_by_processor)
        return GB_OK;
    double idled = used.ratio * gb_possible_idling(&so_far);
    if (gb_ratio_passes(used, limits) && idled >= 1 + limits.pass_below)
        each->idled_ratio = idled;
    return GB_OK;
}

static bool needs_pair(const gate *self, const sample *each) {
    bool has_time = (double)(gb_now() - self->start) < 1e9 * self->limits.budget, is_wanted = false;
    for (int i = 0; i < 2 && each->pairs[i]; i++)
        is_wanted |= gb_needs_pair(self->limits.sampling, times_in(ratios_of(each, i)),
                                   rules_of(self, each, i), has_time);
    is_wanted |= self->limits.uses_budget && has_time && each->ratios[RUN]->len < GB_MOST_PROCESSES;
    /* So that a side that idles has the chance to show it, and luck with the cores to end. */
    is_wanted |= (each->is_by_processor || each->times_disagree) &&
                 each->ratios[RUN]->len < GB_PAIRS_FOR_ALARM;
    is_wanted |=
        each->idled_ratio > 0 &&
        each->ratios[RUN]->len < (has_time ? GB_MOST_PROCESSES : self->limits.sampling.most);
    return is_wanted && !each->has_failed && !each->is_disturbed;
}

static void show_progress(const gate *self, const sample *each) {
    const gb_pair *pair = each->pairs[RUN];
    const gb_measurement_record *row = gb_pair_row(pair);
    g_autoptr(GString) so_far = g_string_new("");
    if (each->ratios[RUN]->len >= GB_LEAST_PAIRS) {
        gb_ratio ratio =
            gb_sequential_ratio(times_in(ratios_of(each, RUN)), rules_of(self, each, RUN));
        g_string_printf(so_far, ", so far %s to %s", gb_percent_text(ratio.low).text,
                        gb_percent_text(ratio.high).text);
    }
    gb_progress_step("process %zu, %zu of %u undecided: %s, %s on %s%s", self->round + 1,
                     self->undecided, self->samples->len, row->problem.name, row->variant_label,
                     row->device->id, so_far->str);
}

static void settle(gate *self, sample *each) {
    if (each->is_done || needs_pair(self, each))
        return;
    each->is_done = true;
    self->undecided--;
    const gb_measurement_record *row = gb_pair_row(each->pairs[RUN]);
    gb_times ratios = times_in(ratios_of(each, RUN));
    const char *outcome =
        each->has_failed || each->is_disturbed
            ? "given up"
            : gb_outcome_name(gb_sequential_ratio(ratios, rules_of(self, each, RUN)).outcome);
    g_autofree char *words = g_strdup_printf("%s after %zu processes", outcome, ratios.count);
    gb_progress_task("%s, %s on %s", row->problem.name, row->variant_label, row->device->id);
    gb_progress_outcome(words, false);
}

/* A worker serves all the cases of a round, and no other round. */
static gb_status measure_round(gate *self) {
    for (int side = 0; side < GB_SIDES; side++)
        gb_side_request(&self->sides[side], "renew");
    for (int side = 0; side < GB_SIDES; side++)
        if (gb_side_listen(&self->sides[side], &(gb_side_reply){0}))
            return gb_failure();
    GB_EACH_IN (sample, each, self->samples) {
        settle(self, each);
        if (each->is_done)
            continue;
        show_progress(self, each);
        if (add_pair(self, each))
            return gb_failure();
        settle(self, each);
    }
    return GB_OK;
}

static gb_status measure(gate *self) {
    for (; self->undecided; self->round++)
        if (measure_round(self))
            return gb_failure();
    for (int side = 0; side < GB_SIDES; side++)
        if (time_the_rest(self, side))
            return gb_failure();
    for (int side = 0; side < GB_SIDES; side++)
        if (gb_side_end(&self->sides[side]))
            return gb_failure();
    return GB_OK;
}

/* ---- Concluding ---- */

/* The pools have the checked runs' rows, in their order. */
static bool is_same_pair(const gb_comparison *comparisons[2], const gb_pair *pairs[2]) {
    bool is_same = pairs[0]->is_compiling == pairs[1]->is_compiling;
    for (int side = 0; side < GB_SIDES; side++)
        is_same &=
            pairs[0]->rows[side] - gb_measurement_at(comparisons[0]->measurements[side], 0) ==
            pairs[1]->rows[side] - gb_measurement_at(comparisons[1]->measurements[side], 0);
    return is_same;
}

static void judge(const gate *self, const sample *each, int quantity, gb_pair *pair) {
    pair->rules = rules_of(self, each, quantity);
    if (each->has_failed || each->is_disturbed) {
        pair->ratio = gb_no_ratio(GB_INCOMPARABLE);
        gb_pair_note(pair, "%s",
                     each->has_failed ? "a side stopped giving times for it"
                                      : "another run used the device while it was timed");
    } else {
        pair->ratios = g_array_ref(ratios_of(each, quantity));
        pair->ratio = gb_sequential_ratio(times_in(pair->ratios), pair->rules);
    }
    if (each->idled_ratio > 0 && quantity == RUN && pair->ratios) {
        pair->ratio.outcome = GB_INCONCLUSIVE;
        pair->ratio.high = each->idled_ratio;
        gb_pair_note(pair, "too few repetitions were left alone to rule out that it waits more or "
                           "uses fewer cores");
    }
    if (each->is_by_processor && quantity == RUN)
        gb_pair_note(pair, "the cores were busy, so the change is that of processor time");
    if (each->is_crowded)
        gb_pair_note(pair,
                     "both sides do not fit into memory at once, so whole processes took turns");
}

static void conclude(const gate *self, gb_comparison *comparison, gb_pair *pair) {
    GB_EACH_IN (sample, each, self->samples)
        for (int i = 0; i < 2 && each->pairs[i]; i++)
            if (is_same_pair((const gb_comparison *[]){&self->checked, comparison},
                             (const gb_pair *[]){each->pairs[i], pair}))
                judge(self, each, i, pair);
}

gb_status gb_compare_compiled(gb_side sides[GB_SIDES], const gb_comparison_rules *rules,
                              gb_comparison *comparison) {
    gate self = {.sides = sides};
    gb_side *old = &sides[GB_BASELINE], *new = &sides[GB_CANDIDATE];
    bool failed = check_both(&self, rules, true) || gb_side_end(old) || gb_side_end(new) ||
                  gb_compare((gb_stored_run[]){old->checked, new->checked}, rules, comparison);
    gb_status status = failed ? gb_failure() : GB_OK;
    gb_progress_clear();
    gb_comparison_free(&self.checked);
    if (failed)
        return status;
    GB_EACH_IN (gb_pair, pair, comparison->pairs) {
        gb_outcome *outcome = &pair->ratio.outcome;
        if (*outcome != GB_INCONCLUSIVE && *outcome != GB_NEW)
            continue;
        gb_outcome found = gb_compare_machine_code(pair, true);
        *outcome = *outcome == GB_NEW && found != GB_WORSE ? GB_NEW : found;
    }
    return GB_OK;
}

gb_status gb_compare_live(gb_side sides[GB_SIDES], const gb_comparison_rules *rules,
                          gb_live_limits limits, gb_comparison *comparison) {
    *comparison = (gb_comparison){0};
    g_autoptr(GArray) samples = GB_ARRAY_OF(sample);
    gate self = {sides, limits, gb_now(), .samples = samples};
    gb_side *old = &sides[GB_BASELINE], *new = &sides[GB_CANDIDATE];
    bool failed = check(&self, rules) || plan_samples(&self) || measure(&self) ||
                  gb_side_store(old) || gb_side_store(new) ||
                  gb_compare((gb_stored_run[]){old->pool, new->pool}, rules, comparison);
    gb_status status = failed ? gb_failure() : GB_OK;
    gb_progress_clear();
    if (!failed)
        GB_EACH_IN (gb_pair, pair, comparison->pairs)
            if (pair->ratio.outcome == GB_INCONCLUSIVE)
                conclude(&self, comparison, pair);
    GB_EACH_IN (sample, each, samples) {
        GB_EACH (array, each->ratios, SERIES)
            g_array_unref(*array);
        GB_EACH (array, each->cores, GB_SIDES)
            g_array_unref(*array);
    }
    gb_comparison_free(&self.checked);
    return status;
}
