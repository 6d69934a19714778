#include "run/resume.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "run/progress.h"
#include "run/stored_program.h"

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
    if (status || gb_load_measurements((gb_stored_run){store, *id}, &stored))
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
