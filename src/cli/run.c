#include "cli/run_options.h"
#include "report/results.h"

static const struct poptOption options[] = {
    GB_INCLUDE_OPTIONS(gb_suite_options, NULL),
    GB_INCLUDE_OPTIONS(gb_measuring_options, NULL),
    POPT_TABLEEND,
};

static gb_status run_command(gb_invocation *invocation) {
    if (!gb_typed.choice.suites)
        return gb_fail(GB_BAD_INPUT, "run needs --suite; `gpubench list` shows the shipped ones");
    gb_run_request request = gb_default_request(invocation);
    request.devices = request.devices ? request.devices : "all";
    gb_status trouble = GB_OK;
    if (gb_apply_options_despite_plugins(&request, &trouble))
        return gb_failure();
    if (trouble && request.shard.count)
        return gb_fail(trouble,
                       "without all its plug-ins, this shard would get other shards' cases");
    gb_run run;
    gb_status status = gb_execute(&request, &run);
    status = gb_finish_run(&run, status, trouble, &invocation->exit_status);
    if (!status)
        status = gb_print_results(run.store, run.id, invocation->format, stdout);
    gb_store_close(run.store);
    return status && trouble == GB_FAILED ? gb_fail(trouble, "%s", gb_error_message()) : status;
}

const gb_command gb_run_command = {
    .name = "run",
    .summary = "check, time and store a suite's cases on the chosen devices",
    .options = options,
    .prints_results = true,
    .run = run_command,
};
