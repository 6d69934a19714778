/* Two runs set side by side, with a verdict for each case, variant and device and one for the
 * whole; and one of those over the runs of a database. */
#ifndef GB_GATE_COMPARISON_H
#define GB_GATE_COMPARISON_H

#include "results/store.h"
#include "stats/stats.h"

enum { GB_BASELINE, GB_CANDIDATE, GB_SIDES };

#define GB_DEFAULT_THRESHOLD 2.0 /* per cent */

typedef struct {
    gb_selector selector;
    double threshold; /* per cent, for the cases that have none of their own */
    bool has_pass_below;
    double pass_below;  /* per cent; no threshold of a run time is higher */
    bool is_strict;     /* a case passes only below its threshold */
    bool compiles_only; /* the sides ran nothing, and their machine code is judged */
    bool gates_compiling;
    double compile_threshold;
    const char *against;      /* the baseline's variant that every other is held to, or NULL */
    bool are_interleaved;     /* the sides have applied the selector, and live.c judges the times */
    size_t other_comparisons; /* made beside this one, which share its chance of a false alarm */
} gb_comparison_rules;

/* In rising order of weight. */
typedef enum {
    GB_PASSED,     /* the only one that exits with 0 */
    GB_UNDECIDED,  /* nothing failed, but some case may be slower than a pass allows */
    GB_INCOMPLETE, /* the comparison could not be made */
    GB_REFUSED,    /* something is wrong, slower, or no longer runs */
} gb_standing;

extern const char *const gb_standing_names[], *const gb_side_names[];
int gb_standing_exit_status(gb_standing standing);

typedef struct {
    const gb_measurement_record *old,
        *new;                         /* the baseline's and the candidate's; one may be NULL */
    const gb_measurement_record *row; /* the new, or else the old: it names the pair */
    bool is_compiling;                /* the times are compile times */
    bool is_unrun;                    /* it was only compiled */
    bool is_timed;                    /* both sides have times that can be compared */
    gb_times times[GB_SIDES];         /* one for each process */
    gb_times ratios; /* one for each pair of processes, where a live gate judged it */
    gb_ratio_rules rules;
    gb_ratio ratio;
    const char *notes; /* why it has this verdict, and what changed; lines of text */

    /* From gb_decide on. */
    gb_standing standing; /* passed, if it is expected */
    bool is_expected, passes_unexpectedly;
    const char *command; /* that runs a failure again, or would decide; the caller may set it */
} gb_pair;

static inline const gb_measurement_record *gb_row_of(const gb_pair *pair, int side) {
    return side == GB_BASELINE ? pair->old : pair->new;
}

#define GB_ANNOTATE(pair, ...)                                                                     \
    ((pair)->notes = gb_join((pair)->notes, "\n", gb_intern(__VA_ARGS__)))

typedef struct {
    gb_stored_run runs[GB_SIDES];
    gb_comparison_rules rules;
    gb_run_record records[GB_SIDES]; /* of the runs */
    GArray *measurements[GB_SIDES];
    bool has_hidden_failure[GB_SIDES];
    GArray *pairs; /* in the candidate's order, then the baseline's; once decided, worst first */
    size_t unsupported; /* results that are left out, since neither side could run them */
    GPtrArray *memory;

    /* From gb_decide on. */
    gb_standing standing;
    int exit_status;     /* the standing's, unless the caller sets another */
    const char *summary; /* "failed: 1 slower, 3 same" */
    GPtrArray *remarks;  /* sentences about the whole */
    double detectable;   /* the largest of the pairs' that have one, or NaN */
    size_t processes;    /* a side, for stored runs to decide the undecided pairs; 0 without any */
    const char *command; /* that would decide them; the caller may set it */
} gb_comparison;

#define GB_EACH_PAIR(pair, comparison) GB_EACH_IN (gb_pair, pair, (comparison)->pairs)
#define GB_REMARK(comparison, ...)                                                                 \
    g_ptr_array_add((comparison)->remarks, (char *)gb_intern(__VA_ARGS__))

/* It has no pairs. */
gb_comparison gb_new_comparison(const gb_comparison_rules *rules);

/* Free the comparison after a failure too. The stores stay the caller's. */
gb_status gb_compare(gb_stored_run old, gb_stored_run new, const gb_comparison_rules *rules,
                     gb_comparison *self);
void gb_comparison_free(gb_comparison *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gb_comparison, gb_comparison_free)

/* Whether a run's exit status tells of a failure that none of its measurements shows, as when a
 * plug-in did not load and its cases were left out. */
bool gb_has_hidden_failure(int exit_status, const GArray *measurements);

static inline const char *gb_result_title(const gb_measurement_record *row) {
    return gb_intern("%s, %s on %s", row->problem.name, row->variant_label, row->device->id);
}

/* Its variant, with what that is held to. */
const char *gb_pair_label(const gb_pair *pair);

/* Adds to each pair's notes. It reads every datapoint of the slower ones. */
gb_status gb_explain(gb_comparison *comparison);

/* Notes a line for each CUDA kernel, or only for those that differ. Gives `worse` if one spills
 * more or has lost occupancy, and else `changed` or `same`. */
gb_outcome gb_compare_machine_code(gb_pair *pair, bool notes_all);

/* ---- From the verdicts on the cases to the gate's own ---- */

/* The known failures in a file, which may be NULL, for g_strfreev. A line is a glob for "CASE",
 * "CASE VARIANT" or "CASE VARIANT DEVICE". It excuses any failure, unless it starts with one
 * verdict and a colon. */
gb_status gb_read_expectations(const char *path, char ***expectations);

void gb_decide(gb_comparison *self, char *const *expectations);

/* "1 slower, 3 same", the worst first. */
const char *gb_count_outcomes(const size_t counts[GB_OUTCOME_COUNT]);

/* For `git bisect run`: 0 for a good commit, 1 for a bad one, or one of these. */
enum { GB_BISECT_SKIP = 125, GB_BISECT_STOP = 128 };
int gb_bisect_status(const gb_comparison *self);

/* ---- A history ---- */

typedef struct {
    GArray *rows;     /* gb_measurement_record, oldest first */
    double *fitted;   /* for each row, the time of its level or slope */
    double threshold; /* that a change had to pass: 0.02 for 2% */
    bool ends_apart;  /* as gb_find_changes says */
    GArray *changes;  /* gb_change, whose indices are those of the rows */
} gb_history;

/* The last `most` runs of the series that a measurement belongs to. The threshold is in per cent,
 * and gives way to the case's own. Free the history after a failure too. */
gb_status gb_read_history(gb_store *store, int64_t measurement_id, size_t most, double threshold,
                          gb_history *history);
void gb_history_free(gb_history *history);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gb_history, gb_history_free)

/* Whether that run was timed in another way than the one before. No change reaches across it. */
bool gb_timer_changes_at(const gb_history *history, size_t index);

/* Sets in the pair's rules what the runs up to its baseline differ by, beyond its processes'
 * spread. That has no freedom if they are too few. */
gb_status gb_find_spread_between_runs(gb_store *store, gb_pair *pair);

#endif
