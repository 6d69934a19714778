#include <limits.h>
#include <stdlib.h>

#include "base/shell.h"
#include "cli/command.h"
#include "import/import.h"
#include "report/results.h"
#include "runner/environment.h"

static const char *label;

static const struct poptOption options[] = {
    {"label", 0, POPT_ARG_STRING, &label, 0, "a name to find the run by", "TEXT"},
    POPT_TABLEEND,
};

static gb_status import(gb_invocation *invocation) {
    if (invocation->argument_count == 0)
        return gb_fail(GB_BAD_INPUT, "import needs JSON files, one for each process");
    char commit[64], *command = gb_shell_words((const char *const *)invocation->argv);
    gb_find_working_commit(commit, sizeof commit);
    gb_run_record run = {.label = label, .command = command, .working_commit = commit};
    gb_store *store = NULL;
    int64_t run_id = 0;
    gb_status status = gb_import(invocation->arguments, run, invocation->database, &store, &run_id);
    if (!status)
        status = gb_print_results(store, run_id, invocation->format, stdout);
    gb_store_close(store);
    free(command);
    return status;
}

const gb_command gb_import_command = {
    .name = "import",
    .summary = "store the JSON of Google Benchmark or nvbench as a run, a file per process",
    .arguments = "FILE...",
    .most_arguments = INT_MAX,
    .options = options,
    .prints_results = true,
    .run = import,
};
