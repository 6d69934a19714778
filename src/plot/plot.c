#include "plot/plot.h"

#include <string.h>

#include "base/digest.h"
#include "format/escape.h"
#include "plot/figure.h"
#include "plot/kinds/kinds.h"

typedef struct {
    const char *name, *caption, *needs;
    /* One of these: */
    gb_study_charter *of_study;
    gb_algorithm_charter *of_algorithm;
    gb_case_charter *of_case;
    bool shows_rates;
} chart_kind;

enum { MOST_CASES_IN_DETAIL = 3 };

static const chart_kind kinds[] = {
    {"fastest", "What is fastest", "two timed results of one case",
     .of_algorithm = gb_chart_fastest},
    {"compare", "Two runs compared", "two runs that share a result", .of_study = gb_chart_compare},
    {"speedup", "Speed-up", "a timed --baseline, and another result of its case",
     .of_study = gb_chart_speedup},
    {"scaling", "Scaling", "timed results that differ in one parameter or setting alone",
     .of_study = gb_chart_scaling, .shows_rates = true},
    {"heatmap", "Two sweeps", "timed results that differ in two parameters or settings",
     .of_algorithm = gb_chart_heatmap, .shows_rates = true},
    {"roofline", "Roofline on the measured ceilings",
     "floating-point results, and their device's ceilings: gpubench run --suite ceilings",
     .of_algorithm = gb_chart_roofline},
    {"time", "Time by variant and device", "a result", .of_algorithm = gb_chart_time,
     .shows_rates = true},
    {"stages", "Where the time goes", "a timed result with datapoints", .of_case = gb_chart_stages},
    {"iterations", "Time per iteration, stacked by stage", "a timed result with datapoints",
     .of_case = gb_chart_iterations},
    {"timeline", "Transfers and kernels on a timeline", "a timed result with datapoints",
     .of_case = gb_chart_timeline},
    {"convergence", "Convergence", "a timed result whose algorithm has an objective",
     .of_case = gb_chart_convergence},
    {"error", "Error per iteration", "an ok result that was checked", .of_case = gb_chart_error},
    {"tradeoff", "Error against speed", "a timed result that was checked",
     .of_case = gb_chart_tradeoff},
    {"history", "History", "a result that was timed in two runs of its database",
     .of_case = gb_chart_history},
};

static gb_status read_kinds(const char *comma_list, bool *asked) {
    g_auto(GStrv) wanted = gb_split_commas(comma_list);
    for (int i = 0, kind = 0; wanted[i]; i++) {
        if (strcasecmp(wanted[i], "all") == 0)
            continue;
        if (GB_CHOOSE("kind", wanted[i], kinds, &kind))
            return gb_failure();
        asked[kind] = true;
    }
    return GB_OK;
}

static bool is_brief(const gb_study *study, const gb_chart_options *options) {
    size_t cases = 0;
    GB_EACH (problem, study->cases, study->case_count)
        cases += gb_is_charted(problem);
    return !options->kinds && cases > MOST_CASES_IN_DETAIL;
}

static gb_status read_options(const gb_chart_options *options, gb_chart_job *job, bool *asked) {
    static const char *const times[] = {"total", "kernel"};
    static const char *const errors[GB_ERROR_KINDS] = {"relative", "absolute", "ulps", "bound"};
    int time = 0;
    if ((options->time && GB_CHOOSE("time", options->time, times, &time)) ||
        (options->error && GB_CHOOSE("error", options->error, errors, &job->error)) ||
        (options->kinds && read_kinds(options->kinds, asked)) ||
        ((options->x || options->y) && read_kinds(options->y ? "heatmap" : "scaling", asked)) ||
        (options->baseline && read_kinds("speedup", asked)))
        return gb_failure();
    job->uses_kernel_times = time == 1;
    job->is_brief = is_brief(job->study, options);
    job->time_name = job->uses_kernel_times ? "kernel time" : "time";
    return GB_OK;
}

static gb_status add_charts(const chart_kind *kind, const gb_chart_job *job) {
    const gb_study *study = job->study;
    size_t before = job->charts->len;
    gb_status status = kind->of_study ? kind->of_study(job) : GB_OK;
    for (size_t i = 0; kind->of_algorithm && i < study->algorithm_count && !status; i++)
        status = kind->of_algorithm(job, &study->algorithms[i]);
    for (size_t i = 0; kind->of_case && i < study->case_count && !status; i++)
        status = kind->of_case(job, &study->cases[i]);
    for (size_t i = job->charts->len; i-- > before;) {
        gb_chart *chart = job->charts->pdata[i];
        chart->kind = kind->name;
        chart->caption = kind->caption;
        if (chart->panels->len == 0 && chart->rows->len == 0)
            g_ptr_array_remove_index(job->charts, i);
    }
    if (!status && job->is_asked_for && job->charts->len == before)
        return gb_fail(GB_BAD_INPUT, "a %s plot needs %s", kind->name, kind->needs);
    return status;
}

gb_status gb_make_charts(gb_study *study, const gb_chart_options *options, GPtrArray *charts) {
    gb_chart_job job = {.study = study, .options = options, .charts = charts};
    bool asked[G_N_ELEMENTS(kinds)] = {0};
    if (read_options(options, &job, asked) ||
        (job.uses_kernel_times ? gb_study_use_kernel_times(study)
                               : gb_study_load_profiles(study)) ||
        gb_study_use_quantity(study, options->value))
        return gb_failure();
    bool wants_all = !options->kinds || gb_list_allows(options->kinds, "all");
    job.value_name = study->quantity ? gb_quantity_name(study->quantity) : job.time_name;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        bool has_value = kinds[i].shows_rates || study->quantity == GB_SHOW_TIME;
        if (asked[i] && !has_value)
            return gb_fail(GB_BAD_INPUT, "--value goes with time, scaling and heatmap, not %s",
                           kinds[i].name);
        job.is_asked_for = asked[i];
        bool suits = wants_all && has_value && !(job.is_brief && kinds[i].of_case);
        if ((asked[i] || suits) && add_charts(&kinds[i], &job))
            return gb_failure();
    }
    return GB_OK;
}

/* ---- From charts to image files, through gnuplot ---- */

enum { LONGEST_SUBJECT = 160, LONGEST_VARIETY = 40, MOST_SCRIPTS = 256 };

static bool is_taken(const GArray *images, const char *name) {
    GB_EACH_IN (const gb_image, image, images)
        if (strcasecmp(image->name, name) == 0)
            return true;
    return false;
}

/* It is named SUBJECT.KIND[-VARIETY][.NUMBER]. A subject that is cut short gets a digest. */
static gb_image new_image(const GArray *images, const gb_chart *chart) {
    g_autofree char *subject = gb_harmless_name(chart->subject, LONGEST_SUBJECT);
    g_autofree char *variety =
        gb_harmless_name(chart->variety ? chart->variety : "", LONGEST_VARIETY);
    size_t length = strlen(chart->subject);
    g_autofree char *plain = g_strdup_printf(
        "%s%s%.*s.%s%s%s", subject, length > LONGEST_SUBJECT ? "-" : "",
        length > LONGEST_SUBJECT ? 8 : 0, gb_digest_bytes(chart->subject, length).hex, chart->kind,
        *variety ? "-" : "", variety);
    gb_image image = {.chart = chart};
    g_strlcpy(image.name, plain, sizeof image.name);
    for (int number = 2; is_taken(images, image.name); number++)
        g_snprintf(image.name, sizeof image.name, "%s.%d", plain, number);
    return image;
}

static gb_status write_figures(const gb_chart *chart, const gb_page *page, const char *folder,
                               GArray *images) {
    size_t next = 0;
    do {
        const gb_image image = new_image(images, chart);
        gb_append(images, &image);
        gb_figure figure = gb_new_figure(page);
        next = gb_lay_out_chart(&figure, chart, next);
        if (gb_figure_save(&figure, folder, image.name))
            return gb_failure();
    } while (next);
    return GB_OK;
}

static gb_status run_gnuplot(const char *folder, const gb_image *images, size_t count) {
    g_autoptr(GPtrArray) arguments = gb_new_memory();
    gb_keep_text(arguments, "gnuplot");
    /* The user's ~/.gnuplot would make the image differ from machine to machine. */
    gb_keep_text(arguments, "--default-settings");
    for (size_t i = 0; i < count; i++)
        gb_keep_text(arguments, "%s.gp", images[i].name);
    g_ptr_array_add(arguments, NULL);
    /* Our scripts are UTF-8, and in another locale gnuplot warns that it cannot convert them. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C.UTF-8", true);
    g_autoptr(GError) error = NULL;
    g_autofree char *printed = NULL;
    int outcome = 0;
    g_spawn_sync(folder, (char **)arguments->pdata, environment, G_SPAWN_SEARCH_PATH, NULL, NULL,
                 &printed, NULL, &outcome, &error);
    if (g_error_matches(error, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
        return gb_fail(GB_UNSUPPORTED, "plots need gnuplot, which is not on the PATH; on Debian or "
                                       "Ubuntu: sudo apt-get install gnuplot-nox");
    if (error)
        return gb_fail(GB_FAILED, "cannot start gnuplot: %s", error->message);
    fputs(printed, stderr);
    return outcome ? gb_fail(GB_FAILED, "gnuplot could not draw the plots in %s", folder) : GB_OK;
}

gb_status gb_render_charts(const GPtrArray *charts, const gb_page *page, const char *folder,
                           GArray *images) {
    for (size_t i = 0; i < charts->len; i++)
        if (write_figures(charts->pdata[i], page, folder, images))
            return gb_failure();
    /* Starting gnuplot costs five times as much as a plot. Scripts that share a start look the
     * same, but their images can differ in a few bytes from those that they draw alone. */
    size_t batch = page->is_embedded ? MOST_SCRIPTS : 1;
    for (size_t i = 0; i < images->len; i += batch)
        if (run_gnuplot(folder, &g_array_index(images, gb_image, i), MIN(batch, images->len - i)))
            return gb_failure();
    return GB_OK;
}

gb_status gb_write_plots(const gb_plot_request *request, const char *image, const char *size,
                         FILE *listing) {
    gb_page page = {.title = request->title};
    if (GB_CHOOSE("image format", image, gb_image_extensions, &page.format) ||
        gb_parse_page_size(size, &page))
        return gb_failure();
    if (!*request->out)
        return gb_fail(GB_BAD_INPUT, "--out needs a folder's name");
    g_auto(gb_study) study = {0};
    if (gb_study_open(request->database, request->runs, request->run_count, &request->selector,
                      &study))
        return gb_failure();
    if (study.entry_count == 0)
        return gb_fail(GB_BAD_INPUT, "there are no results to plot");
    g_autoptr(GPtrArray) charts = gb_new_charts();
    g_autoptr(GArray) images = GB_ARRAY_OF(gb_image);
    if (gb_make_charts(&study, &request->charts, charts))
        return gb_failure();
    if (charts->len == 0)
        return gb_fail(GB_BAD_INPUT, "these results were only checked, and have no time to plot");
    if (gb_render_charts(charts, &page, request->out, images))
        return gb_failure();
    if (is_brief(&study, &request->charts))
        fputs("gpubench: --case or --kind all adds the plots of single cases\n", stderr);
    const char *const endings[] = {"gp", "dat", gb_image_extensions[page.format]};
    GB_EACH_IN (const gb_image, each, images)
        GB_EACH (ending, endings, G_N_ELEMENTS(endings))
            fprintf(listing, "%s/%s.%s\n", request->out, each->name, *ending);
    return GB_OK;
}
