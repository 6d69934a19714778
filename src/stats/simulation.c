/* Live gates, acted out. */
#include <math.h>

#include "stats/stats.h"

enum { MOST_TRIALS = 200 };

/* Per cent. */
static const double ladder[] = {0.25, 0.5, 0.75, 1,  1.5, 2,  2.5, 3,  4,  5,   6,  8,
                                10,   12,  15,   20, 25,  30, 40,  50, 75, 100, 200};

/* It takes the pairs' ratios from `start` on, wrapping round, times the slowdown. */
static gb_ratio simulate_gate(const gb_simulation *simulation, gb_times ratios, size_t start,
                              double slowdown) {
    double values[GB_MOST_PROCESSES];
    gb_times taken = {values, 0};
    for (; gb_needs_pair(simulation->sampling, taken, simulation->rules,
                         taken.count < simulation->allowance);
         taken.count++)
        values[taken.count] = slowdown * ratios.values[(start + taken.count) % ratios.count];
    return gb_sequential_ratio(taken, simulation->rules);
}

static size_t trials_for(gb_times ratios) {
    return ratios.count < MOST_TRIALS ? ratios.count : MOST_TRIALS;
}

/* With a slowdown, the alarms are no false ones. */
static gb_calibration count_outcomes(const gb_simulation *simulation, gb_times ratios,
                                     double slowdown) {
    gb_calibration counts = {.trials = trials_for(ratios)};
    for (size_t i = 0; i < counts.trials; i++) {
        gb_ratio ratio =
            simulate_gate(simulation, ratios, i * ratios.count / counts.trials, slowdown);
        counts.false_alarms += ratio.outcome == GB_SLOWER;
        counts.undecided += ratio.outcome == GB_INCONCLUSIVE;
        counts.passed += gb_ratio_passes(ratio, simulation->rules);
    }
    return counts;
}

gb_calibration gb_calibrate_ratios(const gb_simulation *simulation, gb_times ratios) {
    gb_calibration result = count_outcomes(simulation, ratios, 1);
    result.least_caught = result.least_threshold = INFINITY;
    for (size_t i = 0; i < sizeof ladder / sizeof *ladder; i++) {
        gb_simulation loosened = *simulation;
        double change = loosened.rules.threshold = ladder[i] / 100;
        if (isinf(result.least_caught) &&
            10 * count_outcomes(simulation, ratios, 1 + change).false_alarms >= 9 * result.trials)
            result.least_caught = 1 + change;
        if (isinf(result.least_threshold) &&
            10 * count_outcomes(&loosened, ratios, 1).undecided <= result.trials)
            result.least_threshold = change;
    }
    /* The asked one may lie above them all. */
    if (isinf(result.least_threshold) && 10 * result.undecided <= result.trials)
        result.least_threshold = simulation->rules.threshold;
    return result;
}
