#include "results/sql.h"

#include <string.h>

gb_status gb_fail_foreign_file(const gb_store *store) {
    return gb_fail(GB_BAD_INPUT, "%s is not a gpubench database; name another file with --db",
                   store->path);
}

gb_status gb_sql_fail(const gb_store *store) {
    int code = sqlite3_errcode(store->db), cause = sqlite3_system_errno(store->db);
    if (code == SQLITE_NOTADB)
        return gb_fail_foreign_file(store);
    if (code == SQLITE_CORRUPT)
        return gb_fail(GB_BAD_INPUT, "the database %s is damaged", store->path);
    if (sqlite3_extended_errcode(store->db) == SQLITE_READONLY_ROLLBACK)
        return gb_fail(GB_FAILED,
                       "a writer of %s was killed, and the file is read-only: copy it with "
                       "%s-journal to a folder that you can write",
                       store->path, store->path);
    if (code == SQLITE_BUSY)
        return gb_fail(GB_FAILED, "another program keeps %s locked", store->path);
    if ((code == SQLITE_CANTOPEN || code == SQLITE_IOERR) && cause)
        return gb_fail(GB_FAILED, "%s: %s: %s", store->path, sqlite3_errmsg(store->db),
                       strerror(cause));
    return gb_fail(GB_FAILED, "%s: %s", store->path, sqlite3_errmsg(store->db));
}

gb_status gb_sql_execute(gb_store *store, const char *sql) {
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) ? gb_sql_fail(store) : GB_OK;
}

gb_status gb_sql_prepare(gb_store *store, const char *sql, sqlite3_stmt **statement) {
    return sqlite3_prepare_v2(store->db, sql, -1, statement, NULL) ? gb_sql_fail(store) : GB_OK;
}

gb_status gb_sql_begin(gb_store *store) {
    /* A deferred transaction that meets another writer fails at once, whatever the time-out. */
    return gb_sql_execute(store, "BEGIN IMMEDIATE");
}

gb_status gb_sql_end(gb_store *store, gb_status status) {
    if (!status)
        status = gb_sql_execute(store, "COMMIT");
    if (status)
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    return status;
}

gb_field gb_text_field(const char *column, const char *text) {
    return (gb_field){column, text && *text ? SQLITE_TEXT : SQLITE_NULL, .text = text};
}

gb_field gb_integer_field(const char *column, int64_t value) {
    return (gb_field){column, SQLITE_INTEGER, .integer = value};
}

gb_field gb_optional_field(const char *column, int64_t value) {
    return (gb_field){column, value == GB_NONE ? SQLITE_NULL : SQLITE_INTEGER, .integer = value};
}

gb_field gb_real_field(const char *column, double value) {
    return (gb_field){column, SQLITE_FLOAT, .real = value};
}

static int bind(sqlite3_stmt *statement, int index, const gb_field *field) {
    switch (field->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, index, field->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, index, field->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, index, field->text, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

static gb_status step(gb_store *store, sqlite3_stmt *statement, const gb_field *fields,
                      int64_t *first) {
    for (int i = 0; fields && fields[i].column; i++)
        if (bind(statement, i + 1, &fields[i]))
            return gb_sql_fail(store);
    int code = sqlite3_step(statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        return gb_sql_fail(store);
    if (first) {
        bool found = code == SQLITE_ROW && sqlite3_column_type(statement, 0) != SQLITE_NULL;
        *first = found ? sqlite3_column_int64(statement, 0) : GB_NONE;
    }
    return sqlite3_reset(statement) ? gb_sql_fail(store) : GB_OK;
}

gb_status gb_sql_run(gb_store *store, const char *sql, const gb_field *fields, int64_t *first) {
    sqlite3_stmt *statement = NULL;
    if (gb_sql_prepare(store, sql, &statement))
        return gb_failure();
    gb_status status = step(store, statement, fields, first);
    sqlite3_finalize(statement);
    return status;
}

static gb_status prepare_insert(gb_inserter *inserter, const gb_field *row) {
    sqlite3_str *text = sqlite3_str_new(inserter->store->db);
    sqlite3_str_appendf(text, "INSERT INTO %s (", inserter->table);
    for (size_t i = 0; row[i].column; i++)
        sqlite3_str_appendf(text, "%s\"%w\"", i ? ", " : "", row[i].column);
    for (size_t i = 0; row[i].column; i++)
        sqlite3_str_appendall(text, i ? ", ?" : ") VALUES (?");
    sqlite3_str_appendall(text, ")");
    char *sql = sqlite3_str_finish(text);
    gb_status status = gb_sql_prepare(inserter->store, sql, &inserter->statement);
    sqlite3_free(sql);
    return status;
}

void gb_inserter_add(gb_inserter *inserter, const gb_field *row) {
    if (!inserter->status && !inserter->statement)
        inserter->status = prepare_insert(inserter, row);
    if (!inserter->status)
        inserter->status = step(inserter->store, inserter->statement, row, NULL);
}

gb_status gb_inserter_finish(gb_inserter *inserter) {
    sqlite3_finalize(inserter->statement);
    inserter->statement = NULL;
    return inserter->status;
}

gb_status gb_sql_insert(gb_store *store, const char *table, const gb_field *row, int64_t *id) {
    gb_inserter inserter = {.store = store, .table = table};
    gb_inserter_add(&inserter, row);
    *id = sqlite3_last_insert_rowid(store->db);
    return gb_inserter_finish(&inserter);
}

gb_status gb_sql_intern(gb_store *store, const char *table, const gb_field *row, int64_t *id) {
    sqlite3_str *text = sqlite3_str_new(store->db);
    sqlite3_str_appendf(text, "SELECT id FROM %s", table);
    for (size_t i = 0; row[i].column; i++)
        sqlite3_str_appendf(text, " %s %s.\"%w\" IS ?", i ? "AND" : "WHERE", table, row[i].column);
    char *sql = sqlite3_str_finish(text);
    gb_status status = gb_sql_run(store, sql, row, id);
    sqlite3_free(sql);
    return status || *id != GB_NONE ? status : gb_sql_insert(store, table, row, id);
}
