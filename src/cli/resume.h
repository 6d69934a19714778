/* `run --resume` without a suite, which starts the stored command again. */
#ifndef GB_CLI_RESUME_H
#define GB_CLI_RESUME_H

#include "cli/command.h"

/* It returns only after a failure, or if the run is finished. */
gb_status gb_resume_stored_command(gb_invocation *invocation);

#endif
