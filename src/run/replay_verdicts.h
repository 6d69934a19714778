/* A replay held to the answers of the run that it repeats. */
#ifndef GB_RUN_REPLAY_VERDICTS_H
#define GB_RUN_REPLAY_VERDICTS_H

#include "format/table.h"
#include "run/request.h"

/* Replays the named run by its own rules, but for those that the options set, and prints a verdict
 * for each result. */
gb_status gb_replay_and_judge(const char *name, const gb_run_options *options,
                              gb_run_request request, gb_table_format format, int *exit_status);

#endif
