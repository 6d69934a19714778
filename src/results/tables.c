#include "results/store.h"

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
    GB_EACH_IN (const gb_run_record, run, runs)
        for (const gb_column *column = columns; column->key; column++)
            gb_table_add_cell(&table, gb_field_cell(gb_find_field(&gb_run_type, column->key), run));
    if (!status)
        gb_table_print(&table, format, out);
    return status;
}

gb_status gb_environment_table(gb_stored_run run, gb_table *table) {
    *table = table_of("environment", NULL, &gb_run_type);
    gb_run_record record;
    if (gb_load_run(run, &record))
        return gb_failure();
    add_fields(table, &gb_run_type, &record);
    return GB_OK;
}

gb_status gb_devices_table(gb_stored_run run, gb_table *table) {
    *table = table_of("devices", NULL, &gb_device_type);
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
    const gb_cell cells[G_N_ELEMENTS(result_columns) - 1] = {
        gb_text_cell(measurement->problem.name),
        gb_text_cell(measurement->variant_label),
        gb_text_cell(measurement->device_label),
        gb_text_cell(gb_result_name(measurement->result)),
        gb_text_cell(measurement->promise),
        gb_real_duration_cell(measurement->median),
        gb_text_cell(gb_intern("%s", gb_interval_text(gb_time_of(measurement)).text)),
        gb_real_duration_cell(measurement->iteration_time),
        objective_cell(measurement),
        gb_bytes_cell(figures->device_bytes),
        gb_real_cell(figures->gb_per_s, 3),
        gb_real_cell(figures->gflop_per_s, 3),
        gb_text_cell(ceiling_text(figures)),
        gb_text_cell(gb_intern("%.8s", measurement->digest)),
        metrics,
        gb_text_cell(gb_is_ok(measurement) ? flags_of(measurement) : NULL),
        gb_text_cell(measurement->message),
    };
    add_cells(table, cells, G_N_ELEMENTS(cells));
    add_fields(table, &gb_measurement_type, measurement);
}

gb_status gb_results_table(gb_store *store, GArray *measurements, gb_table *table) {
    *table = table_of("results", result_columns, &gb_measurement_type);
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
    gb_table_drop_last_row(table);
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
    g_autofree char *label =
        g_strdup_printf("%s on %s%s", measurement->variant_label, measurement->device_label,
                        measurement->origin == GB_ORIGIN_TOOL ? " (unchecked)" : "");
    const gb_cell owner[] = {
        gb_text_cell(measurement->problem.name), gb_text_cell(measurement->variant),
        gb_json_cell(measurement->settings),     gb_text_cell(measurement->device->id),
        gb_text_cell(measurement->promise),      gb_text_cell(label)};
    size_t near = 0;
    GB_EACH_IN (gb_datapoint_record, point, measurement->datapoints)
        point->believed = gb_is_believed(measurement, point, &near);
    g_autoptr(GHashTable) stretches =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < rows->len; i++) {
        add_cells(table, owner, G_N_ELEMENTS(owner));
        add_fields(table, details[detail].type, rows->data + i * details[detail].type->size);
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
    *table = table_of(details[detail].name, owner_columns, details[detail].type);
    if (csv)
        gb_table_print_csv(table, true, csv);
    GB_EACH_IN (gb_measurement_record, each, measurements) {
        if (add_details(store, each, detail, folds, table))
            return gb_failure();
        if (csv)
            gb_table_print_csv(table, false, csv);
        while (csv && table->row_count)
            gb_table_drop_last_row(table);
    }
    return GB_OK;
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
    } else if (!status) {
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
