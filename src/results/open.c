/* Opens and closes a database. It keeps SQLite's rollback journal rather than a write-ahead log:
 * between transactions it is then one file, which any tool can read from a read-only folder. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "results/sql.h"

enum { LOCK_WAIT_MS = 10 * 60 * 1000, SMALLEST_DATABASE = 512, TEXT_BLOCK = 1 << 16 };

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
    char *copy = realpath(path, NULL);
    copy = copy ? copy : g_strdup_printf("%s", path);
    const char *folder = dirname(copy);
    gb_status status = GB_OK;
    if (access(folder, W_OK))
        status = gb_fail(GB_FAILED, "cannot write %s: the folder %s is read-only", path, folder);
    else if (access(path, W_OK) && errno != ENOENT)
        status = gb_fail(GB_FAILED, "cannot write %s: the file is read-only", path);
    free(copy);
    return status;
}

static gb_status connect(gb_store *store, gb_store_mode mode) {
    /* Readers ask for writing too, to undo what a killed writer left half done. SQLite falls back
     * to reading alone where the file is read-only. */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    if (mode == GB_STORE_WRITE)
        flags |= SQLITE_OPEN_CREATE;
    /* The prefix keeps names such as ":memory:" and "file:x" plain file names. */
    char *name = g_strdup_printf("%s%s", store->path[0] == '/' ? "" : "./", store->path);
    int code = sqlite3_open_v2(name, &store->db, flags, NULL);
    free(name);
    if (code || sqlite3_busy_timeout(store->db, LOCK_WAIT_MS))
        return gb_sql_fail(store);
    gb_distrust_schema(store->db);
    if (gb_check_header(store) || gb_require_schema(store, mode))
        return gb_failure();
    return gb_sql_execute(store, mode == GB_STORE_WRITE ? "PRAGMA foreign_keys = ON"
                                                        : "PRAGMA query_only = ON");
}

static void finalize(void *statement) {
    sqlite3_finalize(statement);
}

gb_status gb_store_open(const char *path, gb_store_mode mode, gb_store **store) {
    gb_store *opened = gb_new(1, sizeof *opened);
    *opened =
        (gb_store){.path = g_strdup_printf("%s", path),
                   .claims = -1,
                   .statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize),
                   .texts = g_string_chunk_new(TEXT_BLOCK),
                   .memory = g_ptr_array_new_with_free_func(free),
                   .runs = g_hash_table_new(g_int64_hash, g_int64_equal),
                   .devices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    *store = NULL;
    if (check_file(opened, mode) || (mode == GB_STORE_WRITE && check_writable(path)) ||
        connect(opened, mode)) {
        gb_store_close(opened);
        return gb_failure();
    }
    *store = opened;
    return GB_OK;
}

void gb_store_close(gb_store *store) {
    if (!store)
        return;
    g_hash_table_unref(store->devices);
    g_hash_table_unref(store->runs);
    g_ptr_array_unref(store->memory);
    g_string_chunk_free(store->texts);
    g_hash_table_unref(store->statements);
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
