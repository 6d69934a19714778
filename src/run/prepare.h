/* What a case needs from workers before it is measured. */
#ifndef GB_RUN_PREPARE_H
#define GB_RUN_PREPARE_H

#include "measure/cases.h"
#include "run/process.h"

/* Keeping a plug-in's crash or hang out of the runner. A worker loads it first, and workers make
 * its cases' inputs. */

/* As gb_load_plugins, but one that is there and cannot be loaded gets a notice and is left out.
 * *trouble becomes GB_BAD_INPUT if one was refused, or GB_FAILED if one crashed or hung. With
 * NULL for it, that fails the call. */
gb_status gb_load_sound_plugins(const char *const *paths, gb_process_limits limits,
                                const gb_algorithm *const **algorithms, gb_status *trouble);

/* Adds it to the tasks, or gives NULL if the runner has to open the case itself. It does too if
 * the verdict is ok and the case still has no `parameters`, to learn why. */
gb_task *gb_input_task(const gb_planned_case *planned, gb_process_limits limits,
                       gb_ready_case *ready, GArray *tasks);

/* Between these, what a plug-in prints goes to stderr, and stays out of the results. */
int gb_divert_output(void);
void gb_restore_output(int saved);

/* ---- The reference's answers ---- */

/* From the cache, or else from a worker. */
gb_status gb_case_find_answers(gb_ready_case *ready, gb_process_limits limits);

/* The same for several gb_ready_case side by side. A failure leaves no trace. */
void gb_try_for_answers(const GPtrArray *cases, gb_process_limits limits, int width);

/* A job with the case filled in. */
gb_job gb_case_job(const gb_ready_case *ready, gb_job_kind kind);

#endif
