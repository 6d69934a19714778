#include "analysis/ratio.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/student.h"
#include "base/list.h"

/* Coarse timers give equal medians, which prove no endless precision. */
static const double least_deviation = 0.001;

/* The honest allowance for the spread of four runs would hide a doubling. A short history is taken
 * at its word instead, which still raises fewer false alarms than none. */
static const double least_freedom_between_runs = 12;

const char *gb_outcome_name(gb_outcome outcome) {
    static const char *const names[] = {
        [GB_SAME] = "same",       [GB_FASTER] = "faster",
        [GB_SLOWER] = "slower",   [GB_INCONCLUSIVE] = "inconclusive",
        [GB_NEW] = "new",         [GB_INCOMPARABLE] = "incomparable",
        [GB_MISSING] = "missing", [GB_WRONG] = "wrong"};
    return names[outcome];
}

gb_ratio gb_no_ratio(gb_outcome outcome) {
    return (gb_ratio){outcome, NAN, NAN, NAN, NAN};
}

static double mean_log(gb_times times) {
    double sum = 0;
    for (size_t i = 0; i < times.count; i++)
        sum += log(times.values[i]);
    return sum / (double)times.count;
}

double gb_geometric_mean(gb_times times) {
    return times.count ? exp(mean_log(times)) : NAN;
}

gb_spread gb_spread_of(gb_times times) {
    double mean = mean_log(times), squares = 0, freedom = (double)times.count - 1;
    for (size_t i = 0; i < times.count; i++)
        squares += pow(log(times.values[i]) - mean, 2);
    return (gb_spread){fmax(squares / freedom, pow(least_deviation, 2)), freedom};
}

/* Satterthwaite's approximation. */
static gb_spread plus(gb_spread a, gb_spread b) {
    if (b.variance == 0)
        return a;
    double sum = a.variance + b.variance;
    return (gb_spread){sum, sum * sum /
                                (pow(a.variance, 2) / a.freedom + pow(b.variance, 2) / b.freedom)};
}

static gb_spread spread_of_mean(gb_times times) {
    gb_spread spread = gb_spread_of(times);
    spread.variance /= (double)times.count;
    return spread;
}

static gb_spread spread_of_pairs(gb_times baseline, gb_times candidate) {
    double *ratios = gb_new(baseline.count, sizeof *ratios);
    for (size_t i = 0; i < baseline.count; i++)
        ratios[i] = candidate.values[i] / baseline.values[i];
    gb_spread spread = spread_of_mean((gb_times){ratios, baseline.count});
    free(ratios);
    return spread;
}

static double margin_of(gb_spread spread, double chance) {
    return gb_t_quantile(chance, spread.freedom) * sqrt(spread.variance);
}

gb_ratio gb_ratio_of(gb_times baseline, gb_times candidate, gb_ratio_rules rules) {
    gb_ratio result = gb_no_ratio(GB_INCONCLUSIVE);
    result.ratio = gb_geometric_mean(candidate) / gb_geometric_mean(baseline);
    if (baseline.count < 2 || candidate.count < 2)
        return result;
    gb_spread both_runs = {2 * rules.between_runs.variance,
                           fmax(rules.between_runs.freedom, least_freedom_between_runs)};
    gb_spread spread = plus(plus(spread_of_mean(baseline), spread_of_mean(candidate)), both_runs);
    double margin = margin_of(spread, rules.chance), limit = 1 + rules.threshold;
    if (rules.are_paired && baseline.count == candidate.count) {
        gb_spread paired = spread_of_pairs(baseline, candidate);
        double paired_margin = margin_of(paired, rules.chance);
        spread = paired_margin < margin ? paired : spread;
        margin = fmin(margin, paired_margin);
    }
    result.low = result.ratio / exp(margin);
    result.high = result.ratio * exp(margin);
    /* Both the ratio and its margin vary from gate to gate. */
    result.detectable =
        limit *
        exp(margin + margin_of((gb_spread){spread.variance + margin * margin / (2 * spread.freedom),
                                           spread.freedom},
                               0.1));
    /* A gain need not pass the threshold, or one of just that size could never be decided. */
    result.outcome = result.low > limit                              ? GB_SLOWER
                     : result.low > 1 / limit && result.high < limit ? GB_SAME
                     : result.high < 1                               ? GB_FASTER
                                                                     : GB_INCONCLUSIVE;
    return result;
}
