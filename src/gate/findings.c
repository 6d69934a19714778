#include "gate/findings.h"

#include <math.h>
#include <stdlib.h>

#include "report/stored.h"

static const gb_column columns[] = {
    {.key = "case", .heading = "case", .place = GB_ABOVE_ROWS},
    {.heading = "variant"},
    {.key = "device", .heading = "device"},
    {.heading = "verdict"},
    {.heading = "baseline", .hides_if_empty = true},
    {.heading = "candidate", .hides_if_empty = true},
    {.heading = "change", .hides_if_empty = true},
    {.heading = "interval", .hides_if_empty = true},
    {.heading = "threshold", .hides_if_empty = true},
    {.heading = "processes", .hides_if_empty = true},
    {.key = "notes", .heading = "notes", .place = GB_BELOW_ROW, .hides_if_empty = true},
    {.key = "algorithm"},
    {.key = "variant"},
    {.key = "settings"},
    {.key = "promise"},
    {.key = "quantity"},
    {.key = "verdict"},
    {.key = "ratio"},
    {.key = "ratio_low"},
    {.key = "ratio_high"},
    {.key = "detectable_ratio"},
    {.key = "threshold_percent"},
    {.key = "baseline_variant"},
    {.key = "baseline_status"},
    {.key = "candidate_status"},
    {.key = "baseline_ns"},
    {.key = "candidate_ns"},
    {.key = "baseline_processes"},
    {.key = "candidate_processes"},
    {.key = "fails"},
    {.key = "expected"},
    {.key = "unexpected_pass"},
    {.key = "command"},
    {.key = "pass_below_percent"},
    {0},
};

gb_short_text gb_percent_text(double ratio) {
    gb_short_text change = {""};
    if (ratio > 20)
        gb_copy_text(change.text, sizeof change.text, "over 20x");
    else if (!isnan(ratio))
        gb_append_text(change.text, sizeof change.text, "%+.*f%%", fabs(ratio - 1) < 0.0995 ? 2 : 1,
                       fabs(ratio - 1) < 5e-5 ? 0 : 100 * (ratio - 1));
    return change;
}

static gb_short_text time_text(double nanoseconds) {
    return isnan(nanoseconds) ? (gb_short_text){""} : gb_duration_text(nanoseconds);
}

char *gb_finding_label(const gb_finding *finding) {
    const json_t *row = gb_pair_row(finding->pair), *baseline = finding->pair->rows[GB_BASELINE];
    bool is_held = baseline && !gb_fetched_agree(row, baseline, "variant");
    char *own = gb_measured_label(row), *other = gb_measured_label(is_held ? baseline : NULL);
    char *label = gb_format("%s%s%s%s", own, is_held ? " against " : "", other,
                            finding->pair->is_compiling ? ", compiling" : "");
    free(other);
    free(own);
    return label;
}

char *gb_finding_verdict(const gb_finding *finding) {
    const gb_pair *pair = finding->pair;
    const char *name = gb_outcome_name(pair->ratio.outcome);
    bool is_undecided = finding->standing == GB_UNDECIDED;
    if (finding->is_expected || finding->passes_unexpectedly)
        return gb_format("%s, %s", name, finding->is_expected ? "as expected" : "unexpected pass");
    if (pair->ratio.outcome == GB_INCONCLUSIVE && pair->is_timed)
        return gb_format("%s, %s %g%%", name, is_undecided ? "may be over" : "under",
                         100 * pair->rules.pass_below);
    return gb_format("%s%s", name, is_undecided ? ", not timed" : "");
}

char *gb_finding_details(const gb_finding *finding) {
    const gb_pair *pair = finding->pair;
    gb_ratio ratio = pair->ratio;
    char text[sizeof pair->notes + 256] = "";
    if (!isnan(ratio.low))
        gb_append_text(text, sizeof text, "%s, within %s to %s\n",
                       gb_percent_text(ratio.ratio).text, gb_percent_text(ratio.low).text,
                       gb_percent_text(ratio.high).text);
    gb_append_text(text, sizeof text, "%s%s", pair->notes, *pair->notes ? "\n" : "");
    return gb_format("%s%s", text, finding->command ? finding->command : "");
}

static gb_cell column_cell(const json_t *row, const char *column) {
    return gb_text_cell(gb_fetched_text(row, column));
}

static gb_cell percent_cell(double share) {
    return gb_real_cell(round(1e8 * share) / 1e6, 0);
}

static void add_finding(gb_table *table, const gb_finding *finding) {
    const gb_pair *pair = finding->pair;
    const json_t *row = gb_pair_row(pair);
    gb_ratio ratio = pair->ratio;
    gb_times old = gb_pair_times(pair, GB_BASELINE), new = gb_pair_times(pair, GB_CANDIDATE);
    char *label = gb_finding_label(finding);
    char *verdict = gb_finding_verdict(finding);
    char interval[80] = "", threshold[32] = "", processes[64] = "";
    if (!isnan(ratio.low))
        gb_append_text(interval, sizeof interval, "%s to %s", gb_percent_text(ratio.low).text,
                       gb_percent_text(ratio.high).text);
    if (pair->is_timed) {
        gb_append_text(threshold, sizeof threshold, "%g%%", 100 * pair->rules.threshold);
        gb_append_text(processes, sizeof processes, "%zu, %zu", old.count, new.count);
    }
    gb_short_text before = time_text(gb_geometric_mean(old)),
                  after = time_text(gb_geometric_mean(new));
    gb_short_text change = gb_percent_text(ratio.ratio);
    const gb_cell cells[] = {
        column_cell(row, "name"),
        gb_text_cell(label),
        column_cell(row, "device"),
        gb_text_cell(verdict),
        gb_text_cell(before.text),
        gb_text_cell(after.text),
        gb_text_cell(change.text),
        gb_text_cell(interval),
        gb_text_cell(threshold),
        gb_text_cell(processes),
        gb_text_cell(pair->notes),
        column_cell(row, "algorithm"),
        column_cell(row, "variant"),
        gb_json_cell(gb_fetched_text(row, "settings")),
        column_cell(row, "promise"),
        gb_text_cell(pair->is_compiling ? "compile" : "run"),
        gb_text_cell(gb_outcome_name(ratio.outcome)),
        gb_real_cell(ratio.ratio, 0),
        gb_real_cell(ratio.low, 0),
        gb_real_cell(ratio.high, 0),
        gb_real_cell(ratio.detectable, 0),
        percent_cell(pair->rules.threshold),
        column_cell(pair->rows[GB_BASELINE], "variant"),
        column_cell(pair->rows[GB_BASELINE], "status"),
        column_cell(pair->rows[GB_CANDIDATE], "status"),
        gb_real_cell(gb_geometric_mean(old), 0),
        gb_real_cell(gb_geometric_mean(new), 0),
        gb_integer_cell((int64_t)old.count),
        gb_integer_cell((int64_t) new.count),
        gb_boolean_cell(finding->standing != GB_PASSED),
        gb_boolean_cell(finding->is_expected),
        gb_boolean_cell(finding->passes_unexpectedly),
        gb_text_cell(finding->command),
        percent_cell(pair->rules.pass_below),
    };
    _Static_assert(sizeof cells / sizeof *cells + 1 == sizeof columns / sizeof *columns,
                   "a cell for each column");
    gb_table_add_row(table, cells);
    free(verdict);
    free(label);
}

gb_table gb_findings_table(const gb_finding *findings, size_t count) {
    gb_table table = gb_table_new("results", columns);
    for (size_t i = 0; i < count; i++)
        add_finding(&table, &findings[i]);
    return table;
}
