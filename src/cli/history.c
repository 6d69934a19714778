#include "gate/history.h"
#include "base/params.h"
#include "cli/filters.h"
#include "cli/run_options.h"

static gb_history_request request = {.threshold = GB_DEFAULT_THRESHOLD};
static const char *threshold, *last;
static int changes_only, is_strict;

static const struct poptOption options[] = {
    GB_FILTER_OPTIONS(&request.selector),
    {"threshold", 0, POPT_ARG_STRING, &threshold, 0, "the least change to report (default: 2)",
     "PERCENT"},
    {"last", 0, POPT_ARG_STRING, &last, 0, "runs of each case to look at (default: 100)", "N"},
    {"changes", 0, POPT_ARG_NONE, &changes_only, 0, "only the runs at which a change ends", NULL},
    {"strict", 0, POPT_ARG_NONE, &is_strict, 0, "exit with 1 if a case ends slower than its best",
     NULL},
    POPT_TABLEEND,
};

static gb_status history(gb_invocation *invocation) {
    int runs = 100;
    if (gb_read_percent("--threshold", threshold, &request.threshold) ||
        gb_read_count("last", last, 1, 1000, &runs))
        return gb_failure();
    request.last = runs;
    request.changes_only = changes_only;
    request.format = invocation->format;
    bool is_slower = false;
    gb_status status = gb_print_histories(invocation->database, &request, &is_slower);
    invocation->exit_status = is_slower && is_strict ? GB_EXIT_WRONG : GB_EXIT_OK;
    return status;
}

const gb_command gb_history_command = {
    .name = "history",
    .summary = "follow cases over runs and commits, and find steps and creep",
    .options = options,
    .prints_results = true,
    .run = history,
};
