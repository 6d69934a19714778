#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/filters.h"
#include "report/plot.h"

static gb_selection filters;
static const char *folder = "results/plots", *image = "svg";

static const struct poptOption options[] = {
    {"out", 0, POPT_ARG_STRING, &folder, 0, "the folder for the plots (default: results/plots)",
     "DIR"},
    {"image", 0, POPT_ARG_STRING, &image, 0, "svg (default), png or pdf", "FORMAT"},
    GB_FILTER_OPTIONS(&filters),
    POPT_TABLEEND,
};

static gb_status open_run(const char *database, const char *name, gb_plotted_run *run) {
    run->selection = filters;
    if (gb_store_open_run(database, name, &run->selection.store, &run->selection.run_id))
        return gb_failure();
    /* "latest" would soon mean another run, and a bare number says little in a legend. */
    bool by_number = strcmp(name, "latest") == 0 || !name[strspn(name, "0123456789")];
    run->name =
        by_number ? gb_format("run %" PRId64, run->selection.run_id) : gb_format("%s", name);
    return gb_check_selection(&run->selection);
}

static gb_status plot(gb_invocation *invocation) {
    gb_image_format format = GB_IMAGE_SVG;
    if (gb_parse_image_format(image, &format))
        return gb_failure();
    if (!*folder)
        return gb_fail(GB_BAD_INPUT, "--out needs a folder's name");
    size_t count = invocation->argument_count ? (size_t)invocation->argument_count : 1;
    gb_plotted_run *runs = gb_new(count, sizeof *runs);
    gb_status status = GB_OK;
    for (size_t i = 0; i < count && !status; i++)
        status =
            open_run(invocation->database,
                     invocation->argument_count ? invocation->arguments[i] : "latest", &runs[i]);
    if (!status)
        status = gb_plot_runs(runs, count, folder, format, stdout);
    for (size_t i = 0; i < count; i++) {
        gb_store_close(runs[i].selection.store);
        free((char *)runs[i].name);
    }
    free(runs);
    return status;
}

const gb_command gb_plot_command = {
    .name = "plot",
    .summary = "draw each case's times through gnuplot (default: the latest run)",
    .arguments = "[RUN...]",
    .most_arguments = INT_MAX,
    .options = options,
    .run = plot,
};
