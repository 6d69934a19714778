/* From a study and what the user asks for to charts and their files. */
#ifndef GB_PLOT_PLOT_H
#define GB_PLOT_PLOT_H

#include <stdio.h>

#include "plot/chart.h"
#include "plot/page.h"
#include "results/study.h"

/* Options that were not given are NULL. */
typedef struct {
    const char *kinds;    /* a comma list; without it, those that suit the study */
    const char *x;        /* the parameter or setting of `scaling` */
    const char *baseline; /* of `speedup`: VARIANT, DEVICE or VARIANT@DEVICE */
    const char *time;     /* "total" or "kernel" */
    const char *error;    /* "relative", "absolute", "ulps" or "bound" */
} gb_chart_options;

/* Draws the charts into the folder, and lists the paths of their files. */
gb_status gb_write_plots(gb_study *study, const gb_chart_options *options, const gb_page *page,
                         const char *folder, FILE *listing);

/* Reads the study's profiles, and adds charts, which must not outlive the study. */
gb_status gb_make_charts(gb_study *study, const gb_chart_options *options, GPtrArray *charts);

/* What a chart of this kind shows, in a few words. */
const char *gb_kind_caption(const char *kind);

#endif
