#include "replay/replay.h"
#include "base/lifeline.h"
#include "cli/run_options.h"
#include "replay/outcome.h"

static const struct poptOption options[] = {GB_INCLUDE_OPTIONS(gb_measuring_options, NULL),
                                            POPT_TABLEEND};

static gb_status report(gb_invocation *invocation, int64_t stored_id, const json_t *chosen,
                        const gb_run *run) {
    json_t *replayed = NULL;
    gb_status status = gb_store_fetch(run->store, GB_FETCH_MEASURED, run->id, &replayed);
    gb_replay_outcome outcome = gb_judge_replay(chosen, replayed);
    if (!status)
        gb_print_replay(&outcome, stored_id, run->id, invocation->format, stdout);
    invocation->exit_status = outcome.exit_status;
    gb_replay_outcome_free(&outcome);
    json_decref(replayed);
    return status;
}

static gb_status replay(gb_invocation *invocation) {
    gb_hold_lifeline();
    if (invocation->argument_count == 0)
        return gb_fail(GB_BAD_INPUT, "replay needs a run; \"gpubench runs\" lists them");
    gb_run_request request = gb_default_request(invocation);
    gb_stored_run stored = {0};
    gb_run run = {0};
    json_t *chosen = NULL;
    gb_status status = GB_OK;
    if (gb_store_open_run(invocation->database, invocation->arguments[0], &stored.store,
                          &stored.id) ||
        gb_adopt_rules(stored, &request) || gb_apply_options(&gb_typed, &request, NULL) ||
        gb_finish_run(&run, gb_replay_run(stored, &request, &chosen, &run), GB_OK,
                      &invocation->exit_status) ||
        report(invocation, stored.id, chosen, &run))
        status = gb_failure();
    json_decref(chosen);
    gb_store_close(run.store);
    gb_store_close(stored.store);
    return status;
}

const gb_command gb_replay_command = {
    .name = "replay",
    .summary = "run a stored run again, and hold it to the same answers",
    .arguments = "RUN",
    .most_arguments = 1,
    .options = options,
    .prints_results = true,
    .run = replay,
};
