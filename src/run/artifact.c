/* One archive with all that a reviewer needs to replay a run. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "kernel/algorithm.h"
#include "measure/cases.h"
#include "results/store.h"
#include "run/replay.h"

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
     "| `kernels/`, `suites/` | the author's own code, if any, for reading; the replay compiles "
     "and runs "
     "the copy in `run.db` |\n\n"
     "The scripts call `gpubench`, or the program that `GPUBENCH` names. Plug-ins are not packed: "
     "the replay names those that it needs.\n"},
};

static gb_status write_in(const char *folder, const char *name, const char *text) {
    g_autofree char *path = g_strdup_printf("%s/%s", folder, name);
    gb_status status = gb_write_file(path, text, strlen(text));
    if (!status && strncmp(text, "#!", 2) == 0)
        chmod(path, 0755);
    return status;
}

static gb_status link_as(const char *stored, const char *path, const char *folder) {
    g_autofree char *place = gb_input_place(stored);
    g_autofree char *link = g_build_filename(folder, "inputs", place, NULL);
    return path ? gb_link_file(path, link) : gb_fail_gone(stored);
}

static gb_status link_inputs(const GArray *all, const gb_measurement_record *row, const char *moved,
                             const char *folder) {
    g_autofree char *input = NULL;
    const gb_algorithm *described = NULL;
    if (gb_locate_input(all, row, moved, &input) ||
        (input && link_as(row->input_path, input, folder)) ||
        gb_restore_description(row, folder, &described))
        return gb_failure();
    g_autoptr(GPtrArray) data = g_ptr_array_new();
    if (described && gb_described(described))
        gb_list_data_files(gb_described(described), data);
    GB_EACH (stored, (const char **)data->pdata, data->len) {
        g_autofree char *path = gb_locate_data(*stored, moved);
        if (link_as(*stored, path, folder))
            return gb_failure();
    }
    return GB_OK;
}

static gb_status check_input(const gb_planned_case *planned) {
    g_autofree gb_ready_case *ready = gb_new(1, sizeof *ready);
    gb_status status = gb_case_open(planned, ready);
    if (!status && *ready->input_digest.hex &&
        !gb_digest_equal(ready->input_digest, planned->input_digest))
        status = gb_fail(GB_BAD_INPUT,
                         "%s has changed since the run; --input can name the file as it was",
                         planned->input);
    gb_case_close(ready);
    return status;
}

/* The reviewer should not be the one to find that an input has changed since the run. Those of
 * plug-ins' algorithms cannot be read here. */
static gb_status check_inputs(const GArray *all, const gb_algorithm *const *algorithms,
                              const char *moved) {
    g_autoptr(GHashTable) case_ids = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GArray) cases = gb_new_cases();
    GB_EACH_IN (gb_measurement_record, row, all)
        if (*row->input_path && *row->problem.input_digest &&
            g_hash_table_add(case_ids, &row->case_id))
            gb_plan_stored_case(algorithms, all, row, moved, cases);
    gb_status status = GB_OK;
    for (size_t i = 0; i < cases->len && !status; i++)
        status = check_input((gb_planned_case *)cases->data + i);
    return status;
}

static gb_status gather(gb_stored_run run, const gb_algorithm *const *algorithms, const char *moved,
                        const char *folder) {
    g_autofree char *database = g_strdup_printf("%s/run.db", folder);
    g_autofree char *inputs = g_strdup_printf("%s/inputs", folder);
    g_autoptr(gb_store) copy = NULL;
    g_autoptr(GArray) all = NULL;
    int64_t id = 0;
    size_t count = 0;
    if (gb_store_open(database, GB_STORE_WRITE, &copy) ||
        gb_store_copy_run(run.store, run.id, copy, &id) || gb_make_folders(inputs) ||
        gb_restore_kernels(run, folder, &count) || gb_load_stored(run, &all))
        return gb_failure();
    GB_EACH_IN (const gb_measurement_record, row, all)
        if (link_inputs(all, row, moved, folder))
            return gb_failure();
    GB_EACH (file, fixed_files, G_N_ELEMENTS(fixed_files))
        if (write_in(folder, file->name, file->text))
            return gb_failure();
    return check_inputs(all, algorithms, moved);
}

/* By tar, since libarchive's writer cannot be linked without every format and cipher that it knows.
 * It follows the links to the inputs. */
static bool pack(const char *path, const void *contents) {
    g_autofree char *folder = g_strdup_printf("%s/..", (const char *)contents);
    g_autofree char *command =
        GB_SHELL_WORDS("tar", "--create", "--gzip", "--dereference", "--numeric-owner",
                       "--force-local", "--file", path, "--directory", folder, basename(contents));
    int ending = system(command);
    errno = EIO;
    return ending == 0;
}

gb_status gb_write_artifact(gb_store *store, int64_t run_id, const gb_algorithm *const *algorithms,
                            const char *input, const char *path) {
    if (!path && isatty(STDOUT_FILENO))
        return gb_fail(GB_BAD_INPUT, "an artifact is a .tar.gz; name a file for it with --out");
    char *folder = NULL;
    if (gb_temporary_folder(&folder))
        return gb_failure();
    g_autofree char *contents = g_strdup_printf("%s/gpubench-run-%" PRId64, folder, run_id);
    gb_status status = gather((gb_stored_run){store, run_id}, algorithms, input, contents);
    if (!status && path)
        status = gb_replace_file(path, pack, contents);
    else if (!status && !pack("-", contents))
        status = gb_fail(GB_FAILED, "tar could not write the artifact");
    gb_remove_folder(folder);
    return status;
}
