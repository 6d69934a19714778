/* For each algorithm, a panel per device: its measured ceilings as roofs, and beneath them a point
 * for each result, from the least bytes and the operations that its case declares. */
#include "plot/plot.h"

/* In GB/s or GFLOP/s; 0 if it was not measured. */
static double ceiling_of(const GArray *ceilings, const char *resource) {
    GB_EACH_IN (const gb_ceiling_record, ceiling, ceilings)
        if (g_str_equal(ceiling->resource, resource))
            return ceiling->rate;
    return 0;
}

static bool has_point(const gb_entry *entry) {
    const gb_measurement_record *record = entry->record;
    return !entry->remark && *record->arithmetic && !*record->ceiling_of &&
           record->least_bytes > 0 && record->operations > 0;
}

static const char *rate_text(double billions, const char *unit) {
    return gb_intern("%.3g\u00A0%c%s", billions < 999.5 ? billions : billions / 1000,
                     billions < 999.5 ? 'G' : 'T', unit);
}

static void add_roof(gb_chart *chart, gb_panel *panel, double memory, double peak,
                     const char *arithmetic) {
    const double far = 1e6, ridge = peak / memory;
    gb_trace roof = {GB_GUIDE,
                     {GB_FAINT_INK, .dash = g_str_equal(arithmetic, "f32") ? 1 : 2},
                     .name = gb_intern("%s ceiling", arithmetic)};
    gb_draw(panel->traces, roof, (gb_datum){ridge / far, .y = peak / far});
    gb_draw(panel->traces, roof, (gb_datum){ridge, .y = peak});
    gb_draw(panel->traces, roof, (gb_datum){ridge * far, .y = peak});
    gb_axis_include(&panel->x, ridge / 8, ridge * 4);
    gb_axis_include(&panel->y, peak, peak);
    gb_add_key(chart, roof.name, roof.style);
    panel->subtitle =
        gb_intern("%s, %s\u00A0%s", panel->subtitle, arithmetic, rate_text(peak, "FLOP/s"));
}

static gb_status add_device(gb_chart *chart, const gb_entry *first) {
    const char *device = first->record->device_label;
    g_autoptr(GArray) ceilings = NULL;
    if (gb_load_ceilings(first->run->stored.store, first->record->device_id, &ceilings))
        return gb_failure();
    double memory = ceiling_of(ceilings, "memory");
    g_autoptr(GPtrArray) roofs = g_ptr_array_new();
    GB_EACH_ENTRY (entry, chart)
        if (has_point(entry) && g_str_equal(entry->record->device_label, device) && memory > 0 &&
            ceiling_of(ceilings, entry->record->arithmetic) > 0)
            gb_text_index(roofs, entry->record->arithmetic);
    if (roofs->len == 0) {
        gb_add_note(chart, "ceilings not measured", first->record->device->id);
        return GB_OK;
    }
    gb_panel *panel = gb_add_panel(chart, device);
    panel->subtitle = rate_text(memory, "B/s");
    GB_EACH (roof, (const char **)roofs->pdata, roofs->len)
        add_roof(chart, panel, memory, ceiling_of(ceilings, *roof), *roof);
    GB_EACH_ENTRY (entry, chart)
        if (has_point(entry) && g_str_equal(entry->record->device_label, device))
            gb_draw_entry(chart, panel, entry,
                          entry->record->operations / entry->record->least_bytes,
                          entry->record->operations / entry->time.median);
    return GB_OK;
}

gb_status gb_chart_roofline(gb_chart *chart) {
    chart->x.is_log = chart->y.is_log = true;
    chart->panel_width = 20;
    chart->x_label = "arithmetic intensity (FLOP/byte)";
    chart->y_label = chart->plots->uses_kernel_times ? "GFLOP/s in kernels" : "GFLOP/s";
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < chart->study->device_count; i++)
        GB_EACH_ENTRY (entry, chart)
            if (entry->device_index == i && has_point(entry) &&
                g_hash_table_add(seen, (char *)entry->record->device_label) &&
                add_device(chart, entry))
                return gb_failure();
    return GB_OK;
}
