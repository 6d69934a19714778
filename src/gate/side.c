#include "gate/side.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/files.h"
#include "base/lifeline.h"
#include "base/shell.h"
#include "base/text.h"
#include "results/copy.h"
#include "run/run.h"

enum { LONGEST_LOG = 64 << 20, SHOWN_LOG = 2000 };

static void add_option(gb_list *words, const char *option, const char *value) {
    if (!value)
        return;
    gb_list_add(words, &option);
    gb_list_add(words, &value);
}

static char *this_program(void) {
    char *path = realpath("/proc/self/exe", NULL);
    char *quoted = GB_SHELL_WORDS(path ? path : "gpubench");
    free(path);
    return quoted;
}

char *gb_side_command(const gb_side *side, const json_t *row) {
    gb_filters filters = side->filters;
    if (row)
        filters = (gb_filters){gb_fetched_text(row, "name"), gb_fetched_text(row, "variant"),
                               gb_fetched_text(row, "device")};
    gb_list words = {.item_size = sizeof(char *)};
    const char *verb = "run";
    if (side->replayed) {
        add_option(&words, "replay", side->replayed);
        add_option(&words, "--processes", "1");
    } else {
        gb_list_add(&words, &verb);
    }
    for (const char *const *option = side->options; *option; option++)
        gb_list_add(&words, option);
    add_option(&words, "--shard", row ? NULL : side->shard);
    add_option(&words, "--case", filters.case_glob);
    add_option(&words, "--variant", filters.variants);
    add_option(&words, "--device", filters.devices);
    gb_list_add(&words, NULL);
    char *options = gb_shell_words(words.items), *program = this_program();
    char *command = gb_format("%s %s", side->command ? side->command : program, options);
    free(program);
    free(options);
    gb_list_free(&words);
    return command;
}

/* Absolute, since the command may change its directory. */
static gb_status find_cache(const gb_side *side, char **folder) {
    const char *command = side->command ? side->command : "";
    char *name = gb_format("%s-%.8s", side->role, gb_digest_bytes(command, strlen(command)).hex);
    char *path = gb_cache_path("sides", name);
    gb_status status = gb_make_folders(path);
    *folder = status ? NULL : realpath(path, NULL);
    free(path);
    free(name);
    return status || *folder
               ? status
               : gb_fail(GB_FAILED, "cannot find the %s's cache: %s", side->role, strerror(errno));
}

static gb_status fail_with_log(const gb_side *side, const char *log, int code) {
    char *text = NULL;
    size_t size = 0;
    gb_read_file(log, LONGEST_LOG, &text, &size);
    while (text && size && text[size - 1] == '\n')
        text[--size] = '\0';
    /* A shell gives 126 or 127 for a command that it cannot start. */
    gb_fail(code == 2 || code == 126 || code == 127 ? GB_BAD_INPUT : GB_FAILED,
            "the %s's command did not finish its run, and exited with %d:\n%s", side->role, code,
            text ? text + (size > SHOWN_LOG ? size - SHOWN_LOG : 0) : "");
    free(text);
    return gb_failure();
}

static bool open_whole_run(const char *database, int code, gb_stored_run *run) {
    json_t *rows = NULL, *measured = NULL;
    bool is_whole = !gb_store_open_run(database, "latest", &run->store, &run->id) &&
                    !gb_store_fetch(run->store, GB_FETCH_RUN, run->id, &rows) &&
                    *gb_fetched_text(json_array_get(rows, 0), "ended") &&
                    !gb_store_fetch(run->store, GB_FETCH_MEASURED, run->id, &measured) &&
                    !gb_has_hidden_failure(code, measured);
    json_decref(measured);
    json_decref(rows);
    return is_whole;
}

/* The run lies in a database of its own in the folder: the command may be another version, which
 * must not upgrade the user's. */
static gb_status invoke(const gb_side *side, const json_t *only, const char *more,
                        const char *folder, gb_stored_run *run) {
    char *cache = NULL;
    if (find_cache(side, &cache))
        return gb_failure();
    char *database = gb_format("%s/run.db", folder), *log = gb_format("%s/log", folder);
    char *parts[] = {GB_SHELL_WORDS(cache), GB_SHELL_WORDS(log), gb_side_command(side, only),
                     GB_SHELL_WORDS(database)};
    char *line =
        gb_format("export GPUBENCH_CACHE=%s%s; exec >/dev/null 2>%s\n%s %s --db %s", parts[0],
                  only ? " " GB_PARTIAL_RUN "=1" : "", parts[1], parts[2], more, parts[3]);
    int ending = gb_run_on_lifeline(line);
    int code = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
    gb_status status = GB_OK;
    if (!open_whole_run(database, code, run))
        status = code <= 1 && access(database, F_OK) == 0 && !run->store
                     ? gb_failure()
                     : fail_with_log(side, log, code);
    free(line);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        free(parts[i]);
    free(log);
    free(database);
    free(cache);
    return status;
}

static gb_status begin_pool(gb_side *side, gb_stored_run first) {
    if (side->pool.store)
        return GB_OK;
    if (gb_store_open(side->database, GB_STORE_WRITE, &side->pool.store))
        return gb_failure();
    gb_pool_record record = {side->role, side->label, side->gate_command};
    return gb_store_begin_pool(first.store, first.id, side->pool.store, &record, &side->pool.id);
}

gb_status gb_side_measure(gb_side *side, const json_t *only) {
    char *folder = NULL;
    gb_stored_run run = {0};
    gb_status status = GB_OK;
    if (gb_temporary_folder(&folder) || invoke(side, only, "", folder, &run) ||
        begin_pool(side, run) ||
        gb_store_pool_run(run.store, run.id, side->pool.store, side->pool.id))
        status = gb_failure();
    gb_store_close(run.store);
    gb_remove_folder(folder);
    return status;
}

gb_status gb_side_reproduce(const gb_side *side, const json_t *row, const char *folder) {
    char *scratch = NULL, *more = GB_SHELL_WORDS("--repeat=1", "--repro", folder);
    gb_stored_run run = {0};
    gb_status status =
        gb_temporary_folder(&scratch) ? gb_failure() : invoke(side, row, more, scratch, &run);
    gb_store_close(run.store);
    gb_remove_folder(scratch);
    free(more);
    return status;
}

void gb_side_close(gb_side *side) {
    gb_store_close(side->pool.store);
    side->pool.store = NULL;
}
