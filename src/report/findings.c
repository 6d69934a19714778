/* What is wrong, what regressed and what is fastest. */
#include <string.h>

#include "format/numbers.h"
#include "gate/comparison.h"
#include "plot/changes.h"
#include "report/report.h"

enum { MOST_LISTED = 20 };

/* The tone is "good", "bad" or "plain". The caller closes the <div>. */
static void open_finding(const char *tone, const char *heading, FILE *out) {
    gb_markup(out, "<div class=\"finding %s\">\n<h3>%s</h3>\n", tone, heading);
}

/* What is wrong. */

typedef struct {
    size_t wrong, failed, unsupported, unchecked, checked;
} tally;

static tally count_results(const gb_study *study) {
    tally counts = {0};
    GB_EACH (entry, study->entries, study->entry_count)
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
        GB_EACH (entry, study->entries, study->entry_count) {
            if (!gb_entry_has_failed(entry) || gb_entry_is_wrong(entry) != wanted ||
                listed++ >= MOST_LISTED)
                continue;
            gb_markup(out, "<li><b class=\"bad\">%s</b> %s <span class=\"faint\">in %s</span>",
                      gb_result_name(entry->record->result), entry->label, entry->problem->title);
            gb_markup(out, *entry->record->message ? "<pre>%s</pre></li>\n" : "%s</li>\n",
                      entry->record->message);
        }
    }
    if (count > MOST_LISTED)
        gb_markup(out, "<li>and %zu more, in the tables</li>\n", count - MOST_LISTED);
    fputs("</ul>\n", out);
}

static void write_faults(const gb_report *report) {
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
    open_finding(*heading         ? "bad"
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
        if (!*study->runs[i].record.ended)
            gb_markup(out, "<p class=\"bad\">Unfinished, so results may be missing: %s.</p>\n",
                      study->runs[i].name);
    fputs("</div>\n", out);
}

/* What regressed: against an earlier run, and over the history. */

static bool has_regressed(const gb_pair *pair) {
    return pair && (pair->ratio.outcome == GB_SLOWER ||
                    (gb_is_ok(pair->rows[GB_BASELINE]) && !gb_is_ok(pair->rows[GB_CANDIDATE])));
}

static void write_regression(const gb_entry *entry, const gb_pair *pair, FILE *out) {
    bool is_slower = pair->ratio.outcome == GB_SLOWER;
    gb_markup(out, "<li><b class=\"bad\">%s%s</b> ", is_slower ? "" : "now ",
              is_slower ? gb_change_text(pair->ratio.ratio).text
                        : gb_result_name(entry->record->result));
    if (is_slower)
        gb_markup(out, "(%s to %s) ", gb_change_text(pair->ratio.low).text,
                  gb_change_text(pair->ratio.high).text);
    gb_markup(out, "%s <span class=\"faint\">in %s</span>", entry->runless_label,
              entry->problem->title);
    if (is_slower && *pair->notes)
        gb_markup(out, "<pre>%s</pre>", pair->notes);
    fputs("</li>\n", out);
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
    fputs(change->comparison.pairs->len ? "." : ": none.", out);
    if (counts[GB_INCONCLUSIVE])
        fputs(" An inconclusive result may have changed; more processes would tell.", out);
    fputs("</p>\n", out);
}

static void write_change(const gb_report *report, const gb_run_change *change) {
    const gb_study *study = report->study;
    size_t counts[GB_OUTCOME_COUNT] = {0}, regressed = 0, listed = 0;
    for (size_t i = 0; i < change->comparison.pairs->len; i++)
        counts[g_array_index(change->comparison.pairs, gb_pair, i).ratio.outcome]++;
    for (size_t i = 0; i < study->entry_count; i++)
        regressed += has_regressed(change->pairs[i]);
    bool is_decided = !counts[GB_INCONCLUSIVE] && !counts[GB_INCOMPARABLE] && !counts[GB_MISSING] &&
                      counts[GB_SAME] + counts[GB_FASTER];
    GPtrArray *memory = study->memory;
    const char *what =
        regressed ? gb_keep_text(memory, "%zu result%s regressed", regressed, gb_plural(regressed))
        : is_decided ? "Nothing regressed"
                     : "No regression is proven";
    open_finding(
        regressed    ? "bad"
        : is_decided ? "good"
                     : "plain",
        gb_keep_text(memory, "%s from %s to %s", what, change->baseline_name, change->run->name),
        report->out);
    fputs("<ul>\n", report->out);
    for (size_t i = 0; i < study->entry_count; i++)
        if (has_regressed(change->pairs[i]) && listed++ < MOST_LISTED)
            write_regression(&study->entries[i], change->pairs[i], report->out);
    if (regressed > MOST_LISTED)
        gb_markup(report->out, "<li>and %zu more</li>\n", regressed - MOST_LISTED);
    fputs("</ul>\n", report->out);
    write_verdicts(change, counts, report->out);
    fputs("</div>\n", report->out);
}

static const gb_change *last_change_by(const gb_history *history, int64_t run_id) {
    const gb_change *changes = (const gb_change *)history->changes->data;
    for (size_t i = history->changes->len; i-- > 0;)
        if (gb_measurement_at(history->rows, changes[i].first)->run_id <= run_id)
            return &changes[i];
    return NULL;
}

/* Only a slowdown that no later change has undone or replaced. */
static gb_status write_history(const gb_entry *entry, size_t *found, FILE *out) {
    gb_history history;
    gb_status status = gb_entry_history(entry, &history);
    const gb_change *last = last_change_by(&history, entry->run->stored.id);
    if (!status && last && last->ratio > 1 && ++*found <= MOST_LISTED) {
        if (*found == 1) {
            open_finding("bad", "Slower over the history", out);
            fputs("<ul>\n", out);
        }
        g_autoptr(GPtrArray) memory = gb_new_memory();
        gb_markup(out, "<li><b class=\"bad\">%s</b> %s <span class=\"faint\">in %s</span></li>\n",
                  gb_history_change_text(&history, last, memory), entry->runless_label,
                  entry->problem->title);
    }
    gb_history_free(&history);
    return status;
}

static gb_status write_histories(const gb_study *study, FILE *out) {
    size_t found = 0;
    GB_EACH (entry, study->entries, study->entry_count)
        if (!entry->remark && entry->record->figures.runs_of_variant >= GB_LEAST_HISTORY &&
            gb_is_newest(entry) && write_history(entry, &found, out))
            return gb_failure();
    if (found > MOST_LISTED)
        gb_markup(out, "<li>and %zu more</li>\n", found - MOST_LISTED);
    if (found)
        fputs("</ul>\n</div>\n", out);
    return GB_OK;
}

static gb_status write_regressions(const gb_report *report) {
    g_autoptr(GArray) changes = NULL;
    if (gb_compare_runs(report->study, &changes))
        return gb_failure();
    GB_EACH_IN (gb_run_change, change, changes) {
        if (gb_explain(&change->comparison))
            return gb_failure();
        write_change(report, change);
    }
    if (changes->len == 0) {
        open_finding("plain", "No earlier run to compare with", report->out);
        fputs("</div>\n", report->out);
    }
    return write_histories(report->study, report->out);
}

/* What is fastest. */

static size_t count_wins(const gb_study_algorithm *algorithm, const gb_entry *winner) {
    size_t wins = 0;
    for (size_t i = 0; i < algorithm->case_count && winner; i++) {
        const gb_entry *fastest = gb_winner(&algorithm->cases[i]);
        wins += fastest && strcmp(fastest->label, winner->label) == 0;
    }
    return wins;
}

static void name_winner(const gb_study_algorithm *algorithm, FILE *out) {
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    const gb_entry *winner = NULL;
    size_t most = 0, timed = 0, results = 0;
    for (size_t i = 0; i < algorithm->case_count; i++) {
        const gb_entry *fastest = gb_winner(&algorithm->cases[i]);
        size_t known = seen->len;
        timed += gb_fastest_entry(&algorithm->cases[i]) != NULL;
        if (fastest && gb_text_index(seen, fastest->label) == known &&
            count_wins(algorithm, fastest) > most) {
            winner = fastest;
            most = count_wins(algorithm, fastest);
        }
    }
    GB_EACH (entry, algorithm->entries, algorithm->entry_count)
        results += !entry->remark;
    if (!winner)
        gb_markup(out, "<li>%s: %s</li>\n", algorithm->name,
                  results > timed ? "the intervals show no winner"
                  : timed         ? "no case has two times to compare"
                                  : "nothing was timed");
    else if (timed == 1)
        gb_markup(out, "<li>%s: <b>%s</b>, with %s</li>\n", algorithm->name, winner->label,
                  gb_time_text(winner->time.median).text);
    else
        gb_markup(out, "<li>%s: <b>%s</b>, in %zu of %zu cases</li>\n", algorithm->name,
                  winner->label, most, timed);
}

static void write_runner_up(const gb_study_case *problem, const gb_entry *fastest, FILE *out) {
    const gb_entry *next = NULL;
    GB_EACH (entry, problem->entries, problem->count)
        if (entry != fastest && !entry->remark && (!next || entry->time.median < next->time.median))
            next = entry;
    if (next)
        gb_markup(out, "; next is %s, %s as long%s", next->label,
                  gb_ratio_text(next->time.median / fastest->time.median).text,
                  gb_winner(problem) ? "" : ", but the intervals show no winner");
}

/* It is taken to be as uncertain as the whole time. */
static gb_time time_to_objective(const gb_entry *entry) {
    double share = entry->record->convergence.time / entry->time.median;
    return (gb_time){share * entry->time.median, share * entry->time.low, share * entry->time.high};
}

/* An iteration that does less is not a faster solver. */
static void write_soonest(const gb_study_case *problem, FILE *out) {
    const gb_entry *soonest = NULL;
    double least = 0;
    GB_EACH (entry, problem->entries, problem->count) {
        double time = entry->record->convergence.time;
        if (!entry->remark && time > 0 && (!soonest || time < least)) {
            soonest = entry;
            least = time;
        }
    }
    if (!soonest)
        return;
    bool is_clear = true;
    GB_EACH (rival, problem->entries, problem->count)
        if (rival != soonest && !rival->remark && rival->record->convergence.time > 0)
            is_clear &= gb_is_clearly_less(time_to_objective(soonest), time_to_objective(rival));
    gb_markup(out,
              ".<br>First within 1%% of the best %s: %s, after <span class=\"whole\">%s</span>",
              soonest->record->objective, is_clear ? soonest->label : "too close to tell",
              gb_time_text(least).text);
}

static gb_status write_fastest(const gb_report *report) {
    const gb_study *study = report->study;
    FILE *out = report->out;
    open_finding("plain", "Fastest", out);
    fputs("<ul>\n", out);
    for (size_t i = 0; i < study->algorithm_count; i++)
        name_winner(&study->algorithms[i], out);
    fputs("</ul>\n", out);
    if (gb_html_summary_plots(report))
        return gb_failure();
    fputs("<details><summary>Case by case</summary>\n<dl>\n", out);
    GB_EACH (problem, study->cases, study->case_count) {
        const gb_entry *fastest = gb_fastest_entry(problem);
        gb_markup(out, "<dt>%s</dt><dd>", problem->title);
        if (!fastest) {
            fputs("Nothing was timed.</dd>\n", out);
            continue;
        }
        gb_markup(out, gb_winner(problem) ? "<b>%s</b>" : "%s", fastest->label);
        gb_markup(out, ", <span class=\"whole\">%s</span>",
                  gb_time_text(fastest->time.median).text);
        if (fastest->record->is_unconverged)
            fputs(", but not converged", out);
        write_runner_up(problem, fastest, out);
        write_soonest(problem, out);
        fputs(".</dd>\n", out);
    }
    fputs("</dl>\n</details>\n</div>\n", out);
    return GB_OK;
}

gb_status gb_html_findings(const gb_report *report) {
    write_faults(report);
    if (write_regressions(report))
        return gb_failure();
    return write_fastest(report);
}
