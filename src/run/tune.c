#include "run/tune.h"

#include <math.h>

#include "base/host.h"
#include "kernel/algorithm.h"
#include "plan/plan.h"
#include "run/progress.h"
#include "run/queue.h"
#include "run/run.h"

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
    *table = gb_table_new("shapes", NULL);
    /* For the headings, which a database without shapes gets too. */
    gb_device_info none = {.id = ""};
    add_shape(table, &(gb_measurement_record){.device = &none});
    gb_table_drop_last_row(table);
    g_autoptr(gb_store) store = NULL;
    g_autoptr(GArray) shapes = NULL;
    if (gb_store_open(database, GB_STORE_READ, &store) || gb_load_tuned_shapes(store, &shapes))
        return gb_failure();
    if (gb_select(selector, shapes))
        return gb_fail(GB_BAD_INPUT, "no such shape is stored: %s", gb_error_message());
    GB_EACH_IN (const gb_measurement_record, shape, shapes)
        add_shape(table, shape);
    return GB_OK;
}

typedef struct {
    double budget;
    gb_table *table;
    gb_run defaults; /* counts their results, and every wrong one */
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
            if (gb_is_tunable(planned) && gb_runs_on(planned, device))
                gb_append(targets,
                          &(gb_measurement_order){.planned = planned, .device = &device->info});
    return targets;
}

static void announce(const gb_search *search) {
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

static gb_tuning_record times_of(const gb_search *search) {
    const gb_measurement_record *best = &search->best->measurement.record;
    return (gb_tuning_record){.default_time = search->default_time,
                              .tuned_time = best->tuned_settings ? search->best_time : GB_NONE};
}

static int by_time(const void *a, const void *b) {
    const gb_measurement_record *x = &(*(gb_attempt *const *)a)->measurement.record,
                                *y = &(*(gb_attempt *const *)b)->measurement.record;
    return gb_is_ok(x) != gb_is_ok(y) ? gb_is_ok(y) - gb_is_ok(x)
                                      : (x->median > y->median) - (x->median < y->median);
}

/* As JSON, and as lines for a kernel's own lists, the fastest first. */
static char *list_candidates(const gb_search *search, GString *lines) {
    json_auto_t *list = json_array();
    const gb_measurement_order *order = &search->order;
    g_ptr_array_sort(search->attempts, by_time);
    GB_EACH (attempt, (gb_attempt **)search->attempts->pdata, search->attempts->len) {
        const gb_measurement_record *record = &(*attempt)->measurement.record;
        g_autofree char *tried = gb_settings_json(&(gb_planned_variant){
            .variant = order->planned->variant, .settings = (*attempt)->tuned});
        g_autofree char *label = gb_label_variant(record->variant, tried);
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

static void add_search(tuner *self, const gb_search *search) {
    gb_measurement_record best = search->best->measurement.record;
    best.tuning = times_of(search);
    self->defaults.counts[best.result]++;
    self->defaults.counts[GB_RESULT_WRONG] += search->wrong;
    best.variant_label = gb_intern_owned(gb_label_variant(best.variant, best.settings));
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
static gb_status store_finding(tuner *self, const gb_search *search) {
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
    gb_search search = {.order = gb_case_queue_order(&self->queue, ready),
                        .confirmations = self->queue.request->processes,
                        .share_ends = now + (self->deadline - now) / (int64_t)self->left--,
                        .budget_ends = self->deadline};
    search.order.planned = next->planned;
    search.order.device = next->device;
    gb_status status =
        gb_search_shapes(&search, &self->stored) ? gb_failure() : store_finding(self, &search);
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

gb_status gb_tune(const gb_run_request *request, double budget, gb_tuning *tuning) {
    *tuning = (gb_tuning){.table = gb_table_new("shapes", NULL)};
    tuner self = {.budget = budget, .table = &tuning->table};
    gb_run_request searching = *request;
    searching.choice.tunes = true;
    gb_status status =
        gb_case_queue_open(&searching, &self.queue) ? gb_failure() : tune_cases(&self);
    self.defaults.is_empty_shard = tuning->table.row_count + self.left == 0;
    tuning->left_out = self.left;
    tuning->exit_status = gb_exit_status_of(&self.defaults, status);
    gb_shapes_free(&self.stored);
    gb_store_close(self.store);
    gb_case_queue_free(&self.queue);
    return status;
}
