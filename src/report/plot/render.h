/* From charts to image files. */
#ifndef GB_PLOT_RENDER_H
#define GB_PLOT_RENDER_H

#include "report/plot/chart.h"
#include "report/plot/page.h"

typedef struct {
    const gb_chart *chart;
    char *name; /* of its three files, without their endings */
} gb_image;

/* Writes each chart's script and data into the folder, draws the image, and adds it to a list of
 * gb_image. A long chart has several. Free the list after a failure too. */
gb_status gb_render_charts(const gb_list *charts, const gb_page *page, const char *folder,
                           gb_list *images);
void gb_free_images(gb_list *images);

#endif
