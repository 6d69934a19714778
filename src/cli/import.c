#include <limits.h>
#include <stdlib.h>

#include "algorithms/list.h"
#include "base/shell.h"
#include "base/text.h"
#include "cli/command.h"
#include "import/import.h"
#include "import/peer.h"
#include "results/print.h"
#include "run/environment.h"

static const char *label, *into;
static int is_same_program;

static const struct poptOption options[] = {
    {"label", 0, POPT_ARG_STRING, &label, 0, "a name to find the run by", "TEXT"},
    {"into", 0, POPT_ARG_STRING, &into, 0,
     "check the results of peer scripts, and add them to this run", "RUN"},
    {"same-program", 0, POPT_ARG_NONE, &is_same_program, 0,
     "equal names are one benchmark, although the program has another name", NULL},
    POPT_TABLEEND,
};

static gb_status import_peers(gb_invocation *invocation) {
    if (label)
        return gb_fail(GB_BAD_INPUT, "--label names a new run, and --into makes none");
    gb_store *store = NULL;
    int64_t run_id = 0;
    bool is_wrong = false;
    if (gb_store_open_run(invocation->database, into, &store, &run_id))
        return gb_failure();
    char *database = gb_format("%s", gb_store_path(store));
    gb_store_close(store);
    gb_status status = gb_store_open(database, GB_STORE_WRITE, &store);
    if (!status)
        status = gb_import_peers(gb_algorithms, invocation->arguments, store, run_id, &is_wrong);
    if (!status)
        status = gb_print_results(store, run_id, invocation->format, stdout);
    invocation->exit_status = is_wrong ? GB_EXIT_WRONG : GB_EXIT_OK;
    gb_store_close(store);
    free(database);
    return status;
}

static gb_status import(gb_invocation *invocation) {
    if (invocation->argument_count == 0)
        return gb_fail(GB_BAD_INPUT, "import needs JSON files, one for each process");
    if (into)
        return import_peers(invocation);
    char commit[64], *command = gb_shell_words((const char *const *)invocation->argv);
    gb_find_working_commit(commit, sizeof commit);
    gb_run_record run = {.label = label, .command = command, .working_commit = commit};
    gb_store *store = NULL;
    int64_t run_id = 0;
    gb_status status = gb_import(invocation->arguments, is_same_program, run, invocation->database,
                                 &store, &run_id);
    if (!status)
        status = gb_print_results(store, run_id, invocation->format, stdout);
    gb_store_close(store);
    free(command);
    return status;
}

const gb_command gb_import_command = {
    .name = "import",
    .summary = "store the JSON of Google Benchmark or nvbench as a run, or add peers to one",
    .arguments = "FILE...",
    .most_arguments = INT_MAX,
    .options = options,
    .prints_results = true,
    .run = import,
};
