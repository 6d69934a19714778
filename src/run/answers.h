/* The reference's answers for a case. */
#ifndef GB_RUN_ANSWERS_H
#define GB_RUN_ANSWERS_H

#include "measure/cases.h"
#include "run/process.h"

/* From the cache, or else from a worker. */
gb_status gb_case_find_answers(gb_ready_case *ready, gb_process_limits limits);

/* The same for several gb_ready_case side by side. A failure leaves no trace. */
void gb_try_for_answers(const GPtrArray *cases, gb_process_limits limits, int width);

/* A job with the case filled in. */
gb_job gb_case_job(const gb_ready_case *ready, gb_job_kind kind);

#endif
