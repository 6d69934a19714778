#include "plot/chart.h"

#include <stdlib.h>
#include <string.h>

enum { PLUS = 1, CROSS, SQUARE = 5, CIRCLE = 7, TRIANGLE = 9, NABLA = 11, DIAMOND = 13 };
enum { PENTAGON = 15, HOLLOW = -1, DASH_TYPES = 5 };

/* Okabe and Ito's colours, which colour-blind readers can tell apart, then some of Paul Tol's. */
gb_style gb_entry_style(const gb_entry *entry) {
    static const struct {
        const char *id, *colour;
        int point;
    } devices[] = {
        {"reference", "#000000", SQUARE},        {"cpu", "#E69F00", DIAMOND},
        {"opencl:0", "#CC79A7", NABLA},          {"opencl:1", "#0072B2", TRIANGLE},
        {"opencl:2", "#56B4E9", NABLA + HOLLOW}, {"opencl:3", "#332288", TRIANGLE + HOLLOW},
        {"cuda:0", "#009E73", CIRCLE},           {"cuda:1", "#D55E00", PENTAGON},
        {"cuda:2", "#999933", CIRCLE + HOLLOW},  {"cuda:3", "#882255", PENTAGON + HOLLOW},
    };
    const char *id = entry->record->device->id, *colon = strchr(id, ':');
    if (colon)
        id = gb_intern("%.*s:%lu", (int)(colon - id), id, strtoul(colon + 1, NULL, 10) % 4);
    GB_EACH (device, devices, G_N_ELEMENTS(devices))
        if (g_str_equal(device->id, id))
            return (gb_style){device->colour, device->point, 0};
    return (gb_style){"#777777", SQUARE + HOLLOW, 0};
}

gb_style gb_variant_style(int index) {
    static const char *const colours[] = {"#0072B2", "#D55E00", "#009E73", "#CC79A7",
                                          "#E69F00", "#56B4E9", "#332288", "#999933"};
    static const int points[] = {
        SQUARE, CIRCLE, TRIANGLE + HOLLOW, DIAMOND,  CROSS,           CIRCLE + HOLLOW,
        NABLA,  PLUS,   SQUARE + HOLLOW,   TRIANGLE, DIAMOND + HOLLOW};
    return (gb_style){index < 0 ? "#000000" : colours[index % G_N_ELEMENTS(colours)],
                      points[(index + 1) % G_N_ELEMENTS(points)], MAX(index, 0) % DASH_TYPES + 1};
}

static void clear_trace(void *trace) {
    g_array_unref(((gb_trace *)trace)->data);
}

static void clear_panel(void *panel) {
    g_array_unref(((gb_panel *)panel)->traces);
}

static void clear_row(void *row) {
    g_array_unref(((gb_chart_row *)row)->marks);
}

static void clear_note(void *note) {
    g_ptr_array_unref(((gb_note *)note)->items);
}

GArray *gb_new_traces(void) {
    return GB_OWNING_ARRAY_OF(gb_trace, clear_trace);
}

gb_chart *gb_add_chart(GPtrArray *charts, const gb_chart *like) {
    gb_chart *chart = gb_keep(charts, g_memdup(like, sizeof *like));
    chart->panels = GB_OWNING_ARRAY_OF(gb_panel, clear_panel);
    chart->rows = GB_OWNING_ARRAY_OF(gb_chart_row, clear_row);
    chart->notes = GB_OWNING_ARRAY_OF(gb_note, clear_note);
    chart->lines = gb_new_traces();
    chart->legend = GB_ARRAY_OF(gb_key);
    chart->images = g_ptr_array_new();
    return chart;
}

void gb_free_chart(void *freed) {
    gb_chart *chart = freed;
    GArray *arrays[] = {chart->panels, chart->rows, chart->notes, chart->lines, chart->legend};
    GB_EACH (array, arrays, G_N_ELEMENTS(arrays))
        g_array_unref(*array);
    g_ptr_array_unref(chart->images);
    g_free(chart);
}

void gb_chart_algorithm(gb_chart *chart, const gb_study_algorithm *algorithm) {
    chart->subject = chart->title = algorithm->name;
    chart->cases = algorithm->cases;
    chart->case_count = algorithm->case_count;
    chart->entries = algorithm->entries;
    chart->entry_count = algorithm->entry_count;
}

void gb_chart_case(gb_chart *chart, const gb_study_case *problem) {
    gb_chart_algorithm(chart, &(gb_study_algorithm){problem->name, (gb_study_case *)problem, 1,
                                                    problem->entries, problem->count});
    chart->title = problem->title;
    chart->owner = problem;
}

gb_axis gb_axis_of_texts(const gb_chart *chart, const GPtrArray *texts) {
    gb_tic *tics = gb_keep(chart->study->memory, gb_new(texts->len, sizeof *tics));
    for (size_t i = 0; i < texts->len; i++)
        tics[i] = (gb_tic){(double)i, texts->pdata[i]};
    gb_axis axis = {.is_tight = true, .tics = tics, .tic_count = texts->len};
    gb_axis_include(&axis, -0.5, texts->len - 0.5);
    return axis;
}

gb_axis gb_value_axis(const gb_study *study) {
    if (study->quantity == GB_SHOW_CEILING)
        return (gb_axis){GB_UNIT_PERCENT, .from_zero = true};
    if (study->quantity == GB_SHOW_TIME)
        return (gb_axis){GB_UNIT_TIME, .is_log = true};
    return (gb_axis){.is_log = study->device_count > 1, .from_zero = study->device_count == 1};
}

/* ---- Rows ---- */

static const char *remark_ink(const gb_entry *entry) {
    return gb_entry_has_failed(entry) ? GB_ALARM_INK : GB_FAINT_INK;
}

gb_chart_row *gb_add_row(gb_chart *chart, const char *heading, const char *label) {
    return gb_append(chart->rows, &(gb_chart_row){heading, label, .marks = GB_ARRAY_OF(gb_mark)});
}

gb_chart_row *gb_add_entry_row(gb_chart *chart, const gb_entry *entry, const char *heading,
                               const char *label) {
    gb_chart_row *row = gb_add_row(chart, g_strcmp0(heading, label) ? heading : NULL, label);
    row->value = entry->remark;
    row->ink = entry->remark ? remark_ink(entry) : NULL;
    return row;
}

void gb_add_mark(gb_chart *chart, gb_chart_row *row, gb_mark mark) {
    gb_append(row->marks, &mark);
    gb_axis_include(&chart->x, mark.low, mark.high);
}

/* ---- Panels ---- */

gb_panel *gb_add_panel(gb_chart *chart, const char *title) {
    return gb_append(chart->panels,
                     &(gb_panel){title, .x = chart->x, .y = chart->y, .traces = gb_new_traces()});
}

gb_panel *gb_add_entry_panel(gb_chart *chart, const gb_entry *entry) {
    gb_panel *panel = gb_add_panel(chart, entry->label);
    panel->mark = gb_entry_style(entry);
    return panel;
}

const gb_entry *gb_grid_entry(const gb_chart *chart, size_t index) {
    return &chart->entries[(index + gb_entry_is_reference(chart->entries)) % chart->entry_count];
}

void gb_draw(GArray *traces, gb_trace trace, gb_datum datum) {
    GB_EACH_IN (gb_trace, known, traces)
        if (g_str_equal(known->name, trace.name) && known->style.point == trace.style.point &&
            known->style.colour == trace.style.colour)
            trace.data = known->data;
    if (!trace.data) {
        trace.data = GB_ARRAY_OF(gb_datum);
        gb_append(traces, &trace);
    }
    gb_append(trace.data, &datum);
}

void gb_draw_entry(gb_chart *chart, gb_panel *panel, const gb_entry *entry, double x, double y) {
    gb_style style = {GB_FAINT_INK, .point = gb_variant_style(entry->variant_index - 1).point};
    gb_add_key(chart, entry->variant_label, style);
    style.colour = gb_entry_style(entry).colour;
    gb_draw(panel->traces, (gb_trace){GB_POINTS, style, .name = entry->full_name},
            (gb_datum){x, .y = y});
}

/* ---- Lines ---- */

enum { MOST_LINES_IN_A_PANEL = 6 };

void gb_extend_line(gb_chart *chart, const char *variant, const gb_entry *entry, gb_datum datum) {
    const char *name = gb_intern("%s on %s", variant, entry->record->device->id);
    gb_draw(chart->lines, (gb_trace){.name = name, .variant = variant, .entry = entry}, datum);
}

static void place_line(gb_chart *chart, gb_panel *panel, gb_trace line, const char *key) {
    g_array_ref(line.data);
    gb_append(panel->traces, &line);
    gb_add_key(chart, key, line.style);
}

/* The reference stands in every panel. */
static void add_variant_panel(gb_chart *chart, const char *variant) {
    gb_panel *panel = gb_add_panel(chart, variant);
    for (size_t i = 0; i < chart->study->device_count; i++) {
        GB_EACH_IN (gb_trace, line, chart->lines) {
            line->style = gb_entry_style(line->entry);
            line->style.dash = 1;
            if (line->entry->device_index == i &&
                (g_str_equal(line->variant, variant) || gb_entry_is_reference(line->entry)))
                place_line(chart, panel, *line, line->entry->record->device_label);
        }
    }
}

/* The only device, if there is one, is its title. */
static void add_shared_panel(gb_chart *chart, GPtrArray *variants, const char *device) {
    gb_panel *panel = gb_add_panel(chart, device);
    GB_EACH_IN (gb_trace, line, chart->lines) {
        bool is_reference = gb_entry_is_reference(line->entry);
        const char *key = line->variant;
        line->style = gb_variant_style(is_reference ? -1 : (int)gb_text_index(variants, key));
        if (!device && !is_reference) {
            line->style.colour = gb_entry_style(line->entry).colour;
            key = gb_join(key, " on ", line->entry->record->device_label);
        }
        place_line(chart, panel, *line, key);
    }
}

void gb_arrange_lines(gb_chart *chart, gb_trace_kind kind) {
    g_autoptr(GPtrArray) variants = g_ptr_array_new(), devices = g_ptr_array_new();
    GB_EACH_IN (gb_trace, line, chart->lines) {
        line->kind = kind;
        gb_text_index(devices, line->entry->record->device_label);
        if (!gb_entry_is_reference(line->entry))
            gb_text_index(variants, line->variant);
    }
    if (variants->len == 1 || (variants->len && chart->lines->len > MOST_LINES_IN_A_PANEL))
        for (size_t i = 0; i < variants->len; i++)
            add_variant_panel(chart, variants->pdata[i]);
    else if (chart->lines->len)
        add_shared_panel(chart, variants, devices->len == 1 ? *devices->pdata : NULL);
}

/* ---- Keys and notes ---- */

void gb_add_key(gb_chart *chart, const char *text, gb_style style) {
    GB_EACH_IN (const gb_key, key, chart->legend)
        if (g_str_equal(key->text, text))
            return;
    gb_append(chart->legend, &(gb_key){text, style});
}

void gb_add_device_keys(gb_chart *chart) {
    for (size_t i = 0; i < chart->study->device_count; i++)
        GB_EACH_ENTRY (entry, chart)
            if (!entry->remark && entry->device_index == i)
                gb_add_key(chart, entry->record->device_label, gb_entry_style(entry));
}

static void add_note(gb_chart *chart, const char *text, const char *item, const char *ink) {
    gb_note *note = NULL;
    GB_EACH_IN (gb_note, known, chart->notes)
        note = g_str_equal(known->text, text) ? known : note;
    note = note ? note : gb_append(chart->notes, &(gb_note){text, ink, g_ptr_array_new()});
    if (item)
        gb_text_index(note->items, item);
}

void gb_add_note(gb_chart *chart, const char *text, const char *item) {
    add_note(chart, text, item, GB_FAINT_INK);
}

bool gb_is_only_checked(const gb_entry *entry) {
    return entry->record->is_untimed && !gb_entry_has_failed(entry);
}

void gb_note_untimed(gb_chart *chart, const gb_entry *entry, const char *label) {
    const char *text = entry->remark;
    if (!text || gb_is_only_checked(entry))
        return;
    if (chart->case_count > 1 && gb_entry_has_failed(entry))
        label = gb_join(label, " in ", entry->problem->name);
    else if (chart->case_count > 1)
        text = gb_intern("%s in some cases", text);
    add_note(chart, text, label, remark_ink(entry));
}

bool gb_is_charted(const gb_study_case *problem) {
    GB_EACH (entry, problem->entries, problem->count)
        if (!gb_is_only_checked(entry))
            return true;
    return false;
}
