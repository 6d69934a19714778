/* Two runs set side by side: a verdict for each case, variant and device. */
#ifndef GB_GATE_COMPARISON_H
#define GB_GATE_COMPARISON_H

#include <glib.h>

#include "results/load.h"
#include "stats/ratio.h"

enum { GB_BASELINE, GB_CANDIDATE, GB_SIDES };

enum { GB_GATE_PROCESSES = 10 }; /* a side */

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
    const char *against;  /* the baseline's variant that every other is held to, or NULL */
    bool are_interleaved; /* live: the sides have applied the selector, and live.c judges the times
                           */
    size_t other_comparisons; /* made beside this one, which share its chance of a false alarm */
} gb_comparison_rules;

typedef struct {
    const gb_measurement_record *rows[GB_SIDES]; /* one may be NULL */
    bool is_compiling;                           /* the times are compile times */
    bool is_unrun;                               /* it was only compiled */
    bool is_timed;                               /* both sides have times that can be compared */
    GArray *times[GB_SIDES];                     /* double: one for each process */
    GArray *ratios; /* double: one for each pair of processes, where a live gate judged it */
    gb_ratio_rules rules;
    gb_ratio ratio;
    char notes[8192]; /* why it has this verdict, and what changed; lines of text */
} gb_pair;

typedef struct {
    gb_stored_run runs[GB_SIDES];
    gb_comparison_rules rules;
    gb_run_record records[GB_SIDES]; /* of the runs */
    GArray *measurements[GB_SIDES];
    bool is_finished[GB_SIDES], has_hidden_failure[GB_SIDES];
    GArray *pairs;      /* gb_pair, in the candidate's order, then the baseline's */
    size_t unsupported; /* results that are left out, since neither side could run them */
} gb_comparison;

/* Free the comparison after a failure too. The stores stay the caller's. */
gb_status gb_compare(const gb_stored_run runs[GB_SIDES], const gb_comparison_rules *rules,
                     gb_comparison *self);
void gb_comparison_free(gb_comparison *self);

/* Whether a run's exit status tells of a failure that none of its measurements shows, as when a
 * plug-in did not load and its cases were left out. */
bool gb_has_hidden_failure(int exit_status, const GArray *measurements);

/* The candidate's row, or else the baseline's: it names the pair. */
const gb_measurement_record *gb_pair_row(const gb_pair *pair);
gb_times gb_pair_times(const gb_pair *pair, int side);
const char *gb_side_name(int side); /* "baseline" or "candidate" */
void gb_pair_note(gb_pair *pair, const char *format, ...) GB_PRINTF(2, 3);

/* "1 slower, 3 same", the worst first. */
const char *gb_count_outcomes(const size_t counts[GB_OUTCOME_COUNT]);

/* Adds to each pair's notes. It reads every datapoint of the slower ones. */
gb_status gb_explain(gb_comparison *comparison);

#endif
