#include "run/resume.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "device/libraries.h"
#include "device/loaded.h"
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

const char *gb_changed_code(const GArray *measurements) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const char *changed = NULL;
    GB_EACH_RESULT (row, measurements)
        if (!changed && g_hash_table_add(seen, (char *)row->loaded))
            changed = gb_find_changed_file(row->loaded);
    return changed;
}

/* Adds the measurements' plug-ins to the files, and says whether all those are as they were. */
static bool are_unchanged(const gb_run_record *run, const GArray *measurements, GPtrArray *files) {
    GB_EACH_RESULT (row, measurements) {
        g_auto(GStrv) plugins = gb_plugins_of(row);
        for (char **plugin = plugins; *plugin; plugin++)
            gb_add_distinct_text(files, *plugin);
    }
    for (size_t i = 0; i < files->len; i++)
        if (!is_unchanged_since(files->pdata[i], run->started))
            return false;
    return !gb_changed_code(measurements);
}

/* `env` with the arguments that turn this environment into the run's, if it is another. */
static const char *variables_for(const gb_run_record *run) {
    json_auto_t *variables = json_loads(run->environment, 0, NULL);
    const char *words = "", *name = NULL;
    for (char **each = environ; *each; each++) {
        name = gb_intern("%.*s", (int)strcspn(*each, "="), *each);
        if (gb_is_driver_variable(*each) && !json_object_get(variables, name))
            words = gb_join(words, " ", GB_QUOTED(gb_intern("--unset=%s", name)));
    }
    json_t *value = NULL;
    json_object_foreach(variables, name, value) {
        if (json_is_string(value) && g_strcmp0(json_string_value(value), getenv(name)) != 0)
            words =
                gb_join(words, " ", GB_QUOTED(gb_intern("%s=%s", name, json_string_value(value))));
    }
    return *words ? gb_intern("env %s", words) : "";
}

const char *gb_stored_program(const gb_run_record *run, const GArray *measurements) {
    /* A side of a live gate keeps the gate's command, and not its own. */
    g_auto(GStrv) typed = NULL;
    if (!gb_ran_on_this_host(run) || *run->role ||
        !g_shell_parse_argv(run->command, NULL, &typed, NULL))
        return NULL;
    /* Where a shell in its directory finds it. */
    const char *found =
        strchr(*typed, '/') ? NULL : gb_intern_owned(g_find_program_in_path(*typed));
    g_autoptr(GPtrArray) files = gb_new_memory();
    gb_add_distinct_text(
        files, found ? found : gb_join(**typed == '/' ? "" : run->working_directory, "/", *typed));
    if (!are_unchanged(run, measurements, files))
        return NULL;
    const char *command = variables_for(run);
    for (size_t i = 0; i < files->len; i++)
        command = gb_join(command, i ? " --plugin=" : " ", GB_QUOTED(files->pdata[i]));
    return command;
}

/* ---- Resuming ---- */

/* Whether it was stored by the command `run`, and not by a gate or a merge. */
static bool is_resumable(const gb_run_record *run) {
    return *run->selection && !*run->role && !run->shard == !run->shards;
}

static gb_status restart(gb_stored_run run, const gb_run_record *record, const char *options) {
    /* Of two equal options the later counts, so what was typed now follows what was stored. */
    g_autofree char *database = realpath(gb_store_path(run.store), NULL);
    const char *line = gb_intern("%s %s --db=%s --resume %" PRId64, record->command, options,
                                 GB_QUOTED(database ? database : gb_store_path(run.store)), run.id);
    g_auto(GStrv) words = NULL;
    if (!is_resumable(record) || !g_shell_parse_argv(line, NULL, &words, NULL))
        return gb_fail(GB_BAD_INPUT,
                       "run %" PRId64 " was not made by \"gpubench run\"; repeat the import, "
                       "replay or gate, or merge the missing shards",
                       run.id);
    /* Before its plug-ins are loaded: the command of another machine is not ours to start. */
    if (!gb_ran_on_this_host(record))
        return gb_fail(GB_BAD_INPUT, "run %" PRId64 " can be resumed only on %s", run.id,
                       record->host);
    if (chdir(record->working_directory) == 0)
        execv("/proc/self/exe", words);
    return gb_fail(GB_FAILED, "cannot resume run %" PRId64 " in %s: %s", run.id,
                   record->working_directory, strerror(errno));
}

gb_status gb_restart_run(const char *database, const char *name, const char *options, gb_run *run) {
    gb_stored_run *stored = &run->stored;
    g_autoptr(GArray) runs = NULL;
    if (gb_store_open_run(database, name ? name : "latest", stored) ||
        gb_load_runs(stored->store, &runs))
        return gb_failure();
    GB_EACH_IN (const gb_run_record, each, runs)
        stored->id = !name && is_resumable(each) && !*each->ended ? each->id : stored->id;
    gb_run_record record;
    if (gb_load_run(*stored, &record))
        return gb_failure();
    if (!*record.ended)
        return restart(*stored, &record, options);
    fprintf(stderr, "gpubench: run %" PRId64 " is finished already\n", stored->id);
    run->exit_status = record.exit_status;
    return GB_OK;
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
static gb_status claim(gb_stored_run stored, const gb_run_record *record, GArray *earlier) {
    gb_run_record run;
    if (gb_load_run(stored, &run))
        return gb_failure();
    const char *difference = is_resumable(&run) ? difference_from(&run, record) : "command";
    if (difference)
        return gb_fail(GB_BAD_INPUT, "run %" PRId64 " cannot be resumed: it had another %s", run.id,
                       difference);
    if (!gb_store_claim_run(stored.store, run.uuid))
        return gb_fail(GB_BAD_INPUT, "run %" PRId64 " is still going", run.id);
    /* Its writer may have ended it just before letting go. */
    g_autoptr(GArray) done = NULL;
    if (gb_load_run(stored, &run) || gb_load_stored(stored, &done))
        return gb_failure();
    if (*run.ended)
        return gb_fail(GB_BAD_INPUT, "run %" PRId64 " is finished", run.id);
    g_autoptr(GPtrArray) plugins = gb_new_memory();
    if (!are_unchanged(&run, done, plugins))
        return gb_fail(GB_BAD_INPUT,
                       "run %" PRId64 " cannot be resumed: its code has changed since it began",
                       run.id);
    g_array_append_vals(earlier, done->data, done->len);
    gb_progress_notice("resuming run %" PRId64 "; results so far: %u", run.id, done->len);
    return GB_OK;
}

gb_status gb_resume_run(gb_stored_run *run, const gb_run_record *record, int64_t wanted,
                        GArray *earlier) {
    g_autoptr(GArray) runs = NULL;
    gb_status status = gb_load_runs(run->store, &runs);
    if (!status)
        status = gb_fail(GB_BAD_INPUT, "there is no unfinished run to resume");
    for (size_t i = runs->len; i-- > 0 && status == GB_BAD_INPUT;) {
        const gb_run_record *each = (gb_run_record *)runs->data + i;
        run->id = each->id;
        if (wanted ? run->id == wanted : !*each->ended)
            status = claim(*run, record, earlier);
    }
    if (status != GB_BAD_INPUT || wanted)
        return status;
    gb_progress_notice("%s, so this is a new run", gb_error_message());
    return gb_store_begin_run(run->store, record, &run->id);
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
