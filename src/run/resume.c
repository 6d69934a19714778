#include "run/resume.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <glib.h>
#include <jansson.h>

#include "base/text.h"
#include "device/libraries.h"
#include "results/store.h"
#include "run/progress.h"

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

/* ---- Resuming ---- */

/* Whether it was stored by the command `run`, and not by a gate or a merge. */
static bool is_resumable(const gb_run_record *run) {
    return *run->selection && !*run->role && !run->shard == !run->shards;
}

/* Leaves the id alone if there is none. */
static gb_status find_newest_unfinished(gb_stored_run *found) {
    g_autoptr(GArray) runs = NULL;
    gb_status status = gb_load_runs(found->store, &runs);
    GB_EACH_IN (const gb_run_record, run, runs) {
        if (is_resumable(run) && !*run->ended)
            found->id = run->id;
    }
    return status;
}

gb_status gb_open_resumed_run(const char *database, const char *name, gb_stored_run *run,
                              gb_run_record *record) {
    *run = (gb_stored_run){0};
    if (gb_store_open_run(database, name ? name : "latest", &run->store, &run->id) ||
        (!name && find_newest_unfinished(run)))
        return gb_failure();
    return gb_load_run(*run, record);
}

gb_status gb_restart_run(gb_stored_run run, const gb_run_record *record, char *const *options) {
    g_auto(GStrv) stored = NULL;
    if (!is_resumable(record) || !g_shell_parse_argv(record->command, NULL, &stored, NULL))
        return gb_fail(GB_BAD_INPUT,
                       "run %" PRId64 " was not made by \"gpubench run\"; repeat the import, "
                       "replay or gate, or merge the missing shards",
                       run.id);
    /* Before its plug-ins are loaded: the command of another machine is not ours to start. */
    if (!gb_ran_on_this_host(record))
        return gb_fail(GB_BAD_INPUT, "run %" PRId64 " can be resumed only on %s", run.id,
                       record->host);
    /* Of two equal options the later counts, so what was typed now follows what was stored. */
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (char **word = stored; *word; word++)
        g_ptr_array_add(words, g_strdup(*word));
    for (; *options; options++)
        g_ptr_array_add(words, g_strdup(*options));
    g_autofree char *database = realpath(gb_store_path(run.store), NULL);
    g_ptr_array_add(words,
                    g_strdup_printf("--db=%s", database ? database : gb_store_path(run.store)));
    g_ptr_array_add(words, g_strdup("--resume"));
    g_ptr_array_add(words, g_strdup_printf("%" PRId64, run.id));
    g_ptr_array_add(words, NULL);
    if (chdir(record->working_directory) == 0)
        execv("/proc/self/exe", (char **)words->pdata);
    return gb_fail(GB_FAILED, "cannot resume run %" PRId64 " in %s: %s", run.id,
                   record->working_directory, strerror(errno));
}

/* What the store lacks reads as "". */
static bool is_stored_as(const char *stored, const char *text) {
    return g_str_equal(stored, text ? text : "");
}

/* What would make the stored environment untrue of the run's further results, or NULL. */
static const char *difference_from(const gb_run_record *then, const gb_run_record *now) {
    const struct {
        const char *what, *then, *now;
    } texts[] = {
        {"host", then->host, now->host},
        {"build of gpubench", then->build_commit, now->build_commit},
        {"build of gpubench", then->compiler_flags, now->compiler_flags},
        {"set of driver and thread variables", then->environment, now->environment},
        {"selection of cases, devices, kernels or timing rules", then->selection, now->selection},
        {"label", then->label, now->label},
        {"submission", then->batch, now->batch},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (!is_stored_as(texts[i].then, texts[i].now))
            return texts[i].what;
    if (then->threads != now->threads)
        return "number of threads";
    return then->shard == now->shard && then->shards == now->shards ? NULL : "shard";
}

/* GB_BAD_INPUT says why this run cannot be the one. */
static gb_status claim(gb_store *store, const gb_run_record *run, const gb_run_record *record) {
    const char *difference = is_resumable(run) ? difference_from(run, record) : "command";
    if (difference)
        return gb_fail(GB_BAD_INPUT, "run %" PRId64 " cannot be resumed: it had another %s",
                       run->id, difference);
    if (!gb_store_claim_run(store, run->uuid))
        return gb_fail(GB_BAD_INPUT, "run %" PRId64 " is still going", run->id);
    /* Its writer may have ended it just before letting go. */
    gb_run_record latest;
    if (gb_load_run((gb_stored_run){store, run->id}, &latest))
        return gb_failure();
    return *latest.ended ? gb_fail(GB_BAD_INPUT, "run %" PRId64 " is finished", run->id) : GB_OK;
}

gb_status gb_resume_run(gb_store *store, const gb_run_record *record, int64_t wanted, int64_t *id,
                        GArray *earlier) {
    g_autoptr(GArray) runs = NULL;
    gb_status status = gb_load_runs(store, &runs);
    if (!status)
        status = gb_fail(GB_BAD_INPUT, "there is no unfinished run to resume");
    for (size_t i = runs->len; i-- > 0 && status == GB_BAD_INPUT;) {
        const gb_run_record *run = (gb_run_record *)runs->data + i;
        *id = run->id;
        if (wanted ? *id == wanted : !*run->ended)
            status = claim(store, run, record);
    }
    if (status == GB_BAD_INPUT && !wanted) {
        gb_progress_notice("%s, so this is a new run", gb_error_message());
        return gb_store_begin_run(store, record, id);
    }
    g_autoptr(GArray) stored = NULL;
    if (status || gb_load_stored((gb_stored_run){store, *id}, &stored))
        return gb_failure();
    g_array_append_vals(earlier, stored->data, stored->len);
    gb_progress_notice("resuming run %" PRId64 "; results so far: %u", *id, earlier->len);
    return GB_OK;
}

static bool is_of_case(const gb_measurement_record *done, const gb_planned_case *planned) {
    return g_str_equal(done->problem.name, planned->name) &&
           is_stored_as(done->input_path, planned->input);
}

/* Cases run in order, so those before the last stored one are complete. */
size_t gb_first_open_case(const GArray *earlier, const GArray *cases) {
    for (size_t i = 0; earlier->len && i < cases->len; i++)
        if (is_of_case(gb_measurement_at(earlier, earlier->len - 1),
                       (gb_planned_case *)cases->data + i))
            return i;
    return 0;
}

gb_status gb_check_earlier_input(const GArray *earlier, const gb_ready_case *ready) {
    GB_EACH_IN (const gb_measurement_record, done, earlier)
        if (is_of_case(done, ready->planned) &&
            !g_str_equal(done->problem.input_digest, ready->input_digest.hex))
            return gb_fail(GB_BAD_INPUT, "the input of %s has changed since the run began",
                           ready->planned->name);
    return GB_OK;
}

const gb_measurement_record *gb_find_earlier(const GArray *earlier,
                                             const gb_measurement_order *order) {
    GB_EACH_IN (const gb_measurement_record, done, earlier)
        if (is_of_case(done, order->ready->planned) && gb_is_record_of(done, order) &&
            g_str_equal(done->device->id, order->device->id))
            return done;
    return NULL;
}
