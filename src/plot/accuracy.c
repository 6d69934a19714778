/* Error against the reference, in each iteration and against time, and a solver's convergence. Zero
 * has a place of its own on the log axis. A result that is not ok is only named, since its errors
 * may well be zero. */
#include <math.h>
#include <string.h>

#include "plot/plot.h"

#define EACH_ERROR(error, entry)                                                                   \
    GB_EACH (error, (entry)->profile->errors, (entry)->profile->error_count)

/* Of one output, or of all for NULL. NaN if it was not checked. */
static double largest_error(const gb_chart *chart, const gb_entry *entries, size_t count,
                            const char *output) {
    double largest = NAN;
    GB_EACH (entry, entries, count)
        EACH_ERROR (error, entry)
            if (!output || g_str_equal(output, error->output))
                largest = fmax(largest, error->largest[chart->plots->error]);
    return largest;
}

static void start_errors(gb_chart *chart) {
    static const char *const labels[GB_ERROR_KINDS] = {
        [GB_ERROR_RELATIVE] = "largest relative error",
        [GB_ERROR_ABSOLUTE] = "largest absolute error",
        [GB_ERROR_ULPS] = "largest error (ulps)",
        [GB_ERROR_BOUND] = "largest error over its bound",
    };
    chart->y.is_log = true;
    chart->y_label = labels[chart->plots->error];
    chart->panel_height = 16;
    GB_EACH_ENTRY (entry, chart)
        if (isinf(largest_error(chart, entry, 1, NULL)))
            gb_add_note(chart, "unbounded where the reference is 0, and not drawn", entry->label);
}

static bool are_all_alike(const GArray *traces) {
    GB_EACH_IN (const gb_trace, trace, traces) {
        const GArray *first = g_array_index(traces, gb_trace, 0).data, *other = trace->data;
        if (other->len != first->len ||
            memcmp(other->data, first->data, first->len * sizeof(gb_datum)) != 0)
            return false;
    }
    return traces->len > 1;
}

static void add_output_panel(gb_chart *chart, const gb_study_variant *variant, const char *output) {
    gb_panel *panel = gb_add_panel(chart, gb_join(variant->entries->variant_label, ": ", output));
    GB_EACH (entry, variant->entries, variant->count) {
        gb_trace line = {GB_POINTS, gb_entry_style(entry),
                         .name = gb_join(output, " of ", entry->label)};
        line.style.dash = 1;
        EACH_ERROR (error, entry) {
            if (!g_str_equal(error->output, output))
                continue;
            gb_draw(panel->traces, line,
                    (gb_datum){error->iteration, .y = error->largest[chart->plots->error]});
            gb_add_key(chart, entry->record->device_label, line.style);
        }
    }
    /* The last line then hides the others. */
    if (are_all_alike(panel->traces))
        panel->subtitle = gb_intern("the same on %u devices", panel->traces->len);
}

/* A panel for each output with an error. If the case has none at all, the first stands for them. */
gb_status gb_chart_error(gb_chart *chart) {
    bool has_errors = largest_error(chart, chart->entries, chart->entry_count, NULL) > 0,
         has_iterations = false;
    start_errors(chart);
    chart->x.unit = GB_UNIT_WHOLE;
    chart->x_label = "iteration";
    GB_EACH (variant, chart->owner->variants, chart->owner->variant_count) {
        g_autoptr(GPtrArray) outputs = g_ptr_array_new();
        GB_EACH (entry, variant->entries, variant->count) {
            if (!gb_entry_is_ok(entry))
                gb_note_untimed(chart, entry, entry->label);
            EACH_ERROR (error, entry) {
                gb_text_index(outputs, error->output);
                has_iterations |= error->iteration > 0;
            }
        }
        for (size_t i = 0; i < outputs->len; i++)
            if (has_errors
                    ? largest_error(chart, variant->entries, variant->count, outputs->pdata[i]) > 0
                    : i == 0)
                add_output_panel(chart, variant, outputs->pdata[i]);
        if (largest_error(chart, variant->entries, variant->count, NULL) == 0)
            gb_add_note(chart, "error 0 in every ok result", variant->entries->variant_label);
    }
    chart->is_dull = !has_errors || !has_iterations;
    return GB_OK;
}

/* It is dull unless the variants differ in their errors; the reference is no choice that anyone
 * has.
 */
gb_status gb_chart_tradeoff(gb_chart *chart) {
    start_errors(chart);
    chart->x = (gb_axis){GB_UNIT_TIME, .is_log = true};
    chart->x_label = gb_intern("median %s", chart->plots->time_name);
    chart->is_dull = true;
    gb_add_device_keys(chart);
    GB_EACH_IN (gb_key, key, chart->legend)
        key->style.point = 0;
    const gb_entry *first = gb_grid_entry(chart, 0);
    gb_panel *panel = NULL;
    GB_EACH_ENTRY (entry, chart) {
        double error = largest_error(chart, entry, 1, NULL);
        if (entry > first && entry->variant_index != first->variant_index &&
            islessgreater(error, largest_error(chart, first, 1, NULL)))
            chart->is_dull = false;
        if (entry->remark || !isfinite(error))
            continue;
        panel = panel ? panel : gb_add_panel(chart, NULL);
        gb_draw_entry(chart, panel, entry, entry->time.median, error);
    }
    return GB_OK;
}

/* An algorithm's objective after each iteration, against the time at which that iteration ends. */
gb_status gb_chart_convergence(gb_chart *chart) {
    chart->x = (gb_axis){GB_UNIT_TIME, .is_log = true};
    chart->x_label = "time at the end of each iteration";
    chart->panel_height = 18;
    gb_axis values = {0};
    GB_EACH_ENTRY (entry, chart) {
        const gb_profile *profile = entry->profile;
        if (entry->remark || !profile->objective ||
            (profile->iterations == 1 && !chart->is_asked_for))
            continue;
        chart->y_label = entry->record->objective;
        for (int i = 0; i < profile->iterations; i++) {
            if (profile->ends[i] <= 0)
                continue;
            gb_extend_line(chart, entry->variant_label, entry,
                           (gb_datum){profile->ends[i], .y = profile->objective[i]});
            gb_axis_include(&values, profile->objective[i], NAN);
        }
    }
    chart->y.is_log = values.least >= 0 && values.most > 10 * values.least;
    gb_arrange_lines(chart, GB_POINTS);
    return GB_OK;
}
