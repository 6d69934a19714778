/* Opens a database, and makes or upgrades its schema. It keeps SQLite's rollback journal rather
 * than a write-ahead log: between transactions all is then in one file, which any tool can read
 * from a read-only folder. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/status.h"
#include "results/sql.h"

enum { APPLICATION_ID = 0x47505542 }; /* "GPUB" */

/* schema_N.sql takes a database from version N - 1 to N. An empty file is version 0. */
enum { SCHEMA_VERSION = 2 };

static gb_status require_known(const gb_store *store, int64_t version) {
    if (version == GB_NONE)
        return gb_fail_foreign_file(store);
    if (version > SCHEMA_VERSION)
        return gb_fail(GB_BAD_INPUT,
                       "%s was written by a newer gpubench: its schema is version %" PRId64
                       ", and this program knows up to %d",
                       store->path, version, SCHEMA_VERSION);
    return GB_OK;
}

/* This comes first, for even a query would replay another program's journal or write-ahead log into
 * its file. The bytes come through SQLite's own descriptor, since closing a second one would drop
 * the process's locks.
 */
static gb_status check_header(gb_store *store) {
    enum { USER_VERSION_AT = 60, APPLICATION_ID_AT = 68, HEADER_SIZE = 100 };
    static const char magic[] = "SQLite format 3";
    uint32_t header[HEADER_SIZE / 4];
    sqlite3_file *file = NULL;
    if (sqlite3_file_control(store->db, "main", SQLITE_FCNTL_FILE_POINTER, &file) ||
        file->pMethods->xRead(file, header, sizeof header, 0) ||
        memcmp(header, magic, sizeof magic) != 0)
        return GB_OK;
    bool is_ours = GUINT32_FROM_BE(header[APPLICATION_ID_AT / 4]) == APPLICATION_ID;
    return require_known(store,
                         is_ours ? (int64_t)GUINT32_FROM_BE(header[USER_VERSION_AT / 4]) : GB_NONE);
}

static gb_status read_version(gb_store *store, int64_t *version) {
    /* One statement, so that another process cannot make the schema between its parts. */
    static const char sql[] =
        "SELECT CASE WHEN application_id = ? AND user_version > 0 THEN user_version"
        "  WHEN application_id = 0 AND user_version = 0"
        "    AND NOT EXISTS (SELECT * FROM sqlite_master) THEN 0 END "
        "FROM pragma_application_id, pragma_user_version";
    if (gb_sql_run(store, sql, GB_ID(APPLICATION_ID), version))
        return gb_failure();
    store->is_old = *version < SCHEMA_VERSION;
    return require_known(store, *version);
}

static void fill_new_columns(const gb_store *store, const gb_record_type *type, GString *sql) {
    for (const gb_field *field = type->fields; field->name; field++)
        if (field->before && gb_sql_lacks(store, type, field))
            g_string_append_printf(sql, "UPDATE %1$s AS m SET %2$s = %3$s WHERE %2$s IS NOT %3$s;",
                                   type->table, field->name, field->before);
}

static gb_status migrate(gb_store *store) {
    /* Another process may have done this while we waited for the lock. */
    int64_t version = 0;
    if (read_version(store, &version))
        return gb_failure();
    g_autoptr(GString) sql = g_string_new(NULL);
    for (int i = (int)version + 1; i <= SCHEMA_VERSION; i++)
        g_string_append(sql, gb_embedded_text(gb_embedded_schemas, gb_intern("schema_%d.sql", i)));
    fill_new_columns(store, &gb_measurement_type, sql);
    GB_EACH (type, gb_detail_types, GB_DETAIL_LISTS)
        fill_new_columns(store, type, sql);
    g_string_append_printf(sql, "PRAGMA application_id = %d; PRAGMA user_version = %d",
                           APPLICATION_ID, SCHEMA_VERSION);
    store->is_old = false;
    return gb_sql_execute(store, sql->str);
}

/* An older file may be read-only, checked in, or still in use by an older program, so a reader
 * leaves it as it is, and works out what it lacks. */
static gb_status require_schema(gb_store *store, gb_store_mode mode) {
    int64_t version = 0;
    if (read_version(store, &version))
        return gb_failure();
    if (version == 0 && mode == GB_STORE_READ)
        return gb_fail(GB_BAD_INPUT, "%s is empty; \"gpubench run\" stores results", store->path);
    if (!store->is_old || mode == GB_STORE_READ)
        return GB_OK;
    return gb_sql_end(store, gb_sql_begin(store) || migrate(store));
}

/* ---- Opening and closing ---- */

enum { LOCK_WAIT_MS = 10 * 60 * 1000, SMALLEST_DATABASE = 512 };

static gb_status check_file(const gb_store *store, gb_store_mode mode) {
    struct stat file;
    if (stat(store->path, &file) == 0) {
        /* SQLite would take a file of one byte for an empty database, and overwrite it. */
        bool too_short = file.st_size > 0 && file.st_size < SMALLEST_DATABASE;
        return !S_ISREG(file.st_mode) || too_short ? gb_fail_foreign_file(store) : GB_OK;
    }
    if (errno != ENOENT)
        return gb_fail(GB_BAD_INPUT, "cannot open %s: %s", store->path, strerror(errno));
    if (mode == GB_STORE_READ)
        return gb_fail(GB_BAD_INPUT,
                       "there is no database at %s; \"gpubench run\" makes one, and --db names "
                       "another",
                       store->path);
    return GB_OK;
}

/* The folder matters even when the file exists, because the journal goes beside it, and not
 * beside a link to it. */
static gb_status check_writable(const char *path) {
    if (gb_make_parent_folders(path))
        return gb_failure();
    g_autofree char *resolved = realpath(path, NULL);
    g_autofree char *folder = g_path_get_dirname(resolved ? resolved : path);
    if (access(folder, W_OK))
        return gb_fail(GB_FAILED, "cannot write %s: the folder %s is read-only", path, folder);
    if (access(path, W_OK) && errno != ENOENT)
        return gb_fail(GB_FAILED, "cannot write %s: the file is read-only", path);
    return GB_OK;
}

static gb_status connect(gb_store *store, gb_store_mode mode) {
    /* Readers ask for writing too, to undo what a killed writer left half done. SQLite falls back
     * to reading alone where the file is read-only. */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    if (mode == GB_STORE_WRITE)
        flags |= SQLITE_OPEN_CREATE;
    /* The prefix keeps names such as ":memory:" and "file:x" plain file names. */
    g_autofree char *name = g_strconcat(store->path[0] == '/' ? "" : "./", store->path, NULL);
    if (sqlite3_open_v2(name, &store->db, flags, NULL) ||
        sqlite3_busy_timeout(store->db, LOCK_WAIT_MS))
        return gb_sql_fail(store);
    /* Others' files are opened too, so their views and triggers may call only harmless functions.
     */
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    if (check_header(store) || require_schema(store, mode))
        return gb_failure();
    if (mode == GB_STORE_READ)
        return gb_sql_execute(store, "PRAGMA query_only = ON");
    /* Making and deleting the journal would be most of a commit's time, so it stays until the end.
     */
    int64_t deletes = 0;
    if (gb_sql_run(store, "SELECT journal_mode = 'delete' FROM pragma_journal_mode", NULL,
                   &deletes))
        return gb_failure();
    store->keeps_journal = deletes && !gb_sql_execute(store, "PRAGMA journal_mode = PERSIST");
    return gb_sql_execute(store, "PRAGMA foreign_keys = ON");
}

static void finalize(void *statement) {
    sqlite3_finalize(statement);
}

gb_status gb_store_open(const char *path, gb_store_mode mode, gb_store **store) {
    g_autoptr(gb_store) opened = gb_new(1, sizeof *opened);
    *opened =
        (gb_store){.path = g_strdup(path),
                   .claims = -1,
                   .statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize),
                   .memory = gb_new_memory(),
                   .loaded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    *store = NULL;
    if (check_file(opened, mode) || (mode == GB_STORE_WRITE && check_writable(path)) ||
        connect(opened, mode))
        return gb_failure();
    *store = g_steal_pointer(&opened);
    return GB_OK;
}

void gb_store_close(gb_store *store) {
    if (!store)
        return;
    g_hash_table_unref(store->loaded);
    g_ptr_array_unref(store->memory);
    g_hash_table_unref(store->statements);
    if (store->keeps_journal)
        sqlite3_exec(store->db, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
    sqlite3_close(store->db);
    if (store->claims >= 0)
        close(store->claims);
    free(store->path);
    free(store);
}

const char *gb_store_path(const gb_store *store) {
    return store->path;
}

/* A run's writer locks a byte of the database's file, far beyond those that SQLite locks. */
bool gb_store_claim_run(gb_store *store, const char *uuid) {
    if (store->claims < 0)
        store->claims = open(store->path, O_RDWR | O_CLOEXEC);
    struct flock byte = {.l_type = F_WRLCK,
                         .l_whence = SEEK_SET,
                         .l_start = (1LL << 32) + (uint32_t)strtoul(uuid, NULL, 16),
                         .l_len = 1};
    return fcntl(store->claims, F_OFD_SETLK, &byte) == 0 || errno != EAGAIN;
}

/* ---- From what a user calls a run to its database and id ---- */

static bool is_number(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

static gb_status fail_unknown_run(gb_store *store, const char *name) {
    g_autoptr(GArray) runs = NULL;
    if (gb_load_runs(store, &runs))
        return gb_failure();
    if (runs->len == 0)
        return gb_fail(GB_BAD_INPUT, "%s holds no runs", store->path);
    if (is_number(name))
        return gb_fail(GB_BAD_INPUT, "%s has no run %s; \"gpubench runs\" lists them", store->path,
                       name);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    gb_text_index(names, "latest");
    GB_EACH_IN (const gb_run_record, run, runs)
        if (*run->label)
            gb_text_index(names, run->label);
    gb_fail_unknown("run", name, (const char *const *)names->pdata, names->len);
    return gb_blame(store->path);
}

static gb_status find_run(gb_store *store, const char *name, int64_t *run_id) {
    static const char sql[] = "SELECT coalesce((SELECT max(id) FROM runs WHERE ?1 = 'latest'),"
                              " (SELECT id FROM runs WHERE id = ?2),"
                              " (SELECT max(id) FROM runs WHERE label = ?1))";
    gb_cell id = is_number(name) ? gb_integer_cell(strtoll(name, NULL, 10)) : gb_null_cell();
    if (gb_sql_run(store, sql, GB_VALUES(gb_text_cell(name), id), run_id))
        return gb_failure();
    return *run_id == GB_NONE ? fail_unknown_run(store, name) : GB_OK;
}

/* The FILE of FILE:RUN, or NULL. Labels may hold colons too, so FILE must end in .db, or
 * have some other ending and exist. */
static char *file_part(const char *name) {
    for (const char *colon = strchr(name, ':'); colon; colon = strchr(colon + 1, ':')) {
        g_autofree char *path = g_strndup(name, colon - name);
        const char *ending = strrchr(path, '.');
        if (ending && (strcmp(ending, ".db") == 0 || gb_is_regular_file(path)))
            return g_steal_pointer(&path);
    }
    return NULL;
}

gb_status gb_store_open_run(const char *path, const char *name, gb_stored_run *run) {
    g_autofree char *file = file_part(name);
    if (gb_store_open(file ? file : path, GB_STORE_READ, &run->store) || !run->store)
        return gb_failure();
    return find_run(run->store, file ? name + strlen(file) + 1 : name, &run->id);
}
