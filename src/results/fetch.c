#include "results/fetch.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "results/sql.h"

/* An OpenCL driver's name for a CPU changes with its version, so the processor's stands in. */
#define MEASURED                                                                                   \
    "(SELECT m.*, c.algorithm, c.name, c.parameters,"                                              \
    "  c.input_digest, d.backend, d.name AS device_name, d.platform, d.uuid, d.driver,"            \
    "  d.compiler, d.stack_digest, d.isa, d.compute_units, r.uuid AS run_uuid,"                    \
    "  r.label, r.started, r.role, r.working_directory,"                                           \
    "  r.working_commit, r.version, r.build_commit, r.compiler AS host_compiler,"                  \
    "  r.compiler_flags, r.host, r.system, r.processor, r.variables, r.flushes_cache,"             \
    "  r.recompiles, (SELECT count(*) FROM processes WHERE measurement_id = m.id) AS processes,"   \
    "  iif(d.is_cpu, printf('%s with %d threads', iif(d.backend = 'opencl', r.processor, "         \
    "d.name), "                                                                                    \
    "d.compute_units),"                                                                            \
    "    printf('%s with %d units', d.name, d.compute_units)) AS hardware"                         \
    "  FROM measurements m JOIN cases c ON c.id = m.case_id"                                       \
    "  JOIN devices d ON d.id = m.device_id JOIN runs r ON r.id = m.run_id)"

#define SERIES "case_id, variant, settings, backend, platform, hardware, flushes_cache"
#define IN_HISTORY "median_ns > 0 AND NOT disturbed AND role IS NOT 'baseline'"

static const char *const queries[] = {
    [GB_FETCH_RUN] = "SELECT * FROM runs WHERE id = ?",
    [GB_FETCH_MEASURED] = "SELECT * FROM " MEASURED " WHERE run_id = ? ORDER BY id",
    [GB_FETCH_KERNEL_FILES] = "SELECT * FROM kernel_files WHERE run_id = ?",
    [GB_FETCH_SHARDS] = "SELECT * FROM shards WHERE run_id = ? AND NOT is_replaced ORDER BY shard",
    [GB_FETCH_RUNS] = "SELECT * FROM runs ORDER BY id",
    [GB_FETCH_SERIES] = "SELECT * FROM " MEASURED " WHERE id IN (SELECT max(id)"
                        " FROM " MEASURED " WHERE " IN_HISTORY " GROUP BY " SERIES ")"
                        " ORDER BY case_id, id",
    [GB_FETCH_TUNED_SHAPES] = "SELECT *, case_name AS name FROM tuned_shapes ORDER BY case_id, id",
    [GB_FETCH_IMPORTED] = "SELECT c.name, m.command, max(m.id) FROM measurements m JOIN cases c"
                          " ON c.id = m.case_id WHERE m.command IS NOT NULL GROUP BY c.id",
    [GB_FETCH_PROCESSES] = "SELECT * FROM processes WHERE measurement_id = ? ORDER BY process",
    [GB_FETCH_CONDITIONS] =
        "SELECT avg(clock_mhz) AS clock_mhz, avg(memory_clock_mhz) AS memory_clock_mhz,"
        " avg(throttled) AS throttled,"
        " (SELECT max(max_ulps) FROM diffs WHERE measurement_id = ?1) AS max_ulps"
        " FROM repetitions WHERE measurement_id = ?1",
    [GB_FETCH_STAGES] =
        "SELECT 'stage ' || stage AS part, sum_ns AS median_ns FROM (SELECT stage,"
        "  sum(duration_ns) AS sum_ns, count(*) OVER (PARTITION BY stage) AS samples,"
        "  row_number() OVER (PARTITION BY stage ORDER BY sum(duration_ns)) AS place"
        "  FROM believed_datapoints WHERE measurement_id = ? GROUP BY stage, process, repetition)"
        " WHERE place = (samples + 1) / 2",
    [GB_FETCH_ITERATIONS] = "SELECT 'iteration ' || iteration AS part, median_ns"
                            " FROM iteration_times WHERE measurement_id = ? ORDER BY iteration",
    [GB_FETCH_HISTORY] = "SELECT * FROM (SELECT *, min(id) FROM " MEASURED " WHERE " IN_HISTORY
                         " AND case_id = (SELECT case_id FROM measurements WHERE id = ?1)"
                         " AND (" SERIES ") IS (SELECT " SERIES " FROM " MEASURED " WHERE id = ?1)"
                         " GROUP BY run_id ORDER BY run_id DESC LIMIT 1000) ORDER BY run_id",
};

static json_t *value_of(sqlite3_stmt *statement, int column) {
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
        return json_integer(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
        return json_real(fmax(fmin(sqlite3_column_double(statement, column), DBL_MAX), -DBL_MAX));
    default:
        return json_string_nocheck((const char *)sqlite3_column_text(statement, column));
    }
}

gb_status gb_store_fetch(gb_store *store, gb_fetch what, int64_t id, json_t **rows) {
    *rows = json_array();
    sqlite3_stmt *statement = NULL;
    if (gb_sql_prepare(store, queries[what], &statement))
        return gb_failure();
    if (sqlite3_bind_parameter_count(statement))
        sqlite3_bind_int64(statement, 1, id);
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        json_t *row = json_object();
        for (int i = 0; i < sqlite3_column_count(statement); i++)
            if (sqlite3_column_type(statement, i) != SQLITE_NULL)
                json_object_set_new(row, sqlite3_column_name(statement, i), value_of(statement, i));
        json_array_append_new(*rows, row);
    }
    gb_status status = code == SQLITE_DONE ? GB_OK : gb_sql_fail(store);
    sqlite3_finalize(statement);
    return status;
}

const char *gb_fetched_text(const json_t *row, const char *column) {
    const char *text = json_string_value(json_object_get(row, column));
    return text ? text : "";
}

int64_t gb_fetched_integer(const json_t *row, const char *column) {
    const json_t *value = json_object_get(row, column);
    return json_is_integer(value) ? json_integer_value(value) : GB_NONE;
}

double gb_fetched_real(const json_t *row, const char *column) {
    const json_t *value = json_object_get(row, column);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

bool gb_fetched_is(const json_t *row, const char *column, const char *text) {
    return strcmp(gb_fetched_text(row, column), text) == 0;
}

bool gb_fetched_agree(const json_t *a, const json_t *b, const char *column) {
    const json_t *first = json_object_get(a, column), *second = json_object_get(b, column);
    return first == second || json_equal(first, second);
}
