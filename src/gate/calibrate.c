/* What a live gate can do on this machine. */
#include <math.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/host.h"
#include "base/text.h"
#include "gate/gate.h"
#include "stats/simulation.h"

static const gb_column columns[] = {
    {.heading = "case", .place = GB_ABOVE_ROWS},
    {.key = "budget_seconds", .heading = "budget, s"},
    {.key = "processes", .heading = "processes a side"},
    {.heading = "false alarms"},
    {.heading = "inconclusive"},
    {.heading = "passed"},
    {.heading = "slowdown caught"},
    {.heading = "threshold that decides"},
    {.key = "case"},
    {.key = "variant"},
    {.key = "settings"},
    {.key = "device"},
    {.key = "spread"},
    {.key = "trials"},
    {.key = "independent_trials"},
    {.key = "false_alarm_rate"},
    {.key = "undecided_rate"},
    {.key = "detectable_ratio"},
    {.key = "deciding_threshold_percent"},
    {.key = "pass_rate"},
    {0},
};

typedef struct {
    gb_table table;
    gb_sampling sampling;
    double seconds_per_pair;                   /* of the whole selection */
    double asked_threshold, threshold, budget; /* the last two are the advice */
} report;

static double budget_for(const report *self, const gb_simulation *simulation) {
    return ceil((double)simulation->allowance * self->seconds_per_pair);
}

static gb_times ratios_of(const gb_pair *pair) {
    return (gb_times){(double *)pair->ratios->data, pair->ratios->len};
}

static void add_row(report *self, const gb_pair *pair, const gb_simulation *simulation,
                    gb_calibration found) {
    const gb_measurement_record *row = gb_pair_row(pair);
    gb_times ratios = ratios_of(pair);
    double spread = sqrt(gb_spread_of(ratios).variance), trials = (double)found.trials;
    size_t independent = ratios.count / simulation->allowance;
    char *texts[] = {
        g_strdup_printf("%s, %s on %s: %zu pairs of processes, spread %.1f%%", row->problem.name,
                        row->variant_label, row->device->id, ratios.count, 100 * spread),
        g_strdup_printf("%zu of %zu", found.false_alarms, found.trials),
        g_strdup_printf("%.0f%%", 100 * (double)found.undecided / trials),
        isinf(found.least_caught) ? g_strdup_printf("none")
                                  : g_strdup_printf("%g%%", 100 * (found.least_caught - 1)),
        isinf(found.least_threshold) ? g_strdup_printf("none")
                                     : g_strdup_printf("%g%%", 100 * found.least_threshold),
        g_strdup_printf("%.0f%%", 100 * (double)found.passed / trials),
    };
    const gb_cell cells[] = {
        gb_text_cell(texts[0]),
        gb_integer_cell((int64_t)budget_for(self, simulation)),
        gb_integer_cell((int64_t)simulation->allowance),
        gb_text_cell(texts[1]),
        gb_text_cell(texts[2]),
        gb_text_cell(texts[5]),
        gb_text_cell(texts[3]),
        gb_text_cell(texts[4]),
        gb_text_cell(row->problem.name),
        gb_text_cell(row->variant),
        gb_json_cell(row->settings),
        gb_text_cell(row->device->id),
        gb_real_cell(spread, 0),
        gb_integer_cell((int64_t)found.trials),
        gb_integer_cell((int64_t)independent),
        gb_real_cell((double)found.false_alarms / trials, 0),
        gb_real_cell((double)found.undecided / trials, 0),
        gb_real_cell(found.least_caught, 0),
        gb_real_cell(100 * found.least_threshold, 0),
        gb_real_cell((double)found.passed / trials, 0),
    };
    _Static_assert(sizeof cells / sizeof *cells + 1 == sizeof columns / sizeof *columns,
                   "a cell for each column");
    gb_table_add_row(&self->table, cells);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        free(texts[i]);
}

/* The advice is the shortest budget that decides at the asked threshold, or else the one that
 * decides at the lowest. A threshold above what a pass promises is no advice. */
static void add_case(report *self, const gb_pair *pair) {
    gb_times ratios = ratios_of(pair);
    double threshold = INFINITY, budget = 0;
    for (gb_simulation simulation = {self->sampling, self->sampling.least, pair->rules};
         simulation.allowance <= ratios.count; simulation.allowance *= 2) {
        gb_calibration found = gb_calibrate_ratios(&simulation, ratios);
        add_row(self, pair, &simulation, found);
        double deciding = fmax(100 * found.least_threshold, self->asked_threshold);
        if (deciding < threshold && found.least_threshold <= pair->rules.pass_below) {
            threshold = deciding;
            budget = budget_for(self, &simulation);
        }
    }
    self->threshold = fmax(self->threshold, threshold);
    self->budget = fmax(self->budget, budget);
}

static void print_report(const report *self, gb_table_format format, FILE *out) {
    bool can_gate = !isinf(self->threshold);
    if (format == GB_FORMAT_JSON) {
        gb_cell threshold = gb_real_cell(self->threshold, 0);
        gb_print_json(json_pack("{s{sb so sI sI} so}", "advice", "can_gate", can_gate,
                                "threshold_percent", gb_cell_json(&threshold), "budget_seconds",
                                (json_int_t)self->budget, "processes",
                                (json_int_t)self->sampling.least, "results",
                                gb_table_json(&self->table)),
                      out);
        return;
    }
    gb_table_print(&self->table, format, out);
    if (format != GB_FORMAT_CSV && !can_gate)
        fprintf(out,
                "\nThis machine cannot gate these cases in that time: it cannot tell them from a "
                "slowdown of %g%%.\nTry a longer --budget, longer cases or a quieter machine; "
                "\"gate --compile-only\" needs no times.\n",
                100 * gb_default_pass_below(self->asked_threshold / 100));
    else if (format != GB_FORMAT_CSV)
        fprintf(out,
                "\nUse --threshold %g --budget %.0f here: 9 gates in 10 then decide a case that "
                "has not changed.\n",
                self->threshold, self->budget);
}

static gb_status analyse(const gb_comparison *itself, double seconds, report *self) {
    if (itself->pairs->len == 0)
        return gb_fail(GB_FAILED, "every selected case is unsupported here");
    GB_EACH_IN (gb_pair, pair, itself->pairs) {
        if (!pair->ratios)
            return gb_fail(GB_FAILED, "%s has no times to calibrate with\n%s",
                           gb_pair_row(pair)->problem.name, pair->notes);
        self->seconds_per_pair = fmax(self->seconds_per_pair, seconds / pair->ratios->len);
    }
    GB_EACH_IN (gb_pair, pair, itself->pairs)
        add_case(self, pair);
    return GB_OK;
}

gb_status gb_calibrate(const gb_side *side, gb_live_limits limits, double threshold,
                       gb_table_format format, FILE *out) {
    char *folder = NULL;
    if (gb_temporary_folder(&folder))
        return gb_failure();
    g_autofree char *database = g_strdup_printf("%s/pools.db", folder);
    gb_side sides[] = {*side, *side};
    for (int i = 0; i < GB_SIDES; i++) {
        sides[i].role = gb_side_name(i);
        sides[i].database = database;
        sides[i].gate_command = "";
    }
    report self = {gb_table_new("results", columns), limits.sampling, .asked_threshold = threshold};
    /* So that few of the simulated gates wrap round onto their own pairs. */
    limits.sampling.least = MIN(4 * limits.sampling.least, GB_MOST_PROCESSES);
    limits.uses_budget = true;
    gb_comparison_rules rules = {.threshold = threshold, .are_interleaved = true};
    gb_comparison itself;
    int64_t start = gb_now();
    gb_status status = gb_compare_live(sides, &rules, limits, &itself);
    if (!status)
        status = analyse(&itself, (double)(gb_now() - start) / 1e9, &self);
    if (!status)
        print_report(&self, format, out);
    gb_table_free(&self.table);
    gb_comparison_free(&itself);
    for (int i = 0; i < GB_SIDES; i++)
        gb_side_close(&sides[i]);
    gb_remove_folder(folder);
    return status;
}
