/* What changed, for a study's entries: against an earlier run, and over the database's history. */
#ifndef GB_PLOT_CHANGES_H
#define GB_PLOT_CHANGES_H

#include "base/text.h"
#include "gate/comparison.h"
#include "gate/history.h"
#include "results/study.h"

typedef struct {
    const gb_study_run *run;
    const char *baseline_name;
    gb_comparison comparison;
    const gb_pair **pairs; /* for each entry of the study; NULL unless both runs have it */
} gb_run_change;

/* Makes an array of gb_run_change. Each run meets the last one named before it with which it shares
 * a case, and a run on its own the latest such run before it in its database. Free the array after
 * a failure too. */
gb_status gb_compare_runs(const gb_study *study, GArray **changes);

/* Whether no later run of the study has this variant and device, whose history is the same. */
bool gb_is_newest(const gb_entry *entry);

/* Free the history after a failure too. */
gb_status gb_entry_history(const gb_entry *entry, gb_history *history);

/* Whether each run has a commit of its own, which then names it better than its id. */
bool gb_history_has_commits(const gb_history *history);
gb_short_text gb_history_place(const gb_history *history, size_t index, bool by_commit);

/* "+12% at run 7" or "+8.1% from run 3 to 9". */
const char *gb_history_change_text(const gb_history *history, const gb_change *change,
                                   GPtrArray *memory);

#endif
