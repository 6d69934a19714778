/* One side of a live gate: a command that starts a gpubench, and the run that gathers its
 * processes. */
#ifndef GB_GATE_SIDE_H
#define GB_GATE_SIDE_H

#include "gate/comparison.h"

typedef struct {
    const char *role;           /* "baseline" or "candidate" */
    const char *command;        /* for a shell; NULL for this program */
    const char *const *options; /* of `run`, but for the selector; they end with NULL */
    gb_selector selector;
    const char *shard;    /* may be NULL */
    const char *replayed; /* a stored run, as FILE:RUN, in place of a suite; may be NULL */

    /* The pool, which begins with the first process. */
    const char *database, *label, *gate_command;
    gb_stored_run pool;
} gb_side;

/* Adds one process of each selected measurement, or of just those like one. */
gb_status gb_side_measure(gb_side *side, const gb_measurement_record *only);

/* Checks those like the row again, and writes their bug reports into a folder. */
gb_status gb_side_reproduce(const gb_side *side, const gb_measurement_record *row,
                            const char *folder);

/* The shell command that runs those like the row. The caller frees it. */
char *gb_side_command(const gb_side *side, const gb_measurement_record *row);

void gb_side_close(gb_side *side);

#endif
