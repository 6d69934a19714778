#include "plot/plot.h"

#include <string.h>

#include "plot/kinds/kinds.h"
#include "plot/render.h"

typedef struct {
    const char *name, *caption, *needs;
    /* One of these: */
    gb_study_charter *of_study;
    gb_algorithm_charter *of_algorithm;
    gb_case_charter *of_case;
} chart_kind;

static const chart_kind kinds[] = {
    {"compare", "Two runs compared", "two runs that share a result", .of_study = gb_chart_compare},
    {"speedup", "Speed-up", "a timed --baseline, and another result of its case",
     .of_study = gb_chart_speedup},
    {"scaling", "Scaling", "timed results that differ in one parameter or setting alone",
     .of_study = gb_chart_scaling},
    {"roofline", "Roofline on the measured ceilings",
     "floating-point results, and their device's ceilings: gpubench run --suite ceilings",
     .of_algorithm = gb_chart_roofline},
    {"time", "Time by variant and device", "a result", .of_algorithm = gb_chart_time},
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

/* NULL stands for the first. */
static gb_status find_name(const char *what, const char *name, const char *const *names,
                           size_t count, size_t *index) {
    for (*index = 0; *index < count; ++*index)
        if (!name || strcasecmp(name, names[*index]) == 0)
            return GB_OK;
    return gb_fail_unknown(what, name, names, count);
}

static gb_status read_kinds(const char *comma_list, bool *asked) {
    const char *names[G_N_ELEMENTS(kinds)];
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        names[i] = kinds[i].name;
    g_auto(GStrv) wanted = gb_split_commas(comma_list);
    gb_status status = GB_OK;
    for (size_t i = 0, kind = 0; wanted[i] && !status; i++) {
        status = find_name("kind", wanted[i], names, G_N_ELEMENTS(kinds), &kind);
        if (!status)
            asked[kind] = true;
    }
    return status;
}

static gb_status read_options(const gb_chart_options *options, gb_chart_job *job, bool *asked) {
    static const char *const times[] = {"total", "kernel"};
    static const char *const errors[GB_ERROR_KINDS] = {"relative", "absolute", "ulps", "bound"};
    size_t time = 0, error = 0;
    if (find_name("time", options->time, times, G_N_ELEMENTS(times), &time) ||
        find_name("error", options->error, errors, G_N_ELEMENTS(errors), &error) ||
        (options->kinds && read_kinds(options->kinds, asked)) ||
        (options->x && read_kinds("scaling", asked)) ||
        (options->baseline && read_kinds("speedup", asked)))
        return gb_failure();
    job->uses_kernel_times = time == 1;
    job->time_name = job->uses_kernel_times ? "kernel time" : "time";
    job->error = (gb_error_kind)error;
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
        if (chart->panels.count == 0 && chart->rows.count == 0)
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
        (job.uses_kernel_times ? gb_study_use_kernel_times(study) : gb_study_load_profiles(study)))
        return gb_failure();
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        job.is_asked_for = asked[i];
        if ((asked[i] || !options->kinds) && add_charts(&kinds[i], &job))
            return gb_failure();
    }
    return GB_OK;
}

static gb_status draw(gb_study *study, const gb_chart_options *options, const gb_page *page,
                      const char *folder, FILE *listing) {
    if (study->entry_count == 0)
        return gb_fail(GB_BAD_INPUT, "there are no results to plot");
    g_autoptr(GPtrArray) charts = gb_new_charts();
    g_autoptr(GArray) images = g_array_new(false, false, sizeof(gb_image));
    if (gb_make_charts(study, options, charts) || gb_render_charts(charts, page, folder, images))
        return gb_failure();
    const char *const endings[] = {"gp", "dat", gb_image_extension(page->format)};
    for (size_t i = 0; i < images->len; i++)
        for (size_t j = 0; j < G_N_ELEMENTS(endings); j++)
            fprintf(listing, "%s/%s.%s\n", folder, g_array_index(images, gb_image, i).name,
                    endings[j]);
    return GB_OK;
}

gb_status gb_write_plots(const gb_plot_request *request, const char *image, const char *size,
                         FILE *listing) {
    gb_page page = {.title = request->title};
    if (gb_parse_image_format(image, &page) || gb_parse_page_size(size, &page))
        return gb_failure();
    if (!*request->out)
        return gb_fail(GB_BAD_INPUT, "--out needs a folder's name");
    gb_study study;
    bool failed = gb_study_open(request->database, request->runs, request->run_count,
                                &request->selector, &study) ||
                  draw(&study, &request->charts, &page, request->out, listing);
    gb_study_close(&study);
    return failed ? gb_failure() : GB_OK;
}
