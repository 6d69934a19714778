/* Tables in HTML, and the sections that hold nothing else. */
#include <stdlib.h>
#include <string.h>

#include "format/numbers.h"
#include "report/report.h"
#include "results/tables.h"

/* Around a table, which scrolls sideways where it is too wide. */
static void open_table(const char *class_name, FILE *out) {
    gb_markup(out, "<div class=\"scroll\" tabindex=\"0\"><table class=\"%s\">\n", class_name);
}

static void close_table(FILE *out) {
    fputs("</table></div>\n", out);
}

void gb_html_device(const char *element, const gb_entry *entry, bool has_model, FILE *out) {
    gb_markup(out, "<%s><span class=\"device\" style=\"--colour: %s\">%s</span>", element,
              gb_entry_style(entry).colour, entry->record->device->id);
    if (has_model && *gb_device_model(entry))
        gb_markup(out, " <small>%s</small>", gb_device_model(entry));
    gb_markup(out, "</%s>", element);
}

static void write_remark(const gb_entry *entry, FILE *out) {
    gb_markup(out, "<td class=\"%s\">%s</td>", gb_entry_has_failed(entry) ? "bad" : "faint",
              entry->remark);
}

static void write_group_row(const char *text, size_t span, FILE *out) {
    gb_markup(out, "<tr class=\"group\"><th colspan=\"%zu\"><span>%s</span></th></tr>\n", span,
              text);
}

/* A row per case and variant, and a column per device. The writer gets no NULL entry. */
static void write_matrix(const gb_report *report, const gb_study_algorithm *algorithm,
                         void (*write)(const gb_entry *entry, FILE *out)) {
    const gb_study *study = report->study;
    FILE *out = report->out;
    open_table("matrix", out);
    gb_markup(out, "<tr><th>%s</th>", algorithm->name);
    for (size_t i = 0; i < study->device_count; i++)
        gb_html_device("th", study->devices[i], true, out);
    fputs("</tr>\n", out);
    GB_EACH (problem, algorithm->cases, algorithm->case_count) {
        write_group_row(problem->heading, study->device_count + 1, out);
        GB_EACH (variant, problem->variants, problem->variant_count) {
            gb_markup(out, "<tr><th>%s</th>", variant->entries->variant_label);
            for (size_t i = 0; i < study->device_count; i++) {
                const gb_entry *entry = gb_entry_on(variant, i);
                if (entry)
                    write(entry, out);
                else
                    fputs("<td></td>", out);
            }
            fputs("</tr>\n", out);
        }
    }
    close_table(out);
}

static char *cell_text(const gb_cell *cell) {
    return cell->kind == GB_CELL_DURATION ? g_strdup(gb_time_text(cell->real).text)
                                          : gb_cell_readable(cell);
}

static void write_cells(const gb_table *table, const gb_column_shape *shapes, size_t row,
                        gb_column_place place, size_t span, FILE *out) {
    for (size_t column = 0; column < table->column_count; column++) {
        if (!shapes[column].is_shown || table->columns[column].place != place)
            continue;
        g_autofree char *text = cell_text(gb_table_cell(table, row, column));
        g_autofree char *above = row ? cell_text(gb_table_cell(table, row - 1, column)) : NULL;
        g_autofree char *title = place == GB_ABOVE_ROWS ? gb_case_title(text) : NULL;
        if (place == GB_IN_ROW)
            gb_markup(out,
                      shapes[column].has_numbers ? "<td class=\"number\">%s</td>" : "<td>%s</td>",
                      text);
        else if (place == GB_ABOVE_ROWS && (!above || strcmp(text, above) != 0))
            write_group_row(title, span, out);
        else if (place == GB_BELOW_ROW && *text)
            gb_markup(out, "<tr class=\"note\"><td colspan=\"%zu\"><span>%s</span></td></tr>\n",
                      span, text);
    }
}

static void write_table(const gb_table *table, const char *class_name, FILE *out) {
    g_autofree gb_column_shape *shapes = gb_table_shapes(table);
    size_t span = 0;
    open_table(class_name, out);
    fputs("<tr class=\"head\">", out);
    for (size_t column = 0; column < table->column_count; column++) {
        const gb_column_shape *shape = &shapes[column];
        if (!shape->is_shown || table->columns[column].place != GB_IN_ROW)
            continue;
        gb_markup(out, shape->has_numbers ? "<th class=\"number\">%s</th>" : "<th>%s</th>",
                  table->columns[column].heading);
        span++;
    }
    fputs("</tr>\n", out);
    for (size_t row = 0; row < table->row_count; row++) {
        write_cells(table, shapes, row, GB_ABOVE_ROWS, span, out);
        fputs("<tr>", out);
        write_cells(table, shapes, row, GB_IN_ROW, span, out);
        fputs("</tr>\n", out);
        write_cells(table, shapes, row, GB_BELOW_ROW, span, out);
    }
    close_table(out);
}

static void write_time(const gb_entry *entry, FILE *out) {
    if (entry->remark)
        write_remark(entry, out);
    else
        gb_markup(out, "<td class=\"%s\">%s <small>%s</small></td>",
                  gb_is_winner(entry) ? "fastest" : "", gb_time_text(entry->time.median).text,
                  gb_interval_text(entry->time).text);
}

static gb_status write_results(const gb_study *study, const gb_study_run *run, FILE *out) {
    g_autoptr(GArray) selected = g_array_copy(run->measurements);
    gb_keep_selected(&study->selector, selected);
    g_auto(gb_table) table = {0};
    gb_status status = gb_results_table(run->stored.store, selected, &table);
    if (!status)
        write_table(&table, "results", out);
    return status;
}

gb_status gb_html_tables(const gb_report *report) {
    const gb_study *study = report->study;
    FILE *out = report->out;
    fputs("<p>The median time of a repetition, with the longer side of its 95% interval. A "
          "result is bold if its interval lies below all others of its case.</p>\n",
          out);
    for (size_t i = 0; i < study->algorithm_count; i++)
        write_matrix(report, &study->algorithms[i], write_time);
    GB_EACH (run, study->runs, study->run_count) {
        gb_markup(out,
                  "<details open><summary>Every result of %s</summary>\n<p class=\"faint\">"
                  "<i>per iter</i> is the time of an iteration, <i>to 1%%</i> the time to come "
                  "within 1%% of the problem's best value, and <i>memory</i> the device's.</p>\n",
                  run->name);
        if (write_results(study, run, out))
            return gb_failure();
        fputs("</details>\n", out);
    }
    return GB_OK;
}

gb_status gb_html_environment(const gb_study *study, const gb_study_run *run, FILE *out) {
    (void)study;
    g_auto(gb_table) devices = {0}, environment = {0};
    if (gb_devices_table(run->stored, &devices) || gb_environment_table(run->stored, &environment))
        return gb_failure();
    gb_table_transpose(&environment);
    write_table(&devices, "devices", out);
    write_table(&environment, "pairs", out);
    return GB_OK;
}

/* Which devices agree bit for bit: each pair of devices, and then each result's digest. */

static bool has_promise(const gb_entry *entry, const char *promise) {
    return strcmp(entry->record->promise, promise) == 0;
}

static bool must_agree(const gb_entry *a, const gb_entry *b) {
    if (!(*a->record->digest || gb_entry_is_wrong(a)) ||
        !(*b->record->digest || gb_entry_is_wrong(b)))
        return false;
    return (has_promise(a, "exact") && has_promise(b, "exact")) ||
           (has_promise(a, "reproducible") && strcmp(a->record->variant, b->record->variant) == 0);
}

static bool agree(const gb_entry *a, const gb_entry *b) {
    return gb_entry_is_ok(a) && gb_entry_is_ok(b) &&
           strcmp(a->record->digest, b->record->digest) == 0;
}

typedef struct {
    size_t compared, agreeing; /* cases */
} agreement;

static agreement agreement_of(const gb_study *study, size_t one, size_t other) {
    agreement cases = {0};
    GB_EACH (problem, study->cases, study->case_count) {
        bool is_compared = false, all_agree = true;
        GB_EACH (a, problem->entries, problem->count) {
            GB_EACH (b, problem->entries, problem->count) {
                if (a->device_index != one || b->device_index != other || !must_agree(a, b))
                    continue;
                is_compared = true;
                all_agree &= agree(a, b);
            }
        }
        cases.compared += is_compared;
        cases.agreeing += is_compared && all_agree;
    }
    return cases;
}

static void write_pairs(const gb_study *study, FILE *out) {
    fputs("<p>For each two devices, the cases in which all results that promise the same bits "
          "(<code>exact</code> and <code>reproducible</code>) have them.</p>\n",
          out);
    open_table("grid", out);
    fputs("<tr><th></th>", out);
    for (size_t i = 0; i + 1 < study->device_count; i++)
        gb_html_device("th", study->devices[i], false, out);
    fputs("</tr>\n", out);
    for (size_t row = 1; row < study->device_count; row++) {
        fputs("<tr>", out);
        gb_html_device("th", study->devices[row], false, out);
        for (size_t column = 0; column < row; column++) {
            agreement cases = agreement_of(study, row, column);
            bool all = cases.agreeing == cases.compared;
            if (cases.compared)
                gb_markup(out, "<td class=\"%s\">%s %zu/%zu</td>", all ? "same" : "differs",
                          all ? "✓" : "✗", cases.agreeing, cases.compared);
            else
                fputs("<td class=\"faint\">none</td>", out);
        }
        fputs("</tr>\n", out);
    }
    close_table(out);
}

static void write_digest(const gb_entry *entry, FILE *out) {
    const gb_study_case *problem = entry->problem;
    if (!gb_entry_is_ok(entry)) {
        write_remark(entry, out);
        return;
    }
    if (!*entry->record->digest) {
        gb_markup(out, "<td class=\"faint\">%s</td>", entry->record->promise);
        return;
    }
    bool has_equal = false, has_broken = false;
    GB_EACH (other, problem->entries, problem->count) {
        has_equal |= other != entry && agree(entry, other);
        has_broken |= gb_entry_is_ok(other) && must_agree(entry, other) && !agree(entry, other);
    }
    gb_short_text digest = gb_format_short("%.8s", entry->record->digest);
    gb_markup(out, "<td class=\"%s\" title=\"%s: %s\"><code>%s</code> %s</td>",
              has_broken  ? "differs"
              : has_equal ? "same"
                          : "",
              entry->record->promise, entry->record->digest, digest.text,
              has_broken  ? "✗"
              : has_equal ? "✓"
                          : "≈");
}

gb_status gb_html_agreement(const gb_report *report) {
    const gb_study *study = report->study;
    bool has_digests = false;
    for (size_t i = 0; i < study->entry_count; i++)
        has_digests |= *study->entries[i].record->digest != 0;
    if (!has_digests) {
        fputs("<p>No result has outputs to compare.</p>\n", report->out);
        return GB_OK;
    }
    if (study->device_count > 1)
        write_pairs(study, report->out);
    else
        fputs("<p>There is only one device.</p>\n", report->out);
    fputs("<details><summary>The digest of each result's outputs</summary>\n"
          "<p class=\"faint\">✓ another result of the case has the same bits; ≈ none has, and "
          "it kept its promise; ✗ it differs from one that should be the same.</p>\n",
          report->out);
    for (size_t i = 0; i < study->algorithm_count; i++)
        write_matrix(report, &study->algorithms[i], write_digest);
    fputs("</details>\n", report->out);
    return GB_OK;
}
