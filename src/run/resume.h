/* Going on with a run that was cut short. */
#ifndef GB_RUN_RESUME_H
#define GB_RUN_RESUME_H

#include "run/measurement.h"

/* Whether a row of `runs` was stored by the command `run`, and not by a gate or a merge. */
bool gb_is_resumable(const json_t *run);

/* Claims the wanted run, and refuses it unless the record describes it. If wanted is 0, it claims
 * the newest unfinished one that the record describes, or else begins one. The caller releases the
 * measured rows that the run has already. */
gb_status gb_resume_run(gb_store *store, const gb_run_record *record, int64_t wanted, int64_t *id,
                        json_t **earlier);

/* The rest take those rows, or NULL. */

void gb_count_earlier(const json_t *earlier, size_t counts[GB_RESULT_UNSUPPORTED + 1]);

/* The place of the first gb_planned_case that may lack a measurement. */
size_t gb_first_open_case(const json_t *earlier, const gb_list *cases);

/* Refuses a case whose input is no longer the one that its earlier rows had. */
gb_status gb_check_earlier_input(const json_t *earlier, const gb_ready_case *ready);

/* NULL if it has yet to be measured. */
const json_t *gb_find_earlier(const json_t *earlier, const gb_measurement_order *order);

#endif
