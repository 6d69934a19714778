/* Gates from start to end: they compare, decide, print, write their files and give an exit status.
 */
#ifndef GB_GATE_GATE_H
#define GB_GATE_GATE_H

#include "format/format.h"
#include "gate/side.h"
#include "run/run.h"

typedef void gb_decision_printer(const gb_comparison *decided, FILE *out);

/* For table, json, csv, markdown or junit. */
gb_status gb_find_decision_printer(const char *format, gb_decision_printer **printer);

/* Replaces each file that is not NULL. One that cannot be written does not keep back the other. */
gb_status gb_save_decision(const gb_comparison *decided, const char *markdown_path,
                           const char *junit_path);

typedef struct {
    gb_comparison_rules rules;
    gb_run_request run; /* as typed; with a repro_folder, stored failures are run again so */
    const char *baseline, *candidate; /* stored runs; a NULL candidate is the latest */
    bool bisects;                     /* the exit status is for `git bisect run` */
    gb_decision_printer *print;
    const char *expect_path, *markdown_path, *junit_path; /* may be NULL */

    /* For the commands that it prints: the options that repeat the gate but for its stored runs,
     * --max-processes and --check-only. They are quoted for a shell. */
    const char *options;

    /* The rest is for a live gate. With a stored baseline, its sides replay the stored runs. */
    bool is_live;
    const char *commands[GB_SIDES]; /* as in gb_side */
    const char *side_options;       /* likewise */
    gb_live_limits limits;
    const char *retry_command; /* stands for the program and its options; may be NULL */
} gb_gate_request;

gb_status gb_gate(const gb_gate_request *request, int *exit_status);

/* The baseline or the candidate of a live gate, not yet started. */
gb_side gb_side_for(const gb_gate_request *request, int index);

/* Passes on the status of a gate, or of reading its options. A failure without a verdict replaces
 * the files that were asked for, which may hold an earlier pass. */
gb_status gb_end_gate(const char *markdown_path, const char *junit_path, gb_status status,
                      int exit_status);

/* Holds many runs to the most ordinary, and prints a row for each. Bits that differ from the
 * ordinary run's make the exit status 1. */
gb_status gb_compare_nodes(const gb_gate_request *request, const char *const *names, size_t count,
                           gb_table_format format, int *exit_status);

/* Gates a side against itself until the budget is spent, then simulates gates on those pairs of
 * processes. Nothing is stored. */
gb_status gb_calibrate(gb_gate_request request, gb_table_format format, FILE *out);

typedef struct {
    gb_selector selector;
    double threshold; /* per cent */
    size_t last;      /* how many runs of each case to look at */
    bool changes_only;
    gb_table_format format;
} gb_history_request;

/* Says whether some series ends slower than its best, by the fitted times. */
gb_status gb_print_histories(const char *database, const gb_history_request *request,
                             bool *is_slower);

/* Sets the commands that would decide, and that run each failure again, and may remark on the
 * first. Only a live gate has sides. */
void gb_add_commands(const gb_gate_request *request, gb_comparison *decided, const gb_side *sides);

/* ---- provenance.c: a verdict on other code than was meant is none ---- */

/* Refuses the latest run if its code has been edited or rebuilt since. */
gb_status gb_check_not_stale(gb_stored_run latest, const gb_run_record *record);

/* Refuses replays that are alike in something that the stored runs differ in. */
gb_status gb_check_change_replayed(const gb_stored_run stored[GB_SIDES], const gb_comparison *live);

/* Refuses a baseline that was given the candidate's file in place of its own. */
gb_status gb_check_own_files(const gb_comparison *live);

/* FILE:RUN, which names the run from any directory. */
const char *gb_full_run_name(gb_stored_run run);

#endif
