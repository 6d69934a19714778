#include "plot/plot.h"

#include <math.h>
#include <string.h>

enum { MOST_CASES_IN_DETAIL = 3 };

typedef struct {
    const char *name, *caption, *needs;
    gb_charter *fill;
    enum { OF_STUDY, OF_ALGORITHM, OF_CASE } scope;
    bool shows_rates;
    bool names_untimed; /* in its own way; else a note does */
} chart_kind;

#define DATAPOINTS "a timed result with datapoints"

static const chart_kind kinds[] = {
    {"fastest", "What is fastest", "two timed results of one case", gb_chart_fastest,
     .scope = OF_STUDY, .names_untimed = true},
    {"compare", "Two runs compared", "two runs that share a result", gb_chart_compare, OF_ALGORITHM,
     .names_untimed = true},
    {"speedup", "Speed-up", "a timed --baseline, and another result of its case", gb_chart_speedup,
     .scope = OF_STUDY, .names_untimed = true},
    {"scaling", "Scaling", "timed results that differ in one parameter or setting alone",
     gb_chart_scaling, OF_ALGORITHM, .shows_rates = true, .names_untimed = true},
    {"heatmap", "Two sweeps", "timed results that differ in two parameters or settings",
     gb_chart_heatmap, OF_ALGORITHM, .shows_rates = true},
    {"roofline", "Roofline on the measured ceilings",
     "floating-point results, and their device's ceilings: gpubench run --suite ceilings",
     gb_chart_roofline, .scope = OF_ALGORITHM},
    {"time", "Time by variant and device", "a result", gb_chart_time, OF_ALGORITHM,
     .shows_rates = true, .names_untimed = true},
    {"stages", "Where the time goes", DATAPOINTS, gb_chart_stages, OF_CASE, .names_untimed = true},
    {"iterations", "Time per iteration, stacked by stage", DATAPOINTS, gb_chart_iterations,
     .scope = OF_CASE},
    {"timeline", "Transfers and kernels on a timeline", DATAPOINTS, gb_chart_timeline,
     .scope = OF_CASE},
    {"convergence", "Convergence", "a timed result whose algorithm has an objective",
     gb_chart_convergence, .scope = OF_CASE},
    {"error", "Error per iteration", "an ok result that was checked", gb_chart_error, OF_CASE,
     .names_untimed = true},
    {"tradeoff", "Error against speed", "a timed result that was checked", gb_chart_tradeoff,
     .scope = OF_CASE},
    {"history", "History", "a result that was timed in two runs of its database", gb_chart_history,
     .scope = OF_CASE},
};

static gb_status ask_for(const char *comma_list, bool *asked) {
    g_auto(GStrv) names = gb_split_commas(comma_list);
    for (int i = 0, kind = 0; names[i]; i++) {
        if (strcasecmp(names[i], "all") == 0)
            continue;
        if (GB_CHOOSE("kind", names[i], kinds, &kind))
            return gb_failure();
        asked[kind] = true;
    }
    return GB_OK;
}

static gb_status read_values(gb_plots *plots) {
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    GB_EACH_ENTRY (entry, &plots->study) {
        json_t *values = json_object();
        if (entry->record->run->threads > 0)
            json_object_set_new(values, "threads", json_integer(entry->record->run->threads));
        json_object_update_new(values, json_loads(entry->record->problem.parameters, 0, NULL));
        json_object_update_new(values, json_loads(entry->settings, 0, NULL));
        json_array_append_new(plots->values, values);
        for (void *at = json_object_iter(values); at; at = json_object_iter_next(values, at))
            gb_text_index(keys, json_object_iter_key(at));
    }
    const char *wanted[] = {plots->options.x, plots->options.y};
    GB_EACH (name, wanted, G_N_ELEMENTS(wanted))
        if (*name &&
            gb_choose("parameter", *name, keys->pdata, keys->len, sizeof(char *), &(int){0}))
            return gb_failure();
    return GB_OK;
}

static gb_status read_options(gb_plots *plots, bool *asked) {
    static const char *const times[] = {"total", "kernel"};
    static const char *const errors[GB_ERROR_KINDS] = {"relative", "absolute", "ulps", "bound"};
    const gb_chart_options *options = &plots->options;
    gb_study *study = &plots->study;
    int time = 0, cases = 0;
    if ((options->time && GB_CHOOSE("time", options->time, times, &time)) ||
        (options->error && GB_CHOOSE("error", options->error, errors, &plots->error)) ||
        (options->kinds && ask_for(options->kinds, asked)) ||
        ((options->x || options->y) && ask_for(options->y ? "heatmap" : "scaling", asked)) ||
        (options->baseline && ask_for("speedup", asked)) ||
        (time ? gb_study_use_kernel_times(study) : gb_study_load_profiles(study)) ||
        gb_study_use_quantity(study, options->value))
        return gb_failure();
    GB_EACH (problem, study->cases, study->case_count)
        cases += gb_is_charted(problem);
    plots->is_brief = !options->kinds && cases > MOST_CASES_IN_DETAIL;
    plots->uses_kernel_times = time;
    plots->time_name = time ? "kernel time" : "time";
    plots->value_name = study->quantity ? gb_quantity_name(study->quantity) : plots->time_name;
    return read_values(plots);
}

static gb_status fill_charts(gb_plots *plots, const chart_kind *kind, gb_chart like) {
    const gb_study *study = &plots->study;
    size_t count = kind->scope == OF_CASE        ? study->case_count
                   : kind->scope == OF_ALGORITHM ? study->algorithm_count
                                                 : 1;
    for (size_t i = 0; i < count; i++) {
        gb_chart *chart = gb_add_chart(plots->charts, &like);
        if (kind->scope == OF_CASE)
            gb_chart_case(chart, &study->cases[i]);
        else if (kind->scope == OF_ALGORITHM)
            gb_chart_algorithm(chart, &study->algorithms[i]);
        if (kind->fill(chart))
            return gb_failure();
        for (size_t j = 0; j < chart->entry_count && !kind->names_untimed; j++)
            gb_note_untimed(chart, &chart->entries[j], chart->entries[j].label);
    }
    return GB_OK;
}

static gb_status add_charts(gb_plots *plots, const chart_kind *kind, bool is_asked_for) {
    size_t before = plots->charts->len;
    if (fill_charts(plots, kind,
                    (gb_chart){kind->name, kind->caption, .is_asked_for = is_asked_for,
                               .plots = plots, .study = &plots->study}))
        return gb_failure();
    for (size_t i = plots->charts->len; i-- > before;) {
        const gb_chart *chart = plots->charts->pdata[i];
        if (chart->panels->len + chart->rows->len == 0 || (chart->is_dull && !is_asked_for))
            g_ptr_array_remove_index(plots->charts, i);
    }
    if (is_asked_for && plots->charts->len == before)
        return gb_fail(GB_BAD_INPUT, "a %s plot needs %s", kind->name, kind->needs);
    return GB_OK;
}

gb_status gb_plots_open(const gb_plot_request *request, gb_plots *plots) {
    *plots = (gb_plots){.options = request->charts,
                        .values = json_array(),
                        .charts = g_ptr_array_new_with_free_func(gb_free_chart)};
    bool asked[G_N_ELEMENTS(kinds)] = {0};
    if (gb_study_open(request->database, request->runs, request->run_count, &request->selector,
                      &plots->study))
        return gb_failure();
    if (!*request->out)
        return gb_fail(GB_BAD_INPUT, "--out needs a name");
    if (plots->study.entry_count == 0)
        return gb_fail(GB_BAD_INPUT, "there are no results to plot");
    if (read_options(plots, asked))
        return gb_failure();
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        bool has_value = kinds[i].shows_rates || plots->study.quantity == GB_SHOW_TIME;
        if (asked[i] && !has_value)
            return gb_fail(GB_BAD_INPUT, "--value goes with time, scaling and heatmap, not %s",
                           kinds[i].name);
        bool suits = gb_list_allows(plots->options.kinds, "all") && has_value &&
                     !(plots->is_brief && kinds[i].scope == OF_CASE);
        if ((asked[i] || suits) && add_charts(plots, &kinds[i], asked[i]))
            return gb_failure();
    }
    return GB_OK;
}

void gb_plots_close(gb_plots *plots) {
    g_ptr_array_unref(plots->charts);
    g_clear_pointer(&plots->changes, g_array_unref);
    json_decref(plots->values);
    gb_study_close(&plots->study);
}

/* A name, or a width in mm, cm, in, pt or px. */
static gb_status read_size(const char *size, gb_page *page) {
    enum { LEAST_WIDTH = 240, MOST_WIDTH = 4000 };
    static const struct {
        const char *name, *length;
    } sizes[] = {{"screen", "880px"}, {"page", "7in"}, {"column", "3.33in"}};
    static const struct {
        const char *name;
        double pixels;
    } units[] = {{"px", 1}, {"mm", 96 / 25.4}, {"cm", 96 / 2.54}, {"in", 96}, {"pt", 96 / 72.27}};
    int named = -1, unit = 0;
    if (g_ascii_isalpha(*size) && GB_CHOOSE("size", size, sizes, &named))
        return gb_failure();
    char *rest = NULL;
    double width = strtod(named < 0 ? size : sizes[named].length, &rest);
    width *= GB_CHOOSE("unit", rest + strspn(rest, " "), units, &unit) ? 0 : units[unit].pixels;
    if (!(width >= LEAST_WIDTH && width <= MOST_WIDTH))
        return gb_fail(
            GB_BAD_INPUT,
            "--size must be screen, page, column, or a width from 2.5in to 40in with its "
            "unit (mm, cm, in, pt or px), not \"%s\"",
            size);
    page->width = round(width);
    page->font = units[unit].pixels == 1 && width >= 480 ? GB_SCREEN_FONT : GB_PAPER_FONT;
    return GB_OK;
}

gb_status gb_write_plots(const gb_plot_request *request, const char *image, const char *size,
                         FILE *listing) {
    gb_page page = {.title = request->title};
    if (GB_CHOOSE("image format", image, gb_image_extensions, &page.format) ||
        read_size(size, &page))
        return gb_failure();
    g_auto(gb_plots) plots = {0};
    if (gb_plots_open(request, &plots))
        return gb_failure();
    if (plots.charts->len == 0)
        return gb_fail(GB_BAD_INPUT, "these results were only checked, and have no time to plot");
    if (gb_render_charts(plots.charts, &page, request->out))
        return gb_failure();
    if (plots.is_brief)
        fputs("gpubench: --case or --kind all adds the plots of single cases\n", stderr);
    const char *const endings[] = {"gp", "dat", gb_image_extensions[page.format]};
    GB_EACH_CHART (chart, &plots)
        GB_EACH (name, (char **)(*chart)->images->pdata, (*chart)->images->len)
            GB_EACH (ending, endings, G_N_ELEMENTS(endings))
                fprintf(listing, "%s/%s.%s\n", request->out, *name, *ending);
    return GB_OK;
}
