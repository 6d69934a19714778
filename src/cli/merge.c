#include <limits.h>

#include "cli/command.h"
#include "run/merge.h"

static gb_status merge(gb_invocation *invocation) {
    if (invocation->argument_count == 0)
        return gb_fail(GB_BAD_INPUT, "merge needs the databases to add to %s",
                       invocation->database);
    int of_the_runs = 0;
    return gb_merge(
        &(gb_merge_request){invocation->arguments, invocation->database, NULL, invocation->format},
        stdout, &of_the_runs);
}

const gb_command gb_merge_command = {
    .name = "merge",
    .summary = "add other databases' runs to this one, and join shards",
    .arguments = "FILE.db...",
    .most_arguments = INT_MAX,
    .prints_results = true,
    .run = merge,
};
