/* Going on with a run that was cut short. */
#ifndef GB_RUN_RESUME_H
#define GB_RUN_RESUME_H

#include "results/store.h"
#include "run/measurement.h"

/* Opens the run that a user names, or for NULL the newest unfinished one, or else the newest. Close
 * its store after a failure too. */
gb_status gb_open_resumed_run(const char *database, const char *name, gb_stored_run *run,
                              gb_run_record *record);

/* Becomes the run's stored command, in its directory, with further options that end with NULL. It
 * returns only after a failure. */
gb_status gb_restart_run(gb_stored_run run, const gb_run_record *record, char *const *options);

/* Claims the wanted run, and refuses it unless the record describes it. If wanted is 0, it claims
 * the newest unfinished one that the record describes, or else begins one. The caller frees the
 * measurements that the run has already. */
gb_status gb_resume_run(gb_store *store, const gb_run_record *record, int64_t wanted, int64_t *id,
                        GArray *earlier);

/* The rest take those measurements. */

/* The place of the first gb_planned_case that may lack a measurement. */
size_t gb_first_open_case(const GArray *earlier, const GArray *cases);

/* Refuses a case whose input is no longer the one that its earlier measurements had. */
gb_status gb_check_earlier_input(const GArray *earlier, const gb_ready_case *ready);

/* NULL if it has yet to be measured. */
const gb_measurement_record *gb_find_earlier(const GArray *earlier,
                                             const gb_measurement_order *order);

/* The program that made a stored run, for measuring that run again. */

/* A shell command that starts it with the run's plug-ins and driver variables, which the caller
 * frees. NULL if it may now be other code: on another host, gone, or changed since the run began.
 */
gb_status gb_find_stored_program(gb_stored_run run, char **command);

bool gb_ran_on_this_host(const gb_run_record *run);

#endif
