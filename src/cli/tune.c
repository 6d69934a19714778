#include "run/tune.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "cli/run_options.h"
#include "report/stored.h"

enum { CONFIRMATIONS = 5 };

static const char *budget;
static int lists;

static const struct poptOption options[] = {
    {"budget", 0, POPT_ARG_STRING, &budget, 0, "for all the searches (default: no limit)",
     "SECONDS"},
    {"list", 0, POPT_ARG_NONE, &lists, 0, "list the stored shapes, and search nothing", NULL},
    GB_INCLUDE_OPTIONS(gb_suite_options,
                       "What to tune; --case, --variant and --device filter --list too:"),
    GB_INCLUDE_OPTIONS(gb_measuring_options, NULL),
    POPT_TABLEEND,
};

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
    {0},
};

/* The first cells are filled from a row like those of GB_FETCH_TUNED_SHAPES. */
static void add_shape(gb_table *table, const json_t *row, const gb_cell *rest) {
    char *label = gb_measured_label(row);
    gb_cell cells[sizeof search_columns / sizeof *search_columns] = {
        gb_text_cell(gb_fetched_text(row, "name")),
        gb_text_cell(label),
        gb_text_cell(gb_fetched_text(row, "variant")),
        gb_json_cell(gb_fetched_text(row, "settings")),
        gb_text_cell(gb_fetched_text(row, "device")),
        gb_text_cell(gb_fetched_text(row, "device_name")),
        gb_json_cell(gb_fetched_text(row, "tuned_settings")),
        gb_json_cell(gb_fetched_text(row, "launch_shape")),
        gb_duration_cell(gb_fetched_integer(row, "default_ns")),
        gb_duration_cell(gb_fetched_integer(row, "tuned_ns")),
        gb_real_cell(gb_fetched_real(row, "default_ns") / gb_fetched_real(row, "tuned_ns"), 3),
    };
    for (size_t i = SHAPE_COLUMNS; i < table->column_count; i++)
        cells[i] = rest[i - SHAPE_COLUMNS];
    gb_table_add_row(table, cells);
    free(label);
}

static gb_status list(const gb_invocation *invocation) {
    gb_store *store = NULL;
    json_t *rows = NULL;
    gb_status status = gb_store_open(invocation->database, GB_STORE_READ, &store)
                           ? gb_failure()
                           : gb_store_fetch(store, GB_FETCH_TUNED_SHAPES, GB_NONE, &rows);
    gb_store_close(store);
    gb_filters filters = gb_typed_filters();
    if (!status && gb_check_filters(&filters, rows))
        status = gb_fail(GB_BAD_INPUT, "no such shape is stored: %s", gb_error_message());
    gb_filter_measured(&filters, rows);
    gb_table table = gb_table_new("shapes", stored_columns);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        add_shape(&table, row,
                  (gb_cell[]){gb_text_cell(gb_fetched_text(row, "device_name")),
                              gb_text_cell(gb_fetched_text(row, "driver")),
                              gb_text_cell(gb_fetched_text(row, "found"))});
    }
    if (!status)
        gb_table_print(&table, invocation->format, stdout);
    if (!status && !table.row_count)
        fputs("gpubench: no shape is stored; tune --suite searches for them\n", stderr);
    gb_table_free(&table);
    json_decref(rows);
    return status;
}

typedef struct {
    gb_table table;
    gb_run defaults; /* counts their results, and every wrong one */
} findings;

static void add_search(void *context, const gb_search *search) {
    findings *found = context;
    const gb_measurement_record *best = &search->best->measurement.record;
    found->defaults.counts[best->result]++;
    found->defaults.counts[GB_RESULT_WRONG] += search->wrong;
    json_t *row =
        json_pack("{ss ss ss ss ss* ss*}", "variant", best->variant, "settings", best->settings,
                  "device", best->device->id, "device_name", best->device->name, "tuned_settings",
                  best->tuned_settings, "launch_shape", best->launch_shape);
    json_object_set_new(row, "name", json_string_nocheck(best->problem.name));
    if (best->result == GB_RESULT_OK)
        json_object_set_new(row, "default_ns", json_integer(search->default_time));
    if (best->tuned_settings)
        json_object_set_new(row, "tuned_ns", json_integer(search->best_time));
    char message[sizeof search->remarks + 128] = "";
    const char *lines[] = {search->remarks,
                           search->is_cut_short ? "the budget cut the search short" : "",
                           search->is_disturbed ? "another run used the device meanwhile" : ""};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        gb_append_text(message, sizeof message, "%s%s", *message && *lines[i] ? "\n" : "",
                       lines[i]);
    add_shape(
        &found->table, row,
        (gb_cell[]){gb_text_cell(gb_result_name(search->wrong ? GB_RESULT_WRONG : best->result)),
                    gb_integer_cell((int64_t)search->attempts.count),
                    gb_integer_cell((int64_t)search->passed_over),
                    gb_integer_cell((int64_t)search->wrong), gb_boolean_cell(search->is_cut_short),
                    gb_text_cell(message)});
    json_decref(row);
}

static gb_status search(gb_invocation *invocation) {
    if (!gb_typed.choice.suites)
        return gb_fail(GB_BAD_INPUT, "tune needs --suite; `gpubench list` shows the shipped ones");
    gb_run_request request = gb_default_request(invocation);
    request.devices = request.devices ? request.devices : "all";
    request.processes = CONFIRMATIONS;
    double seconds = INFINITY;
    if (gb_read_seconds("budget", budget, &seconds) ||
        gb_read_count("processes", gb_typed.processes, 2, 1000, &request.processes) ||
        gb_apply_options(&gb_typed, &request, NULL))
        return gb_failure();
    findings found = {.table = gb_table_new("shapes", search_columns)};
    size_t left_out = 0;
    gb_status status = gb_tune(&request, (gb_tune_request){seconds, add_search, &found}, &left_out);
    found.defaults.is_empty_shard = found.table.row_count + left_out == 0;
    invocation->exit_status = gb_exit_status_of(&found.defaults, status);
    if (!status)
        gb_table_print(&found.table, invocation->format, stdout);
    if (!status && left_out)
        fprintf(stderr, "gpubench: searches that the budget left no time for: %zu\n", left_out);
    gb_table_free(&found.table);
    return status;
}

static gb_status tune(gb_invocation *invocation) {
    if (lists && (budget || gb_has_typed_other_than("case, variant, device")))
        return gb_fail(GB_BAD_INPUT, "--list takes only --case, --variant and --device");
    if (gb_typed.check_only || gb_typed.label || gb_typed.dump_folder || gb_typed.repro_folder ||
        gb_typed.untuned || gb_typed.shapes_database)
        return gb_fail(GB_BAD_INPUT,
                       "tune times shapes and stores no run, so it takes none of "
                       "--check-only, --label, --dump, --repro, --untuned and --shapes");
    return lists ? list(invocation) : search(invocation);
}

const gb_command gb_tune_command = {
    .name = "tune",
    .summary = "find each variant's fastest launch shape, and store it for later runs",
    .options = options,
    .prints_results = true,
    .run = tune,
};
