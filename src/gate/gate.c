#include "gate/gate.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/text.h"
#include "compare/explain.h"
#include "gate/retry.h"
#include "replay/replay.h"
#include "run/preflight.h"

typedef struct {
    const gb_gate_request *request;
    const gb_live_request *live; /* NULL for stored runs */
    GPtrArray *expectations;
    gb_stored_run stored[GB_SIDES];
    gb_side sides[GB_SIDES];
    GPtrArray *texts; /* that the sides point to */
    gb_comparison comparison;
} gate;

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

static gb_status open_stored_runs(gate *self) {
    const gb_gate_request *request = self->request;
    gb_stored_run *old = &self->stored[GB_BASELINE], *new = &self->stored[GB_CANDIDATE];
    if (gb_store_open_run(request->database, request->baseline, &old->store, &old->id) ||
        gb_store_open_run(request->database, request->candidate ? request->candidate : "latest",
                          &new->store, &new->id))
        return gb_failure();
    /* A CI job whose run stored nothing would otherwise pass. */
    if (!request->candidate && is_one_run(self->stored))
        return gb_fail(GB_BAD_INPUT, "the baseline is the latest run, so there is no candidate; "
                                     "run one, or name it with --candidate");
    return gb_check_filters_on_runs(&request->rules.filters, self->stored, GB_SIDES);
}

static const char *keep(gate *self, char *text) {
    g_ptr_array_add(self->texts, text);
    return text;
}

static void set_up_side(gate *self, int index) {
    const gb_live_request *live = self->live;
    const char *label = live->sides.label, *against = self->request->rules.against;
    gb_side *side = &self->sides[index];
    *side = live->sides;
    side->role = gb_side_name(index);
    side->command = live->commands[live->commands[index] ? index : GB_CANDIDATE];
    side->database = self->request->database;
    side->filters = self->request->rules.filters;
    if (!label)
        side->label = side->role;
    else if (index == GB_BASELINE)
        side->label = keep(self, gb_format("%s-baseline", label));
    if (against && index == GB_BASELINE)
        side->filters.variants = against;
}

/* A side is asked only for those of the selected variants that its run has. */
static gb_status choose_replay(gate *self, int index) {
    gb_side *side = &self->sides[index];
    gb_stored_run stored = self->stored[index];
    side->replayed = keep(self, gb_full_run_name(stored));
    if (!side->filters.variants)
        return GB_OK;
    json_auto_t *rows = NULL;
    if (gb_store_fetch(stored.store, GB_FETCH_MEASURED, stored.id, &rows))
        return gb_failure();
    gb_filter_measured(&(gb_filters){side->filters.case_glob, side->filters.variants, NULL}, rows);
    gb_list names = {.item_size = sizeof(char *)};
    for (size_t i = 0; i < json_array_size(rows); i++)
        gb_add_distinct_text(&names, gb_fetched_text(json_array_get(rows, i), "variant"));
    gb_list_add(&names, NULL);
    if (names.count > 1)
        side->filters.variants = keep(self, g_strjoinv(",", names.items));
    gb_free_texts(&names);
    return GB_OK;
}

/* A replay leaves out, or moves to the CPU, what it cannot run. */
static gb_status check_replay(const gate *self, int index) {
    gb_stored_run stored = self->stored[index];
    gb_comparison_rules rules = {.filters = self->request->rules.filters};
    gb_comparison comparison;
    gb_status status =
        gb_compare((gb_stored_run[]){stored, self->sides[index].pool}, &rules, &comparison);
    for (size_t i = 0; i < comparison.pairs.count && !status; i++) {
        const gb_pair *pair = (gb_pair *)comparison.pairs.items + i;
        const json_t *then = pair->rows[GB_BASELINE], *now = pair->rows[GB_CANDIDATE];
        if (gb_is_ok(then) && (!gb_fetched_agree(then, now, "hardware") ||
                               gb_fetched_is(now, "status", "unsupported")))
            status =
                gb_fail(GB_FAILED, "run %" PRId64 " cannot be repeated here: %s, %s on %s%s%s",
                        stored.id, gb_fetched_text(then, "name"), gb_fetched_text(then, "variant"),
                        gb_fetched_text(then, "hardware"), *pair->notes ? "\n" : "", pair->notes);
    }
    gb_comparison_free(&comparison);
    return status;
}

static gb_status compare_live(gate *self) {
    bool replays = self->request->baseline;
    for (int side = 0; side < GB_SIDES; side++) {
        set_up_side(self, side);
        if (replays && choose_replay(self, side))
            return gb_failure();
    }
    gb_comparison_rules rules = self->request->rules;
    rules.are_interleaved = true;
    if (gb_compare_live(self->sides, &rules, self->live->limits, &self->comparison))
        return gb_failure();
    for (int side = 0; side < GB_SIDES; side++)
        if (replays && check_replay(self, side))
            return gb_failure();
    return GB_OK;
}

static gb_status add_commands(const gate *self, gb_decision *decision) {
    if (decision->processes && self->live)
        gb_advise_live_retry(self->request, self->live, self->sides, decision);
    else if (decision->processes && gb_advise_stored_retry(self->request, decision))
        return gb_failure();
    for (size_t i = 0; i < decision->count; i++) {
        gb_finding *finding = &decision->findings[i];
        const json_t *row = gb_pair_row(finding->pair);
        int side = finding->pair->rows[GB_CANDIDATE] ? GB_CANDIDATE : GB_BASELINE;
        if (finding->standing == GB_UNDECIDED)
            finding->command = g_strdup(decision->command);
        else if (finding->standing != GB_PASSED)
            finding->command = self->live
                                   ? gb_side_command(&self->sides[side], row)
                                   : gb_replay_command_for(self->request, self->stored[side], row);
    }
    return GB_OK;
}

/* Into a database of its own, so that the user's latest run stays what it was. */
static gb_status reproduce_stored(const gate *self, const json_t *row, const char *folder) {
    gb_run_request request = self->request->rerun;
    request.choice.case_glob = gb_fetched_text(row, "name");
    request.choice.variants = gb_fetched_text(row, "variant");
    request.devices = gb_fetched_text(row, "device");
    request.repro_folder = folder;
    request.rules.repetitions = 1;
    char *scratch = NULL;
    gb_status trouble = GB_OK;
    if (gb_load_sound_plugins(self->request->plugins, request.limits, &request.algorithms,
                              &trouble))
        return gb_failure();
    if (trouble)
        return gb_fail(trouble, "this command needs all its plug-ins");
    if (gb_temporary_folder(&scratch))
        return gb_failure();
    g_autofree char *database = gb_format("%s/run.db", scratch);
    request.database = database;
    json_auto_t *chosen = NULL;
    gb_run run;
    gb_status status = gb_replay_run(self->stored[GB_CANDIDATE], &request, &chosen, &run);
    gb_store_close(run.store);
    gb_remove_folder(scratch);
    return status;
}

/* The verdict stands whether or not its bug report can be written. */
static void write_bug_reports(const gate *self, const gb_decision *decision) {
    const char *parent = self->request->rerun.repro_folder;
    for (size_t i = 0, number = 0; parent && i < decision->count; i++) {
        const json_t *row = decision->findings[i].pair->rows[GB_CANDIDATE];
        if (decision->findings[i].standing <= GB_UNDECIDED || !row)
            continue;
        g_autofree char *folder = gb_format("%s/failure-%zu", parent, ++number);
        gb_status status = self->live ? gb_side_reproduce(&self->sides[GB_CANDIDATE], row, folder)
                                      : reproduce_stored(self, row, folder);
        fprintf(stderr, "gpubench: %s for %s: %s\n", status ? "no bug report" : "a bug report",
                gb_fetched_text(row, "name"), status ? gb_error_message() : folder);
    }
}

static gb_status conclude(gate *self, int *exit_status) {
    const gb_gate_request *request = self->request;
    gb_decision decision = gb_decide(&self->comparison, self->expectations);
    gb_status status = add_commands(self, &decision);
    if (!status) {
        *exit_status = gb_standing_exit_status(decision.standing);
        request->print(&decision, stdout);
        fflush(stdout);
        write_bug_reports(self, &decision);
        status = gb_save_decision(&decision, request->markdown_path, request->junit_path);
    }
    gb_decision_free(&decision);
    return status;
}

gb_status gb_gate(const gb_gate_request *request, const gb_live_request *live, int *exit_status) {
    g_autoptr(GPtrArray) expectations = NULL, texts = g_ptr_array_new_with_free_func(free);
    if (gb_read_expectations(request->expect_path, &expectations))
        return gb_failure();
    gate self = {request, live, expectations, .texts = texts};
    gb_status status = GB_OK;
    if ((request->baseline && open_stored_runs(&self)) ||
        (live ? compare_live(&self) : gb_compare(self.stored, &request->rules, &self.comparison)) ||
        gb_explain(&self.comparison) || conclude(&self, exit_status))
        status = gb_failure();
    gb_comparison_free(&self.comparison);
    for (int side = 0; side < GB_SIDES; side++) {
        gb_side_close(&self.sides[side]);
        gb_store_close(self.stored[side].store);
    }
    return status;
}

gb_status gb_end_gate(const char *markdown_path, const char *junit_path, gb_status status,
                      int exit_status) {
    if (!status && ferror(stdout))
        status = gb_fail(GB_FAILED, "cannot write the output");
    if (!status || exit_status)
        return status;
    g_autofree char *reason = g_strdup(gb_error_message());
    gb_decision decision = gb_decide_nothing(reason);
    gb_save_decision(&decision, markdown_path, junit_path);
    gb_decision_free(&decision);
    return gb_fail(status, "%s", reason);
}
