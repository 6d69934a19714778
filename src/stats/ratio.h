/* Whether one set of processes is slower than another: Welch's t bounds on the log ratio. */
#ifndef GB_STATS_RATIO_H
#define GB_STATS_RATIO_H

#include <stdbool.h>
#include <stddef.h>

/* From GB_NEW on there are no two times to compare. The last two are of machine code. */
typedef enum {
    GB_SAME,
    GB_FASTER,
    GB_SLOWER,
    GB_INCONCLUSIVE,
    GB_NEW,
    GB_INCOMPARABLE,
    GB_MISSING,
    GB_WRONG,
    GB_CHECKED,
    GB_CHANGED,
    GB_WORSE,
    GB_OUTCOME_COUNT,
} gb_outcome;

const char *gb_outcome_name(gb_outcome outcome);

/* One positive time for each process, in the order of running. */
typedef struct {
    const double *values;
    size_t count;
} gb_times;

/* A variance of log times, and the degrees of freedom of its estimate. */
typedef struct {
    double variance, freedom;
} gb_spread;

/* The chance that a gate fails although nothing is slower than its threshold. It is half of the 1%
 * that is promised, which leaves room for noise that is not normal. */
#define GB_FALSE_ALARMS 0.005

typedef struct {
    double threshold;       /* 0.02 for 2% */
    double pass_below;      /* the slowdown that a passing case is shown to stay below */
    double chance;          /* of a bound lying on the wrong side of the truth */
    double tick;            /* of the coarser clock, in the unit of the times; may be zero */
    double tick_margin;     /* in its place, where there are only ratios */
    gb_spread between_runs; /* what a whole run adds to its processes' spread; may be zero */
    /* The sides alternated, so slow changes of the machine cancel in each pair. The narrower of the
     * paired and unpaired intervals is used, which at most doubles the chance. */
    bool are_paired;
} gb_ratio_rules;

/* What cannot be estimated is NaN. */
typedef struct {
    gb_outcome outcome;
    double ratio, low, high; /* the candidate's geometric mean over the baseline's */
    double detectable;       /* the least ratio that would be called slower 9 times in 10 */
} gb_ratio;

/* With one process on a side there are bounds only if they decide, since its spread is assumed. */
gb_ratio gb_ratio_of(gb_times baseline, gb_times candidate, gb_ratio_rules rules);

/* From two or more ratios, each of a pair of processes that ran together. */
gb_ratio gb_ratio_of_pairs(gb_times ratios, gb_ratio_rules rules);

gb_ratio gb_no_ratio(gb_outcome outcome);

/* What a clock's tick adds to the margin of a log ratio, however many processes there are. */
double gb_tick_margin(gb_times baseline, gb_times candidate, double tick);

double gb_default_pass_below(double threshold);
bool gb_ratio_passes(gb_ratio ratio, gb_ratio_rules rules);

enum { GB_MOST_PROCESSES = 1000 };

/* How many processes a side, from `least` on, would 9 times in 10 make times like these either pass
 * or be slower. */
size_t gb_processes_to_decide(gb_times baseline, gb_times candidate, gb_ratio_rules rules,
                              size_t least);

double gb_geometric_mean(gb_times times);

/* Between processes; it needs two. */
gb_spread gb_spread_of(gb_times times);

/* Student's t distribution. The degrees of freedom need not be whole. */

/* The value that is exceeded with this chance, which is at most a quarter. */
double gb_t_quantile(double chance, double freedom);

#endif
