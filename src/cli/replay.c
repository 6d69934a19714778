#include "base/lifeline.h"
#include "cli/run_options.h"
#include "run/replay_verdicts.h"

static const struct poptOption options[] = {GB_INCLUDE_OPTIONS(gb_measuring_options, NULL),
                                            POPT_TABLEEND};

static gb_status replay(gb_invocation *invocation) {
    gb_hold_lifeline();
    if (invocation->argument_count == 0)
        return gb_fail(GB_BAD_INPUT, "replay needs a run; \"gpubench runs\" lists them");
    return gb_replay_and_judge(invocation->arguments[0], &gb_typed, gb_default_request(invocation),
                               invocation->format, &invocation->exit_status);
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
