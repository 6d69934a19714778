#include "report/plot.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "base/text.h"
#include "report/charts.h"

enum { LONGEST_STEM = 160 };

static bool is_taken(const gb_list *stems, const char *stem) {
    for (size_t i = 0; i < stems->count; i++)
        if (strcasecmp(((char **)stems->items)[i], stem) == 0)
            return true;
    return false;
}

/* The case's name with nothing that a shell, gnuplot or a path would act on. A digest is added
 * where that is cut short or would overwrite another case's files. */
static const char *add_file_stem(gb_list *stems, const gb_case_series *problem) {
    char *stem = gb_format("%.*s", LONGEST_STEM, problem->name);
    for (char *at = stem; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == stem || !strchr("=.+-", *at)))
            *at = '_';
    if (strlen(problem->name) > LONGEST_STEM || is_taken(stems, stem)) {
        gb_digest digest = gb_digest_extend(gb_digest_bytes(problem->name, strlen(problem->name)),
                                            problem->input_digest ? problem->input_digest : "");
        char *distinct = gb_format("%s-%.8s", stem, digest.hex);
        free(stem);
        stem = distinct;
    }
    gb_list_add(stems, &stem);
    return stem;
}

typedef struct {
    const char *suffix;
    bool (*suits)(const gb_case_series *problem); /* NULL if it suits every case */
    void (*draw)(gb_figure *figure, const gb_case_series *problem);
} chart;

static const chart charts[] = {
    {.suffix = "time", .draw = gb_chart_times},
    {.suffix = "iterations", .suits = gb_has_iterations, .draw = gb_chart_iterations},
};

static gb_status plot_case(const gb_case_series *problem, const char *stem, const char *folder,
                           gb_image_format format, FILE *paths) {
    gb_status status = GB_OK;
    for (size_t i = 0; i < sizeof charts / sizeof *charts && !status; i++) {
        if (charts[i].suits && !charts[i].suits(problem))
            continue;
        char *name = gb_format("%s.%s", stem, charts[i].suffix);
        gb_figure figure;
        gb_figure_open(&figure, name, format);
        charts[i].draw(&figure, problem);
        status = gb_figure_finish(&figure, folder, paths);
        free(name);
    }
    return status;
}

gb_status gb_plot_runs(const gb_plotted_run *runs, size_t count, const char *folder,
                       gb_image_format format, FILE *paths) {
    gb_list cases = {.item_size = sizeof(gb_case_series)}, stems = {.item_size = sizeof(char *)};
    gb_status status = GB_OK;
    for (size_t i = 0; i < count && !status; i++)
        status =
            gb_gather_series(&runs[i].selection, count > 1 ? runs[i].name : NULL, (int)i, &cases);
    if (!status && cases.count == 0)
        status = gb_fail(GB_BAD_INPUT, "there are no results to plot");
    const gb_case_series *problem = cases.items;
    for (size_t i = 0; i < cases.count && !status; i++, problem++)
        status = plot_case(problem, add_file_stem(&stems, problem), folder, format, paths);
    gb_free_texts(&stems);
    gb_free_series(&cases);
    return status;
}
