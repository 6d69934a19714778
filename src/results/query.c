#include "results/query.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "results/sql.h"

#define OF_OK_MEASUREMENT                                                                          \
    " WHERE measurement_id = (SELECT id FROM measurements WHERE id = ? AND status = 'ok') "

static const char *const queries[] = {
    [GB_QUERY_RUNS] = "SELECT id AS run, * FROM run_summaries ORDER BY id",
    [GB_QUERY_RUN] = "SELECT id AS run, * FROM run_summaries WHERE id = ?",
    [GB_QUERY_PREVIOUS_RUN] =
        "SELECT old.run_id AS id FROM measurements new JOIN measurements old"
        " USING (case_id, variant, device) WHERE new.run_id = ?1 AND old.run_id < ?1"
        " AND old.settings IS new.settings AND old.median_ns > 0 ORDER BY old.run_id DESC LIMIT 1",
    [GB_QUERY_DEVICES] = "SELECT m.device, d.* FROM measurements m"
                         " JOIN devices d ON d.id = m.device_id WHERE m.run_id = ?"
                         " GROUP BY m.device, d.id ORDER BY min(m.id)",
    [GB_QUERY_RESULTS] =
        "SELECT r.*, r.case_name AS \"case\", d.backend, d.platform, d.is_cpu,"
        " m.arithmetic, m.ceiling_of, runs.threads,"
        " EXISTS (SELECT * FROM metrics v WHERE v.measurement_id = m.id"
        " AND v.iteration IS NULL AND v.name = 'converged' AND value = 0) AS is_unconverged,"
        " (SELECT count(DISTINCT run_id) FROM measurements o WHERE o.case_id = r.case_id"
        " AND o.variant = r.variant) AS runs_of_variant FROM results r"
        " JOIN devices d ON d.id = r.device_id JOIN runs ON runs.id = r.run_id"
        " JOIN measurements m ON m.id = r.measurement_id WHERE r.run_id = ?"
        " ORDER BY min(r.measurement_id) OVER (PARTITION BY r.case_name),"
        " r.measurement_id",
    [GB_QUERY_PROCESSES] = "SELECT * FROM processes" OF_OK_MEASUREMENT "ORDER BY process",
    [GB_QUERY_PROCESS_TIMES] =
        "SELECT median_ns, (SELECT count(*) FROM repetitions r"
        " WHERE r.measurement_id = p.measurement_id AND r.process = p.process AND believed)"
        " AS repetitions FROM processes p" OF_OK_MEASUREMENT "AND median_ns > 0 ORDER BY process",
    [GB_QUERY_REPETITIONS] =
        "SELECT * FROM repetitions" OF_OK_MEASUREMENT "ORDER BY process, repetition",
    [GB_QUERY_DATAPOINTS] =
        "SELECT p.*, r.believed FROM datapoints p LEFT JOIN repetitions r"
        " USING (measurement_id, process, repetition)" OF_OK_MEASUREMENT "ORDER BY sequence",
    [GB_QUERY_ITERATIONS] =
        "SELECT * FROM iteration_times WHERE measurement_id = ? ORDER BY iteration",
    [GB_QUERY_STAGES] =
        "SELECT * FROM stage_times WHERE measurement_id = ? ORDER BY first_sequence",
    [GB_QUERY_DIFFS] = "SELECT * FROM diffs WHERE measurement_id = ? ORDER BY sequence",
    [GB_QUERY_METRICS] = "SELECT * FROM metrics WHERE measurement_id = ? ORDER BY sequence",
    [GB_QUERY_FINAL_METRICS] =
        "SELECT * FROM metrics WHERE measurement_id = ? AND iteration IS NULL ORDER BY sequence",
    [GB_QUERY_OBJECTIVE] = "SELECT * FROM objective_times WHERE measurement_id = ?",
    /* Five times as fast as the join in believed_datapoints. */
    [GB_QUERY_EVENTS] = "SELECT process, repetition, iteration, stage, queue, start_ns, duration_ns"
                        " FROM datapoints" OF_OK_MEASUREMENT "AND iteration >= 0"
                        " AND process << 32 | repetition NOT IN (SELECT process << 32 | repetition"
                        " FROM repetitions WHERE measurement_id = ?1 AND NOT believed)"
                        " ORDER BY sequence",
    [GB_QUERY_ERRORS] = "SELECT output, iteration, max(max_relative) AS relative,"
                        " max(max_absolute) AS absolute, max(max_ulps) AS ulps,"
                        " max(bound_share) AS bound_share FROM diffs"
                        " WHERE measurement_id = ? AND repetition IS NULL AND iteration >= 0"
                        " GROUP BY output, iteration ORDER BY min(sequence)",
    [GB_QUERY_CEILINGS] = "SELECT * FROM ceilings WHERE device_id = ?",
};

struct gb_rows {
    gb_store *store;
    sqlite3_stmt *statement;
    gb_status status;
    const char **names; /* of the columns, once there is a row */
    int count, last_found;
};

gb_rows *gb_store_query(gb_store *store, gb_query query, int64_t id) {
    gb_rows *rows = gb_new(1, sizeof *rows);
    rows->store = store;
    rows->status = gb_sql_prepare(store, queries[query], &rows->statement);
    gb_rows_restart(rows, id);
    return rows;
}

void gb_rows_restart(gb_rows *rows, int64_t id) {
    free(rows->names);
    rows->names = NULL;
    if (!rows->status && sqlite3_bind_parameter_count(rows->statement) &&
        (sqlite3_reset(rows->statement) || sqlite3_bind_int64(rows->statement, 1, id)))
        rows->status = gb_sql_fail(rows->store);
}

bool gb_rows_next(gb_rows *rows) {
    if (rows->status)
        return false;
    int code = sqlite3_step(rows->statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        rows->status = gb_sql_fail(rows->store);
    return code == SQLITE_ROW;
}

gb_status gb_rows_close(gb_rows *rows) {
    gb_status status = rows->status;
    sqlite3_finalize(rows->statement);
    free(rows->names);
    free(rows);
    return status;
}

/* Callers mostly read a row from left to right, so the search goes on from the last column. */
static int find_column(gb_rows *rows, const char *column) {
    if (!rows->names) {
        rows->count = sqlite3_column_count(rows->statement);
        rows->names = gb_new(rows->count, sizeof(char *));
        for (int i = 0; i < rows->count; i++)
            rows->names[i] = sqlite3_column_name(rows->statement, i);
    }
    for (int tried = 0, i = rows->last_found; tried < rows->count;
         tried++, i = (i + 1) % rows->count)
        if (strcmp(rows->names[i], column) == 0)
            return rows->last_found = i;
    return GB_NONE;
}

/* The column's index, or GB_NONE if it holds no value. */
static int find_value(gb_rows *rows, const char *column) {
    int index = find_column(rows, column);
    if (index == GB_NONE) {
        rows->status = gb_fail(GB_FAILED, "%s has no column \"%s\"", rows->store->path, column);
        return GB_NONE;
    }
    return sqlite3_column_type(rows->statement, index) == SQLITE_NULL ? GB_NONE : index;
}

bool gb_row_is_null(gb_rows *rows, const char *column) {
    return find_value(rows, column) == GB_NONE;
}

const char *gb_row_text(gb_rows *rows, const char *column) {
    int index = find_value(rows, column);
    return index == GB_NONE ? NULL : (const char *)sqlite3_column_text(rows->statement, index);
}

int64_t gb_row_integer(gb_rows *rows, const char *column) {
    int index = find_value(rows, column);
    return index == GB_NONE ? GB_NONE : sqlite3_column_int64(rows->statement, index);
}

double gb_row_real(gb_rows *rows, const char *column) {
    int index = find_value(rows, column);
    return index == GB_NONE ? NAN : sqlite3_column_double(rows->statement, index);
}
