/* A plug-in's code runs in the runner too: as it loads, and to make a case's input. A worker goes
 * first each time, so that a crash or a hang there costs only what needs that code. */
#ifndef GB_RUN_PREFLIGHT_H
#define GB_RUN_PREFLIGHT_H

#include "plan/plan.h"
#include "run/process.h"

/* As gb_load_plugins, but one that is there and cannot be loaded gets a notice and is left out.
 * *trouble becomes GB_BAD_INPUT if one was refused, or GB_FAILED if one crashed or hung. With
 * NULL for it, that fails the call. */
gb_status gb_load_sound_plugins(const char *const *paths, gb_process_limits limits,
                                const gb_algorithm *const **algorithms, gb_status *trouble);

/* The verdict is ok unless the case's algorithm is a plug-in's, and crashes or hangs on it. */
gb_status gb_preflight_case(const gb_planned_case *planned, gb_process_limits limits,
                            gb_verdict *verdict);

/* Between these, what a plug-in prints goes to stderr, and stays out of the results. */
int gb_divert_output(void);
void gb_restore_output(int saved);

#endif
