/* Time against a swept parameter, a variant's setting, or the runs' threads. A sweep is the entries
 * whose cases have one name once that parameter is left out. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "format/cell.h"
#include "format/numbers.h"
#include "plot/kinds/kinds.h"

enum { LEAST_UNASKED_VALUES = 3 };

typedef struct {
    const gb_entry *entry;
    const char *sweep, *variant, *text;
    double value; /* NaN for a word */
    size_t sweep_rank;
} sample;

/* A sweep is named as its cases are, without "/KEY=VALUE". */
static const char *sweep_name(const char *name, const char *key, GPtrArray *memory) {
    const char *start = strstr(name, gb_keep_text(memory, "/%s=", key));
    return start ? gb_keep_text(memory, "%.*s%s", (int)(start - name), name,
                                strchrnul(start + 1, '/'))
                 : name;
}

static json_t *values_of(const gb_entry *entry) {
    json_t *values = json_object();
    if (entry->record->run->threads > 0)
        json_object_set_new(values, "threads", json_integer(entry->record->run->threads));
    json_object_update_new(values, json_loads(entry->record->problem.parameters, 0, NULL));
    json_object_update_new(values, json_loads(entry->settings, 0, NULL));
    return values;
}

static sample sample_of(const gb_entry *entry, const json_t *value, const char *key,
                        GPtrArray *memory) {
    double number = json_is_number(value) ? json_number_value(value) : NAN;
    /* Each count of threads is a run of its own. */
    const char *variant = strcmp(key, "threads") == 0
                              ? entry->runless_variant_label
                              : gb_variant_label_without(entry, key, memory);
    return (sample){.entry = entry,
                    .sweep = sweep_name(entry->problem->name, key, memory),
                    .variant = variant,
                    .value = number,
                    .text = isnan(number) ? gb_keep(memory, gb_json_text(value))
                                          : gb_keep_text(memory, "%s", gb_count_text(number).text)};
}

static int compare_samples(const void *left, const void *right) {
    const sample *a = left, *b = right;
    if (a->sweep_rank != b->sweep_rank)
        return a->sweep_rank < b->sweep_rank ? -1 : 1;
    if (a->value < b->value || a->value > b->value)
        return a->value < b->value ? -1 : 1;
    return (a->entry > b->entry) - (a->entry < b->entry);
}

/* Words stand at 0, 1, 2 and so on. */
static void set_x_axis(gb_chart *chart, const sample *samples, size_t count, GPtrArray *texts,
                       bool has_words) {
    gb_tic *tics = gb_keep(chart->memory, gb_new(count, sizeof *tics));
    for (size_t i = 0; i < count; i++) {
        size_t place = gb_text_index(texts, samples[i].text);
        tics[place].value = has_words ? (double)place : samples[i].value;
        gb_copy_text(tics[place].text, sizeof tics->text, samples[i].text);
    }
    double least = tics[0].value, most = tics[texts->len - 1].value;
    chart->x =
        (gb_axis){.is_log = least > 0 && most >= 4 * least, .tics = tics, .tic_count = texts->len};
    gb_axis_include(&chart->x, has_words ? -0.5 : least);
    gb_axis_include(&chart->x, has_words ? most + 0.5 : most);
}

/* What ran at one value alone is no part of the sweep. */
static void drop_lone_points(GArray *lines) {
    for (size_t i = lines->len; i-- > 0;)
        if (g_array_index(lines, gb_chart_line, i).data->len < 2)
            g_array_remove_index(lines, i);
}

static size_t most_times_on_a_line(const GArray *lines) {
    size_t most = 0;
    GB_EACH_IN (const gb_chart_line, line, lines) {
        const gb_datum *data = (const gb_datum *)line->data->data;
        size_t times = 0;
        for (size_t j = 0; j < line->data->len; j++)
            times += !isnan(data[j].y) && (j == 0 || data[j].x != data[j - 1].x);
        most = MAX(times, most);
    }
    return most;
}

static void add_sweep(const gb_chart_job *job, const char *key, const sample *samples,
                      size_t count) {
    gb_chart *chart = GB_ADD_CHART(job, .subject = samples->sweep, .variety = key, .x_label = key,
                                   .y = gb_value_axis(job->study));
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    g_autoptr(GArray) lines = GB_ARRAY_OF(gb_chart_line), untimed = GB_ARRAY_OF(gb_entry);
    bool has_words = false;
    for (size_t i = 0; i < count; i++)
        has_words |= isnan(samples[i].value);
    set_x_axis(chart, samples, count, texts, has_words);
    GB_EACH (at, samples, count) {
        gb_entry entry = *at->entry;
        gb_chart_line *line = gb_find_line(chart, lines, at->variant, at->entry);
        gb_time value = gb_entry_value(&entry, job->study->quantity);
        gb_append(line->data, &(gb_datum){.x = chart->x.tics[gb_text_index(texts, at->text)].value,
                                          .y = entry.remark ? NAN : value.median,
                                          .bottom = value.low,
                                          .top = value.high});
        entry.label = gb_keep_text(chart->memory, "%s on %s at %s=%s", at->variant,
                                   entry.record->device->id, key, at->text);
        gb_append(untimed, &entry);
    }
    drop_lone_points(lines);
    size_t times = most_times_on_a_line(lines);
    /* A setting's sweep within one case is a plot of that case. */
    bool is_detail = job->is_brief && strcmp(samples->sweep, samples->entry->problem->name) == 0;
    bool is_sweep =
        job->is_asked_for ? times >= 2 : times >= LEAST_UNASKED_VALUES && !has_words && !is_detail;
    chart->title = gb_keep(chart->memory, gb_case_title(samples->sweep));
    chart->y_label = gb_keep_text(chart->memory, "median %s", job->value_name);
    gb_add_lines(chart, job->study, lines, GB_Y_INTERVALS);
    gb_note_untimed(chart, (gb_entry *)untimed->data, untimed->len, false);
    if (!is_sweep)
        g_ptr_array_remove(job->charts, chart);
}

static void add_sweeps(const gb_chart_job *job, const gb_study_algorithm *algorithm,
                       const json_t *values, const char *key) {
    GPtrArray *memory = job->study->memory;
    g_autoptr(GPtrArray) sweeps = g_ptr_array_new();
    g_autofree sample *samples = gb_new(algorithm->entry_count, sizeof *samples);
    size_t count = 0;
    GB_EACH (entry, algorithm->entries, algorithm->entry_count) {
        const json_t *value =
            json_object_get(json_array_get(values, entry - job->study->entries), key);
        if (!value)
            continue;
        samples[count] = sample_of(entry, value, key, memory);
        samples[count].sweep_rank = gb_text_index(sweeps, samples[count].sweep);
        count++;
    }
    qsort(samples, count, sizeof *samples, compare_samples);
    for (size_t first = 0, end = 0; first < count; first = end) {
        bool varies = false;
        for (; end < count && samples[end].sweep_rank == samples[first].sweep_rank; end++)
            varies |= strcmp(samples[end].text, samples[first].text) != 0;
        if (varies)
            add_sweep(job, key, samples + first, end - first);
    }
}

gb_status gb_chart_scaling(const gb_chart_job *job) {
    const gb_study *study = job->study;
    const char *wanted = job->options->y ? NULL : job->options->x;
    json_auto_t *values = json_array();
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    GB_EACH (entry, study->entries, study->entry_count) {
        json_t *own = values_of(entry);
        json_array_append_new(values, own);
        for (void *at = json_object_iter(own); at; at = json_object_iter_next(own, at))
            gb_text_index(keys, json_object_iter_key(at));
    }
    bool is_known = !wanted;
    for (size_t i = 0; i < keys->len; i++) {
        const char *key = gb_keep_text(study->memory, "%s", (char *)keys->pdata[i]);
        if (wanted && strcasecmp(wanted, key) != 0)
            continue;
        is_known = true;
        GB_EACH (algorithm, study->algorithms, study->algorithm_count)
            add_sweeps(job, algorithm, values, key);
    }
    return is_known
               ? GB_OK
               : gb_fail_unknown("parameter", wanted, (const char *const *)keys->pdata, keys->len);
}

/* A heat map of two swept values. What else varies gets panels, which share one scale of colours.
 */

enum { LEAST_UNASKED_CELLS = 6 };

/* Those that have several values among the timed entries. */
static void find_swept_keys(const gb_study_algorithm *algorithm, GPtrArray *keys,
                            GPtrArray *memory) {
    json_auto_t *seen = json_object();
    GB_EACH (entry, algorithm->entries, algorithm->entry_count) {
        json_auto_t *values = entry->remark ? NULL : values_of(entry);
        for (void *at = json_object_iter(values); at; at = json_object_iter_next(values, at)) {
            const char *key = json_object_iter_key(at);
            json_t *earlier = json_object_get(seen, key), *value = json_object_iter_value(at);
            if (!earlier)
                json_object_set(seen, key, value);
            else if (!json_equal(earlier, value))
                gb_text_index(keys, gb_keep_text(memory, "%s", key));
        }
    }
}

/* Removes the wanted key, or without one the first, and gives it. NULL if there is none. */
static const char *take_key(GPtrArray *keys, const char *wanted) {
    for (size_t i = 0; i < keys->len; i++)
        if (!wanted || strcasecmp(wanted, keys->pdata[i]) == 0)
            return g_ptr_array_remove_index(keys, i);
    return NULL;
}

/* Its values stand at 0, 1, 2 and so on, in the order in which `texts` then has them. */
static gb_axis cell_axis(gb_chart *chart, const GArray *samples, GPtrArray *texts) {
    g_autoptr(GArray) sorted = g_array_copy((GArray *)samples);
    g_array_sort(sorted, compare_samples);
    gb_axis axis = {.is_tight = true};
    set_x_axis(chart, (sample *)sorted->data, sorted->len, texts, true);
    gb_axis_merge(&axis, &chart->x);
    axis.tics = chart->x.tics;
    axis.tic_count = chart->x.tic_count;
    return axis;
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

static gb_panel *panel_for(gb_chart *chart, GPtrArray *titles, const sample *across,
                           const char *y) {
    GPtrArray *memory = chart->memory;
    const gb_entry *entry = across->entry;
    const char *rest = gb_keep(memory, gb_case_title(sweep_name(across->sweep, y, memory)));
    const char *variant =
        gb_variant_label_without(entry, gb_keep_text(memory, "%s,%s", chart->x_label, y), memory);
    const char *title = gb_keep_text(memory, "%s on %s", variant, entry->record->device_label);
    size_t index = gb_text_index(titles, gb_keep_text(memory, "%s\n%s", title, rest));
    if (index == chart->panels->len)
        gb_add_panel(chart, title)->subtitle = strcmp(rest, chart->title) == 0 ? NULL : rest;
    return &g_array_index(chart->panels, gb_panel, index);
}

/* Gives the cells of its fullest panel. */
static size_t add_cells(const gb_chart_job *job, gb_chart *chart, const GArray *xs,
                        const GArray *ys) {
    gb_quantity quantity = job->study->quantity;
    g_autoptr(GPtrArray) columns = g_ptr_array_new(), rows = g_ptr_array_new(),
                         titles = g_ptr_array_new();
    chart->y = cell_axis(chart, ys, rows);
    chart->x = cell_axis(chart, xs, columns);
    chart->panel_width = fmax(17, 6 + 5.0 * columns->len);
    chart->panel_height = 2.5 * rows->len;
    gb_axis range = {.is_log = true};
    GB_EACH_IN (const sample, each, xs)
        gb_axis_include(&range, gb_entry_value(each->entry, quantity).median);
    size_t most = 0;
    for (size_t i = 0; i < xs->len; i++) {
        const sample *across = &g_array_index(xs, sample, i);
        double x = (double)gb_text_index(columns, across->text);
        double y = (double)gb_text_index(rows, g_array_index(ys, sample, i).text);
        double value = gb_entry_value(across->entry, quantity).median;
        gb_panel *panel = panel_for(chart, titles, across, chart->y_label);
        gb_append(
            gb_add_trace(chart, panel, GB_IN_NAMED_BOXES, cell_style(value, &range, quantity),
                         across->entry->full_name),
            &(gb_datum){x, y, x - 0.5, x + 0.5, y - 0.5, y + 0.5,
                        gb_keep_text(chart->memory, "%s", gb_value_text(value, quantity).text)});
        most = MAX(most, panel->traces->len);
    }
    gb_add_note(chart,
                gb_keep_text(chart->memory, "median %s, from %s to %s; darker is faster",
                             job->value_name, gb_value_text(range.least, quantity).text,
                             gb_value_text(range.most, quantity).text),
                GB_FAINT_INK);
    return most;
}

gb_status gb_chart_heatmap(const gb_chart_job *job, const gb_study_algorithm *algorithm) {
    GPtrArray *memory = job->study->memory;
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    find_swept_keys(algorithm, keys, memory);
    const char *y = job->options->y ? take_key(keys, job->options->y) : NULL;
    const char *x = take_key(keys, job->options->x);
    y = job->options->y ? y : take_key(keys, NULL);
    if (!x || !y || (keys->len && !job->is_asked_for))
        return GB_OK;
    g_autoptr(GArray) xs = GB_ARRAY_OF(sample), ys = GB_ARRAY_OF(sample);
    GB_EACH (entry, algorithm->entries, algorithm->entry_count) {
        json_auto_t *values = values_of(entry);
        if (entry->remark || !json_object_get(values, x) || !json_object_get(values, y))
            continue;
        sample across = sample_of(entry, json_object_get(values, x), x, memory);
        sample up = sample_of(entry, json_object_get(values, y), y, memory);
        gb_append(xs, &across);
        gb_append(ys, &up);
    }
    if (xs->len == 0)
        return GB_OK;
    gb_chart *chart = GB_ADD_CHART(job, .subject = algorithm->name, .title = algorithm->name,
                                   .x_label = x, .y_label = y);
    size_t cells = add_cells(job, chart, xs, ys);
    gb_note_untimed(chart, algorithm->entries, algorithm->entry_count, algorithm->case_count > 1);
    if (cells < LEAST_UNASKED_CELLS && !job->is_asked_for)
        g_ptr_array_remove(job->charts, chart);
    return GB_OK;
}
