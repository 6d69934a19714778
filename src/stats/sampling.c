/* When a live gate stops, and what it concludes. */
#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "stats/stats.h"

static double half_width(gb_median median) {
    return (double)(median.high - median.low) / 2;
}

static gb_median median_between_ticks(gb_times times, double tick) {
    g_autofree int64_t *readings = gb_new(times.count, sizeof *readings);
    for (size_t i = 0; i < times.count; i++)
        readings[i] = llround(times.values[i]);
    return gb_median_of_readings(readings, times.count, llround(tick));
}

/* A median of ratios sticks to the tick. Where that is coarse, each side's own median does not. */
double gb_pair_ratio(gb_times baseline, gb_times candidate, double tick, double *error) {
    const double coarse = 0.001, scale = 1e9;
    if (tick > 1 && tick > coarse * gb_geometric_mean(baseline)) {
        gb_median old = median_between_ticks(baseline, tick),
                  new = median_between_ticks(candidate, tick);
        *error = hypot(half_width(old) / (double)old.median, half_width(new) / (double)new.median);
        return (double)new.median / (double)old.median;
    }
    g_autofree int64_t *logs = gb_new(baseline.count, sizeof *logs);
    for (size_t i = 0; i < baseline.count; i++)
        logs[i] = llround(scale * log(candidate.values[i] / baseline.values[i]));
    gb_median middle = gb_median_of(logs, baseline.count);
    *error = half_width(middle) / scale;
    return exp((double)middle.median / scale);
}

/* The share of the chance that the look at this many pairs gets. Neighbouring looks mostly err
 * together, so the shares need not add up to 1: the simulations show that the errors do. That holds
 * for any spread, on which t does not depend. */
static double share_of_look(size_t pairs) {
    return 1 / (5 * sqrt((double)pairs));
}

static gb_ratio look(gb_times ratios, gb_ratio_rules rules, double chance) {
    rules.chance = chance * share_of_look(ratios.count);
    return gb_ratio_of_pairs(ratios, rules);
}

/* A gate passes only if all its cases do, so a wrong pass is no likelier among many. Only their
 * alarms must share a chance. */
static gb_ratio verdict_on(gb_times ratios, gb_ratio_rules rules) {
    gb_ratio alone = look(ratios, rules, GB_FALSE_ALARMS);
    return alone.outcome == GB_SLOWER ? look(ratios, rules, rules.chance) : alone;
}

gb_ratio gb_sequential_ratio(gb_times ratios, gb_ratio_rules rules) {
    gb_ratio ratio = verdict_on(ratios, rules);
    ratio.detectable = look(ratios, rules, rules.chance).detectable;
    return ratio;
}

typedef struct {
    double best, eighth, usual; /* the last is the lower quartile */
} core_use;

static core_use core_use_of(gb_times cores) {
    g_autofree double *sorted = g_memdup(cores.values, cores.count * sizeof *sorted);
    qsort(sorted, cores.count, sizeof *sorted, gb_ascending);
    const double *best = sorted + cores.count - 1;
    return (core_use){*best, *(best - MIN(7, cores.count - 1)), *(best - cores.count * 3 / 4)};
}

/* The repetitions that were left alone show what a side can use. A few may be luck that the
 * other side has not had yet, but eight are so only once in 256 cases. */
bool gb_prefers_processor_time(const gb_host_sample *sample, gb_ratio_rules rules) {
    const double busy = 0.75, alike = 1.05;
    if (sample->processor.count < 2 || isnan(gb_geometric_mean(sample->processor)))
        return false;
    core_use sides[] = {core_use_of(sample->cores[0]), core_use_of(sample->cores[1])};
    for (int side = 0; side < 2; side++)
        if (sides[side].usual > busy * sides[side].best ||
            sides[side].eighth > alike * sides[!side].best)
            return false;
    return verdict_on(sample->wall, rules).low <= verdict_on(sample->processor, rules).high;
}

double gb_possible_idling(const gb_host_sample *sample) {
    return core_use_of(sample->cores[0]).best / core_use_of(sample->cores[1]).eighth;
}

bool gb_needs_pair(gb_sampling sampling, gb_times ratios, gb_ratio_rules rules, bool has_time) {
    if (ratios.count < sampling.least)
        return true;
    gb_ratio ratio = verdict_on(ratios, rules);
    if (ratio.outcome == GB_SLOWER)
        return ratios.count < GB_PAIRS_FOR_ALARM;
    if (ratio.outcome != GB_INCONCLUSIVE || ratios.count >= GB_MOST_PROCESSES)
        return false;
    bool is_suspect = ratio.ratio > 1 + rules.threshold;
    return has_time ||
           (ratios.count < sampling.most && (is_suspect || !gb_ratio_passes(ratio, rules)));
}

int gb_side_at(size_t slot) {
    return (int)((slot + 1) / 2 % 2);
}
