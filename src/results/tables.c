#include "results/store.h"

/* For the headings, which a table without rows gets too. */
static const gb_measurement_record blank = {.variant_label = "", .device_label = "", .digest = ""};

/* Ends a row with a record's columns, which are empty if it is NULL. */
static void add_fields(gb_table *table, const gb_record_type *type, const void *record) {
    for (const gb_field *field = type->fields; field->name; field++)
        if (!field->is_internal)
            GB_ADD_CELLS(table, {field->name, field->heading,
                                 record ? gb_field_cell(field, record) : gb_null_cell(),
                                 .hides_if_empty = field->hides_if_empty});
    gb_table_end_row(table);
}

#define OF_RUN(name, text)                                                                         \
    .key = (name), .heading = (text), .cell = gb_field_cell(gb_find_field(&gb_run_type, name), run)

static void add_run(gb_table *table, const gb_run_record *run) {
    GB_ADD_ROW(table, {OF_RUN("run", "run")}, {OF_RUN("label", "label"), .hides_if_empty = true},
               {OF_RUN("started", "started")}, {OF_RUN("ended", NULL)},
               {OF_RUN("duration_ns", "took")}, {OF_RUN("state", "state")},
               {OF_RUN("exit_status", "exit"), .spare = 2}, {OF_RUN("results", NULL)},
               {OF_RUN("ok", "ok")}, {OF_RUN("failed", "failed")},
               {OF_RUN("unsupported", "unsupported"), .spare = 3},
               {OF_RUN("command", "command"), .spare = 1}, {OF_RUN("host", NULL)},
               {OF_RUN("working_commit", NULL)}, {OF_RUN("uuid", NULL)});
}

gb_status gb_print_runs(gb_store *store, gb_table_format format, FILE *out) {
    g_auto(gb_table) table = {.name = "runs"};
    add_run(&table, &(gb_run_record){0});
    gb_table_truncate(&table, 0);
    g_autoptr(GArray) runs = NULL;
    if (gb_load_runs(store, &runs))
        return gb_failure();
    GB_EACH_IN (const gb_run_record, run, runs)
        add_run(&table, run);
    gb_table_print(&table, format, out);
    return GB_OK;
}

gb_status gb_environment_table(gb_stored_run run, gb_table *table) {
    *table = (gb_table){.name = "environment"};
    gb_run_record record;
    if (gb_load_run(run, &record))
        return gb_failure();
    add_fields(table, &gb_run_type, &record);
    return GB_OK;
}

gb_status gb_devices_table(gb_stored_run run, gb_table *table) {
    *table = (gb_table){.name = "devices"};
    g_autoptr(GArray) devices = NULL;
    gb_status status = gb_load_devices(run, &devices);
    GB_EACH_IN (const gb_device_info, device, devices)
        add_fields(table, &gb_device_type, device);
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

static const char *ceiling_text(const gb_figures *figures) {
    double percent = 100 * figures->ceiling_share;
    return isnan(percent) ? NULL
                          : gb_intern("%.*f%% %s", percent < 9.95, percent, figures->bound_by);
}

static const char *flags_of(const gb_measurement_record *measurement) {
    const gb_figures *figures = &measurement->figures;
    int all = figures->believed + figures->unbelieved;
    gb_cell tuned = gb_json_cell(measurement->tuned_settings);
    g_autofree char *shape = gb_cell_readable(&tuned);
    const char *const flags[] = {
        figures->unbelieved
            ? gb_intern("%d of %d repetitions not believed", figures->unbelieved, all)
            : "",
        figures->throttled ? gb_intern("%d of %d repetitions throttled", figures->throttled, all)
                           : "",
        !(figures->ceiling_share > 1) ? ""
        : g_str_equal(figures->bound_by, "f32")
            ? "above the measured ceiling of plain fma, as tensor cores can be"
            : "above the measured ceiling",
        measurement->is_disturbed ? "disturbed by another run" : "",
        measurement->is_uncompared
            ? "bits not compared with another device's, setting's or process's"
            : "",
        *shape ? gb_intern("tuned: %s", shape) : ""};
    const char *text = "";
    GB_EACH (flag, flags, G_N_ELEMENTS(flags))
        text = gb_join(text, "; ", *flag);
    return text;
}

/* What people see of a result, and then its columns. */
static void add_result(gb_table *table, const gb_measurement_record *row) {
    gb_cell metrics = gb_json_cell(row->convergence.metrics);
    metrics.digits = 9;
    const gb_figures *figures = &row->figures;
    GB_ADD_CELLS(
        table, {.heading = "case", gb_text_cell(row->problem.name), GB_ABOVE_ROWS},
        {.heading = "variant", gb_text_cell(row->variant_label)},
        {.heading = "device", gb_text_cell(row->device_label), .spare = 8, .keeps_a_word = true},
        {.heading = "status", gb_text_cell(gb_result_name(row->result))},
        {.heading = "promise", gb_text_cell(row->promise), .spare = 4},
        GB_SHOWN("median", gb_real_duration_cell(row->median)),
        GB_SHOWN("95%", gb_text_cell(gb_interval_text(gb_time_of(row)).text)),
        GB_SHOWN("per iter", gb_real_duration_cell(row->iteration_time), .spare = 5),
        GB_SHOWN("to 1%", objective_cell(row), .spare = 7),
        GB_SHOWN("memory", gb_bytes_cell(figures->device_bytes), .spare = 6),
        GB_SHOWN("GB/s", gb_real_cell(figures->gb_per_s, 3), .spare = 2),
        GB_SHOWN("GFLOP/s", gb_real_cell(figures->gflop_per_s, 3), .spare = 1),
        GB_SHOWN("of ceiling", gb_text_cell(ceiling_text(figures)), .spare = 3),
        {.heading = "digest", gb_text_cell(gb_intern("%.8s", row->digest)), .spare = 9},
        GB_SHOWN("metrics", metrics, .spare = 10),
        GB_SHOWN("flags", gb_text_cell(gb_is_ok(row) ? flags_of(row) : NULL), GB_BELOW_ROW),
        GB_SHOWN("message", gb_text_cell(row->message), GB_BELOW_ROW));
    add_fields(table, &gb_measurement_type, row);
}

gb_status gb_results_table(gb_store *store, GArray *measurements, gb_table *table) {
    *table = (gb_table){.name = "results"};
    add_result(table, &blank);
    gb_table_truncate(table, 0);
    GB_EACH_IN (gb_measurement_record, each, measurements) {
        if (gb_load_convergence(store, each))
            return gb_failure();
        add_result(table, each);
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

/* Each row starts with the measurement that it belongs to. */
static void add_detail(gb_table *table, const gb_measurement_record *owner, gb_detail detail,
                       const void *record) {
    g_autofree char *label =
        g_strconcat(owner->variant_label, " on ", owner->device_label,
                    owner->origin == GB_ORIGIN_TOOL ? " (unchecked)" : "", NULL);
    GB_ADD_CELLS(table, {"case", "case", gb_text_cell(owner->problem.name), .place = GB_ABOVE_ROWS},
                 {"variant", .cell = gb_text_cell(owner->variant)},
                 {"settings", .cell = gb_json_cell(owner->settings)},
                 {"device", .cell = gb_text_cell(owner->device_option)},
                 {"promise", .cell = gb_text_cell(owner->promise)},
                 {.heading = "measurement", gb_text_cell(label), GB_ABOVE_ROWS});
    add_fields(table, details[detail].type, record);
}

static GArray *rows_of(const gb_measurement_record *measurement, gb_detail detail) {
    if (detail == GB_DETAIL_ITERATIONS || detail == GB_DETAIL_STAGES)
        return gb_part_times(measurement, detail == GB_DETAIL_STAGES ? GB_STAGE_PER_ITERATION
                                                                     : GB_EACH_ITERATION);
    return g_array_ref(*gb_detail_list_of(measurement, details[detail].type - gb_detail_types));
}

/* A row of the table that stands for these repetitions. */
typedef struct {
    size_t row;
    int first, last;
} stretch;

/* Drops the last row if the repetition before it reads the same, and widens that one's range. */
static void fold_repetition(gb_table *table, GHashTable *stretches, int repetition) {
    g_autoptr(GString) rest = g_string_new(NULL);
    size_t row = table->row_count - 1, own = 0;
    for (size_t column = 0; column < table->column_count; column++) {
        g_autofree char *text = gb_cell_readable(gb_table_cell(table, row, column));
        own = g_strcmp0(table->columns[column].key, "repetition") ? own : column;
        g_string_append_printf(rest, "%s\n", column == own ? "" : text);
    }
    stretch *known = g_hash_table_lookup(stretches, rest->str);
    if (!known || known->last + 1 != repetition) {
        known = gb_new(1, sizeof *known);
        *known = (stretch){row, repetition, repetition};
        g_hash_table_insert(stretches, g_strdup(rest->str), known);
        return;
    }
    gb_table_truncate(table, row);
    gb_cell *cell = (gb_cell *)gb_table_cell(table, known->row, own);
    g_free((char *)cell->text);
    *cell = gb_text_cell(g_strdup_printf("%d-%d", known->first, ++known->last));
}

static gb_status add_details(gb_store *store, gb_measurement_record *measurement, gb_detail detail,
                             bool folds, gb_table *table) {
    if (!gb_is_ok(measurement) && detail != GB_DETAIL_DIFFS && detail != GB_DETAIL_METRICS)
        return GB_OK;
    gb_status status = gb_load_details(store, measurement, details[detail].lists);
    g_autoptr(GArray) rows = rows_of(measurement, detail);
    size_t near = 0;
    GB_EACH_IN (gb_datapoint_record, point, measurement->datapoints)
        point->believed = gb_is_believed(measurement, point, &near);
    g_autoptr(GHashTable) stretches =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < rows->len; i++) {
        add_detail(table, measurement, detail, rows->data + i * details[detail].type->size);
        if (folds && g_array_index(rows, gb_diff_record, i).repetition != GB_NONE)
            fold_repetition(table, stretches, g_array_index(rows, gb_diff_record, i).repetition);
    }
    gb_free_details(measurement);
    return status;
}

/* A run's datapoints may be many, so CSV is printed as each measurement's come. In other formats,
 * the table gets them all. */
static gb_status detail_table(gb_store *store, GArray *measurements, gb_detail detail,
                              gb_table_format format, FILE *out, gb_table *table) {
    FILE *csv = format == GB_FORMAT_CSV ? out : NULL;
    bool folds = detail == GB_DETAIL_DIFFS && !csv && format != GB_FORMAT_JSON;
    *table = (gb_table){.name = details[detail].name};
    add_detail(table, &blank, detail, NULL);
    gb_table_truncate(table, 0);
    if (csv)
        gb_table_print_csv(table, true, csv);
    GB_EACH_IN (gb_measurement_record, each, measurements) {
        if (add_details(store, each, detail, folds, table))
            return gb_failure();
        if (csv)
            gb_table_print_csv(table, false, csv);
        gb_table_truncate(table, csv ? 0 : table->row_count);
    }
    return GB_OK;
}

/* ---- What `runs` and `show` print ---- */

gb_status gb_print_results(gb_stored_run run, gb_table_format format, FILE *out) {
    g_autoptr(GArray) results = NULL;
    g_auto(gb_table) table = {0};
    if (gb_load_by_case(run, &results) || gb_results_table(run.store, results, &table))
        return gb_failure();
    if (format == GB_FORMAT_JSON)
        gb_print_json(
            json_pack("{sIso}", "run", (json_int_t)run.id, table.name, gb_table_json(&table)), out);
    else
        gb_table_print(&table, format, out);
    return GB_OK;
}

/* Where the tables go, one after another. */
typedef struct {
    gb_table_format format;
    FILE *out;
    json_t *object; /* gathers them for JSON */
    int count;
} printer;

/* Takes the status of the call that made the table, and frees that. */
static gb_status emit(printer *self, gb_status status, gb_table *table) {
    if (!status && self->format == GB_FORMAT_JSON) {
        json_object_set_new(self->object, table->name, gb_table_json(table));
    } else if (!status && table->has_columns) {
        fputs(self->count++ ? "\n" : "", self->out);
        gb_table_print(table, self->format, self->out);
    }
    gb_table_free(table);
    return status;
}

static gb_status emit_overview(printer *self, gb_stored_run run, GArray *results) {
    gb_table table;
    if (self->format != GB_FORMAT_CSV) {
        gb_status status = gb_environment_table(run, &table);
        if (self->format != GB_FORMAT_JSON)
            gb_table_transpose(&table);
        if (emit(self, status, &table) || emit(self, gb_devices_table(run, &table), &table))
            return gb_failure();
        json_object_set(self->object, "environment",
                        json_array_get(json_object_get(self->object, "environment"), 0));
    }
    return emit(self, gb_results_table(run.store, results, &table), &table);
}

gb_status gb_print_run(gb_stored_run run, const gb_selector *selector,
                       const int wanted[GB_DETAIL_COUNT], gb_table_format format, FILE *out) {
    gb_detail asked[GB_DETAIL_COUNT];
    size_t count = 0;
    for (gb_detail detail = 0; detail < GB_DETAIL_COUNT; detail++)
        if (wanted[detail])
            asked[count++] = detail;
    if (format == GB_FORMAT_CSV && count > 1)
        return gb_fail(GB_BAD_INPUT, "CSV holds one table; ask for --%s and --%s separately",
                       details[asked[0]].name, details[asked[1]].name);
    g_autoptr(GArray) results = NULL;
    if (gb_check_selector_on_runs(selector, &run, 1) || gb_load_by_case(run, &results))
        return gb_failure();
    gb_keep_selected(selector, results);
    json_auto_t *object = json_pack("{sI}", "run", (json_int_t)run.id);
    printer self = {.format = format, .out = out, .object = object};
    if ((!count || format == GB_FORMAT_JSON) && emit_overview(&self, run, results))
        return gb_failure();
    GB_EACH (detail, asked, count) {
        g_auto(gb_table) table = {0};
        if (detail_table(run.store, results, *detail, format, out, &table) ||
            (format != GB_FORMAT_CSV && emit(&self, GB_OK, &table)))
            return gb_failure();
    }
    if (format == GB_FORMAT_JSON)
        gb_print_json(json_incref(object), out);
    return GB_OK;
}
