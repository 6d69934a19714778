/* From charts to image files, through gnuplot. */
#ifndef GB_PLOT_RENDER_H
#define GB_PLOT_RENDER_H

#include "plot/chart.h"
#include "plot/page.h"

typedef struct {
    const gb_chart *chart;
    char name[256]; /* of its three files, without their endings */
} gb_image;

/* Writes each chart's script and data into the folder, draws the image, and adds it to an array of
 * gb_image. A long chart has several. Gives GB_UNSUPPORTED if gnuplot is not installed. */
gb_status gb_render_charts(const GPtrArray *charts, const gb_page *page, const char *folder,
                           GArray *images);

#endif
