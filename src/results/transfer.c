#include "results/transfer.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { MOST_COLUMNS = 64 };

/* Steps through the rows of a table that have some id in a column. */
typedef struct {
    gb_store *store;
    sqlite3_stmt *statement;
    gb_field row[MOST_COLUMNS + 1]; /* without a column "id", which the target chooses anew */
    int64_t id;
    gb_status status;
} cursor;

/* A NULL column with the id 0 gives all rows. */
static cursor open_rows(gb_store *store, const char *table, const char *column, int64_t id) {
    cursor rows = {.store = store};
    char *sql = gb_format("SELECT * FROM %s WHERE %s = ?", table, column ? column : "0");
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
    gb_field *old = field_of(rows, field.column);
    if (old->column)
        *old = field;
}

static gb_status count_on(gb_move m, const char *table, const char *column, int64_t *next) {
    char *sql = gb_format("SELECT coalesce(max(%s) + 1, 0) FROM %s WHERE measurement_id = ?",
                          column, table);
    gb_status status =
        gb_sql_run(m.target, sql, (gb_field[]){gb_integer_field("id", m.to), {0}}, next);
    free(sql);
    return status;
}

static gb_status copy_rows(gb_move m, const char *table, const char *owner, int64_t first_process,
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

static gb_status copy_processes(gb_move m) {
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

static gb_status intern(gb_move run, const char *table, gb_field *id) {
    cursor rows = open_rows(run.source, table, "id", id->integer);
    return close_rows(
        &rows, next_row(&rows) ? gb_sql_intern(run.target, table, rows.row, &id->integer) : GB_OK);
}

static gb_status intern_case_and_device(gb_move move, cursor *rows) {
    if (intern(move, "cases", field_of(rows, "case_id")))
        return gb_failure();
    return intern(move, "devices", field_of(rows, "device_id"));
}

static gb_status join_disturbance(gb_move m, cursor *added) {
    const gb_field fields[] = {*field_of(added, "disturbed"), gb_integer_field("id", m.to), {0}};
    return gb_sql_run(m.target, "UPDATE measurements SET disturbed = 1 WHERE ? AND id = ?", fields,
                      NULL);
}

/* One failure among many processes fails them all, and a wrong result outranks the others. */
static gb_status join_statuses(gb_move m, cursor *added) {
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

static gb_status drop_times_unless_ok(gb_move m) {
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

static gb_status add_measurement(gb_move run, cursor *added, bool pools) {
    static const char find[] =
        "SELECT id FROM measurements WHERE (run_id, case_id, device, variant,"
        " settings) IS (?, ?, ?, ?, ?)";
    field_of(added, "run_id")->integer = run.to;
    if (intern_case_and_device(run, added))
        return gb_failure();
    const gb_field key[] = {*field_of(added, "run_id"),   *field_of(added, "case_id"),
                            *field_of(added, "device"),   *field_of(added, "variant"),
                            *field_of(added, "settings"), {0}};
    gb_move m = {run.source, run.target, added->id, GB_NONE};
    if (pools && gb_sql_run(run.target, find, key, &m.to))
        return gb_failure();
    if (m.to != GB_NONE)
        return join_statuses(m, added) || join_disturbance(m, added) || copy_processes(m)
                   ? gb_failure()
                   : drop_times_unless_ok(m);
    if (gb_sql_insert(run.target, "measurements", added->row, &m.to) || copy_processes(m))
        return gb_failure();
    return copy_rows(m, "metrics", "measurement_id", 0, 0);
}

gb_status gb_transfer_measurements(gb_move run, bool pools) {
    cursor rows = open_rows(run.source, "measurements", "run_id", run.from);
    gb_status status = GB_OK;
    while (!status && next_row(&rows))
        status = add_measurement(run, &rows, pools);
    return close_rows(&rows, status) ? gb_failure() : copy_rows(run, "shards", "run_id", 0, 0);
}

gb_status gb_transfer_shard(gb_move run, int64_t shard) {
    cursor rows = open_rows(run.source, "measurements", "run_id", run.from);
    gb_status status = GB_OK;
    while (!status && next_row(&rows)) {
        const gb_field *own = field_of(&rows, "shard");
        if (own->type == SQLITE_INTEGER && own->integer != shard)
            continue;
        replace(&rows, gb_integer_field("shard", shard));
        status = add_measurement(run, &rows, false);
    }
    return close_rows(&rows, status);
}

gb_status gb_transfer_run(gb_move *run, const gb_field *changes) {
    cursor rows = open_rows(run->source, "runs", "id", run->from);
    gb_status status = GB_OK;
    if (next_row(&rows)) {
        for (; changes && changes->column; changes++)
            replace(&rows, *changes);
        status = gb_sql_insert(run->target, "runs", rows.row, &run->to);
    }
    if (close_rows(&rows, status))
        return gb_failure();
    return copy_rows(*run, "kernel_files", "run_id", 0, 0);
}

gb_status gb_transfer_tunings(gb_store *source, gb_store *target) {
    cursor rows = open_rows(source, "tunings", NULL, 0);
    gb_status status = GB_OK;
    int64_t id = 0;
    while (!status && next_row(&rows))
        status = intern_case_and_device((gb_move){.source = source, .target = target}, &rows)
                     ? gb_failure()
                     : gb_sql_intern(target, "tunings", rows.row, &id);
    return close_rows(&rows, status);
}
