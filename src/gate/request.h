/* What a gate is asked to do. */
#ifndef GB_GATE_REQUEST_H
#define GB_GATE_REQUEST_H

#include "gate/live.h"
#include "gate/print.h"
#include "run/run.h"

typedef struct {
    gb_comparison_rules rules;
    const char *database;
    const char *baseline, *candidate; /* stored runs; a NULL candidate is the latest */
    bool bisects; /* the exit status is for `git bisect run` */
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

#endif
