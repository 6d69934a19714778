/* Places a chart on a figure. */
#ifndef GB_PLOT_LAYOUT_H
#define GB_PLOT_LAYOUT_H

#include "plot/figure.h"

/* A long chart takes several figures. Lays out the rows or panels from `first` on, and gives the
 * index of the first that is left for the next figure, or 0. */
size_t gb_lay_out_chart(gb_figure *figure, const gb_chart *chart, size_t first);

#endif
