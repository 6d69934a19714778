/* The search for the fastest launch shapes. It changes one setting at a time and keeps what is
 * faster, until nothing is. The best of many noisy times is too good to be true, so the winner must
 * then beat the default in fresh processes. */
#include "run/tune.h"

#include <math.h>

#include "base/host.h"
#include "kernel/algorithm.h"
#include "plan/plan.h"
#include "run/progress.h"
#include "run/queue.h"
#include "stats/stats.h"

/* Fewer would spend a short share on the default and the confirmation alone. */
enum { LEAST_ATTEMPTS = 4 };
enum { MOST_COMBINATIONS = 100000 };

static const double least_gain = 0.01, chance_of_false_gain = 0.01;

/* One shape, measured by one process. */
typedef struct {
    gb_values tuned;
    gb_measurement measurement;
} shape_attempt;

typedef struct {
    gb_measurement_order order;
    size_t confirmations; /* fresh processes for each of the default and its challenger */
    int64_t share_ends;   /* by gb_now: when this search should be over */
    int64_t budget_ends;  /* and when all should */

    int64_t start;
    GPtrArray *attempts;             /* shape_attempt */
    const shape_attempt *usual;      /* the default: of a kernel's lists, the first that is ok */
    const shape_attempt *best;       /* the default, unless another was confirmed */
    int64_t default_time, best_time; /* GB_NONE if the default is not ok */
    size_t passed_over, wrong;
    bool is_cut_short, is_disturbed;
    const char *remarks; /* lines about the shapes that failed, or were not confirmed */
} shape_search;

static bool is_open(const gb_planned_variant *planned, int place) {
    return planned->variant->settings[place].tuning && !planned->settings.items[place].given;
}

/* Whether the user has left any setting for a search. */
static bool is_tunable(const gb_planned_variant *planned) {
    for (int i = 0; i < planned->settings.count; i++)
        if (is_open(planned, i))
            return true;
    return false;
}

static void remark(shape_search *self, const gb_measurement_record *record, const char *what,
                   const char *why) {
    self->remarks = gb_join(
        self->remarks, "\n",
        gb_intern("%s %s: %.*s", record->tuned_settings ? record->tuned_settings : "the default",
                  what, (int)MIN(strcspn(why, "\n"), 200), why));
}

static gb_status measure(shape_search *self, const gb_values *tuned, gb_measurement *measurement) {
    gb_measurement_order *order = &self->order;
    const char *shape = gb_tuned_json(order->planned->variant, tuned);
    gb_progress_task("%s on %s, %s, %s", order->planned->variant->name, order->device->id,
                     order->ready->planned->name, shape ? shape : "the default");
    order->tuned = tuned;
    if (gb_measure(order, 1, measurement))
        return gb_failure();
    const gb_measurement_record *record = &measurement->record;
    self->is_disturbed |= record->is_disturbed;
    if (record->result == GB_RESULT_OK) {
        gb_agree_on(order, record);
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
static shape_attempt *add_attempt(shape_search *self, const gb_values *tuned) {
    shape_attempt *attempt = gb_keep(self->attempts, gb_new(1, sizeof *attempt));
    attempt->tuned = *tuned;
    return measure(self, &attempt->tuned, &attempt->measurement) ? NULL : attempt;
}

static void free_attempt(void *attempt) {
    gb_free_details(&((shape_attempt *)attempt)->measurement.record);
    g_free(attempt);
}

static bool has_tried(const shape_search *self, const gb_values *tuned) {
    GB_EACH (attempt, (shape_attempt **)self->attempts->pdata, self->attempts->len)
        if (gb_same_values(&(*attempt)->tuned, tuned))
            return true;
    return false;
}

static bool has_time(const shape_search *self) {
    int64_t now = gb_now(), each = (now - self->start) / (int64_t)self->attempts->len;
    if (self->attempts->len < LEAST_ATTEMPTS)
        return now < self->budget_ends;
    return now + each * (int64_t)(1 + 2 * self->confirmations) < self->share_ends;
}

/* Other settings that come to the same shape can be faster only by chance. */
static bool beats(const shape_attempt *challenger, const shape_attempt *best) {
    const gb_measurement_record *new = &challenger->measurement.record,
                                *old = &best->measurement.record;
    return new->result == GB_RESULT_OK &&new->median < (1 - least_gain) * old->median &&
           !(new->launch_shape &&
             old->launch_shape &&strcmp(new->launch_shape, old->launch_shape) == 0);
}

static bool is_described(const shape_search *self) {
    return gb_described(self->order.ready->planned->algorithm);
}

static bool is_excluded(const shape_search *self, const gb_values *tuned) {
    gb_values settings = gb_settings_with(self->order.planned, tuned);
    bool is_left_out = false;
    return is_described(self) &&
           !gb_try_variant(&self->order.ready->problem.params, &settings, &is_left_out) &&
           is_left_out;
}

static gb_status challenge(shape_search *self, const gb_values *tuned) {
    if (has_tried(self, tuned) || is_excluded(self, tuned))
        return GB_OK;
    self->is_cut_short |= !has_time(self);
    if (self->is_cut_short)
        return GB_OK;
    const shape_attempt *newest = add_attempt(self, tuned);
    if (!newest)
        return gb_failure();
    self->best = beats(newest, self->best) ? newest : self->best;
    return GB_OK;
}

static bool is_in_use(const shape_attempt *attempt, const gb_values *tuned, int place) {
    const gb_used_settings *used = &attempt->measurement.facts.used;
    return used->is_named[place] && used->values[place] == gb_int(tuned, tuned->items[place].name);
}

static gb_status vary_setting(shape_search *self, int place) {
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

static gb_status descend(shape_search *self) {
    const gb_planned_variant *planned = self->order.planned;
    for (const shape_attempt *before = NULL; before != self->best;) {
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
static bool combination_at(const shape_search *self, size_t place, gb_values *tuned) {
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
static gb_status try_the_rest(shape_search *self) {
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
static gb_status try_default(shape_search *self) {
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
static gb_status confirm(shape_search *self) {
    g_autoptr(GArray) old = GB_ARRAY_OF(double), new = GB_ARRAY_OF(double);
    gb_status status = GB_OK;
    bool is_sound = true;
    for (size_t slot = 0; slot < 2 * self->confirmations && is_sound; slot++) {
        gb_measurement fresh;
        gb_dismiss_workers();
        status = measure(self, &(gb_side_at(slot) ? self->best : self->usual)->tuned, &fresh);
        is_sound = !status && gb_is_ok(&fresh.record) && !fresh.record.is_disturbed;
        gb_append(gb_side_at(slot) ? new : old, &fresh.record.median);
        gb_free_details(&fresh.record);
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

/* The caller has filled in the first four fields. A stored shape is tried first. */
static gb_status search_shapes(shape_search *self, const gb_shapes *stored) {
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

/* ---- All the searches, and what they found ---- */

/* The cells that a stored shape and a search share. */
/* clang-format off */
#define SHAPE_CELLS(shape)                                                                         \
    {"case", "case", gb_text_cell((shape)->problem.name), .place = GB_ABOVE_ROWS},                 \
    GB_SHOWN("variant", gb_text_cell((shape)->variant_label)),                                     \
    {"variant", .cell = gb_text_cell((shape)->variant)},                                           \
    {"settings", .cell = gb_json_cell((shape)->settings)},                                         \
    {"device", "device", .cell = gb_text_cell((shape)->device->id)},                               \
    {"device_name", .cell = gb_text_cell((shape)->device->name)},                                  \
    {"tuned_settings", .cell = gb_json_cell((shape)->tuned_settings)},                             \
    {.heading = "tuned", .cell = tuned_cell(shape)},                                               \
    {"launch_shape", .cell = gb_json_cell((shape)->launch_shape)},                                 \
    {"default_ns", "default", .cell = gb_duration_cell((shape)->tuning.default_time)},             \
    {"tuned_ns", "takes", gb_duration_cell((shape)->tuning.tuned_time), .hides_if_empty = true},   \
    {"speedup", "speed-up", gb_real_cell(speedup_of((shape)->tuning), 3), .hides_if_empty = true}
/* clang-format on */

static gb_cell tuned_cell(const gb_measurement_record *shape) {
    return gb_is_ok(shape) && !shape->tuned_settings ? gb_text_cell("the default stays")
                                                     : gb_json_cell(shape->tuned_settings);
}

static double speedup_of(gb_tuning_record times) {
    bool has_times = times.default_time != GB_NONE && times.tuned_time != GB_NONE;
    return has_times ? (double)times.default_time / (double)times.tuned_time : NAN;
}

static void add_shape(gb_table *table, const gb_measurement_record *shape) {
    GB_ADD_ROW(table, SHAPE_CELLS(shape), GB_SHOWN("model", gb_text_cell(shape->device->name)),
               {"driver", "driver", gb_text_cell(shape->device->driver), .hides_if_empty = true},
               {"found", "found", .cell = gb_text_cell(shape->tuning.found)});
}

gb_status gb_describe_shapes(const char *database, const gb_selector *selector, gb_table *table) {
    *table = (gb_table){.name = "shapes"};
    /* For the headings, which a database without shapes gets too. */
    gb_device_info none = {.id = ""};
    add_shape(table, &(gb_measurement_record){.device = &none});
    gb_table_truncate(table, 0);
    g_autoptr(gb_store) store = NULL;
    g_autoptr(GArray) shapes = NULL;
    if (gb_store_open(database, GB_STORE_READ, &store) || gb_load_tuned_shapes(store, &shapes))
        return gb_failure();
    if (gb_select(selector, shapes))
        return gb_fail(GB_BAD_INPUT, "no such shape is stored: %s", gb_error_message());
    GB_EACH_IN (const gb_measurement_record, shape, shapes)
        add_shape(table, shape);
    if (!shapes->len)
        fputs("gpubench: no shape is stored; tune --suite searches for them\n", stderr);
    return GB_OK;
}

typedef struct {
    double budget;
    gb_table *table;
    size_t counts[GB_RESULTS]; /* of the defaults' results, and of every wrong one */
    gb_case_queue queue;
    gb_store *store;
    gb_shapes stored;
    int64_t deadline;
    size_t left; /* searches that have not started */
} tuner;

/* The orders, as yet without a case, for each of its tunable variants and their devices. */
static GArray *targets_of(const tuner *self, size_t case_place) {
    GArray *targets = GB_ARRAY_OF(gb_measurement_order);
    GB_EACH_IN (gb_planned_variant, planned,
                g_array_index(self->queue.cases, gb_planned_case, case_place).variants)
        GB_EACH_IN (gb_chosen_device, device, self->queue.devices)
            if (is_tunable(planned) && gb_runs_on(planned, device))
                gb_append(targets,
                          &(gb_measurement_order){.planned = planned, .device = &device->info});
    return targets;
}

static void announce(const shape_search *search) {
    const gb_measurement_record *best = &search->best->measurement.record;
    gb_progress_task("%s on %s, %s", best->variant, best->device->id, best->problem.name);
    gb_progress_outcome(best->result ? gb_result_name(best->result)
                        : !best->tuned_settings
                            ? "the default stays"
                            : gb_intern("%s takes %s, not %s", best->tuned_settings,
                                        gb_duration_text((double)search->best_time).text,
                                        gb_duration_text((double)search->default_time).text),
                        false);
}

static gb_tuning_record times_of(const shape_search *search) {
    const gb_measurement_record *best = &search->best->measurement.record;
    return (gb_tuning_record){.default_time = search->default_time,
                              .tuned_time = best->tuned_settings ? search->best_time : GB_NONE};
}

static int by_time(const void *a, const void *b) {
    const gb_measurement_record *x = &(*(shape_attempt *const *)a)->measurement.record,
                                *y = &(*(shape_attempt *const *)b)->measurement.record;
    return gb_is_ok(x) != gb_is_ok(y) ? gb_is_ok(y) - gb_is_ok(x)
                                      : (x->median > y->median) - (x->median < y->median);
}

/* As JSON, and as lines for a kernel's own lists, the fastest first. */
static char *list_candidates(const shape_search *search, GString *lines) {
    json_auto_t *list = json_array();
    const gb_measurement_order *order = &search->order;
    g_ptr_array_sort(search->attempts, by_time);
    GB_EACH (attempt, (shape_attempt **)search->attempts->pdata, search->attempts->len) {
        const gb_measurement_record *record = &(*attempt)->measurement.record;
        const char *tried = gb_settings_json(&(gb_planned_variant){
            .variant = order->planned->variant, .settings = (*attempt)->tuned});
        const char *label = gb_label_variant(record->variant, tried);
        json_array_append_new(list, json_pack("{so ss so?}", "settings", json_loads(tried, 0, NULL),
                                              "status", gb_result_name(record->result), "median_ns",
                                              gb_is_ok(record) ? json_real(record->median) : NULL));
        if (gb_described(order->ready->planned->algorithm))
            g_string_append_printf(lines, "%s%s: %s", lines->len ? "\n" : "", label,
                                   gb_is_ok(record) ? gb_duration_text(record->median).text
                                                    : gb_result_name(record->result));
    }
    return json_dumps(list, JSON_COMPACT);
}

static void add_search(tuner *self, const shape_search *search) {
    gb_measurement_record best = search->best->measurement.record;
    best.tuning = times_of(search);
    self->counts[best.result]++;
    self->counts[GB_RESULT_WRONG] += search->wrong;
    best.variant_label = gb_label_variant(best.variant, best.settings);
    const char *message = gb_join(search->remarks, "\n",
                                  search->is_cut_short ? "the budget cut the search short" : "");
    message =
        gb_join(message, "\n", search->is_disturbed ? "another run used the device meanwhile" : "");
    g_autoptr(GString) times = g_string_new(NULL);
    g_autofree char *candidates = list_candidates(search, times);
    const char *status = gb_result_name(search->wrong ? GB_RESULT_WRONG : best.result);
    GB_ADD_ROW(self->table, SHAPE_CELLS(&best), {"status", "status", .cell = gb_text_cell(status)},
               {"tried", "tried", .cell = gb_integer_cell(search->attempts->len)},
               {"passed_over", .cell = gb_integer_cell((int64_t)search->passed_over)},
               {"wrong", .cell = gb_integer_cell((int64_t)search->wrong)},
               {"cut_short", .cell = gb_boolean_cell(search->is_cut_short)},
               {"message", "message", gb_text_cell(message), .place = GB_BELOW_ROW},
               {"candidates", .cell = gb_json_cell(candidates)},
               GB_SHOWN("candidates", gb_text_cell(times->str), .place = GB_BELOW_ROW));
}

/* That the default won is stored too: it retires an earlier shape. That proves nothing if the
 * search had no time to try another, or was disturbed. */
static gb_status store_finding(tuner *self, const shape_search *search) {
    const gb_measurement_record *best = &search->best->measurement.record;
    if (best->result != GB_RESULT_OK || (search->is_cut_short && search->attempts->len == 1) ||
        (search->is_disturbed && !best->tuned_settings))
        return GB_OK;
    gb_digest program = gb_program_digest(&search->order);
    gb_tuning_record tuning = times_of(search);
    tuning.program_digest = program.hex;
    return gb_store_add_tuning(self->store, best, tuning);
}

static gb_status tune_target(tuner *self, const gb_ready_case *ready,
                             const gb_measurement_order *next) {
    int64_t now = gb_now();
    shape_search search = {.order = gb_case_queue_order(&self->queue, ready),
                           .confirmations = self->queue.request->processes,
                           .share_ends = now + (self->deadline - now) / (int64_t)self->left--,
                           .budget_ends = self->deadline};
    search.order.planned = next->planned;
    search.order.device = next->device;
    gb_status status =
        search_shapes(&search, &self->stored) ? gb_failure() : store_finding(self, &search);
    if (!status) {
        announce(&search);
        add_search(self, &search);
    }
    g_ptr_array_unref(search.attempts);
    return status;
}

static gb_status tune_case(tuner *self, size_t place, const GArray *targets) {
    g_autoptr(gb_ready_case) ready = gb_new(1, sizeof *ready);
    gb_status status = gb_case_queue_load(&self->queue, place, ready)
                           ? gb_failure()
                           : gb_case_queue_answer(&self->queue, ready);
    for (size_t i = 0; i < targets->len && !status && gb_now() < self->deadline; i++)
        status = tune_target(self, ready, &g_array_index(targets, gb_measurement_order, i));
    return status;
}

static gb_status tune_cases(tuner *self) {
    const gb_run_request *request = self->queue.request;
    for (size_t i = 0; i < self->queue.cases->len; i++) {
        g_autoptr(GArray) targets = targets_of(self, i);
        self->left += targets->len;
    }
    if (self->left == 0 && !request->shard.count)
        return gb_fail(GB_BAD_INPUT,
                       "no selected variant has a launch shape left to tune on %s; "
                       "\"gpubench list --parameters\" shows which have one",
                       request->devices);
    if (gb_store_open(request->database, GB_STORE_WRITE, &self->store) ||
        gb_load_shapes(request, self->store, &self->stored))
        return gb_failure();
    self->deadline = isinf(self->budget) ? INT64_MAX : gb_now() + (int64_t)(self->budget * 1e9);
    gb_status status = GB_OK;
    for (size_t i = 0; i < self->queue.cases->len && !status && gb_now() < self->deadline; i++) {
        g_autoptr(GArray) targets = targets_of(self, i);
        status = targets->len ? tune_case(self, i, targets) : GB_OK;
    }
    return status || self->left ? status : gb_case_queue_check_kernels(&self->queue);
}

gb_status gb_tune(const gb_run_request *request, double budget, gb_table *table, int *exit_status) {
    table->name = "shapes";
    tuner self = {.budget = budget, .table = table};
    gb_run_request searching = *request;
    searching.choice.tunes = true;
    gb_status status =
        gb_case_queue_open(&searching, &self.queue) ? gb_failure() : tune_cases(&self);
    if (!status && self.left)
        gb_progress_notice("gpubench: searches that the budget left no time for: %zu", self.left);
    /* A shard may have cases, and none of them with a shape. */
    self.counts[GB_RESULT_OK] += table->row_count + self.left == 0;
    *exit_status = gb_case_queue_close(&self.queue, self.counts, status);
    gb_shapes_free(&self.stored);
    gb_store_close(self.store);
    return status;
}
