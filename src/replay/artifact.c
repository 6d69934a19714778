#include "replay/artifact.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/shell.h"
#include "base/text.h"
#include "replay/belongings.h"
#include "replay/plan.h"
#include "results/copy.h"
#include "run/cases.h"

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
    if (!status && strncmp(text, "#!", 2) == 0)
        chmod(path, 0755);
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

/* The reviewer should not be the one to find that an input has changed since the run. Those of
 * plug-ins' algorithms cannot be read here. */
static gb_status check_inputs(json_t *measured, const gb_algorithm *const *algorithms,
                              const char *moved) {
    gb_run_request request = {.algorithms = algorithms, .choice.input = moved, .devices = "cpu"};
    gb_replay_plan plan;
    gb_plan_replay(measured, &request, &plan);
    gb_status status = GB_OK;
    for (size_t i = 0; i < plan.cases.count && !status; i++) {
        const gb_planned_case *planned = (gb_planned_case *)plan.cases.items + i;
        if (!planned->input || !*planned->input_digest.hex)
            continue;
        gb_ready_case *ready = gb_new(1, sizeof *ready);
        status = gb_case_open(planned, ready);
        if (!status && *ready->input_digest.hex &&
            !gb_digest_equal(ready->input_digest, planned->input_digest))
            status = gb_fail(GB_BAD_INPUT,
                             "%s has changed since the run; --input can name the file as it was",
                             planned->input);
        gb_case_close(ready);
        free(ready);
    }
    gb_plan_free(&plan.cases);
    return status;
}

static gb_status gather(gb_stored_run run, const gb_algorithm *const *algorithms, const char *moved,
                        const char *folder) {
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
    status = status ? status : check_inputs(measured, algorithms, moved);
    json_decref(measured);
    gb_store_close(copy.store);
    free(kernels);
    free(inputs);
    free(database);
    return status;
}

/* By tar, since libarchive's writer cannot be linked without every format and cipher that it knows.
 * It follows the links to the inputs. */
static bool pack(const char *path, const void *contents) {
    char *folder = gb_format("%s/..", (const char *)contents);
    char *command =
        GB_SHELL_WORDS("tar", "--create", "--gzip", "--dereference", "--numeric-owner",
                       "--force-local", "--file", path, "--directory", folder, basename(contents));
    int ending = system(command);
    free(command);
    free(folder);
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
    char *contents = gb_format("%s/gpubench-run-%" PRId64, folder, run_id);
    gb_status status = gather((gb_stored_run){store, run_id}, algorithms, input, contents);
    if (!status && path)
        status = gb_replace_file(path, pack, contents);
    else if (!status && !pack("-", contents))
        status = gb_fail(GB_FAILED, "tar could not write the artifact");
    free(contents);
    gb_remove_folder(folder);
    return status;
}
