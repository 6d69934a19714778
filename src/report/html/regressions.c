/* What regressed: against an earlier run, and over the history. */
#include "compare/explain.h"
#include "format/numbers.h"
#include "report/changes.h"
#include "report/html/sections.h"

enum { MOST_LISTED = 20 };

static bool has_regressed(const gb_pair *pair) {
    return pair && (pair->ratio.outcome == GB_SLOWER ||
                    (gb_is_ok(pair->rows[GB_BASELINE]) && !gb_is_ok(pair->rows[GB_CANDIDATE])));
}

static void write_regression(const gb_study_case *problem, const gb_entry *entry,
                             const gb_pair *pair, FILE *out) {
    gb_list memory = gb_new_memory();
    bool is_slower = pair->ratio.outcome == GB_SLOWER;
    gb_markup(out, "<li><b class=\"bad\">%s%s</b> ", is_slower ? "" : "now ",
              is_slower ? gb_change_text(pair->ratio.ratio).text : entry->status);
    if (is_slower)
        gb_markup(out, "(%s to %s) ", gb_change_text(pair->ratio.low).text,
                  gb_change_text(pair->ratio.high).text);
    gb_markup(out, "%s <span class=\"faint\">in %s</span>", gb_runless_entry_label(entry, &memory),
              problem->title);
    if (is_slower && *pair->notes)
        gb_markup(out, "<pre>%s</pre>", pair->notes);
    fputs("</li>\n", out);
    gb_free_texts(&memory);
}

static void write_verdicts(const gb_run_change *change, const size_t *counts, FILE *out) {
    gb_markup(out, "<p>Verdicts at a threshold of %zu%%", (size_t)GB_DEFAULT_THRESHOLD);
    const char *separator = ": ";
    for (gb_outcome outcome = 0; outcome < GB_OUTCOME_COUNT; outcome++) {
        if (!counts[outcome])
            continue;
        gb_markup(out, "%s%zu %s", separator, counts[outcome], gb_outcome_name(outcome));
        separator = ", ";
    }
    fputs(change->comparison.pairs.count ? "." : ": none.", out);
    if (counts[GB_INCONCLUSIVE])
        fputs(" An inconclusive result may have changed; more processes would tell.", out);
    fputs("</p>\n", out);
}

static void write_change(const gb_report *report, const gb_run_change *change) {
    const gb_study *study = report->study;
    size_t counts[GB_OUTCOME_COUNT] = {0}, regressed = 0, listed = 0;
    for (size_t i = 0; i < change->comparison.pairs.count; i++)
        counts[((gb_pair *)change->comparison.pairs.items)[i].ratio.outcome]++;
    for (size_t i = 0; i < study->entry_count; i++)
        regressed += has_regressed(change->pairs[i]);
    bool is_decided = !counts[GB_INCONCLUSIVE] && !counts[GB_INCOMPARABLE] && !counts[GB_MISSING] &&
                      counts[GB_SAME] + counts[GB_FASTER];
    gb_list memory = gb_new_memory();
    const char *what =
        regressed ? gb_keep_text(&memory, "%zu result%s regressed", regressed, gb_plural(regressed))
        : is_decided ? "Nothing regressed"
                     : "No regression is proven";
    gb_html_open_finding(
        regressed    ? "bad"
        : is_decided ? "good"
                     : "plain",
        gb_keep_text(&memory, "%s from %s to %s", what, change->baseline_name, change->run->name),
        report->out);
    gb_free_texts(&memory);
    fputs("<ul>\n", report->out);
    for (const gb_study_case *problem = study->cases; problem < study->cases + study->case_count;
         problem++) {
        for (const gb_entry *entry = problem->entries; entry < problem->entries + problem->count;
             entry++) {
            const gb_pair *pair = change->pairs[entry - study->entries];
            if (has_regressed(pair) && listed++ < MOST_LISTED)
                write_regression(problem, entry, pair, report->out);
        }
    }
    if (regressed > MOST_LISTED)
        gb_markup(report->out, "<li>and %zu more</li>\n", regressed - MOST_LISTED);
    fputs("</ul>\n", report->out);
    write_verdicts(change, counts, report->out);
    fputs("</div>\n", report->out);
}

static const gb_change *last_change_by(const gb_history *history, int64_t run_id) {
    const gb_change *changes = history->changes.items;
    for (size_t i = history->changes.count; i-- > 0;)
        if (gb_fetched_integer(json_array_get(history->rows, changes[i].first), "run_id") <= run_id)
            return &changes[i];
    return NULL;
}

/* Only a slowdown that no later change has undone or replaced. */
static gb_status write_history(const gb_study_case *problem, const gb_entry *entry, size_t *found,
                               FILE *out) {
    gb_history history;
    gb_status status = gb_entry_history(entry, &history);
    const gb_change *last = last_change_by(&history, entry->run->selection.run_id);
    if (!status && last && last->ratio > 1 && ++*found <= MOST_LISTED) {
        if (*found == 1) {
            gb_html_open_finding("bad", "Slower over the history", out);
            fputs("<ul>\n", out);
        }
        gb_list memory = gb_new_memory();
        gb_markup(out, "<li><b class=\"bad\">%s</b> %s <span class=\"faint\">in %s</span></li>\n",
                  gb_history_change_text(&history, last, &memory),
                  gb_runless_entry_label(entry, &memory), problem->title);
        gb_free_texts(&memory);
    }
    gb_history_free(&history);
    return status;
}

static gb_status write_histories(const gb_study *study, FILE *out) {
    size_t found = 0;
    for (const gb_study_case *problem = study->cases; problem < study->cases + study->case_count;
         problem++)
        for (const gb_entry *entry = problem->entries; entry < problem->entries + problem->count;
             entry++)
            if (!entry->remark && entry->runs_of_variant >= GB_LEAST_HISTORY &&
                gb_is_newest(problem, entry) && write_history(problem, entry, &found, out))
                return gb_failure();
    if (found > MOST_LISTED)
        gb_markup(out, "<li>and %zu more</li>\n", found - MOST_LISTED);
    if (found)
        fputs("</ul>\n</div>\n", out);
    return GB_OK;
}

gb_status gb_html_regressions(const gb_report *report) {
    gb_list changes;
    gb_status status = gb_compare_runs(report->study, &changes);
    gb_run_change *change = changes.items;
    for (size_t i = 0; i < changes.count && !status; i++, change++) {
        status = gb_explain(&change->comparison);
        write_change(report, change);
    }
    if (changes.count == 0) {
        gb_html_open_finding("plain", "No earlier run to compare with", report->out);
        fputs("</div>\n", report->out);
    }
    gb_free_run_changes(&changes);
    return status ? status : write_histories(report->study, report->out);
}
