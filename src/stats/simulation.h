/* Live gates, acted out on the ratios of one unchanged case. */
#ifndef GB_STATS_SIMULATION_H
#define GB_STATS_SIMULATION_H

#include "stats/sampling.h"

typedef struct {
    gb_sampling sampling;
    size_t allowance; /* pairs, after which the time is over */
    gb_ratio_rules rules;
} gb_simulation;

/* One gate. It takes the pairs' ratios from `start` on, wrapping round, times the slowdown. */
gb_ratio gb_simulate_gate(const gb_simulation *simulation, gb_times ratios, size_t start,
                          double slowdown);

/* Gates start all along the ratios, so they overlap. */
typedef struct {
    size_t trials, false_alarms, undecided, passed;
    double least_caught; /* the least planted ratio that 9 gates in 10 call slower; or infinity */
    double least_threshold; /* with which 9 gates in 10 decide; or infinity */
} gb_calibration;

gb_calibration gb_calibrate_ratios(const gb_simulation *simulation, gb_times ratios);

#endif
