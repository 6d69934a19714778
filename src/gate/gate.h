/* Gates from start to end: they compare, decide, print, write their files and give an exit status.
 */
#ifndef GB_GATE_GATE_H
#define GB_GATE_GATE_H

#include "format/table.h"
#include "gate/decision.h"
#include "gate/live.h"
#include "run/run.h"

typedef struct {
    gb_comparison_rules rules;
    const char *database;
    const char *baseline, *candidate; /* stored runs; a NULL candidate is the latest */
    bool bisects;                     /* the exit status is for `git bisect run` */
    gb_decision_printer *print;
    const char *expect_path, *markdown_path, *junit_path; /* may be NULL */

    /* With a repro_folder, failures of stored runs are run again like this, for bug reports. */
    gb_run_request rerun;
    const gb_run_options *rerun_options; /* are applied only then */

    /* For the commands that it prints: this program, and the options that repeat the gate but for
     * its stored runs, --max-processes and --check-only. The options are quoted for a shell. */
    const char *program, *options;
} gb_gate_request;

/* What a live gate needs too. If there is a stored baseline, its sides replay the stored runs. */
typedef struct {
    const char *commands[GB_SIDES]; /* as in gb_side */
    gb_side sides;                  /* what both share */
    gb_live_limits limits;
    bool check_only;
    const char *retry_command; /* stands for the program and its options; may be NULL */
} gb_live_request;

/* Without a live request, it judges the stored runs. */
gb_status gb_gate(const gb_gate_request *request, const gb_live_request *live, int *exit_status);

/* Passes on the status of a gate, or of reading its options. A failure without a verdict replaces
 * the files that were asked for, which may hold an earlier pass. */
gb_status gb_end_gate(const char *markdown_path, const char *junit_path, gb_status status,
                      int exit_status);

/* Holds many runs to the most ordinary, and prints a row for each. Bits that differ from the
 * ordinary run's make the exit status 1. */
gb_status gb_compare_nodes(const gb_gate_request *request, const char *const *names, size_t count,
                           gb_table_format format, int *exit_status);

/* Gates the side against itself until the budget is spent, then simulates gates on those pairs of
 * processes. The threshold is in per cent. Nothing is stored. */
gb_status gb_calibrate(const gb_side *side, gb_live_limits limits, double threshold,
                       gb_table_format format, FILE *out);

/* The commands that a gate prints. Both set the decision's command where there is one. The first
 * may add remarks on it. */
gb_status gb_advise_stored_retry(const gb_gate_request *request, gb_decision *decision);
void gb_advise_live_retry(const gb_gate_request *request, const gb_live_request *live,
                          const gb_side sides[GB_SIDES], gb_decision *decision);

/* It runs one stored result again; NULL if nothing can. The caller frees it. */
char *gb_replay_command_for(const gb_gate_request *request, gb_stored_run run,
                            const gb_measurement_record *row);

/* FILE:RUN, which names the run from any directory. The caller frees it. */
char *gb_full_run_name(gb_stored_run run);

#endif
