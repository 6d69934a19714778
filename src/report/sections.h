/* The parts of a report. */
#ifndef GB_REPORT_SECTIONS_H
#define GB_REPORT_SECTIONS_H

#include "base/text.h"
#include "format/escape.h"
#include "plot/plot.h"

typedef struct {
    const gb_study *study;
    const GPtrArray *charts;
    FILE *out;
} gb_report;

gb_status gb_html_findings(const gb_report *report);
gb_status gb_html_agreement(const gb_report *report);
gb_status gb_html_plots(const gb_report *report);
gb_status gb_html_tables(const gb_report *report);
gb_status gb_html_environment(const gb_report *report);
gb_status gb_html_method(const gb_report *report);
gb_status gb_html_replay(const gb_report *report);

/* Around a table, which scrolls sideways where it is too wide. */
void gb_html_open_table(const char *class_name, FILE *out);
void gb_html_close_table(FILE *out);

/* With its colour and, if wanted, its model. */
void gb_html_device(const gb_entry *entry, bool has_model, FILE *out);

/* A row per case and variant, and a column per device. The writer gets no NULL entry. */
typedef void gb_html_cell(const gb_entry *entry, FILE *out);
void gb_html_matrix(const gb_report *report, const gb_study_algorithm *algorithm,
                    gb_html_cell *write);
void gb_html_remark_cell(const gb_entry *entry, FILE *out);

#endif
