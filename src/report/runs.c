#include "report/runs.h"

#include "report/results.h"
#include "report/stored.h"

static const gb_column list_columns[] = {
    {.key = "run", .heading = "run", .kind = GB_CELL_INTEGER},
    {.key = "label", .heading = "label", .kind = GB_CELL_TEXT, .hides_if_empty = true},
    {.key = "started", .heading = "started", .kind = GB_CELL_TEXT},
    {.key = "ended", .kind = GB_CELL_TEXT},
    {.key = "duration_ns", .heading = "took", .kind = GB_CELL_DURATION},
    {.key = "state", .heading = "state", .kind = GB_CELL_TEXT},
    {.key = "exit_status", .heading = "exit", .kind = GB_CELL_INTEGER},
    {.key = "results", .kind = GB_CELL_INTEGER},
    {.key = "ok", .heading = "ok", .kind = GB_CELL_INTEGER},
    {.key = "failed", .heading = "failed", .kind = GB_CELL_INTEGER},
    {.key = "unsupported", .heading = "unsupported", .kind = GB_CELL_INTEGER},
    {.key = "command", .heading = "command", .kind = GB_CELL_TEXT},
    {.key = "host", .kind = GB_CELL_TEXT},
    {.key = "working_commit", .kind = GB_CELL_TEXT},
    {.key = "uuid", .kind = GB_CELL_TEXT},
    {0},
};

static const gb_column environment_columns[] = {
    {.key = "run", .heading = "run", .kind = GB_CELL_INTEGER},
    {.key = "label", .heading = "label", .kind = GB_CELL_TEXT},
    {.key = "uuid", .kind = GB_CELL_TEXT},
    {.key = "command", .heading = "command", .kind = GB_CELL_TEXT},
    {.key = "started", .heading = "started", .kind = GB_CELL_TEXT},
    {.key = "ended", .kind = GB_CELL_TEXT},
    {.key = "duration_ns", .heading = "took", .kind = GB_CELL_DURATION},
    {.key = "state", .heading = "state", .kind = GB_CELL_TEXT},
    {.key = "exit_status", .heading = "exit status", .kind = GB_CELL_INTEGER},
    {.key = "working_directory", .heading = "directory", .kind = GB_CELL_TEXT},
    {.key = "working_commit", .heading = "its commit", .kind = GB_CELL_TEXT},
    {.key = "version", .heading = "gpubench", .kind = GB_CELL_TEXT},
    {.key = "build_commit", .heading = "built from", .kind = GB_CELL_TEXT},
    {.key = "compiler", .heading = "compiler", .kind = GB_CELL_TEXT},
    {.key = "compiler_flags", .heading = "flags", .kind = GB_CELL_TEXT},
    {.key = "host", .heading = "host", .kind = GB_CELL_TEXT},
    {.key = "system", .heading = "system", .kind = GB_CELL_TEXT},
    {.key = "processor", .heading = "processor", .kind = GB_CELL_TEXT},
    {.key = "affinity", .heading = "affinity", .kind = GB_CELL_TEXT},
    {.key = "threads", .heading = "threads", .kind = GB_CELL_INTEGER},
    {.key = "processes", .heading = "processes", .kind = GB_CELL_INTEGER},
    {.key = "variables", .heading = "variables", .kind = GB_CELL_JSON},
    {.key = "size", .heading = "size", .kind = GB_CELL_TEXT},
    {.key = "flushes_cache", .heading = "flushes cache", .kind = GB_CELL_BOOLEAN},
    {.key = "check_only", .heading = "check only", .kind = GB_CELL_BOOLEAN},
    {0},
};

static const gb_column device_columns[] = {
    {.key = "device", .heading = "device", .kind = GB_CELL_TEXT},
    {.key = "backend", .kind = GB_CELL_TEXT},
    {.key = "name", .heading = "name", .kind = GB_CELL_TEXT},
    {.key = "vendor", .kind = GB_CELL_TEXT},
    {.key = "platform", .heading = "platform", .kind = GB_CELL_TEXT, .hides_if_empty = true},
    {.key = "compute_units", .heading = "units", .kind = GB_CELL_INTEGER},
    {.key = "memory_bytes", .heading = "memory", .kind = GB_CELL_BYTES},
    {.key = "driver", .heading = "driver", .kind = GB_CELL_TEXT, .hides_if_empty = true},
    {.key = "compiler", .heading = "compiler", .kind = GB_CELL_TEXT, .hides_if_empty = true},
    {.key = "uuid", .kind = GB_CELL_TEXT},
    {.key = "stack_digest", .kind = GB_CELL_TEXT},
    {.key = "is_cpu", .kind = GB_CELL_BOOLEAN},
    {.key = "isa", .kind = GB_CELL_TEXT},
    {.key = "has_f64", .kind = GB_CELL_BOOLEAN},
    {.key = "has_atomics64", .kind = GB_CELL_BOOLEAN},
    {.key = "keeps_subnormals", .kind = GB_CELL_BOOLEAN},
    {.key = "max_group_size", .kind = GB_CELL_INTEGER},
    {.key = "max_allocation_bytes", .kind = GB_CELL_BYTES},
    {.key = "local_memory_bytes", .kind = GB_CELL_BYTES},
    {.key = "cache_bytes", .kind = GB_CELL_BYTES},
    {0},
};

gb_status gb_print_runs(gb_store *store, gb_table_format format, FILE *out) {
    gb_table table = gb_table_new("runs", list_columns);
    gb_status status = gb_add_stored_rows(&table, store, GB_QUERY_RUNS, GB_NONE);
    if (!status)
        gb_table_print(&table, format, out);
    gb_table_free(&table);
    return status;
}

gb_status gb_devices_table(const gb_selection *selection, gb_table *table) {
    *table = gb_table_new("devices", device_columns);
    return gb_add_stored_rows(table, selection->store, GB_QUERY_DEVICES, selection->run_id);
}

enum { ENVIRONMENT, DEVICES, RESULTS, FIRST_DETAIL, MOST_TABLES = FIRST_DETAIL + GB_DETAIL_COUNT };

typedef struct {
    gb_table tables[MOST_TABLES];
    size_t count;
} run_report;

static gb_status read_report(const gb_selection *selection, const bool *wanted,
                             run_report *report) {
    gb_table *tables = report->tables;
    tables[ENVIRONMENT] = gb_table_new("environment", environment_columns);
    report->count = FIRST_DETAIL;
    gb_store *store = selection->store;
    if (gb_add_stored_rows(&tables[ENVIRONMENT], store, GB_QUERY_RUN, selection->run_id) ||
        gb_devices_table(selection, &tables[DEVICES]) ||
        gb_results_table(selection, &tables[RESULTS]))
        return gb_failure();
    for (gb_detail detail = 0; detail < GB_DETAIL_COUNT; detail++)
        if (wanted[detail] && gb_detail_table(selection, detail, &tables[report->count++]))
            return gb_failure();
    return GB_OK;
}

static void print_json(const run_report *report, int64_t run_id, FILE *out) {
    json_t *rows = gb_table_json(&report->tables[ENVIRONMENT]);
    json_t *object =
        json_pack("{sIsO?}", "run", (json_int_t)run_id, "environment", json_array_get(rows, 0));
    json_decref(rows);
    for (size_t i = DEVICES; i < report->count; i++)
        json_object_set_new(object, report->tables[i].name, gb_table_json(&report->tables[i]));
    gb_print_json(object, out);
}

/* One row per column of a table's only row, which is too wide to read across. */
static gb_table turned(const gb_table *table) {
    static const gb_column columns[] = {{.heading = "environment"}, {.heading = ""}, {0}};
    gb_table result = gb_table_new(table->name, columns);
    for (size_t column = 0; table->row_count && column < table->column_count; column++) {
        const gb_cell cells[] = {gb_text_cell(table->columns[column].heading),
                                 *gb_table_cell(table, 0, column)};
        if (cells[0].kind != GB_CELL_NULL && cells[1].kind != GB_CELL_NULL)
            gb_table_add_row(&result, cells);
    }
    return result;
}

static void print_turned(const gb_table *table, gb_table_format format, FILE *out) {
    gb_table lines = turned(table);
    gb_table_print(&lines, format, out);
    gb_table_free(&lines);
}

gb_status gb_environment_table(const gb_selection *selection, gb_table *table) {
    gb_table row = gb_table_new("environment", environment_columns);
    gb_status status = gb_add_stored_rows(&row, selection->store, GB_QUERY_RUN, selection->run_id);
    *table = turned(&row);
    gb_table_free(&row);
    return status;
}

static void print_readable(const run_report *report, gb_table_format format, FILE *out) {
    size_t first = report->count > FIRST_DETAIL ? FIRST_DETAIL : ENVIRONMENT;
    for (size_t i = first; i < report->count; i++) {
        if (i > first)
            fputc('\n', out);
        if (i == ENVIRONMENT)
            print_turned(&report->tables[i], format, out);
        else
            gb_table_print(&report->tables[i], format, out);
    }
}

gb_status gb_print_run(const gb_selection *selection, const bool wanted[GB_DETAIL_COUNT],
                       gb_table_format format, FILE *out) {
    /* All is read before any is printed, so that a pager does not keep writers waiting. */
    run_report report = {0};
    gb_status status = read_report(selection, wanted, &report);
    if (!status && format == GB_FORMAT_CSV && report.count > FIRST_DETAIL + 1)
        status = gb_fail(GB_BAD_INPUT, "CSV holds one table; ask for --%s and --%s separately",
                         report.tables[FIRST_DETAIL].name, report.tables[FIRST_DETAIL + 1].name);
    if (!status && format == GB_FORMAT_JSON)
        print_json(&report, selection->run_id, out);
    else if (!status && format == GB_FORMAT_CSV)
        gb_table_print(&report.tables[report.count - 1], format, out);
    else if (!status)
        print_readable(&report, format, out);
    for (size_t i = 0; i < report.count; i++)
        gb_table_free(&report.tables[i]);
    return status;
}
