/* The worker process. */
#ifndef GB_MEASURE_WORKER_H
#define GB_MEASURE_WORKER_H

#include <gpubench/algorithm.h>

#include "base/digest.h"

/* Does the jobs that arrive on the inherited socket that the argument names. It fails only if there
 * is no such socket; how a job went is sent to the runner. The algorithms end with NULL. */
gb_status gb_work(const gb_algorithm *const *algorithms, const char *argument);

/* Guard zones and garbage would blind a memory checker, under which all else is slow too. */
bool gb_is_audit_off(void);

/* ---- leftovers.c ----
 * What a job may leave in the worker's process, and the next must not find there. A worker keeps
 * the driver's context and queues, the clock's figures and OpenCL 1.2 programs.
 *
 * It ends after native calls or handles on CUDA or OpenCL; if a plug-in cannot be unloaded, leaves
 * a thread, or changes the environment, directory, locale, signal mask, priority or cores; and if
 * it holds over a 24th of the host's memory. */

typedef struct {
    int threads;
    gb_digest settings; /* the environment, the directory, the cores and the like */
} gb_process_state;

/* Before a job, and before its plug-ins load. */
gb_process_state gb_clean_process(void);

/* After it: unloads them. False if something stays, so that the process is fit for no other.
 * An interpreter may have changed its threads and settings. */
bool gb_remove_leftovers(gb_process_state before, bool may_have_changed);

/* The checks after the timing take and free arrays many times, and new pages cost more than their
 * contents. Until the next of those two calls malloc keeps them, if there is room for its gaps. */
void gb_reuse_large_blocks(size_t case_bytes);

#endif
