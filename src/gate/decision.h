/* From the verdicts on the cases to the gate's own. */
#ifndef GB_GATE_DECISION_H
#define GB_GATE_DECISION_H

#include "compare/comparison.h"

/* In rising order of weight. */
typedef enum {
    GB_PASSED,
    GB_UNDECIDED,  /* nothing failed, but some case is inconclusive */
    GB_INCOMPLETE, /* the comparison could not be made */
    GB_REFUSED,    /* something is wrong, slower, or no longer runs */
} gb_standing;

/* "passed", "undecided", "incomplete" or "failed". */
const char *gb_standing_name(gb_standing standing);

typedef struct {
    const gb_pair *pair;
    gb_standing standing; /* passed, if it is expected */
    bool is_expected, passes_unexpectedly;
    bool fails;    /* by itself it makes the exit status other than 0 */
    char *command; /* that runs a failure again; the caller may set it */
} gb_finding;

typedef struct {
    const gb_comparison *comparison;
    gb_finding *findings; /* one for each pair, the worst first */
    size_t count;
    gb_list remarks; /* char *: sentences about the whole */
    gb_standing standing;
    int exit_status;
    double detectable; /* the largest of the pairs' that have one, or NaN */
    char summary[256]; /* "failed: 1 slower, 3 same" */
} gb_decision;

/* The patterns, char *, are those of known failures. Strictness makes undecided exit with 3. */
gb_decision gb_decide(const gb_comparison *comparison, const gb_list *patterns, bool is_strict);
void gb_decision_free(gb_decision *decision);

#endif
