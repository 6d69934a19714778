/* Speed-up over a baseline: for each algorithm, a row per case and variant with a point per
 * device. The baseline may lie outside the selected variants and devices. */
#include <math.h>
#include <string.h>

#include "format/numbers.h"
#include "plot/kinds/kinds.h"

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
    for (size_t i = 0; i < base->all.entry_count; i++) {
        const gb_entry *entry = &base->all.entries[i];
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
    for (const gb_entry *other = problem->entries; other < problem->entries + problem->count;
         other++) {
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
    gb_list drawn;        /* of gb_entry */
} drawing;

static void add_entry(drawing *draw, const gb_study_case *problem, const gb_entry *entry,
                      gb_list *marks) {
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
    gb_list_add(&draw->drawn, entry);
    gb_list_add(marks,
                &(gb_mark){base->time.median / entry->time.median,
                           base->time.low / entry->time.high, base->time.high / entry->time.low,
                           gb_device_style(entry->record->device->id), entry->full_name});
}

static void add_row(gb_chart *chart, const char *label, const gb_list *marks) {
    gb_chart_row *row = gb_add_row(chart, label);
    double best = 0;
    for (size_t i = 0; i < marks->count; i++) {
        gb_mark mark = ((const gb_mark *)marks->items)[i];
        gb_add_mark(chart, row, mark);
        best = fmax(best, mark.value);
    }
    row->value = gb_keep_text(chart->memory, "%s%s", marks->count > 1 ? "up to " : "",
                              gb_ratio_text(best).text);
}

static void add_case(drawing *draw, const gb_study_case *problem) {
    const gb_study_case *whole = unfiltered_case(draw->base, problem->entries);
    bool has_heading = false;
    for (size_t first = 0, end; first < problem->count; first = end) {
        end = gb_variant_end(problem, first);
        gb_list marks = {.item_size = sizeof(gb_mark)};
        for (size_t i = first; i < end; i++)
            add_entry(draw, whole, &problem->entries[i], &marks);
        if (marks.count && !has_heading)
            gb_add_heading(draw->chart, problem->heading);
        has_heading |= marks.count > 0;
        if (marks.count)
            add_row(draw->chart, problem->entries[first].variant_label, &marks);
        gb_list_free(&marks);
    }
}

static void add_algorithm(const gb_chart_job *job, const baseline *base,
                          const gb_study_algorithm *algorithm) {
    gb_chart *chart = gb_add_chart(job->charts, algorithm->name, algorithm->name);
    chart->x = (gb_axis){.unit = GB_UNIT_RATIO, .is_log = true};
    chart->rule = 1;
    gb_axis_include(&chart->x, 1);
    chart->x_label = gb_keep_text(chart->memory, "speed-up over %s%s", base->name,
                                  job->uses_kernel_times ? " in kernel time" : "");
    g_autoptr(GPtrArray) unmatched = g_ptr_array_new();
    drawing draw = {chart, base, unmatched, {.item_size = sizeof(gb_entry)}};
    for (size_t i = 0; i < algorithm->case_count; i++)
        add_case(&draw, &algorithm->cases[i]);
    gb_fold_headings(chart);
    gb_add_device_keys(chart, job->study, draw.drawn.items, draw.drawn.count);
    gb_note_untimed(chart, algorithm->entries, algorithm->entry_count, algorithm->case_count > 1);
    gb_note_list(chart, "no baseline", unmatched, GB_FAINT_INK);
    gb_list_free(&draw.drawn);
}

gb_status gb_chart_speedup(const gb_chart_job *job) {
    const char *name = job->options->baseline ? job->options->baseline : "reference";
    baseline base = {.name = name, .variant = name, .all = gb_study_widen(job->study)};
    if ((job->uses_kernel_times && gb_study_use_kernel_times(&base.all)) ||
        (job->options->baseline && parse_baseline(&base)))
        return gb_failure();
    for (size_t i = 0; i < job->study->algorithm_count; i++)
        add_algorithm(job, &base, &job->study->algorithms[i]);
    return GB_OK;
}
