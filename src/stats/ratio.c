/* Student's and Welch's bounds on a ratio of times. */
#include <math.h>

#include "stats/stats.h"

/* The continued fraction of the incomplete beta function (DLMF 8.17.22), by its convergents. It
 * converges quickly for x below (a + 1) / (a + b + 2). */
static double beta_fraction(double x, double a, double b) {
    double value = 1, earlier_top = 0, earlier_bottom = 1;
    for (int term = 1; term < 2000; term++) {
        double m = floor(term / 2.0);
        double d =
            x * (term % 2 ? -(a + m) * (a + b + m) : m * (b - m)) / ((a + term - 1) * (a + term));
        double bottom = 1 + d * earlier_bottom, next = (value + d * earlier_top) / bottom;
        if (fabs(next - value) < 1e-13 * fabs(next))
            return next;
        earlier_top = value / bottom;
        earlier_bottom = 1 / bottom;
        value = next;
    }
    return value;
}

/* The density at t, times t. */
static double scaled_density(double t, double freedom) {
    double a = freedom / 2, x = freedom / (freedom + t * t);
    return exp(lgamma(a + 0.5) - lgamma(a) - lgamma(0.5) + a * log(x)) * sqrt(1 - x);
}

static double upper_tail(double t, double freedom) {
    double a = freedom / 2, x = freedom / (freedom + t * t), scale = scaled_density(t, freedom);
    return x < (a + 1) / (a + 2.5) ? scale * beta_fraction(x, a, 0.5) / freedom
                                   : 0.5 - scale * beta_fraction(1 - x, 0.5, a);
}

/* Newton's method on log-log axes, where the tail is concave: it passes the root at most once. */
double gb_t_quantile(double chance, double freedom) {
    double t = sqrt(-2 * log(chance));
    for (int step = 0; step < 100; step++) {
        double tail = upper_tail(t, freedom);
        double change = log(tail / chance) * tail / scaled_density(t, freedom);
        t *= exp(change);
        if (fabs(change) < 1e-9)
            break;
    }
    return t;
}

/* Coarse timers give equal medians, which prove no endless precision. */
static const double least_deviation = 0.001;

/* The honest allowance for the spread of four runs would hide a doubling. A short history is taken
 * at its word instead, which still raises fewer false alarms than none. */
static const double least_freedom_between_runs = 12;

/* Where processes are too few to show their spread, it is taken for that of a busy, shared machine.
 */
static const gb_spread assumed_spread = {.variance = 0.2 * 0.2, .freedom = 1000};

const char *gb_outcome_name(gb_outcome outcome) {
    static const char *const names[] = {
        [GB_SAME] = "same",       [GB_FASTER] = "faster",
        [GB_SLOWER] = "slower",   [GB_INCONCLUSIVE] = "inconclusive",
        [GB_NEW] = "new",         [GB_INCOMPARABLE] = "incomparable",
        [GB_MISSING] = "missing", [GB_WRONG] = "wrong",
        [GB_CHECKED] = "checked", [GB_CHANGED] = "changed",
        [GB_WORSE] = "worse"};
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
    g_autofree double *ratios = gb_new(baseline.count, sizeof *ratios);
    for (size_t i = 0; i < baseline.count; i++)
        ratios[i] = candidate.values[i] / baseline.values[i];
    return spread_of_mean((gb_times){ratios, baseline.count});
}

static double margin_of(gb_spread spread, double chance) {
    return gb_t_quantile(chance, spread.freedom) * sqrt(spread.variance);
}

static double widest_variance(gb_times baseline, gb_times candidate) {
    return fmax(baseline.count > 1 ? gb_spread_of(baseline).variance : 0,
                candidate.count > 1 ? gb_spread_of(candidate).variance : 0);
}

static gb_spread narrower(gb_spread a, gb_spread b, double chance) {
    return margin_of(b, chance) < margin_of(a, chance) ? b : a;
}

/* Two or three processes tell so little of their spread that their own bounds can be wider than
 * those of one. */
static gb_spread spread_of_ratio(gb_times baseline, gb_times candidate, gb_ratio_rules rules) {
    gb_spread both_runs = {2 * rules.between_runs.variance,
                           fmax(rules.between_runs.freedom, least_freedom_between_runs)};
    double seen = fmax(widest_variance(baseline, candidate), rules.lone_spread * rules.lone_spread);
    gb_spread one = {fmax(assumed_spread.variance, seen), assumed_spread.freedom};
    gb_spread singles = plus(plus(one, one), both_runs);
    if (baseline.count < 2 || candidate.count < 2)
        return singles;
    gb_spread spread = plus(plus(spread_of_mean(baseline), spread_of_mean(candidate)), both_runs);
    if (rules.are_paired && baseline.count == candidate.count)
        spread = narrower(spread, spread_of_pairs(baseline, candidate), rules.chance);
    return narrower(spread, singles, rules.chance);
}

/* Medians see between the ticks to a sixteenth of one, unless all are equal. */
static double tick_error(gb_times times, double tick) {
    bool are_equal = true;
    for (size_t i = 1; i < times.count; i++)
        are_equal &= times.values[i] == times.values[0];
    return log1p(tick / (are_equal ? 2 : 16) / gb_geometric_mean(times));
}

double gb_tick_margin(gb_times baseline, gb_times candidate, double tick) {
    return tick_error(baseline, tick) + tick_error(candidate, tick);
}

static gb_ratio judge(double ratio, gb_spread spread, gb_ratio_rules rules) {
    gb_ratio result = {.ratio = ratio};
    double margin = margin_of(spread, rules.chance) + rules.tick_margin;
    double limit = 1 + rules.threshold;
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

gb_ratio gb_ratio_of_pairs(gb_times ratios, gb_ratio_rules rules) {
    return judge(gb_geometric_mean(ratios), spread_of_mean(ratios), rules);
}

gb_ratio gb_ratio_of(gb_times baseline, gb_times candidate, gb_ratio_rules rules) {
    rules.tick_margin = gb_tick_margin(baseline, candidate, rules.tick);
    gb_ratio result = judge(gb_geometric_mean(candidate) / gb_geometric_mean(baseline),
                            spread_of_ratio(baseline, candidate, rules), rules);
    if (result.outcome == GB_INCONCLUSIVE && (baseline.count < 2 || candidate.count < 2))
        result.low = result.high = result.detectable = NAN;
    return result;
}

double gb_default_pass_below(double threshold) {
    return fmax(0.1, 2 * threshold);
}

bool gb_ratio_passes(gb_ratio ratio, gb_ratio_rules rules) {
    return ratio.outcome != GB_SLOWER && ratio.high < 1 + rules.pass_below;
}

size_t gb_processes_to_decide(gb_times baseline, gb_times candidate, gb_ratio_rules rules,
                              size_t least) {
    double variance = widest_variance(baseline, candidate);
    double change = log(gb_geometric_mean(candidate) / gb_geometric_mean(baseline));
    /* A gain that is undecided may be luck, and is not counted on. */
    double room = fmax(log1p(rules.pass_below) - fmax(change, 0), change - log1p(rules.threshold)) -
                  gb_tick_margin(baseline, candidate, rules.tick);
    size_t count = least;
    for (; count < GB_MOST_PROCESSES; count += count / 4 + 1) {
        gb_spread spread = {2 * variance / (double)count, 2 * (double)count - 2};
        if (margin_of(spread, rules.chance) + margin_of(spread, 0.1) <= room)
            return count;
    }
    return GB_MOST_PROCESSES;
}
