/* The program that made a stored run, for measuring that run again. */
#ifndef GB_RUN_STORED_PROGRAM_H
#define GB_RUN_STORED_PROGRAM_H

#include "results/store.h"

/* A shell command that starts it with the run's plug-ins and driver variables, which the caller
 * frees. NULL if it may now be other code: on another host, gone, or changed since the run began.
 */
gb_status gb_find_stored_program(gb_stored_run run, char **command);

bool gb_ran_on_this_host(const gb_run_record *run);

#endif
