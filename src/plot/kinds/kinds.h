/* The kinds of chart, and what they share. */
#ifndef GB_PLOT_KINDS_KINDS_H
#define GB_PLOT_KINDS_KINDS_H

#include "plot/plot.h"

typedef struct {
    const gb_study *study;
    const gb_chart_options *options;
    GPtrArray *charts;
    bool is_asked_for; /* then it is drawn wherever it can be, not only where it says something */
    bool is_brief;     /* there are too many cases for charts of their own */
    const char *value_name; /* of the study's quantity */
    const char *time_name;  /* "time" or "kernel time" */
    bool uses_kernel_times;
    int error; /* a gb_error_kind */
} gb_chart_job;

/* Each adds any number of charts. Those that it leaves without a row or a panel are dropped. */
typedef gb_status gb_study_charter(const gb_chart_job *job);
typedef gb_status gb_algorithm_charter(const gb_chart_job *job,
                                       const gb_study_algorithm *algorithm);
typedef gb_status gb_case_charter(const gb_chart_job *job, const gb_study_case *problem);

gb_study_charter gb_chart_compare, gb_chart_speedup, gb_chart_scaling;
gb_algorithm_charter gb_chart_fastest, gb_chart_heatmap, gb_chart_roofline, gb_chart_time;
gb_case_charter gb_chart_stages, gb_chart_iterations, gb_chart_timeline, gb_chart_convergence,
    gb_chart_error, gb_chart_tradeoff, gb_chart_history;

/* Takes the members of a gb_chart. */
#define GB_ADD_CHART(job, ...) gb_add_chart((job)->charts, (job)->study, (gb_chart){__VA_ARGS__})

/* It passed at a size that is never timed, so no chart misses it. */
static inline bool gb_is_only_checked(const gb_entry *entry) {
    return entry->record->is_untimed && !gb_entry_has_failed(entry);
}

/* Unless all its entries are only checked. */
bool gb_is_charted(const gb_study_case *problem);

/* For the study's quantity. */
gb_axis gb_value_axis(const gb_study *study);

/* A row for the entry's device, after a heading if it is its variant's first. */
gb_chart_row *gb_add_device_row(gb_chart *chart, const gb_study_case *problem, size_t index);

/* The case's entries for a grid: the reference comes last, so that devices line up in columns. */
const gb_entry *gb_grid_entry(const gb_study_case *problem, size_t index);
gb_panel *gb_add_entry_panel(gb_chart *chart, const gb_entry *entry);

/* Keys for those of the entries that have a time, in the study's order. */
void gb_add_device_keys(gb_chart *chart, const gb_study *study, const gb_entry *entries,
                        size_t count);

/* Where the colour is the device and the point's shape the variant. */
void gb_add_colour_keys(gb_chart *chart, const gb_study *study, const gb_entry *entries,
                        size_t count);
void gb_add_entry_point(gb_chart *chart, gb_panel *panel, const gb_entry *entry, double x,
                        double y);

/* Notes that name the entries without a time, by their remark. */
void gb_note_untimed(gb_chart *chart, const gb_entry *entries, size_t count, bool names_cases);

/* A note "WHAT: a; b; and 3 more" from an array of texts. None if it is empty. */
void gb_note_list(gb_chart *chart, const char *what, const GPtrArray *texts, const char *ink);

const char *gb_remark_ink(const gb_entry *entry);

/* A line of a chart, for one variant on one device. */
typedef struct {
    const char *variant;
    const gb_entry *entry; /* any of its entries */
    GArray *data;          /* of gb_datum */
} gb_chart_line;

gb_chart_line *gb_find_line(gb_chart *chart, GArray *lines, const char *variant,
                            const gb_entry *entry);

/* Puts an array of gb_chart_line into the chart, with keys. A few share a panel, and more get a
 * panel for each variant. */
void gb_add_lines(gb_chart *chart, const gb_study *study, const GArray *lines, gb_trace_kind kind);

#endif
