#include "stats/simulation.h"

#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"

enum { MOST_TRIALS = 200 };

/* Per cent. */
static const double ladder[] = {0.25, 0.5, 0.75, 1,  1.5, 2,  2.5, 3,  4,  5,   6,  8,
                                10,   12,  15,   20, 25,  30, 40,  50, 75, 100, 200};

size_t gb_simulation_length(const gb_simulation *simulation) {
    size_t last =
        simulation->most > simulation->allowance ? simulation->most : simulation->allowance;
    return 2 * (last + simulation->batch);
}

gb_ratio gb_simulate_gate(const gb_simulation *simulation, gb_times times, size_t start,
                          double slowdown) {
    size_t room = gb_simulation_length(simulation) / 2;
    double *values = gb_new(2 * room, sizeof *values);
    gb_sampling sampling = gb_sampling_start(simulation->batch, simulation->most);
    for (size_t count = 0; !sampling.is_done && count < room;) {
        for (size_t slot = 2 * count; slot < 2 * count + 2; slot++)
            values[gb_side_at(slot) * room + count] =
                times.values[(start + slot) % times.count] * (gb_side_at(slot) ? slowdown : 1);
        count++;
        gb_sampling_advance(&sampling, (gb_times){values, count}, (gb_times){values + room, count},
                            simulation->rules, count < simulation->allowance);
    }
    free(values);
    return sampling.ratio;
}

static size_t trials_for(gb_times times) {
    return times.count < MOST_TRIALS ? times.count : MOST_TRIALS;
}

/* With a slowdown, the alarms are no false ones. */
static gb_calibration count_outcomes(const gb_simulation *simulation, gb_times times,
                                     double slowdown) {
    gb_calibration counts = {.trials = trials_for(times)};
    for (size_t i = 0; i < counts.trials; i++) {
        gb_ratio ratio =
            gb_simulate_gate(simulation, times, i * times.count / counts.trials, slowdown);
        counts.false_alarms += ratio.outcome == GB_SLOWER;
        counts.undecided += ratio.outcome == GB_INCONCLUSIVE;
        counts.passed += gb_ratio_passes(ratio, simulation->rules);
    }
    return counts;
}

gb_calibration gb_calibrate_times(const gb_simulation *simulation, gb_times times) {
    gb_calibration result = count_outcomes(simulation, times, 1);
    result.least_caught = result.least_threshold = INFINITY;
    for (size_t i = 0; i < sizeof ladder / sizeof *ladder; i++) {
        gb_simulation loosened = *simulation;
        double change = loosened.rules.threshold = ladder[i] / 100;
        if (isinf(result.least_caught) &&
            10 * count_outcomes(simulation, times, 1 + change).false_alarms >= 9 * result.trials)
            result.least_caught = 1 + change;
        if (isinf(result.least_threshold) &&
            10 * count_outcomes(&loosened, times, 1).undecided <= result.trials)
            result.least_threshold = change;
    }
    return result;
}
