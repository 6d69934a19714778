/* A gate's decision for a terminal, a program, a pull request or a CI server. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "format/escape.h"
#include "format/junit.h"
#include "format/table.h"
#include "gate/decision.h"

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
    {.key = "baseline_kernels"},
    {.key = "candidate_kernels"},
    {0},
};

static gb_short_text time_text(double nanoseconds) {
    return isnan(nanoseconds) ? (gb_short_text){""} : gb_duration_text(nanoseconds);
}

char *gb_finding_label(const gb_finding *finding) {
    const gb_measurement_record *row = gb_pair_row(finding->pair),
                                *baseline = finding->pair->rows[GB_BASELINE];
    bool is_held = baseline && !g_str_equal(row->variant, baseline->variant);
    return g_strdup_printf("%s%s%s%s", row->variant_label, is_held ? " against " : "",
                           is_held ? baseline->variant_label : "",
                           finding->pair->is_compiling ? ", compiling" : "");
}

static char *verdict_of(const gb_finding *finding) {
    const gb_pair *pair = finding->pair;
    const char *name = gb_outcome_name(pair->ratio.outcome);
    bool is_undecided = finding->standing == GB_UNDECIDED;
    if (finding->is_expected || finding->passes_unexpectedly)
        return g_strdup_printf("%s, %s", name,
                               finding->is_expected ? "as expected" : "unexpected pass");
    if (pair->ratio.outcome == GB_INCONCLUSIVE && pair->is_timed)
        return g_strdup_printf("%s, %s %g%%", name, is_undecided ? "may be over" : "under",
                               100 * pair->rules.pass_below);
    return g_strdup_printf("%s%s", name, is_undecided ? ", not timed" : "");
}

static char *details_of(const gb_finding *finding) {
    const gb_pair *pair = finding->pair;
    gb_ratio ratio = pair->ratio;
    char text[sizeof pair->notes + 256] = "";
    if (!isnan(ratio.low))
        gb_append_text(text, sizeof text, "%s, within %s to %s\n",
                       gb_percent_text(ratio.ratio).text, gb_percent_text(ratio.low).text,
                       gb_percent_text(ratio.high).text);
    gb_append_text(text, sizeof text, "%s%s", pair->notes, *pair->notes ? "\n" : "");
    return g_strdup_printf("%s%s", text, finding->command ? finding->command : "");
}

/* Only what was checked is ok. */
static gb_cell status_cell(const gb_pair *pair, int side) {
    const gb_measurement_record *row = pair->rows[side];
    return gb_text_cell(!row                              ? NULL
                        : pair->is_unrun && gb_is_ok(row) ? "built"
                                                          : gb_result_name(row->result));
}

static gb_cell kernels_cell(const gb_measurement_record *row) {
    return row && *row->machine_code ? gb_json_cell(row->machine_code) : gb_text_cell(NULL);
}

static gb_cell percent_cell(double share) {
    return gb_real_cell(round(1e8 * share) / 1e6, 0);
}

static void add_finding(gb_table *table, const gb_finding *finding) {
    const gb_pair *pair = finding->pair;
    const gb_measurement_record *row = gb_pair_row(pair), *baseline = pair->rows[GB_BASELINE];
    gb_ratio ratio = pair->ratio;
    gb_times old = gb_pair_times(pair, GB_BASELINE), new = gb_pair_times(pair, GB_CANDIDATE);
    g_autofree char *label = gb_finding_label(finding);
    g_autofree char *verdict = verdict_of(finding);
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
        gb_text_cell(row->problem.name),
        gb_text_cell(label),
        gb_text_cell(row->device->id),
        gb_text_cell(verdict),
        gb_text_cell(before.text),
        gb_text_cell(after.text),
        gb_text_cell(change.text),
        gb_text_cell(interval),
        gb_text_cell(threshold),
        gb_text_cell(processes),
        gb_text_cell(pair->notes),
        gb_text_cell(row->problem.algorithm),
        gb_text_cell(row->variant),
        gb_json_cell(row->settings),
        gb_text_cell(row->promise),
        gb_text_cell(pair->is_unrun       ? "machine_code"
                     : pair->is_compiling ? "compile"
                                          : "run"),
        gb_text_cell(gb_outcome_name(ratio.outcome)),
        gb_real_cell(ratio.ratio, 0),
        gb_real_cell(ratio.low, 0),
        gb_real_cell(ratio.high, 0),
        gb_real_cell(ratio.detectable, 0),
        percent_cell(pair->rules.threshold),
        gb_text_cell(baseline ? baseline->variant : NULL),
        status_cell(pair, GB_BASELINE),
        status_cell(pair, GB_CANDIDATE),
        gb_real_cell(gb_geometric_mean(old), 0),
        gb_real_cell(gb_geometric_mean(new), 0),
        gb_integer_cell((int64_t)old.count),
        gb_integer_cell((int64_t) new.count),
        gb_boolean_cell(finding->standing != GB_PASSED),
        gb_boolean_cell(finding->is_expected),
        gb_boolean_cell(finding->passes_unexpectedly),
        gb_text_cell(finding->command),
        percent_cell(pair->rules.pass_below),
        kernels_cell(baseline),
        kernels_cell(pair->rows[GB_CANDIDATE]),
    };
    _Static_assert(sizeof cells / sizeof *cells + 1 == sizeof columns / sizeof *columns,
                   "a cell for each column");
    gb_table_add_row(table, cells);
}

static gb_table table_of(const gb_finding *findings, size_t count) {
    gb_table table = gb_table_new("results", columns);
    for (size_t i = 0; i < count; i++)
        add_finding(&table, &findings[i]);
    return table;
}

static gb_junit_outcome junit_outcome(gb_standing standing, bool is_expected) {
    if (standing != GB_PASSED)
        return standing == GB_REFUSED ? GB_JUNIT_FAILURE : GB_JUNIT_ERROR;
    return is_expected ? GB_JUNIT_SKIPPED : GB_JUNIT_PASSED;
}

static const char *keep(GPtrArray *texts, char *text) {
    g_ptr_array_add(texts, text);
    return text;
}

/* A test for each finding, and one more for the gate as a whole, which can fail without any. */
static void print_junit(const gb_decision *decision, FILE *out) {
    const char *suite = "gpubench gate";
    g_autofree gb_junit_test *tests = gb_new(decision->count + 1, sizeof *tests);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(free);
    for (size_t i = 0; i < decision->count; i++) {
        const gb_finding *finding = &decision->findings[i];
        const gb_measurement_record *row = gb_pair_row(finding->pair);
        g_autofree char *label = gb_finding_label(finding);
        tests[i] = (gb_junit_test){
            .suite = suite,
            .class_name = row->problem.algorithm,
            .name =
                keep(texts, g_strdup_printf("%s %s %s", row->problem.name, label, row->device->id)),
            .outcome = junit_outcome(finding->standing, finding->is_expected),
            .message = keep(texts, verdict_of(finding)),
            .details = keep(texts, details_of(finding))};
    }
    g_autoptr(GString) remarks = g_string_new("");
    for (size_t i = 0; i < decision->remarks->len; i++)
        g_string_append_printf(remarks, "%s\n", (char *)decision->remarks->pdata[i]);
    tests[decision->count] = (gb_junit_test){.suite = suite,
                                             .class_name = "gpubench",
                                             .name = "gate",
                                             .outcome = junit_outcome(decision->standing, false),
                                             .message = decision->summary,
                                             .details = remarks->str};
    gb_print_junit(NULL, tests, decision->count + 1, out);
}

static void print_findings(const gb_finding *findings, size_t count, gb_table_format format,
                           FILE *out) {
    gb_table table = table_of(findings, count);
    gb_table_print(&table, format, out);
    gb_table_free(&table);
}

/* A pair's compile time, or another setting, has the same command. */
static bool has_new_command(const gb_decision *decision, size_t index) {
    const char *command = decision->findings[index].command;
    for (size_t i = 0; command && i < index; i++)
        if (decision->findings[i].command && strcmp(decision->findings[i].command, command) == 0)
            return false;
    return command && decision->findings[index].standing != GB_UNDECIDED;
}

/* The indent makes it code in Markdown, where no character in it has a meaning. */
static void print_command(const char *heading, const char *command, FILE *out) {
    fprintf(out, "%s    ", heading);
    gb_print_escaped(command, gb_escape_terminal, out);
    fputc('\n', out);
}

static void print_commands(const gb_decision *decision, FILE *out) {
    const char *heading = "\nTo run a failure again:\n\n";
    for (size_t i = 0; i < decision->count; i++) {
        if (!has_new_command(decision, i))
            continue;
        print_command(heading, decision->findings[i].command, out);
        heading = "";
    }
    if (decision->command)
        print_command("\nTo decide:\n\n", decision->command, out);
}

static void print_table(const gb_decision *decision, FILE *out) {
    if (decision->count)
        print_findings(decision->findings, decision->count, GB_FORMAT_TABLE, out);
    print_commands(decision, out);
    fputc('\n', out);
    for (size_t i = 0; i < decision->remarks->len; i++)
        gb_print_prose(decision->remarks->pdata[i], out);
    gb_print_prose(decision->summary, out);
}

static bool is_news(const gb_finding *finding) {
    const gb_pair *pair = finding->pair;
    return (pair->ratio.outcome != GB_SAME && pair->ratio.outcome != GB_CHECKED) ||
           (*pair->notes && !pair->is_unrun) || finding->passes_unexpectedly ||
           finding->standing != GB_PASSED;
}

static void print_markdown(const gb_decision *decision, FILE *out) {
    fprintf(out, "### gpubench gate %s\n\n", decision->summary);
    g_autoptr(GArray) quiet = GB_ARRAY_OF(gb_finding), news = GB_ARRAY_OF(gb_finding);
    GB_EACH (finding, decision->findings, decision->count)
        gb_append(is_news(finding) ? news : quiet, finding);
    if (news->len) {
        print_findings((const gb_finding *)news->data, news->len, GB_FORMAT_MARKDOWN, out);
        fputc('\n', out);
    }
    for (size_t i = 0; i < decision->remarks->len; i++) {
        fputs("- ", out);
        gb_print_escaped(decision->remarks->pdata[i], gb_escape_markdown, out);
        fputc('\n', out);
    }
    print_commands(decision, out);
    if (quiet->len) {
        fprintf(out, "\n<details><summary>%u same</summary>\n\n", quiet->len);
        print_findings((const gb_finding *)quiet->data, quiet->len, GB_FORMAT_MARKDOWN, out);
        fputs("\n</details>\n", out);
    }
}

static json_t *run_json(const gb_comparison *comparison, int side) {
    return comparison->rules.compiles_only ? json_null() : json_integer(comparison->runs[side].id);
}

static void print_json(const gb_decision *decision, FILE *out) {
    json_t *remarks = json_array();
    for (size_t i = 0; i < decision->remarks->len; i++) {
        gb_cell remark = gb_text_cell(decision->remarks->pdata[i]);
        json_array_append_new(remarks, gb_cell_json(&remark));
    }
    gb_cell detectable = gb_real_cell(decision->detectable, 0),
            command = gb_text_cell(decision->command);
    gb_table table = table_of(decision->findings, decision->count);
    gb_print_json(json_pack("{so so ss si ss so so so so}", "baseline",
                            run_json(decision->comparison, GB_BASELINE), "candidate",
                            run_json(decision->comparison, GB_CANDIDATE), "verdict",
                            gb_standing_name(decision->standing), "exit_status",
                            decision->exit_status, "summary", decision->summary, "detectable_ratio",
                            gb_cell_json(&detectable), "command", gb_cell_json(&command), "remarks",
                            remarks, "results", gb_table_json(&table)),
                  out);
    gb_table_free(&table);
}

static void print_csv(const gb_decision *decision, FILE *out) {
    print_findings(decision->findings, decision->count, GB_FORMAT_CSV, out);
}

gb_status gb_find_decision_printer(const char *format, gb_decision_printer **printer) {
    static const char *const names[] = {"table", "json", "csv", "markdown", "junit"};
    static gb_decision_printer *const printers[] = {print_table, print_json, print_csv,
                                                    print_markdown, print_junit};
    const size_t count = sizeof names / sizeof *names;
    for (size_t i = 0; i < count; i++) {
        *printer = printers[i];
        if (!format || strcmp(format, names[i]) == 0)
            return GB_OK;
    }
    return gb_fail_unknown("format", format, names, count);
}

static gb_status save(const gb_decision *decision, gb_decision_printer *print, const char *path) {
    if (!path)
        return GB_OK;
    g_autofree char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    print(decision, out);
    fclose(out);
    return gb_write_file(path, text, size);
}

gb_status gb_save_decision(const gb_decision *decision, const char *markdown_path,
                           const char *junit_path) {
    gb_status first = save(decision, print_markdown, markdown_path);
    gb_status second = save(decision, print_junit, junit_path);
    return second ? second : first;
}
