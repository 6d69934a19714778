/* A gate's decision for a terminal, a program, a pull request or a CI server. */
#include <math.h>

#include "base/files.h"
#include "format/format.h"
#include "gate/gate.h"

#define EACH_REMARK(remark, decided)                                                               \
    GB_EACH (remark, (char **)(decided)->remarks->pdata, (decided)->remarks->len)

static const char *verdict_of(const gb_pair *pair) {
    bool is_undecided = pair->standing == GB_UNDECIDED;
    const char *rider = pair->is_expected           ? "as expected"
                        : pair->passes_unexpectedly ? "unexpected pass"
                        : pair->ratio.outcome == GB_INCONCLUSIVE && pair->is_timed
                            ? gb_intern("%s %g%%", is_undecided ? "may be over" : "under",
                                        100 * pair->rules.pass_below)
                        : is_undecided ? "not timed"
                                       : "";
    return gb_join(gb_outcome_name(pair->ratio.outcome), ", ", rider);
}

static const char *interval_of(gb_ratio ratio) {
    return gb_join(gb_percent_text(ratio.low).text, " to ", gb_percent_text(ratio.high).text);
}

/* Only what was checked is ok. */
static gb_cell status_cell(const gb_pair *pair, const gb_measurement_record *row) {
    return gb_text_cell(!row                              ? NULL
                        : pair->is_unrun && gb_is_ok(row) ? "built"
                                                          : gb_result_name(row->result));
}

static gb_cell percent_cell(double share) {
    return gb_real_cell(round(1e8 * share) / 1e6, 0);
}

static void add_pair(gb_table *table, const gb_pair *pair) {
    const gb_measurement_record *row = pair->row;
    gb_ratio ratio = pair->ratio;
    gb_times old = pair->times[GB_BASELINE], new = pair->times[GB_CANDIDATE];
    const char *threshold = pair->is_timed ? gb_intern("%g%%", 100 * pair->rules.threshold) : "";
    const char *processes = pair->is_timed ? gb_intern("%zu, %zu", old.count, new.count) : "";
    const char *quantity = pair->is_unrun ? "machine_code" : pair->is_compiling ? "compile" : "run";
    GB_ADD_ROW(
        table, {"case", "case", gb_text_cell(row->problem.name), .place = GB_ABOVE_ROWS},
        GB_SHOWN("variant", gb_text_cell(gb_pair_label(pair))),
        {"device", "device", .cell = gb_text_cell(row->device->id)},
        GB_SHOWN("verdict", gb_text_cell(verdict_of(pair))),
        GB_SHOWN("baseline", gb_real_duration_cell(gb_geometric_mean(old)), .spare = 2),
        GB_SHOWN("candidate", gb_real_duration_cell(gb_geometric_mean(new)), .spare = 1),
        GB_SHOWN("change", gb_text_cell(gb_percent_text(ratio.ratio).text)),
        GB_SHOWN("interval", gb_text_cell(interval_of(ratio))),
        GB_SHOWN("threshold", gb_text_cell(threshold), .spare = 3),
        GB_SHOWN("processes", gb_text_cell(processes), .spare = 4),
        {"notes", "notes", gb_text_cell(pair->notes), .place = GB_BELOW_ROW},
        {"algorithm", .cell = gb_text_cell(row->problem.algorithm)},
        {"variant", .cell = gb_text_cell(row->variant)},
        {"settings", .cell = gb_json_cell(row->settings)},
        {"promise", .cell = gb_text_cell(row->promise)},
        {"quantity", .cell = gb_text_cell(quantity)},
        {"verdict", .cell = gb_text_cell(gb_outcome_name(ratio.outcome))},
        {"ratio", .cell = gb_real_cell(ratio.ratio, 0)},
        {"ratio_low", .cell = gb_real_cell(ratio.low, 0)},
        {"ratio_high", .cell = gb_real_cell(ratio.high, 0)},
        {"detectable_ratio", .cell = gb_real_cell(ratio.detectable, 0)},
        {"threshold_percent", .cell = percent_cell(pair->rules.threshold)},
        {"baseline_variant", .cell = gb_text_cell(pair->old ? pair->old->variant : NULL)},
        {"baseline_status", .cell = status_cell(pair, pair->old)},
        {"candidate_status", .cell = status_cell(pair, pair->new)},
        {"baseline_ns", .cell = gb_real_cell(gb_geometric_mean(old), 0)},
        {"candidate_ns", .cell = gb_real_cell(gb_geometric_mean(new), 0)},
        {"baseline_processes", .cell = gb_integer_cell((int64_t)old.count)},
        {"candidate_processes", .cell = gb_integer_cell((int64_t) new.count)},
        {"fails", .cell = gb_boolean_cell(pair->standing != GB_PASSED)},
        {"expected", .cell = gb_boolean_cell(pair->is_expected)},
        {"unexpected_pass", .cell = gb_boolean_cell(pair->passes_unexpectedly)},
        {"command", .cell = gb_text_cell(pair->command)},
        {"pass_below_percent", .cell = percent_cell(pair->rules.pass_below)},
        {"baseline_kernels", .cell = gb_json_cell(pair->old ? pair->old->machine_code : NULL)},
        {"candidate_kernels", .cell = gb_json_cell(pair->new ? pair->new->machine_code : NULL)});
}

static gb_table table_of(const gb_comparison *decided) {
    gb_table table = {.name = "results"};
    /* For the headings, which a gate without cases gets too. */
    gb_device_info none = {.id = ""};
    gb_measurement_record blank = {.variant_label = "", .device = &none};
    add_pair(&table, &(gb_pair){.row = &blank});
    gb_table_truncate(&table, 0);
    GB_EACH_PAIR (pair, decided)
        add_pair(&table, pair);
    return table;
}

static gb_junit_outcome junit_outcome(gb_standing standing, bool is_expected) {
    if (standing != GB_PASSED)
        return standing == GB_REFUSED ? GB_JUNIT_FAILURE : GB_JUNIT_ERROR;
    return is_expected ? GB_JUNIT_SKIPPED : GB_JUNIT_PASSED;
}

/* A test for each pair, and one more for the gate as a whole, which can fail without any. */
static void print_junit(const gb_comparison *decided, FILE *out) {
    const char *suite = "gpubench gate", *remarks = "";
    g_autoptr(GArray) tests = GB_ARRAY_OF(gb_junit_test);
    GB_EACH_PAIR (pair, decided) {
        const gb_measurement_record *row = pair->row;
        const char *change = isnan(pair->ratio.low)
                                 ? ""
                                 : gb_join(gb_percent_text(pair->ratio.ratio).text, ", within ",
                                           interval_of(pair->ratio));
        gb_append(tests, &(gb_junit_test){
                             suite, row->problem.algorithm,
                             gb_intern("%s %s %s", row->problem.name, gb_pair_label(pair),
                                       row->device->id),
                             junit_outcome(pair->standing, pair->is_expected), verdict_of(pair),
                             .details = gb_join(gb_join(change, "\n", pair->notes), "\n",
                                                pair->command ? pair->command : "")});
    }
    EACH_REMARK (remark, decided)
        remarks = gb_join(remarks, "\n", *remark);
    gb_append(tests,
              &(gb_junit_test){suite, "gpubench", "gate", junit_outcome(decided->standing, false),
                               decided->summary, .details = remarks});
    gb_print_junit(NULL, (gb_junit_test *)tests->data, tests->len, out);
}

/* The indent makes each code in Markdown, where no character in it has a meaning. A pair's compile
 * time, or another setting, has the same command. */
static void print_commands(const gb_comparison *decided, FILE *out) {
    g_autoptr(GPtrArray) commands = g_ptr_array_new();
    GB_EACH_PAIR (pair, decided)
        if (pair->command && pair->standing != GB_UNDECIDED)
            gb_text_index(commands, pair->command);
    for (size_t i = 0; i < commands->len; i++)
        gb_print_escaping(out, gb_escape_terminal,
                          i ? "    %s\n" : "\nTo run a failure again:\n\n    %s\n",
                          (char *)commands->pdata[i]);
    if (decided->command)
        gb_print_escaping(out, gb_escape_terminal, "\nTo decide:\n\n    %s\n", decided->command);
}

/* The summary counts these, and a suite may have many more of them than of timed cases. */
static bool is_mere_check(const gb_pair *pair) {
    return pair->ratio.outcome == GB_CHECKED && pair->standing == GB_PASSED &&
           !pair->passes_unexpectedly;
}

static void print_table(const gb_comparison *decided, FILE *out) {
    g_auto(gb_table) table = {0};
    GB_EACH_PAIR (pair, decided)
        if (!is_mere_check(pair))
            add_pair(&table, pair);
    if (table.row_count)
        gb_table_print(&table, GB_FORMAT_TABLE, out);
    print_commands(decided, out);
    fputc('\n', out);
    EACH_REMARK (remark, decided)
        gb_print_prose(*remark, out);
    gb_print_prose(decided->summary, out);
}

static bool is_news(const gb_pair *pair) {
    return !is_mere_check(pair) &&
           (pair->ratio.outcome != GB_SAME || (*pair->notes && !pair->is_unrun) ||
            pair->passes_unexpectedly || pair->standing != GB_PASSED);
}

static void print_markdown(const gb_comparison *decided, FILE *out) {
    fprintf(out, "### gpubench gate %s\n\n", decided->summary);
    g_auto(gb_table) quiet = {0}, news = {0};
    GB_EACH_PAIR (pair, decided)
        add_pair(is_news(pair) ? &news : &quiet, pair);
    if (news.row_count) {
        gb_table_print(&news, GB_FORMAT_MARKDOWN, out);
        fputc('\n', out);
    }
    EACH_REMARK (remark, decided)
        gb_print_escaping(out, gb_escape_markdown, "- %s\n", *remark);
    print_commands(decided, out);
    if (quiet.row_count) {
        fprintf(out, "\n<details><summary>%zu same</summary>\n\n", quiet.row_count);
        gb_table_print(&quiet, GB_FORMAT_MARKDOWN, out);
        fputs("\n</details>\n", out);
    }
}

static json_t *json_of(gb_cell cell) {
    return gb_cell_json(&cell);
}

static void print_json(const gb_comparison *decided, FILE *out) {
    json_t *remarks = json_array(), *document = json_object();
    EACH_REMARK (remark, decided)
        json_array_append_new(remarks, json_of(gb_text_cell(*remark)));
    for (int side = 0; side < GB_SIDES; side++)
        json_object_set_new(document, gb_side_names[side],
                            decided->rules.compiles_only ? json_null()
                                                         : json_integer(decided->runs[side].id));
    g_auto(gb_table) table = table_of(decided);
    json_object_update_new(
        document,
        json_pack("{ss si ss so so so so}", "verdict", gb_standing_names[decided->standing],
                  "exit_status", decided->exit_status, "summary", decided->summary,
                  "detectable_ratio", json_of(gb_real_cell(decided->detectable, 0)), "command",
                  json_of(gb_text_cell(decided->command)), "remarks", remarks, "results",
                  gb_table_json(&table)));
    gb_print_json(document, out);
}

static void print_csv(const gb_comparison *decided, FILE *out) {
    g_auto(gb_table) table = table_of(decided);
    gb_table_print(&table, GB_FORMAT_CSV, out);
}

gb_status gb_find_decision_printer(const char *format, gb_decision_printer **printer) {
    static const struct {
        const char *name;
        gb_decision_printer *print;
    } formats[] = {{"table", print_table},
                   {"json", print_json},
                   {"csv", print_csv},
                   {"markdown", print_markdown},
                   {"junit", print_junit}};
    int index = 0;
    gb_status status = format ? GB_CHOOSE("format", format, formats, &index) : GB_OK;
    *printer = formats[index].print;
    return status;
}

static gb_status save(const gb_comparison *decided, gb_decision_printer *print, const char *path) {
    g_autofree char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    print(decided, out);
    fclose(out);
    return gb_write_file(path, text, size);
}

gb_status gb_save_decision(const gb_comparison *decided, const char *markdown_path,
                           const char *junit_path) {
    gb_status first = markdown_path ? save(decided, print_markdown, markdown_path) : GB_OK;
    gb_status second = junit_path ? save(decided, print_junit, junit_path) : GB_OK;
    return second ? second : first;
}
