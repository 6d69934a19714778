/* From charts to image files, through gnuplot. */
#include <math.h>
#include <string.h>

#include "base/files.h"
#include "format/format.h"
#include "plot/figure.h"

enum { LONGEST_SUBJECT = 160, LONGEST_VARIETY = 40, MOST_SCRIPTS = 256 };

const char *const gb_image_extensions[] = {
    [GB_IMAGE_SVG] = "svg", [GB_IMAGE_PNG] = "png", [GB_IMAGE_PDF] = "pdf"};

/* The scales make text, lines and points take the same share of the page in each format. */
static const char *terminal(const gb_page *page) {
    double weight = page->font / 13, zoom = page->width < 800 ? 4 : 2;
    if (page->format == GB_IMAGE_SVG)
        return gb_intern("svg size width, height linewidth %.3g dashlength 1.4", weight);
    if (page->format == GB_IMAGE_PNG)
        return gb_intern(
            "pngcairo size %g * width, %g * height fontscale %g linewidth %.3g pointscale %g", zoom,
            zoom, 0.75 * zoom, weight * zoom, zoom);
    return gb_intern(
        "pdfcairo size width / 96.0, height / 96.0 fontscale 0.5625 linewidth %.3g pointscale 0.8",
        1.5 * weight);
}

static gb_status save(const gb_figure *figure, const char *folder, const char *name) {
    const gb_page *page = figure->page;
    g_autofree char *script = g_strdup_printf(
        "# To redraw, run in this folder: gnuplot %s.gp\n"
        "reset\n"
        "data = \"%s.dat\"\n"
        "width = %g; height = %g\n"
        "across(pixels) = real(pixels) / width; down(pixels) = 1 - real(pixels) / height\n"
        "set encoding utf8\n"
        "set terminal %s \\\n    noenhanced font \"sans-serif,%g\" background \"white\"\n"
        "set output \"%s.%s\"\n"
        "unset key; set clip two; set errorbars %.2g\n"
        "set border 3 back linecolor \"#888888\"\n"
        "set multiplot\n"
        "%s"
        "unset multiplot\n"
        "unset output\n",
        name, name, page->width, ceil(figure->bottom + figure->left), terminal(page), page->font,
        name, gb_image_extensions[page->format], page->font / 13, figure->script->str);
    if (gb_write_file(gb_intern("%s/%s.gp", folder, name), script, strlen(script)))
        return gb_failure();
    return gb_write_file(gb_intern("%s/%s.dat", folder, name), figure->data->str,
                         figure->data->len);
}

/* SUBJECT.KIND[-VARIETY][.NUMBER], which is safe in a path and in a script. A subject that is cut
 * short gets a digest. Some file systems ignore the case of letters. */
static const char *new_name(const gb_chart *chart, GHashTable *taken) {
    const char *name = gb_intern_owned(gb_harmless_name(chart->subject, LONGEST_SUBJECT));
    size_t length = strlen(chart->subject);
    if (length > LONGEST_SUBJECT)
        name = gb_intern("%s-%.8s", name, gb_digest_bytes(chart->subject, length).hex);
    g_autofree char *variety =
        gb_harmless_name(chart->variety ? chart->variety : "", LONGEST_VARIETY);
    const char *plain = name = gb_intern("%s.%s", name, gb_join(chart->kind, "-", variety));
    for (int number = 2; !g_hash_table_add(taken, g_ascii_strdown(name, -1)); number++)
        name = gb_intern("%s.%d", plain, number);
    return name;
}

static gb_status write_figures(gb_chart *chart, const gb_page *page, const char *folder,
                               GHashTable *taken) {
    double margin = page->font < GB_SCREEN_FONT ? 0.4 * page->font : page->font;
    size_t next = 0;
    g_ptr_array_set_size(chart->images, 0);
    do {
        g_autoptr(GString) script = g_string_new(NULL), data = g_string_new(NULL);
        gb_figure figure = {page,
                            chart,
                            .em = page->font,
                            .line = 1.4 * page->font,
                            .left = margin,
                            .right = page->width - margin,
                            .bottom = margin,
                            .script = script,
                            .data = data};
        next = gb_lay_out_chart(&figure, next);
        if (save(&figure, folder, gb_keep(chart->images, (char *)new_name(chart, taken))))
            return gb_failure();
    } while (next);
    return GB_OK;
}

static gb_status run_gnuplot(const char *folder, const char *const *names, size_t count) {
    g_autoptr(GPtrArray) arguments = gb_new_memory();
    gb_keep_text(arguments, "gnuplot");
    /* The user's ~/.gnuplot would make the image differ from machine to machine. */
    gb_keep_text(arguments, "--default-settings");
    GB_EACH (name, names, count)
        gb_keep_text(arguments, "%s.gp", *name);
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

gb_status gb_render_charts(const GPtrArray *charts, const gb_page *page, const char *folder) {
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    GB_EACH (chart, (gb_chart **)charts->pdata, charts->len) {
        if (write_figures(*chart, page, folder, taken))
            return gb_failure();
        g_ptr_array_extend(names, (*chart)->images, NULL, NULL);
    }
    /* Starting gnuplot costs five times as much as a plot. Scripts that share a start look the
     * same, but their images can differ in a few bytes from those that they draw alone. */
    size_t batch = page->is_embedded ? MOST_SCRIPTS : 1;
    for (size_t i = 0; i < names->len; i += batch)
        if (run_gnuplot(folder, (const char **)names->pdata + i, MIN(batch, names->len - i)))
            return gb_failure();
    return GB_OK;
}
