#include "cli/command.h"

static gb_status runs(gb_invocation *invocation) {
    return gb_fail(GB_FAILED, "cannot read %s yet", invocation->database);
}

const gb_command gb_runs_command = {
    .name = "runs",
    .summary = "list the stored runs",
    .prints_results = true,
    .run = runs,
};
