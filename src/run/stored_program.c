#include "run/stored_program.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include <glib.h>
#include <jansson.h>

#include "base/text.h"
#include "device/libraries.h"
#include "results/load.h"

bool gb_ran_on_this_host(const gb_run_record *run) {
    return g_str_equal(run->host, g_get_host_name());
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
    if (*program == '/')
        return g_strdup(program);
    char *found = strchr(program, '/') ? NULL : g_find_program_in_path(program);
    return found ? found : g_strdup_printf("%s/%s", directory, program);
}

/* `env` with the arguments that turn this environment into the run's, if it is another. */
static void add_variables(GPtrArray *words, const gb_run_record *run) {
    json_auto_t *variables = json_loads(run->environment, 0, NULL);
    g_auto(GStrv) current = g_get_environ();
    for (char **each = current; *each; each++) {
        g_autofree char *name = g_strndup(*each, strcspn(*each, "="));
        if (gb_is_driver_variable(*each) && !json_object_get(variables, name))
            g_ptr_array_add(words, g_strdup_printf("--unset=%s", name));
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(variables, name, value) {
        if (json_is_string(value) && g_strcmp0(json_string_value(value), getenv(name)) != 0)
            g_ptr_array_add(words, g_strdup_printf("%s=%s", name, json_string_value(value)));
    }
    if (words->len)
        g_ptr_array_insert(words, 0, g_strdup("env"));
}

static gb_status add_plugins(gb_stored_run run, GPtrArray *files) {
    g_autoptr(GArray) measurements = NULL;
    gb_status status = gb_load_stored(run, &measurements);
    for (size_t i = 0; i < measurements->len; i++) {
        g_auto(GStrv) plugins = gb_plugins_of(gb_measurement_at(measurements, i));
        for (char **plugin = plugins; *plugin; plugin++)
            if (!g_ptr_array_find_with_equal_func(files, *plugin, g_str_equal, NULL))
                g_ptr_array_add(files, g_strdup(*plugin));
    }
    return status;
}

gb_status gb_find_stored_program(gb_stored_run run, char **command) {
    *command = NULL;
    gb_run_record record;
    if (gb_load_run(run, &record))
        return gb_failure();
    /* A side of a live gate keeps the gate's command, and not its own. */
    g_auto(GStrv) typed = NULL;
    if (!gb_ran_on_this_host(&record) || *record.role ||
        !g_shell_parse_argv(record.command, NULL, &typed, NULL))
        return GB_OK;
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(files, path_of(*typed, record.working_directory));
    if (add_plugins(run, files))
        return gb_failure();
    add_variables(words, &record);
    for (size_t i = 0; i < files->len; i++) {
        if (!is_unchanged_since(files->pdata[i], record.started))
            return GB_OK;
        g_ptr_array_add(words,
                        g_strdup_printf("%s%s", i ? "--plugin=" : "", (char *)files->pdata[i]));
    }
    g_ptr_array_add(words, NULL);
    *command = gb_shell_words((const char *const *)words->pdata);
    return GB_OK;
}
