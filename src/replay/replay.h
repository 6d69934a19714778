/* Runs again what a database holds. */
#ifndef GB_REPLAY_REPLAY_H
#define GB_REPLAY_REPLAY_H

#include "compare/comparison.h"
#include "run/run.h"

/* Sets the request's rules, processes and size to those of the stored run, and its threads too,
 * where this machine has as many. */
gb_status gb_adopt_rules(gb_stored_run stored, gb_run_request *request);

/* The request's choice filters the rows, and its devices may be NULL. Gives the rows that were
 * chosen, which the caller releases after a failure too, and the new run as gb_execute does. */
gb_status gb_replay_run(gb_stored_run stored, const gb_run_request *request, json_t **chosen,
                        gb_run *run);

#endif
