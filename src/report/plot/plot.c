#include "report/plot/plot.h"

#include <string.h>

#include "report/plot/kinds/kinds.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const struct {
    const char *name;
    gb_status (*add)(const gb_chart_job *job);
    const char *caption, *needs;
} kinds[] = {
    {"compare", gb_chart_compare, "Two runs compared", "two runs that share a result"},
    {"speedup", gb_chart_speedup, "Speed-up", "a timed --baseline, and another result of its case"},
    {"scaling", gb_chart_scaling, "Scaling",
     "timed results that differ in one parameter or setting alone"},
    {"roofline", gb_chart_roofline, "Roofline on the measured ceilings",
     "floating-point results, and their device's ceilings: gpubench run --suite ceilings"},
    {"time", gb_chart_times, "Time by variant and device", "a result"},
    {"stages", gb_chart_stages, "Where the time goes", "a timed result with datapoints"},
    {"iterations", gb_chart_iterations, "Time per iteration, stacked by stage",
     "a timed result with datapoints"},
    {"timeline", gb_chart_timeline, "Transfers and kernels on a timeline",
     "a timed result with datapoints"},
    {"convergence", gb_chart_convergence, "Convergence",
     "a timed result whose algorithm has an objective"},
    {"error", gb_chart_error, "Error per iteration", "an ok result that was checked"},
    {"tradeoff", gb_chart_tradeoff, "Error against speed", "a timed result that was checked"},
    {"history", gb_chart_history, "History", "a result that was timed in two runs of its database"},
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
    const char *names[COUNT(kinds)];
    for (size_t i = 0; i < COUNT(kinds); i++)
        names[i] = kinds[i].name;
    gb_list wanted = gb_split_commas(comma_list);
    gb_status status = GB_OK;
    for (size_t i = 0, kind = 0; i < wanted.count && !status; i++) {
        status = find_name("kind", ((char **)wanted.items)[i], names, COUNT(kinds), &kind);
        if (!status)
            asked[kind] = true;
    }
    gb_free_texts(&wanted);
    return status;
}

static gb_status read_options(const gb_chart_options *options, gb_chart_job *job, bool *asked) {
    static const char *const times[] = {"total", "kernel"};
    static const char *const errors[GB_ERROR_KINDS] = {"relative", "absolute", "ulps", "bound"};
    size_t time = 0, error = 0;
    if (find_name("time", options->time, times, COUNT(times), &time) ||
        find_name("error", options->error, errors, COUNT(errors), &error) ||
        (options->kinds && read_kinds(options->kinds, asked)) ||
        (options->x && read_kinds("scaling", asked)) ||
        (options->baseline && read_kinds("speedup", asked)))
        return gb_failure();
    job->uses_kernel_times = time == 1;
    job->time_name = job->uses_kernel_times ? "kernel time" : "time";
    job->error = (gb_error_kind)error;
    return GB_OK;
}

gb_status gb_make_charts(gb_study *study, const gb_chart_options *options, gb_list *charts) {
    *charts = (gb_list){.item_size = sizeof(gb_chart)};
    gb_chart_job job = {.study = study, .options = options, .charts = charts};
    bool asked[COUNT(kinds)] = {0};
    if (read_options(options, &job, asked) || gb_study_read_profiles(study))
        return gb_failure();
    if (job.uses_kernel_times)
        gb_study_use_kernel_times(study);
    for (size_t i = 0; i < COUNT(kinds); i++) {
        size_t before = charts->count;
        job.is_asked_for = asked[i];
        if ((asked[i] || !options->kinds) && kinds[i].add(&job))
            return gb_failure();
        if (asked[i] && charts->count == before)
            return gb_fail(GB_BAD_INPUT, "a %s plot needs %s", kinds[i].name, kinds[i].needs);
    }
    return GB_OK;
}

const char *gb_kind_caption(const char *kind) {
    size_t i = 0;
    while (strcmp(kinds[i].name, kind) != 0)
        i++;
    return kinds[i].caption;
}
