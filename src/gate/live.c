/* A comparison that measures both sides itself. In each round a new process of each side takes the
 * repetitions of the undecided cases in turn with the other. */
#include <inttypes.h>
#include <math.h>

#include "base/host.h"
#include "format/format.h"
#include "gate/side.h"
#include "run/lock.h"
#include "run/progress.h"

/* The default budget, in seconds. */
enum { LEAST_BUDGET = 12, BUDGET_FOR_CASE = 1 };

enum { LEAST_REPETITIONS = 4, LEAST_FOR_PRECISION = 6, MOST_REPETITIONS = 1000 };

/* The first two are a pair's quantities. */
enum { RUN, COMPILE, PROCESSOR, SERIES };

/* What is measured for a pair of the checked runs, and for its compile time, which follows it. */
typedef struct {
    const gb_pair *pairs[2];                  /* the second may be NULL */
    GArray *ratios[SERIES], *cores[GB_SIDES]; /* double */
    double tick_margin; /* the least, since any readings that differ show that they can */
    double idled_ratio; /* the most that processor time could hide, if that would not pass */
    bool is_crowded;    /* the two do not fit into memory, so one is over before the other starts */
    bool times_disagree, is_by_processor, is_disturbed, has_failed, is_done;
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
    return gb_compare(old->checked, new->checked, rules, &self->checked);
}

/* A result may be unsupported only because the other side had the memory. */
static gb_status check(gate *self, const gb_comparison_rules *rules) {
    if (check_both(self, rules, !rules->gates_compiling))
        return gb_failure();
    for (int side = 0; side < GB_SIDES && self->sides->shares_memory; side++)
        GB_EACH_RESULT (row, self->checked.measurements[side])
            if (row->result == GB_RESULT_UNSUPPORTED)
                return check_both(self, rules, false);
    return GB_OK;
}

/* ---- One process of each side on one case ---- */

typedef struct {
    const gb_measurement_record *rows[GB_SIDES]; /* of their checked runs; one may be NULL */
    double seconds, precision; /* for both sides' repetitions, and of their ratio */
    bool matches_opening;      /* or as long as opening took, if that is longer */
    bool compiles_alone;       /* since that is timed too */
    bool is_open[GB_SIDES], is_disturbed;
    gb_result results[GB_SIDES];
    double compile[GB_SIDES], tick_margin;
    GArray *times[GB_SIDES]; /* gb_side_reply */
} trial;

/* Sets of sides. */
enum { BOTH = 1 << GB_BASELINE | 1 << GB_CANDIDATE };

/* The sides work on it at the same time. One that fails closes its measurement by itself. NULL asks
 * them to open it. */
static gb_status ask(const gate *self, trial *tried, int sides, const char *request) {
    for (int side = 0; side < GB_SIDES; side++)
        if (sides >> side & 1 && tried->is_open[side])
            gb_side_request(&self->sides[side],
                            request ? request : gb_intern("open %" PRId64, tried->rows[side]->id));
    for (int side = 0; side < GB_SIDES; side++) {
        gb_side_reply reply;
        if (!(sides >> side & 1) || !tried->is_open[side])
            continue;
        if (gb_side_listen(&self->sides[side], &reply))
            return gb_failure();
        tried->is_open[side] = reply.kind != GB_SIDE_CLOSED;
        tried->results[side] = reply.result;
        if (reply.kind == GB_SIDE_TIME)
            g_array_append_val(tried->times[side], reply);
        if (!request)
            tried->compile[side] = reply.compile;
    }
    return GB_OK;
}

static gb_side_reply time_at(const trial *tried, int side, size_t place) {
    return g_array_index(tried->times[side], gb_side_reply, place);
}

static size_t paired_count(const trial *tried) {
    return MIN(tried->times[GB_BASELINE]->len, tried->times[GB_CANDIDATE]->len);
}

/* By the device's clock, unless no two repetitions can be believed. NaN without any. */
static double wall_ratio(trial *tried, double *error) {
    size_t count = paired_count(tried), kept = 0;
    g_autofree double *old = gb_new(count, sizeof *old), *new = gb_new(count, sizeof *new);
    double tick = 0;
    for (int by_host = 0; by_host < 2 && !kept; by_host++) {
        for (size_t i = 0; i < count; i++) {
            gb_side_reply a = time_at(tried, GB_BASELINE, i), b = time_at(tried, GB_CANDIDATE, i);
            old[kept] = by_host ? a.host_span : a.span;
            new[kept] = by_host ? b.host_span : b.span;
            kept += old[kept] >= 1 && new[kept] >= 1;
            tick = by_host ? 0 : fmax(a.tick, b.tick);
        }
    }
    gb_times baseline = {old, kept}, candidate = {new, kept};
    tried->tick_margin = gb_tick_margin(baseline, candidate, tick);
    return kept ? gb_pair_ratio(baseline, candidate, tick, error) : NAN;
}

/* Waking the threads takes processor time too, which would water down a short kernel's change; the
 * ratio is then NaN. Otherwise it adds the cores that each repetition used. */
static double processor_ratio(const trial *tried, GArray *cores[GB_SIDES]) {
    const double least_for_each_core = 2.5e5;
    size_t count = paired_count(tried);
    g_autofree double *all = gb_new(GB_SIDES * count, sizeof *all);
    gb_times used[] = {{all, count}, {all + count, count}};
    for (int side = 0; side < GB_SIDES; side++) {
        for (size_t i = 0; i < count; i++)
            all[side * count + i] = time_at(tried, side, i).processor_time;
        const gb_device_info *device = count ? tried->rows[side]->device : NULL;
        if (!device || !device->is_cpu ||
            gb_geometric_mean(used[side]) <= least_for_each_core * device->compute_units)
            return NAN;
        for (size_t i = 0; i < count; i++)
            gb_append(cores[side],
                      &(double){used[side].values[i] / fmax(time_at(tried, side, i).host_span, 1)});
    }
    return gb_pair_ratio(used[GB_BASELINE], used[GB_CANDIDATE], 0, &(double){0});
}

/* Each side goes first as often, so it stops only at even counts. */
static bool has_enough(const gate *self, trial *tried, int count, int64_t deadline) {
    if (self->limits.repetitions)
        return count == self->limits.repetitions;
    if (count % 2 || count < LEAST_REPETITIONS)
        return false;
    double error = INFINITY;
    if (count >= LEAST_FOR_PRECISION)
        wall_ratio(tried, &error);
    return error <= tried->precision || gb_now() >= deadline || count == MOST_REPETITIONS;
}

static bool are_open(const trial *tried, int sides) {
    return sides &&
           (sides & (tried->is_open[GB_BASELINE] | tried->is_open[GB_CANDIDATE] << 1)) == sides;
}

/* The order is random, so that nothing that comes round regularly can keep to one side. */
static gb_status repeat(const gate *self, trial *tried, int sides) {
    int64_t start = gb_now();
    int first = gb_side_at(2 * self->round),
        at_once = tried->compiles_alone ? sides & 1 << first : sides;
    if (ask(self, tried, at_once, NULL) || ask(self, tried, sides & ~at_once, NULL))
        return gb_failure();
    int64_t opened = gb_now();
    int64_t deadline =
        opened + MAX((int64_t)(1e9 * tried->seconds), tried->matches_opening ? opened - start : 0);
    for (int count = 0; are_open(tried, sides) && !has_enough(self, tried, count, deadline);
         count++) {
        first = count % 2 ? !first : g_random_boolean();
        if (ask(self, tried, sides & 1 << first, "repeat") ||
            ask(self, tried, sides & 1 << !first, "repeat") || ask(self, tried, sides, "check"))
            return gb_failure();
    }
    return ask(self, tried, sides, "close");
}

static gb_status run_trial(const gate *self, trial *tried, const gb_device_info *device,
                           bool is_crowded) {
    const double patience = 600;
    for (int side = 0; side < GB_SIDES; side++) {
        tried->is_open[side] = tried->rows[side];
        g_array_set_size(tried->times[side], 0);
    }
    int first = gb_side_at(2 * self->round);
    first = tried->rows[first] ? first : !first;
    int together = is_crowded || !tried->rows[!first] ? 1 << first : BOTH;
    gb_device_lock lock = gb_lock_device(device, true, patience);
    bool failed = repeat(self, tried, together) || repeat(self, tried, BOTH & ~together);
    tried->is_disturbed = gb_unlock_device(lock);
    return failed ? gb_failure() : GB_OK;
}

/* ---- Rounds ---- */

static gb_times ratios_of(const sample *each, int quantity) {
    return gb_times_in(
        each->ratios[quantity == RUN && each->is_by_processor ? PROCESSOR : quantity]);
}

/* The checked runs have no times, so their pairs do not know how many share the chance. */
static gb_ratio_rules rules_of(const gate *self, const sample *each, int quantity) {
    gb_ratio_rules rules = each->pairs[quantity]->rules;
    rules.chance = GB_FALSE_ALARMS / (double)self->timed;
    rules.tick_margin = quantity == RUN ? each->tick_margin : 0;
    return rules;
}

static gb_ratio ratio_of(const gate *self, const sample *each, int quantity) {
    return gb_sequential_ratio(ratios_of(each, quantity), rules_of(self, each, quantity));
}

/* A variant may plan on what is free, so the two must leave room to spare. */
static gb_status find_crowding(const gate *self, sample *each, int side) {
    const double most = 0.4;
    gb_measurement_record row = *gb_row_of(each->pairs[RUN], side);
    gb_status status = gb_load_details(self->sides[side].checked.store, &row, GB_WITH_PROCESSES);
    GB_EACH_IN (gb_process_record, process, row.processes)
        each->is_crowded |=
            (double)process->device_bytes > most * (double)row.device->memory_bytes ||
            (double)process->peak_resident_bytes > most * (double)gb_host_memory();
    gb_free_details(&row);
    return status;
}

static bool can_be_timed(const gb_measurement_record *row) {
    return gb_is_ok(row) && !row->run->check_only && !row->is_untimed;
}

static void clear_sample(void *cleared) {
    sample *each = cleared;
    GB_EACH (array, each->ratios, SERIES)
        g_array_unref(*array);
    GB_EACH (array, each->cores, GB_SIDES)
        g_array_unref(*array);
}

static gb_status plan_samples(gate *self) {
    sample *last = NULL;
    GB_EACH_PAIR (pair, &self->checked) {
        if (pair->ratio.outcome != GB_INCONCLUSIVE || !can_be_timed(pair->old) ||
            !can_be_timed(pair->new) ||
            (pair->is_compiling && (!last || last->pairs[RUN] != pair - 1)))
            continue;
        self->timed++;
        if (!pair->is_compiling)
            last = gb_append(
                self->samples,
                &(sample){.ratios = {GB_ARRAY_OF(double), GB_ARRAY_OF(double), GB_ARRAY_OF(double)},
                          .cores = {GB_ARRAY_OF(double), GB_ARRAY_OF(double)},
                          .tick_margin = INFINITY});
        last->pairs[pair->is_compiling ? COMPILE : RUN] = pair;
        if (find_crowding(self, last, GB_BASELINE) || find_crowding(self, last, GB_CANDIDATE))
            return gb_failure();
    }
    self->undecided = self->samples->len;
    if (self->limits.budget == 0)
        self->limits.budget = MAX(LEAST_BUDGET, BUDGET_FOR_CASE * self->samples->len);
    return GB_OK;
}

static void weigh_processor_time(const gate *self, sample *each) {
    gb_host_sample so_far = {
        gb_times_in(each->ratios[RUN]),
        gb_times_in(each->ratios[PROCESSOR]),
        {gb_times_in(each->cores[GB_BASELINE]), gb_times_in(each->cores[GB_CANDIDATE])}};
    gb_ratio_rules rules = rules_of(self, each, RUN);
    each->is_by_processor = gb_prefers_processor_time(&so_far, rules);
    each->idled_ratio = 0;
    if (so_far.processor.count < 2 || isnan(gb_geometric_mean(so_far.processor)))
        return;
    gb_ratio used = gb_sequential_ratio(so_far.processor, rules);
    each->times_disagree = gb_sequential_ratio(so_far.wall, rules).high < used.low;
    double idled = each->is_by_processor ? used.ratio * gb_possible_idling(&so_far) : 0;
    if (gb_ratio_passes(used, rules) && idled >= 1 + rules.pass_below)
        each->idled_ratio = idled;
}

/* The cases share what the least default budget gives each round, so that it has room for enough.
 * Once a verdict can be had, it pays to spend as long on repetitions as on starting. More
 * repetitions do nothing about what whole processes differ by. */
static gb_status add_pair(const gate *self, sample *each) {
    const double rounds = 16, slice = self->limits.slice;
    const gb_pair *pair = each->pairs[RUN];
    const gb_device_info *device = gb_row_of(pair, gb_side_at(2 * self->round))->device;
    gb_times earlier = ratios_of(each, RUN);
    g_autoptr(GArray) old = GB_ARRAY_OF(gb_side_reply), new = GB_ARRAY_OF(gb_side_reply);
    trial tried = {.rows = {pair->old, pair->new},
                   .seconds = slice > 0 ? 2 * slice
                                        : fmin(self->limits.budget, LEAST_BUDGET) / rounds /
                                              (double)self->undecided,
                   .precision = fmax(pair->rules.threshold / 3,
                                     earlier.count > 2 ? sqrt(gb_spread_of(earlier).variance) : 0),
                   .matches_opening = self->round >= GB_PAIRS_FOR_ALARM && slice <= 0,
                   .compiles_alone = each->pairs[COMPILE],
                   .times = {old, new}};
    if (run_trial(self, &tried, device, each->is_crowded))
        return gb_failure();
    /* Others may have taken memory too. */
    if (!each->is_crowded && (tried.results[GB_BASELINE] == GB_RESULT_UNSUPPORTED ||
                              tried.results[GB_CANDIDATE] == GB_RESULT_UNSUPPORTED)) {
        each->is_crowded = true;
        if (run_trial(self, &tried, device, true))
            return gb_failure();
    }
    const double ratios[] = {[RUN] = wall_ratio(&tried, &(double){0}),
                             [COMPILE] = tried.compile[GB_CANDIDATE] / tried.compile[GB_BASELINE],
                             [PROCESSOR] = processor_ratio(&tried, each->cores)};
    for (int i = 0; i < SERIES; i++)
        gb_append(each->ratios[i], &ratios[i]);
    each->tick_margin = fmin(each->tick_margin, tried.tick_margin);
    each->is_disturbed = tried.is_disturbed;
    each->has_failed = tried.results[GB_BASELINE] != GB_RESULT_OK ||
                       tried.results[GB_CANDIDATE] != GB_RESULT_OK || isnan(ratios[RUN]);
    weigh_processor_time(self, each);
    return GB_OK;
}

static bool needs_pair(const gate *self, const sample *each) {
    bool has_time = (double)(gb_now() - self->start) < 1e9 * self->limits.budget, is_wanted = false;
    size_t count = each->ratios[RUN]->len;
    for (int i = 0; i < 2 && each->pairs[i]; i++)
        is_wanted |= gb_needs_pair(self->limits.sampling, ratios_of(each, i),
                                   rules_of(self, each, i), has_time);
    is_wanted |= self->limits.uses_budget && has_time && count < GB_MOST_PROCESSES;
    /* So that a side that idles has the chance to show it, and luck with the cores to end. */
    is_wanted |= (each->is_by_processor || each->times_disagree) && count < GB_PAIRS_FOR_ALARM;
    is_wanted |= each->idled_ratio > 0 &&
                 count < (has_time ? GB_MOST_PROCESSES : self->limits.sampling.most);
    return is_wanted && !each->has_failed && !each->is_disturbed;
}

static void show_progress(const gate *self, const sample *each) {
    gb_ratio ratio = each->ratios[RUN]->len >= GB_LEAST_PAIRS ? ratio_of(self, each, RUN)
                                                              : gb_no_ratio(GB_INCONCLUSIVE);
    const char *interval =
        gb_join(gb_percent_text(ratio.low).text, " to ", gb_percent_text(ratio.high).text);
    gb_progress_step("process %zu, %zu of %u undecided: %s%s%s", self->round + 1, self->undecided,
                     self->samples->len, gb_result_title(each->pairs[RUN]->row),
                     *interval ? ", so far " : "", interval);
}

static void settle(gate *self, sample *each) {
    if (each->is_done || needs_pair(self, each))
        return;
    each->is_done = true;
    self->undecided--;
    const char *outcome = each->has_failed || each->is_disturbed
                              ? "given up"
                              : gb_outcome_name(ratio_of(self, each, RUN).outcome);
    gb_progress_task("%s", gb_result_title(each->pairs[RUN]->row));
    gb_progress_outcome(gb_intern("%s after %u processes", outcome, each->ratios[RUN]->len), false);
}

/* A worker serves all the cases of a round, and no other round. */
static gb_status measure_round(gate *self) {
    GB_EACH (side, self->sides, GB_SIDES)
        gb_side_request(side, "renew");
    GB_EACH (side, self->sides, GB_SIDES)
        if (gb_side_listen(side, &(gb_side_reply){0}))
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

/* What has nothing to be held to is still timed once, since a time can show a fault. */
static gb_status time_the_rest(const gate *self, int side) {
    g_autoptr(GArray) old = GB_ARRAY_OF(gb_side_reply), new = GB_ARRAY_OF(gb_side_reply);
    GB_EACH_RESULT (row, self->checked.measurements[side]) {
        trial alone = {.times = {old, new}};
        alone.rows[side] = can_be_timed(row) ? row : NULL;
        GB_EACH_IN (sample, each, self->samples)
            alone.rows[side] = gb_row_of(each->pairs[RUN], side) == row ? NULL : alone.rows[side];
        if (alone.rows[side] && run_trial(self, &alone, row->device, false))
            return gb_failure();
    }
    return GB_OK;
}

/* ---- Concluding ---- */

static void judge(const gate *self, const sample *each, int quantity, gb_pair *pair,
                  GPtrArray *memory) {
    gb_times ratios = ratios_of(each, quantity);
    pair->rules = rules_of(self, each, quantity);
    if (each->has_failed || each->is_disturbed) {
        pair->ratio = gb_no_ratio(GB_INCOMPARABLE);
        GB_ANNOTATE(pair, each->has_failed ? "a side stopped giving times for it"
                                           : "another run used the device while it was timed");
    } else {
        pair->ratios = (gb_times){
            gb_keep(memory, g_memdup(ratios.values, ratios.count * sizeof(double))), ratios.count};
        pair->ratio = ratio_of(self, each, quantity);
    }
    if (each->idled_ratio > 0 && quantity == RUN && pair->ratios.count) {
        pair->ratio.outcome = GB_INCONCLUSIVE;
        pair->ratio.high = each->idled_ratio;
        GB_ANNOTATE(pair,
                    "too few repetitions were left alone to rule out that it waits more or uses "
                    "fewer cores");
    }
    if (each->is_by_processor && quantity == RUN)
        GB_ANNOTATE(pair, "the cores were busy, so the change is that of processor time");
    if (each->is_crowded)
        GB_ANNOTATE(pair,
                    "both sides do not fit into memory at once, so whole processes took turns");
}

/* The pools have the checked runs' rows, in their order. */
static ptrdiff_t place_of(const gb_comparison *comparison, const gb_pair *pair, int side) {
    return gb_row_of(pair, side) - gb_measurement_at(comparison->measurements[side], 0);
}

static void conclude(const gate *self, gb_comparison *pools, gb_pair *pair) {
    int quantity = pair->is_compiling ? COMPILE : RUN;
    GB_EACH_IN (sample, each, self->samples) {
        bool is_same = each->pairs[quantity];
        for (int side = 0; side < GB_SIDES; side++)
            is_same &=
                place_of(pools, pair, side) == place_of(&self->checked, each->pairs[RUN], side);
        if (is_same)
            judge(self, each, quantity, pair, pools->memory);
    }
}

static gb_status compare_times(gate *self, const gb_comparison_rules *rules, gb_comparison *pools) {
    gb_side *old = &self->sides[GB_BASELINE], *new = &self->sides[GB_CANDIDATE];
    if (plan_samples(self))
        return gb_failure();
    for (; self->undecided; self->round++)
        if (measure_round(self))
            return gb_failure();
    if (time_the_rest(self, GB_BASELINE) || time_the_rest(self, GB_CANDIDATE) || gb_side_end(old) ||
        gb_side_end(new) || gb_side_store(old) || gb_side_store(new) ||
        gb_compare(old->pool, new->pool, rules, pools))
        return gb_failure();
    GB_EACH_PAIR (pair, pools)
        if (pair->ratio.outcome == GB_INCONCLUSIVE)
            conclude(self, pools, pair);
    return GB_OK;
}

static gb_status compare_code(gate *self, const gb_comparison_rules *rules,
                              gb_comparison *comparison) {
    gb_side *old = &self->sides[GB_BASELINE], *new = &self->sides[GB_CANDIDATE];
    if (gb_side_end(old) || gb_side_end(new) ||
        gb_compare(old->checked, new->checked, rules, comparison))
        return gb_failure();
    GB_EACH_PAIR (pair, comparison) {
        gb_outcome *outcome = &pair->ratio.outcome;
        if (*outcome != GB_INCONCLUSIVE && *outcome != GB_NEW)
            continue;
        gb_outcome found = gb_compare_machine_code(pair, true);
        *outcome = *outcome == GB_NEW && found != GB_WORSE ? GB_NEW : found;
    }
    return GB_OK;
}

gb_status gb_compare_live(gb_side sides[GB_SIDES], gb_comparison_rules rules, gb_live_limits limits,
                          gb_comparison *comparison) {
    g_autoptr(GArray) samples = GB_OWNING_ARRAY_OF(sample, clear_sample);
    gate self = {sides, limits, gb_now(), .samples = samples};
    rules.are_interleaved = true;
    gb_status status =
        check(&self, &rules)
            ? gb_failure()
            : (rules.compiles_only ? compare_code : compare_times)(&self, &rules, comparison);
    gb_progress_clear();
    gb_comparison_free(&self.checked);
    return status;
}
