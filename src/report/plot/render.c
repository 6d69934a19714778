#include "report/plot/render.h"

#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "format/escape.h"
#include "report/plot/gnuplot.h"
#include "report/plot/layout.h"

enum { LONGEST_SUBJECT = 160, LONGEST_VARIETY = 40 };

static bool is_taken(const gb_list *images, const char *name) {
    for (size_t i = 0; i < images->count; i++)
        if (strcasecmp(((gb_image *)images->items)[i].name, name) == 0)
            return true;
    return false;
}

/* SUBJECT.KIND[-VARIETY][.NUMBER]. A subject that is cut short gets a digest. */
static char *image_name(const gb_list *images, const gb_chart *chart) {
    char *subject = gb_harmless_name(chart->subject, LONGEST_SUBJECT);
    char *variety = gb_harmless_name(chart->variety ? chart->variety : "", LONGEST_VARIETY);
    size_t length = strlen(chart->subject);
    char *plain =
        gb_format("%s%s%.*s.%s%s%s", subject, length > LONGEST_SUBJECT ? "-" : "",
                  length > LONGEST_SUBJECT ? 8 : 0, gb_digest_bytes(chart->subject, length).hex,
                  chart->kind, *variety ? "-" : "", variety);
    char *name = gb_format("%s", plain);
    for (int number = 2; is_taken(images, name); number++) {
        free(name);
        name = gb_format("%s.%d", plain, number);
    }
    free(plain);
    free(variety);
    free(subject);
    return name;
}

static gb_status write_figures(const gb_chart *chart, const gb_page *page, const char *folder,
                               gb_list *images) {
    size_t next = 0;
    do {
        const gb_image image = {chart, image_name(images, chart)};
        gb_list_add(images, &image);
        gb_figure figure;
        gb_figure_open(&figure, page);
        next = gb_lay_out_chart(&figure, chart, next);
        if (gb_figure_save(&figure, folder, image.name))
            return gb_failure();
    } while (next);
    return GB_OK;
}

gb_status gb_render_charts(const gb_list *charts, const gb_page *page, const char *folder,
                           gb_list *images) {
    *images = (gb_list){.item_size = sizeof(gb_image)};
    for (size_t i = 0; i < charts->count; i++)
        if (write_figures((const gb_chart *)charts->items + i, page, folder, images))
            return gb_failure();
    gb_list names = {.item_size = sizeof(char *)};
    for (size_t i = 0; i < images->count; i++)
        gb_list_add(&names, &((gb_image *)images->items)[i].name);
    gb_status status = gb_run_gnuplot(folder, &names, page->is_embedded);
    gb_list_free(&names);
    return status;
}

void gb_free_images(gb_list *images) {
    for (size_t i = 0; i < images->count; i++)
        free(((gb_image *)images->items)[i].name);
    gb_list_free(images);
}
