#include "gate/gate.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/text.h"
#include "gate/comparison.h"
#include "run/replay.h"

typedef struct {
    const gb_gate_request *request;
    const gb_live_request *live; /* NULL for stored runs */
    GPtrArray *expectations;
    gb_stored_run stored[GB_SIDES];
    gb_side sides[GB_SIDES];
    GPtrArray *texts; /* that the sides point to */
    gb_comparison comparison;
} gate;

static gb_status open_stored_runs(gate *self) {
    const gb_gate_request *request = self->request;
    gb_stored_run *old = &self->stored[GB_BASELINE], *new = &self->stored[GB_CANDIDATE];
    if (gb_store_open_run(request->database, request->baseline, &old->store, &old->id) ||
        gb_store_open_run(request->database, request->candidate ? request->candidate : "latest",
                          &new->store, &new->id))
        return gb_failure();
    gb_run_record first, second;
    if (gb_load_run(*old, &first) || gb_load_run(*new, &second))
        return gb_failure();
    /* A CI job whose run stored nothing would otherwise pass. */
    if (!request->candidate && g_str_equal(first.uuid, second.uuid))
        return gb_fail(GB_BAD_INPUT, "the baseline is the latest run, so there is no candidate; "
                                     "run one, or name it with --candidate");
    return gb_check_selector_on_runs(&request->rules.selector, self->stored, GB_SIDES);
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
    side->selector = self->request->rules.selector;
    if (!label)
        side->label = side->role;
    else if (index == GB_BASELINE)
        side->label = keep(self, g_strdup_printf("%s-baseline", label));
    if (against && index == GB_BASELINE)
        side->selector.variants = against;
}

/* A side is asked only for those of the selected variants that its run has. */
static gb_status choose_replay(gate *self, int index) {
    gb_side *side = &self->sides[index];
    gb_stored_run stored = self->stored[index];
    side->replayed = keep(self, gb_full_run_name(stored));
    if (!side->selector.variants)
        return GB_OK;
    g_autoptr(GArray) rows = NULL;
    gb_status status = gb_load_stored(stored, &rows);
    gb_keep_selected(&(gb_selector){side->selector.case_glob, side->selector.variants, NULL}, rows);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < rows->len; i++) {
        const char *variant = gb_measurement_at(rows, i)->variant;
        if (!g_ptr_array_find_with_equal_func(names, variant, g_str_equal, NULL))
            g_ptr_array_add(names, (char *)variant);
    }
    g_ptr_array_add(names, NULL);
    if (rows->len)
        side->selector.variants = keep(self, g_strjoinv(",", (char **)names->pdata));
    return status;
}

/* A replay leaves out, or moves to the CPU, what it cannot run. */
static gb_status check_replay(const gate *self, int index) {
    gb_stored_run stored = self->stored[index];
    gb_comparison_rules rules = {.selector = self->request->rules.selector};
    gb_comparison comparison;
    gb_status status =
        gb_compare((gb_stored_run[]){stored, self->sides[index].pool}, &rules, &comparison);
    for (size_t i = 0; i < comparison.pairs->len && !status; i++) {
        const gb_pair *pair = (gb_pair *)comparison.pairs->data + i;
        const gb_measurement_record *then = pair->rows[GB_BASELINE],
                                    *now = pair->rows[GB_CANDIDATE];
        if (gb_is_ok(then) && (!now || !g_str_equal(then->hardware, now->hardware) ||
                               now->result == GB_RESULT_UNSUPPORTED))
            status = gb_fail(GB_FAILED, "run %" PRId64 " cannot be repeated here: %s, %s on %s%s%s",
                             stored.id, then->problem.name, then->variant, then->hardware,
                             *pair->notes ? "\n" : "", pair->notes);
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
    if (rules.compiles_only)
        return gb_compare_compiled(self->sides, &rules, &self->comparison);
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
        const gb_measurement_record *row = gb_pair_row(finding->pair);
        int side = finding->pair->rows[GB_CANDIDATE] ? GB_CANDIDATE : GB_BASELINE;
        if (finding->standing == GB_UNDECIDED)
            finding->command = g_strdup(decision->command);
        else if (finding->standing != GB_PASSED && !finding->pair->is_unrun)
            finding->command = self->live
                                   ? gb_side_command(&self->sides[side], row)
                                   : gb_replay_command_for(self->request, self->stored[side], row);
    }
    return GB_OK;
}

/* Into a database of its own, so that the user's latest run stays what it was. */
static gb_status reproduce_stored(const gate *self, const gb_measurement_record *row,
                                  const char *folder) {
    gb_run_request request = self->request->rerun;
    request.choice.case_glob = row->problem.name;
    request.choice.variants = row->variant;
    request.devices = row->device->id;
    request.repro_folder = folder;
    request.rules.repetitions = 1;
    char *scratch = NULL;
    if (gb_apply_options(self->request->rerun_options, &request, NULL) ||
        gb_temporary_folder(&scratch))
        return gb_failure();
    g_autofree char *database = g_strdup_printf("%s/run.db", scratch);
    request.database = database;
    gb_replayed_run replay;
    gb_status status = gb_replay_run(self->stored[GB_CANDIDATE], &request, &replay);
    gb_replayed_run_free(&replay);
    gb_remove_folder(scratch);
    return status;
}

/* The verdict stands whether or not its bug report can be written. */
static void write_bug_reports(const gate *self, const gb_decision *decision) {
    const char *parent = self->request->rerun.repro_folder;
    for (size_t i = 0, number = 0; parent && i < decision->count; i++) {
        const gb_measurement_record *row = decision->findings[i].pair->rows[GB_CANDIDATE];
        if (decision->findings[i].standing <= GB_UNDECIDED || !row)
            continue;
        g_autofree char *folder = g_strdup_printf("%s/failure-%zu", parent, ++number);
        gb_status status = self->live ? gb_side_reproduce(&self->sides[GB_CANDIDATE], row, folder)
                                      : reproduce_stored(self, row, folder);
        fprintf(stderr, "gpubench: %s for %s: %s\n", status ? "no bug report" : "a bug report",
                row->problem.name, status ? gb_error_message() : folder);
    }
}

static gb_status conclude(gate *self, int *exit_status) {
    const gb_gate_request *request = self->request;
    gb_decision decision = gb_decide(&self->comparison, self->expectations);
    gb_status status = add_commands(self, &decision);
    if (!status) {
        if (request->bisects)
            decision.exit_status = gb_bisect_status(&decision);
        *exit_status = decision.exit_status;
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
