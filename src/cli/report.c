#include <limits.h>

#include "cli/command.h"
#include "cli/filters.h"
#include "report/report.h"

static gb_plot_request request = {.out = "results/report.html"};

static const struct poptOption options[] = {
    {"out", 0, POPT_ARG_STRING, &request.out, 0, "the file to write (default: results/report.html)",
     "FILE"},
    {"title", 0, POPT_ARG_STRING, &request.title, 0, "the heading (default: the runs' names)",
     "TEXT"},
    GB_CHART_OPTIONS(&request.charts),
    GB_FILTER_OPTIONS(&request.selector),
    POPT_TABLEEND,
};

static gb_status report(gb_invocation *invocation) {
    request.database = invocation->database;
    request.runs = invocation->arguments;
    request.run_count = invocation->argument_count;
    return gb_write_report(&request, stdout);
}

const gb_command gb_report_command = {
    .name = "report",
    .summary = "write one HTML file about the runs (default: the latest)",
    .arguments = "[RUN...]",
    .most_arguments = INT_MAX,
    .options = options,
    .run = report,
};
