/* The tables of results, and of the environment. */
#include "format/numbers.h"
#include "report/html/sections.h"
#include "report/runs.h"

static void write_time(const gb_study_case *problem, const gb_entry *entry, FILE *out) {
    if (entry->remark)
        gb_html_remark_cell(entry, out);
    else
        gb_markup(out, "<td class=\"%s\">%s <small>%s</small></td>",
                  entry == gb_fastest_entry(problem) ? "fastest" : "",
                  gb_time_text(entry->time.median).text, gb_interval_text(entry->time).text);
}

static gb_status write_stored(const gb_study_run *run,
                              gb_status (*read)(const gb_selection *, gb_table *),
                              const char *class_name, FILE *out) {
    gb_table table;
    gb_status status = read(&run->selection, &table);
    if (!status)
        gb_html_table(&table, class_name, out);
    gb_table_free(&table);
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
        gb_html_table(&report->results[run - study->runs], "results", out);
        fputs("</details>\n", out);
    }
    return GB_OK;
}

gb_status gb_html_environment(const gb_report *report) {
    const gb_study *study = report->study;
    for (const gb_study_run *run = study->runs; run < study->runs + study->run_count; run++) {
        if (study->run_count > 1)
            gb_markup(report->out, "<h3>%s</h3>\n", run->name);
        if (write_stored(run, gb_devices_table, "devices", report->out) ||
            write_stored(run, gb_environment_table, "pairs", report->out))
            return gb_failure();
    }
    return GB_OK;
}
