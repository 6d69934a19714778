#include "cli/command.h"
#include "cli/filters.h"
#include "compare/comparison.h"
#include "report/runs.h"

static gb_selection filters;
static int asked[GB_DETAIL_COUNT];

static const struct poptOption options[] = {
    GB_FILTER_OPTIONS(&filters),
    {"iterations", 0, POPT_ARG_NONE, &asked[GB_DETAIL_ITERATIONS], 0, "the time of each iteration",
     NULL},
    {"stages", 0, POPT_ARG_NONE, &asked[GB_DETAIL_STAGES], 0,
     "the time of each stage within an iteration", NULL},
    {"diffs", 0, POPT_ARG_NONE, &asked[GB_DETAIL_DIFFS], 0,
     "each output's error against the reference, by iteration", NULL},
    {"metrics", 0, POPT_ARG_NONE, &asked[GB_DETAIL_METRICS], 0, "the metrics, by iteration", NULL},
    {"workers", 0, POPT_ARG_NONE, &asked[GB_DETAIL_WORKERS], 0,
     "each process's median, compile time, set-up and memory", NULL},
    {"repetitions", 0, POPT_ARG_NONE, &asked[GB_DETAIL_REPETITIONS], 0,
     "each repetition's span and clocks", NULL},
    {"datapoints", 0, POPT_ARG_NONE, &asked[GB_DETAIL_DATAPOINTS], 0, "every raw time", NULL},
    POPT_TABLEEND,
};

static gb_status show(gb_invocation *invocation) {
    const char *run = invocation->argument_count ? invocation->arguments[0] : "latest";
    gb_selection selection = filters;
    if (gb_store_open_run(invocation->database, run, &selection.store, &selection.run_id))
        return gb_failure();
    bool wanted[GB_DETAIL_COUNT];
    for (size_t i = 0; i < GB_DETAIL_COUNT; i++)
        wanted[i] = asked[i];
    gb_filters names = gb_filters_of(&selection);
    gb_status status =
        gb_check_filters_on_runs(&names, &(gb_stored_run){selection.store, selection.run_id}, 1);
    if (!status)
        status = gb_print_run(&selection, wanted, invocation->format, stdout);
    gb_store_close(selection.store);
    return status;
}

const gb_command gb_show_command = {
    .name = "show",
    .summary = "show a run's environment and results, or their details",
    .arguments = "[ID|LABEL|latest|FILE.db:RUN]",
    .most_arguments = 1,
    .options = options,
    .prints_results = true,
    .run = show,
};
