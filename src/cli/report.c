#include <limits.h>

#include "cli/command.h"
#include "cli/filters.h"
#include "report/report.h"

static gb_selector filters;
static gb_chart_options wanted;
static const char *path = "results/report.html", *title;

static const struct poptOption options[] = {
    {"out", 0, POPT_ARG_STRING, &path, 0, "the file to write (default: results/report.html)",
     "FILE"},
    {"title", 0, POPT_ARG_STRING, &title, 0, "the heading (default: the runs' names)", "TEXT"},
    GB_CHART_OPTIONS(&wanted),
    GB_FILTER_OPTIONS(&filters),
    POPT_TABLEEND,
};

static gb_status report(gb_invocation *invocation) {
    if (!*path)
        return gb_fail(GB_BAD_INPUT, "--out needs a file name");
    gb_study study;
    bool failed = gb_study_open(invocation->database, invocation->arguments,
                                invocation->argument_count, &filters, &study) ||
                  gb_write_report(&study, &wanted, title, path, stdout);
    gb_study_close(&study);
    return failed ? gb_failure() : GB_OK;
}

const gb_command gb_report_command = {
    .name = "report",
    .summary = "write one HTML file about the runs (default: the latest)",
    .arguments = "[RUN...]",
    .most_arguments = INT_MAX,
    .options = options,
    .run = report,
};
