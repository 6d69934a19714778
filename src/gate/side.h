/* One side of a live gate: a command that starts a gpubench, which then measures on request as
 * run/serve.h describes. */
#ifndef GB_GATE_SIDE_H
#define GB_GATE_SIDE_H

#include "base/spawn.h"
#include "gate/comparison.h"
#include "run/run.h"

typedef struct {
    const char *role;    /* "baseline" or "candidate" */
    const char *command; /* for a shell; NULL for this program */
    const char *options; /* of `run`, but for the selector; likewise */
    gb_selector selector;
    const gb_run_request *run; /* the gate's shard, architecture, database and command line */
    const char *replayed;      /* a stored run, as FILE:RUN, in place of a suite; may be NULL */
    bool shares_memory;        /* with the other side, while they check */
    const char *label;         /* for gb_side_store */

    /* The rest are set as it goes. */
    gb_child child;
    char *folder;          /* of its log and its own database */
    gb_stored_run checked; /* in that database: a result for all that is selected, with no times */
    gb_stored_run pool;    /* in the user's: the same with all their processes */
} gb_side;

/* It begins to check what is selected, and the second call waits for the end of that. Close the
 * side after a failure too; it can then start again. */
gb_status gb_side_start(gb_side *side);
gb_status gb_side_await_checks(gb_side *side);

typedef struct {
    enum { GB_SIDE_READY, GB_SIDE_TIME, GB_SIDE_CLOSED } kind;
    double compile;         /* if it is ready */
    double span, host_span; /* of a repetition; the first is 0 if it cannot be believed */
    double tick;            /* of the clock that gave the first */
    double processor_time;  /* of all its threads on the host */
    gb_result result;       /* if the measurement is closed */
} gb_side_reply;

/* Each request has one reply. A side that is gone fails there, with its log. */
void gb_side_request(gb_side *side, const char *request);
gb_status gb_side_listen(gb_side *side, gb_side_reply *reply);

/* Lets it finish its run. The second call then makes its pool. */
gb_status gb_side_end(gb_side *side);
gb_status gb_side_store(gb_side *side);

/* Checks those like the row again, and writes their bug reports into a folder. */
gb_status gb_side_reproduce(const gb_side *side, const gb_measurement_record *row,
                            const char *folder);

/* The shell command that runs all that is selected, or those like a row. */
const char *gb_side_command(const gb_side *side, const gb_measurement_record *row);

void gb_side_close(gb_side *side);

/* ---- A comparison that measures both sides itself, repetition by repetition ---- */

typedef struct {
    gb_sampling sampling;
    double budget;   /* seconds, after which no undecided case gets more; 0 to go by their number */
    int repetitions; /* of each process, or 0 to stop by precision and time */
    double slice;    /* that time in seconds, for each process; 0 to take it from the budget */
    bool uses_budget; /* decided cases go on too */
} gb_live_limits;

/* Leaves the sides stored, and their pools open, unless they only compile. Free the comparison
 * after a failure too. */
gb_status gb_compare_live(gb_side sides[GB_SIDES], gb_comparison_rules rules, gb_live_limits limits,
                          gb_comparison *comparison);

#endif
