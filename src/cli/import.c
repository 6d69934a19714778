#include <limits.h>

#include <glib.h>

#include "algorithms/list.h"
#include "base/shell.h"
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

static gb_status import_tool(const gb_invocation *invocation, gb_stored_run *run) {
    g_autofree char *command = gb_shell_words((const char *const *)invocation->argv);
    char commit[64];
    gb_find_working_commit(commit, sizeof commit);
    gb_run_record record = {.label = label, .command = command, .working_commit = commit};
    return gb_import(invocation->arguments, is_same_program, record, invocation->database,
                     &run->store, &run->id);
}

static gb_status import(gb_invocation *invocation) {
    if (invocation->argument_count == 0)
        return gb_fail(GB_BAD_INPUT, "import needs JSON files, one for each process");
    if (into && label)
        return gb_fail(GB_BAD_INPUT, "--label names a new run, and --into makes none");
    gb_stored_run run = {0};
    bool is_wrong = false;
    gb_status status = into ? gb_import_peers(gb_algorithms, invocation->arguments,
                                              invocation->database, into, &run, &is_wrong)
                            : import_tool(invocation, &run);
    if (!status)
        status = gb_print_results(run.store, run.id, invocation->format, stdout);
    invocation->exit_status = is_wrong ? GB_EXIT_WRONG : GB_EXIT_OK;
    gb_store_close(run.store);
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
