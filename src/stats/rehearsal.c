#include "stats/rehearsal.h"

#include <math.h>
#include <stdlib.h>

#include "base/list.h"

enum { MOST_TRIALS = 200 };

/* Per cent. */
static const double ladder[] = {0.25, 0.5, 0.75, 1,  1.5, 2,  2.5, 3,  4,  5,   6,  8,
                                10,   12,  15,   20, 25,  30, 40,  50, 75, 100, 200};

size_t gb_rehearsal_length(const gb_rehearsal *rehearsal) {
    size_t last = rehearsal->most > rehearsal->allowance ? rehearsal->most : rehearsal->allowance;
    return 2 * (last + rehearsal->batch);
}

gb_ratio gb_rehearse(const gb_rehearsal *rehearsal, gb_times times, size_t start, double slowdown) {
    size_t room = gb_rehearsal_length(rehearsal) / 2;
    double *values = gb_new(2 * room, sizeof *values);
    gb_sampling sampling = gb_sampling_start(rehearsal->batch, rehearsal->most);
    for (size_t count = 0; !sampling.is_done && count < room;) {
        for (size_t turn = 2 * count; turn < 2 * count + 2; turn++)
            values[gb_side_at(turn) * room + count] =
                times.values[(start + turn) % times.count] * (gb_side_at(turn) ? slowdown : 1);
        count++;
        gb_sampling_advance(&sampling, (gb_times){values, count}, (gb_times){values + room, count},
                            rehearsal->rules, count < rehearsal->allowance);
    }
    free(values);
    return sampling.ratio;
}

static size_t trials_for(gb_times times) {
    return times.count < MOST_TRIALS ? times.count : MOST_TRIALS;
}

/* With a slowdown, the alarms are no false ones. */
static gb_calibration count_outcomes(const gb_rehearsal *rehearsal, gb_times times,
                                     double slowdown) {
    gb_calibration counts = {.trials = trials_for(times)};
    for (size_t i = 0; i < counts.trials; i++) {
        gb_ratio ratio = gb_rehearse(rehearsal, times, i * times.count / counts.trials, slowdown);
        counts.false_alarms += ratio.outcome == GB_SLOWER;
        counts.undecided += ratio.outcome == GB_INCONCLUSIVE;
        counts.passed += gb_ratio_passes(ratio, rehearsal->rules);
    }
    return counts;
}

gb_calibration gb_calibrate_times(const gb_rehearsal *rehearsal, gb_times times) {
    gb_calibration result = count_outcomes(rehearsal, times, 1);
    result.least_caught = result.least_threshold = INFINITY;
    for (size_t i = 0; i < sizeof ladder / sizeof *ladder; i++) {
        gb_rehearsal loosened = *rehearsal;
        double change = loosened.rules.threshold = ladder[i] / 100;
        if (isinf(result.least_caught) &&
            10 * count_outcomes(rehearsal, times, 1 + change).false_alarms >= 9 * result.trials)
            result.least_caught = 1 + change;
        if (isinf(result.least_threshold) &&
            10 * count_outcomes(&loosened, times, 1).undecided <= result.trials)
            result.least_threshold = change;
    }
    return result;
}
