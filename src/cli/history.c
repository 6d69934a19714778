#include "base/params.h"
#include "cli/filters.h"
#include "cli/run_options.h"
#include "compare/comparison.h"
#include "gate/history_table.h"

static gb_history_request request = {.threshold = GB_DEFAULT_THRESHOLD};
static const char *threshold, *last;
static int changes_only, is_strict;

static const struct poptOption options[] = {
    GB_FILTER_OPTIONS(&request.filters),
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
    gb_store *store = NULL;
    if (gb_read_percent("--threshold", threshold, &request.threshold) ||
        gb_read_count("last", last, 1, 1000, &runs) ||
        gb_store_open(invocation->database, GB_STORE_READ, &store))
        return gb_failure();
    request.last = runs;
    request.changes_only = changes_only;
    gb_history_tally tally;
    gb_status status = gb_print_histories(store, &request, invocation->format, stdout, &tally);
    gb_store_close(store);
    if (tally.too_short)
        fprintf(stderr,
                "gpubench: cases with fewer than four runs, too few to find a change in: %zu\n",
                tally.too_short);
    if (tally.slower)
        fprintf(stderr, "gpubench: cases that end slower than their best: %zu\n", tally.slower);
    invocation->exit_status = tally.slower && is_strict ? GB_EXIT_WRONG : GB_EXIT_OK;
    return status;
}

const gb_command gb_history_command = {
    .name = "history",
    .summary = "follow cases over runs and commits, and find steps and creep",
    .options = options,
    .prints_results = true,
    .run = history,
};
