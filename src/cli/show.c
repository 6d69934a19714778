#include "cli/command.h"
#include "cli/filters.h"
#include "results/print.h"

static gb_selector selector;
static int asked[GB_DETAIL_COUNT];

static const struct poptOption options[] = {
    GB_FILTER_OPTIONS(&selector),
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
    const char *name = invocation->argument_count ? invocation->arguments[0] : "latest";
    gb_stored_run run;
    if (gb_store_open_run(invocation->database, name, &run.store, &run.id))
        return gb_failure();
    bool wanted[GB_DETAIL_COUNT];
    for (size_t i = 0; i < GB_DETAIL_COUNT; i++)
        wanted[i] = asked[i];
    gb_status status = gb_print_run(run, &selector, wanted, invocation->format, stdout);
    gb_store_close(run.store);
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
