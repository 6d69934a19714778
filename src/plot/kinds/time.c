/* Time per variant and device: a row for each, with a point and its interval on a log axis. Bars
 * would mislead there, since their lengths depend on where the axis starts. */
#include <math.h>
#include <string.h>

#include "format/cell.h"
#include "format/numbers.h"
#include "plot/kinds/kinds.h"

enum { MOST_ENTRIES_TO_SHARE = 2 };

static gb_style style_of(const gb_study *study, const gb_entry *entry) {
    return study->device_count == 1 ? gb_variant_colour(entry->variant_index)
                                    : gb_entry_style(entry);
}

/* The rows name the variants, so only devices need keys, and a single one only its name. */
static void name_devices(gb_chart *chart, const gb_study *study, const gb_entry *entries,
                         size_t count) {
    if (study->device_count > 1)
        gb_add_device_keys(chart, study, entries, count);
    else
        gb_add_note(chart,
                    gb_keep_text(chart->memory, "on %s", study->entries->record->device_label),
                    GB_FAINT_INK);
}

static void fill_row(const gb_study *study, gb_chart *chart, gb_chart_row *row,
                     const gb_entry *entry) {
    if (entry->remark) {
        row->value = entry->remark;
        row->ink = gb_remark_ink(entry);
        return;
    }
    gb_time value = gb_entry_value(entry, study->quantity);
    row->value =
        gb_keep_text(chart->memory, "%s", gb_value_text(value.median, study->quantity).text);
    gb_add_mark(
        chart, row,
        (gb_mark){value.median, value.low, value.high, style_of(study, entry), entry->full_name});
}

static void finish(const gb_chart_job *job, gb_chart *chart, const gb_entry *entries,
                   size_t count) {
    name_devices(chart, job->study, entries, count);
    chart->x_label =
        chart->x.has_values
            ? gb_keep_text(chart->memory, "median %s, with its 95%% interval", job->value_name)
        : job->study->quantity ? "no result has this rate"
                               : "nothing was timed";
}

static void add_case(const gb_chart_job *job, const gb_study_case *problem) {
    const gb_study *study = job->study;
    gb_chart *chart = GB_ADD_CHART(job, .owner = problem, .x = gb_value_axis(study));
    GB_EACH (entry, problem->entries, problem->count)
        fill_row(study, chart,
                 study->device_count == 1
                     ? gb_add_row(chart, entry->variant_label)
                     : gb_add_device_row(chart, problem, entry - problem->entries),
                 entry);
    finish(job, chart, problem->entries, problem->count);
}

static void add_algorithm(const gb_chart_job *job, const gb_study_algorithm *algorithm) {
    const gb_study *study = job->study;
    gb_chart *chart = GB_ADD_CHART(job, .subject = algorithm->name, .title = algorithm->name,
                                   .x = gb_value_axis(study));
    GB_EACH (problem, algorithm->cases, algorithm->case_count) {
        if (!gb_is_charted(problem))
            continue;
        gb_add_heading(chart, problem->heading);
        GB_EACH (entry, problem->entries, problem->count)
            fill_row(
                study, chart,
                gb_add_row(chart, study->device_count == 1 ? entry->variant_label : entry->label),
                entry);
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
    if (job->is_brief || shares_a_chart(algorithm)) {
        add_algorithm(job, algorithm);
        return GB_OK;
    }
    size_t first = job->charts->len;
    GB_EACH (problem, algorithm->cases, algorithm->case_count)
        if (gb_is_charted(problem))
            add_case(job, problem);
    gb_axis shared = gb_value_axis(job->study);
    gb_chart **charts = (gb_chart **)job->charts->pdata + first;
    size_t count = job->charts->len - first;
    for (size_t i = 0; i < count; i++)
        gb_axis_merge(&shared, &charts[i]->x);
    for (size_t i = 0; i < count; i++)
        if (charts[i]->x.has_values)
            charts[i]->x = shared;
    return GB_OK;
}

/* What is fastest, small enough for a first look: each case's leading variants in their order. */

enum { SUMMARY_CASES = 12, SUMMARY_ROWS = 18, LEAST_LEADERS = 3 };

static double best_time(const gb_study_variant *variant) {
    double best = INFINITY;
    GB_EACH (entry, variant->entries, variant->count)
        best = entry->remark ? best : fmin(best, entry->time.median);
    return best;
}

static int compare_best_times(const void *left, const void *right) {
    double a = best_time(left), b = best_time(right);
    return (a > b) - (a < b);
}

static bool has_rivals(const gb_study_case *problem) {
    size_t timed = 0;
    GB_EACH (entry, problem->entries, problem->count)
        timed += !entry->remark;
    return timed > 1;
}

static void add_leaders(const gb_study *study, gb_chart *chart, const gb_study_case *problem,
                        size_t most, GArray *drawn) {
    g_autoptr(GArray) ranked = GB_ARRAY_OF(gb_study_variant);
    g_array_append_vals(ranked, problem->variants, problem->variant_count);
    g_array_sort(ranked, compare_best_times);
    g_array_set_size(ranked, MIN(most, ranked->len));
    const gb_entry *winner = gb_winner(problem);
    double least = gb_fastest_entry(problem)->time.median;
    gb_add_heading(chart, problem->heading);
    GB_EACH_IN (const gb_study_variant, variant, ranked) {
        if (isinf(best_time(variant)))
            break;
        gb_chart_row *row = gb_add_row(chart, variant->entries->variant_label);
        row->value = gb_keep_text(chart->memory, "%s", gb_time_text(best_time(variant)).text);
        GB_EACH (entry, variant->entries, variant->count) {
            if (entry->remark)
                continue;
            row->is_bold |= entry == winner;
            gb_append(drawn, entry);
            gb_add_mark(chart, row,
                        (gb_mark){entry->time.median / least, entry->time.low / least,
                                  entry->time.high / least, style_of(study, entry),
                                  entry->full_name});
        }
    }
}

gb_status gb_chart_fastest(const gb_chart_job *job, const gb_study_algorithm *algorithm) {
    gb_chart *chart =
        GB_ADD_CHART(job, .subject = algorithm->name, .title = algorithm->name, .is_summary = true,
                     .x = {GB_UNIT_RATIO, .is_log = true}, .rule = 1);
    chart->x_label = gb_keep_text(chart->memory, "%s over the case's least", job->time_name);
    size_t most = MAX(LEAST_LEADERS, SUMMARY_ROWS / algorithm->case_count), cases = 0;
    bool lacks_variants = false;
    g_autoptr(GArray) drawn = GB_ARRAY_OF(gb_entry);
    GB_EACH (problem, algorithm->cases, algorithm->case_count) {
        if (!has_rivals(problem) || ++cases > SUMMARY_CASES)
            continue;
        add_leaders(job->study, chart, problem, most, drawn);
        lacks_variants |= problem->variant_count > most;
    }
    name_devices(chart, job->study, (gb_entry *)drawn->data, drawn->len);
    gb_add_note(chart, "bold: its 95% interval lies below all others of the case", GB_FAINT_INK);
    if (lacks_variants)
        gb_add_note(chart,
                    gb_keep_text(chart->memory, "only each case's %zu fastest variants", most),
                    GB_FAINT_INK);
    if (cases > SUMMARY_CASES)
        gb_add_note(
            chart,
            gb_keep_text(chart->memory, "only the first %d of %zu cases", SUMMARY_CASES, cases),
            GB_FAINT_INK);
    gb_note_untimed(chart, algorithm->entries, algorithm->entry_count, algorithm->case_count > 1);
    return GB_OK;
}

/* Speed-up over a baseline: for each algorithm, a row per case and variant with a point per
 * device. The baseline may lie outside the selected variants and devices. */

typedef struct {
    const char *name;
    const char *variant, *device; /* either may be NULL */
    gb_study all;
} baseline;

static bool has_setting(const gb_entry *entry, const char *wanted) {
    json_auto_t *settings = json_loads(entry->settings, 0, NULL);
    for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at)) {
        g_autofree char *value = gb_json_text(json_object_iter_value(at));
        g_autofree char *setting = g_strconcat(json_object_iter_key(at), "=", value, NULL);
        if (strcasecmp(setting, wanted) == 0)
            return true;
    }
    return false;
}

/* By its label, or by words of which each is its variant or one of its settings. */
static bool is_named(const gb_entry *entry, const char *name) {
    if (strcmp(name, entry->record->variant) == 0 || strcmp(name, entry->variant_label) == 0)
        return true;
    g_auto(GStrv) words = g_strsplit_set(name, " ,", 0);
    for (char **word = words; *word; word++)
        if (strcmp(*word, entry->record->variant) != 0 && !has_setting(entry, *word))
            return false;
    return *words != NULL;
}

static bool is_candidate(const baseline *base, const gb_entry *entry) {
    return (!base->variant || is_named(entry, base->variant)) &&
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
            gb_text_index(names, entry->runless_variant_label);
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

static int shared_settings(const gb_entry *a, const gb_entry *b) {
    json_auto_t *ours = json_loads(a->settings, 0, NULL),
                *theirs = json_loads(b->settings, 0, NULL);
    int shared = json_equal(ours, theirs);
    for (void *at = json_object_iter(ours); at; at = json_object_iter_next(ours, at))
        shared += json_equal(json_object_iter_value(at),
                             json_object_get(theirs, json_object_iter_key(at)));
    return shared;
}

/* Of the candidates, the one most like the entry. NULL if several differ from it alike. */
static const gb_entry *baseline_of(const baseline *base, const gb_study_case *problem,
                                   const gb_entry *entry) {
    const gb_entry *best = NULL;
    int best_likeness = -1;
    bool is_ambiguous = false;
    GB_EACH (other, problem->entries, problem->count) {
        if (!is_candidate(base, other))
            continue;
        int likeness = 400 * (strcmp(other->record->device->id, entry->record->device->id) == 0) +
                       200 * (strcmp(other->record->variant, entry->record->variant) == 0) +
                       100 * (other->run == entry->run) + shared_settings(entry, other);
        if (likeness < best_likeness)
            continue;
        is_ambiguous = likeness == best_likeness;
        best_likeness = likeness;
        best = other;
    }
    return is_ambiguous ? NULL : best;
}

typedef struct {
    const gb_study *study;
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
                         base->time.high / entry->time.low, style_of(draw->study, entry),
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
    drawing draw = {job->study, chart, base, unmatched, gb_chart_array(chart, sizeof(gb_entry))};
    for (size_t i = 0; i < algorithm->case_count; i++)
        add_speedups(&draw, &algorithm->cases[i]);
    gb_fold_headings(chart);
    name_devices(chart, job->study, (gb_entry *)draw.drawn->data, draw.drawn->len);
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
