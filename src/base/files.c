#include "base/files.h"

#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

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
    if (status) {
        free(*contents);
        *contents = NULL;
    }
    return status;
}

gb_status gb_make_folders(const char *path) {
    char *partial = gb_format("%s/", path);
    gb_status status = GB_OK;
    for (size_t i = 1; partial[i] && !status; i++) {
        if (partial[i] != '/')
            continue;
        partial[i] = '\0';
        if (mkdir(partial, 0777) && errno != EEXIST)
            status = gb_fail(GB_FAILED, "cannot make the folder %s: %s", partial, strerror(errno));
        partial[i] = '/';
    }
    free(partial);
    return status;
}

gb_status gb_make_parent_folders(const char *path) {
    char *copy = gb_format("%s", path);
    gb_status status = gb_make_folders(dirname(copy));
    free(copy);
    return status;
}

gb_status gb_write_file(const char *path, const void *contents, size_t size) {
    if (gb_make_parent_folders(path))
        return gb_failure();
    char *draft = gb_format("%s.%d.part", path, (int)getpid());
    FILE *file = fopen(draft, "wbe");
    bool written = file && fwrite(contents, 1, size, file) == size;
    if (file && fclose(file))
        written = false;
    gb_status status = GB_OK;
    if (!written || rename(draft, path)) {
        status = gb_fail(GB_FAILED, "cannot write %s: %s", path, strerror(errno));
        unlink(draft);
    }
    free(draft);
    return status;
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

gb_status gb_temporary_folder(char **path) {
    const char *root = variable("TMPDIR") ? variable("TMPDIR") : "/tmp";
    *path = gb_format("%s/gpubench-XXXXXX", root);
    if (mkdtemp(*path))
        return GB_OK;
    gb_fail(GB_FAILED, "cannot make a folder in %s: %s", root, strerror(errno));
    free(*path);
    *path = NULL;
    return GB_FAILED;
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk) {
    (void)file, (void)kind, (void)walk;
    return remove(path);
}

void gb_remove_folder(char *path) {
    if (path)
        nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(path);
}

char *gb_cache_path(const char *kind, const char *name) {
    const char *root = variable("GPUBENCH_CACHE");
    if (root)
        return gb_format("%s/%s/%s", root, kind, name);
    root = variable("XDG_CACHE_HOME");
    if (root)
        return gb_format("%s/gpubench/%s/%s", root, kind, name);
    root = variable("HOME");
    if (root && access(root, W_OK) == 0)
        return gb_format("%s/.cache/gpubench/%s/%s", root, kind, name);
    /* Batch jobs often have no writable home, and PoCL finds no device without a cache. */
    return gb_format(".gpubench-cache/%s/%s", kind, name);
}
