#include "gate/side.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <glib.h>

#include "base/digest.h"
#include "base/files.h"
#include "base/lifeline.h"
#include "base/text.h"
#include "results/store.h"
#include "run/run.h"

enum { LONGEST_LOG = 64 << 20, SHOWN_LOG = 2000 };

static void add_option(GPtrArray *words, const char *option, const char *value) {
    if (!value)
        return;
    g_ptr_array_add(words, (char *)option);
    g_ptr_array_add(words, (char *)value);
}

char *gb_side_command(const gb_side *side, const gb_measurement_record *row) {
    gb_selector selector = side->selector;
    if (row)
        selector = (gb_selector){row->problem.name, row->variant, row->device->id};
    g_autofree char *self = realpath("/proc/self/exe", NULL);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    if (!side->command)
        g_ptr_array_add(words, self ? self : "gpubench");
    if (side->replayed) {
        add_option(words, "replay", side->replayed);
        add_option(words, "--processes", "1");
    } else {
        g_ptr_array_add(words, "run");
    }
    for (const char *const *option = side->options; *option; option++)
        g_ptr_array_add(words, (char *)*option);
    add_option(words, "--shard", row ? NULL : side->shard);
    add_option(words, "--case", selector.case_glob);
    add_option(words, "--variant", selector.variants);
    add_option(words, "--device", selector.devices);
    g_ptr_array_add(words, NULL);
    g_autofree char *line = gb_shell_words((const char *const *)words->pdata);
    return side->command ? g_strdup_printf("%s %s", side->command, line) : g_strdup(line);
}

/* Absolute, since the command may change its directory. */
static gb_status find_cache(const gb_side *side, char **folder) {
    const char *command = side->command ? side->command : "";
    g_autofree char *name =
        g_strdup_printf("%s-%.8s", side->role, gb_digest_bytes(command, strlen(command)).hex);
    g_autofree char *path = gb_cache_path("sides", name);
    if (gb_make_folders(path))
        return gb_failure();
    *folder = realpath(path, NULL);
    return *folder
               ? GB_OK
               : gb_fail(GB_FAILED, "cannot find the %s's cache: %s", side->role, strerror(errno));
}

static gb_status fail_with_log(const gb_side *side, const char *log, int code) {
    g_autofree char *text = NULL;
    size_t size = 0;
    gb_read_file(log, LONGEST_LOG, &text, &size);
    while (text && size && text[size - 1] == '\n')
        text[--size] = '\0';
    /* A shell gives 126 or 127 for a command that it cannot start. */
    return gb_fail(code == 2 || code == 126 || code == 127 ? GB_BAD_INPUT : GB_FAILED,
                   "the %s's command did not finish its run, and exited with %d:\n%s", side->role,
                   code, text ? text + (size > SHOWN_LOG ? size - SHOWN_LOG : 0) : "");
}

static bool open_whole_run(const char *database, int code, gb_stored_run *run) {
    gb_run_record record;
    gb_list measurements = {0};
    bool is_whole = !gb_store_open_run(database, "latest", &run->store, &run->id) &&
                    !gb_load_run(*run, &record) && *record.ended &&
                    !gb_load_stored(*run, &measurements) &&
                    !gb_has_hidden_failure(code, &measurements);
    gb_free_measurements(&measurements);
    return is_whole;
}

/* The run lies in a database of its own in the folder: the command may be another version, which
 * must not upgrade the user's. */
static gb_status invoke(const gb_side *side, const gb_measurement_record *only, const char *more,
                        const char *folder, gb_stored_run *run) {
    g_autofree char *cache = NULL;
    if (find_cache(side, &cache))
        return gb_failure();
    g_autofree char *database = g_strdup_printf("%s/run.db", folder);
    g_autofree char *log = g_strdup_printf("%s/log", folder);
    g_autofree char *quoted_cache = g_shell_quote(cache);
    g_autofree char *quoted_folder = g_shell_quote(folder);
    g_autofree char *command = gb_side_command(side, only);
    g_autofree char *line = g_strdup_printf(
        "export GPUBENCH_CACHE=%s%s; exec >/dev/null 2>%s/log\n%s %s --db %s/run.db", quoted_cache,
        only ? " " GB_PARTIAL_RUN "=1" : "", quoted_folder, command, more, quoted_folder);
    int ending = gb_run_on_lifeline(line);
    int code = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
    if (open_whole_run(database, code, run))
        return GB_OK;
    bool is_unreadable = code <= 1 && access(database, F_OK) == 0 && !run->store;
    return is_unreadable ? gb_failure() : fail_with_log(side, log, code);
}

static gb_status begin_pool(gb_side *side, gb_stored_run first) {
    if (side->pool.store)
        return GB_OK;
    if (gb_store_open(side->database, GB_STORE_WRITE, &side->pool.store))
        return gb_failure();
    gb_pool_record record = {side->role, side->label, side->gate_command};
    return gb_store_begin_pool(first.store, first.id, side->pool.store, &record, &side->pool.id);
}

gb_status gb_side_measure(gb_side *side, const gb_measurement_record *only) {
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

gb_status gb_side_reproduce(const gb_side *side, const gb_measurement_record *row,
                            const char *folder) {
    char *scratch = NULL;
    g_autofree char *more = GB_SHELL_WORDS("--repeat=1", "--repro", folder);
    gb_stored_run run = {0};
    gb_status status =
        gb_temporary_folder(&scratch) ? gb_failure() : invoke(side, row, more, scratch, &run);
    gb_store_close(run.store);
    gb_remove_folder(scratch);
    return status;
}

void gb_side_close(gb_side *side) {
    gb_store_close(side->pool.store);
    side->pool.store = NULL;
}
