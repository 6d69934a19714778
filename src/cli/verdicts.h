/* What `compare` and the three kinds of `gate` share: their options, and how they end. */
#ifndef GB_CLI_VERDICTS_H
#define GB_CLI_VERDICTS_H

#include "cli/command.h"
#include "gate/print.h"

#define GB_VERDICT_FORMATS "table (default), json, csv, markdown or junit"

/* What makes a live gate go on until it has decided. */
#define GB_UNTIL_DECIDED "--max-processes=1000"

extern const struct poptOption gb_verdict_options[];

typedef struct {
    gb_invocation *invocation;
    gb_comparison_rules rules;
    gb_list expectations;
    bool writes_files;
    gb_decision_printer *print;

    /* For a failure, of the side that has it: the command that runs it again, and its bug report.
     */
    char *(*command_for)(void *context, const json_t *row, int side);
    gb_status (*reproduce)(void *context, const json_t *row, int side, const char *folder);
    gb_status (*advise)(void *context, gb_decision *decision); /* may set the deciding command */
    void *context;
} gb_judge;

/* Reads the options. Close the judge after a failure too. */
gb_status gb_judge_open(gb_invocation *invocation, gb_judge *judge);
void gb_judge_close(gb_judge *judge);

/* Explains, decides, prints, writes the files that were asked for and sets the exit status. */
gb_status gb_judge_conclude(const gb_judge *judge, gb_comparison *comparison);

/* Passes a command's status on. A failure replaces the files that were asked for, which may hold an
 * earlier pass. */
gb_status gb_judge_end(const gb_invocation *invocation, gb_status status);

/* The options that repeat this gate, with those of a further table if there is one, but for
 * the stored runs, --max-processes and --check-only. They are quoted for a shell, and the caller
 * frees them. */
char *gb_typed_gate_options(const gb_invocation *invocation, const struct poptOption *more);

/* A NULL candidate is the latest. The caller closes the stores, after a failure too. */
gb_status gb_open_stored_sides(const gb_invocation *invocation, const char *baseline,
                               const char *candidate, gb_stored_run runs[GB_SIDES]);

/* All of it, for two stored runs. */
gb_status gb_judge_stored(gb_invocation *invocation, const char *baseline, const char *candidate);

#endif
