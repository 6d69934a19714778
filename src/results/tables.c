#include "results/tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "base/text.h"
#include "results/study.h"
#include "results/summary.h"

/* A table of some columns of its own, followed by those of a record. */
static gb_table table_of(const char *name, const gb_column *own, const gb_record_type *type) {
    gb_table table = gb_table_new(name, own);
    for (const gb_field *field = type->fields; field->name; field++)
        if (!field->is_internal)
            gb_table_add_column(&table, (gb_column){.key = field->name,
                                                    .heading = field->heading,
                                                    .hides_if_empty = field->hides_if_empty});
    return table;
}

static void add_fields(gb_table *table, const gb_record_type *type, const void *record) {
    for (const gb_field *field = type->fields; field->name; field++)
        if (!field->is_internal)
            gb_table_add_cell(table, gb_field_cell(field, record));
}

static void add_cells(gb_table *table, const gb_cell *cells, size_t count) {
    for (size_t i = 0; i < count; i++)
        gb_table_add_cell(table, cells[i]);
}

static const gb_column no_columns[] = {{0}};

gb_status gb_print_runs(gb_store *store, gb_table_format format, FILE *out) {
    static const gb_column columns[] = {
        {.key = "run", .heading = "run"},
        {.key = "label", .heading = "label", .hides_if_empty = true},
        {.key = "started", .heading = "started"},
        {.key = "ended"},
        {.key = "duration_ns", .heading = "took"},
        {.key = "state", .heading = "state"},
        {.key = "exit_status", .heading = "exit", .spare = 2},
        {.key = "results"},
        {.key = "ok", .heading = "ok"},
        {.key = "failed", .heading = "failed"},
        {.key = "unsupported", .heading = "unsupported", .spare = 3},
        {.key = "command", .heading = "command", .spare = 1},
        {.key = "host"},
        {.key = "working_commit"},
        {.key = "uuid"},
        {0},
    };
    g_auto(gb_table) table = gb_table_new("runs", columns);
    g_autoptr(GArray) runs = NULL;
    gb_status status = gb_load_runs(store, &runs);
    for (size_t i = 0; i < runs->len; i++)
        for (const gb_column *column = columns; column->key; column++)
            gb_table_add_cell(&table, gb_field_cell(gb_find_field(&gb_run_type, column->key),
                                                    (gb_run_record *)runs->data + i));
    if (!status)
        gb_table_print(&table, format, out);
    return status;
}

gb_status gb_environment_table(gb_stored_run run, gb_table *table) {
    *table = table_of("environment", no_columns, &gb_run_type);
    gb_run_record record;
    if (gb_load_run(run, &record))
        return gb_failure();
    add_fields(table, &gb_run_type, &record);
    return GB_OK;
}

gb_status gb_devices_table(gb_stored_run run, gb_table *table) {
    *table = table_of("devices", no_columns, &gb_device_type);
    g_autoptr(GArray) devices = NULL;
    gb_status status = gb_load_devices(run, &devices);
    for (size_t i = 0; i < devices->len; i++) {
        gb_device_row row = gb_device_row_of((gb_device_info *)devices->data + i);
        add_fields(table, &gb_device_type, &row);
    }
    return status;
}

static gb_cell objective_cell(const gb_measurement_record *measurement) {
    const gb_convergence *convergence = &measurement->convergence;
    if (measurement->is_unconverged)
        return gb_text_cell("not converged");
    if (convergence->iteration == GB_NONE && !isnan(convergence->best))
        return gb_text_cell("never");
    return gb_real_duration_cell(convergence->time);
}

static gb_short_text ceiling_text(const gb_figures *figures) {
    double percent = 100 * figures->ceiling_share;
    return isnan(percent)
               ? (gb_short_text){""}
               : gb_format_short("%.*f%% %s", percent < 9.95, percent, figures->bound_by);
}

/* Each flag ends with "; ". */
static void append_flags(GString *text, const gb_measurement_record *measurement) {
    const gb_figures *figures = &measurement->figures;
    int all = figures->believed + figures->unbelieved;
    if (figures->unbelieved)
        g_string_append_printf(text, "%d of %d repetitions not believed; ", figures->unbelieved,
                               all);
    if (figures->throttled)
        g_string_append_printf(text, "%d of %d repetitions throttled; ", figures->throttled, all);
    if (figures->ceiling_share > 1)
        g_string_append_printf(
            text, "above the measured ceiling%s; ",
            strcmp(figures->bound_by, "f32") == 0 ? " of plain fma, as tensor cores can be" : "");
    if (measurement->is_disturbed)
        g_string_append(text, "disturbed by another run; ");
    if (measurement->is_uncompared)
        g_string_append(text, "bits not compared with another device's, setting's or process's; ");
    gb_cell tuned = gb_json_cell(measurement->tuned_settings);
    g_autofree char *shape = gb_cell_readable(&tuned);
    if (*shape)
        g_string_append_printf(text, "tuned: %s; ", shape);
}

/* What people see of a result. */
static const gb_column result_columns[] = {
    {.heading = "case", .place = GB_ABOVE_ROWS},
    {.heading = "variant"},
    {.heading = "device", .spare = 8, .keeps_a_word = true},
    {.heading = "status"},
    {.heading = "promise", .spare = 4},
    {.heading = "median", .hides_if_empty = true},
    {.heading = "95%", .hides_if_empty = true},
    {.heading = "per iter", .hides_if_empty = true, .spare = 5},
    {.heading = "to 1%", .hides_if_empty = true, .spare = 7},
    {.heading = "memory", .hides_if_empty = true, .spare = 6},
    {.heading = "GB/s", .hides_if_empty = true, .spare = 2},
    {.heading = "GFLOP/s", .hides_if_empty = true, .spare = 1},
    {.heading = "of ceiling", .hides_if_empty = true, .spare = 3},
    {.heading = "digest", .spare = 9},
    {.heading = "metrics", .hides_if_empty = true, .spare = 10},
    {.heading = "flags", .place = GB_BELOW_ROW, .hides_if_empty = true},
    {.heading = "message", .place = GB_BELOW_ROW, .hides_if_empty = true},
    {0},
};

static void add_result(gb_table *table, const gb_measurement_record *measurement) {
    gb_cell metrics = gb_json_cell(measurement->convergence.metrics);
    metrics.digits = 9;
    const gb_figures *figures = &measurement->figures;
    gb_short_text interval = gb_interval_text(gb_time_of(measurement));
    gb_short_text ceiling = ceiling_text(figures);
    gb_short_text digest = gb_format_short("%.8s", measurement->digest);
    g_autoptr(GString) flags = g_string_new(NULL);
    if (measurement->result == GB_RESULT_OK)
        append_flags(flags, measurement);
    g_string_truncate(flags, flags->len ? flags->len - strlen("; ") : 0);
    const gb_cell cells[G_N_ELEMENTS(result_columns) - 1] = {
        gb_text_cell(measurement->problem.name),
        gb_text_cell(measurement->variant_label),
        gb_text_cell(measurement->device_label),
        gb_text_cell(gb_result_name(measurement->result)),
        gb_text_cell(measurement->promise),
        gb_real_duration_cell(measurement->median),
        gb_text_cell(interval.text),
        gb_real_duration_cell(measurement->iteration_time),
        objective_cell(measurement),
        gb_bytes_cell(figures->device_bytes),
        gb_real_cell(figures->gb_per_s, 3),
        gb_real_cell(figures->gflop_per_s, 3),
        gb_text_cell(ceiling.text),
        gb_text_cell(digest.text),
        metrics,
        gb_text_cell(flags->str),
        gb_text_cell(measurement->message),
    };
    add_cells(table, cells, G_N_ELEMENTS(cells));
    add_fields(table, &gb_measurement_type, measurement);
}

gb_status gb_results_table(gb_store *store, GArray *measurements, gb_table *table) {
    *table = table_of("results", result_columns, &gb_measurement_type);
    for (size_t i = 0; i < measurements->len; i++) {
        if (gb_load_convergence(store, gb_measurement_at(measurements, i)))
            return gb_failure();
        add_result(table, gb_measurement_at(measurements, i));
    }
    return GB_OK;
}

static const struct {
    const char *name;
    const gb_record_type *type;
    unsigned lists;
} details[GB_DETAIL_COUNT] = {
    [GB_DETAIL_ITERATIONS] = {"iterations", &gb_iteration_time_type, GB_WITH_TIMES},
    [GB_DETAIL_STAGES] = {"stages", &gb_stage_time_type, GB_WITH_TIMES},
    [GB_DETAIL_DIFFS] = {"diffs", &gb_detail_types[GB_DIFFS], GB_WITH_DIFFS},
    [GB_DETAIL_METRICS] = {"metrics", &gb_detail_types[GB_METRICS], GB_WITH_METRICS},
    [GB_DETAIL_WORKERS] = {"workers", &gb_detail_types[GB_PROCESSES], GB_WITH_PROCESSES},
    [GB_DETAIL_REPETITIONS] = {"repetitions", &gb_detail_types[GB_REPETITIONS],
                               GB_WITH_REPETITIONS},
    [GB_DETAIL_DATAPOINTS] = {"datapoints", &gb_detail_types[GB_DATAPOINTS], GB_WITH_TIMES},
};

/* Every table of details starts with the measurement that a row belongs to. */
static const gb_column owner_columns[] = {
    {.key = "case", .heading = "case", .place = GB_ABOVE_ROWS},
    {.key = "variant"},
    {.key = "settings"},
    {.key = "device"},
    {.key = "promise"},
    {.heading = "measurement", .place = GB_ABOVE_ROWS},
    {0},
};

static void add_details(gb_table *table, const gb_measurement_record *measurement, gb_detail detail,
                        const GArray *rows) {
    g_autofree char *label =
        g_strdup_printf("%s on %s%s", measurement->variant_label, measurement->device_label,
                        measurement->origin == GB_ORIGIN_TOOL ? " (unchecked)" : "");
    const gb_cell owner[] = {
        gb_text_cell(measurement->problem.name), gb_text_cell(measurement->variant),
        gb_json_cell(measurement->settings),     gb_text_cell(measurement->device->id),
        gb_text_cell(measurement->promise),      gb_text_cell(label)};
    size_t near = 0;
    for (size_t i = 0; i < rows->len; i++) {
        const void *row = (const char *)rows->data + i * details[detail].type->size;
        add_cells(table, owner, G_N_ELEMENTS(owner));
        add_fields(table, details[detail].type, row);
        if (detail == GB_DETAIL_DATAPOINTS) {
            const gb_repetition_record *repetition = gb_repetition_of(measurement, row, &near);
            gb_table_add_cell(table, gb_boolean_cell(repetition && repetition->believed));
        }
    }
}

static void add_loaded_details(gb_table *table, const gb_measurement_record *measurement,
                               gb_detail detail) {
    if (detail != GB_DETAIL_ITERATIONS && detail != GB_DETAIL_STAGES) {
        gb_detail_list list = (gb_detail_list)(details[detail].type - gb_detail_types);
        add_details(table, measurement, detail, *gb_detail_list_of(measurement, list));
        return;
    }
    g_autoptr(GArray) times = gb_part_times(
        measurement, detail == GB_DETAIL_STAGES ? GB_STAGE_PER_ITERATION : GB_EACH_ITERATION);
    add_details(table, measurement, detail, times);
}

static gb_status detail_table(gb_store *store, gb_measurement_record *measurements, size_t count,
                              gb_detail detail, gb_table *table) {
    *table = table_of(details[detail].name, owner_columns, details[detail].type);
    if (detail == GB_DETAIL_DATAPOINTS)
        gb_table_add_column(table, (gb_column){.key = "believed", .heading = "believed"});
    bool holds_times = detail != GB_DETAIL_DIFFS && detail != GB_DETAIL_METRICS;
    gb_status status = GB_OK;
    for (size_t i = 0; i < count && !status; i++) {
        gb_measurement_record *each = &measurements[i];
        if (holds_times && each->result != GB_RESULT_OK)
            continue;
        status = gb_load_details(store, each, details[detail].lists);
        add_loaded_details(table, each, detail);
        gb_free_details(each);
    }
    return status;
}

/* ---- What `runs` and `show` print ---- */

gb_status gb_print_results(gb_store *store, int64_t run_id, gb_table_format format, FILE *out) {
    g_autoptr(GArray) results = NULL;
    g_auto(gb_table) table = {0};
    gb_status status = gb_load_by_case((gb_stored_run){store, run_id}, &results)
                           ? gb_failure()
                           : gb_results_table(store, results, &table);
    if (!status && format == GB_FORMAT_JSON)
        gb_print_json(
            json_pack("{sIso}", "run", (json_int_t)run_id, table.name, gb_table_json(&table)), out);
    else if (!status)
        gb_table_print(&table, format, out);
    return status;
}

enum { ENVIRONMENT, DEVICES, RESULTS, FIRST_DETAIL, MOST_TABLES = FIRST_DETAIL + GB_DETAIL_COUNT };

typedef struct {
    gb_table tables[MOST_TABLES];
    size_t count;
} run_tables;

static gb_status make_tables(gb_stored_run run, GArray *results, const bool *wanted,
                             run_tables *made) {
    made->count = FIRST_DETAIL;
    if (gb_environment_table(run, &made->tables[ENVIRONMENT]) ||
        gb_devices_table(run, &made->tables[DEVICES]) ||
        gb_results_table(run.store, results, &made->tables[RESULTS]))
        return gb_failure();
    for (gb_detail detail = 0; detail < GB_DETAIL_COUNT; detail++)
        if (wanted[detail] && detail_table(run.store, gb_measurement_at(results, 0), results->len,
                                           detail, &made->tables[made->count++]))
            return gb_failure();
    return GB_OK;
}

static void print_json(const run_tables *made, int64_t run_id, FILE *out) {
    json_auto_t *rows = gb_table_json(&made->tables[ENVIRONMENT]);
    json_t *object =
        json_pack("{sIsO?}", "run", (json_int_t)run_id, "environment", json_array_get(rows, 0));
    for (size_t i = DEVICES; i < made->count; i++)
        json_object_set_new(object, made->tables[i].name, gb_table_json(&made->tables[i]));
    gb_print_json(object, out);
}

static void print_readable(run_tables *made, gb_table_format format, FILE *out) {
    gb_table_transpose(&made->tables[ENVIRONMENT]);
    size_t first = made->count > FIRST_DETAIL ? FIRST_DETAIL : ENVIRONMENT;
    for (size_t i = first; i < made->count; i++) {
        if (i > first)
            fputc('\n', out);
        gb_table_print(&made->tables[i], format, out);
    }
}

/* A run's datapoints may be many, so this holds one measurement's at a time. */
static gb_status print_detail_csv(gb_store *store, const GArray *results, gb_detail detail,
                                  FILE *out) {
    gb_status status = GB_OK;
    for (size_t i = 0; i <= results->len && !status; i++) {
        /* The first table, of no measurement, gives the header. */
        g_auto(gb_table) table = {0};
        status = detail_table(store, i ? gb_measurement_at(results, i - 1) : NULL, i > 0, detail,
                              &table);
        gb_table_print_csv(&table, i == 0, out);
    }
    return status;
}

static gb_status print_selected(gb_stored_run run, GArray *results, const bool *wanted,
                                gb_table_format format, FILE *out) {
    size_t wanted_count = 0;
    for (gb_detail detail = 0; detail < GB_DETAIL_COUNT; detail++)
        wanted_count += wanted[detail];
    if (format == GB_FORMAT_CSV && wanted_count == 1 && wanted[GB_DETAIL_DATAPOINTS])
        return print_detail_csv(run.store, results, GB_DETAIL_DATAPOINTS, out);
    run_tables made = {0};
    gb_status status = make_tables(run, results, wanted, &made);
    if (!status && format == GB_FORMAT_CSV && wanted_count > 1)
        status = gb_fail(GB_BAD_INPUT, "CSV holds one table; ask for --%s and --%s separately",
                         made.tables[FIRST_DETAIL].name, made.tables[FIRST_DETAIL + 1].name);
    if (!status && format == GB_FORMAT_JSON)
        print_json(&made, run.id, out);
    else if (!status && format == GB_FORMAT_CSV)
        gb_table_print(&made.tables[made.count - 1], format, out);
    else if (!status)
        print_readable(&made, format, out);
    for (size_t i = 0; i < made.count; i++)
        gb_table_free(&made.tables[i]);
    return status;
}

gb_status gb_print_run(gb_stored_run run, const gb_selector *selector,
                       const bool wanted[GB_DETAIL_COUNT], gb_table_format format, FILE *out) {
    if (gb_check_selector_on_runs(selector, &run, 1))
        return gb_failure();
    g_autoptr(GArray) results = NULL;
    gb_status status = gb_load_by_case(run, &results);
    gb_keep_selected(selector, results);
    if (!status)
        status = print_selected(run, results, wanted, format, out);
    return status;
}
