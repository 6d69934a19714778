#include "report/results.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "format/escape.h"
#include "format/numbers.h"
#include "report/stored.h"

/* The columns that people see come first. Those without a kind are worked out here. */
enum {
    ALGORITHM,
    CASE,
    VARIANT,
    DEVICE,
    STATUS,
    PROMISE,
    MEDIAN,
    INTERVAL,
    ITERATION,
    OBJECTIVE_TIME,
    MEMORY,
    RATE,
    FLOP_RATE,
    CEILING,
    SHORT_DIGEST,
    METRICS,
    FLAGS,
    MESSAGE,
    ABOVE_CEILING,
    OBJECTIVE_NS,
    OBJECTIVE_ITERATION,
    MEASUREMENT_ID,
};

static const gb_column columns[] = {
    [ALGORITHM] = {.key = "algorithm", .kind = GB_CELL_TEXT},
    [CASE] = {.key = "case", .heading = "case", .kind = GB_CELL_TEXT, .place = GB_ABOVE_ROWS},
    [VARIANT] = {.heading = "variant"},
    [DEVICE] = {.heading = "device"},
    [STATUS] = {.key = "status", .heading = "status", .kind = GB_CELL_TEXT},
    [PROMISE] = {.key = "promise", .heading = "promise", .kind = GB_CELL_TEXT},
    [MEDIAN] = {.key = "median_ns",
                .heading = "median",
                .kind = GB_CELL_DURATION,
                .hides_if_empty = true},
    [INTERVAL] = {.heading = "95%", .hides_if_empty = true},
    [ITERATION] = {.key = "iteration_ns",
                   .heading = "per iter",
                   .kind = GB_CELL_DURATION,
                   .hides_if_empty = true},
    [OBJECTIVE_TIME] = {.heading = "to 1%", .hides_if_empty = true},
    [MEMORY] = {.key = "device_bytes",
                .heading = "memory",
                .kind = GB_CELL_BYTES,
                .hides_if_empty = true},
    [RATE] = {.key = "gb_per_s",
              .heading = "GB/s",
              .kind = GB_CELL_REAL,
              .digits = 3,
              .hides_if_empty = true},
    [FLOP_RATE] = {.key = "gflop_per_s",
                   .heading = "GFLOP/s",
                   .kind = GB_CELL_REAL,
                   .digits = 3,
                   .hides_if_empty = true},
    [CEILING] = {.heading = "of ceiling", .hides_if_empty = true},
    [SHORT_DIGEST] = {.heading = "digest"},
    [METRICS] = {.key = "metrics", .heading = "metrics", .hides_if_empty = true},
    [FLAGS] = {.heading = "flags", .place = GB_BELOW_ROW, .hides_if_empty = true},
    [MESSAGE] = {.key = "message",
                 .heading = "message",
                 .kind = GB_CELL_TEXT,
                 .place = GB_BELOW_ROW,
                 .hides_if_empty = true},
    [ABOVE_CEILING] = {.key = "above_ceiling"},
    [OBJECTIVE_NS] = {.key = "objective_ns"},
    [OBJECTIVE_ITERATION] = {.key = "objective_iteration"},
    [MEASUREMENT_ID] = {.key = "measurement_id", .kind = GB_CELL_INTEGER},
    {.key = "objective", .kind = GB_CELL_TEXT},
    {.key = "ceiling_share", .kind = GB_CELL_REAL},
    {.key = "bound_by", .kind = GB_CELL_TEXT},
    {.key = "variant", .kind = GB_CELL_TEXT},
    {.key = "settings", .kind = GB_CELL_JSON},
    {.key = "tuned_settings", .kind = GB_CELL_JSON},
    {.key = "launch_shape", .kind = GB_CELL_JSON},
    {.key = "disturbed", .kind = GB_CELL_INTEGER},
    {.key = "device", .kind = GB_CELL_TEXT},
    {.key = "device_name", .kind = GB_CELL_TEXT},
    {.key = "digest", .kind = GB_CELL_TEXT},
    {.key = "iterations", .kind = GB_CELL_INTEGER},
    {.key = "median_low_ns", .kind = GB_CELL_DURATION},
    {.key = "median_high_ns", .kind = GB_CELL_DURATION},
    {.key = "processes", .kind = GB_CELL_INTEGER},
    {.key = "repetitions", .kind = GB_CELL_INTEGER},
    {.key = "unbelieved", .kind = GB_CELL_INTEGER},
    {.key = "throttled", .kind = GB_CELL_INTEGER},
    {.key = "stop_reason", .kind = GB_CELL_TEXT},
    {.key = "least_bytes", .kind = GB_CELL_REAL},
    {.key = "operations", .kind = GB_CELL_REAL},
    {.key = "transfer_bytes", .kind = GB_CELL_REAL},
    {.key = "peak_resident_bytes", .kind = GB_CELL_BYTES},
    {.key = "parameters", .kind = GB_CELL_JSON},
    {.key = "seed", .kind = GB_CELL_INTEGER},
    {.key = "input_digest", .kind = GB_CELL_TEXT},
    {.key = "input_path", .kind = GB_CELL_TEXT},
    {.key = "input_note", .kind = GB_CELL_TEXT},
    {.key = "kernel_digest", .kind = GB_CELL_TEXT},
    {.key = "kernel_options", .kind = GB_CELL_TEXT},
    {.key = "dump", .kind = GB_CELL_TEXT},
    {0},
};

enum { COLUMN_COUNT = sizeof columns / sizeof *columns - 1, SHORT_DIGEST_SIZE = 8 + 1 };

/* Built here because SQLite's own JSON keeps only 15 digits. */
static char *read_metrics(gb_rows *rows, int64_t measurement_id) {
    json_t *metrics = json_object();
    gb_rows_restart(rows, measurement_id);
    while (gb_rows_next(rows)) {
        char *name = gb_valid_utf8(gb_row_text(rows, "name"));
        gb_cell value = gb_real_cell(gb_row_real(rows, "value"), 0);
        json_object_set_new(metrics, name, gb_cell_json(&value));
        free(name);
    }
    char *json = json_dumps(metrics, JSON_COMPACT);
    json_decref(metrics);
    return json;
}

static void read_objective(gb_rows *rows, gb_cell *cells) {
    gb_rows_restart(rows, cells[MEASUREMENT_ID].integer);
    while (gb_rows_next(rows)) {
        cells[OBJECTIVE_TIME] = cells[OBJECTIVE_NS] =
            gb_duration_cell(gb_row_integer(rows, "median_ns"));
        if (!gb_row_is_null(rows, "iteration"))
            cells[OBJECTIVE_ITERATION] = gb_integer_cell(gb_row_integer(rows, "iteration"));
        else if (!gb_row_is_null(rows, "best"))
            cells[OBJECTIVE_TIME] = gb_text_cell("never");
    }
}

static gb_short_text ceiling_text(gb_rows *result) {
    double percent = 100 * gb_row_real(result, "ceiling_share");
    gb_short_text text = {""};
    if (!isnan(percent))
        snprintf(text.text, sizeof text.text, "%.*f%% %s", percent < 9.95, percent,
                 gb_row_text(result, "bound_by"));
    return text;
}

static bool is_above_ceiling(gb_rows *result) {
    return gb_row_real(result, "ceiling_share") > 1;
}

static void describe_flags(gb_rows *result, char *text, size_t size) {
    int64_t unbelieved = gb_row_integer(result, "unbelieved");
    int64_t throttled = gb_row_integer(result, "throttled");
    int64_t all = gb_row_integer(result, "repetitions") + unbelieved;
    if (unbelieved)
        gb_append_text(text, size, "%" PRId64 " of %" PRId64 " repetitions not believed",
                       unbelieved, all);
    if (throttled)
        gb_append_text(text, size, "%s%" PRId64 " of %" PRId64 " repetitions throttled",
                       unbelieved ? "; " : "", throttled, all);
    if (is_above_ceiling(result))
        gb_append_text(text, size, "%sabove the measured ceiling%s", *text ? "; " : "",
                       strcmp(gb_row_text(result, "bound_by"), "f32") == 0
                           ? " of plain fma, as tensor cores can be"
                           : "");
    if (gb_row_integer(result, "disturbed"))
        gb_append_text(text, size, "%sdisturbed by another run", *text ? "; " : "");
    gb_cell tuned = gb_json_cell(gb_row_text(result, "tuned_settings"));
    char *shape = gb_cell_readable(&tuned);
    if (*shape)
        gb_append_text(text, size, "%stuned: %s", *text ? "; " : "", shape);
    free(shape);
}

typedef struct {
    gb_table *table;
    gb_rows *metrics, *objective;
} filling;

static gb_status add_result(gb_store *store, gb_rows *result, void *context) {
    (void)store;
    const filling *fill = context;
    gb_cell cells[COLUMN_COUNT];
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        cells[i] = gb_stored_cell(result, &columns[i]);
    char *variant = gb_variant_label(result), *device = gb_device_label(result);
    char *metrics = read_metrics(fill->metrics, cells[MEASUREMENT_ID].integer);
    if (gb_row_integer(result, "is_unconverged"))
        cells[OBJECTIVE_TIME] = gb_text_cell("not converged");
    else
        read_objective(fill->objective, cells);
    gb_short_text interval = gb_interval_text(gb_stored_time(result));
    gb_short_text ceiling = ceiling_text(result);
    char digest[SHORT_DIGEST_SIZE] = "", flags[320] = "";
    if (!gb_row_is_null(result, "digest"))
        gb_copy_text(digest, sizeof digest, gb_row_text(result, "digest"));
    if (strcmp(cells[STATUS].text, gb_result_name(GB_RESULT_OK)) == 0)
        describe_flags(result, flags, sizeof flags);
    cells[VARIANT] = gb_text_cell(variant);
    cells[DEVICE] = gb_text_cell(device);
    cells[INTERVAL] = gb_text_cell(interval.text);
    cells[CEILING] = gb_text_cell(ceiling.text);
    cells[ABOVE_CEILING] =
        *ceiling.text ? gb_boolean_cell(is_above_ceiling(result)) : gb_null_cell();
    cells[SHORT_DIGEST] = gb_text_cell(digest);
    cells[METRICS] = gb_json_cell(metrics);
    cells[FLAGS] = gb_text_cell(flags);
    gb_table_add_row(fill->table, cells);
    free(metrics);
    free(device);
    free(variant);
    return GB_OK;
}

gb_status gb_results_table(const gb_selection *selection, gb_table *table) {
    *table = gb_table_new("results", columns);
    filling fill = {table, gb_store_query(selection->store, GB_QUERY_FINAL_METRICS, GB_NONE),
                    gb_store_query(selection->store, GB_QUERY_OBJECTIVE, GB_NONE)};
    bool failed = gb_visit_results(selection, add_result, &fill);
    failed |= gb_rows_close(fill.metrics) != GB_OK;
    failed |= gb_rows_close(fill.objective) != GB_OK;
    return failed ? gb_failure() : GB_OK;
}

double gb_objective_time(const gb_table *results, int64_t measurement_id) {
    for (size_t row = 0; row < results->row_count; row++)
        if (gb_table_cell(results, row, MEASUREMENT_ID)->integer == measurement_id)
            return gb_table_cell(results, row, OBJECTIVE_NS)->real;
    return 0;
}

gb_status gb_print_results(gb_store *store, int64_t run_id, gb_table_format format, FILE *out) {
    gb_table table;
    gb_status status = gb_results_table(&(gb_selection){.store = store, .run_id = run_id}, &table);
    if (!status && format == GB_FORMAT_JSON)
        gb_print_json(
            json_pack("{sIso}", "run", (json_int_t)run_id, table.name, gb_table_json(&table)), out);
    else if (!status)
        gb_table_print(&table, format, out);
    gb_table_free(&table);
    return status;
}
