#include "results/print.h"

gb_status gb_print_runs(gb_store *store, gb_table_format format, FILE *out) {
    gb_table table;
    gb_status status = gb_runs_table(store, &table);
    if (!status)
        gb_table_print(&table, format, out);
    gb_table_free(&table);
    return status;
}

gb_status gb_print_results(gb_store *store, int64_t run_id, gb_table_format format, FILE *out) {
    gb_list results;
    gb_table table = {0};
    gb_status status = gb_load_by_case((gb_stored_run){store, run_id}, &results)
                           ? gb_failure()
                           : gb_results_table(store, &results, &table);
    if (!status && format == GB_FORMAT_JSON)
        gb_print_json(
            json_pack("{sIso}", "run", (json_int_t)run_id, table.name, gb_table_json(&table)), out);
    else if (!status)
        gb_table_print(&table, format, out);
    gb_table_free(&table);
    gb_free_measurements(&results);
    return status;
}

enum { ENVIRONMENT, DEVICES, RESULTS, FIRST_DETAIL, MOST_TABLES = FIRST_DETAIL + GB_DETAIL_COUNT };

typedef struct {
    gb_table tables[MOST_TABLES];
    size_t count;
} run_tables;

static gb_status make_tables(gb_stored_run run, gb_list *results, const bool *wanted,
                             run_tables *made) {
    made->count = FIRST_DETAIL;
    if (gb_environment_table(run, &made->tables[ENVIRONMENT]) ||
        gb_devices_table(run, &made->tables[DEVICES]) ||
        gb_results_table(run.store, results, &made->tables[RESULTS]))
        return gb_failure();
    for (gb_detail detail = 0; detail < GB_DETAIL_COUNT; detail++)
        if (wanted[detail] &&
            gb_detail_table(run.store, results, detail, &made->tables[made->count++]))
            return gb_failure();
    return GB_OK;
}

static void print_json(const run_tables *made, int64_t run_id, FILE *out) {
    json_t *rows = gb_table_json(&made->tables[ENVIRONMENT]);
    json_t *object =
        json_pack("{sIsO?}", "run", (json_int_t)run_id, "environment", json_array_get(rows, 0));
    json_decref(rows);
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
static gb_status print_detail_csv(gb_store *store, const gb_list *results, gb_detail detail,
                                  FILE *out) {
    gb_status status = GB_OK;
    for (size_t i = 0; i <= results->count && !status; i++) {
        /* The first table, of no measurement, gives the header. */
        const gb_list one = {.items = i ? gb_measurement_at(results, i - 1) : NULL, .count = i > 0};
        gb_table table;
        status = gb_detail_table(store, &one, detail, &table);
        gb_table_print_csv(&table, i == 0, out);
        gb_table_free(&table);
    }
    return status;
}

static gb_status print_selected(gb_stored_run run, gb_list *results, const bool *wanted,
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
    gb_list results;
    gb_status status = gb_load_by_case(run, &results);
    gb_keep_selected(selector, &results);
    if (!status)
        status = print_selected(run, &results, wanted, format, out);
    gb_free_measurements(&results);
    return status;
}
