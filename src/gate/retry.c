/* The commands that a gate prints: to run a failure again, and to decide what is undecided. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "gate/gate.h"
#include "run/resume.h"

/* What makes a live gate go on until it has decided. */
#define UNTIL_DECIDED "--max-processes=1000"

typedef struct {
    const gb_gate_request *request;
    gb_decision *decision;
    const gb_run_record *runs;
    char *names[GB_SIDES];
    char *programs[GB_SIDES]; /* NULL where that code is no longer at hand */
    char timing[48];          /* an option with a space before it, if a run has no times */
} retry;

char *gb_full_run_name(gb_stored_run run) {
    char *path = realpath(gb_store_path(run.store), NULL);
    const char *file = path ? path : gb_store_path(run.store);
    /* Without a dot it would be taken for a label. */
    char *name = g_strdup_printf("%s%s:%" PRId64, strchr(file, '.') ? "" : "/.", file, run.id);
    free(path);
    return name;
}

char *gb_replay_command_for(const gb_gate_request *request, gb_stored_run run,
                            const gb_measurement_record *row) {
    if (row->origin == GB_ORIGIN_TOOL)
        return *row->command ? g_strdup(row->command) : NULL;
    g_autofree char *id = g_strdup_printf("%" PRId64, run.id);
    g_autofree char *start =
        GB_SHELL_WORDS(request->program, "replay", id, "--db", gb_store_path(run.store), "--case",
                       row->problem.name, "--variant", row->variant, "--device", row->device->id);
    GString *command = g_string_new(start);
    g_auto(GStrv) plugins = gb_plugins_of(row);
    for (char **plugin = plugins; *plugin; plugin++) {
        g_autofree char *path = GB_SHELL_WORDS(*plugin);
        g_string_append_printf(command, " --plugin %s", path);
    }
    return g_string_free(command, false);
}

/* It cannot where the sides' own commands time nothing, or the cases have had all they can. */
static bool would_retry_help(const gb_live_request *live, const gb_decision *decision) {
    for (size_t i = 0; i < decision->count; i++) {
        const gb_pair *pair = decision->findings[i].pair;
        if (decision->findings[i].standing == GB_UNDECIDED && pair->is_timed &&
            pair->times[GB_CANDIDATE]->len < GB_MOST_PROCESSES)
            return true;
    }
    return live->check_only && !live->retry_command;
}

void gb_advise_live_retry(const gb_gate_request *request, const gb_live_request *live,
                          const gb_side sides[GB_SIDES], gb_decision *decision) {
    if (!would_retry_help(live, decision))
        return;
    /* A label or "latest" may by now be one of this gate's own runs. */
    g_autofree char *start =
        request->baseline
            ? GB_SHELL_WORDS(request->program, "gate", "--baseline", sides[GB_BASELINE].replayed,
                             "--candidate", sides[GB_CANDIDATE].replayed)
            : GB_SHELL_WORDS(request->program, "gate");
    decision->command = live->retry_command
                            ? g_strdup_printf("%s " UNTIL_DECIDED, live->retry_command)
                            : g_strdup_printf("%s %s " UNTIL_DECIDED, start, request->options);
}

static gb_status read_side(retry *self, int side) {
    gb_stored_run run = self->decision->comparison->runs[side];
    bool is_elsewhere = strcmp(gb_store_path(run.store), self->request->database) != 0;
    g_autofree char *name =
        is_elsewhere ? gb_full_run_name(run) : g_strdup_printf("%" PRId64, run.id);
    self->names[side] = GB_SHELL_WORDS(name);
    return gb_find_stored_program(run, &self->programs[side]);
}

static bool are_sides_of_one_gate(const retry *self) {
    const gb_run_record *old = &self->runs[GB_BASELINE], *new = &self->runs[GB_CANDIDATE];
    return g_str_equal(old->role, "baseline") && g_str_equal(new->role, "candidate") &&
           g_str_equal(old->command, new->command) && gb_ran_on_this_host(new) && !new->check_only;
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
    const gb_gate_request *request = self->request;
    gb_selector selector = request->rules.selector;
    g_autofree char *program = GB_SHELL_WORDS(request->program);
    g_autofree char *narrowing =
        GB_SHELL_WORDS("--case", selector.case_glob ? selector.case_glob : "*", "--variant",
                       selector.variants ? selector.variants : "all", "--db", request->database);
    return g_strdup_printf("%s replay %s %s --processes=%zu%s >&2 && %s gate --baseline %s %s",
                           self->programs[GB_CANDIDATE], self->names[GB_CANDIDATE], narrowing,
                           self->decision->processes, self->timing, program,
                           self->names[GB_BASELINE], request->options);
}

/* Today's build must not stand in for the one that made the run: both sides would be the same. */
static char *side_command(retry *self, int side) {
    if (self->programs[side])
        return GB_SHELL_WORDS(self->programs[side]);
    const char *variable = side == GB_BASELINE ? "BASELINE" : "CANDIDATE";
    const char *commit = self->runs[side].working_commit;
    gb_remark(self->decision,
              "The program or a plug-in of the %s is not here as it was. Set %s to a command that "
              "starts that build%s%s, with its --plugin options.",
              gb_side_name(side), variable, *commit ? ", of commit " : "", commit);
    return g_strdup_printf("\"${%s:?}\"", variable);
}

static char *replay_both(retry *self) {
    g_autofree char *program = GB_SHELL_WORDS(self->request->program);
    g_autofree char *old = side_command(self, GB_BASELINE);
    g_autofree char *new = side_command(self, GB_CANDIDATE);
    return g_strdup_printf("%s gate --baseline %s --candidate %s --baseline-command %s "
                           "--candidate-command %s %s%s " UNTIL_DECIDED,
                           program, self->names[GB_BASELINE], self->names[GB_CANDIDATE], old, new,
                           self->request->options, self->timing);
}

static char *choose_command(retry *self) {
    if (self->runs[GB_BASELINE].check_only || self->runs[GB_CANDIDATE].check_only)
        gb_append_text(self->timing, sizeof self->timing, " --measure-time=%g",
                       self->runs[GB_CANDIDATE].measure_seconds);
    if (are_sides_of_one_gate(self))
        return g_strdup_printf("%s %s " UNTIL_DECIDED, self->runs[GB_CANDIDATE].command,
                               self->request->options);
    if (!self->programs[GB_BASELINE] && self->programs[GB_CANDIDATE] &&
        is_baseline_enough(self->decision))
        return replay_candidate(self);
    return replay_both(self);
}

gb_status gb_advise_stored_retry(const gb_gate_request *request, gb_decision *decision) {
    if (gb_pair_row(decision->findings->pair)->origin == GB_ORIGIN_TOOL) {
        gb_remark(decision,
                  "Each imported file is one process, so import more files: about %zu a side.",
                  decision->processes);
        return GB_OK;
    }
    retry self = {.request = request, .decision = decision, .runs = decision->comparison->records};
    gb_status status =
        read_side(&self, GB_BASELINE) ? gb_failure() : read_side(&self, GB_CANDIDATE);
    if (!status && !g_str_equal(self.runs[GB_BASELINE].uuid, self.runs[GB_CANDIDATE].uuid))
        decision->command = choose_command(&self);
    for (int side = 0; side < GB_SIDES; side++) {
        free(self.names[side]);
        free(self.programs[side]);
    }
    return status;
}
