/* One HTML file that needs no other. */
#ifndef GB_REPORT_REPORT_H
#define GB_REPORT_REPORT_H

#include <stdio.h>

#include "base/text.h"
#include "format/escape.h"
#include "plot/plot.h"

/* Writes the file, and lists its path. Without gnuplot it writes all but the plots, and gives
 * GB_UNSUPPORTED. */
gb_status gb_write_report(const gb_plot_request *request, FILE *listing);

/* ---- Its parts ---- */

typedef struct {
    const gb_study *study;
    const GPtrArray *charts;
    FILE *out;
} gb_report;

typedef gb_status gb_section_writer(const gb_report *report);
gb_section_writer gb_html_findings, gb_html_agreement, gb_html_plots, gb_html_tables;
gb_section_writer gb_html_summary_plots; /* none without gnuplot, which gb_html_plots reports */

typedef gb_status gb_run_writer(const gb_study *study, const gb_study_run *run, FILE *out);
gb_run_writer gb_html_environment, gb_html_method, gb_html_replay;

/* An element that holds its device, with its colour and, if wanted, its model. */
void gb_html_device(const char *element, const gb_entry *entry, bool has_model, FILE *out);

#endif
