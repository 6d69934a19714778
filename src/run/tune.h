/* The search for the fastest launch shape of one case, variant and device, and of many. */
#ifndef GB_RUN_TUNE_H
#define GB_RUN_TUNE_H

#include "format/format.h"
#include "results/records.h"
#include "run/request.h"
#include "run/shapes.h"

/* One shape, measured by one process. */
typedef struct {
    gb_values tuned;
    gb_measurement measurement;
} gb_attempt;

typedef struct {
    gb_measurement_order order;
    size_t confirmations; /* fresh processes for each of the default and its challenger */
    int64_t share_ends;   /* by gb_now: when this search should be over */
    int64_t budget_ends;  /* and when all should */

    int64_t start;
    GPtrArray *attempts;             /* gb_attempt */
    const gb_attempt *usual;         /* the default: of a kernel's lists, the first that is ok */
    const gb_attempt *best;          /* the default, unless another was confirmed */
    int64_t default_time, best_time; /* GB_NONE if the default is not ok */
    size_t passed_over, wrong;
    bool is_cut_short, is_disturbed;
    const char *remarks; /* lines about the shapes that failed, or were not confirmed */
} gb_search;

/* Whether the user has left any setting for a search. */
bool gb_is_tunable(const gb_planned_variant *planned);

/* Fill in the first four fields, and free the attempts after a failure too. A stored shape is tried
 * first. It fails only if no worker could be started. */
gb_status gb_search_shapes(gb_search *self, const gb_shapes *stored);

/* Searches every selected case, variant and device, and stores what each search finds. */

typedef struct {
    gb_table table;  /* a row for each search; free it after a failure too */
    size_t left_out; /* searches that the budget left no time to start */
    int exit_status; /* by the results of the default shapes, and by every wrong one */
} gb_tuning;

/* The request's processes are those of each side of a confirmation. The budget is in seconds for
 * all the searches, and may be infinite. */
gb_status gb_tune(const gb_run_request *request, double budget, gb_tuning *tuning);

/* The stored shapes. Free the table after a failure too. */
gb_status gb_describe_shapes(const char *database, const gb_selector *selector, gb_table *table);

#endif
