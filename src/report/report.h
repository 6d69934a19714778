/* One HTML file that needs no other. */
#ifndef GB_REPORT_REPORT_H
#define GB_REPORT_REPORT_H

#include <stdio.h>

#include "plot/plot.h"

/* Writes the file, and lists its path. The title may be NULL. Without gnuplot it writes all but the
 * plots, and gives GB_UNSUPPORTED. */
gb_status gb_write_report(gb_study *study, const gb_chart_options *options, const char *title,
                          const char *path, FILE *listing);

#endif
