/* From a study and what the user asks for to charts. */
#ifndef GB_PLOT_PLOT_H
#define GB_PLOT_PLOT_H

#include "report/plot/chart.h"
#include "report/study.h"

/* Options that were not given are NULL. */
typedef struct {
    const char *kinds;    /* a comma list; without it, those that suit the study */
    const char *x;        /* the parameter or setting of `scaling` */
    const char *baseline; /* of `speedup`: VARIANT, DEVICE or VARIANT@DEVICE */
    const char *time;     /* "total" or "kernel" */
    const char *error;    /* "relative", "absolute", "ulps" or "bound" */
} gb_chart_options;

/* Reads the study's profiles, and fills a list of gb_chart, which must not outlive the study. Free
 * the list after a failure too. */
gb_status gb_make_charts(gb_study *study, const gb_chart_options *options, gb_list *charts);

/* What a chart of this kind shows, in a few words. */
const char *gb_kind_caption(const char *kind);

#endif
