#include "results/sql.h"

#include <math.h>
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

gb_status gb_sql_begin(gb_store *store) {
    /* A write may end a run, or give a deleted row's id to another. */
    g_hash_table_remove_all(store->runs);
    g_hash_table_remove_all(store->devices);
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

static int bind(sqlite3_stmt *statement, int index, gb_cell value) {
    switch (value.kind) {
    case GB_CELL_NULL:
        return sqlite3_bind_null(statement, index);
    case GB_CELL_TEXT:
    case GB_CELL_JSON:
        return sqlite3_bind_text(statement, index, value.text, -1, SQLITE_STATIC);
    case GB_CELL_REAL:
    case GB_CELL_DURATION:
        return sqlite3_bind_double(statement, index, value.real);
    default:
        return sqlite3_bind_int64(statement, index, value.integer);
    }
}

/* Preparing a statement can take longer than running it, so the store keeps each. */
static gb_status find_statement(gb_store *store, const char *sql, sqlite3_stmt **statement) {
    *statement = g_hash_table_lookup(store->statements, sql);
    if (*statement)
        return GB_OK;
    if (sqlite3_prepare_v2(store->db, sql, -1, statement, NULL))
        return gb_sql_fail(store);
    g_hash_table_insert(store->statements, g_strdup(sql), *statement);
    return GB_OK;
}

static gb_status bind_all(gb_store *store, sqlite3_stmt *statement, const gb_cell *values) {
    for (int i = 0; values && i < sqlite3_bind_parameter_count(statement); i++)
        if (bind(statement, i + 1, values[i]))
            return gb_sql_fail(store);
    return GB_OK;
}

/* Takes what the last step returned, and lets go of the statement's locks. */
static gb_status finish(gb_store *store, sqlite3_stmt *statement, int code) {
    gb_status status = code == SQLITE_ROW || code == SQLITE_DONE ? GB_OK : gb_sql_fail(store);
    sqlite3_reset(statement);
    return status;
}

static gb_status step(gb_store *store, sqlite3_stmt *statement, int64_t *first) {
    int code = sqlite3_step(statement);
    if (first) {
        bool found = code == SQLITE_ROW && sqlite3_column_type(statement, 0) != SQLITE_NULL;
        *first = found ? sqlite3_column_int64(statement, 0) : GB_NONE;
    }
    return finish(store, statement, code);
}

gb_status gb_sql_run(gb_store *store, const char *sql, const gb_cell *values, int64_t *first) {
    sqlite3_stmt *statement = NULL;
    if (find_statement(store, sql, &statement) || bind_all(store, statement, values))
        return gb_failure();
    return step(store, statement, first);
}

/* The statement, after freeing the text that it was built in. */
static gb_status find_built(gb_store *store, GString *sql, sqlite3_stmt **statement) {
    gb_status status = find_statement(store, sql->str, statement);
    g_string_free(sql, true);
    return status;
}

static const char *read_text(sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

static int64_t read_integer(const gb_field *field, sqlite3_stmt *row, int column) {
    for (int i = 0; field->names && field->names[i]; i++)
        if (strcmp(field->names[i], read_text(row, column)) == 0)
            return i;
    if (field->names)
        return 0;
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return field->is_positive ? 0 : GB_NONE;
    return sqlite3_column_int64(row, column);
}

static void read_field(gb_store *store, const gb_field *field, sqlite3_stmt *row, int column,
                       void *record) {
    void *member = (char *)record + field->member.offset;
    switch (field->member.type) {
    case GB_MEMBER_BOOL:
        *(bool *)member = sqlite3_column_int(row, column);
        break;
    case GB_MEMBER_INT:
        *(int *)member = (int)read_integer(field, row, column);
        break;
    case GB_MEMBER_INT64:
        *(int64_t *)member = read_integer(field, row, column);
        break;
    case GB_MEMBER_DOUBLE:
        *(double *)member = sqlite3_column_type(row, column) == SQLITE_NULL
                                ? NAN
                                : sqlite3_column_double(row, column);
        break;
    case GB_MEMBER_POINTER: {
        const char *text = read_text(row, column);
        *(const char **)member = *text ? g_string_chunk_insert_const(store->texts, text) : "";
        break;
    }
    case GB_MEMBER_CHARS:
        g_strlcpy(member, read_text(row, column), field->member.size);
        break;
    }
}

gb_status gb_sql_select(gb_store *store, const gb_record_type *type, bool with_figures,
                        const char *source, const gb_cell *values, gb_list *records) {
    *records = (gb_list){.item_size = type->size};
    GString *sql = g_string_new("SELECT ");
    for (const gb_field *field = type->fields; field->name; field++) {
        g_string_append(sql, field == type->fields ? "" : ", ");
        g_string_append(sql, field->sql ? "" : "m.");
        g_string_append(sql, field->is_figure && !with_figures ? "NULL"
                             : field->sql                      ? field->sql
                                                               : field->name);
    }
    g_string_append_printf(sql, " FROM %s", source);
    sqlite3_stmt *statement = NULL;
    if (find_built(store, sql, &statement) || bind_all(store, statement, values))
        return gb_failure();
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        void *record = gb_list_add(records, NULL);
        for (int i = 0; type->fields[i].name; i++)
            read_field(store, &type->fields[i], statement, i, record);
    }
    return finish(store, statement, code);
}

gb_status gb_sql_select_of(gb_store *store, const gb_record_type *type, int64_t owner,
                           gb_list *records) {
    char *source =
        g_strdup_printf("%s m WHERE %s = ? ORDER BY %s", type->table, type->owner, type->order);
    gb_status status = gb_sql_select(store, type, false, source, GB_ID(owner), records);
    g_free(source);
    return status;
}

/* Lists the stored columns, each with the suffix; or, without one, a parameter for each. */
static void append_columns(GString *sql, const gb_record_type *type, const char *separator,
                           const char *suffix) {
    const char *before = "";
    for (const gb_field *field = type->fields; field->name; field++) {
        if (field->sql)
            continue;
        g_string_append_printf(sql, "%s%s%s", before, suffix ? field->name : "?",
                               suffix ? suffix : "");
        before = separator;
    }
}

/* Runs a statement whose parameters are a record's stored columns, and then some more. */
static gb_status step_with(gb_store *store, sqlite3_stmt *statement, const gb_record_type *type,
                           const void *record, const gb_cell *more, int64_t *first) {
    int index = 1, code = SQLITE_OK;
    for (const gb_field *field = type->fields; field->name && !code; field++)
        if (!field->sql)
            code = bind(statement, index++, gb_field_cell(field, record));
    while (more && index <= sqlite3_bind_parameter_count(statement) && !code)
        code = bind(statement, index++, *more++);
    return code ? gb_sql_fail(store) : step(store, statement, first);
}

static gb_status find_insert(gb_store *store, const gb_record_type *type,
                             sqlite3_stmt **statement) {
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT INTO %s (", type->table);
    append_columns(sql, type, ", ", "");
    if (type->owner)
        g_string_append_printf(sql, ", %s%s", type->owner, type->has_sequence ? ", sequence" : "");
    g_string_append(sql, ") VALUES (");
    append_columns(sql, type, ", ", NULL);
    g_string_append(sql, type->has_sequence ? ", ?, ?)" : type->owner ? ", ?)" : ")");
    return find_built(store, sql, statement);
}

gb_status gb_sql_insert(gb_store *store, const gb_record_type *type, const void *record,
                        int64_t *id) {
    sqlite3_stmt *statement = NULL;
    if (find_insert(store, type, &statement) ||
        step_with(store, statement, type, record, NULL, NULL))
        return gb_failure();
    *id = sqlite3_last_insert_rowid(store->db);
    return GB_OK;
}

gb_status gb_sql_update(gb_store *store, const gb_record_type *type, const void *record,
                        int64_t id) {
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "UPDATE %s SET ", type->table);
    append_columns(sql, type, ", ", " = ?");
    g_string_append(sql, " WHERE id = ?");
    sqlite3_stmt *statement = NULL;
    if (find_built(store, sql, &statement))
        return gb_failure();
    return step_with(store, statement, type, record, GB_ID(id), NULL);
}

static gb_status find_last_sequence(gb_store *store, const gb_record_type *type, int64_t owner,
                                    int64_t *last) {
    char *sql =
        g_strdup_printf("SELECT max(sequence) FROM %s WHERE %s = ?", type->table, type->owner);
    gb_status status = gb_sql_run(store, sql, GB_ID(owner), last);
    g_free(sql);
    return status;
}

gb_status gb_sql_append(gb_store *store, const gb_record_type *type, int64_t owner,
                        const gb_list *records) {
    sqlite3_stmt *statement = NULL;
    int64_t sequence = GB_NONE;
    if (find_insert(store, type, &statement) ||
        (type->has_sequence && find_last_sequence(store, type, owner, &sequence)))
        return gb_failure();
    for (size_t i = 0; i < records->count; i++)
        if (step_with(store, statement, type, (const char *)records->items + i * type->size,
                      GB_VALUES(gb_integer_cell(owner), gb_integer_cell(++sequence)), NULL))
            return gb_failure();
    return GB_OK;
}

gb_status gb_sql_intern(gb_store *store, const gb_record_type *type, const void *record,
                        int64_t *id) {
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "SELECT id FROM %s WHERE ", type->table);
    append_columns(sql, type, " AND ", " IS ?");
    sqlite3_stmt *statement = NULL;
    if (find_built(store, sql, &statement) || step_with(store, statement, type, record, NULL, id))
        return gb_failure();
    return *id == GB_NONE ? gb_sql_insert(store, type, record, id) : GB_OK;
}
