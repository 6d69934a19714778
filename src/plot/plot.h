/* Plots of a study, and what a report shares with them. */
#ifndef GB_PLOT_PLOT_H
#define GB_PLOT_PLOT_H

#include <stdio.h>

#include "gate/comparison.h"
#include "plot/chart.h"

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

typedef struct gb_plots {
    gb_study study;
    gb_chart_options options;
    bool is_brief; /* there are too many cases for charts of their own */
    bool uses_kernel_times;
    const char *time_name, *value_name; /* the latter of the study's quantity */
    int error;                          /* a gb_error_kind */
    json_t *values;    /* for each entry, an object of its threads, parameters and settings */
    GArray *changes;   /* gb_run_change, once gb_compare_runs has made them */
    GPtrArray *charts; /* gb_chart */
} gb_plots;

/* Opens the study and makes its charts. Close them after a failure too. */
gb_status gb_plots_open(const gb_plot_request *request, gb_plots *plots);
void gb_plots_close(gb_plots *plots);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gb_plots, gb_plots_close)

#define GB_EACH_CHART(chart, plots)                                                                \
    GB_EACH (chart, (gb_chart **)(plots)->charts->pdata, (plots)->charts->len)

/* Each kind fills the chart that it is given, or copies of it. Those that it leaves without a row
 * or a panel are dropped. */
typedef gb_status gb_charter(gb_chart *chart);
gb_charter gb_chart_fastest, gb_chart_time, gb_chart_speedup, gb_chart_scaling, gb_chart_heatmap,
    gb_chart_stages, gb_chart_iterations, gb_chart_timeline, gb_chart_convergence, gb_chart_error,
    gb_chart_tradeoff, gb_chart_roofline, gb_chart_compare, gb_chart_history;

/* ---- What is fastest ---- */

/* The case's timed entries, the fastest first, without those that are no rival of an earlier one.
 */
GPtrArray *gb_ranking(const gb_study_case *problem);

/* Whether it has rivals. Probes of a ceiling measure the devices, and compete with nothing. */
bool gb_is_contest(const GPtrArray *ranking);

/* "fused on H100 80GB HBM3", whichever API reached that GPU; or "fused on cpu". */
const char *gb_contender(const gb_entry *entry);

/* ---- What changed, against an earlier run and over the database's history ---- */

typedef struct {
    const gb_study_run *run;
    const char *baseline_name;
    gb_comparison comparison;
    const gb_pair **pairs; /* for each entry of the study; NULL unless both runs have it */
} gb_run_change;

/* Each run meets the last one named before it with which it shares a case, and a run on its own the
 * latest such run before it in its database. */
gb_status gb_compare_runs(gb_plots *plots);

/* It has no rows if the database has fewer runs, or a later run of the study has the same history.
 */
gb_status gb_entry_history(const gb_entry *entry, int least_runs, gb_history *history);

/* "+12% at run 7" or "+8.1% from run 3 to 9". */
const char *gb_history_change_text(const gb_history *history, const gb_change *change);

#endif
