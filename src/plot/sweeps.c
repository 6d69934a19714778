/* Time against a swept parameter, a variant's setting or the runs' threads; or against two. */
#include <math.h>
#include <string.h>

#include "plot/plot.h"

enum { LEAST_UNASKED_VALUES = 3, LEAST_UNASKED_CELLS = 6 };

static json_t *values_of(const gb_plots *plots, const gb_entry *entry) {
    return json_array_get(plots->values, entry - plots->study.entries);
}

/* Those that have several values among the timed entries. */
static GPtrArray *swept_keys(const gb_chart *chart) {
    GPtrArray *keys = g_ptr_array_new();
    json_auto_t *seen = json_object();
    GB_EACH_ENTRY (entry, chart) {
        json_t *values = entry->remark ? NULL : values_of(chart->plots, entry), *value;
        const char *key;
        json_object_update_missing(seen, values);
        json_object_foreach(values, key, value) if (!json_equal(json_object_get(seen, key), value))
            gb_text_index(keys, key);
    }
    return keys;
}

/* A sweep is the cases that have one name once "/KEY=VALUE" is left out. */
static const char *sweep_name(const char *name, const char *key) {
    const char *start = strstr(name, gb_intern("/%s=", key));
    return start ? gb_intern("%.*s%s", (int)(start - name), name, strchrnul(start + 1, '/')) : name;
}

typedef struct {
    const gb_entry *entry;
    const char *text; /* NULL if the entry has no such key */
    double value;     /* NaN for a word */
} sample;

static sample sample_of(const gb_plots *plots, const gb_entry *entry, const char *key) {
    const json_t *value = json_object_get(values_of(plots, entry), key);
    if (!json_is_number(value))
        return (sample){entry, value ? gb_intern_owned(gb_json_text(value)) : NULL, NAN};
    double number = json_number_value(value);
    return (sample){entry, gb_intern("%s", gb_count_text(number).text), number};
}

static int by_value(const void *left, const void *right) {
    const sample *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

/* Sorts the samples, and gives their distinct texts. */
static GPtrArray *texts_in_order(GArray *samples) {
    GPtrArray *texts = g_ptr_array_new();
    g_array_sort(samples, by_value);
    GB_EACH_IN (const sample, each, samples)
        gb_text_index(texts, each->text);
    return texts;
}

/* ---- Scaling ---- */

/* Words stay at 0, 1, 2 and so on. */
static void place_numbers(gb_axis *axis, const GArray *samples, GPtrArray *texts) {
    gb_tic *tics = (gb_tic *)axis->tics;
    GB_EACH_IN (const sample, each, samples)
        tics[gb_text_index(texts, each->text)].value = each->value;
    double least = tics[0].value, most = tics[texts->len - 1].value;
    *axis =
        (gb_axis){.is_log = least > 0 && most >= 4 * least, .tics = tics, .tic_count = texts->len};
    gb_axis_include(axis, least, most);
}

/* What ran at one value alone is no part of the sweep. Gives the most values that a line has times
 * for. */
static size_t drop_lone_points(GArray *lines) {
    size_t most = 0;
    for (size_t i = lines->len; i-- > 0;) {
        const GArray *points = g_array_index(lines, gb_trace, i).data;
        size_t times = 0;
        GB_EACH_IN (const gb_datum, point, points)
            times +=
                !isnan(point->y) && (point == (gb_datum *)points->data || point->x != point[-1].x);
        most = MAX(times, most);
        if (points->len < 2)
            g_array_remove_index(lines, i);
    }
    return most;
}

static void fill_sweep(gb_chart *chart, const char *key, GArray *samples) {
    /* A result without a time breaks its line, but gets no room on the axis. */
    g_autoptr(GArray) timed = GB_ARRAY_OF(sample);
    bool has_words = false;
    g_array_sort(samples, by_value);
    GB_EACH_IN (const sample, each, samples)
        if (!each->entry->remark)
            has_words |= isnan(((sample *)gb_append(timed, each))->value);
    g_autoptr(GPtrArray) texts = texts_in_order(timed);
    chart->x = gb_axis_of_texts(chart, texts);
    if (timed->len && !has_words)
        place_numbers(&chart->x, timed, texts);
    GB_EACH_IN (const sample, each, samples) {
        const gb_entry *entry = each->entry;
        /* Each count of threads is a run of its own. */
        const char *variant = g_str_equal(key, "threads") ? entry->runless_variant_label
                                                          : gb_variant_label_without(entry, key);
        gb_time value = gb_entry_value(entry, chart->study->quantity);
        double x = entry->remark ? NAN : chart->x.tics[gb_text_index(texts, each->text)].value;
        gb_extend_line(chart, variant, entry,
                       (gb_datum){x, entry->remark ? NAN : value.median, .bottom = value.low,
                                  .top = value.high});
        gb_note_untimed(
            chart, entry,
            gb_intern("%s on %s at %s=%s", variant, entry->record->device->id, key, each->text));
    }
    size_t times = drop_lone_points(chart->lines);
    /* A setting's sweep within one case is a plot of that case. */
    bool is_detail = chart->plots->is_brief &&
                     g_str_equal(chart->subject, ((sample *)samples->data)->entry->problem->name);
    chart->is_dull = times < LEAST_UNASKED_VALUES || has_words || is_detail;
    if (times >= 2)
        gb_arrange_lines(chart, GB_Y_INTERVALS);
}

static void add_sweeps(const gb_chart *like, const char *key) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) sweeps = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    GB_EACH_ENTRY (entry, like) {
        sample next = sample_of(like->plots, entry, key);
        if (!next.text || gb_is_only_checked(entry))
            continue;
        size_t index = gb_text_index(names, sweep_name(entry->problem->name, key));
        gb_append(index < sweeps->len ? sweeps->pdata[index] : gb_keep(sweeps, GB_ARRAY_OF(sample)),
                  &next);
    }
    for (size_t i = 0; i < sweeps->len; i++) {
        gb_chart *chart = gb_add_chart(like->plots->charts, like);
        chart->subject = names->pdata[i];
        chart->title = gb_intern_owned(gb_case_title(chart->subject));
        chart->variety = chart->x_label = key;
        chart->case_count = 1; /* its notes name the value */
        fill_sweep(chart, key, sweeps->pdata[i]);
    }
}

gb_status gb_chart_scaling(gb_chart *like) {
    const char *wanted = like->plots->options.y ? NULL : like->plots->options.x;
    g_autoptr(GPtrArray) keys = swept_keys(like);
    like->y = gb_value_axis(like->study);
    like->y_label = gb_intern("median %s", like->plots->value_name);
    GB_EACH (key, (const char **)keys->pdata, keys->len)
        if (!wanted || strcasecmp(wanted, *key) == 0)
            add_sweeps(like, *key);
    return GB_OK;
}

/* ---- A heat map. What else varies gets panels, which share one scale of colours ---- */

/* Removes the wanted key, or without one the first, and gives it. NULL if there is none. */
static const char *take_key(GPtrArray *keys, const char *wanted) {
    for (size_t i = 0; i < keys->len; i++)
        if (!wanted || strcasecmp(wanted, keys->pdata[i]) == 0)
            return g_ptr_array_remove_index(keys, i);
    return NULL;
}

/* ColorBrewer's paler blues, on which black text can be read. */
static gb_style cell_style(double value, const gb_axis *range, gb_quantity quantity) {
    static const char *const colours[] = {"#F7FBFF", "#DEEBF7", "#C6DBEF",
                                          "#9ECAE1", "#6BAED6", "#4292C6"};
    double share = range->most > range->least
                       ? log(value / range->least) / log(range->most / range->least)
                       : 0.5;
    double merit = quantity == GB_SHOW_TIME ? 1 - share : share;
    return (gb_style){.colour = colours[lround(merit * (double)(G_N_ELEMENTS(colours) - 1))]};
}

static gb_panel *panel_for(gb_chart *chart, GPtrArray *titles, const gb_entry *entry) {
    const char *x = chart->x_label, *y = chart->y_label;
    const char *rest =
        gb_intern_owned(gb_case_title(sweep_name(sweep_name(entry->problem->name, x), y)));
    const char *variant = gb_variant_label_without(entry, gb_join(x, ",", y));
    const char *title = gb_join(variant, " on ", entry->record->device_label);
    size_t index = gb_text_index(titles, gb_join(title, "\n", rest));
    if (index == chart->panels->len)
        gb_add_panel(chart, title)->subtitle = g_str_equal(rest, chart->title) ? NULL : rest;
    return &g_array_index(chart->panels, gb_panel, index);
}

/* Gives the cells of its fullest panel. */
static size_t add_cells(gb_chart *chart, GArray *xs, GArray *ys) {
    gb_quantity quantity = chart->study->quantity;
    g_autoptr(GArray) unsorted = g_array_copy(xs);
    g_autoptr(GPtrArray) columns = texts_in_order(xs), rows = texts_in_order(ys),
                         titles = g_ptr_array_new();
    chart->x = gb_axis_of_texts(chart, columns);
    chart->y = gb_axis_of_texts(chart, rows);
    chart->panel_width = fmax(17, 6 + 5.0 * columns->len);
    chart->panel_height = 2.5 * rows->len;
    gb_axis range = {.is_log = true};
    GB_EACH_IN (const sample, each, xs)
        gb_axis_include(&range, gb_entry_value(each->entry, quantity).median, NAN);
    size_t most = 0;
    GB_EACH_IN (const sample, each, unsorted) {
        double x = (double)gb_text_index(columns, each->text);
        double y =
            (double)gb_text_index(rows, sample_of(chart->plots, each->entry, chart->y_label).text);
        double value = gb_entry_value(each->entry, quantity).median;
        GArray *cells = panel_for(chart, titles, each->entry)->traces;
        gb_draw(cells,
                (gb_trace){GB_NAMED_BOXES, cell_style(value, &range, quantity),
                           .name = each->entry->full_name},
                (gb_datum){x, y, x - 0.5, x + 0.5, y - 0.5, y + 0.5,
                           gb_intern("%s", gb_value_text(value, quantity).text)});
        most = MAX(most, cells->len);
    }
    gb_add_note(chart,
                gb_intern("median %s, from %s to %s; darker is faster", chart->plots->value_name,
                          gb_value_text(range.least, quantity).text,
                          gb_value_text(range.most, quantity).text),
                NULL);
    return most;
}

gb_status gb_chart_heatmap(gb_chart *chart) {
    g_autoptr(GPtrArray) keys = swept_keys(chart);
    const char *y = chart->plots->options.y ? take_key(keys, chart->plots->options.y) : NULL;
    const char *x = chart->x_label = take_key(keys, chart->plots->options.x);
    y = chart->y_label = chart->plots->options.y ? y : take_key(keys, NULL);
    if (!x || !y)
        return GB_OK;
    g_autoptr(GArray) xs = GB_ARRAY_OF(sample), ys = GB_ARRAY_OF(sample);
    GB_EACH_ENTRY (entry, chart) {
        sample across = sample_of(chart->plots, entry, x), up = sample_of(chart->plots, entry, y);
        if (!entry->remark && across.text && up.text) {
            gb_append(xs, &across);
            gb_append(ys, &up);
        }
    }
    chart->is_dull = add_cells(chart, xs, ys) < LEAST_UNASKED_CELLS || keys->len;
    return GB_OK;
}
