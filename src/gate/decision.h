/* From the verdicts on the cases to the gate's own. */
#ifndef GB_GATE_DECISION_H
#define GB_GATE_DECISION_H

#include <stdio.h>

#include <glib.h>

#include "format/numbers.h"
#include "gate/comparison.h"

/* In rising order of weight. */
typedef enum {
    GB_PASSED,     /* the only one that exits with 0 */
    GB_UNDECIDED,  /* nothing failed, but some case may be slower than a pass allows */
    GB_INCOMPLETE, /* the comparison could not be made */
    GB_REFUSED,    /* something is wrong, slower, or no longer runs */
} gb_standing;

/* "passed", "undecided", "incomplete" or "failed". */
const char *gb_standing_name(gb_standing standing);
int gb_standing_exit_status(gb_standing standing);

typedef struct {
    const gb_pair *pair;
    gb_standing standing; /* passed, if it is expected */
    bool is_expected, passes_unexpectedly;
    char *command; /* that runs a failure again, or would decide; the caller may set it */
} gb_finding;

typedef struct {
    const gb_comparison *comparison;
    gb_finding *findings; /* one for each pair, the worst first */
    size_t count;
    GPtrArray *remarks; /* sentences about the whole */
    gb_standing standing;
    size_t processes;  /* a side, for stored runs to decide the undecided findings; 0 if there are
                          none */
    int exit_status;   /* the standing's, unless the caller sets another */
    char *command;     /* that would decide them; the caller may set it */
    double detectable; /* the largest of the pairs' that have one, or NaN */
    char summary[256]; /* "failed: 1 slower, 3 same" */
} gb_decision;

/* The known failures in a file, which may be NULL. A line is a glob for "CASE", "CASE VARIANT" or
 * "CASE VARIANT DEVICE". It excuses any failure, unless it starts with one verdict and a colon.
 * Release them after a failure too. */
gb_status gb_read_expectations(const char *path, GPtrArray **expectations);

gb_decision gb_decide(const gb_comparison *comparison, const GPtrArray *expectations);

/* For `git bisect run`: 0 for a good commit, 1 for a bad one, or one of these. */
enum { GB_BISECT_SKIP = 125, GB_BISECT_STOP = 128 };
int gb_bisect_status(const gb_decision *decision);

/* For a gate that ended before it had a comparison. */
gb_decision gb_decide_nothing(const char *reason);

void gb_remark(gb_decision *self, const char *format, ...) GB_PRINTF(2, 3);
void gb_decision_free(gb_decision *decision);

typedef void gb_decision_printer(const gb_decision *decision, FILE *out);

/* For table, json, csv, markdown or junit. */
gb_status gb_find_decision_printer(const char *format, gb_decision_printer **printer);

/* Replaces each file that is not NULL. One that cannot be written does not keep back the other. */
gb_status gb_save_decision(const gb_decision *decision, const char *markdown_path,
                           const char *junit_path);

/* Its variant, with what that is held to. The caller frees it. */
char *gb_finding_label(const gb_finding *finding);

#endif
