#include "run/tune.h"

#include <math.h>

#include <jansson.h>

#include "base/host.h"
#include "base/text.h"
#include "kernel/algorithm.h"
#include "plan/settings.h"
#include "run/progress.h"
#include "run/queue.h"
#include "run/run.h"

/* A search has all of these, and a stored shape the first. */
enum { SHAPE_COLUMNS = 11 };

/* clang-format off */
#define COLUMNS_OF_A_SHAPE                                              \
    {.key = "case", .heading = "case", .place = GB_ABOVE_ROWS},         \
    {.heading = "variant"},                                             \
    {.key = "variant"},                                                 \
    {.key = "settings"},                                                \
    {.key = "device", .heading = "device"},                             \
    {.key = "device_name"},                                             \
    {.key = "tuned_settings", .heading = "tuned"},                      \
    {.key = "launch_shape"},                                            \
    {.key = "default_ns", .heading = "default"},                        \
    {.key = "tuned_ns", .heading = "takes", .hides_if_empty = true},    \
    {.key = "speedup", .heading = "speed-up", .hides_if_empty = true}
/* clang-format on */

static const gb_column stored_columns[] = {
    COLUMNS_OF_A_SHAPE,
    {.heading = "model"},
    {.key = "driver", .heading = "driver", .hides_if_empty = true},
    {.key = "found", .heading = "found"},
    {0},
};

static const gb_column search_columns[] = {
    COLUMNS_OF_A_SHAPE,
    {.key = "status", .heading = "status"},
    {.key = "tried", .heading = "tried"},
    {.key = "passed_over"},
    {.key = "wrong"},
    {.key = "cut_short"},
    {.key = "message", .heading = "message", .place = GB_BELOW_ROW, .hides_if_empty = true},
    {.key = "candidates"},
    {.heading = "candidates", .place = GB_BELOW_ROW, .hides_if_empty = true},
    {0},
};

/* The shape gives the first cells. */
static void add_shape(gb_table *table, const gb_measurement_record *shape, const gb_cell *rest) {
    g_autofree char *label = gb_label_variant(shape->variant, shape->settings);
    const gb_tuning_record *times = &shape->tuning;
    bool has_times = times->default_time != GB_NONE && times->tuned_time != GB_NONE;
    gb_cell cells[G_N_ELEMENTS(search_columns)] = {
        gb_text_cell(shape->problem.name),
        gb_text_cell(label),
        gb_text_cell(shape->variant),
        gb_json_cell(shape->settings),
        gb_text_cell(shape->device->id),
        gb_text_cell(shape->device->name),
        gb_json_cell(shape->tuned_settings),
        gb_json_cell(shape->launch_shape),
        gb_duration_cell(times->default_time),
        gb_duration_cell(times->tuned_time),
        gb_real_cell(has_times ? (double)times->default_time / (double)times->tuned_time : NAN, 3),
    };
    for (size_t i = SHAPE_COLUMNS; i < table->column_count; i++)
        cells[i] = rest[i - SHAPE_COLUMNS];
    gb_table_add_row(table, cells);
}

gb_status gb_describe_shapes(const char *database, const gb_selector *selector, gb_table *table) {
    *table = gb_table_new("shapes", stored_columns);
    g_autoptr(gb_store) store = NULL;
    g_autoptr(GArray) shapes = NULL;
    if (gb_store_open(database, GB_STORE_READ, &store) || gb_load_tuned_shapes(store, &shapes))
        return gb_failure();
    if (gb_select(selector, shapes))
        return gb_fail(GB_BAD_INPUT, "no such shape is stored: %s", gb_error_message());
    GB_EACH_IN (const gb_measurement_record, shape, shapes)
        add_shape(table, shape,
                  (gb_cell[]){gb_text_cell(shape->device->name),
                              gb_text_cell(shape->device->driver),
                              gb_text_cell(shape->tuning.found)});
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

typedef struct {
    const gb_planned_variant *planned;
    const gb_device_info *device;
} target;

static GArray *targets_of(const tuner *self, size_t case_place) {
    const GArray *variants = g_array_index(self->queue.cases, gb_planned_case, case_place).variants;
    const gb_planned_variant *planned = (const gb_planned_variant *)variants->data;
    const gb_chosen_device *devices = (const gb_chosen_device *)self->queue.devices->data;
    GArray *targets = GB_ARRAY_OF(target);
    for (size_t i = 0; i < variants->len; i++)
        for (size_t j = 0; j < self->queue.devices->len; j++)
            if (gb_is_tunable(&planned[i]) && gb_runs_on(&planned[i], &devices[j]))
                gb_append(targets, &(target){&planned[i], &devices[j].info});
    return targets;
}

static void announce(const gb_search *search) {
    const gb_measurement_record *best = &search->best->measurement.record;
    gb_progress_task("%s on %s, %s", best->variant, best->device->id, best->problem.name);
    g_autofree char *outcome =
        best->tuned_settings && !best->result
            ? g_strdup_printf("%s takes %s, not %s", best->tuned_settings,
                              gb_duration_text((double)search->best_time).text,
                              gb_duration_text((double)search->default_time).text)
            : g_strdup_printf("%s",
                              best->result ? gb_result_name(best->result) : "the default stays");
    gb_progress_outcome(outcome, false);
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
    qsort(search->attempts->data, search->attempts->len, sizeof(gb_attempt *), by_time);
    GB_EACH (attempt, (gb_attempt **)search->attempts->data, search->attempts->len) {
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
    char message[sizeof search->remarks + 128] = "";
    const char *lines[] = {search->remarks,
                           search->is_cut_short ? "the budget cut the search short" : "",
                           search->is_disturbed ? "another run used the device meanwhile" : ""};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        gb_append_text(message, sizeof message, "%s%s", *message && *lines[i] ? "\n" : "",
                       lines[i]);
    g_autoptr(GString) times = g_string_new(NULL);
    g_autofree char *candidates = list_candidates(search, times);
    add_shape(
        self->table, &best,
        (gb_cell[]){gb_text_cell(gb_result_name(search->wrong ? GB_RESULT_WRONG : best.result)),
                    gb_integer_cell((int64_t)search->attempts->len),
                    gb_integer_cell((int64_t)search->passed_over),
                    gb_integer_cell((int64_t)search->wrong), gb_boolean_cell(search->is_cut_short),
                    gb_text_cell(message), gb_json_cell(candidates), gb_text_cell(times->str)});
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

static gb_status tune_target(tuner *self, const gb_ready_case *ready, target next) {
    int64_t now = gb_now();
    gb_search search = {.order = gb_case_queue_order(&self->queue, ready),
                        .confirmations = self->queue.request->processes,
                        .share_ends = now + (self->deadline - now) / (int64_t)self->left--,
                        .budget_ends = self->deadline};
    search.order.planned = next.planned;
    search.order.device = next.device;
    gb_status status =
        gb_search_shapes(&search, &self->stored) ? gb_failure() : store_finding(self, &search);
    if (!status) {
        announce(&search);
        add_search(self, &search);
    }
    gb_search_free(&search);
    return status;
}

static gb_status tune_case(tuner *self, size_t place, const GArray *targets) {
    g_autofree gb_ready_case *ready = gb_new(1, sizeof *ready);
    gb_status status = gb_case_queue_load(&self->queue, place, ready)
                           ? gb_failure()
                           : gb_case_queue_answer(&self->queue, ready);
    for (size_t i = 0; i < targets->len && !status && gb_now() < self->deadline; i++)
        status = tune_target(self, ready, g_array_index(targets, target, i));
    gb_case_close(ready);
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
    *tuning = (gb_tuning){.table = gb_table_new("shapes", search_columns)};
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
