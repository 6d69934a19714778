#include "measure/worker.h"
#include "algorithms/list.h"
#include "cli/command.h"

static gb_status work(gb_invocation *invocation) {
    return gb_work(gb_algorithms, invocation->argument_count ? invocation->arguments[0] : NULL);
}

const gb_command gb_worker_command = {.name = "worker", .hidden = true, .run = work};
