/* What is wrong, what regressed and what is fastest. */
#include "report/report.h"

enum { MOST_LISTED = 20 };

typedef struct {
    const char *what;  /* in bold */
    const char *label; /* of the entry */
    const gb_entry *entry;
    const char *details;
} item;

/* The tone is "good", "bad" or "plain". The items may be NULL. The caller closes the <div>. */
static void open_finding(gb_report *report, const char *tone, const char *heading,
                         const GArray *items) {
    HTML("<div class=\"finding %s\">\n<h3>%s</h3>\n", tone, heading);
    if (!items || items->len == 0)
        return;
    HTML("<ul>\n");
    GB_EACH (each, (const item *)items->data, MIN(items->len, MOST_LISTED)) {
        HTML("<li><b class=\"bad\">%s</b> %s <span class=\"faint\">in %s</span>", each->what,
             each->label, each->entry->problem->title);
        HTML(*each->details ? "<pre>%s</pre></li>\n" : "%s</li>\n", each->details);
    }
    if (items->len > MOST_LISTED)
        HTML("<li>and %zu more</li>\n", (size_t)items->len - MOST_LISTED);
    HTML("</ul>\n");
}

/* "1 result is wrong" or "2 results are wrong"; "" for none. */
static const char *results_are(size_t count, const char *what) {
    return count ? gb_intern("%zu %s %s", count, count == 1 ? "result is" : "results are", what)
                 : "";
}

static const char *results_have(size_t count, const char *what) {
    return count ? gb_intern("%zu result%s %s", count, gb_plural(count), what) : "";
}

/* The wrong come first. */
static void write_faults(gb_report *report) {
    g_autoptr(GArray) items = GB_ARRAY_OF(item);
    size_t wrong = 0, unsupported = 0, unchecked = 0, checked = 0;
    GB_EACH_ENTRY (entry, report->study) {
        item failure = {entry->remark, entry->label, entry, entry->record->message};
        if (gb_entry_has_failed(entry))
            g_array_insert_val(items, gb_entry_is_wrong(entry) ? wrong++ : items->len, failure);
        else
            ++*(!gb_entry_is_ok(entry)         ? &unsupported
                : gb_entry_is_unchecked(entry) ? &unchecked
                                               : &checked);
    }
    const char *heading = gb_join(results_are(wrong, "wrong"), ", and ",
                                  results_have(items->len - wrong, "failed to run"));
    open_finding(report,
                 *heading  ? "bad"
                 : checked ? "good"
                           : "plain",
                 *heading  ? heading
                 : checked ? "No checked result is wrong"
                           : "Nothing was checked",
                 items);
    HTML("<p>%s <b>%s</b> %s</p>\n",
         results_have(checked, "passed the check against the reference."),
         results_are(unchecked, "imported, and unchecked."),
         results_are(unsupported, "unsupported on the device."));
    GB_EACH (run, report->study->runs, report->study->run_count)
        if (!*run->record.ended)
            HTML("<p class=\"bad\">Unfinished, so results may be missing: %s.</p>\n", run->name);
    HTML("</div>\n");
}

/* ---- What regressed: against an earlier run, and over the history ---- */

static void add_regression(GArray *items, const gb_entry *entry, const gb_pair *pair) {
    gb_ratio ratio = pair->ratio;
    if (ratio.outcome == GB_SLOWER)
        gb_append(items, &(item){gb_intern("%s", gb_change_text(ratio.ratio).text),
                                 gb_intern("(%s to %s) %s", gb_change_text(ratio.low).text,
                                           gb_change_text(ratio.high).text, entry->runless_label),
                                 entry, pair->notes});
    else if (gb_is_ok(pair->old) && !gb_entry_is_ok(entry))
        gb_append(items,
                  &(item){gb_intern("now %s", entry->remark), entry->runless_label, entry, ""});
}

static void write_change(gb_report *report, const gb_run_change *change) {
    g_autoptr(GArray) items = GB_ARRAY_OF(item);
    for (size_t i = 0; i < report->study->entry_count; i++)
        if (change->pairs[i])
            add_regression(items, &report->study->entries[i], change->pairs[i]);
    size_t counts[GB_OUTCOME_COUNT] = {0};
    GB_EACH_IN (const gb_pair, pair, change->comparison.pairs)
        counts[pair->ratio.outcome]++;
    bool is_decided = !counts[GB_INCONCLUSIVE] && !counts[GB_INCOMPARABLE] && !counts[GB_MISSING] &&
                      counts[GB_SAME] + counts[GB_FASTER];
    const char *what = items->len   ? results_have(items->len, "regressed")
                       : is_decided ? "Nothing regressed"
                                    : "No regression is proven";
    open_finding(report,
                 items->len   ? "bad"
                 : is_decided ? "good"
                              : "plain",
                 gb_intern("%s from %s to %s", what, change->baseline_name, change->run->name),
                 items);
    const char *verdicts = gb_count_outcomes(counts);
    HTML("<p>Verdicts at a threshold of %zu%%: %s.%s</p>\n</div>\n", (size_t)GB_DEFAULT_THRESHOLD,
         *verdicts ? verdicts : "none",
         counts[GB_INCONCLUSIVE]
             ? " An inconclusive result may have changed; more processes would tell."
             : "");
}

/* Only a slowdown that no later change has undone or replaced. */
static gb_status write_histories(gb_report *report) {
    g_autoptr(GArray) items = GB_ARRAY_OF(item);
    GB_EACH_ENTRY (entry, report->study) {
        g_auto(gb_history) history = {0};
        if (!entry->remark && gb_entry_history(entry, GB_LEAST_HISTORY, &history))
            return gb_failure();
        if (!history.rows)
            continue;
        const gb_change *last = NULL;
        GB_EACH_IN (const gb_change, change, history.changes)
            if (gb_measurement_at(history.rows, change->first)->run_id <= entry->run->stored.id)
                last = change;
        if (last && last->ratio > 1)
            gb_append(items, &(item){gb_history_change_text(&history, last), entry->runless_label,
                                     entry, ""});
    }
    if (items->len) {
        open_finding(report, "bad", "Slower over the history", items);
        HTML("</div>\n");
    }
    return GB_OK;
}

/* ---- What is fastest ---- */

/* The variant that wins most cases, and where, if that is always the same place. */
static void name_winner(gb_report *report, const gb_study_algorithm *algorithm) {
    g_autofree struct {
        const char *name;
        size_t wins;
    } *variants = gb_new(algorithm->entry_count, sizeof *variants);
    size_t contests = 0, best = 0;
    GB_EACH (problem, algorithm->cases, algorithm->case_count) {
        g_autoptr(GPtrArray) ranking = gb_ranking(problem);
        contests += gb_is_contest(ranking);
        if (!gb_is_contest(ranking) || !gb_is_winner(*ranking->pdata))
            continue;
        const gb_entry *winner = *ranking->pdata;
        size_t own = winner->variant_index;
        bool is_elsewhere =
            variants[own].wins++ && !g_str_equal(variants[own].name, gb_contender(winner));
        variants[own].name = is_elsewhere ? winner->variant_label : gb_contender(winner);
        best = variants[own].wins > variants[best].wins ? own : best;
    }
    if (contests)
        HTML(!variants[best].wins ? "<li>%s: the intervals show no winner</li>\n"
             : contests == 1      ? "<li>%s: <b>%s</b></li>\n"
                                  : "<li>%s: <b>%s</b>, in %zu of %zu cases</li>\n",
             algorithm->name, variants[best].name, variants[best].wins, contests);
}

/* It is taken to be as uncertain as the whole time. */
static gb_time time_to_objective(const gb_entry *entry) {
    double share = entry->record->convergence.time / entry->time.median;
    return (gb_time){share * entry->time.median, share * entry->time.low, share * entry->time.high};
}

/* An iteration that does less is not a faster solver. */
static void write_soonest(gb_report *report, const gb_study_case *problem) {
    g_autoptr(GArray) solvers = GB_ARRAY_OF(gb_entry);
    gb_study_case race = *problem;
    GB_EACH (entry, problem->entries, problem->count) {
        if (entry->remark || !(entry->record->convergence.time > 0))
            continue;
        gb_entry *solver = gb_append(solvers, entry);
        solver->time = time_to_objective(entry);
        solver->problem = &race;
    }
    race.entries = (gb_entry *)solvers->data;
    race.count = solvers->len;
    g_autoptr(GPtrArray) ranking = gb_ranking(&race);
    const gb_entry *first = ranking->len ? *ranking->pdata : NULL;
    if (first)
        HTML(".<br>First within 1%% of the best %s: %s, after <span class=\"whole\">%s</span>",
             first->record->objective,
             ranking->len == 1 || gb_is_winner(first) ? first->label : "too close to tell",
             gb_time_text(first->time.median).text);
}

static void write_case(gb_report *report, const gb_study_case *problem) {
    g_autoptr(GPtrArray) ranking = gb_ranking(problem);
    if (ranking->len == 0)
        return;
    const gb_entry *first = ranking->pdata[0], *next = ranking->len > 1 ? ranking->pdata[1] : NULL;
    HTML(gb_is_winner(first) ? "<dt>%s</dt><dd><b>%s</b>" : "<dt>%s</dt><dd>%s", problem->title,
         first->label);
    HTML(", <span class=\"whole\">%s</span>%s", gb_time_text(first->time.median).text,
         first->record->is_unconverged ? ", but not converged" : "");
    if (next)
        HTML("; next is %s, %s as long%s", next->label,
             gb_ratio_text(next->time.median / first->time.median).text,
             gb_is_winner(first) ? "" : ", but the intervals show no winner");
    write_soonest(report, problem);
    HTML(".</dd>\n");
}

static gb_status write_fastest(gb_report *report) {
    const gb_study *study = report->study;
    open_finding(report, "plain", "Fastest", NULL);
    HTML("<ul>\n");
    size_t start = report->html->len;
    GB_EACH (algorithm, study->algorithms, study->algorithm_count)
        name_winner(report, algorithm);
    HTML("%s</ul>\n", report->html->len == start ? "No case has two rivals with times." : "");
    GB_EACH_CHART (chart, report->plots)
        if ((*chart)->is_summary && gb_html_figures(report, *chart))
            return gb_failure();
    HTML("<details><summary>Case by case</summary>\n<dl>\n");
    GB_EACH (problem, study->cases, study->case_count)
        write_case(report, problem);
    HTML("</dl>\n</details>\n</div>\n");
    return GB_OK;
}

gb_status gb_html_findings(gb_report *report) {
    write_faults(report);
    if (gb_compare_runs(report->plots))
        return gb_failure();
    GB_EACH_IN (gb_run_change, change, report->plots->changes) {
        if (gb_explain(&change->comparison))
            return gb_failure();
        write_change(report, change);
    }
    if (write_histories(report) || write_fastest(report))
        return gb_failure();
    if (report->plots->changes->len == 0)
        HTML("<p class=\"faint\">There is no earlier run to compare with.</p>\n");
    return GB_OK;
}
