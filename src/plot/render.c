#include "plot/render.h"

#include <string.h>

#include "base/digest.h"
#include "format/escape.h"
#include "plot/layout.h"

enum { LONGEST_SUBJECT = 160, LONGEST_VARIETY = 40, MOST_SCRIPTS = 256 };

static bool is_taken(const GArray *images, const char *name) {
    for (size_t i = 0; i < images->len; i++)
        if (strcasecmp(g_array_index(images, gb_image, i).name, name) == 0)
            return true;
    return false;
}

/* It is named SUBJECT.KIND[-VARIETY][.NUMBER]. A subject that is cut short gets a digest. */
static gb_image new_image(const GArray *images, const gb_chart *chart) {
    g_autofree char *subject = gb_harmless_name(chart->subject, LONGEST_SUBJECT);
    g_autofree char *variety =
        gb_harmless_name(chart->variety ? chart->variety : "", LONGEST_VARIETY);
    size_t length = strlen(chart->subject);
    g_autofree char *plain = g_strdup_printf(
        "%s%s%.*s.%s%s%s", subject, length > LONGEST_SUBJECT ? "-" : "",
        length > LONGEST_SUBJECT ? 8 : 0, gb_digest_bytes(chart->subject, length).hex, chart->kind,
        *variety ? "-" : "", variety);
    gb_image image = {.chart = chart};
    g_strlcpy(image.name, plain, sizeof image.name);
    for (int number = 2; is_taken(images, image.name); number++)
        g_snprintf(image.name, sizeof image.name, "%s.%d", plain, number);
    return image;
}

static gb_status write_figures(const gb_chart *chart, const gb_page *page, const char *folder,
                               GArray *images) {
    size_t next = 0;
    do {
        const gb_image image = new_image(images, chart);
        g_array_append_val(images, image);
        gb_figure figure;
        gb_figure_open(&figure, page);
        next = gb_lay_out_chart(&figure, chart, next);
        if (gb_figure_save(&figure, folder, image.name))
            return gb_failure();
    } while (next);
    return GB_OK;
}

static gb_status run_gnuplot(const char *folder, const gb_image *images, size_t count) {
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(arguments, g_strdup("gnuplot"));
    /* The user's ~/.gnuplot would make the image differ from machine to machine. */
    g_ptr_array_add(arguments, g_strdup("--default-settings"));
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(arguments, g_strdup_printf("%s.gp", images[i].name));
    g_ptr_array_add(arguments, NULL);
    /* Our scripts are UTF-8, and in another locale gnuplot warns that it cannot convert them. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C.UTF-8", true);
    g_autoptr(GError) error = NULL;
    g_autofree char *printed = NULL;
    int outcome = 0;
    g_spawn_sync(folder, (char **)arguments->pdata, environment, G_SPAWN_SEARCH_PATH, NULL, NULL,
                 &printed, NULL, &outcome, &error);
    if (g_error_matches(error, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
        return gb_fail(GB_UNSUPPORTED, "plots need gnuplot, which is not on the PATH; on Debian or "
                                       "Ubuntu: sudo apt-get install gnuplot-nox");
    if (error)
        return gb_fail(GB_FAILED, "cannot start gnuplot: %s", error->message);
    fputs(printed, stderr);
    return outcome ? gb_fail(GB_FAILED, "gnuplot could not draw the plots in %s", folder) : GB_OK;
}

gb_status gb_render_charts(const GPtrArray *charts, const gb_page *page, const char *folder,
                           GArray *images) {
    for (size_t i = 0; i < charts->len; i++)
        if (write_figures(charts->pdata[i], page, folder, images))
            return gb_failure();
    /* Starting gnuplot costs five times as much as a plot. Scripts that share a start look the
     * same, but their images can differ in a few bytes from those that they draw alone. */
    size_t batch = page->is_embedded ? MOST_SCRIPTS : 1;
    for (size_t i = 0; i < images->len; i += batch)
        if (run_gnuplot(folder, &g_array_index(images, gb_image, i), MIN(batch, images->len - i)))
            return gb_failure();
    return GB_OK;
}
