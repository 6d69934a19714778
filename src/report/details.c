#include "report/details.h"

#include <stdlib.h>

#include "base/text.h"
#include "report/stored.h"

/* Every table starts with the measurement that a row belongs to. */
enum { CASE, VARIANT, SETTINGS, DEVICE, PROMISE, MEASUREMENT_LABEL, OWNER_COLUMN_COUNT };

// clang-format off
#define OWNER_COLUMNS \
    [CASE] = {.key = "case", .heading = "case", .kind = GB_CELL_TEXT, .place = GB_ABOVE_ROWS}, \
    [VARIANT] = {.key = "variant", .kind = GB_CELL_TEXT}, \
    [SETTINGS] = {.key = "settings", .kind = GB_CELL_JSON}, \
    [DEVICE] = {.key = "device", .kind = GB_CELL_TEXT}, \
    [PROMISE] = {.key = "promise", .kind = GB_CELL_TEXT}, \
    [MEASUREMENT_LABEL] = {.heading = "measurement", .place = GB_ABOVE_ROWS}
// clang-format on

static const gb_column iterations[] = {
    OWNER_COLUMNS,
    {.key = "iteration", .heading = "iteration", .kind = GB_CELL_INTEGER},
    {.key = "median_ns", .heading = "median", .kind = GB_CELL_DURATION},
    {.key = "min_ns", .heading = "least", .kind = GB_CELL_DURATION},
    {.key = "max_ns", .heading = "most", .kind = GB_CELL_DURATION},
    {.key = "samples", .heading = "samples", .kind = GB_CELL_INTEGER},
    {0},
};

static const gb_column stages[] = {
    OWNER_COLUMNS,
    {.key = "stage", .heading = "stage", .kind = GB_CELL_TEXT},
    {.key = "median_ns", .heading = "median", .kind = GB_CELL_DURATION},
    {.key = "min_ns", .heading = "least", .kind = GB_CELL_DURATION},
    {.key = "max_ns", .heading = "most", .kind = GB_CELL_DURATION},
    {.key = "events", .heading = "events", .kind = GB_CELL_INTEGER},
    {.key = "samples", .heading = "samples", .kind = GB_CELL_INTEGER},
    {0},
};

static const gb_column diffs[] = {
    OWNER_COLUMNS,
    {.key = "process", .heading = "process", .kind = GB_CELL_INTEGER},
    {.key = "repetition", .heading = "repetition", .kind = GB_CELL_INTEGER},
    {.key = "iteration", .heading = "iteration", .kind = GB_CELL_INTEGER},
    {.key = "output", .heading = "output", .kind = GB_CELL_TEXT},
    {.key = "max_absolute", .heading = "absolute", .kind = GB_CELL_REAL, .digits = 3},
    {.key = "max_relative", .heading = "relative", .kind = GB_CELL_REAL, .digits = 3},
    {.key = "max_ulps", .heading = "ulps", .kind = GB_CELL_REAL, .digits = 3},
    {.key = "bound_share", .heading = "of bound", .kind = GB_CELL_REAL, .digits = 3},
    {.key = "mismatches", .heading = "mismatches", .kind = GB_CELL_INTEGER},
    {.key = "first_mismatch", .heading = "first", .kind = GB_CELL_INTEGER},
    {0},
};

static const gb_column metrics[] = {
    OWNER_COLUMNS,
    {.key = "name", .heading = "metric", .kind = GB_CELL_TEXT},
    {.key = "iteration", .heading = "iteration", .kind = GB_CELL_INTEGER},
    {.key = "value", .heading = "value", .kind = GB_CELL_REAL, .digits = 15},
    {0},
};

static const gb_column workers[] = {
    OWNER_COLUMNS,
    {.key = "process", .heading = "process", .kind = GB_CELL_INTEGER},
    {.key = "median_ns", .heading = "median", .kind = GB_CELL_DURATION},
    {.key = "stop_reason", .heading = "stopped by", .kind = GB_CELL_TEXT},
    {.key = "compile_ns", .heading = "compile", .kind = GB_CELL_DURATION},
    {.key = "setup_ns", .heading = "set-up", .kind = GB_CELL_DURATION},
    {.key = "upload_ns", .heading = "upload", .kind = GB_CELL_DURATION},
    {.key = "device_bytes", .heading = "device memory", .kind = GB_CELL_BYTES},
    {.key = "peak_resident_bytes", .heading = "peak resident", .kind = GB_CELL_BYTES},
    {0},
};

static const gb_column repetitions[] = {
    OWNER_COLUMNS,
    {.key = "process", .heading = "process", .kind = GB_CELL_INTEGER},
    {.key = "repetition", .heading = "repetition", .kind = GB_CELL_INTEGER},
    {.key = "span_ns", .heading = "span", .kind = GB_CELL_DURATION},
    {.key = "host_span_ns", .heading = "host span", .kind = GB_CELL_DURATION},
    {.key = "believed", .heading = "believed", .kind = GB_CELL_BOOLEAN},
    {.key = "throttled", .heading = "throttled", .kind = GB_CELL_BOOLEAN},
    {.key = "clock_mhz", .heading = "MHz", .kind = GB_CELL_INTEGER},
    {.key = "memory_clock_mhz", .heading = "memory MHz", .kind = GB_CELL_INTEGER},
    {.key = "celsius", .heading = "°C", .kind = GB_CELL_INTEGER},
    {0},
};

static const gb_column datapoints[] = {
    OWNER_COLUMNS,
    {.key = "process", .heading = "process", .kind = GB_CELL_INTEGER},
    {.key = "repetition", .heading = "repetition", .kind = GB_CELL_INTEGER},
    {.key = "iteration", .heading = "iteration", .kind = GB_CELL_INTEGER},
    {.key = "stage", .heading = "stage", .kind = GB_CELL_TEXT},
    {.key = "queue", .heading = "queue", .kind = GB_CELL_INTEGER},
    {.key = "chunk", .heading = "chunk", .kind = GB_CELL_INTEGER},
    {.key = "start_ns", .heading = "start (ns)", .kind = GB_CELL_INTEGER},
    {.key = "duration_ns", .heading = "duration (ns)", .kind = GB_CELL_INTEGER},
    {.key = "believed", .heading = "believed", .kind = GB_CELL_BOOLEAN},
    {0},
};

static const struct {
    const char *name;
    const gb_column *columns;
    gb_query query;
} details[GB_DETAIL_COUNT] = {
    [GB_DETAIL_ITERATIONS] = {"iterations", iterations, GB_QUERY_ITERATIONS},
    [GB_DETAIL_STAGES] = {"stages", stages, GB_QUERY_STAGES},
    [GB_DETAIL_DIFFS] = {"diffs", diffs, GB_QUERY_DIFFS},
    [GB_DETAIL_METRICS] = {"metrics", metrics, GB_QUERY_METRICS},
    [GB_DETAIL_WORKERS] = {"workers", workers, GB_QUERY_PROCESSES},
    [GB_DETAIL_REPETITIONS] = {"repetitions", repetitions, GB_QUERY_REPETITIONS},
    [GB_DETAIL_DATAPOINTS] = {"datapoints", datapoints, GB_QUERY_DATAPOINTS},
};

typedef struct {
    gb_table *table;
    gb_query query;
    FILE *csv; /* if given, the rows go there and do not stay in the table */
} detail_request;

static gb_status add_rows(gb_store *store, gb_rows *result, void *context) {
    const detail_request *request = context;
    gb_table *table = request->table;
    gb_cell *cells = gb_new(table->column_count, sizeof *cells);
    for (size_t i = 0; i < OWNER_COLUMN_COUNT; i++)
        cells[i] = gb_stored_cell(result, &table->columns[i]);
    char *variant = gb_variant_label(result), *device = gb_device_label(result);
    char *label = gb_format("%s on %s%s", variant, device, gb_unchecked_mark(cells[PROMISE].text));
    cells[MEASUREMENT_LABEL] = gb_text_cell(label);

    gb_rows *rows = gb_store_query(store, request->query, gb_row_integer(result, "measurement_id"));
    while (gb_rows_next(rows)) {
        for (size_t i = OWNER_COLUMN_COUNT; i < table->column_count; i++)
            cells[i] = gb_stored_cell(rows, &table->columns[i]);
        gb_table_add_row(table, cells);
    }
    if (request->csv) {
        gb_table_print_csv(table, false, request->csv);
        gb_table_free(table);
    }
    free(label);
    free(device);
    free(variant);
    free(cells);
    return gb_rows_close(rows);
}

gb_status gb_detail_table(const gb_selection *selection, gb_detail detail, gb_table *table) {
    *table = gb_table_new(details[detail].name, details[detail].columns);
    detail_request request = {.table = table, .query = details[detail].query};
    return gb_visit_results(selection, add_rows, &request);
}

gb_status gb_print_detail_csv(const gb_selection *selection, gb_detail detail, FILE *out) {
    gb_table table = gb_table_new(details[detail].name, details[detail].columns);
    gb_table_print_csv(&table, true, out);
    detail_request request = {.table = &table, .query = details[detail].query, .csv = out};
    return gb_visit_results(selection, add_rows, &request);
}
