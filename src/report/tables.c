/* Tables in HTML, and the sections that hold nothing else. */
#include <stdlib.h>
#include <string.h>

#include "format/numbers.h"
#include "report/sections.h"
#include "results/tables.h"

void gb_html_open_table(const char *class_name, FILE *out) {
    gb_markup(out, "<div class=\"scroll\" tabindex=\"0\"><table class=\"%s\">\n", class_name);
}

void gb_html_close_table(FILE *out) {
    fputs("</table></div>\n", out);
}

void gb_html_device(const gb_entry *entry, bool has_model, FILE *out) {
    gb_markup(out, "<span class=\"device\" style=\"--colour: %s\">%s</span>",
              gb_device_style(entry->record->device->id).colour, entry->record->device->id);
    if (has_model && *gb_device_model(entry))
        gb_markup(out, " <small>%s</small>", gb_device_model(entry));
}

void gb_html_remark_cell(const gb_entry *entry, FILE *out) {
    gb_markup(out, "<td class=\"%s\">%s</td>", gb_entry_has_failed(entry) ? "bad" : "faint",
              entry->remark);
}

static void write_group_row(const char *text, size_t span, FILE *out) {
    gb_markup(out, "<tr class=\"group\"><th colspan=\"%zu\"><span>%s</span></th></tr>\n", span,
              text);
}

static void write_case_row(const char *name, size_t span, FILE *out) {
    char *title = gb_case_title(name);
    write_group_row(title, span, out);
    free(title);
}

void gb_html_matrix(const gb_report *report, const gb_study_algorithm *algorithm,
                    gb_html_cell *write) {
    const gb_study *study = report->study;
    FILE *out = report->out;
    gb_html_open_table("matrix", out);
    gb_markup(out, "<tr><th>%s</th>", algorithm->name);
    for (size_t i = 0; i < study->device_count; i++) {
        fputs("<th>", out);
        gb_html_device(study->devices[i], true, out);
        fputs("</th>", out);
    }
    fputs("</tr>\n", out);
    for (const gb_study_case *problem = algorithm->cases;
         problem < algorithm->cases + algorithm->case_count; problem++) {
        write_group_row(problem->heading, study->device_count + 1, out);
        for (size_t first = 0, end; first < problem->count; first = end) {
            end = gb_variant_end(problem, first);
            gb_markup(out, "<tr><th>%s</th>", problem->entries[first].variant_label);
            for (size_t i = 0; i < study->device_count; i++) {
                const gb_entry *entry = gb_entry_on(problem, first, end, i);
                if (entry)
                    write(entry, out);
                else
                    fputs("<td></td>", out);
            }
            fputs("</tr>\n", out);
        }
    }
    gb_html_close_table(out);
}

static bool is_shown(const gb_table *table, size_t column, bool *holds_numbers) {
    bool has_value = false;
    for (size_t row = 0; row < table->row_count; row++) {
        const gb_cell *cell = gb_table_cell(table, row, column);
        has_value |= cell->kind != GB_CELL_NULL;
        *holds_numbers |= gb_cell_is_number(cell);
    }
    return table->columns[column].heading && (has_value || !table->columns[column].hides_if_empty);
}

static char *cell_text(const gb_cell *cell) {
    return cell->kind == GB_CELL_DURATION ? g_strdup_printf("%s", gb_time_text(cell->real).text)
                                          : gb_cell_readable(cell);
}

typedef struct {
    bool is_shown, holds_numbers;
} column_shape;

static void write_cells(const gb_table *table, const column_shape *shapes, size_t row,
                        gb_column_place place, size_t span, FILE *out) {
    for (size_t column = 0; column < table->column_count; column++) {
        if (!shapes[column].is_shown || table->columns[column].place != place)
            continue;
        char *text = cell_text(gb_table_cell(table, row, column));
        char *above = row ? cell_text(gb_table_cell(table, row - 1, column)) : NULL;
        if (place == GB_IN_ROW)
            gb_markup(out,
                      shapes[column].holds_numbers ? "<td class=\"number\">%s</td>" : "<td>%s</td>",
                      text);
        else if (place == GB_ABOVE_ROWS && (!above || strcmp(text, above) != 0))
            write_case_row(text, span, out);
        else if (place == GB_BELOW_ROW && *text)
            gb_markup(out, "<tr class=\"note\"><td colspan=\"%zu\"><span>%s</span></td></tr>\n",
                      span, text);
        free(above);
        free(text);
    }
}

static void write_table(const gb_table *table, const char *class_name, FILE *out) {
    column_shape *shapes = gb_new(table->column_count, sizeof *shapes);
    size_t span = 0;
    gb_html_open_table(class_name, out);
    fputs("<tr class=\"head\">", out);
    for (size_t column = 0; column < table->column_count; column++) {
        column_shape *shape = &shapes[column];
        shape->is_shown = is_shown(table, column, &shape->holds_numbers);
        if (!shape->is_shown || table->columns[column].place != GB_IN_ROW)
            continue;
        gb_markup(out, shape->holds_numbers ? "<th class=\"number\">%s</th>" : "<th>%s</th>",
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
    gb_html_close_table(out);
    free(shapes);
}

static void write_time(const gb_entry *entry, FILE *out) {
    if (entry->remark)
        gb_html_remark_cell(entry, out);
    else
        gb_markup(out, "<td class=\"%s\">%s <small>%s</small></td>",
                  entry == gb_fastest_entry(entry->problem) ? "fastest" : "",
                  gb_time_text(entry->time.median).text, gb_interval_text(entry->time).text);
}

static gb_status write_results(const gb_study *study, const gb_study_run *run, FILE *out) {
    const gb_list *all = &study->measurements[run - study->runs];
    gb_list selected = {.item_size = all->item_size};
    for (size_t i = 0; i < all->count; i++)
        if (gb_selects(&study->selector, gb_measurement_at(all, i)))
            gb_list_add(&selected, gb_measurement_at(all, i));
    gb_table table;
    gb_status status = gb_results_table(run->stored.store, &selected, &table);
    if (!status)
        write_table(&table, "results", out);
    gb_table_free(&table);
    gb_list_free(&selected);
    return status;
}

gb_status gb_html_tables(const gb_report *report) {
    const gb_study *study = report->study;
    FILE *out = report->out;
    fputs("<p>The median time of a repetition, with the longer side of its 95% interval. The "
          "fastest of each case is bold.</p>\n",
          out);
    for (size_t i = 0; i < study->algorithm_count; i++)
        gb_html_matrix(report, &study->algorithms[i], write_time);
    for (const gb_study_run *run = study->runs; run < study->runs + study->run_count; run++) {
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

static gb_status write_environment(gb_stored_run run, FILE *out) {
    gb_table devices = {0}, environment = {0};
    bool failed = gb_devices_table(run, &devices) || gb_environment_table(run, &environment);
    if (!failed) {
        gb_table_transpose(&environment);
        write_table(&devices, "devices", out);
        write_table(&environment, "pairs", out);
    }
    gb_table_free(&environment);
    gb_table_free(&devices);
    return failed ? gb_failure() : GB_OK;
}

gb_status gb_html_environment(const gb_report *report) {
    const gb_study *study = report->study;
    for (const gb_study_run *run = study->runs; run < study->runs + study->run_count; run++) {
        if (study->run_count > 1)
            gb_markup(report->out, "<h3>%s</h3>\n", run->name);
        if (write_environment(run->stored, report->out))
            return gb_failure();
    }
    return GB_OK;
}
