/* Two stored runs, for `compare` and for `gate --baseline`. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/shell.h"
#include "base/text.h"
#include "cli/run_options.h"
#include "cli/stored_retry.h"
#include "cli/verdicts.h"
#include "replay/replay.h"

typedef struct {
    gb_invocation *invocation;
    gb_stored_run runs[GB_SIDES];
} stored_runs;

static char *replay_command(void *context, const json_t *row, int side) {
    const stored_runs *self = context;
    if (gb_fetched_is(row, "promise", GB_UNCHECKED))
        return *gb_fetched_text(row, "command") ? gb_format("%s", gb_fetched_text(row, "command"))
                                                : NULL;
    char id[24] = "";
    gb_append_text(id, sizeof id, "%" PRId64, self->runs[side].id);
    enum { FIXED = 11, MOST_PLUGINS = 2 };
    const char *words[FIXED + 2 * MOST_PLUGINS + 1] = {self->invocation->argv[0],
                                                       "replay",
                                                       id,
                                                       "--db",
                                                       gb_store_path(self->runs[side].store),
                                                       "--case",
                                                       gb_fetched_text(row, "name"),
                                                       "--variant",
                                                       gb_fetched_text(row, "variant"),
                                                       "--device",
                                                       gb_fetched_text(row, "device")};
    json_t *plugins = json_loads(gb_fetched_text(row, "plugins"), 0, NULL);
    for (size_t i = 0; i < json_array_size(plugins) && i < MOST_PLUGINS; i++) {
        words[FIXED + 2 * i] = "--plugin";
        words[FIXED + 2 * i + 1] = json_string_value(json_array_get(plugins, i));
    }
    char *command = gb_shell_words(words);
    json_decref(plugins);
    return command;
}

/* Into a database of its own, so that the user's latest run stays what it was. */
static gb_status reproduce(void *context, const json_t *row, int side, const char *folder) {
    const stored_runs *self = context;
    gb_run_request request = gb_default_request(self->invocation);
    request.choice.case_glob = gb_fetched_text(row, "name");
    request.choice.variants = gb_fetched_text(row, "variant");
    request.devices = gb_fetched_text(row, "device");
    request.repro_folder = folder;
    request.rules.repetitions = 1;
    char *scratch = NULL;
    if (gb_apply_options(&request) || gb_temporary_folder(&scratch))
        return gb_failure();
    char *database = gb_format("%s/run.db", scratch);
    request.database = database;
    json_t *chosen = NULL;
    gb_run run;
    gb_status status = gb_replay_run(self->runs[side], &request, &chosen, &run);
    gb_store_close(run.store);
    json_decref(chosen);
    free(database);
    gb_remove_folder(scratch);
    return status;
}

static bool is_one_run(const gb_stored_run runs[GB_SIDES]) {
    json_t *rows[GB_SIDES] = {0};
    for (int side = 0; side < GB_SIDES; side++)
        gb_store_fetch(runs[side].store, GB_FETCH_RUN, runs[side].id, &rows[side]);
    bool is_one = gb_fetched_agree(json_array_get(rows[GB_BASELINE], 0),
                                   json_array_get(rows[GB_CANDIDATE], 0), "uuid");
    json_decref(rows[GB_BASELINE]);
    json_decref(rows[GB_CANDIDATE]);
    return is_one;
}

static gb_status advise(void *context, gb_decision *decision) {
    return gb_advise_stored_retry(((stored_runs *)context)->invocation, decision);
}

gb_status gb_open_stored_sides(const gb_invocation *invocation, const char *baseline,
                               const char *candidate, gb_stored_run runs[GB_SIDES]) {
    gb_stored_run *old = &runs[GB_BASELINE], *new = &runs[GB_CANDIDATE];
    const char *database = invocation->database;
    if (gb_store_open_run(database, baseline, &old->store, &old->id) ||
        gb_store_open_run(database, candidate ? candidate : "latest", &new->store, &new->id))
        return gb_failure();
    /* A CI job whose run stored nothing would otherwise pass. */
    if (!candidate && is_one_run(runs))
        return gb_fail(GB_BAD_INPUT, "the baseline is the latest run, so there is no candidate; "
                                     "run one, or name it with --candidate");
    gb_filters filters = gb_typed_filters();
    return gb_check_filters_on_runs(&filters, runs, GB_SIDES);
}

gb_status gb_judge_stored(gb_invocation *invocation, const char *baseline, const char *candidate) {
    stored_runs self = {.invocation = invocation};
    gb_judge judge;
    gb_status status = gb_judge_open(invocation, &judge);
    judge.rules.filters = gb_typed_filters();
    judge.command_for = replay_command;
    judge.reproduce = reproduce;
    judge.advise = advise;
    judge.context = &self;
    gb_comparison comparison = {0};
    if (status || gb_open_stored_sides(invocation, baseline, candidate, self.runs) ||
        gb_compare(self.runs, &judge.rules, &comparison) || gb_judge_conclude(&judge, &comparison))
        status = gb_failure();
    gb_comparison_free(&comparison);
    gb_store_close(self.runs[GB_BASELINE].store);
    gb_store_close(self.runs[GB_CANDIDATE].store);
    gb_judge_close(&judge);
    return status;
}
