#include "gate/gate.h"

#include <inttypes.h>

#include "base/files.h"
#include "run/replay.h"

typedef struct {
    const gb_gate_request *request;
    gb_stored_run stored[GB_SIDES];
    gb_side sides[GB_SIDES];
    gb_comparison comparison;
} gate;

static gb_status open_stored_runs(gate *self) {
    const gb_gate_request *request = self->request;
    const char *names[] = {request->baseline, request->candidate ? request->candidate : "latest"};
    gb_run_record records[GB_SIDES];
    for (int i = 0; i < GB_SIDES; i++)
        if (gb_store_open_run(request->run.database, names[i], &self->stored[i]) ||
            gb_load_run(self->stored[i], &records[i]))
            return gb_failure();
    /* A CI job whose run stored nothing would otherwise pass. */
    if (!request->candidate && g_str_equal(records[GB_BASELINE].uuid, records[GB_CANDIDATE].uuid))
        return gb_fail(GB_BAD_INPUT, "the baseline is the latest run, so there is no candidate; "
                                     "run one, or name it with --candidate");
    if (g_str_equal(names[GB_CANDIDATE], "latest") &&
        gb_check_not_stale(self->stored[GB_CANDIDATE], &records[GB_CANDIDATE]))
        return gb_failure();
    return gb_check_selector_on_runs(&request->rules.selector, self->stored, GB_SIDES);
}

/* A side is asked only for those of the selected variants that its run has. */
static gb_status choose_replay(gb_side *side, gb_stored_run stored) {
    side->replayed = gb_full_run_name(stored);
    g_autoptr(GArray) rows = NULL;
    if (!side->selector.variants)
        return GB_OK;
    if (gb_load_stored(stored, &rows))
        return gb_failure();
    gb_keep_selected(&(gb_selector){side->selector.case_glob, side->selector.variants, NULL}, rows);
    const char *names = "";
    GB_EACH_RESULT (row, rows)
        if (!gb_list_allows(names, row->variant))
            side->selector.variants = names = gb_join(names, ",", row->variant);
    return GB_OK;
}

gb_side gb_side_for(const gb_gate_request *request, int index) {
    const char *label = request->run.label, *against = request->rules.against;
    gb_side side = {gb_side_names[index],
                    request->commands[request->commands[index] ? index : GB_CANDIDATE],
                    request->side_options, request->rules.selector, .run = &request->run};
    side.label = !label                 ? side.role
                 : index == GB_BASELINE ? gb_intern("%s-baseline", label)
                                        : label;
    if (against && index == GB_BASELINE)
        side.selector.variants = against;
    return side;
}

/* A replay leaves out, or moves to the CPU, what it cannot run. */
static gb_status check_replay(const gate *self, int index) {
    gb_comparison_rules rules = {.selector = self->request->rules.selector};
    g_auto(gb_comparison) comparison = {0};
    if (gb_compare(self->stored[index], self->sides[index].pool, &rules, &comparison))
        return gb_failure();
    GB_EACH_PAIR (pair, &comparison) {
        const gb_measurement_record *then = pair->old, *now = pair->new;
        if (gb_is_ok(then) && (!now || !g_str_equal(then->hardware, now->hardware) ||
                               now->result == GB_RESULT_UNSUPPORTED))
            return gb_fail(GB_FAILED, "run %" PRId64 " cannot be repeated here: %s, %s on %s",
                           self->stored[index].id, then->problem.name, then->variant,
                           gb_join(then->hardware, "\n", pair->notes));
    }
    return GB_OK;
}

static gb_status compare(gate *self) {
    const gb_gate_request *request = self->request;
    if (request->baseline && open_stored_runs(self))
        return gb_failure();
    if (!request->is_live)
        return gb_compare(self->stored[GB_BASELINE], self->stored[GB_CANDIDATE], &request->rules,
                          &self->comparison);
    for (int i = 0; i < GB_SIDES; i++) {
        self->sides[i] = gb_side_for(request, i);
        if (request->baseline && choose_replay(&self->sides[i], self->stored[i]))
            return gb_failure();
    }
    bool has_failed =
        gb_compare_live(self->sides, request->rules, request->limits, &self->comparison) ||
        (request->baseline ? check_replay(self, GB_BASELINE) || check_replay(self, GB_CANDIDATE) ||
                                 gb_check_change_replayed(self->stored, &self->comparison)
                           : gb_check_own_files(&self->comparison));
    return has_failed ? gb_failure() : GB_OK;
}

/* Into a database of its own, so that the user's latest run stays what it was. */
static gb_status reproduce_stored(const gate *self, const gb_measurement_record *row,
                                  const char *folder) {
    gb_run_request request = self->request->run;
    request.choice.case_glob = row->problem.name;
    request.choice.variants = row->variant;
    request.devices = row->device->id;
    request.repro_folder = folder;
    request.rules.repetitions = 1;
    g_autoptr(gb_folder) scratch = NULL;
    if (gb_apply_options(&request) || gb_temporary_folder(&scratch))
        return gb_failure();
    request.database = gb_intern("%s/run.db", scratch);
    g_auto(gb_replayed_run) replay = {0};
    return gb_replay_run(self->stored[GB_CANDIDATE], &request, &replay);
}

/* The verdict stands whether or not its bug report can be written. */
static void write_bug_reports(const gate *self, const char *parent) {
    size_t number = 0;
    GB_EACH_PAIR (pair, &self->comparison) {
        if (pair->standing <= GB_UNDECIDED || !pair->new)
            continue;
        const char *folder = gb_intern("%s/failure-%zu", parent, ++number);
        gb_status status = self->request->is_live
                               ? gb_side_reproduce(&self->sides[GB_CANDIDATE], pair->new, folder)
                               : reproduce_stored(self, pair->new, folder);
        fprintf(stderr, "gpubench: %s for %s: %s\n", status ? "no bug report" : "a bug report",
                pair->new->problem.name, status ? gb_error_message() : folder);
    }
}

static gb_status run_gate(gate *self, int *exit_status) {
    const gb_gate_request *request = self->request;
    gb_comparison *comparison = &self->comparison;
    g_auto(GStrv) expectations = NULL;
    if (gb_read_expectations(request->expect_path, &expectations) || compare(self) ||
        gb_explain(comparison))
        return gb_failure();
    gb_decide(comparison, expectations);
    gb_add_commands(request, comparison, self->sides);
    if (request->bisects)
        comparison->exit_status = gb_bisect_status(comparison);
    *exit_status = comparison->exit_status;
    request->print(comparison, stdout);
    fflush(stdout);
    if (request->run.repro_folder)
        write_bug_reports(self, request->run.repro_folder);
    return gb_save_decision(comparison, request->markdown_path, request->junit_path);
}

gb_status gb_gate(const gb_gate_request *request, int *exit_status) {
    gate self = {.request = request};
    gb_status status = run_gate(&self, exit_status);
    gb_comparison_free(&self.comparison);
    for (int side = 0; side < GB_SIDES; side++) {
        gb_side_close(&self.sides[side]);
        gb_close_run(&self.stored[side]);
    }
    return status;
}

gb_status gb_end_gate(const char *markdown_path, const char *junit_path, gb_status status,
                      int exit_status) {
    if (!status && ferror(stdout))
        status = gb_fail(GB_FAILED, "cannot write the output");
    if (!status || exit_status)
        return status;
    g_auto(gb_comparison) nothing = gb_new_comparison(&(gb_comparison_rules){0});
    nothing.standing = GB_INCOMPLETE;
    nothing.summary = gb_standing_names[GB_INCOMPLETE];
    GB_REMARK(&nothing, "%s", gb_error_message());
    gb_save_decision(&nothing, markdown_path, junit_path);
    return gb_fail(status, "%s", (char *)*nothing.remarks->pdata);
}
