#include "cli/stored_retry.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/shell.h"
#include "base/text.h"
#include "cli/run_options.h"
#include "cli/stored_program.h"
#include "cli/verdicts.h"

typedef struct {
    const gb_invocation *invocation;
    gb_decision *decision;
    json_t *runs[GB_SIDES]; /* rows */
    char *names[GB_SIDES];
    char *programs[GB_SIDES]; /* NULL where that code is no longer at hand */
    char *options;            /* those of the verdict, as typed */
    char timing[48];          /* an option with a space before it, if a run has no times */
} retry;

char *gb_full_run_name(gb_stored_run run) {
    char *path = realpath(gb_store_path(run.store), NULL);
    const char *file = path ? path : gb_store_path(run.store);
    /* Without a dot it would be taken for a label. */
    char *name = gb_format("%s%s:%" PRId64, strchr(file, '.') ? "" : "/.", file, run.id);
    free(path);
    return name;
}

static char *quoted(char *word) {
    char *line = GB_SHELL_WORDS(word);
    free(word);
    return line;
}

static gb_status read_side(retry *self, int side) {
    gb_stored_run run = self->decision->comparison->runs[side];
    json_t *rows = NULL, *measured = NULL;
    gb_status status = GB_OK;
    if (gb_store_fetch(run.store, GB_FETCH_RUN, run.id, &rows) ||
        gb_store_fetch(run.store, GB_FETCH_MEASURED, run.id, &measured))
        status = gb_failure();
    self->runs[side] = json_incref(json_array_get(rows, 0));
    self->programs[side] = gb_stored_program(self->runs[side], measured);
    bool is_elsewhere = strcmp(gb_store_path(run.store), self->invocation->database) != 0;
    self->names[side] =
        is_elsewhere ? quoted(gb_full_run_name(run)) : gb_format("%" PRId64, run.id);
    json_decref(measured);
    json_decref(rows);
    return status;
}

static bool are_sides_of_one_gate(const retry *self) {
    const json_t *old = self->runs[GB_BASELINE], *new = self->runs[GB_CANDIDATE];
    return gb_fetched_is(old, "role", "baseline") && gb_fetched_is(new, "role", "candidate") &&
           gb_fetched_agree(old, new, "command") && gb_ran_on_this_host(new) &&
           gb_fetched_integer(new, "check_only") < 1;
}

static char *repeat_gate(const retry *self) {
    return gb_format("%s %s " GB_UNTIL_DECIDED,
                     gb_fetched_text(self->runs[GB_CANDIDATE], "command"), self->options);
}

/* Whether a candidate just like the stored baseline would pass against it. */
static bool is_baseline_enough(const gb_decision *decision) {
    for (size_t i = 0; i < decision->count; i++) {
        const gb_pair *pair = decision->findings[i].pair;
        if (decision->findings[i].standing != GB_UNDECIDED || pair->ratio.outcome == GB_NEW)
            continue;
        gb_times times = gb_pair_times(pair, GB_BASELINE);
        if (times.count < 2 ||
            !gb_ratio_passes(gb_ratio_of(times, times, pair->rules), pair->rules))
            return false;
    }
    return true;
}

static char *replay_candidate(const retry *self) {
    gb_filters filters = gb_typed_filters();
    char *narrowing = GB_SHELL_WORDS("--case", filters.case_glob ? filters.case_glob : "*",
                                     "--variant", filters.variants ? filters.variants : "all",
                                     "--db", self->invocation->database);
    char *program = GB_SHELL_WORDS(self->invocation->argv[0]);
    char *command = gb_format("%s replay %s %s --processes=%zu%s >&2 && %s gate --baseline %s %s",
                              self->programs[GB_CANDIDATE], self->names[GB_CANDIDATE], narrowing,
                              self->decision->processes, self->timing, program,
                              self->names[GB_BASELINE], self->options);
    free(program);
    free(narrowing);
    return command;
}

/* Today's build must not stand in for the one that made the run: both sides would be the same. */
static char *side_command(retry *self, int side) {
    if (self->programs[side])
        return GB_SHELL_WORDS(self->programs[side]);
    const char *variable = side == GB_BASELINE ? "BASELINE" : "CANDIDATE";
    const char *commit = gb_fetched_text(self->runs[side], "working_commit");
    gb_remark(self->decision,
              "The program or a plug-in of the %s is not here as it was. Set %s to a command that "
              "starts that build%s%s, with its --plugin options.",
              gb_side_name(side), variable, *commit ? ", of commit " : "", commit);
    return gb_format("\"${%s:?}\"", variable);
}

static char *replay_both(retry *self) {
    char *program = GB_SHELL_WORDS(self->invocation->argv[0]);
    char *old = side_command(self, GB_BASELINE), *new = side_command(self, GB_CANDIDATE);
    char *command = gb_format("%s gate --baseline %s --candidate %s --baseline-command %s "
                              "--candidate-command %s %s%s " GB_UNTIL_DECIDED,
                              program, self->names[GB_BASELINE], self->names[GB_CANDIDATE], old,
                              new, self->options, self->timing);
    free(new);
    free(old);
    free(program);
    return command;
}

static char *choose_command(retry *self) {
    if (gb_fetched_integer(self->runs[GB_BASELINE], "check_only") > 0 ||
        gb_fetched_integer(self->runs[GB_CANDIDATE], "check_only") > 0)
        gb_append_text(self->timing, sizeof self->timing, " --measure-time=%g",
                       gb_fetched_real(self->runs[GB_CANDIDATE], "measure_seconds"));
    if (are_sides_of_one_gate(self))
        return repeat_gate(self);
    if (!self->programs[GB_BASELINE] && self->programs[GB_CANDIDATE] &&
        is_baseline_enough(self->decision))
        return replay_candidate(self);
    return replay_both(self);
}

gb_status gb_advise_stored_retry(const gb_invocation *invocation, gb_decision *decision) {
    if (gb_fetched_is(gb_pair_row(decision->findings->pair), "promise", GB_UNCHECKED)) {
        gb_remark(decision,
                  "Each imported file is one process, so import more files: about %zu a side.",
                  decision->processes);
        return GB_OK;
    }
    retry self = {invocation, decision, .options = gb_typed_gate_options(invocation, NULL)};
    gb_status status =
        read_side(&self, GB_BASELINE) ? gb_failure() : read_side(&self, GB_CANDIDATE);
    if (!status && !gb_fetched_agree(self.runs[GB_BASELINE], self.runs[GB_CANDIDATE], "uuid"))
        decision->command = choose_command(&self);
    for (int side = 0; side < GB_SIDES; side++) {
        json_decref(self.runs[side]);
        free(self.names[side]);
        free(self.programs[side]);
    }
    free(self.options);
    return status;
}
