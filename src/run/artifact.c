/* One archive with all that a reviewer needs to replay a run. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "measure/cases.h"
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

static gb_status check_input(const gb_planned_case *planned) {
    g_autoptr(gb_ready_case) ready = gb_new(1, sizeof *ready);
    if (gb_case_open(planned, ready))
        return gb_failure();
    if (*ready->input_digest.hex && !gb_digest_equal(ready->input_digest, planned->input_digest))
        return gb_fail(GB_BAD_INPUT,
                       "%s has changed since the run; --input can name the file as it was",
                       planned->input);
    return GB_OK;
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
    GB_EACH_IN (gb_planned_case, planned, cases)
        if (check_input(planned))
            return gb_failure();
    return GB_OK;
}

static gb_status gather(gb_stored_run run, const gb_algorithm *const *algorithms, const char *moved,
                        const char *folder) {
    g_autoptr(gb_store) copy = NULL;
    g_autoptr(GArray) all = NULL;
    if (gb_store_open(gb_intern("%s/run.db", folder), GB_STORE_WRITE, &copy) ||
        gb_store_copy_run(run, copy) || gb_make_folders(gb_intern("%s/inputs", folder)) ||
        gb_restore_kernels(run, folder, &(size_t){0}) || gb_load_stored(run, &all))
        return gb_failure();
    GB_EACH_RESULT (row, all)
        if (gb_link_inputs(all, row, moved, folder))
            return gb_failure();
    GB_EACH (file, fixed_files, G_N_ELEMENTS(fixed_files)) {
        const char *path = gb_join(folder, "/", file->name);
        if (gb_write_file(path, file->text, strlen(file->text)))
            return gb_failure();
        if (g_str_has_prefix(file->text, "#!"))
            chmod(path, 0755);
    }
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

gb_status gb_write_artifact(gb_stored_run run, const gb_algorithm *const *algorithms,
                            const char *input, const char *path) {
    if (!path && isatty(STDOUT_FILENO))
        return gb_fail(GB_BAD_INPUT, "an artifact is a .tar.gz; name a file for it with --out");
    g_autoptr(gb_folder) folder = NULL;
    if (gb_temporary_folder(&folder))
        return gb_failure();
    const char *contents = gb_intern("%s/gpubench-run-%" PRId64, folder, run.id);
    if (gather(run, algorithms, input, contents))
        return gb_failure();
    if (path)
        return gb_replace_file(path, pack, contents);
    return pack("-", contents) ? GB_OK : gb_fail(GB_FAILED, "tar could not write the artifact");
}
