#include "replay/artifact.h"

#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <archive.h>
#include <archive_entry.h>

#include "base/files.h"
#include "base/text.h"
#include "replay/belongings.h"
#include "store/copy.h"

#define SCRIPT_START "#!/bin/sh\nset -eu\nhere=$(dirname \"$0\")\n"

static const struct {
    const char *name, *text;
} fixed_files[] = {
    {"replay.sh", SCRIPT_START "exec \"${GPUBENCH:-gpubench}\" replay \"$here/run.db:1\" --input "
                               "\"$here/inputs\" \\\n    --db \"$here/replays.db\" \"$@\"\n"},
    {"plot.sh", SCRIPT_START
     "exec \"${GPUBENCH:-gpubench}\" plot 1 --db \"$here/run.db\" --out \"$here/plots\" \"$@\"\n"},
    {"README.md",
     "# A gpubench run\n\n"
     "| File | Is |\n|---|---|\n"
     "| `run.db` | every time and check; `gpubench show --db run.db` prints them, with the version "
     "and commit of gpubench to use |\n"
     "| `replay.sh` | runs it again, and exits with 1 if an answer differs; it takes the options "
     "of `gpubench replay`, such as `--device cpu` |\n"
     "| `plot.sh` | draws the plots into `plots/` |\n"
     "| `inputs/` | the input files; generated inputs are made again from their seeds |\n"
     "| `kernels/` | the author's own kernels, if any, for reading; the replay compiles and runs "
     "the copy in `run.db` |\n\n"
     "The scripts call `gpubench`, or the program that `GPUBENCH` names. Plug-ins are not packed: "
     "the replay names those that it needs.\n"},
};

static gb_status write_in(const char *folder, const char *name, const char *text) {
    char *path = gb_format("%s/%s", folder, name);
    gb_status status = gb_write_file(path, text, strlen(text));
    free(path);
    return status;
}

static gb_status link_input(const json_t *measured, const json_t *row, const char *moved,
                            const char *folder) {
    char *path = NULL;
    if (gb_locate_input(measured, row, moved, &path))
        return gb_failure();
    if (!path)
        return GB_OK;
    char *place = gb_input_place(row), *link = gb_format("%s/inputs/%s", folder, place),
         *target = realpath(path, NULL);
    gb_status status = gb_make_parent_folders(link);
    if (!status && (!target || (symlink(target, link) && errno != EEXIST)))
        status = gb_fail(GB_FAILED, "cannot pack %s: %s", path, strerror(errno));
    free(target);
    free(link);
    free(place);
    free(path);
    return status;
}

static gb_status gather(gb_stored_run run, const char *moved, const char *folder) {
    char *database = gb_format("%s/run.db", folder), *inputs = gb_format("%s/inputs", folder),
         *kernels = gb_format("%s/kernels", folder);
    gb_stored_run copy = {0};
    json_t *measured = NULL;
    size_t count = 0;
    gb_status status = GB_OK;
    if (gb_store_open(database, GB_STORE_WRITE, &copy.store) ||
        gb_store_copy_run(run.store, run.id, copy.store, &copy.id) || gb_make_folders(inputs) ||
        gb_restore_kernels(run, kernels, &count) ||
        gb_store_fetch(run.store, GB_FETCH_MEASURED, run.id, &measured))
        status = gb_failure();
    for (size_t i = 0; i < json_array_size(measured) && !status; i++)
        status = link_input(measured, json_array_get(measured, i), moved, folder);
    for (size_t i = 0; i < sizeof fixed_files / sizeof *fixed_files && !status; i++)
        status = write_in(folder, fixed_files[i].name, fixed_files[i].text);
    json_decref(measured);
    gb_store_close(copy.store);
    free(kernels);
    free(inputs);
    free(database);
    return status;
}

static bool copy_contents(struct archive *archive, const char *path) {
    FILE *file = fopen(path, "rbe");
    char block[1 << 16];
    bool is_copied = file;
    for (size_t got; is_copied && (got = fread(block, 1, sizeof block, file));)
        is_copied = archive_write_data(archive, block, got) == (la_ssize_t)got;
    is_copied = is_copied && !ferror(file);
    if (file)
        fclose(file);
    return is_copied;
}

static bool add_entry(struct archive *archive, const FTSENT *file, const char *name) {
    bool is_folder = file->fts_info == FTS_D;
    const char *ending = strrchr(name, '.');
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, is_folder ? AE_IFDIR : AE_IFREG);
    archive_entry_set_perm(entry,
                           is_folder || (ending && strcmp(ending, ".sh") == 0) ? 0755 : 0644);
    archive_entry_set_size(entry, is_folder ? 0 : file->fts_statp->st_size);
    archive_entry_set_mtime(entry, file->fts_statp->st_mtime, 0);
    bool is_added = archive_write_header(archive, entry) >= ARCHIVE_WARN &&
                    (is_folder || copy_contents(archive, file->fts_path));
    archive_entry_free(entry);
    return is_added;
}

/* It follows the links to the inputs. */
static gb_status pack(char *folder, int64_t run_id, FILE *out) {
    struct archive *archive = archive_write_new();
    archive_write_add_filter_gzip(archive);
    archive_write_set_format_gnutar(archive);
    archive_write_set_bytes_in_last_block(archive, 1);
    FTS *walk = fts_open((char *[]){folder, NULL}, FTS_LOGICAL, NULL);
    bool is_packed = walk && archive_write_open_FILE(archive, out) == ARCHIVE_OK;
    for (FTSENT *file; is_packed && (file = fts_read(walk));) {
        char *name =
            gb_format("gpubench-run-%" PRId64 "%s", run_id, file->fts_path + strlen(folder));
        is_packed = file->fts_info == FTS_DP || add_entry(archive, file, name);
        free(name);
    }
    gb_status status = GB_OK;
    if (!is_packed || archive_write_close(archive) != ARCHIVE_OK)
        status = gb_fail(GB_FAILED, "cannot write the artifact: %s", strerror(errno));
    if (walk)
        fts_close(walk);
    archive_write_free(archive);
    return status;
}

gb_status gb_write_artifact(gb_store *store, int64_t run_id, const char *input, FILE *out) {
    if (isatty(fileno(out)))
        return gb_fail(GB_BAD_INPUT, "an artifact is a .tar.gz; name a file for it with --out");
    char *folder = NULL;
    gb_status status = GB_OK;
    if (gb_temporary_folder(&folder) || gather((gb_stored_run){store, run_id}, input, folder) ||
        pack(folder, run_id, out))
        status = gb_failure();
    gb_remove_folder(folder);
    return status;
}
