/* One case, variant and device over the runs of a database. */
#ifndef GB_GATE_HISTORY_H
#define GB_GATE_HISTORY_H

#include "format/table.h"
#include "results/load.h"
#include "stats/changes.h"

typedef struct {
    GArray *rows;     /* gb_measurement_record, oldest first */
    double *fitted;   /* for each row, the time of its level or slope */
    double threshold; /* that a change had to pass: 0.02 for 2% */
    bool ends_apart;  /* as gb_find_changes says */
    GArray *changes;  /* gb_change, whose indices are those of the rows */
} gb_history;

/* The last `most` runs (0 for all) of the series that a measurement belongs to. The threshold is in
 * per cent, and gives way to the case's own. Free the history after a failure too. */
gb_status gb_read_history(gb_store *store, int64_t measurement_id, size_t most, double threshold,
                          gb_history *history);
void gb_history_free(gb_history *history);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gb_history, gb_history_free)

/* Whether that run was timed in another way than the one before. No change reaches across it. */
bool gb_timer_changes_at(const gb_history *history, size_t index);

/* What the runs up to a baseline differ by, beyond its processes' spread. It has no
 * freedom if they are too few. */
gb_status gb_find_spread_between_runs(gb_store *store, const gb_measurement_record *baseline,
                                      gb_times processes, const gb_run_record *candidate,
                                      gb_spread *spread);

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

#endif
