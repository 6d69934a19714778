/* Tables in HTML, and the sections that hold nothing else. */
#include <string.h>

#include "report/report.h"
#include "results/store.h"

/* A table scrolls sideways where it is too wide. */
#define OPEN_TABLE "<div class=\"scroll\" tabindex=\"0\"><table class=\"%s\">\n"
#define CLOSE_TABLE "</table></div>\n"

void gb_html_device(gb_report *report, const char *element, const gb_entry *entry, bool has_model) {
    HTML("<%s><span class=\"device\" style=\"--colour: %s\">%s</span>", element,
         gb_entry_style(entry).colour, entry->record->device->id);
    if (has_model && *gb_device_model(entry))
        HTML(" <small>%s</small>", gb_device_model(entry));
    HTML("</%s>", element);
}

static void write_remark(gb_report *report, const gb_entry *entry) {
    HTML("<td class=\"%s\">%s</td>", gb_entry_has_failed(entry) ? "bad" : "faint", entry->remark);
}

static void write_group_row(gb_report *report, const char *text, size_t span) {
    HTML("<tr class=\"group\"><th colspan=\"%zu\"><span>%s</span></th></tr>\n", span, text);
}

/* A row per case and variant, and a column per device. The writer gets no NULL entry. */
static void write_matrix(gb_report *report, const gb_study_algorithm *algorithm,
                         void (*write)(gb_report *report, const gb_entry *entry)) {
    const gb_study *study = report->study;
    HTML(OPEN_TABLE, "matrix");
    HTML("<tr><th>%s</th>", algorithm->name);
    for (size_t i = 0; i < study->device_count; i++)
        gb_html_device(report, "th", study->devices[i], true);
    HTML("</tr>\n");
    GB_EACH (problem, algorithm->cases, algorithm->case_count) {
        write_group_row(report, problem->heading, study->device_count + 1);
        GB_EACH (variant, problem->variants, problem->variant_count) {
            HTML("<tr><th>%s</th>", variant->entries->variant_label);
            for (size_t i = 0; i < study->device_count; i++) {
                const gb_entry *entry = gb_entry_on(variant, i);
                if (entry)
                    write(report, entry);
                else
                    HTML("<td></td>");
            }
            HTML("</tr>\n");
        }
    }
    HTML(CLOSE_TABLE);
}

static const char *cell_text(const gb_table *table, size_t row, size_t column) {
    const gb_cell *cell = gb_table_cell(table, row, column);
    return cell->kind == GB_CELL_DURATION ? gb_intern("%s", gb_time_text(cell->real).text)
                                          : gb_intern_owned(gb_cell_readable(cell));
}

static void write_cells(gb_report *report, const gb_table *table, const gb_column_shape *shapes,
                        size_t row, gb_column_place place, size_t span) {
    for (size_t column = 0; column < table->column_count; column++) {
        if (!shapes[column].is_shown || table->columns[column].place != place)
            continue;
        const char *text = cell_text(table, row, column);
        if (place == GB_IN_ROW)
            HTML(shapes[column].has_numbers ? "<td class=\"number\">%s</td>" : "<td>%s</td>", text);
        else if (place == GB_ABOVE_ROWS && (row == 0 || text != cell_text(table, row - 1, column)))
            write_group_row(report, gb_intern_owned(gb_case_title(text)), span);
        else if (place == GB_BELOW_ROW && *text)
            HTML("<tr class=\"note\"><td colspan=\"%zu\"><span>%s</span></td></tr>\n", span, text);
    }
}

static void write_table(gb_report *report, const gb_table *table, const char *class_name) {
    g_autofree gb_column_shape *shapes = gb_table_shapes(table);
    size_t span = 0;
    HTML(OPEN_TABLE, class_name);
    HTML("<tr class=\"head\">");
    for (size_t column = 0; column < table->column_count; column++) {
        const gb_column_shape *shape = &shapes[column];
        if (!shape->is_shown || table->columns[column].place != GB_IN_ROW)
            continue;
        HTML(shape->has_numbers ? "<th class=\"number\">%s</th>" : "<th>%s</th>",
             table->columns[column].heading);
        span++;
    }
    HTML("</tr>\n");
    for (size_t row = 0; row < table->row_count; row++) {
        write_cells(report, table, shapes, row, GB_ABOVE_ROWS, span);
        HTML("<tr>");
        write_cells(report, table, shapes, row, GB_IN_ROW, span);
        HTML("</tr>\n");
        write_cells(report, table, shapes, row, GB_BELOW_ROW, span);
    }
    HTML(CLOSE_TABLE);
}

static void write_time(gb_report *report, const gb_entry *entry) {
    if (entry->remark)
        write_remark(report, entry);
    else
        HTML("<td class=\"%s\">%s <small>%s</small></td>", gb_is_winner(entry) ? "fastest" : "",
             gb_time_text(entry->time.median).text, gb_interval_text(entry->time).text);
}

gb_status gb_html_tables(gb_report *report) {
    const gb_study *study = report->study;
    HTML("<p>The median time of a repetition, with the longer side of its 95%% interval. A "
         "result is bold if its interval lies below those of its rivals in the case; one GPU "
         "through two APIs is no rival of itself.</p>\n");
    for (size_t i = 0; i < study->algorithm_count; i++)
        write_matrix(report, &study->algorithms[i], write_time);
    GB_EACH (run, study->runs, study->run_count) {
        HTML("<details open><summary>Every result of %s</summary>\n<p class=\"faint\">"
             "<i>per iter</i> is the time of an iteration, <i>to 1%%</i> the time to come "
             "within 1%% of the problem's best value, and <i>memory</i> the device's.</p>\n",
             run->name);
        g_autoptr(GArray) selected = g_array_copy(run->measurements);
        gb_keep_selected(&study->selector, selected);
        g_auto(gb_table) table = {0};
        if (gb_results_table(run->stored.store, selected, &table))
            return gb_failure();
        write_table(report, &table, "results");
        HTML("</details>\n");
    }
    return GB_OK;
}

gb_status gb_html_environment(gb_report *report) {
    const gb_study_run *run = report->run;
    g_auto(gb_table) devices = {0}, environment = {0};
    if (gb_devices_table(run->stored, &devices) || gb_environment_table(run->stored, &environment))
        return gb_failure();
    gb_table_transpose(&environment);
    write_table(report, &devices, "devices");
    write_table(report, &environment, "pairs");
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

/* Counts the cases. */
static void write_pair(gb_report *report, size_t one, size_t other) {
    size_t compared = 0, agreeing = 0;
    GB_EACH (problem, report->study->cases, report->study->case_count) {
        bool is_compared = false, all_agree = true;
        GB_EACH (a, problem->entries, problem->count) {
            GB_EACH (b, problem->entries, problem->count) {
                if (a->device_index != one || b->device_index != other || !must_agree(a, b))
                    continue;
                is_compared = true;
                all_agree &= agree(a, b);
            }
        }
        compared += is_compared;
        agreeing += is_compared && all_agree;
    }
    HTML(compared == 0          ? "<td class=\"faint\">none</td>"
         : agreeing == compared ? "<td class=\"same\">✓ %zu/%zu</td>"
                                : "<td class=\"differs\">✗ %zu/%zu</td>",
         agreeing, compared);
}

static void write_pairs(gb_report *report) {
    const gb_study *study = report->study;
    HTML("<p>For each two devices, the cases in which all results that promise the same bits "
         "(<code>exact</code> and <code>reproducible</code>) have them.</p>\n");
    HTML(OPEN_TABLE, "grid");
    HTML("<tr><th></th>");
    for (size_t i = 0; i + 1 < study->device_count; i++)
        gb_html_device(report, "th", study->devices[i], false);
    HTML("</tr>\n");
    for (size_t row = 1; row < study->device_count; row++) {
        HTML("<tr>");
        gb_html_device(report, "th", study->devices[row], false);
        for (size_t column = 0; column < row; column++)
            write_pair(report, row, column);
        HTML("</tr>\n");
    }
    HTML(CLOSE_TABLE);
}

static void write_digest(gb_report *report, const gb_entry *entry) {
    const gb_study_case *problem = entry->problem;
    if (!gb_entry_is_ok(entry)) {
        write_remark(report, entry);
        return;
    }
    if (!*entry->record->digest) {
        HTML("<td class=\"faint\">%s</td>", entry->record->promise);
        return;
    }
    bool has_equal = false, has_broken = false;
    GB_EACH (other, problem->entries, problem->count) {
        has_equal |= other != entry && agree(entry, other);
        has_broken |= gb_entry_is_ok(other) && must_agree(entry, other) && !agree(entry, other);
    }
    HTML("<td class=\"%s\" title=\"%s: %s\"><code>%s</code> %s</td>",
         has_broken  ? "differs"
         : has_equal ? "same"
                     : "",
         entry->record->promise, entry->record->digest, gb_intern("%.8s", entry->record->digest),
         has_broken  ? "✗"
         : has_equal ? "✓"
                     : "≈");
}

gb_status gb_html_agreement(gb_report *report) {
    const gb_study *study = report->study;
    bool has_digests = false;
    for (size_t i = 0; i < study->entry_count; i++)
        has_digests |= *study->entries[i].record->digest != 0;
    if (!has_digests) {
        HTML("<p>No result has outputs to compare.</p>\n");
        return GB_OK;
    }
    if (study->device_count > 1)
        write_pairs(report);
    else
        HTML("<p>There is only one device.</p>\n");
    HTML("<details><summary>The digest of each result's outputs</summary>\n"
         "<p class=\"faint\">✓ another result of the case has the same bits; ≈ none has, and "
         "it kept its promise; ✗ it differs from one that should be the same.</p>\n");
    for (size_t i = 0; i < study->algorithm_count; i++)
        write_matrix(report, &study->algorithms[i], write_digest);
    HTML("</details>\n");
    return GB_OK;
}
