#include "base/files.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/host.h"
#include "base/spawn.h"

gb_status gb_read_file(const char *path, size_t limit, char **contents, size_t *size) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return gb_fail(GB_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    FILE *copy = open_memstream(contents, size);
    char block[1 << 14];
    size_t total = 0;
    for (size_t got; total <= limit && (got = fread(block, 1, sizeof block, file)); total += got)
        fwrite(block, 1, got, copy);
    gb_status status = GB_OK;
    if (ferror(file))
        status = gb_fail(GB_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    else if (total > limit)
        status = gb_fail(GB_BAD_INPUT, "%s is larger than the limit of %s", path,
                         gb_bytes_text((double)limit).text);
    fclose(file);
    fclose(copy);
    if (status)
        g_clear_pointer(contents, free);
    return status;
}

gb_digest gb_digest_file(const char *path, size_t limit) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    size_t size = file ? g_mapped_file_get_length(file) : 0;
    return file && size <= limit ? gb_digest_bytes(g_mapped_file_get_contents(file), size)
                                 : (gb_digest){""};
}

void gb_read_field(const char *path, const char *prefix, char *text, size_t size) {
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char line[1024];
    while (fgets(line, sizeof line, file)) {
        if (g_str_has_prefix(line, prefix)) {
            line[strcspn(line, "\r\n")] = '\0';
            const char *rest = line + strlen(prefix);
            gb_copy_text(text, size, rest + strspn(rest, " \t:"));
            break;
        }
    }
    fclose(file);
}

bool gb_is_regular_file(const char *path) {
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

gb_status gb_make_folders(const char *path) {
    if (*path && g_mkdir_with_parents(path, ACCESSPERMS))
        return gb_fail(GB_FAILED, "cannot make the folder %s: %s", path, strerror(errno));
    return GB_OK;
}

gb_status gb_make_parent_folders(const char *path) {
    g_autofree char *parent = g_path_get_dirname(path);
    return gb_make_folders(parent);
}

static bool is_database(const char *path) {
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic] = "";
    FILE *file = fopen(path, "rbe");
    bool matches =
        file && fread(start, sizeof start, 1, file) == 1 && memcmp(start, magic, sizeof magic) == 0;
    if (file)
        fclose(file);
    return matches;
}

gb_status gb_replace_file(const char *path, bool (*write)(const char *path, const void *context),
                          const void *context) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return write(path, context)
                   ? GB_OK
                   : gb_fail(GB_FAILED, "cannot write %s: %s", path, strerror(errno));
    if (exists && is_database(path))
        return gb_fail(GB_BAD_INPUT, "%s is a database, and is not overwritten", path);
    if (gb_make_parent_folders(path))
        return gb_failure();
    g_autofree char *resolved = realpath(path, NULL);
    const char *target = resolved ? resolved : path;
    g_autofree char *draft = g_strdup_printf("%s.%d.part", target, (int)getpid());
    if (write(draft, context) && (!exists || chmod(draft, old.st_mode & ACCESSPERMS) == 0) &&
        rename(draft, target) == 0)
        return GB_OK;
    gb_fail(GB_FAILED, "cannot write %s: %s", path, strerror(errno));
    unlink(draft);
    return GB_FAILED;
}

typedef struct {
    const void *contents;
    size_t size;
} bytes;

static bool write_bytes(const char *path, const void *context) {
    const bytes *all = context;
    FILE *file = fopen(path, "wbe");
    bool is_written = file && fwrite(all->contents, 1, all->size, file) == all->size;
    return file && fclose(file) == 0 && is_written;
}

gb_status gb_write_file(const char *path, const void *contents, size_t size) {
    return gb_replace_file(path, write_bytes, &(bytes){contents, size});
}

char *gb_cache_path(const char *kind, const char *name) {
    const char *root = gb_variable_or("GPUBENCH_CACHE", NULL);
    if (root)
        return g_strdup_printf("%s/%s/%s", root, kind, name);
    root = gb_variable_or("XDG_CACHE_HOME", NULL);
    if (root)
        return g_strdup_printf("%s/gpubench/%s/%s", root, kind, name);
    root = gb_variable_or("HOME", NULL);
    if (root && access(root, W_OK) == 0)
        return g_strdup_printf("%s/.cache/gpubench/%s/%s", root, kind, name);
    /* Batch jobs often have no writable home, and PoCL finds no device without a cache. */
    return g_strdup_printf(".gpubench-cache/%s/%s", kind, name);
}

/* Temporary folders. A killed process cannot tidy up, so each folder has a watchdog: a shell in a
 * session of its own, which removes it when the socket from this process closes. */

/* A worker that is still dying may write there once more. */
static const char script[] = "exec >/dev/null 2>&1; read -r _; command -p rm -rf -- \"$0\"; "
                             "command -p sleep 1; command -p rm -rf -- \"$0\"";

static void stop_watching(void *watchdog) {
    gb_child_kill(watchdog);
    g_free(watchdog);
}

gb_status gb_temporary_folder(char **path) {
    const char *root = gb_variable_or("TMPDIR", "/tmp");
    *path = g_strdup_printf("%s/gpubench-XXXXXX", root);
    if (mkdtemp(*path)) {
        gb_child *watchdog = g_new(gb_child, 1);
        gb_spawn("/bin/sh", (const char *[]){"sh", "-c", script, *path, NULL}, environ,
                 GB_ON_STDIN_DETACHED, watchdog);
        g_dataset_set_data_full(*path, "watchdog", watchdog, stop_watching);
        return GB_OK;
    }
    gb_fail(GB_FAILED, "cannot make a folder in %s: %s", root, strerror(errno));
    g_clear_pointer(path, g_free);
    return GB_FAILED;
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk) {
    (void)file, (void)kind, (void)walk;
    return remove(path);
}

void gb_remove_folder(char *path) {
    if (!path)
        return;
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_dataset_destroy(path);
    free(path);
}

enum { SEAL_SIZE = sizeof(gb_digest) - 1, LARGEST_ENTRY = 1 << 30 };

static gb_digest seal(gb_digest key, const void *contents, size_t size) {
    return gb_digest_extend(gb_digest_bytes(contents, size), key.hex);
}

char *gb_cache_get(const char *kind, gb_digest key, size_t *size) {
    g_autofree char *path = gb_cache_path(kind, key.hex), *entry = NULL;
    size_t entry_size = 0;
    if (gb_read_file(path, LARGEST_ENTRY, &entry, &entry_size) || entry_size < SEAL_SIZE)
        return NULL;
    *size = entry_size - SEAL_SIZE;
    if (memcmp(entry + *size, seal(key, entry, *size).hex, SEAL_SIZE) != 0)
        return NULL;
    entry[*size] = '\0';
    return g_steal_pointer(&entry);
}

void gb_cache_put(const char *kind, gb_digest key, const void *contents, size_t size) {
    g_autofree char *path = gb_cache_path(kind, key.hex), *entry = gb_new(size + SEAL_SIZE, 1);
    memcpy(entry, contents, size);
    memcpy(entry + size, seal(key, contents, size).hex, SEAL_SIZE);
    gb_write_file(path, entry, size + SEAL_SIZE);
}

bool gb_is_suite(const char *plugin) {
    return g_str_has_prefix(plugin, GB_SUITE_PREFIX);
}

const char *gb_suite_in(const char *plugin) {
    const char *mark = strstr(plugin, "/./");
    return mark ? mark + strlen("/.") : plugin + strlen(GB_SUITE_PREFIX);
}

const char *gb_embedded_text(const gb_embedded_file *table, const char *name) {
    while (table->name && strcmp(table->name, name) != 0)
        table++;
    return table->text;
}
