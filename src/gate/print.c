#include "gate/print.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "format/escape.h"
#include "gate/findings.h"

static const char *remark_at(const gb_decision *decision, size_t index) {
    return ((char **)decision->remarks.items)[index];
}

static void print_findings(const gb_finding *findings, size_t count, gb_table_format format,
                           FILE *out) {
    gb_table table = gb_findings_table(findings, count);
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
    for (size_t i = 0; i < decision->remarks.count; i++) {
        gb_print_escaped(remark_at(decision, i), gb_escape_terminal, out);
        fputc('\n', out);
    }
    fprintf(out, "%s\n", decision->summary);
}

static bool is_news(const gb_finding *finding) {
    return finding->pair->ratio.outcome != GB_SAME || *finding->pair->notes ||
           finding->passes_unexpectedly || finding->standing != GB_PASSED;
}

void gb_print_decision_markdown(const gb_decision *decision, FILE *out) {
    fprintf(out, "### gpubench gate %s\n\n", decision->summary);
    gb_list parts[] = {{.item_size = sizeof(gb_finding)}, {.item_size = sizeof(gb_finding)}};
    gb_list *quiet = &parts[false], *news = &parts[true];
    for (size_t i = 0; i < decision->count; i++)
        gb_list_add(&parts[is_news(&decision->findings[i])], &decision->findings[i]);
    if (news->count) {
        print_findings(news->items, news->count, GB_FORMAT_MARKDOWN, out);
        fputc('\n', out);
    }
    for (size_t i = 0; i < decision->remarks.count; i++) {
        fputs("- ", out);
        gb_print_escaped(remark_at(decision, i), gb_escape_markdown, out);
        fputc('\n', out);
    }
    print_commands(decision, out);
    if (quiet->count) {
        fprintf(out, "\n<details><summary>%zu same</summary>\n\n", quiet->count);
        print_findings(quiet->items, quiet->count, GB_FORMAT_MARKDOWN, out);
        fputs("\n</details>\n", out);
    }
    gb_list_free(quiet);
    gb_list_free(news);
}

static void print_json(const gb_decision *decision, FILE *out) {
    json_t *remarks = json_array();
    for (size_t i = 0; i < decision->remarks.count; i++) {
        gb_cell remark = gb_text_cell(remark_at(decision, i));
        json_array_append_new(remarks, gb_cell_json(&remark));
    }
    const gb_stored_run *runs = decision->comparison->runs;
    gb_cell detectable = gb_real_cell(decision->detectable, 0),
            command = gb_text_cell(decision->command);
    gb_table table = gb_findings_table(decision->findings, decision->count);
    gb_print_json(
        json_pack("{sI sI ss si ss so so so so}", "baseline", (json_int_t)runs[GB_BASELINE].id,
                  "candidate", (json_int_t)runs[GB_CANDIDATE].id, "verdict",
                  gb_standing_name(decision->standing), "exit_status",
                  gb_standing_exit_status(decision->standing), "summary", decision->summary,
                  "detectable_ratio", gb_cell_json(&detectable), "command", gb_cell_json(&command),
                  "remarks", remarks, "results", gb_table_json(&table)),
        out);
    gb_table_free(&table);
}

static void print_csv(const gb_decision *decision, FILE *out) {
    print_findings(decision->findings, decision->count, GB_FORMAT_CSV, out);
}

gb_status gb_find_decision_printer(const char *format, gb_decision_printer **printer) {
    static const char *const names[] = {"table", "json", "csv", "markdown", "junit"};
    static gb_decision_printer *const printers[] = {
        print_table, print_json, print_csv, gb_print_decision_markdown, gb_print_decision_junit};
    const size_t count = sizeof names / sizeof *names;
    for (size_t i = 0; i < count; i++) {
        *printer = printers[i];
        if (!format || strcmp(format, names[i]) == 0)
            return GB_OK;
    }
    return gb_fail_unknown("format", format, names, count);
}

gb_status gb_save_decision(const gb_decision *decision, gb_decision_printer *print,
                           const char *path) {
    if (!path)
        return GB_OK;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    print(decision, out);
    fclose(out);
    gb_status status = gb_write_file(path, text, size);
    free(text);
    return status;
}
