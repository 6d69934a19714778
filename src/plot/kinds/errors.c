/* Error against the reference: in each iteration, and against time. Zero has a place of its own on
 * the log axis. A result that is not ok is only named, since its errors may well be zero. */
#include <math.h>
#include <string.h>

#include "plot/kinds/kinds.h"

static const char *const axis_labels[GB_ERROR_KINDS] = {
    [GB_ERROR_RELATIVE] = "largest relative error",
    [GB_ERROR_ABSOLUTE] = "largest absolute error",
    [GB_ERROR_ULPS] = "largest error (ulps)",
    [GB_ERROR_BOUND] = "largest error over its bound",
};

/* Of one output, or of all for NULL. NaN if it was not checked. */
static double largest_error(const gb_chart_job *job, const gb_entry *entry, const char *output) {
    double largest = NAN;
    GB_EACH (error, entry->profile->errors, entry->profile->error_count)
        if (!output || strcmp(output, error->output) == 0)
            largest = fmax(largest, error->largest[job->error]);
    return largest;
}

static bool any_error(const gb_chart_job *job, const gb_entry *entries, size_t count,
                      const char *output) {
    for (size_t i = 0; i < count; i++)
        if (largest_error(job, &entries[i], output) > 0)
            return true;
    return false;
}

static void note_infinite(const gb_chart_job *job, gb_chart *chart, const gb_study_case *problem) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < problem->count; i++)
        if (isinf(largest_error(job, &problem->entries[i], NULL)))
            gb_text_index(names, problem->entries[i].label);
    gb_note_list(chart, "unbounded where the reference is 0, and not drawn", names, GB_FAINT_INK);
}

static bool are_all_alike(const GArray *traces) {
    GB_EACH_IN (const gb_trace, trace, traces) {
        const GArray *first = g_array_index(traces, gb_trace, 0).data, *other = trace->data;
        if (other->len != first->len)
            return false;
        for (size_t i = 0; other != first && i < first->len; i++)
            if (g_array_index(other, gb_datum, i).y != g_array_index(first, gb_datum, i).y)
                return false;
    }
    return traces->len > 1;
}

static void add_output_panel(const gb_chart_job *job, gb_chart *chart, const gb_entry *entries,
                             size_t count, const char *output) {
    gb_panel *panel =
        gb_add_panel(chart, gb_keep_text(chart->memory, "%s: %s", entries->variant_label, output));
    GB_EACH (entry, entries, count) {
        gb_style style = gb_entry_style(entry);
        style.dash = 1;
        GArray *trace = gb_add_trace(chart, panel, GB_AT_POINTS, style,
                                     gb_keep_text(chart->memory, "%s of %s", output, entry->label));
        GB_EACH (error, entry->profile->errors, entry->profile->error_count)
            if (strcmp(error->output, output) == 0)
                gb_append(trace,
                          &(gb_datum){.x = error->iteration, .y = error->largest[job->error]});
        if (trace->len)
            gb_add_key(chart, entry->record->device_label, style);
    }
    /* The last line then hides the others. */
    if (are_all_alike(panel->traces))
        panel->subtitle = gb_keep_text(chart->memory, "the same on %zu devices", count);
}

/* A panel for each output with an error. If the case has none at all, the first stands for them. */
static void add_variant_panels(const gb_chart_job *job, gb_chart *chart, const gb_entry *entries,
                               size_t count, bool draws_zeros, GPtrArray *errorless) {
    g_autoptr(GPtrArray) outputs = g_ptr_array_new();
    GB_EACH (entry, entries, count)
        for (size_t i = 0; i < entry->profile->error_count; i++)
            gb_text_index(outputs, entry->profile->errors[i].output);
    for (size_t i = 0; i < outputs->len; i++) {
        const char *output = outputs->pdata[i];
        if (any_error(job, entries, count, output) || (draws_zeros && i == 0))
            add_output_panel(job, chart, entries, count, output);
    }
    if (outputs->len && !any_error(job, entries, count, NULL))
        gb_text_index(errorless, entries->variant_label);
}

static void note_not_ok(gb_chart *chart, const gb_study_case *problem) {
    g_autoptr(GArray) entries = GB_ARRAY_OF(gb_entry);
    GB_EACH (entry, problem->entries, problem->count)
        if (!gb_entry_is_ok(entry))
            gb_append(entries, entry);
    gb_note_untimed(chart, (gb_entry *)entries->data, entries->len, false);
}

static bool has_iterations(const gb_study_case *problem) {
    GB_EACH (entry, problem->entries, problem->count)
        for (size_t i = 0; i < entry->profile->error_count; i++)
            if (entry->profile->errors[i].iteration > 0)
                return true;
    return false;
}

gb_status gb_chart_error(const gb_chart_job *job, const gb_study_case *problem) {
    bool has_errors = any_error(job, problem->entries, problem->count, NULL);
    if (!job->is_asked_for && !(has_errors && has_iterations(problem)))
        return GB_OK;
    gb_chart *chart = GB_ADD_CHART(job, .owner = problem, .x.unit = GB_UNIT_WHOLE, .y.is_log = true,
                                   .panel_height = 16, .x_label = "iteration",
                                   .y_label = axis_labels[job->error]);
    g_autoptr(GPtrArray) errorless = g_ptr_array_new();
    GB_EACH (variant, problem->variants, problem->variant_count)
        add_variant_panels(job, chart, variant->entries, variant->count, !has_errors, errorless);
    gb_note_list(chart, "error 0 in every ok result", errorless, GB_FAINT_INK);
    note_infinite(job, chart, problem);
    note_not_ok(chart, problem);
    return GB_OK;
}

/* In their errors; the reference is no choice that anyone has. */
static bool variants_differ(const gb_chart_job *job, const gb_study_case *problem) {
    const gb_entry *first = problem->entries + gb_entry_is_reference(problem->entries);
    for (const gb_entry *entry = first; entry < problem->entries + problem->count; entry++)
        if (entry->variant_index != first->variant_index &&
            islessgreater(largest_error(job, entry, NULL), largest_error(job, first, NULL)))
            return true;
    return false;
}

gb_status gb_chart_tradeoff(const gb_chart_job *job, const gb_study_case *problem) {
    if (!job->is_asked_for && !variants_differ(job, problem))
        return GB_OK;
    gb_chart *chart =
        GB_ADD_CHART(job, .owner = problem, .x = {GB_UNIT_TIME, .is_log = true}, .y.is_log = true,
                     .panel_height = 16, .y_label = axis_labels[job->error]);
    chart->x_label = gb_keep_text(chart->memory, "median %s", job->time_name);
    gb_panel *panel = gb_add_panel(chart, NULL);
    gb_add_colour_keys(chart, job->study, problem->entries, problem->count);
    GB_EACH (entry, problem->entries, problem->count) {
        double error = largest_error(job, entry, NULL);
        if (!entry->remark && isfinite(error))
            gb_add_entry_point(chart, panel, entry, entry->time.median, error);
    }
    note_infinite(job, chart, problem);
    gb_note_untimed(chart, problem->entries, problem->count, false);
    if (panel->traces->len == 0)
        g_ptr_array_remove(job->charts, chart);
    return GB_OK;
}

/* An algorithm's objective after each iteration, against the time at which that iteration ends. */

gb_status gb_chart_convergence(const gb_chart_job *job, const gb_study_case *problem) {
    gb_chart *chart =
        GB_ADD_CHART(job, .owner = problem, .x = {GB_UNIT_TIME, .is_log = true}, .panel_height = 18,
                     .x_label = "time at the end of each iteration");
    GArray *lines = gb_chart_array(chart, sizeof(gb_chart_line));
    gb_axis values = {0};
    GB_EACH (entry, problem->entries, problem->count) {
        const gb_profile *profile = entry->profile;
        if (entry->remark || !profile->objective ||
            (profile->iterations == 1 && !job->is_asked_for))
            continue;
        chart->y_label = entry->record->objective;
        gb_chart_line *line = gb_find_line(chart, lines, entry->variant_label, entry);
        for (int i = 0; i < profile->iterations; i++) {
            if (profile->ends[i] <= 0)
                continue;
            gb_append(line->data, &(gb_datum){.x = profile->ends[i], .y = profile->objective[i]});
            gb_axis_include(&values, profile->objective[i]);
        }
    }
    chart->y.is_log = values.least >= 0 && values.most > 10 * values.least;
    if (lines->len)
        gb_add_lines(chart, job->study, lines, GB_AT_POINTS);
    gb_note_untimed(chart, problem->entries, problem->count, false);
    return GB_OK;
}
