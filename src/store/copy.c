#include "store/copy.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/median.h"
#include "base/text.h"
#include "store/details.h"
#include "store/fetch.h"
#include "store/sql.h"

enum { MOST_COLUMNS = 64 };

/* Steps through the rows of a table that have some id in a column. */
typedef struct {
    gb_store *store;
    sqlite3_stmt *statement;
    gb_field row[MOST_COLUMNS + 1]; /* without a column "id", which the target chooses anew */
    int64_t id;
    gb_status status;
} cursor;

static cursor open_rows(gb_store *store, const char *table, const char *column, int64_t id) {
    cursor rows = {.store = store};
    char *sql = gb_format("SELECT * FROM %s WHERE %s = ?", table, column);
    rows.status = gb_sql_prepare(store, sql, &rows.statement);
    if (!rows.status)
        sqlite3_bind_int64(rows.statement, 1, id);
    free(sql);
    return rows;
}

static bool next_row(cursor *rows) {
    int code = rows->status ? SQLITE_DONE : sqlite3_step(rows->statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        rows->status = gb_sql_fail(rows->store);
    if (code != SQLITE_ROW)
        return false;
    gb_field *field = rows->row;
    for (int i = 0; i < sqlite3_column_count(rows->statement) && i < MOST_COLUMNS; i++) {
        *field = (gb_field){.column = sqlite3_column_name(rows->statement, i),
                            .type = sqlite3_column_type(rows->statement, i)};
        if (field->type == SQLITE_TEXT)
            field->text = (const char *)sqlite3_column_text(rows->statement, i);
        field->integer = sqlite3_column_int64(rows->statement, i);
        field->real = sqlite3_column_double(rows->statement, i);
        if (strcmp(field->column, "id") == 0)
            rows->id = field->integer;
        else
            field++;
    }
    *field = (gb_field){0};
    return true;
}

static gb_status close_rows(cursor *rows, gb_status status) {
    sqlite3_finalize(rows->statement);
    return status ? status : rows->status;
}

/* The end of the row if there is no such column. */
static gb_field *field_of(cursor *rows, const char *column) {
    gb_field *field = rows->row;
    while (field->column && strcmp(field->column, column) != 0)
        field++;
    return field;
}

static void replace(cursor *rows, gb_field field) {
    *field_of(rows, field.column) = field;
}

/* Rows of the source that refer to one id become rows of the target that refer to another. */
typedef struct {
    gb_store *source, *target;
    int64_t from, to;
} move;

static gb_status count_on(move m, const char *table, const char *column, int64_t *next) {
    char *sql = gb_format("SELECT coalesce(max(%s) + 1, 0) FROM %s WHERE measurement_id = ?",
                          column, table);
    gb_status status =
        gb_sql_run(m.target, sql, (gb_field[]){gb_integer_field("id", m.to), {0}}, next);
    free(sql);
    return status;
}

static gb_status copy_rows(move m, const char *table, const char *owner, int64_t first_process,
                           int64_t first_sequence) {
    cursor rows = open_rows(m.source, table, owner, m.from);
    gb_inserter inserter = {.store = m.target, .table = table};
    while (next_row(&rows)) {
        field_of(&rows, owner)->integer = m.to;
        field_of(&rows, "process")->integer += first_process;
        field_of(&rows, "sequence")->integer += first_sequence;
        gb_inserter_add(&inserter, rows.row);
    }
    return close_rows(&rows, gb_inserter_finish(&inserter));
}

static gb_status copy_processes(move m) {
    int64_t process = 0, datapoint = 0, diff = 0;
    if (count_on(m, "processes", "process", &process) ||
        count_on(m, "datapoints", "sequence", &datapoint) ||
        count_on(m, "diffs", "sequence", &diff) ||
        copy_rows(m, "processes", "measurement_id", process, 0) ||
        copy_rows(m, "repetitions", "measurement_id", process, 0) ||
        copy_rows(m, "datapoints", "measurement_id", process, datapoint))
        return gb_failure();
    return copy_rows(m, "diffs", "measurement_id", process, diff);
}

static gb_status intern(move run, const char *table, gb_field *id) {
    cursor rows = open_rows(run.source, table, "id", id->integer);
    return close_rows(
        &rows, next_row(&rows) ? gb_sql_intern(run.target, table, rows.row, &id->integer) : GB_OK);
}

/* One failure among many processes fails them all, and a wrong result outranks the others. */
static gb_status join_statuses(move m, cursor *added) {
    static const char *const steps[] = {
        "UPDATE measurements SET status = ?2, message = ?3, (median_ns, median_low_ns, "
        "median_high_ns,"
        " iteration_ns) = (NULL, NULL, NULL, NULL) WHERE id = ?1 AND ?2 != 'ok'"
        " AND (status = 'ok' OR ?2 = 'wrong' AND status != 'wrong') AND ?4 IS ?4",
        "UPDATE measurements SET status = 'wrong', message = 'promised the same bits, but a later"
        " process gave the digest ' || ?4, (median_ns, median_low_ns, median_high_ns, iteration_ns)"
        " = (NULL, NULL, NULL, NULL) WHERE id = ?1 AND status = 'ok' AND promise = 'reproducible'"
        " AND digest != ?4",
    };
    const gb_field fields[] = {gb_integer_field("id", m.to),
                               *field_of(added, "status"),
                               *field_of(added, "message"),
                               *field_of(added, "digest"),
                               {0}};
    if (gb_sql_run(m.target, steps[0], fields, NULL))
        return gb_failure();
    return gb_sql_run(m.target, steps[1], fields, NULL);
}

static gb_status drop_times_unless_ok(move m) {
    static const char *const changes[] = {"DELETE FROM datapoints", "DELETE FROM repetitions",
                                          "DELETE FROM metrics",
                                          "UPDATE processes SET median_ns = NULL"};
    gb_status status = GB_OK;
    for (size_t i = 0; i < sizeof changes / sizeof *changes && !status; i++) {
        char *sql = gb_format("%s WHERE measurement_id = (SELECT id FROM measurements WHERE id = ? "
                              "AND status != 'ok')",
                              changes[i]);
        status = gb_sql_run(m.target, sql, (gb_field[]){gb_integer_field("id", m.to), {0}}, NULL);
        free(sql);
    }
    return status;
}

static gb_status add_measurement(move run, cursor *added, bool pools) {
    static const char find[] =
        "SELECT id FROM measurements WHERE (run_id, case_id, device, variant,"
        " settings) IS (?, ?, ?, ?, ?)";
    field_of(added, "run_id")->integer = run.to;
    if (intern(run, "cases", field_of(added, "case_id")) ||
        intern(run, "devices", field_of(added, "device_id")))
        return gb_failure();
    const gb_field key[] = {*field_of(added, "run_id"),   *field_of(added, "case_id"),
                            *field_of(added, "device"),   *field_of(added, "variant"),
                            *field_of(added, "settings"), {0}};
    move m = {run.source, run.target, added->id, GB_NONE};
    if (pools && gb_sql_run(run.target, find, key, &m.to))
        return gb_failure();
    if (m.to != GB_NONE)
        return join_statuses(m, added) || copy_processes(m) ? gb_failure()
                                                            : drop_times_unless_ok(m);
    if (gb_sql_insert(run.target, "measurements", added->row, &m.to) || copy_processes(m))
        return gb_failure();
    return copy_rows(m, "metrics", "measurement_id", 0, 0);
}

static gb_status add_measurements(move run, bool pools) {
    cursor rows = open_rows(run.source, "measurements", "run_id", run.from);
    gb_status status = GB_OK;
    while (!status && next_row(&rows))
        status = add_measurement(run, &rows, pools);
    return close_rows(&rows, status);
}

static gb_status add_run(move *run, const gb_field *changes) {
    cursor rows = open_rows(run->source, "runs", "id", run->from);
    gb_status status = GB_OK;
    if (next_row(&rows)) {
        for (; changes && changes->column; changes++)
            replace(&rows, *changes);
        status = gb_sql_insert(run->target, "runs", rows.row, &run->to);
    }
    return close_rows(&rows, status) ? gb_failure()
                                     : copy_rows(*run, "kernel_files", "run_id", 0, 0);
}

gb_status gb_store_copy_run(gb_store *source, int64_t source_id, gb_store *target, int64_t *id) {
    move run = {source, target, source_id, GB_NONE};
    if (gb_sql_begin(target))
        return gb_failure();
    gb_status status = add_run(&run, NULL) ? gb_failure() : add_measurements(run, false);
    *id = run.to;
    return gb_sql_end(target, status);
}

gb_status gb_store_begin_pool(gb_store *source, int64_t source_id, gb_store *target,
                              const gb_pool_record *record, int64_t *id) {
    const gb_field changes[] = {
        gb_text_field("role", record->role),       gb_text_field("label", record->label),
        gb_text_field("command", record->command), gb_text_field("ended", NULL),
        gb_text_field("exit_status", NULL),        {0}};
    move run = {source, target, source_id, GB_NONE};
    if (gb_sql_begin(target))
        return gb_failure();
    gb_status status = add_run(&run, changes);
    *id = run.to;
    return gb_sql_end(target, status);
}

gb_status gb_store_pool_run(gb_store *source, int64_t source_id, gb_store *target, int64_t id) {
    if (gb_sql_begin(target))
        return gb_failure();
    return gb_sql_end(target, add_measurements((move){source, target, source_id, id}, true));
}

static gb_status summarise(gb_store *store, int64_t id) {
    static const char sql[] = "UPDATE measurements SET median_ns = ?, median_low_ns = ?,"
                              " median_high_ns = ? WHERE id = ?";
    gb_list medians = {.item_size = sizeof(int64_t)};
    cursor rows = open_rows(store, "processes", "measurement_id", id);
    while (next_row(&rows))
        if (field_of(&rows, "median_ns")->type == SQLITE_INTEGER)
            gb_list_add(&medians, &field_of(&rows, "median_ns")->integer);
    gb_status status = close_rows(&rows, GB_OK);
    if (!status && medians.count > 1) {
        gb_median all = gb_median_of(medians.items, medians.count);
        const gb_field fields[] = {gb_integer_field("median", all.median),
                                   gb_integer_field("low", all.low),
                                   gb_integer_field("high", all.high),
                                   gb_integer_field("id", id),
                                   {0}};
        status = gb_sql_run(store, sql, fields, NULL) ? gb_failure()
                                                      : gb_summarise_iterations(store, id);
    }
    gb_list_free(&medians);
    return status;
}

gb_status gb_store_end_pool(gb_store *store, int64_t id) {
    static const char sql[] =
        "UPDATE runs SET processes = NULL, ended = strftime('%Y-%m-%dT%H:%M:%fZ', 'now'),"
        " exit_status = (SELECT CASE WHEN sum(status = 'wrong') THEN 1 WHEN sum(status = 'ok') AND"
        "  NOT sum(status NOT IN ('ok', 'unsupported')) THEN 0 ELSE 3 END"
        "  FROM measurements WHERE run_id = ?1) WHERE id = ?1";
    if (gb_sql_begin(store))
        return gb_failure();
    json_t *rows = NULL;
    gb_status status = gb_store_fetch(store, GB_FETCH_MEASURED, id, &rows);
    for (size_t i = 0; i < json_array_size(rows) && !status; i++)
        status = summarise(store, gb_fetched_integer(json_array_get(rows, i), "id"));
    json_decref(rows);
    if (!status)
        status = gb_sql_run(store, sql, (gb_field[]){gb_integer_field("id", id), {0}}, NULL);
    return gb_sql_end(store, status);
}
