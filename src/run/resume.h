/* Going on with a run that was cut short. */
#ifndef GB_RUN_RESUME_H
#define GB_RUN_RESUME_H

#include "run/measurement.h"
#include "run/run.h"

/* Becomes the stored command of the named run, or for NULL of the newest unfinished one, in its
 * directory and with further options, which are quoted for a shell. It only gives a run that is
 * finished. */
gb_status gb_restart_run(const char *database, const char *name, const char *options, gb_run *run);

/* Claims the wanted run, and refuses it unless the record describes it. If wanted is 0, it claims
 * the newest unfinished one that the record describes, or else begins one. It appends
 * the measurements that the run has already. */
gb_status gb_resume_run(gb_stored_run *run, const gb_run_record *record, int64_t wanted,
                        GArray *earlier);

/* The rest take those measurements. */

/* The place of the first gb_planned_case that may lack a measurement. */
size_t gb_first_open_case(const GArray *earlier, const GArray *cases);

/* Refuses a case whose input is no longer the one that its earlier measurements had. */
gb_status gb_check_earlier_input(const GArray *earlier, const gb_ready_case *ready);

/* NULL if it has yet to be measured. */
const gb_measurement_record *gb_find_earlier(const GArray *earlier,
                                             const gb_measurement_order *order);

/* A plug-in, library or module of the measurements' that is here with other contents, or NULL. */
const char *gb_changed_code(const GArray *measurements);

/* A shell command that starts the program that made a run, with its driver variables and the
 * measurements' plug-ins. NULL if it may now be other code: on another host, gone, or changed. */
const char *gb_stored_program(const gb_run_record *run, const GArray *measurements);

bool gb_ran_on_this_host(const gb_run_record *run);

#endif
