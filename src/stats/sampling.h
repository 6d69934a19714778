/* When a live gate stops measuring a case, and what it concludes. Its unit is a pair of processes,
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
#ifndef GB_STATS_SAMPLING_H
#define GB_STATS_SAMPLING_H

#include <stdbool.h>

#include "stats/ratio.h"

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

#endif
