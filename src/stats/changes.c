/* Change points, by penalised least squares. */
#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "stats/stats.h"

enum { SHORTEST_LEVEL = 2, SHORTEST_SLOPE = 5 };

static const double least_deviation = 0.001;
static const double outlying = 5;    /* deviations */
static const double piece_price = 5; /* in variances, times the log of the length */
static const double slope_price = 3;

/* The lower of the middle two, since steps only ever add large values. */
static double low_median(double *values, size_t count) {
    qsort(values, count, sizeof *values, gb_ascending);
    return values[(count - 1) / 2];
}

gb_spread gb_spread_beyond(gb_times times, double known) {
    if (times.count < GB_LEAST_HISTORY)
        return (gb_spread){0};
    size_t count = times.count - 1;
    g_autofree double *sizes = gb_new(count, sizeof *sizes);
    for (size_t i = 0; i < count; i++)
        sizes[i] = fabs(log(times.values[i + 1] / times.values[i]));
    /* Half of all normal values lie within 0.6745 deviations. A few give a poor median. */
    double typical = fmax(low_median(sizes, count) / 0.6745, least_deviation);
    double limit = typical * outlying * (1 + 4 / (double)count), squares = 0, kept = 0;
    for (size_t i = 0; i < count && sizes[i] <= limit; i++) {
        squares += sizes[i] * sizes[i];
        kept++;
    }
    /* Neighbouring differences share a run, so each counts for less than one. */
    return (gb_spread){fmax(squares / (2 * kept) - known, 0), 2 * kept * kept / (3 * kept - 1)};
}

/* One run that stands apart from both neighbours was disturbed; nothing changed there. */
static double *logs_without_spikes(gb_times times, double deviation) {
    double *logs = gb_new(times.count, sizeof *logs);
    for (size_t i = 0; i < times.count; i++) {
        size_t middle = i == 0 ? 1 : i == times.count - 1 ? i - 1 : i;
        double near[] = {times.values[middle - 1], times.values[middle], times.values[middle + 1]};
        double own = log(times.values[i]), usual = log(low_median(near, 3));
        logs[i] = fabs(own - usual) > outlying * deviation ? usual : own;
    }
    return logs;
}

/* The cheapest way to explain the values before some index, by its last piece. */
typedef struct {
    double cost;
    size_t first;
    double start, slope;
} piece;

/* Least squares for every piece that ends before `end`, with x counted backwards from there. */
static piece best_piece(const double *logs, const piece *best, size_t end, double price) {
    piece found = {.cost = INFINITY};
    double sum = 0, squares = 0, products = 0;
    for (size_t length = 1; length <= end; length++) {
        size_t first = end - length;
        double y = logs[first] - logs[end - 1], n = (double)length, centre = (n - 1) / 2;
        sum += y;
        squares += y * y;
        products += y * (n - 1);
        double mean = logs[end - 1] + sum / n;
        double cost = best[first].cost + squares - sum * sum / n + piece_price * price;
        if (length >= SHORTEST_LEVEL && cost < found.cost)
            found = (piece){cost, first, mean, 0};
        if (length < SHORTEST_SLOPE)
            continue;
        double covariance = centre * sum - products, slope = covariance / (n * (n * n - 1) / 12);
        cost += slope_price * price - slope * covariance;
        if (cost < found.cost)
            found = (piece){cost, first, mean - slope * centre, slope};
    }
    return found;
}

static void add_change(GArray *changes, const double *fitted, size_t from, size_t to,
                       double threshold) {
    double ratio = fitted[to] / fitted[from];
    if (fabs(log(ratio)) > log1p(threshold))
        gb_append(changes, &(gb_change){to == from + 1 ? to : from, to, ratio});
}

static void trace_pieces(const piece *best, size_t end, double threshold, GArray *changes,
                         double *fitted) {
    piece last = best[end];
    if (last.first)
        trace_pieces(best, last.first, threshold, changes, fitted);
    for (size_t i = last.first; i < end; i++)
        fitted[i] = exp(last.start + last.slope * (double)(i - last.first));
    if (last.first)
        add_change(changes, fitted, last.first - 1, last.first, threshold);
    add_change(changes, fitted, last.first, end - 1, threshold);
}

bool gb_find_changes(gb_times times, double threshold, GArray *changes, double *fitted) {
    if (times.count < GB_LEAST_HISTORY) {
        for (size_t i = 0; i < times.count; i++)
            fitted[i] = gb_geometric_mean(times);
        return false;
    }
    gb_spread spread = gb_spread_beyond(times, 0);
    double variance = fmax(spread.variance, pow(least_deviation, 2));
    g_autofree double *logs = logs_without_spikes(times, sqrt(variance));
    /* The variance of a short series may be much too small by luck. */
    double price = variance * log((double)times.count) * (1 + 4 / spread.freedom);
    g_autofree piece *best = gb_new(times.count + 1, sizeof *best);
    for (size_t end = 1; end <= times.count; end++)
        best[end] = best_piece(logs, best, end, price);
    trace_pieces(best, times.count, threshold, changes, fitted);
    return logs[times.count - 1] != log(times.values[times.count - 1]);
}
