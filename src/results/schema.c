/* Recognises our databases, and makes or upgrades their schema. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "results/sql.h"

enum { APPLICATION_ID = 0x47505542 }; /* "GPUB" */

static const unsigned char schema_1[] = {
#include "schema_1.inc"
};
static const unsigned char schema_2[] = {
#include "schema_2.inc"
};

/* Entry N takes a database from version N to N + 1. An empty file is version 0. */
static const unsigned char *const migrations[] = {schema_1, schema_2};

enum { SCHEMA_VERSION = sizeof migrations / sizeof *migrations };

void gb_distrust_schema(sqlite3 *db) {
    sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
}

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

static int64_t big_endian(const unsigned char *bytes) {
    return (int64_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

/* Even a query would replay another program's journal or write-ahead log into its file. The bytes
 * come through SQLite's own descriptor, since closing a second one would drop the process's locks.
 */
gb_status gb_check_header(gb_store *store) {
    enum { USER_VERSION_AT = 60, APPLICATION_ID_AT = 68, HEADER_SIZE = 100 };
    static const char magic[] = "SQLite format 3";
    unsigned char header[HEADER_SIZE];
    sqlite3_file *file = NULL;
    if (sqlite3_file_control(store->db, "main", SQLITE_FCNTL_FILE_POINTER, &file) ||
        file->pMethods->xRead(file, header, sizeof header, 0) ||
        memcmp(header, magic, sizeof magic) != 0)
        return GB_OK;
    bool is_ours = big_endian(header + APPLICATION_ID_AT) == APPLICATION_ID;
    return require_known(store, is_ours ? big_endian(header + USER_VERSION_AT) : GB_NONE);
}

static gb_status read_version(gb_store *store, int64_t *version) {
    /* One statement, so that another process cannot make the schema between its parts. */
    static const char sql[] =
        "SELECT CASE WHEN application_id = ? AND user_version > 0 THEN user_version"
        "  WHEN application_id = 0 AND user_version = 0"
        "    AND NOT EXISTS (SELECT * FROM sqlite_master) THEN 0 END "
        "FROM pragma_application_id, pragma_user_version";
    return gb_sql_run(store, sql, GB_ID(APPLICATION_ID), version) ? gb_failure()
                                                                  : require_known(store, *version);
}

static gb_status migrate(gb_store *store) {
    /* Another process may have done this while we waited for the lock. */
    int64_t version = 0;
    if (read_version(store, &version))
        return gb_failure();
    for (int i = 0; i < SCHEMA_VERSION; i++)
        if (i >= version && gb_sql_execute(store, (const char *)migrations[i]))
            return gb_failure();
    char *sql = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                APPLICATION_ID, SCHEMA_VERSION);
    gb_status status = gb_sql_execute(store, sql);
    free(sql);
    return status;
}

/* The file may be read-only, checked in, or still in use by an older program, so a reader leaves it
 * as it is. SQLite keeps a database without a name in memory, or in a file that it has unlinked. */
static gb_status switch_to_copy(gb_store *store) {
    sqlite3 *original = store->db;
    g_hash_table_remove_all(store->statements);
    sqlite3_open_v2("", &store->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    gb_distrust_schema(store->db);
    sqlite3_backup *backup = sqlite3_backup_init(store->db, "main", original, "main");
    bool is_copied = backup && sqlite3_backup_step(backup, -1) == SQLITE_DONE;
    is_copied &= sqlite3_backup_finish(backup) == SQLITE_OK;
    sqlite3_close(original);
    return is_copied ? GB_OK : gb_sql_fail(store);
}

gb_status gb_require_schema(gb_store *store, gb_store_mode mode) {
    int64_t version = 0;
    if (read_version(store, &version))
        return gb_failure();
    if (version == SCHEMA_VERSION)
        return GB_OK;
    if (version == 0 && mode == GB_STORE_READ)
        return gb_fail(GB_BAD_INPUT, "%s is empty; \"gpubench run\" stores results", store->path);
    if (mode == GB_STORE_READ && switch_to_copy(store))
        return gb_failure();
    return gb_sql_begin(store) ? gb_failure() : gb_sql_end(store, migrate(store));
}
