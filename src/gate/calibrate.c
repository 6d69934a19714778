#include "gate/calibrate.h"

#include <math.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/host.h"
#include "base/text.h"
#include "run/progress.h"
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
    size_t batch;
    double seconds_per_process;                /* of the whole selection */
    double asked_threshold, threshold, budget; /* the last two are the advice */
} report;

/* Keeps at least one simulation free of wrapping round onto its own times. */
static gb_status collect(gb_side *side, gb_live_limits limits, double *seconds_per_process) {
    /* The first process compiles, and computes the reference's answers. */
    if (gb_side_measure(side, NULL))
        return gb_failure();
    int64_t start = gb_now();
    size_t count = 0;
    double seconds = 0;
    for (; count + 1 < 4 * limits.processes || seconds < limits.budget; count++) {
        gb_progress_task("process %zu", count + 2);
        gb_progress_phase("measuring");
        if (gb_side_measure(side, NULL))
            return gb_failure();
        seconds = (double)(gb_now() - start) / 1e9;
    }
    gb_progress_clear();
    *seconds_per_process = seconds / (double)count;
    return GB_OK;
}

static double budget_for(const report *self, const gb_simulation *simulation) {
    return ceil(2 * (double)simulation->allowance * self->seconds_per_process);
}

static void add_row(report *self, const gb_pair *pair, const gb_simulation *simulation,
                    gb_calibration found) {
    const gb_measurement_record *row = gb_pair_row(pair);
    gb_times times = gb_pair_times(pair, GB_CANDIDATE);
    double spread = sqrt(gb_spread_of(times).variance), trials = (double)found.trials;
    size_t independent = times.count / gb_simulation_length(simulation);
    char *texts[] = {
        g_strdup_printf("%s, %s on %s: %zu processes, spread %.1f%%", row->problem.name,
                        row->variant_label, row->device->id, times.count, 100 * spread),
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
 * decides at the lowest. */
static void add_case(report *self, const gb_pair *pair) {
    gb_times times = gb_pair_times(pair, GB_CANDIDATE);
    double threshold = INFINITY, budget = 0;
    for (gb_simulation simulation = {self->batch, self->batch, pair->rules, 0};
         gb_simulation_length(&simulation) <= times.count; simulation.allowance *= 2) {
        gb_calibration found = gb_calibrate_times(&simulation, times);
        add_row(self, pair, &simulation, found);
        double deciding = fmax(100 * found.least_threshold, self->asked_threshold);
        if (deciding < threshold) {
            threshold = deciding;
            budget = budget_for(self, &simulation);
        }
    }
    self->threshold = fmax(self->threshold, threshold);
    self->budget = fmax(self->budget, budget);
}

static void print_report(const report *self, gb_table_format format, FILE *out) {
    if (format == GB_FORMAT_JSON) {
        gb_cell threshold = gb_real_cell(self->threshold, 0);
        gb_print_json(json_pack("{s{so sI sI} so}", "advice", "threshold_percent",
                                gb_cell_json(&threshold), "budget_seconds",
                                (json_int_t)self->budget, "processes", (json_int_t)self->batch,
                                "results", gb_table_json(&self->table)),
                      out);
        return;
    }
    gb_table_print(&self->table, format, out);
    if (format != GB_FORMAT_CSV && isinf(self->threshold))
        fputs("\nNo threshold decides these cases here: try more --processes, or a quieter "
              "machine.\n",
              out);
    else if (format != GB_FORMAT_CSV)
        fprintf(out,
                "\nUse --threshold %g --budget %.0f here: 9 gates in 10 then decide a case that "
                "has not changed.\n",
                self->threshold, self->budget);
}

static gb_status analyse(const gb_side *side, report *self) {
    gb_comparison_rules rules = {.threshold = self->asked_threshold, .are_interleaved = true};
    gb_comparison itself;
    gb_status status = gb_compare((gb_stored_run[]){side->pool, side->pool}, &rules, &itself);
    const gb_pair *pairs = itself.pairs.items;
    for (size_t i = 0; i < itself.pairs.count && !status; i++) {
        if (pairs[i].is_timed)
            add_case(self, &pairs[i]);
        else
            status = gb_fail(GB_FAILED, "%s has no times to calibrate with\n%s",
                             gb_pair_row(&pairs[i])->problem.name, pairs[i].notes);
    }
    if (!status && itself.pairs.count == 0)
        status = gb_fail(GB_FAILED, "every selected case is unsupported here");
    gb_comparison_free(&itself);
    return status;
}

gb_status gb_calibrate(gb_side *side, gb_live_limits limits, double threshold,
                       gb_table_format format, FILE *out) {
    char *folder = NULL;
    if (gb_temporary_folder(&folder))
        return gb_failure();
    g_autofree char *database = g_strdup_printf("%s/pool.db", folder);
    side->database = database;
    report self = {.table = gb_table_new("results", columns),
                   .batch = limits.processes,
                   .asked_threshold = threshold};
    gb_status status =
        collect(side, limits, &self.seconds_per_process) ? gb_failure() : analyse(side, &self);
    if (!status)
        print_report(&self, format, out);
    gb_table_free(&self.table);
    gb_side_close(side);
    side->database = NULL;
    gb_remove_folder(folder);
    return status;
}
