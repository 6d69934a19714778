/* Time per variant and device: a row for each, with a point and its interval on a log axis. Bars
 * would mislead there, since their lengths depend on where the axis starts. */
#include <math.h>
#include <string.h>

#include "format/numbers.h"
#include "plot/kinds/kinds.h"

enum { MOST_ENTRIES_TO_SHARE = 2 };

static const gb_axis time_axis = {GB_UNIT_TIME, .is_log = true};

static void fill_row(gb_chart *chart, gb_chart_row *row, const gb_entry *entry) {
    if (entry->remark) {
        row->value = entry->remark;
        row->ink = gb_remark_ink(entry);
        return;
    }
    row->value = gb_keep_text(chart->memory, "%s", gb_time_text(entry->time.median).text);
    gb_add_mark(chart, row,
                (gb_mark){entry->time.median, entry->time.low, entry->time.high,
                          gb_entry_style(entry), entry->full_name});
}

static void finish(const gb_chart_job *job, gb_chart *chart, const gb_entry *entries,
                   size_t count) {
    gb_add_device_keys(chart, job->study, entries, count);
    chart->x_label =
        chart->x.has_values
            ? gb_keep_text(chart->memory, "median %s, with its 95%% interval", job->time_name)
            : "nothing was timed";
}

static void add_case(const gb_chart_job *job, const gb_study_case *problem) {
    gb_chart *chart = GB_ADD_CHART(job, .owner = problem, .x = time_axis);
    for (size_t i = 0; i < problem->count; i++)
        fill_row(chart, gb_add_device_row(chart, problem, i), &problem->entries[i]);
    finish(job, chart, problem->entries, problem->count);
}

static void add_algorithm(const gb_chart_job *job, const gb_study_algorithm *algorithm) {
    gb_chart *chart =
        GB_ADD_CHART(job, .subject = algorithm->name, .title = algorithm->name, .x = time_axis);
    GB_EACH (problem, algorithm->cases, algorithm->case_count) {
        gb_add_heading(chart, problem->heading);
        for (size_t j = 0; j < problem->count; j++)
            fill_row(chart, gb_add_row(chart, problem->entries[j].label), &problem->entries[j]);
    }
    gb_fold_headings(chart);
    finish(job, chart, algorithm->entries, algorithm->entry_count);
}

/* Cases with a row or two each would make poor plots of their own. */
static bool shares_a_chart(const gb_study_algorithm *algorithm) {
    for (size_t i = 0; i < algorithm->case_count; i++)
        if (algorithm->cases[i].count > MOST_ENTRIES_TO_SHARE)
            return false;
    return algorithm->case_count > 1;
}

gb_status gb_chart_time(const gb_chart_job *job, const gb_study_algorithm *algorithm) {
    if (shares_a_chart(algorithm))
        add_algorithm(job, algorithm);
    else
        for (size_t i = 0; i < algorithm->case_count; i++)
            add_case(job, &algorithm->cases[i]);
    return GB_OK;
}

/* Speed-up over a baseline: for each algorithm, a row per case and variant with a point per
 * device. The baseline may lie outside the selected variants and devices. */

typedef struct {
    const char *name;
    const char *variant, *device; /* either may be NULL */
    gb_study all;
} baseline;

static bool is_candidate(const baseline *base, const gb_entry *entry) {
    return (!base->variant || strcmp(base->variant, entry->record->variant) == 0 ||
            strcmp(base->variant, entry->variant_label) == 0) &&
           gb_selects(&(gb_selector){.devices = base->device}, entry->record);
}

static bool has_candidate(const baseline *base) {
    for (size_t i = 0; i < base->all.entry_count; i++)
        if (is_candidate(base, &base->all.entries[i]))
            return true;
    return false;
}

static gb_status parse_baseline(baseline *base) {
    const char *at = strrchr(base->name, '@');
    if (has_candidate(base))
        return GB_OK;
    base->variant =
        at ? gb_keep_text(base->all.memory, "%.*s", (int)(at - base->name), base->name) : NULL;
    base->device = at ? at + 1 : base->name;
    if (has_candidate(base))
        return GB_OK;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    GB_EACH (entry, base->all.entries, base->all.entry_count) {
        if (at) {
            gb_text_index(names, gb_keep_text(base->all.memory, "%s@%s", entry->record->variant,
                                              entry->record->device->id));
        } else {
            gb_text_index(names, entry->record->variant);
            gb_text_index(names, entry->record->device->id);
        }
    }
    return gb_fail_unknown("baseline", base->name, (const char *const *)names->pdata, names->len);
}

static const gb_study_case *unfiltered_case(const baseline *base, const gb_entry *entry) {
    const gb_entry *same = base->all.entries;
    while (same->record != entry->record)
        same++;
    return same->problem;
}

/* Of the candidates, the one most like the entry. NULL if several differ from it alike. */
static const gb_entry *baseline_of(const baseline *base, const gb_study_case *problem,
                                   const gb_entry *entry) {
    const gb_entry *best = NULL;
    int best_likeness = -1;
    bool is_ambiguous = false;
    GB_EACH (other, problem->entries, problem->count) {
        int likeness = 8 * (strcmp(other->record->device->id, entry->record->device->id) == 0) +
                       4 * (strcmp(other->record->variant, entry->record->variant) == 0) +
                       2 * (other->run == entry->run) +
                       (strcmp(other->record->settings, entry->record->settings) == 0);
        if (!is_candidate(base, other) || likeness < best_likeness)
            continue;
        is_ambiguous = likeness == best_likeness;
        best_likeness = likeness;
        best = other;
    }
    return is_ambiguous ? NULL : best;
}

typedef struct {
    gb_chart *chart;
    const baseline *base;
    GPtrArray *unmatched; /* labels */
    GArray *drawn;        /* of gb_entry */
} drawing;

static void add_entry(drawing *draw, const gb_study_case *problem, const gb_entry *entry,
                      GArray *marks) {
    const gb_entry *base = baseline_of(draw->base, problem, entry);
    bool is_itself = base && base->record == entry->record;
    /* No other variant runs on the reference, so it would always lack such a baseline. */
    if (entry->remark || is_itself || (!base && gb_entry_is_reference(entry)))
        return;
    if (!base || base->remark) {
        GPtrArray *memory = draw->chart->memory;
        const char *what = base ? gb_keep_text(memory, "%s (%s)", base->label, base->remark)
                                : gb_keep_text(memory, "none or several for %s", entry->label);
        gb_text_index(draw->unmatched, gb_keep_text(memory, "%s in %s", what, problem->heading));
        return;
    }
    gb_append(draw->drawn, entry);
    gb_append(marks,
              &(gb_mark){base->time.median / entry->time.median, base->time.low / entry->time.high,
                         base->time.high / entry->time.low, gb_entry_style(entry),
                         entry->full_name});
}

static void add_row(gb_chart *chart, const char *label, const GArray *marks) {
    gb_chart_row *row = gb_add_row(chart, label);
    double best = 0;
    GB_EACH_IN (const gb_mark, mark, marks) {
        gb_add_mark(chart, row, *mark);
        best = fmax(best, mark->value);
    }
    row->value = gb_keep_text(chart->memory, "%s%s", marks->len > 1 ? "up to " : "",
                              gb_ratio_text(best).text);
}

static void add_speedups(drawing *draw, const gb_study_case *problem) {
    const gb_study_case *whole = unfiltered_case(draw->base, problem->entries);
    bool has_heading = false;
    GB_EACH (variant, problem->variants, problem->variant_count) {
        g_autoptr(GArray) marks = GB_ARRAY_OF(gb_mark);
        GB_EACH (entry, variant->entries, variant->count)
            add_entry(draw, whole, entry, marks);
        if (marks->len == 0)
            continue;
        if (!has_heading)
            gb_add_heading(draw->chart, problem->heading);
        has_heading = true;
        add_row(draw->chart, variant->entries->variant_label, marks);
    }
}

static void add_speedup_chart(const gb_chart_job *job, const baseline *base,
                              const gb_study_algorithm *algorithm) {
    gb_chart *chart = GB_ADD_CHART(job, .subject = algorithm->name, .title = algorithm->name,
                                   .x = {GB_UNIT_RATIO, .is_log = true}, .rule = 1);
    gb_axis_include(&chart->x, 1);
    chart->x_label = gb_keep_text(chart->memory, "speed-up over %s%s", base->name,
                                  job->uses_kernel_times ? " in kernel time" : "");
    g_autoptr(GPtrArray) unmatched = g_ptr_array_new();
    drawing draw = {chart, base, unmatched, gb_chart_array(chart, sizeof(gb_entry))};
    for (size_t i = 0; i < algorithm->case_count; i++)
        add_speedups(&draw, &algorithm->cases[i]);
    gb_fold_headings(chart);
    gb_add_device_keys(chart, job->study, (gb_entry *)draw.drawn->data, draw.drawn->len);
    gb_note_untimed(chart, algorithm->entries, algorithm->entry_count, algorithm->case_count > 1);
    gb_note_list(chart, "no baseline", unmatched, GB_FAINT_INK);
}

gb_status gb_chart_speedup(const gb_chart_job *job) {
    const char *name = job->options->baseline ? job->options->baseline : "reference";
    baseline base = {.name = name, .variant = name, .all = gb_study_widen(job->study)};
    if ((job->uses_kernel_times && gb_study_use_kernel_times(&base.all)) ||
        (job->options->baseline && parse_baseline(&base)))
        return gb_failure();
    for (size_t i = 0; i < job->study->algorithm_count; i++)
        add_speedup_chart(job, &base, &job->study->algorithms[i]);
    return GB_OK;
}
