#include "replay/belongings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"

char *gb_input_place(const json_t *row) {
    const char *path = gb_fetched_text(row, "input_path");
    return gb_format("%.8s/%s", gb_digest_bytes(path, strlen(path)).hex, basename(path));
}

static bool is_only_input(const json_t *measured, const json_t *row) {
    for (size_t i = 0; i < json_array_size(measured); i++) {
        const json_t *other = json_array_get(measured, i);
        if (*gb_fetched_text(other, "input_path") && !gb_fetched_agree(other, row, "input_path"))
            return false;
    }
    return true;
}

/* Takes the candidate, and keeps the first that can be read. */
static void consider(char *candidate, char **path) {
    if (!*path && access(candidate, R_OK) == 0)
        *path = candidate;
    else
        free(candidate);
}

gb_status gb_locate_input(const json_t *measured, const json_t *row, const char *moved,
                          char **path) {
    const char *stored = gb_fetched_text(row, "input_path");
    struct stat file;
    *path = NULL;
    if (moved && stat(moved, &file))
        return gb_fail(GB_BAD_INPUT, "cannot read %s: %s", moved, strerror(errno));
    if (!*stored)
        return GB_OK;
    if (moved && S_ISDIR(file.st_mode)) {
        char *place = gb_input_place(row);
        consider(gb_format("%s/%s", moved, place), path);
        consider(gb_format("%s/%s", moved, basename(stored)), path);
        free(place);
    } else if (moved &&
               (is_only_input(measured, row) || strcmp(basename(moved), basename(stored)) == 0)) {
        *path = gb_format("%s", moved);
    }
    if (*stored != '/')
        consider(gb_format("%s/%s", gb_fetched_text(row, "working_directory"), stored), path);
    consider(gb_format("%s", stored), path);
    return *path ? GB_OK
                 : gb_fail(GB_BAD_INPUT,
                           "the input %s is no longer there; --input names the file, or the folder "
                           "that has it now",
                           stored);
}

gb_status gb_restore_kernels(gb_stored_run run, const char *folder, size_t *count) {
    json_t *files = NULL;
    gb_status status = gb_store_fetch(run.store, GB_FETCH_KERNEL_FILES, run.id, &files);
    *count = json_array_size(files);
    for (size_t i = 0; i < *count && !status; i++) {
        const char *name = gb_fetched_text(json_array_get(files, i), "name");
        const char *source = gb_fetched_text(json_array_get(files, i), "source");
        char *path = gb_format("%s/%s", folder, name);
        /* The database may be a stranger's. */
        status =
            strstr(path + strlen(folder), "/../")
                ? gb_fail(GB_BAD_INPUT, "the stored kernel file %s lies outside its folder", name)
                : gb_write_file(path, source, strlen(source));
        free(path);
    }
    json_decref(files);
    return status;
}
