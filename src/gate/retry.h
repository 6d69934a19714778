/* The commands that a gate prints: to run a failure again, and to decide what is undecided. */
#ifndef GB_GATE_RETRY_H
#define GB_GATE_RETRY_H

#include "gate/request.h"

/* Both set the decision's command where there is one. The first may add remarks on it. */
gb_status gb_advise_stored_retry(const gb_gate_request *request, gb_decision *decision);
void gb_advise_live_retry(const gb_gate_request *request, const gb_live_request *live,
                          const gb_side sides[GB_SIDES], gb_decision *decision);

/* It runs one stored result again; NULL if nothing can. The caller frees it. */
char *gb_replay_command_for(const gb_gate_request *request, gb_stored_run run,
                            const gb_measurement_record *row);

/* FILE:RUN, which names the run from any directory. The caller frees it. */
char *gb_full_run_name(gb_stored_run run);

#endif
