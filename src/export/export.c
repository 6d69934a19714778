#include "export/export.h"

#include "base/files.h"
#include "format/format.h"
#include "results/store.h"
#include "results/study.h"

/* The tables that `show` gives programs. CSV holds only one. */
static gb_status print_tables(const gb_study *study, const gb_export_request *request, FILE *out) {
    bool is_json = strcasecmp(request->format, "json") == 0;
    const int wanted[GB_DETAIL_COUNT] = {[GB_DETAIL_STAGES] = is_json,
                                         [GB_DETAIL_METRICS] = is_json,
                                         [GB_DETAIL_WORKERS] = is_json,
                                         [GB_DETAIL_DATAPOINTS] = request->has_datapoints};
    return gb_print_run(study->runs->stored, &study->selector, wanted,
                        is_json ? GB_FORMAT_JSON : GB_FORMAT_CSV, out);
}

/* ---- Cases by devices, for a pull request and for a paper: a table per algorithm ---- */

#define EXPLANATION                                                                                \
    "Median %s of a repetition, with the longer side of its 95%s interval. Bold is faster than "   \
    "all others of its case, beyond their intervals.\n"
#define MARKDOWN(...) gb_print_escaping(out, gb_escape_markdown, __VA_ARGS__)
#define LATEX(...) gb_print_escaping(out, gb_escape_latex, __VA_ARGS__)

static void markdown_cell(const gb_entry *entry, gb_quantity quantity, FILE *out) {
    if (!entry || entry->remark) {
        MARKDOWN("| %s ", entry ? entry->remark : "");
        return;
    }
    const char *bold = gb_is_winner(entry) ? "**" : "";
    gb_time value = gb_entry_value(entry, quantity);
    gb_short_text interval = gb_interval_text(value);
    fprintf(out, "| %s%s%s%s%s ", bold, gb_value_text(value.median, quantity).text, bold,
            *interval.text ? " " : "", interval.text);
}

/* A rate's cells have no unit. */
static const char *table_name(const gb_study *study, const gb_study_algorithm *algorithm) {
    return study->quantity ? gb_keep_text(study->memory, "%s, %s", algorithm->name,
                                          gb_quantity_name(study->quantity))
                           : algorithm->name;
}

static void markdown_case(const gb_study *study, const gb_study_case *problem, FILE *out) {
    GB_EACH (variant, problem->variants, problem->variant_count) {
        MARKDOWN("| %s | %s ", variant == problem->variants ? problem->heading : "",
                 variant->entries->variant_label);
        for (size_t i = 0; i < study->device_count; i++)
            markdown_cell(gb_entry_on(variant, i), study->quantity, out);
        fputs("|\n", out);
    }
}

static void print_markdown(const gb_study *study, FILE *out) {
    GB_EACH (algorithm, study->algorithms, study->algorithm_count) {
        MARKDOWN("| %s | variant ", table_name(study, algorithm));
        for (size_t i = 0; i < study->device_count; i++)
            MARKDOWN("| %s ", study->devices[i]->record->device_label);
        fputs("|\n|---|---", out);
        for (size_t i = 0; i < study->device_count; i++)
            fputs("|---:", out);
        fputs("|\n", out);
        GB_EACH (problem, algorithm->cases, algorithm->case_count)
            markdown_case(study, problem, out);
        fputc('\n', out);
    }
    fprintf(out, EXPLANATION, gb_quantity_name(study->quantity), "%");
}

/* In commands that need neither a package nor an input encoding. */
static void latex_cell(const gb_entry *entry, gb_quantity quantity, FILE *out) {
    LATEX(" & %s", entry ? entry->remark : "");
    if (!entry || entry->remark)
        return;
    gb_time value = gb_entry_value(entry, quantity);
    gb_short_text text = gb_value_text(value.median, quantity), interval = gb_interval_text(value);
    int digits = (int)strcspn(text.text, " %");
    const char *unit = text.text + digits;
    fprintf(out, "{%s%.*s", gb_is_winner(entry) ? "\\bfseries\\boldmath " : "", digits, text.text);
    if (*unit == ' ')
        fprintf(out, "\\,%s}", strcmp(unit, " µs") == 0 ? "$\\mu$s" : unit + 1);
    else
        LATEX("%s}", unit);
    if (*interval.text)
        fprintf(out, " {\\scriptsize$\\pm$%.*s\\%%}", (int)strlen(interval.text + strlen("±%")),
                interval.text + strlen("±"));
}

static void latex_case(const gb_study *study, const gb_study_case *problem, FILE *out) {
    LATEX("\\midrule\n\\multicolumn{%zu}{@{}l@{}}{\\itshape %s} \\\\\n", study->device_count + 1,
          problem->heading);
    GB_EACH (variant, problem->variants, problem->variant_count) {
        LATEX("%s", variant->entries->variant_label);
        for (size_t i = 0; i < study->device_count; i++)
            latex_cell(gb_entry_on(variant, i), study->quantity, out);
        fputs(" \\\\\n", out);
    }
}

/* A device's id stands above its name. */
static void print_latex(const gb_study *study, FILE *out) {
    fprintf(out, "%% Needs \\usepackage{booktabs}.\n%% " EXPLANATION,
            gb_quantity_name(study->quantity), "\\%");
    g_autofree char *columns = g_strnfill(study->device_count, 'r');
    GB_EACH (algorithm, study->algorithms, study->algorithm_count) {
        fputs(algorithm == study->algorithms ? "" : "\\par\\bigskip\n", out);
        LATEX("\\begin{tabular}{@{}l%s@{}}\n\\toprule\n%s", columns, table_name(study, algorithm));
        for (size_t i = 0; i < study->device_count; i++)
            LATEX(" & %s", study->devices[i]->record->device->id);
        fputs(" \\\\\n", out);
        for (size_t i = 0; i < study->device_count; i++)
            LATEX(" & {\\scriptsize %s}", gb_device_model(study->devices[i]));
        fputs(" \\\\\n", out);
        GB_EACH (problem, algorithm->cases, algorithm->case_count)
            latex_case(study, problem, out);
        fputs("\\bottomrule\n\\end{tabular}\n", out);
    }
}

/* ---- For CI services and trackers ---- */

/* An unchecked result has passed no test. */
static gb_junit_outcome outcome_of(const gb_entry *entry) {
    if (gb_entry_is_wrong(entry))
        return GB_JUNIT_FAILURE;
    if (gb_entry_has_failed(entry))
        return GB_JUNIT_ERROR;
    return gb_entry_is_ok(entry) && !gb_entry_is_unchecked(entry) ? GB_JUNIT_PASSED
                                                                  : GB_JUNIT_SKIPPED;
}

/* A test suite per algorithm, and a test per result. */
static void print_junit(const gb_study *study, FILE *out) {
    g_autofree gb_junit_test *tests = gb_new(study->entry_count, sizeof *tests);
    for (size_t i = 0; i < study->entry_count; i++) {
        const gb_entry *entry = &study->entries[i];
        const gb_measurement_record *record = entry->record;
        tests[i] = (gb_junit_test){.suite = record->problem.algorithm,
                                   .class_name = record->problem.algorithm,
                                   .name = entry->full_name,
                                   .outcome = outcome_of(entry),
                                   .details = record->message,
                                   .seconds = entry->remark ? 0 : 1e-9 * entry->time.median};
        if (tests[i].outcome != GB_JUNIT_PASSED)
            tests[i].message =
                gb_entry_is_ok(entry) ? record->promise : gb_result_name(record->result);
    }
    gb_print_junit(study->runs->name, tests, study->entry_count, out);
}

static json_t *text_json(const char *text) {
    return gb_cell_json(&(gb_cell){.kind = GB_CELL_TEXT, .text = text});
}

/* Drivers give the size of the last level, and not which level that is. */
static gb_status add_caches(gb_stored_run run, json_t *caches) {
    g_autoptr(GArray) devices = NULL;
    gb_status status = gb_load_devices(run, &devices);
    GB_EACH_IN (const gb_device_info, device, devices)
        if ((json_int_t)device->cache_bytes > 0)
            json_array_append_new(caches, json_pack("{sssisIsiso}", "type", "Unified", "level",
                                                    device->is_cpu ? 3 : 2, "size",
                                                    (json_int_t)device->cache_bytes, "num_sharing",
                                                    MAX(device->compute_units, 1), "device",
                                                    text_json(device->id)));
    return status;
}

static gb_status add_processes(const gb_entry *entry, int family, json_t *benchmarks) {
    gb_measurement_record record = {.id = entry->record->id};
    gb_status status =
        gb_load_details(entry->run->stored.store, &record, GB_WITH_PROCESSES | GB_WITH_REPETITIONS);
    size_t first = json_array_size(benchmarks);
    GB_EACH_IN (const gb_process_record, process, record.processes) {
        if (!(process->median > 0))
            continue;
        int believed = 0;
        GB_EACH_IN (const gb_repetition_record, each, record.repetitions)
            believed += each->process == process->process && each->believed;
        json_array_append_new(
            benchmarks,
            json_pack("{sssisisssssIsisisfsfssso}", "name", entry->full_name, "family_index",
                      family, "per_family_instance_index", 0, "run_name", entry->full_name,
                      "run_type", "iteration", "repetition_index",
                      (json_int_t)(json_array_size(benchmarks) - first), "threads", 1, "iterations",
                      MAX(believed, 1), "real_time", process->median, "cpu_time", process->median,
                      "time_unit", "ns", "label", text_json(entry->record->promise)));
    }
    for (size_t i = first; i < json_array_size(benchmarks); i++)
        json_object_set_new(json_array_get(benchmarks, i), "repetitions",
                            json_integer((json_int_t)(json_array_size(benchmarks) - first)));
    gb_free_details(&record);
    return status;
}

/* Google Benchmark's tools take each row as an independent sample, so a row is one process's
 * median. They would read a failure's row as a time of 0, so failures are listed apart. */
static gb_status print_gbench(const gb_study *study, FILE *out) {
    const gb_run_record *run = &study->runs->record;
    json_t *caches = json_array(), *benchmarks = json_array(), *untimed = json_array();
    json_t *context = json_pack(
        "{sosososososiso}", "date", text_json(run->started), "host_name", text_json(run->host),
        "executable", text_json(run->command), "gpubench_version", text_json(run->version),
        "gpubench_run", text_json(run->uuid), "num_cpus", MAX(run->threads, 1), "caches", caches);
    gb_status status = add_caches(study->runs->stored, caches);
    int family = 0;
    for (size_t i = 0; i < study->entry_count && !status; i++) {
        const gb_entry *entry = &study->entries[i];
        if (entry->remark)
            json_array_append_new(untimed, json_pack("{ssssso}", "name", entry->full_name, "status",
                                                     gb_result_name(entry->record->result),
                                                     "message", text_json(entry->record->message)));
        else
            status = add_processes(entry, family++, benchmarks);
    }
    gb_print_json(
        json_pack("{sososo}", "context", context, "benchmarks", benchmarks, "untimed", untimed),
        out);
    return status;
}

/* The two trackers compare bare numbers from commit to commit, so the unit is always the same. */
static void print_github(const gb_study *study, FILE *out) {
    json_t *benchmarks = json_array();
    GB_EACH (entry, study->entries, study->entry_count) {
        if (entry->remark)
            continue;
        gb_time time = entry->time;
        gb_short_text range =
            gb_format_short("-%.6g +%.6g", time.median - time.low, time.high - time.median);
        g_autofree char *extra =
            g_strdup_printf("%s; %s", entry->record->promise, entry->record->device_label);
        json_array_append_new(benchmarks, json_pack("{sssssfssso}", "name", entry->full_name,
                                                    "unit", "ns", "value", time.median, "range",
                                                    range.text, "extra", text_json(extra)));
    }
    gb_print_json(benchmarks, out);
}

static void print_bencher(const gb_study *study, FILE *out) {
    json_t *benchmarks = json_object();
    GB_EACH (entry, study->entries, study->entry_count) {
        if (!entry->remark)
            json_object_set_new(benchmarks, entry->full_name,
                                json_pack("{s{sfsfsf}}", "latency", "value", entry->time.median,
                                          "lower_value", entry->time.low, "upper_value",
                                          entry->time.high));
    }
    gb_print_json(benchmarks, out);
}

static const struct {
    const char *name;
    /* At most one of these; with neither, it is the tables of `show`. */
    void (*print)(const gb_study *study, FILE *out);
    gb_status (*load_and_print)(const gb_study *study, FILE *out);
    bool holds_only_times; /* and leaves out a result without one */
} formats[] = {
    {.name = "json"},
    {.name = "csv"},
    {"markdown", .print = print_markdown},
    {"latex", .print = print_latex},
    {"junit", .print = print_junit},
    {"gbench", .load_and_print = print_gbench, .holds_only_times = true},
    {"github", .print = print_github, .holds_only_times = true},
    {"bencher", .print = print_bencher, .holds_only_times = true},
    {.name = "artifact"},
};

gb_status gb_check_export(const gb_export_request *request, bool *is_artifact) {
    int format = 0;
    if (GB_CHOOSE("format", request->format, formats, &format))
        return gb_failure();
    *is_artifact = strcmp(formats[format].name, "artifact") == 0;
    if (request->has_datapoints && !gb_list_allows("json, csv", request->format))
        return gb_fail(GB_BAD_INPUT, "--datapoints goes with csv or json, not %s",
                       formats[format].name);
    if (request->value && !gb_list_allows("markdown, latex", request->format))
        return gb_fail(GB_BAD_INPUT, "--value goes with markdown or latex, not %s",
                       formats[format].name);
    if (request->path && !*request->path)
        return gb_fail(GB_BAD_INPUT, "--out needs a file name");
    const gb_selector *selector = &request->selector;
    if (*is_artifact && (selector->case_glob || selector->variants || selector->devices))
        return gb_fail(GB_BAD_INPUT, "an artifact holds a whole run, and takes no filter");
    return GB_OK;
}

/* A tracker would never miss a result that is left out, so the user is told. */
static gb_status check_times(const gb_study *study, const char *format_name) {
    size_t timed = 0;
    GB_EACH (entry, study->entries, study->entry_count) {
        timed += !entry->remark;
        if (gb_entry_has_failed(entry))
            fprintf(stderr, "gpubench: left out, %s: %s\n", gb_result_name(entry->record->result),
                    entry->full_name);
    }
    return timed ? GB_OK
                 : gb_fail(GB_BAD_INPUT, "%s holds only times, and no result has one", format_name);
}

/* All is made before any is written, so that a failure leaves no half of a file. */
gb_status gb_export(const char *database, const char *run, const gb_export_request *request) {
    g_auto(gb_study) study = {0};
    int format = 0;
    if (GB_CHOOSE("format", request->format, formats, &format) ||
        gb_study_open(database, &run, 1, &request->selector, &study) ||
        gb_study_use_quantity(&study, request->value) ||
        (formats[format].holds_only_times && check_times(&study, formats[format].name)))
        return gb_failure();
    g_autofree char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    gb_status status = GB_OK;
    if (formats[format].print)
        formats[format].print(&study, out);
    else if (formats[format].load_and_print)
        status = formats[format].load_and_print(&study, out);
    else
        status = print_tables(&study, request, out);
    if (fclose(out) && !status)
        status = gb_fail(GB_FAILED, "there is not enough memory for the export");
    if (!status && !request->path)
        fwrite(text, 1, size, stdout);
    return status || !request->path ? status : gb_write_file(request->path, text, size);
}
