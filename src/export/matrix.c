#include "export/matrix.h"

#include <string.h>

#include "format/escape.h"
#include "format/numbers.h"

#define EXPLANATION "Median time of a repetition, with the longer side of its 95"

static void markdown_cell(const gb_entry *entry, bool is_fastest, FILE *out) {
    fputs("| ", out);
    if (entry && entry->remark) {
        gb_print_escaped(entry->remark, gb_escape_markdown, out);
    } else if (entry) {
        const char *bold = is_fastest ? "**" : "";
        gb_short_text interval = gb_interval_text(entry->time);
        fprintf(out, "%s%s%s%s%s", bold, gb_time_text(entry->time.median).text, bold,
                *interval.text ? " " : "", interval.text);
    }
    fputc(' ', out);
}

static void markdown_text(const char *text, FILE *out) {
    fputs("| ", out);
    gb_print_escaped(text, gb_escape_markdown, out);
    fputc(' ', out);
}

static void markdown_case(const gb_study *study, const gb_study_case *problem, FILE *out) {
    const gb_entry *fastest = gb_fastest_entry(problem);
    for (size_t first = 0, end; first < problem->count; first = end) {
        end = gb_variant_end(problem, first);
        markdown_text(first ? "" : problem->heading, out);
        markdown_text(problem->entries[first].variant_label, out);
        for (size_t i = 0; i < study->device_count; i++) {
            const gb_entry *entry = gb_entry_on(problem, first, end, i);
            markdown_cell(entry, entry == fastest, out);
        }
        fputs("|\n", out);
    }
}

void gb_print_markdown_matrix(const gb_study *study, FILE *out) {
    for (const gb_study_algorithm *algorithm = study->algorithms;
         algorithm < study->algorithms + study->algorithm_count; algorithm++) {
        markdown_text(algorithm->name, out);
        markdown_text("variant", out);
        for (size_t i = 0; i < study->device_count; i++)
            markdown_text(study->devices[i]->record->device_label, out);
        fputs("|\n|---|---", out);
        for (size_t i = 0; i < study->device_count; i++)
            fputs("|---:", out);
        fputs("|\n", out);
        for (size_t i = 0; i < algorithm->case_count; i++)
            markdown_case(study, &algorithm->cases[i], out);
        fputc('\n', out);
    }
    fputs(EXPLANATION "% interval. The fastest of each case is bold.\n", out);
}

/* In commands that need neither a package nor an input encoding. */
static void latex_time(const gb_entry *entry, bool is_fastest, FILE *out) {
    gb_short_text time = gb_time_text(entry->time.median);
    gb_short_text interval = gb_interval_text(entry->time);
    int digits = (int)strcspn(time.text, " ");
    const char *unit = time.text + digits + 1;
    fprintf(out, "{%s%.*s\\,%s}", is_fastest ? "\\bfseries\\boldmath " : "", digits, time.text,
            strcmp(unit, "µs") == 0 ? "$\\mu$s" : unit);
    if (*interval.text)
        fprintf(out, " {\\scriptsize$\\pm$%.*s\\%%}", (int)strlen(interval.text + strlen("±%")),
                interval.text + strlen("±"));
}

static void latex_case(const gb_study *study, const gb_study_case *problem, FILE *out) {
    const gb_entry *fastest = gb_fastest_entry(problem);
    fprintf(out, "\\midrule\n\\multicolumn{%zu}{@{}l@{}}{\\itshape ", study->device_count + 1);
    gb_print_escaped(problem->heading, gb_escape_latex, out);
    fputs("} \\\\\n", out);
    for (size_t first = 0, end; first < problem->count; first = end) {
        end = gb_variant_end(problem, first);
        gb_print_escaped(problem->entries[first].variant_label, gb_escape_latex, out);
        for (size_t i = 0; i < study->device_count; i++) {
            const gb_entry *entry = gb_entry_on(problem, first, end, i);
            fputs(" & ", out);
            if (entry && entry->remark)
                gb_print_escaped(entry->remark, gb_escape_latex, out);
            else if (entry)
                latex_time(entry, entry == fastest, out);
        }
        fputs(" \\\\\n", out);
    }
}

/* A device's id stands above its name. */
static void latex_head(const gb_study *study, const char *algorithm, FILE *out) {
    fputs("\\begin{tabular}{@{}l", out);
    for (size_t i = 0; i < study->device_count; i++)
        fputc('r', out);
    fputs("@{}}\n\\toprule\n", out);
    gb_print_escaped(algorithm, gb_escape_latex, out);
    for (size_t i = 0; i < study->device_count; i++) {
        fputs(" & ", out);
        gb_print_escaped(study->devices[i]->record->device->id, gb_escape_latex, out);
    }
    fputs(" \\\\\n", out);
    for (size_t i = 0; i < study->device_count; i++) {
        fputs(" & {\\scriptsize ", out);
        gb_print_escaped(gb_device_model(study->devices[i]), gb_escape_latex, out);
        fputc('}', out);
    }
    fputs(" \\\\\n", out);
}

void gb_print_latex_matrix(const gb_study *study, FILE *out) {
    fputs("% Needs \\usepackage{booktabs}.\n% " EXPLANATION
          "\\% interval. The fastest of each case is bold.\n",
          out);
    for (const gb_study_algorithm *algorithm = study->algorithms;
         algorithm < study->algorithms + study->algorithm_count; algorithm++) {
        fputs(algorithm == study->algorithms ? "" : "\\par\\bigskip\n", out);
        latex_head(study, algorithm->name, out);
        for (size_t i = 0; i < algorithm->case_count; i++)
            latex_case(study, &algorithm->cases[i], out);
        fputs("\\bottomrule\n\\end{tabular}\n", out);
    }
}
