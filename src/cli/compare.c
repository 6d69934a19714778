#include <limits.h>

#include "cli/gate_options.h"
#include "cli/run_options.h"
#include "gate/nodes.h"

static const struct poptOption options[] = {
    GB_INCLUDE_OPTIONS(gb_verdict_options, NULL),
    {"case", 0, POPT_ARG_STRING, &gb_typed.choice.case_glob, 0, "only the cases whose names match",
     "GLOB"},
    {"variant", 0, POPT_ARG_STRING, &gb_typed.choice.variants, 0, "only these variants",
     "NAME,..."},
    {"device", 0, POPT_ARG_STRING, &gb_typed.devices, 0, "only these devices", "NAME,..."},
    POPT_TABLEEND,
};

static gb_status compare_runs(gb_invocation *invocation) {
    if (invocation->argument_count < 2)
        return gb_fail(GB_BAD_INPUT, "compare needs two runs; \"gpubench runs\" lists them");
    gb_gate_request request;
    if (gb_read_gate_options(invocation, &request))
        return gb_failure();
    g_autofree char *typed = gb_typed_gate_options(invocation, NULL);
    request.options = typed;
    if (invocation->argument_count == 2) {
        request.baseline = invocation->arguments[0];
        request.candidate = invocation->arguments[1];
        return gb_gate(&request, NULL, &invocation->exit_status);
    }
    if (request.markdown_path || request.junit_path)
        return gb_fail(GB_BAD_INPUT, "--markdown and --junit go with two runs");
    if (invocation->format_name && gb_parse_format(invocation->format_name, &invocation->format))
        return gb_failure();
    return gb_compare_nodes(&request, invocation->arguments, invocation->argument_count,
                            invocation->format, &invocation->exit_status);
}

static gb_status compare(gb_invocation *invocation) {
    return gb_end_gate_command(invocation, compare_runs(invocation));
}

const gb_command gb_compare_command = {
    .name = "compare",
    .summary = "say what is wrong, slower or faster in a stored run than in others",
    .arguments = "BASELINE CANDIDATE | RUN RUN RUN...",
    .most_arguments = INT_MAX,
    .options = options,
    .prints_results = true,
    .formats = GB_VERDICT_FORMATS,
    .run = compare,
};
