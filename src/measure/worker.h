/* The worker process. */
#ifndef GB_MEASURE_WORKER_H
#define GB_MEASURE_WORKER_H

#include <gpubench/algorithm.h>

/* Does the jobs that arrive on the inherited socket that the argument names. It fails only if there
 * is no such socket; how a job went is sent to the runner. The algorithms end with NULL. */
gb_status gb_work(const gb_algorithm *const *algorithms, const char *argument);

/* Guard zones and garbage would blind a memory checker, under which all else is slow too. */
bool gb_is_audit_off(void);

#endif
