#include "run/stored_program.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/host.h"
#include "base/shell.h"
#include "base/text.h"
#include "device/libraries.h"

bool gb_ran_on_this_host(const json_t *run) {
    struct utsname names = {0};
    uname(&names);
    return gb_fetched_is(run, "host", names.nodename);
}

/* By the time of the last change of status, which copying cannot set back. */
static bool is_unchanged_since(const char *path, const char *started) {
    struct stat file;
    struct tm parts;
    if (stat(path, &file) || !gmtime_r(&file.st_ctim.tv_sec, &parts))
        return false;
    char changed[48];
    strftime(changed, sizeof changed, "%Y-%m-%dT%H:%M:%S", &parts);
    gb_append_text(changed, sizeof changed, ".%03ldZ", file.st_ctim.tv_nsec / 1000000);
    return strcmp(changed, started) <= 0;
}

/* Where a shell in that directory finds it. */
static char *path_of(const char *program, const char *directory) {
    if (strchr(program, '/'))
        return *program == '/' ? gb_format("%s", program) : gb_format("%s/%s", directory, program);
    for (const char *folder = gb_variable_or("PATH", ""); *folder; folder += *folder == ':') {
        int length = (int)strcspn(folder, ":");
        char *path = gb_format("%.*s/%s", length, folder, program);
        if (access(path, X_OK) == 0)
            return path;
        free(path);
        folder += length;
    }
    return gb_format("%s/%s", directory, program);
}

static void add_word(gb_list *words, char *word) {
    gb_list_add(words, &word);
}

/* The arguments of `env` that turn this environment into the run's. */
static void add_variables(gb_list *words, const json_t *run) {
    json_t *variables = json_loads(gb_fetched_text(run, "variables"), 0, NULL);
    for (char **each = environ; *each; each++) {
        char *name = gb_format("%.*s", (int)strcspn(*each, "="), *each);
        if (gb_is_driver_variable(*each) && !json_object_get(variables, name))
            add_word(words, gb_format("--unset=%s", name));
        free(name);
    }
    for (void *each = json_object_iter(variables); each;
         each = json_object_iter_next(variables, each)) {
        const char *name = json_object_iter_key(each), *now = getenv(name);
        if (!now || !gb_fetched_is(variables, name, now))
            add_word(words, gb_format("%s=%s", name, gb_fetched_text(variables, name)));
    }
    json_decref(variables);
}

static void add_plugins(gb_list *files, const json_t *row) {
    json_t *plugins = json_loads(gb_fetched_text(row, "plugins"), 0, NULL);
    for (size_t i = 0; i < json_array_size(plugins); i++)
        if (json_is_string(json_array_get(plugins, i)))
            gb_add_distinct_text(files, json_string_value(json_array_get(plugins, i)));
    json_decref(plugins);
}

char *gb_stored_program(const json_t *run, const json_t *measured) {
    /* A side of a live gate keeps the gate's command, and not its own. */
    if (!gb_ran_on_this_host(run) || json_object_get(run, "role"))
        return NULL;
    g_auto(GStrv) typed = NULL;
    if (!g_shell_parse_argv(gb_fetched_text(run, "command"), NULL, &typed, NULL))
        return NULL;
    gb_list files = {.item_size = sizeof(char *)}, words = files;
    add_word(&files, path_of(*typed, gb_fetched_text(run, "working_directory")));
    for (size_t i = 0; i < json_array_size(measured); i++)
        add_plugins(&files, json_array_get(measured, i));
    add_variables(&words, run);
    const char *start = words.count ? "env " : "";
    bool is_unchanged = true;
    for (size_t i = 0; i < files.count; i++) {
        const char *path = ((char **)files.items)[i];
        is_unchanged &= is_unchanged_since(path, gb_fetched_text(run, "started"));
        add_word(&words, gb_format("%s%s", i ? "--plugin=" : "", path));
    }
    add_word(&words, NULL);
    char *line = gb_shell_words(words.items);
    char *command = is_unchanged ? gb_format("%s%s", start, line) : NULL;
    free(line);
    gb_free_texts(&words);
    gb_free_texts(&files);
    return command;
}
