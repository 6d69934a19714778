/* What is fastest. */
#include <string.h>

#include "format/numbers.h"
#include "report/html/sections.h"
#include "report/results.h"

enum { MOST_CASES_UNFOLDED = 5 };

static size_t count_wins(const gb_study_algorithm *algorithm, const gb_entry *winner) {
    size_t wins = 0;
    for (size_t i = 0; i < algorithm->case_count && winner; i++) {
        const gb_entry *fastest = gb_fastest_entry(&algorithm->cases[i]);
        wins += fastest && strcmp(fastest->label, winner->label) == 0;
    }
    return wins;
}

static void name_winner(const gb_study_algorithm *algorithm, FILE *out) {
    gb_list seen = gb_new_memory();
    const gb_entry *winner = NULL;
    size_t most = 0, timed = 0;
    for (size_t i = 0; i < algorithm->case_count; i++) {
        const gb_entry *fastest = gb_fastest_entry(&algorithm->cases[i]);
        size_t known = seen.count;
        timed += fastest != NULL;
        if (fastest && gb_text_index(&seen, fastest->label) == known &&
            count_wins(algorithm, fastest) > most) {
            winner = fastest;
            most = count_wins(algorithm, fastest);
        }
    }
    gb_list_free(&seen);
    if (!winner)
        gb_markup(out, "<li>%s: nothing was timed</li>\n", algorithm->name);
    else if (timed == 1)
        gb_markup(out, "<li>%s: <b>%s</b>, with %s</li>\n", algorithm->name, winner->label,
                  gb_time_text(winner->time.median).text);
    else
        gb_markup(out, "<li>%s: <b>%s</b>, in %zu of %zu cases</li>\n", algorithm->name,
                  winner->label, most, timed);
}

static void write_runner_up(const gb_study_case *problem, const gb_entry *fastest, FILE *out) {
    const gb_entry *next = NULL;
    for (const gb_entry *entry = problem->entries; entry < problem->entries + problem->count;
         entry++)
        if (entry != fastest && !entry->remark && (!next || entry->time.median < next->time.median))
            next = entry;
    if (next)
        gb_markup(out, "; next is %s, %s%s", next->label,
                  gb_ratio_text(next->time.median / fastest->time.median).text,
                  next->time.low <= fastest->time.high ? " as long (the intervals overlap)"
                                                       : " as long");
}

/* An iteration that does less is not a faster solver. */
static void write_soonest(const gb_report *report, const gb_study_case *problem) {
    const gb_entry *soonest = NULL;
    double least = 0;
    for (const gb_entry *entry = problem->entries; entry < problem->entries + problem->count;
         entry++) {
        if (entry->remark || !*entry->objective)
            continue;
        double time =
            gb_objective_time(&report->results[entry->run - report->study->runs], entry->id);
        if (time > 0 && (!soonest || time < least)) {
            soonest = entry;
            least = time;
        }
    }
    if (soonest)
        gb_markup(report->out,
                  ".<br>First within 1%% of the best %s: %s, after <span class=\"whole\">%s</span>",
                  soonest->objective, soonest->label, gb_time_text(least).text);
}

gb_status gb_html_fastest(const gb_report *report) {
    const gb_study *study = report->study;
    FILE *out = report->out;
    gb_html_open_finding("plain", "Fastest", out);
    fputs("<ul>\n", out);
    for (size_t i = 0; i < study->algorithm_count; i++)
        name_winner(&study->algorithms[i], out);
    gb_markup(out, "</ul>\n<details%s><summary>Case by case</summary>\n<dl>\n",
              study->case_count <= MOST_CASES_UNFOLDED ? " open" : "");
    for (const gb_study_case *problem = study->cases; problem < study->cases + study->case_count;
         problem++) {
        const gb_entry *fastest = gb_fastest_entry(problem);
        gb_markup(out, "<dt>%s</dt><dd>", problem->title);
        if (!fastest) {
            fputs("Nothing was timed.</dd>\n", out);
            continue;
        }
        gb_markup(out, "<b>%s</b>, <span class=\"whole\">%s</span>", fastest->label,
                  gb_time_text(fastest->time.median).text);
        if (fastest->is_unconverged)
            fputs(", but not converged", out);
        write_runner_up(problem, fastest, out);
        write_soonest(report, problem);
        fputs(".</dd>\n", out);
    }
    fputs("</dl>\n</details>\n</div>\n", out);
    return GB_OK;
}
