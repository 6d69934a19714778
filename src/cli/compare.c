#include <limits.h>
#include <stdlib.h>

#include "cli/run_options.h"
#include "cli/stored_retry.h"
#include "cli/verdicts.h"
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

/* Measuring both on this host would say nothing about the nodes that they came from. */
static gb_status advise(void *invocation, gb_decision *decision) {
    json_t *const *measured = decision->comparison->measured;
    if (gb_fetched_agree(json_array_get(measured[GB_BASELINE], 0),
                         json_array_get(measured[GB_CANDIDATE], 0), "host"))
        return gb_advise_stored_retry(invocation, decision);
    gb_remark(decision, "Run each on its own node again, with --processes %zu.",
              decision->processes);
    return GB_OK;
}

static gb_status compare_many(gb_invocation *invocation) {
    gb_judge judge;
    gb_status status = gb_judge_open(invocation, &judge);
    if (!status && judge.writes_files)
        status = gb_fail(GB_BAD_INPUT, "--markdown and --junit go with two runs");
    if (!status && invocation->format_name)
        status = gb_parse_format(invocation->format_name, &invocation->format);
    gb_stored_run *runs = gb_new(invocation->argument_count, sizeof *runs);
    for (int i = 0; i < invocation->argument_count && !status; i++)
        status = gb_store_open_run(invocation->database, invocation->arguments[i], &runs[i].store,
                                   &runs[i].id);
    judge.rules.filters = gb_typed_filters();
    gb_node_request request = {
        runs, invocation->argument_count, judge.rules, &judge.expectations, advise, invocation};
    if (!status)
        status = gb_check_filters_on_runs(&judge.rules.filters, runs, request.count);
    if (!status)
        status = gb_compare_nodes(&request, invocation->format, stdout, &invocation->exit_status);
    for (int i = 0; i < invocation->argument_count; i++)
        gb_store_close(runs[i].store);
    free(runs);
    gb_judge_close(&judge);
    return status;
}

static gb_status compare_runs(gb_invocation *invocation) {
    if (invocation->argument_count < 2)
        return gb_fail(GB_BAD_INPUT, "compare needs two runs; \"gpubench runs\" lists them");
    if (invocation->argument_count > 2)
        return compare_many(invocation);
    return gb_judge_stored(invocation, invocation->arguments[0], invocation->arguments[1]);
}

static gb_status compare(gb_invocation *invocation) {
    return gb_judge_end(invocation, compare_runs(invocation));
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
