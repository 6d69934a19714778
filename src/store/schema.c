/* Recognises our databases, and makes or upgrades their schema. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "store/sql.h"

enum { APPLICATION_ID = 0x47505542 }; /* "GPUB" */

static const unsigned char schema_1[] = {
#include "schema_1.inc"
};

/* Entry N takes a database from version N to N + 1. An empty file is version 0. */
static const unsigned char *const migrations[] = {schema_1};

enum { SCHEMA_VERSION = sizeof migrations / sizeof *migrations };

static gb_status read_version(gb_store *store, int64_t *version) {
    /* One statement, so that another process cannot make the schema between its parts. */
    static const char sql[] =
        "SELECT CASE WHEN application_id = ? AND user_version > 0 THEN user_version"
        "  WHEN application_id = 0 AND user_version = 0"
        "    AND NOT EXISTS (SELECT * FROM sqlite_master) THEN 0 END "
        "FROM pragma_application_id, pragma_user_version";
    const gb_field ours[] = {gb_integer_field("application_id", APPLICATION_ID), {0}};
    if (gb_sql_run(store, sql, ours, version))
        return gb_failure();
    if (*version == GB_NONE)
        return gb_fail_foreign_file(store);
    if (*version > SCHEMA_VERSION)
        return gb_fail(GB_BAD_INPUT,
                       "%s was written by a newer gpubench: its schema is version %" PRId64
                       ", and this program knows up to %d",
                       store->path, *version, SCHEMA_VERSION);
    return GB_OK;
}

static gb_status migrate(gb_store *store) {
    /* Another process may have done this while we waited for the lock. */
    int64_t version = 0;
    if (read_version(store, &version))
        return gb_failure();
    for (int i = 0; i < SCHEMA_VERSION; i++)
        if (i >= version && gb_sql_execute(store, (const char *)migrations[i]))
            return gb_failure();
    char *sql = gb_format("PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID,
                          SCHEMA_VERSION);
    gb_status status = gb_sql_execute(store, sql);
    free(sql);
    return status;
}

gb_status gb_require_schema(gb_store *store, gb_store_mode mode) {
    int64_t version = 0;
    if (read_version(store, &version))
        return gb_failure();
    if (version == SCHEMA_VERSION)
        return GB_OK;
    if (version == 0 && mode == GB_STORE_READ)
        return gb_fail(GB_BAD_INPUT, "%s is empty; \"gpubench run\" stores results", store->path);
    return gb_sql_begin(store) ? gb_failure() : gb_sql_end(store, migrate(store));
}
