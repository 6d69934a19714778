/* Starts gnuplot. */
#ifndef GB_REPORT_GNUPLOT_H
#define GB_REPORT_GNUPLOT_H

#include <gpubench/status.h>

/* Runs a script from within its folder, and waits for it. */
gb_status gb_run_gnuplot(const char *folder, const char *script);

#endif
