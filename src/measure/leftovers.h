/* What a job may leave in the worker's process, and the next must not find there. */
#ifndef GB_MEASURE_LEFTOVERS_H
#define GB_MEASURE_LEFTOVERS_H

#include "base/digest.h"

typedef struct {
    int threads;
    gb_digest settings; /* the environment, the directory, the cores and the like */
} gb_process_state;

/* Before a job, and before its plug-ins load. */
gb_process_state gb_clean_process(void);

/* After it: unloads them. False if something stays, so that the process is fit for no other.
 * An interpreter may have changed its threads and settings. */
bool gb_remove_leftovers(gb_process_state before, bool may_have_changed);

#endif
