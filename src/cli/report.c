#include <limits.h>
#include <stdlib.h>

#include "base/files.h"
#include "cli/command.h"
#include "cli/filters.h"
#include "report/html/report.h"

static gb_selection filters;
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

static gb_status write_file(gb_study *study) {
    if (study->entry_count == 0)
        return gb_fail(GB_BAD_INPUT, "there are no results to report");
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    gb_status status = gb_write_report(study, &wanted, title, out);
    if (fclose(out))
        status = gb_fail(GB_FAILED, "there is not enough memory for the report");
    if (status == GB_UNSUPPORTED)
        gb_fail(status, "%s has no plots: %s", path, gb_error_message());
    bool is_written = (!status || status == GB_UNSUPPORTED) && !gb_write_file(path, text, size);
    if (is_written)
        puts(path);
    free(text);
    return is_written ? status : gb_failure();
}

static gb_status report(gb_invocation *invocation) {
    if (!*path)
        return gb_fail(GB_BAD_INPUT, "--out needs a file name");
    gb_study study;
    bool failed = gb_study_open(invocation->database, invocation->arguments,
                                invocation->argument_count, &filters, &study) ||
                  write_file(&study);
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
