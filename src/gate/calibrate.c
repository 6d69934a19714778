/* What a live gate can do on this machine. */
#include <math.h>

#include "base/files.h"
#include "base/host.h"
#include "gate/gate.h"

typedef struct {
    gb_table *table;
    gb_sampling sampling;
    double seconds_per_pair;                   /* of the whole selection */
    double asked_threshold, threshold, budget; /* the last two are the advice */
} report;

static gb_cell percent_or_none(double share) {
    return gb_text_cell(isinf(share) ? "none" : gb_intern("%g%%", 100 * share));
}

static void add_row(gb_table *table, const gb_pair *pair, size_t processes, double budget,
                    gb_calibration found) {
    const gb_measurement_record *row = pair->row;
    double spread = sqrt(gb_spread_of(pair->ratios).variance), trials = (double)found.trials;
    double undecided = (double)found.undecided / trials, passed = (double)found.passed / trials;
    const char *title = gb_intern("%s: %zu pairs of processes, spread %.1f%%", gb_result_title(row),
                                  pair->ratios.count, 100 * spread);
    GB_ADD_ROW(
        table, GB_SHOWN("case", gb_text_cell(title), .place = GB_ABOVE_ROWS),
        {"budget_seconds", "budget, s", .cell = gb_integer_cell((int64_t)budget)},
        {"processes", "processes a side", .cell = gb_integer_cell((int64_t)processes)},
        GB_SHOWN("false alarms",
                 gb_text_cell(gb_intern("%zu of %zu", found.false_alarms, found.trials))),
        GB_SHOWN("inconclusive", gb_text_cell(gb_intern("%.0f%%", 100 * undecided))),
        GB_SHOWN("passed", gb_text_cell(gb_intern("%.0f%%", 100 * passed))),
        GB_SHOWN("slowdown caught", percent_or_none(found.least_caught - 1)),
        GB_SHOWN("threshold that decides", percent_or_none(found.least_threshold)),
        {"case", .cell = gb_text_cell(row->problem.name)},
        {"variant", .cell = gb_text_cell(row->variant)},
        {"settings", .cell = gb_json_cell(row->settings)},
        {"device", .cell = gb_text_cell(row->device->id)},
        {"spread", .cell = gb_real_cell(spread, 0)},
        {"trials", .cell = gb_integer_cell((int64_t)found.trials)},
        {"independent_trials", .cell = gb_integer_cell((int64_t)(pair->ratios.count / processes))},
        {"false_alarm_rate", .cell = gb_real_cell((double)found.false_alarms / trials, 0)},
        {"undecided_rate", .cell = gb_real_cell(undecided, 0)},
        {"detectable_ratio", .cell = gb_real_cell(found.least_caught, 0)},
        {"deciding_threshold_percent", .cell = gb_real_cell(100 * found.least_threshold, 0)},
        {"pass_rate", .cell = gb_real_cell(passed, 0)});
}

/* The advice is the shortest budget that decides at the asked threshold, or else the one that
 * decides at the lowest. A threshold above what a pass promises is no advice. */
static void add_case(report *self, const gb_pair *pair) {
    double threshold = INFINITY, budget = 0;
    for (gb_simulation simulation = {self->sampling, self->sampling.least, pair->rules};
         simulation.allowance <= pair->ratios.count; simulation.allowance *= 2) {
        gb_calibration found = gb_calibrate_ratios(&simulation, pair->ratios);
        double seconds = ceil((double)simulation.allowance * self->seconds_per_pair);
        double deciding = fmax(100 * found.least_threshold, self->asked_threshold);
        add_row(self->table, pair, simulation.allowance, seconds, found);
        if (deciding < threshold && found.least_threshold <= pair->rules.pass_below) {
            threshold = deciding;
            budget = seconds;
        }
    }
    self->threshold = fmax(self->threshold, threshold);
    self->budget = fmax(self->budget, budget);
}

static void print_report(const report *self, gb_table_format format, FILE *out) {
    bool can_gate = !isinf(self->threshold);
    if (format == GB_FORMAT_JSON) {
        gb_print_json(json_pack("{s{sb so? sI sI} so}", "advice", "can_gate", can_gate,
                                "threshold_percent", json_real(self->threshold), "budget_seconds",
                                (json_int_t)self->budget, "processes",
                                (json_int_t)self->sampling.least, "results",
                                gb_table_json(self->table)),
                      out);
        return;
    }
    gb_table_print(self->table, format, out);
    if (format == GB_FORMAT_CSV)
        return;
    fputc('\n', out);
    gb_print_prose(
        can_gate
            ? gb_intern("Use --threshold %g --budget %.0f here: 9 gates in 10 then decide a "
                        "case that has not changed.",
                        self->threshold, self->budget)
            : gb_intern("This machine cannot gate these cases in that time: no threshold up "
                        "to %g%% decides 9 gates in 10. Try a longer --budget, longer cases or "
                        "a quieter machine; \"gate --compile-only\" needs no times.",
                        100 * gb_default_pass_below(self->asked_threshold / 100)),
        out);
}

static gb_status analyse(report *self, const gb_comparison *itself, double seconds) {
    GB_EACH_PAIR (pair, itself) {
        if (pair->ratio.outcome == GB_CHECKED)
            continue;
        if (pair->ratios.count == 0)
            return gb_fail(GB_FAILED, "%s has no times to calibrate with\n%s",
                           pair->row->problem.name, pair->notes);
        self->seconds_per_pair = fmax(self->seconds_per_pair, seconds / (double)pair->ratios.count);
    }
    GB_EACH_PAIR (pair, itself)
        if (pair->ratios.count)
            add_case(self, pair);
    return self->seconds_per_pair > 0
               ? GB_OK
               : gb_fail(GB_FAILED, "every selected case is unsupported here, or only checked");
}

gb_status gb_calibrate(gb_gate_request request, gb_table_format format, FILE *out) {
    gb_live_limits limits = request.limits;
    g_autoptr(gb_folder) folder = NULL;
    if (gb_temporary_folder(&folder))
        return gb_failure();
    g_auto(gb_table) table = {.name = "results"};
    report self = {&table, limits.sampling, .asked_threshold = request.rules.threshold};
    request.run.database = gb_intern("%s/pools.db", folder);
    gb_side sides[] = {gb_side_for(&request, GB_BASELINE), gb_side_for(&request, GB_CANDIDATE)};
    /* So that few of the simulated gates wrap round onto their own pairs. */
    limits.sampling.least = MIN(4 * limits.sampling.least, GB_MOST_PROCESSES);
    limits.uses_budget = true;
    g_auto(gb_comparison) itself = {0};
    int64_t start = gb_now();
    gb_status status = gb_compare_live(sides, request.rules, limits, &itself);
    double seconds = (double)(gb_now() - start) / 1e9;
    status = status ? status : analyse(&self, &itself, seconds);
    if (!status)
        print_report(&self, format, out);
    GB_EACH (each, sides, GB_SIDES)
        gb_side_close(each);
    return status;
}
