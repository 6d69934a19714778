#include "cli/resume.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/shell.h"
#include "base/text.h"
#include "cli/run_options.h"
#include "report/results.h"
#include "run/resume.h"
#include "run/stored_program.h"

/* Leaves the id alone if there is none. */
static gb_status find_newest_unfinished(gb_store *store, int64_t *id) {
    json_t *runs = NULL;
    gb_status status = gb_store_fetch(store, GB_FETCH_RUNS, GB_NONE, &runs);
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        if (gb_is_resumable(run) && !json_object_get(run, "ended"))
            *id = gb_fetched_integer(run, "id");
    }
    json_decref(runs);
    return status;
}

/* Of two equal options the later counts, so what was typed now follows what was stored. */
static gb_list words_for(const gb_invocation *invocation, const json_t *run, const char *database) {
    gb_list words = {.item_size = sizeof(char *)};
    g_autofree char **stored = NULL;
    g_shell_parse_argv(gb_fetched_text(run, "command"), NULL, &stored, NULL);
    for (char **word = stored; word && *word; word++)
        gb_list_add(&words, word);
    gb_list typed = gb_forwarded_options("");
    for (char **word = typed.items; *word; word++)
        gb_list_add(&words, word);
    gb_list_free(&typed);
    char *own[] = {
        gb_format("--db=%s", database),
        gb_format("--format=%s", invocation->format_name ? invocation->format_name : "table"),
        gb_format("--resume"), gb_format("%" PRId64, gb_fetched_integer(run, "id")), NULL};
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        gb_list_add(&words, &own[i]);
    return words;
}

static gb_status start_again(const gb_invocation *invocation, const json_t *run, const char *path) {
    int64_t id = gb_fetched_integer(run, "id");
    if (!gb_is_resumable(run))
        return gb_fail(GB_BAD_INPUT,
                       "run %" PRId64 " was not made by \"gpubench run\"; repeat the import, "
                       "replay or gate, or merge the missing shards",
                       id);
    /* Before its plug-ins are loaded: the command of another machine is not ours to start. */
    if (!gb_ran_on_this_host(run))
        return gb_fail(GB_BAD_INPUT, "run %" PRId64 " can be resumed only on %s", id,
                       gb_fetched_text(run, "host"));
    const char *directory = gb_fetched_text(run, "working_directory");
    char *database = realpath(path, NULL);
    gb_list words = words_for(invocation, run, database ? database : path);
    if (chdir(directory) == 0)
        execv("/proc/self/exe", words.items);
    gb_fail(GB_FAILED, "cannot resume run %" PRId64 " in %s: %s", id, directory, strerror(errno));
    gb_free_texts(&words);
    free(database);
    return GB_FAILED;
}

gb_status gb_resume_stored_command(gb_invocation *invocation) {
    bool is_named = invocation->argument_count > 0;
    gb_store *store = NULL;
    int64_t id = 0;
    json_t *rows = NULL;
    gb_status status = GB_OK;
    if (gb_store_open_run(invocation->database, is_named ? invocation->arguments[0] : "latest",
                          &store, &id) ||
        (!is_named && find_newest_unfinished(store, &id)) ||
        gb_store_fetch(store, GB_FETCH_RUN, id, &rows))
        status = gb_failure();
    const json_t *run = json_array_get(rows, 0);
    if (!status && json_object_get(run, "ended")) {
        fprintf(stderr, "gpubench: run %" PRId64 " is finished already\n", id);
        invocation->exit_status = (int)gb_fetched_integer(run, "exit_status");
        status = gb_print_results(store, id, invocation->format, stdout);
    } else if (!status) {
        status = start_again(invocation, run, gb_store_path(store));
    }
    json_decref(rows);
    gb_store_close(store);
    return status;
}
