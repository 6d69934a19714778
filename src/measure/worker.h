/* The worker process. */
#ifndef GB_MEASURE_WORKER_H
#define GB_MEASURE_WORKER_H

#include <gpubench/algorithm.h>

/* Does the job in the inherited descriptor that the argument names. It fails only if there is no
 * such job; how the job went is sent to the runner. The algorithms end with NULL. */
gb_status gb_work(const gb_algorithm *const *algorithms, const char *argument);

#endif
