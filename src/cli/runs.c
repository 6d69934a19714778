#include "cli/command.h"
#include "results/print.h"

static gb_status list_runs(gb_invocation *invocation) {
    gb_store *store = NULL;
    if (gb_store_open(invocation->database, GB_STORE_READ, &store))
        return gb_failure();
    gb_status status = gb_print_runs(store, invocation->format, stdout);
    gb_store_close(store);
    return status;
}

const gb_command gb_runs_command = {
    .name = "runs",
    .summary = "list the stored runs",
    .prints_results = true,
    .run = list_runs,
};
