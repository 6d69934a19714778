#include <limits.h>

#include "cli/command.h"
#include "cli/filters.h"
#include "plot/plot.h"

static gb_plot_request request = {.out = "results/plots"};
static const char *image = "svg", *size = "screen";

static const struct poptOption options[] = {
    {"out", 0, POPT_ARG_STRING, &request.out, 0,
     "the folder for the plots (default: results/plots)", "DIR"},
    {"image", 0, POPT_ARG_STRING, &image, 0, "svg (default), png or pdf", "FORMAT"},
    {"size", 0, POPT_ARG_STRING, &size, 0,
     "screen (default), a paper's page or column, or a width such as 120mm", "SIZE"},
    {"title", 0, POPT_ARG_STRING, &request.title, 0, "replaces the titles; '' leaves them out",
     "TEXT"},
    {"time", 0, POPT_ARG_STRING, &request.charts.time, 0,
     "total (default), or kernel for the stages other than transfers", "WHICH"},
    GB_CHART_OPTIONS(&request.charts),
    GB_FILTER_OPTIONS(&request.selector),
    POPT_TABLEEND,
};

static gb_status plot(gb_invocation *invocation) {
    request.database = invocation->database;
    request.runs = invocation->arguments;
    request.run_count = invocation->argument_count;
    return gb_write_plots(&request, image, size, stdout);
}

const gb_command gb_plot_command = {
    .name = "plot",
    .summary = "draw the plots that suit the runs (default: the latest), through gnuplot",
    .arguments = "[RUN...]",
    .most_arguments = INT_MAX,
    .options = options,
    .run = plot,
};
