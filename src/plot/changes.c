#include "plot/changes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format/numbers.h"
#include "results/load.h"

enum { MOST_RUNS_IN_A_HISTORY = 200, SHORT_COMMIT = 7 };

static bool has_run(const gb_study_case *problem, const gb_study_run *run) {
    for (size_t i = 0; i < problem->count; i++)
        if (problem->entries[i].run == run)
            return true;
    return false;
}

static const gb_study_run *named_before(const gb_study *study, const gb_study_run *run) {
    for (const gb_study_run *earlier = run; earlier-- > study->runs;)
        for (size_t i = 0; i < study->case_count; i++)
            if (has_run(&study->cases[i], run) && has_run(&study->cases[i], earlier))
                return earlier;
    return NULL;
}

/* The baseline's id is GB_NONE if there is none. */
static gb_status find_baseline(const gb_study *study, const gb_study_run *run,
                               gb_stored_run *baseline, const char **name) {
    *baseline = (gb_stored_run){run->stored.store, GB_NONE};
    if (study->run_count == 1) {
        gb_status status = gb_find_previous_run(run->stored, &baseline->id);
        *name = gb_keep_text(study->memory, "run %" PRId64, baseline->id);
        return status;
    }
    const gb_study_run *earlier = run > study->runs ? named_before(study, run) : NULL;
    if (earlier) {
        *baseline = earlier->stored;
        *name = earlier->name;
    }
    return GB_OK;
}

static void index_pairs(const gb_study *study, gb_run_change *change) {
    change->pairs = gb_keep(study->memory, gb_new(study->entry_count, sizeof(gb_pair *)));
    GB_EACH_IN (const gb_pair, pair, change->comparison.pairs) {
        int64_t id = pair->rows[GB_CANDIDATE] ? pair->rows[GB_CANDIDATE]->id : GB_NONE;
        for (size_t j = 0; j < study->entry_count && pair->rows[GB_BASELINE]; j++)
            if (study->entries[j].record->id == id && study->entries[j].run == change->run)
                change->pairs[j] = pair;
    }
}

static void clear_change(void *change) {
    gb_comparison_free(&((gb_run_change *)change)->comparison);
}

gb_status gb_compare_runs(const gb_study *study, GArray **changes) {
    *changes = GB_OWNING_ARRAY_OF(gb_run_change, clear_change);
    GB_EACH (run, study->runs, study->run_count) {
        gb_stored_run runs[GB_SIDES] = {[GB_CANDIDATE] = run->stored};
        const char *name = NULL;
        if (find_baseline(study, run, &runs[GB_BASELINE], &name))
            return gb_failure();
        if (runs[GB_BASELINE].id == GB_NONE)
            continue;
        gb_run_change *change = gb_append(*changes, &(gb_run_change){run, .baseline_name = name});
        const gb_comparison_rules rules = {.selector = study->selector,
                                           .threshold = GB_DEFAULT_THRESHOLD};
        if (gb_compare(runs, &rules, &change->comparison))
            return gb_failure();
        index_pairs(study, change);
    }
    return GB_OK;
}

bool gb_is_newest(const gb_entry *entry) {
    const gb_study_case *problem = entry->problem;
    for (size_t i = 0; i < problem->count; i++)
        if (problem->entries[i].run > entry->run &&
            strcmp(problem->entries[i].full_name, entry->full_name) == 0)
            return false;
    return true;
}

gb_status gb_entry_history(const gb_entry *entry, gb_history *history) {
    return gb_read_history(entry->run->stored.store, entry->record->id, MOST_RUNS_IN_A_HISTORY,
                           GB_DEFAULT_THRESHOLD, history);
}

static const char *commit_of(const gb_history *history, size_t index) {
    return gb_measurement_at(history->rows, index)->run->working_commit;
}

bool gb_history_has_commits(const gb_history *history) {
    for (size_t i = 0; i < history->rows->len; i++)
        if (strspn(commit_of(history, i), "0123456789abcdef") < SHORT_COMMIT ||
            (i > 0 && strncmp(commit_of(history, i), commit_of(history, i - 1), SHORT_COMMIT) == 0))
            return false;
    return true;
}

gb_short_text gb_history_place(const gb_history *history, size_t index, bool by_commit) {
    return by_commit ? gb_format_short("%.*s", SHORT_COMMIT, commit_of(history, index))
                     : gb_format_short("%" PRId64, gb_measurement_at(history->rows, index)->run_id);
}

const char *gb_history_change_text(const gb_history *history, const gb_change *change,
                                   GPtrArray *memory) {
    bool by_commit = gb_history_has_commits(history), is_step = change->first == change->last;
    return gb_keep_text(memory, "%s %s %s%s%s%s", gb_change_text(change->ratio).text,
                        is_step ? "at" : "from", by_commit ? "" : "run ",
                        gb_history_place(history, change->first, by_commit).text,
                        is_step ? "" : " to ",
                        is_step ? "" : gb_history_place(history, change->last, by_commit).text);
}
