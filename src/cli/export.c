#include "export/export.h"
#include "algorithms/list.h"
#include "cli/command.h"
#include "cli/filters.h"
#include "run/artifact.h"

static gb_export_request request;
static const char *input;
static int has_datapoints;

static const struct poptOption options[] = {
    {"out", 0, POPT_ARG_STRING, &request.path, 0, "the file to write (default: standard output)",
     "FILE"},
    {"datapoints", 0, POPT_ARG_NONE, &has_datapoints, 0,
     "every raw time: as the csv, or added to the json", NULL},
    {"input", 0, POPT_ARG_STRING, &input, 0, "for an artifact: a moved input file, or its folder",
     "FILE"},
    GB_FILTER_OPTIONS(&request.selector),
    POPT_TABLEEND,
};

static gb_status export_run(gb_invocation *invocation) {
    const char *name = invocation->argument_count ? invocation->arguments[0] : "latest";
    request.has_datapoints = has_datapoints;
    if (gb_choose_export(invocation->format_name ? invocation->format_name : "json", &request))
        return gb_failure();
    if (request.format != GB_EXPORT_ARTIFACT)
        return gb_export(invocation->database, name, &request);
    gb_stored_run run;
    if (gb_store_open_run(invocation->database, name, &run.store, &run.id))
        return gb_failure();
    gb_status status = gb_write_artifact(run.store, run.id, gb_algorithms, input, request.path);
    gb_store_close(run.store);
    return status;
}

const gb_command gb_export_command = {
    .name = "export",
    .summary = "write a run (default: the latest) for a paper, a pull request or another tool",
    .arguments = "[RUN]",
    .most_arguments = 1,
    .options = options,
    .prints_results = true,
    .formats = "json (default), csv, markdown, latex, junit, gbench, github, bencher or artifact",
    .run = export_run,
};
