/* Starts gnuplot. */
#ifndef GB_PLOT_GNUPLOT_H
#define GB_PLOT_GNUPLOT_H

#include <stdbool.h>

#include <gpubench/status.h>

#include "base/list.h"

/* Runs NAME.gp for each of the names from within their folder, and waits. Gives GB_UNSUPPORTED if
 * gnuplot is not installed.
 *
 * Starting gnuplot costs five times as much as a plot. Scripts that share a start look the same,
 * but their images can differ in a few bytes from those that they draw alone. */
gb_status gb_run_gnuplot(const char *folder, const gb_list *names, bool share_starts);

#endif
