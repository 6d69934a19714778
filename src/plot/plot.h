/* From a study and what the user asks for to charts and their files. */
#ifndef GB_PLOT_PLOT_H
#define GB_PLOT_PLOT_H

#include <stdio.h>

#include "plot/chart.h"
#include "plot/page.h"
#include "results/study.h"

/* Options that were not given are NULL. */
typedef struct {
    const char *kinds;    /* a comma list, where "all" is all that suit the study */
    const char *x, *y;    /* the parameter or setting of `scaling`, and the two of `heatmap` */
    const char *baseline; /* of `speedup`: VARIANT, SETTING=VALUE or both, @DEVICE or both */
    const char *value;    /* as gb_study_use_quantity takes it */
    const char *time;     /* "total" or "kernel" */
    const char *error;    /* "relative", "absolute", "ulps" or "bound" */
} gb_chart_options;

/* What `plot` and `report` are asked for. */
typedef struct {
    const char *database;
    const char *const *runs; /* none stand for the latest */
    size_t run_count;
    gb_selector selector;
    gb_chart_options charts;
    const char *title; /* may be NULL */
    const char *out;   /* the plots' folder, or the report's file */
} gb_plot_request;

/* Draws the charts in this format and size, and lists the paths of their files. */
gb_status gb_write_plots(const gb_plot_request *request, const char *image, const char *size,
                         FILE *listing);

/* Reads the study's profiles, and adds charts, which must not outlive the study. */
gb_status gb_make_charts(gb_study *study, const gb_chart_options *options, GPtrArray *charts);

typedef struct {
    const gb_chart *chart;
    char name[256]; /* of its three files, without their endings */
} gb_image;

/* Writes each chart's script and data into the folder, draws the image, and adds it to an array of
 * gb_image. A long chart has several. Gives GB_UNSUPPORTED if gnuplot is not installed. */
gb_status gb_render_charts(const GPtrArray *charts, const gb_page *page, const char *folder,
                           GArray *images);

static inline const gb_entry *gb_fastest_entry(const gb_study_case *problem) {
    const gb_entry *fastest = NULL;
    GB_EACH (entry, problem->entries, problem->count)
        if (!entry->remark && (!fastest || entry->time.median < fastest->time.median))
            fastest = entry;
    return fastest;
}

static inline const gb_entry *gb_winner(const gb_study_case *problem) {
    const gb_entry *fastest = gb_fastest_entry(problem);
    return fastest && gb_is_winner(fastest) ? fastest : NULL;
}

#endif
