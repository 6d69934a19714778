/* What `compare` and the three kinds of `gate` share: their options, and how they end. */
#ifndef GB_CLI_VERDICTS_H
#define GB_CLI_VERDICTS_H

#include "cli/command.h"
#include "gate/print.h"

#define GB_VERDICT_FORMATS "table (default), json, csv, markdown or junit"

extern const struct poptOption gb_verdict_options[];

typedef struct {
    gb_invocation *invocation;
    gb_comparison_rules rules;
    gb_list expectations;
    bool is_strict, writes_files;
    gb_decision_printer *print;

    /* For a failure, of the side that has it: the command that runs it again, and its bug report.
     */
    char *(*command_for)(void *context, const json_t *row, int side);
    gb_status (*reproduce)(void *context, const json_t *row, int side, const char *folder);
    void *context;
} gb_judge;

/* Reads the options. Close the judge after a failure too. */
gb_status gb_judge_open(gb_invocation *invocation, gb_judge *judge);
void gb_judge_close(gb_judge *judge);

/* Explains, decides, prints, writes the files that were asked for and sets the exit status. */
gb_status gb_judge_conclude(const gb_judge *judge, gb_comparison *comparison);

/* All of it, for two stored runs. A NULL candidate is the latest. */
gb_status gb_judge_stored(gb_invocation *invocation, const char *baseline, const char *candidate);

#endif
