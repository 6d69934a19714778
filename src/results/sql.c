#include "results/sql.h"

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
    g_hash_table_remove_all(store->loaded);
    /* A deferred transaction that meets another writer fails at once, whatever the time-out. */
    return gb_sql_execute(store, "BEGIN IMMEDIATE");
}

gb_status gb_sql_end(gb_store *store, bool has_failed) {
    if (!has_failed && !gb_sql_execute(store, "COMMIT"))
        return GB_OK;
    sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    return gb_failure();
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
static gb_status prepare(gb_store *store, const char *sql, const gb_cell *values,
                         sqlite3_stmt **statement) {
    *statement = g_hash_table_lookup(store->statements, sql);
    if (!*statement) {
        if (sqlite3_prepare_v2(store->db, sql, -1, statement, NULL))
            return gb_sql_fail(store);
        g_hash_table_insert(store->statements, g_strdup(sql), *statement);
    }
    for (int i = 0; values && i < sqlite3_bind_parameter_count(*statement); i++)
        if (bind(*statement, i + 1, values[i]))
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
    return prepare(store, sql, values, &statement) ? gb_failure() : step(store, statement, first);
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

static void read_field(const gb_field *field, sqlite3_stmt *row, int column, void *record) {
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
    case GB_MEMBER_POINTER:
        *(const char **)member = gb_intern_owned(g_strdup(read_text(row, column)));
        break;
    case GB_MEMBER_CHARS:
        g_strlcpy(member, read_text(row, column), field->member.size);
        break;
    }
}

bool gb_sql_lacks(const gb_store *store, const gb_record_type *type, const gb_field *field) {
    /* A view is no table to this call, and neither version of ours changed one. */
#define HAS(column)                                                                                \
    !sqlite3_table_column_metadata(store->db, "main", type->table, column, NULL, NULL, NULL, NULL, \
                                   NULL)
    return store->is_old && !field->sql && HAS(NULL) && !HAS(field->name);
#undef HAS
}

gb_status gb_sql_select(gb_store *store, const gb_record_type *type, bool with_figures,
                        const char *source, const gb_cell *values, GArray **records) {
    *records = g_array_new(false, true, type->size);
    g_autoptr(GString) sql = g_string_new("SELECT ");
    for (const gb_field *field = type->fields; field->name; field++) {
        const char *given = field->is_figure && !with_figures   ? "NULL"
                            : !gb_sql_lacks(store, type, field) ? field->sql
                            : field->before                     ? field->before
                                                                : "NULL";
        g_string_append(sql, field == type->fields ? "" : ", ");
        g_string_append(g_string_append(sql, given ? "" : "m."), given ? given : field->name);
    }
    g_string_append_printf(sql, " FROM %s", source);
    sqlite3_stmt *statement = NULL;
    if (prepare(store, sql->str, values, &statement))
        return gb_failure();
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        void *record = gb_append(*records, NULL);
        for (int i = 0; type->fields[i].name; i++)
            read_field(&type->fields[i], statement, i, record);
    }
    return finish(store, statement, code);
}

gb_status gb_sql_select_of(gb_store *store, const gb_record_type *type, int64_t owner,
                           GArray **records) {
    g_autofree char *source = g_strdup_printf("%s m WHERE %s = ? ORDER BY %s", type->table,
                                              type->owner, type->order ? type->order : "sequence");
    return gb_sql_select(store, type, false, source, GB_ID(owner), records);
}

/* The format takes the table, its stored columns, and a parameter for each. An owner's id and the
 * place among its rows come last. */
static gb_status prepare_for(gb_store *store, const gb_record_type *type, const char *format,
                             sqlite3_stmt **statement) {
    g_autoptr(GString) columns = g_string_new(NULL), values = g_string_new(NULL);
    for (const gb_field *field = type->fields; field->name; field++)
        if (!field->sql)
            g_string_append(g_string_append(columns, ","), field->name);
    if (type->owner)
        g_string_append_printf(columns, ",%s%s", type->owner, type->order ? "" : ",sequence");
    for (const char *comma = columns->str; comma; comma = strchr(comma + 1, ','))
        g_string_append(values, ",?");
    g_autofree char *sql = g_strdup_printf(format, type->table, columns->str + 1, values->str + 1);
    return prepare(store, sql, NULL, statement);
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

static gb_status run_with(gb_store *store, const gb_record_type *type, const char *format,
                          const void *record, const gb_cell *more, int64_t *first) {
    sqlite3_stmt *statement = NULL;
    return prepare_for(store, type, format, &statement)
               ? gb_failure()
               : step_with(store, statement, type, record, more, first);
}

static const char insert[] = "INSERT INTO %s (%s) VALUES (%s)";

gb_status gb_sql_insert(gb_store *store, const gb_record_type *type, const void *record,
                        int64_t *id) {
    gb_status status = run_with(store, type, insert, record, NULL, NULL);
    *id = sqlite3_last_insert_rowid(store->db);
    return status;
}

gb_status gb_sql_update(gb_store *store, const gb_record_type *type, const void *record,
                        int64_t id) {
    return run_with(store, type, "UPDATE %s SET (%s) = (%s) WHERE id = ?", record, GB_ID(id), NULL);
}

gb_status gb_sql_intern(gb_store *store, const gb_record_type *type, const void *record,
                        int64_t *id) {
    if (run_with(store, type, "SELECT id FROM %s WHERE (%s) IS (%s)", record, NULL, id))
        return gb_failure();
    return *id == GB_NONE ? gb_sql_insert(store, type, record, id) : GB_OK;
}

gb_status gb_sql_append(gb_store *store, const gb_record_type *type, int64_t owner,
                        const void *records, size_t count) {
    sqlite3_stmt *statement = NULL;
    if (prepare_for(store, type, insert, &statement))
        return gb_failure();
    for (size_t i = 0; i < count; i++)
        if (step_with(store, statement, type, (const char *)records + i * type->size,
                      GB_VALUES(gb_integer_cell(owner), gb_integer_cell((int64_t)i)), NULL))
            return gb_failure();
    return GB_OK;
}
