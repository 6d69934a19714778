/* It changes one setting at a time and keeps what is faster, until nothing is. The best of many
 * noisy times is too good to be true, so the winner must then beat the default in fresh processes.
 */
#include <math.h>

#include "base/host.h"
#include "base/params.h"
#include "kernel/algorithm.h"
#include "plan/plan.h"
#include "run/progress.h"
#include "run/tune.h"
#include "stats/stats.h"

/* Fewer would spend a short share on the default and the confirmation alone. */
enum { LEAST_ATTEMPTS = 4 };
enum { MOST_COMBINATIONS = 100000 };

static const double least_gain = 0.01, chance_of_false_gain = 0.01;

static bool is_open(const gb_planned_variant *planned, int place) {
    return planned->variant->settings[place].tuning && !planned->settings.items[place].given;
}

bool gb_is_tunable(const gb_planned_variant *planned) {
    for (int i = 0; i < planned->settings.count; i++)
        if (is_open(planned, i))
            return true;
    return false;
}

static void remark(gb_search *self, const gb_measurement_record *record, const char *what,
                   const char *why) {
    self->remarks = gb_join(
        self->remarks, "\n",
        gb_intern("%s %s: %.*s", record->tuned_settings ? record->tuned_settings : "the default",
                  what, (int)MIN(strcspn(why, "\n"), 200), why));
}

static gb_status measure(gb_search *self, const gb_values *tuned, gb_measurement *measurement) {
    gb_measurement_order *order = &self->order;
    g_autofree char *shape = gb_tuned_json(order->planned->variant, tuned);
    gb_progress_task("%s on %s, %s, %s", order->planned->variant->name, order->device->id,
                     order->ready->planned->name, shape ? shape : "the default");
    order->tuned = tuned;
    if (gb_measure(order, measurement))
        return gb_failure();
    const gb_measurement_record *record = &measurement->record;
    self->is_disturbed |= record->is_disturbed;
    if (record->result == GB_RESULT_OK) {
        gb_agree_on(order, record->digest);
        return GB_OK;
    }
    bool is_wrong = record->result == GB_RESULT_WRONG;
    self->wrong += is_wrong;
    self->passed_over += !is_wrong;
    if (is_wrong)
        gb_progress_outcome(record->message, true);
    remark(self, record, gb_result_name(record->result), record->message);
    return GB_OK;
}

/* NULL after a failure. */
static gb_attempt *add_attempt(gb_search *self, const gb_values *tuned) {
    gb_attempt *attempt = gb_keep(self->attempts, gb_new(1, sizeof *attempt));
    attempt->tuned = *tuned;
    return measure(self, &attempt->tuned, &attempt->measurement) ? NULL : attempt;
}

static void free_attempt(void *attempt) {
    gb_measurement_free(&((gb_attempt *)attempt)->measurement);
    g_free(attempt);
}

static bool has_tried(const gb_search *self, const gb_values *tuned) {
    GB_EACH (attempt, (gb_attempt **)self->attempts->pdata, self->attempts->len)
        if (gb_same_values(&(*attempt)->tuned, tuned))
            return true;
    return false;
}

static bool has_time(const gb_search *self) {
    int64_t now = gb_now(), each = (now - self->start) / (int64_t)self->attempts->len;
    if (self->attempts->len < LEAST_ATTEMPTS)
        return now < self->budget_ends;
    return now + each * (int64_t)(1 + 2 * self->confirmations) < self->share_ends;
}

/* Other settings that come to the same shape can be faster only by chance. */
static bool beats(const gb_attempt *challenger, const gb_attempt *best) {
    const gb_measurement_record *new = &challenger->measurement.record,
                                *old = &best->measurement.record;
    return new->result == GB_RESULT_OK &&new->median < (1 - least_gain) * old->median &&
           !(new->launch_shape &&
             old->launch_shape &&strcmp(new->launch_shape, old->launch_shape) == 0);
}

static bool is_described(const gb_search *self) {
    return gb_described(self->order.ready->planned->algorithm);
}

static bool is_excluded(const gb_search *self, const gb_values *tuned) {
    gb_values settings = gb_settings_with(self->order.planned, tuned);
    bool is_left_out = false;
    return is_described(self) &&
           !gb_try_variant(&self->order.ready->problem.params, &settings, &is_left_out) &&
           is_left_out;
}

static gb_status challenge(gb_search *self, const gb_values *tuned) {
    if (has_tried(self, tuned) || is_excluded(self, tuned))
        return GB_OK;
    self->is_cut_short |= !has_time(self);
    if (self->is_cut_short)
        return GB_OK;
    const gb_attempt *newest = add_attempt(self, tuned);
    if (!newest)
        return gb_failure();
    self->best = beats(newest, self->best) ? newest : self->best;
    return GB_OK;
}

static bool is_in_use(const gb_attempt *attempt, const gb_values *tuned, int place) {
    const gb_used_settings *used = &attempt->measurement.facts.used;
    return used->is_named[place] && used->values[place] == gb_int(tuned, tuned->items[place].name);
}

static gb_status vary_setting(gb_search *self, int place) {
    const gb_param *setting = &self->order.planned->variant->settings[place];
    g_auto(GStrv) values = gb_split_items(gb_intern("%s, %s", setting->tuning, setting->preset));
    for (char **value = values; *value; value++) {
        gb_values tuned = self->best->tuned;
        if (gb_assign(&tuned, setting, *value))
            return gb_fail(GB_BAD_INPUT, "the tuning values of %s are declared wrongly: %s",
                           self->order.planned->variant->name, gb_error_message());
        if (!is_in_use(self->best, &tuned, place) && challenge(self, &tuned))
            return gb_failure();
    }
    return GB_OK;
}

static gb_status descend(gb_search *self) {
    const gb_planned_variant *planned = self->order.planned;
    for (const gb_attempt *before = NULL; before != self->best;) {
        before = self->best;
        for (int i = 0; i < planned->settings.count; i++)
            if (is_open(planned, i) &&
                gb_shapes_launch(planned->variant, i, &self->best->measurement.facts.used) &&
                vary_setting(self, i))
                return gb_failure();
    }
    return GB_OK;
}

/* Of the open settings' lists, with the last changing fastest. False past the end. */
static bool combination_at(const gb_search *self, size_t place, gb_values *tuned) {
    const gb_param *settings = self->order.planned->variant->settings;
    *tuned = gb_preset_values(settings);
    for (int i = tuned->count - 1; i >= 0; i--) {
        if (!is_open(self->order.planned, i))
            continue;
        g_auto(GStrv) values = gb_split_items(settings[i].tuning);
        gb_assign(tuned, &settings[i], values[place % g_strv_length(values)]);
        place /= g_strv_length(values);
    }
    return place == 0;
}

/* A kernel's `where` may part good combinations from each other, and its user wants them all. */
static gb_status try_the_rest(gb_search *self) {
    gb_values tuned;
    size_t place = 0;
    for (; place < MOST_COMBINATIONS && !self->is_cut_short && combination_at(self, place, &tuned);
         place++)
        if (challenge(self, &tuned))
            return gb_failure();
    self->is_cut_short |= place == MOST_COMBINATIONS;
    return GB_OK;
}

/* Of a kernel's lists, it is the first combination that is ok. */
static gb_status try_default(gb_search *self) {
    gb_values tuned;
    for (size_t place = 0;
         is_described(self) && place < MOST_COMBINATIONS && combination_at(self, place, &tuned);
         place++) {
        if (is_excluded(self, &tuned))
            continue;
        if (!(self->usual = add_attempt(self, &tuned)))
            return gb_failure();
        if (gb_is_ok(&self->usual->measurement.record) || gb_now() >= self->budget_ends)
            break;
    }
    tuned = gb_preset_values(self->order.planned->variant->settings);
    self->usual = self->usual ? self->usual : add_attempt(self, &tuned);
    return self->usual ? GB_OK : gb_failure();
}

/* The measuring stops short at a failure or a disturbance. */
static gb_status confirm(gb_search *self) {
    g_autoptr(GArray) old = GB_ARRAY_OF(double), new = GB_ARRAY_OF(double);
    gb_status status = GB_OK;
    bool is_sound = true;
    for (size_t slot = 0; slot < 2 * self->confirmations && is_sound; slot++) {
        gb_measurement fresh;
        gb_dismiss_workers();
        status = measure(self, &(gb_side_at(slot) ? self->best : self->usual)->tuned, &fresh);
        is_sound = !status && gb_is_ok(&fresh.record) && !fresh.record.is_disturbed;
        gb_append(gb_side_at(slot) ? new : old, &fresh.record.median);
        gb_measurement_free(&fresh);
    }
    gb_ratio ratio = gb_no_ratio(GB_INCONCLUSIVE);
    if (is_sound) {
        ratio =
            gb_ratio_of(gb_times_in(old), gb_times_in(new),
                        (gb_ratio_rules){.chance = chance_of_false_gain / 2, .are_paired = true});
        self->default_time = self->best_time = llround(gb_geometric_mean(gb_times_in(old)));
    }
    if (ratio.high < 1 && ratio.ratio < 1 - least_gain) {
        self->best_time = llround(gb_geometric_mean(gb_times_in(new)));
    } else {
        remark(self, &self->best->measurement.record, "looked faster",
               "fresh processes did not confirm that");
        self->best = self->usual;
    }
    return status;
}

gb_status gb_search_shapes(gb_search *self, const gb_shapes *stored) {
    self->start = gb_now();
    self->attempts = g_ptr_array_new_with_free_func(free_attempt);
    self->remarks = "";
    self->order.processes = 1;
    if (try_default(self))
        return gb_failure();
    self->best = self->usual;
    const gb_measurement_record *record = &self->best->measurement.record;
    self->default_time = self->best_time = gb_is_ok(record) ? llround(record->median) : GB_NONE;
    if (!gb_is_ok(record))
        return GB_OK;
    gb_values tuned;
    if ((gb_find_shape(stored, &self->order, &tuned) && challenge(self, &tuned)) || descend(self) ||
        (is_described(self) && try_the_rest(self)))
        return gb_failure();
    return self->best == self->usual ? GB_OK : confirm(self);
}
