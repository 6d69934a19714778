/* Starts gnuplot. */
#ifndef GB_PLOT_GNUPLOT_H
#define GB_PLOT_GNUPLOT_H

#include <gpubench/status.h>

#include "base/list.h"

/* Runs NAME.gp for each of the names from within their folder, and waits. Gives GB_UNSUPPORTED if
 * gnuplot is not installed. */
gb_status gb_run_gnuplot(const char *folder, const gb_list *names);

#endif
