/* Statistics, with no input or output. */
#ifndef GB_STATS_STATS_H
#define GB_STATS_STATS_H

#include <stdint.h>

#include "base/alloc.h"

/* ---- A median, with an interval that assumes no distribution ---- */

typedef struct {
    int64_t median, low, high;
} gb_median;

/* Sorts the values, of which there must be at least one. The interval is the narrowest pair of
 * order statistics with 95% confidence; fewer than six values have none, and give their range. */
gb_median gb_median_of(int64_t *values, size_t count);

/* The same, of a clock that moves in ticks. A start falls anywhere within a tick, so the share of
 * readings that are one tick longer tells where between two the time lies. */
gb_median gb_median_of_readings(int64_t *values, size_t count, int64_t tick);

/* The step between the readings of a clock. There must be enough to fall on
 * neighbouring ticks. */
int64_t gb_tick_of(const int64_t *readings, size_t count);

/* ---- Whether one set of processes is slower than another: Welch's t bounds on the log ratio ----
 */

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

static inline gb_times gb_times_in(const GArray *doubles) {
    return (gb_times){(const double *)doubles->data, doubles->len};
}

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
    double lone_spread;     /* half the width of a lone process's own interval, in logs */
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

/* The value of Student's t that is exceeded with this chance, which is at most a quarter. The
 * degrees of freedom need not be whole. */
double gb_t_quantile(double chance, double freedom);

/* ---- A live gate ----
 *
 * When a live gate stops measuring a case, and what it concludes. Its unit is a pair of processes,
 * one a side, which take repetitions in turn and so give one ratio. The look at n pairs gets 1 / (5
 * sqrt n) of the chance of an error.
 *
 * On busy cores it judges processor time, from 8 pairs on, where all of these hold:
 * - A quarter of each side's repetitions got less than 75% of the cores that its best one got.
 * - The eighth best use of the cores by one side is at most 5% above the other's best.
 * - The wall times' interval does not lie wholly above that of the processor times.
 * - A repetition takes over 0.25 ms of processor time for each thread.
 * A pass then needs the change, times the baseline's best use of the cores over the candidate's
 * eighth best, to lie below --pass-below. */

/* A few pairs that fall into one mode by chance look precise. With two even modes, four agree once
 * in 256 cases, which a pass can afford. An alarm in any of many cases cannot. */
enum { GB_LEAST_PAIRS = 4, GB_PAIRS_FOR_ALARM = 8 };

enum { GB_MOST_LATE_PAIRS = 20 }; /* the default for `most` */

/* Counts of pairs. */
typedef struct {
    size_t least; /* before any verdict */
    size_t most;  /* up to which a case that would not pass goes on when the time is over */
} gb_sampling;

/* What one pair of processes gives: the median ratio of its repetitions, which ran side by side.
 * `error` is the relative half-width of its 95% interval. The times are whole nanoseconds. */
double gb_pair_ratio(gb_times baseline, gb_times candidate, double tick, double *error);

/* The verdict on the pairs so far. Its chances allow for a look after every pair. */
gb_ratio gb_sequential_ratio(gb_times ratios, gb_ratio_rules rules);

/* What the pairs of processes gave on a device that computes on the host. */
typedef struct {
    gb_times wall, processor; /* ratios of the two kinds of time */
    gb_times cores[2];        /* that each side's repetitions used on average */
} gb_host_sample;

/* On busy cores a repetition mostly waits, for whole ticks of the scheduler, so wall times are
 * noisy and can hide more work. Processor time shows that, and it stands for wall time unless
 * one side is seen to idle more or to use fewer cores. */
bool gb_prefers_processor_time(const gb_host_sample *sample, gb_ratio_rules rules);

/* The factor by which the candidate may yet idle more than the baseline, in waits or on cores that
 * it leaves unused. Processor time does not show that. */
double gb_possible_idling(const gb_host_sample *sample);

bool gb_needs_pair(gb_sampling sampling, gb_times ratios, gb_ratio_rules rules, bool has_time);

/* The side that runs in this slot: 0 1 1 0, again and again, so that a drift favours neither. */
int gb_side_at(size_t slot);

/* ---- Live gates, acted out on the ratios of one unchanged case ---- */

typedef struct {
    gb_sampling sampling;
    size_t allowance; /* pairs, after which the time is over */
    gb_ratio_rules rules;
} gb_simulation;

/* Gates start all along the ratios, so they overlap. */
typedef struct {
    size_t trials, false_alarms, undecided, passed;
    double least_caught; /* the least planted ratio that 9 gates in 10 call slower; or infinity */
    double least_threshold; /* with which 9 gates in 10 decide; or infinity */
} gb_calibration;

gb_calibration gb_calibrate_ratios(const gb_simulation *simulation, gb_times ratios);

/* ---- Where a series of times, one for each run, steps or creeps ---- */

enum { GB_LEAST_HISTORY = 4 }; /* runs, to tell their spread */

typedef struct {
    size_t first, last; /* a step has one index: that of the first run at the new level */
    double ratio;       /* in all */
} gb_change;

/* Cuts the log times into level and sloping pieces. Appends a gb_change for each step between two
 * pieces and each slope that passes the threshold, and writes the pieces' times to fitted. True if
 * the last run stands apart, and was set aside until another bears it out. */
bool gb_find_changes(gb_times times, double threshold, GArray *changes, double *fitted);

/* What the runs differ by, less a variance that is known to be part of it. It comes from the
 * differences between neighbours, without those that are steps, and is zero if there are too few.
 */
gb_spread gb_spread_beyond(gb_times times, double known);

#endif
