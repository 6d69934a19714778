/* One HTML file that needs no other. */
#ifndef GB_REPORT_REPORT_H
#define GB_REPORT_REPORT_H

#include "format/format.h"
#include "plot/plot.h"

/* Writes the file, and lists its path. Without gnuplot it writes all but the plots, and gives
 * GB_UNSUPPORTED. */
gb_status gb_write_report(const gb_plot_request *request, FILE *listing);

/* ---- Its parts ---- */

typedef struct {
    gb_plots *plots;
    const gb_study *study;
    const gb_study_run *run; /* in a section that each run has */
    const char *folder;      /* of the drawn plots */
    const char *obstacle;    /* why there are none; else NULL */
    GString *html;
} gb_report;

/* Appends to `report`. The text of each %s is escaped. */
#define HTML(...) gb_append_escaped(report->html, gb_escape_xml, __VA_ARGS__)

typedef gb_status gb_html_section(gb_report *report);
gb_html_section gb_html_findings, gb_html_agreement, gb_html_plots, gb_html_tables,
    gb_html_environment, gb_html_method, gb_html_replay;

/* The first draws them into the folder, and the second shows one. */
gb_status gb_draw_charts(gb_report *report);
gb_status gb_html_figures(gb_report *report, const gb_chart *chart);

/* An element that holds its device, with its colour and, if wanted, its model. */
void gb_html_device(gb_report *report, const char *element, const gb_entry *entry, bool has_model);

#endif
