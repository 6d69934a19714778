#include <limits.h>

#include "cli/command.h"
#include "cli/filters.h"
#include "plot/plot.h"

static gb_selector filters;
static gb_chart_options wanted;
static gb_page page;
static const char *folder = "results/plots", *image = "svg", *size = "screen";

static const struct poptOption options[] = {
    {"out", 0, POPT_ARG_STRING, &folder, 0, "the folder for the plots (default: results/plots)",
     "DIR"},
    {"image", 0, POPT_ARG_STRING, &image, 0, "svg (default), png or pdf", "FORMAT"},
    {"size", 0, POPT_ARG_STRING, &size, 0,
     "screen (default), a paper's page or column, or a width such as 120mm", "SIZE"},
    {"title", 0, POPT_ARG_STRING, &page.title, 0, "replaces the titles; '' leaves them out",
     "TEXT"},
    {"time", 0, POPT_ARG_STRING, &wanted.time, 0,
     "total (default), or kernel for the stages other than transfers", "WHICH"},
    GB_CHART_OPTIONS(&wanted),
    GB_FILTER_OPTIONS(&filters),
    POPT_TABLEEND,
};

static gb_status plot(gb_invocation *invocation) {
    if (gb_parse_image_format(image, &page) || gb_parse_page_size(size, &page))
        return gb_failure();
    if (!*folder)
        return gb_fail(GB_BAD_INPUT, "--out needs a folder's name");
    gb_study study;
    bool failed = gb_study_open(invocation->database, invocation->arguments,
                                invocation->argument_count, &filters, &study) ||
                  gb_write_plots(&study, &wanted, &page, folder, stdout);
    gb_study_close(&study);
    return failed ? gb_failure() : GB_OK;
}

const gb_command gb_plot_command = {
    .name = "plot",
    .summary = "draw the plots that suit the runs (default: the latest), through gnuplot",
    .arguments = "[RUN...]",
    .most_arguments = INT_MAX,
    .options = options,
    .run = plot,
};
