/* One HTML file that needs no other. */
#ifndef GB_REPORT_REPORT_H
#define GB_REPORT_REPORT_H

#include <stdio.h>

#include "plot/plot.h"

/* Writes the file, and lists its path. Without gnuplot it writes all but the plots, and gives
 * GB_UNSUPPORTED. */
gb_status gb_write_report(const gb_plot_request *request, FILE *listing);

#endif
