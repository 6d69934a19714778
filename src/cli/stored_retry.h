/* The command that would decide what two stored runs leave undecided. */
#ifndef GB_CLI_STORED_RETRY_H
#define GB_CLI_STORED_RETRY_H

#include "cli/command.h"
#include "gate/decision.h"

/* Sets the decision's command where there is one, and may add remarks on it. */
gb_status gb_advise_stored_retry(const gb_invocation *invocation, gb_decision *decision);

/* FILE:RUN, which names the run from any directory. The caller frees it. */
char *gb_full_run_name(gb_stored_run run);

#endif
