/* Times in rows: of each result, of the fastest against their rivals, and over a baseline. */
#include <math.h>
#include <string.h>

#include "plot/plot.h"

static gb_mark mark_of(const gb_chart *chart, const gb_entry *entry, gb_time value) {
    gb_style style = chart->study->device_count == 1 ? gb_variant_style(entry->variant_index)
                                                     : gb_entry_style(entry);
    style.dash = 0;
    return (gb_mark){value.median, value.low, value.high, style, entry->full_name};
}

/* The rows name the variants, so only devices need keys, and a single one only its name. */
static void name_devices(gb_chart *chart) {
    if (chart->study->device_count > 1)
        gb_add_device_keys(chart);
    else
        gb_add_note(chart, gb_intern("on %s", chart->entries->record->device_label), NULL);
}

/* ---- A point and its interval on a log axis. Bars would mislead there, since their lengths depend
 * on where the axis starts ---- */

enum { MOST_ENTRIES_TO_SHARE = 2 };

static void add_time(gb_chart *chart, const gb_entry *entry) {
    gb_quantity quantity = chart->study->quantity;
    const char *heading = chart->owner ? NULL : entry->problem->heading;
    gb_chart_row *row =
        chart->study->device_count == 1
            ? gb_add_entry_row(chart, entry, heading, entry->variant_label)
        : heading ? gb_add_entry_row(chart, entry, heading, entry->label)
                  : gb_add_entry_row(chart, entry, entry->variant_label, entry->record->device->id);
    if (entry->remark)
        return;
    gb_time value = gb_entry_value(entry, quantity);
    row->value = gb_intern("%s", gb_value_text(value.median, quantity).text);
    gb_add_mark(chart, row, mark_of(chart, entry, value));
}

static void add_times(gb_chart *chart) {
    chart->x = gb_value_axis(chart->study);
    GB_EACH_ENTRY (entry, chart)
        if (gb_is_charted(entry->problem))
            add_time(chart, entry);
    name_devices(chart);
    chart->x_label = chart->x.has_values
                         ? gb_intern("median %s, with its 95%% interval", chart->plots->value_name)
                     : chart->study->quantity ? "no result has this rate"
                                              : "nothing was timed";
}

gb_status gb_chart_time(gb_chart *all) {
    /* Cases with a row or two each would make poor plots of their own. */
    bool are_small = all->case_count > 1;
    GB_EACH (problem, all->cases, all->case_count)
        are_small &= problem->count <= MOST_ENTRIES_TO_SHARE;
    add_times(all);
    if (all->plots->is_brief || are_small)
        return GB_OK;
    g_array_set_size(all->rows, 0);
    GB_EACH (problem, all->cases, all->case_count) {
        gb_chart *chart = gb_add_chart(all->plots->charts, all);
        gb_chart_case(chart, problem);
        add_times(chart);
        chart->x = chart->x.has_values ? all->x : chart->x;
    }
    return GB_OK;
}

/* ---- What is fastest, small enough for a first look: under each winner its cases, with a bar for
 * its lead over the nearest rivals. Many cases become a row for each winner ---- */

enum { MOST_BARS = 12 };

static const gb_style clear_lead = {.colour = "#8CD9BF"}, unclear_lead = {.colour = "#D5D5D5"};

static int fastest_first(const void *left, const void *right) {
    double a = (*(const gb_entry *const *)left)->time.median,
           b = (*(const gb_entry *const *)right)->time.median;
    return (a > b) - (a < b);
}

GPtrArray *gb_ranking(const gb_study_case *problem) {
    GPtrArray *ranking = g_ptr_array_new();
    GB_EACH (entry, problem->entries, problem->count) {
        bool counts = !entry->remark;
        GB_EACH (other, problem->entries, problem->count)
            counts &= other->remark || gb_are_rivals(entry, other) ||
                      (other->time.median == entry->time.median
                           ? other >= entry
                           : other->time.median > entry->time.median);
        if (counts)
            g_ptr_array_add(ranking, entry);
    }
    g_ptr_array_sort(ranking, fastest_first);
    return ranking;
}

bool gb_is_contest(const GPtrArray *ranking) {
    return ranking->len > 1 && !*((gb_entry *)*ranking->pdata)->record->ceiling_of;
}

static const char *hardware_of(const gb_entry *entry) {
    bool is_gpu = !entry->record->device->is_cpu && !gb_entry_is_unchecked(entry);
    return is_gpu && *gb_device_model(entry) ? gb_device_model(entry) : entry->record->device->id;
}

const char *gb_contender(const gb_entry *entry) {
    return gb_entry_is_reference(entry) ? entry->label
                                        : gb_join(entry->variant_label, " on ", hardware_of(entry));
}

/* Only what tells it from the other. */
static const char *name_beside(const gb_entry *entry, const gb_entry *other) {
    return g_str_equal(hardware_of(entry), hardware_of(other)) ? entry->variant_label
           : entry->variant_index == other->variant_index      ? hardware_of(entry)
                                                               : gb_contender(entry);
}

/* Without the parts of its name that all the algorithm's cases have, and with powers as such. */
static const char *short_heading(const gb_study_algorithm *algorithm,
                                 const gb_study_case *problem) {
    g_auto(GStrv) parts = g_strsplit(problem->name, "/", 0);
    const char *heading = "";
    for (char **part = parts; *part; part++) {
        bool is_shared = algorithm->case_count > 1 || part == parts;
        GB_EACH (other, algorithm->cases, algorithm->case_count)
            is_shared &= strstr(gb_intern("/%s/", other->name), gb_intern("/%s/", *part)) != NULL;
        int length = (int)strcspn(*part, "=");
        guint64 count = 0;
        bool is_count = (*part)[length] && g_ascii_string_to_unsigned(*part + length + 1, 10, 1,
                                                                      1ULL << 49, &count, NULL);
        if (!is_shared)
            heading = gb_join(
                heading, ", ",
                is_count ? gb_intern("%.*s=%s", length, *part, gb_count_text((double)count).text)
                         : *part);
    }
    return *heading ? heading : problem->heading;
}

static void add_contest(gb_chart *chart, const char *heading, const char *label,
                        const GPtrArray *ranking, size_t rivals) {
    const gb_entry *first = ranking->pdata[0];
    for (size_t i = 1; i < ranking->len && i <= rivals; i++) {
        const gb_entry *rival = ranking->pdata[i];
        bool is_clear = gb_is_clearly_less(first->time, rival->time);
        double lead = rival->time.median / first->time.median;
        gb_chart_row *row = gb_add_row(chart, heading, i == 1 ? label : "");
        row->value = i == 1 ? gb_intern("%s", gb_time_text(first->time.median).text) : NULL;
        row->is_bold = gb_is_winner(first);
        row->caption =
            gb_join(row->is_bold || i > 1 ? "" : name_beside(first, rival), is_clear ? ": " : " ",
                    gb_intern(is_clear ? "%s over %s" : "%s≈ %s",
                              is_clear ? gb_ratio_text(lead).text : "", name_beside(rival, first)));
        gb_add_mark(
            chart, row,
            (gb_mark){lead, 1, lead, is_clear ? clear_lead : unclear_lead, rival->full_name});
        gb_add_key(chart, is_clear ? "beyond the 95% intervals" : "within the 95% intervals",
                   is_clear ? clear_lead : unclear_lead);
    }
}

static bool is_contest(const gb_study_case *problem) {
    g_autoptr(GPtrArray) ranking = gb_ranking(problem);
    return gb_is_contest(ranking);
}

static const char *winner_of(const gb_study_case *problem) {
    g_autoptr(GPtrArray) ranking = gb_ranking(problem);
    return gb_is_winner(*ranking->pdata) ? gb_contender(*ranking->pdata) : "no clear winner";
}

/* Without rivals to show, its cases are one point with a range. */
static void add_winner(gb_chart *chart, const gb_study_algorithm *algorithm, const char *winner,
                       size_t rivals) {
    g_autoptr(GArray) leads = GB_ARRAY_OF(double);
    gb_axis range = {0};
    gb_style style = {GB_INK, gb_variant_style(0).point, 0};
    GB_EACH (problem, algorithm->cases, algorithm->case_count) {
        g_autoptr(GPtrArray) ranking = gb_ranking(problem);
        if (!gb_is_contest(ranking) || !g_str_equal(winner, winner_of(problem)))
            continue;
        add_contest(chart, gb_join(algorithm->name, ": ", winner),
                    short_heading(algorithm, problem), ranking, rivals);
        gb_entry *const *best = (gb_entry **)ranking->pdata;
        double lead = best[1]->time.median / best[0]->time.median;
        gb_append(leads, &lead);
        gb_axis_include(&range, lead, NAN);
    }
    if (rivals)
        return;
    double mean = gb_geometric_mean((gb_times){(double *)leads->data, leads->len});
    gb_chart_row *row = gb_add_row(chart, algorithm->name, winner);
    row->value =
        gb_intern("%s in %s", gb_ratio_text(mean).text, gb_counted(leads->len, "case").text);
    gb_add_mark(chart, row, (gb_mark){mean, range.least, range.most, style, winner});
}

gb_status gb_chart_fastest(gb_chart *chart) {
    const gb_study *study = chart->study;
    chart->subject = study->algorithm_count == 1 ? study->algorithms->name : "all";
    chart->is_summary = true;
    chart->case_count = study->case_count;
    chart->x = (gb_axis){GB_UNIT_RATIO, .is_log = true};
    chart->rule = 1;
    size_t contests = 0;
    GB_EACH (problem, study->cases, study->case_count)
        contests += is_contest(problem);
    size_t rivals = MOST_BARS / MAX(contests, 1);
    chart->title = rivals ? "The fastest in each case" : "The fastest, and in how many cases";
    chart->x_label = rivals ? gb_intern("its speed-up over the next fastest, and its %s",
                                        chart->plots->time_name)
                            : "its speed-up over the next: geometric mean and range";
    GB_EACH (algorithm, study->algorithms, study->algorithm_count) {
        g_autoptr(GPtrArray) winners = g_ptr_array_new();
        GB_EACH (problem, algorithm->cases, algorithm->case_count)
            if (is_contest(problem))
                gb_text_index(winners, winner_of(problem));
        GB_EACH (winner, (const char **)winners->pdata, winners->len)
            add_winner(chart, algorithm, *winner, rivals);
    }
    gb_axis_include(&chart->x, 1, 2);
    GB_EACH_ENTRY (entry, study)
        if (gb_entry_has_failed(entry))
            gb_note_untimed(chart, entry, entry->label);
    return GB_OK;
}

/* ---- Speed-up over a baseline: for each algorithm, a row per case and variant with a point per
 * device. The baseline may lie outside the selected variants and devices ---- */

typedef struct {
    const char *name;
    const char *variant, *device; /* either may be NULL */
    gb_study all;
} baseline;

static bool has_setting(const gb_entry *entry, const char *wanted) {
    json_auto_t *settings = json_loads(entry->settings, 0, NULL);
    for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at)) {
        g_autofree char *value = gb_json_text(json_object_iter_value(at));
        if (strcasecmp(gb_intern("%s=%s", json_object_iter_key(at), value), wanted) == 0)
            return true;
    }
    return false;
}

/* By its label, or by words of which each is its variant or one of its settings. */
static bool is_named(const gb_entry *entry, const char *name) {
    if (g_str_equal(name, entry->record->variant) || g_str_equal(name, entry->variant_label))
        return true;
    g_auto(GStrv) words = g_strsplit_set(name, " ,", 0);
    for (char **word = words; *word; word++)
        if (!g_str_equal(*word, entry->record->variant) && !has_setting(entry, *word))
            return false;
    return *words != NULL;
}

static bool is_candidate(const baseline *base, const gb_entry *entry) {
    return (!base->variant || is_named(entry, base->variant)) &&
           gb_selects(&(gb_selector){.devices = base->device}, entry->record);
}

static gb_status parse_baseline(baseline *base) {
    GB_EACH_ENTRY (entry, &base->all)
        if (is_candidate(base, entry))
            return GB_OK;
    const char *at = strrchr(base->name, '@');
    base->variant = at ? gb_intern("%.*s", (int)(at - base->name), base->name) : NULL;
    base->device = at ? at + 1 : base->name;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    GB_EACH_ENTRY (entry, &base->all) {
        const char *variant = entry->record->variant, *device = entry->record->device->id;
        if (is_candidate(base, entry))
            return GB_OK;
        gb_text_index(names, at ? gb_join(variant, "@", device) : variant);
        if (!at) {
            gb_text_index(names, entry->runless_variant_label);
            gb_text_index(names, device);
        }
    }
    return gb_fail_unknown("baseline", base->name, (const char *const *)names->pdata, names->len);
}

static int likeness(const gb_entry *a, const gb_entry *b) {
    json_auto_t *ours = json_loads(a->settings, 0, NULL),
                *theirs = json_loads(b->settings, 0, NULL);
    int shared = json_equal(ours, theirs);
    for (void *at = json_object_iter(ours); at; at = json_object_iter_next(ours, at))
        shared += json_equal(json_object_iter_value(at),
                             json_object_get(theirs, json_object_iter_key(at)));
    return 400 * g_str_equal(a->record->device->id, b->record->device->id) +
           200 * g_str_equal(a->record->variant, b->record->variant) + 100 * (a->run == b->run) +
           shared;
}

/* Of the candidates, the one most like the entry. NULL if several differ from it alike. */
static const gb_entry *baseline_of(const baseline *base, const gb_entry *entry) {
    const gb_entry *same = base->all.entries, *best = NULL;
    while (same->record != entry->record)
        same++;
    int most = -1;
    GB_EACH (other, same->problem->entries, same->problem->count) {
        int own = is_candidate(base, other) ? likeness(entry, other) : -1;
        best = own > most ? other : own == most ? NULL : best;
        most = MAX(most, own);
    }
    return best;
}

static void add_speedups(gb_chart *chart, const baseline *base, const gb_study_variant *variant) {
    gb_chart_row *row = NULL;
    double best = 0;
    GB_EACH (entry, variant->entries, variant->count) {
        const gb_entry *over = baseline_of(base, entry);
        const char *heading = entry->problem->heading;
        gb_note_untimed(chart, entry, entry->label);
        /* No other variant runs on the reference, so it would always lack such a baseline. */
        if (entry->remark || (over ? over->record == entry->record : gb_entry_is_reference(entry)))
            continue;
        if (!over || over->remark) {
            gb_add_note(chart, "no baseline",
                        over ? gb_intern("%s (%s) in %s", over->label, over->remark, heading)
                             : gb_intern("none or several for %s in %s", entry->label, heading));
            continue;
        }
        gb_time gain = {over->time.median / entry->time.median, over->time.low / entry->time.high,
                        over->time.high / entry->time.low};
        best = fmax(best, gain.median);
        row = row ? row : gb_add_row(chart, heading, entry->variant_label);
        row->value = gb_intern("%s%s", row->marks->len ? "up to " : "", gb_ratio_text(best).text);
        gb_add_mark(chart, row, mark_of(chart, entry, gain));
    }
}

gb_status gb_chart_speedup(gb_chart *like) {
    const char *name = like->plots->options.baseline ? like->plots->options.baseline : "reference";
    baseline base = {.name = name, .variant = name, .all = gb_study_widen(like->study)};
    if ((like->plots->uses_kernel_times && gb_study_use_kernel_times(&base.all)) ||
        (like->plots->options.baseline && parse_baseline(&base)))
        return gb_failure();
    like->x = (gb_axis){GB_UNIT_RATIO, .is_log = true};
    gb_axis_include(&like->x, 1, 1);
    like->rule = 1;
    like->x_label = gb_intern("speed-up over %s%s", name,
                              like->plots->uses_kernel_times ? " in kernel time" : "");
    GB_EACH (algorithm, like->study->algorithms, like->study->algorithm_count) {
        gb_chart *chart = gb_add_chart(like->plots->charts, like);
        gb_chart_algorithm(chart, algorithm);
        name_devices(chart);
        GB_EACH (problem, algorithm->cases, algorithm->case_count)
            GB_EACH (variant, problem->variants, problem->variant_count)
                add_speedups(chart, &base, variant);
    }
    return GB_OK;
}
