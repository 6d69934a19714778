/* Live gates, acted out on the times of one unchanged case. */
#ifndef GB_STATS_SIMULATION_H
#define GB_STATS_SIMULATION_H

#include "stats/sampling.h"

typedef struct {
    size_t batch;     /* as in gb_sampling */
    size_t allowance; /* processes a side, after which the time is over */
    gb_ratio_rules rules;
    size_t most; /* as in gb_sampling */
} gb_simulation;

/* The most times that one gate takes. */
size_t gb_simulation_length(const gb_simulation *simulation);

/* One gate. The sides take the times in turn from `start` on, wrapping round, and the candidate's
 * are multiplied by the slowdown. */
gb_ratio gb_simulate_gate(const gb_simulation *simulation, gb_times times, size_t start,
                          double slowdown);

/* Gates start all along the times, so they overlap. */
typedef struct {
    size_t trials, false_alarms, undecided, passed;
    double least_caught; /* the least planted ratio that 9 gates in 10 call slower; or infinity */
    double least_threshold; /* with which 9 gates in 10 decide; or infinity */
} gb_calibration;

gb_calibration gb_calibrate_times(const gb_simulation *simulation, gb_times times);

#endif
