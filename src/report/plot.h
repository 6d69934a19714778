/* Draws each case of one or more runs. */
#ifndef GB_REPORT_PLOT_H
#define GB_REPORT_PLOT_H

#include "report/figure.h"
#include "report/selection.h"

typedef struct {
    gb_selection selection;
    const char *name; /* tells it from the other runs in a plot */
} gb_plotted_run;

/* Prints the path of each file that it writes into the folder. */
gb_status gb_plot_runs(const gb_plotted_run *runs, size_t count, const char *folder,
                       gb_image_format format, FILE *paths);

#endif
