/* For each algorithm, a panel per device: its measured ceilings as roofs, and beneath them a point
 * for each result, from the least bytes and the operations that its case declares. */
#include <string.h>

#include "plot/kinds/kinds.h"
#include "results/load.h"

enum { ARITHMETICS = 2 };
static const char *const arithmetics[ARITHMETICS] = {"f32", "f64"};

typedef struct {
    double memory, arithmetic[ARITHMETICS]; /* GB/s and GFLOP/s; 0 where not measured */
} ceilings;

static gb_status read_ceilings(const gb_entry *entry, ceilings *measured) {
    g_autoptr(GArray) list = NULL;
    gb_status status = gb_load_ceilings(entry->run->stored.store, entry->record->device_id, &list);
    GB_EACH_IN (const gb_ceiling_record, ceiling, list) {
        if (strcmp(ceiling->resource, "memory") == 0)
            measured->memory = ceiling->rate;
        for (int j = 0; j < ARITHMETICS; j++)
            if (strcmp(ceiling->resource, arithmetics[j]) == 0)
                measured->arithmetic[j] = ceiling->rate;
    }
    return status;
}

static bool has_point(const gb_entry *entry, const char *device_label) {
    return !entry->remark && *entry->record->arithmetic && !*entry->record->ceiling_of &&
           entry->record->least_bytes > 0 && entry->record->operations > 0 &&
           strcmp(entry->record->device_label, device_label) == 0;
}

static const char *rate_text(gb_chart *chart, double billions, const char *unit) {
    double shown = billions < 999.5 ? billions : billions / 1000;
    return gb_keep_text(chart->memory, "%.3g\u00A0%c%s", shown, billions < 999.5 ? 'G' : 'T', unit);
}

static void add_roof(gb_chart *chart, gb_panel *panel, double memory, double peak, int arithmetic) {
    const double far = 1e6, ridge = peak / memory;
    const gb_style style = {GB_FAINT_INK, .dash = arithmetic + 1};
    const char *name = gb_keep_text(chart->memory, "%s ceiling", arithmetics[arithmetic]);
    GArray *roof = gb_add_trace(chart, panel, GB_AS_GUIDE, style, name);
    gb_append(roof, &(gb_datum){.x = ridge / far, .y = peak / far});
    gb_append(roof, &(gb_datum){.x = ridge, .y = peak});
    gb_append(roof, &(gb_datum){.x = ridge * far, .y = peak});
    gb_axis_include(&panel->x, ridge / 8);
    gb_axis_include(&panel->x, ridge * 4);
    gb_axis_include(&panel->y, peak);
    gb_add_key(chart, name, style);
    panel->subtitle = gb_keep_text(chart->memory, "%s, %s\u00A0%s", panel->subtitle,
                                   arithmetics[arithmetic], rate_text(chart, peak, "FLOP/s"));
}

static gb_status add_device(gb_chart *chart, const gb_study_algorithm *algorithm,
                            const gb_entry *first, GPtrArray *unmeasured) {
    const gb_entry *end = algorithm->entries + algorithm->entry_count;
    ceilings measured = {0};
    if (read_ceilings(first, &measured))
        return gb_failure();
    bool has_roof[ARITHMETICS] = {0};
    for (const gb_entry *entry = first; entry < end; entry++)
        for (int i = 0; i < ARITHMETICS; i++)
            has_roof[i] |= has_point(entry, first->record->device_label) && measured.memory > 0 &&
                           measured.arithmetic[i] > 0 &&
                           strcmp(entry->record->arithmetic, arithmetics[i]) == 0;
    if (!has_roof[0] && !has_roof[1]) {
        gb_text_index(unmeasured, first->record->device->id);
        return GB_OK;
    }
    gb_panel *panel = gb_add_panel(chart, first->record->device_label);
    panel->subtitle = rate_text(chart, measured.memory, "B/s");
    for (int i = 0; i < ARITHMETICS; i++)
        if (has_roof[i])
            add_roof(chart, panel, measured.memory, measured.arithmetic[i], i);
    for (const gb_entry *entry = first; entry < end; entry++)
        if (has_point(entry, first->record->device_label))
            gb_add_entry_point(chart, panel, entry,
                               entry->record->operations / entry->record->least_bytes,
                               entry->record->operations / entry->time.median);
    return GB_OK;
}

gb_status gb_chart_roofline(const gb_chart_job *job, const gb_study_algorithm *algorithm) {
    gb_chart *chart =
        GB_ADD_CHART(job, .subject = algorithm->name, .title = algorithm->name, .x.is_log = true,
                     .y.is_log = true, .has_own_y = true, .panel_width = 20,
                     .x_label = "arithmetic intensity (FLOP/byte)");
    chart->y_label = job->uses_kernel_times ? "GFLOP/s in kernels" : "GFLOP/s";
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    g_autoptr(GPtrArray) unmeasured = g_ptr_array_new();
    for (size_t i = 0; i < job->study->device_count; i++) {
        GB_EACH (entry, algorithm->entries, algorithm->entry_count) {
            size_t known = seen->len;
            if (entry->device_index == i && has_point(entry, entry->record->device_label) &&
                gb_text_index(seen, entry->record->device_label) == known &&
                add_device(chart, algorithm, entry, unmeasured))
                return gb_failure();
        }
    }
    gb_note_list(chart, "ceilings not measured", unmeasured, GB_FAINT_INK);
    gb_note_untimed(chart, algorithm->entries, algorithm->entry_count, algorithm->case_count > 1);
    return GB_OK;
}
