/* What is wrong. */
#include "report/html/sections.h"

enum { MOST_LISTED = 20 };

typedef struct {
    size_t wrong, failed, unsupported, unchecked, checked;
} tally;

static tally count_results(const gb_study *study) {
    tally counts = {0};
    for (const gb_entry *entry = study->entries; entry < study->entries + study->entry_count;
         entry++)
        ++*(gb_entry_is_wrong(entry)       ? &counts.wrong
            : gb_entry_has_failed(entry)   ? &counts.failed
            : !gb_entry_is_ok(entry)       ? &counts.unsupported
            : gb_entry_is_unchecked(entry) ? &counts.unchecked
                                           : &counts.checked);
    return counts;
}

/* The wrong come first. */
static void list_failures(const gb_study *study, size_t count, FILE *out) {
    size_t listed = 0;
    fputs("<ul>\n", out);
    for (int wanted = 1; wanted >= 0; wanted--) {
        for (const gb_study_case *problem = study->cases;
             problem < study->cases + study->case_count; problem++) {
            for (const gb_entry *entry = problem->entries;
                 entry < problem->entries + problem->count; entry++) {
                if (!gb_entry_has_failed(entry) || gb_entry_is_wrong(entry) != wanted ||
                    listed++ >= MOST_LISTED)
                    continue;
                gb_markup(out, "<li><b class=\"bad\">%s</b> %s <span class=\"faint\">in %s</span>",
                          entry->status, entry->label, problem->title);
                gb_markup(out, *entry->message ? "<pre>%s</pre></li>\n" : "%s</li>\n",
                          entry->message);
            }
        }
    }
    if (count > MOST_LISTED)
        gb_markup(out, "<li>and %zu more, in the tables</li>\n", count - MOST_LISTED);
    fputs("</ul>\n", out);
}

static gb_status note_unfinished(const gb_study_run *run, FILE *out) {
    gb_rows *rows = gb_store_query(run->selection.store, GB_QUERY_RUN, run->selection.run_id);
    if (gb_rows_next(rows) && gb_row_is_null(rows, "ended"))
        gb_markup(out, "<p class=\"bad\">Unfinished, so results may be missing: %s.</p>\n",
                  run->name);
    return gb_rows_close(rows);
}

gb_status gb_html_faults(const gb_report *report) {
    const gb_study *study = report->study;
    FILE *out = report->out;
    tally counts = count_results(study);
    char heading[128] = "";
    if (counts.wrong)
        gb_append_text(heading, sizeof heading, "%zu result%s wrong", counts.wrong,
                       counts.wrong == 1 ? " is" : "s are");
    if (counts.failed)
        gb_append_text(heading, sizeof heading, "%s%zu%s failed to run",
                       counts.wrong ? ", and " : "", counts.failed,
                       counts.wrong         ? ""
                       : counts.failed == 1 ? " result"
                                            : " results");
    gb_html_open_finding(*heading         ? "bad"
                         : counts.checked ? "good"
                                          : "plain",
                         *heading         ? heading
                         : counts.checked ? "No checked result is wrong"
                                          : "Nothing was checked",
                         out);
    if (*heading)
        list_failures(study, counts.wrong + counts.failed, out);
    fputs("<p>", out);
    if (counts.checked)
        gb_markup(out, "%zu result%s passed the check against the reference. ", counts.checked,
                  gb_plural(counts.checked));
    if (counts.unchecked)
        gb_markup(out, "<b>%zu imported result%s unchecked.</b> ", counts.unchecked,
                  counts.unchecked == 1 ? " is" : "s are");
    if (counts.unsupported)
        gb_markup(out, "%zu %s unsupported on the device. ", counts.unsupported,
                  counts.unsupported == 1 ? "is" : "are");
    fputs("</p>\n", out);
    for (size_t i = 0; i < study->run_count; i++)
        if (note_unfinished(&study->runs[i], out))
            return gb_failure();
    fputs("</div>\n", out);
    return GB_OK;
}
