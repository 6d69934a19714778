/* Each plot is drawn twice, since one made for a desk is too small to read on a phone. As images
 * they can run nothing, whatever their text. */
#include <stdlib.h>

#include "base/files.h"
#include "report/html/sections.h"
#include "report/plot/render.h"

enum { WIDE, NARROW, SIZES };
enum { MOST_CHARTS = 120, LARGEST_IMAGE = 1 << 28 };

static const gb_page pages[SIZES] = {[WIDE] = {.width = 880, .font = 13, .is_embedded = true},
                                     [NARROW] = {.width = 360, .font = 11, .is_embedded = true}};

typedef struct {
    char *folders[SIZES];
    gb_list images[SIZES]; /* the same charts, in the same order */
} drawings;

static void write_base64(const unsigned char *bytes, size_t size, FILE *out) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t i = 0; i < size; i += 3) {
        unsigned group = 0;
        for (size_t j = 0; j < 3; j++)
            group = group << 8 | (i + j < size ? bytes[i + j] : 0);
        for (size_t j = 0; j < 4; j++)
            fputc_unlocked(i + j <= size ? digits[group >> (18 - 6 * j) & 63] : '=', out);
    }
}

static gb_status write_source(const drawings *drawn, int size, size_t index, FILE *out) {
    char *path = gb_format("%s/%s.svg", drawn->folders[size],
                           ((gb_image *)drawn->images[size].items)[index].name);
    char *image = NULL;
    size_t bytes = 0;
    gb_status status = gb_read_file(path, LARGEST_IMAGE, &image, &bytes);
    fputs("data:image/svg+xml;base64,", out);
    if (!status)
        write_base64((unsigned char *)image, bytes, out);
    free(image);
    free(path);
    return status;
}

/* Of one case, or for NULL those that span several. */
static gb_status write_figures(const drawings *drawn, const gb_study_case *problem, FILE *out) {
    const gb_image *image = drawn->images[WIDE].items;
    for (size_t i = 0; i < drawn->images[WIDE].count; i++, image++) {
        const gb_chart *chart = image->chart;
        if (chart->owner != problem)
            continue;
        gb_markup(out, "<figure><figcaption>%s</figcaption>\n", gb_kind_caption(chart->kind));
        fputs("<picture><source media=\"(max-width: 640px)\" srcset=\"", out);
        if (write_source(drawn, NARROW, i, out))
            return gb_failure();
        gb_markup(out, "\">\n<img alt=\"%s: %s\" src=\"", gb_kind_caption(chart->kind),
                  chart->title);
        if (write_source(drawn, WIDE, i, out))
            return gb_failure();
        fputs("\"></picture></figure>\n", out);
    }
    return GB_OK;
}

static size_t count_charts(const gb_list *charts, const gb_study_case *problem) {
    size_t count = 0;
    for (size_t i = 0; i < charts->count; i++)
        count += ((gb_chart *)charts->items)[i].owner == problem;
    return count;
}

/* Those that span cases come first, and then whole cases while there is room. */
static gb_list choose_charts(const gb_report *report) {
    gb_list chosen = {.item_size = sizeof(gb_chart)};
    const gb_chart *charts = report->charts->items;
    for (size_t i = 0; i <= report->study->case_count && chosen.count < MOST_CHARTS; i++) {
        const gb_study_case *owner = i ? &report->study->cases[i - 1] : NULL;
        for (size_t j = 0; j < report->charts->count; j++)
            if (charts[j].owner == owner && (owner || chosen.count < MOST_CHARTS))
                gb_list_add(&chosen, &charts[j]);
    }
    return chosen;
}

static gb_status write_all(const gb_report *report, const gb_list *chosen, const drawings *drawn) {
    const gb_study *study = report->study;
    FILE *out = report->out;
    if (write_figures(drawn, NULL, out))
        return gb_failure();
    const char *state = " open";
    for (const gb_study_case *problem = study->cases; problem < study->cases + study->case_count;
         problem++) {
        if (count_charts(chosen, problem) == 0)
            continue;
        gb_markup(out, "<details class=\"case\"%s><summary>%s</summary>\n", state, problem->title);
        state = "";
        if (write_figures(drawn, problem, out))
            return gb_failure();
        fputs("</details>\n", out);
    }
    fputs("<p class=\"faint\">", out);
    if (chosen->count < report->charts->count)
        gb_markup(out, "%zu more plots are left out; <code>--case</code> chooses among them. ",
                  report->charts->count - chosen->count);
    fputs("<code>gpubench plot</code> draws these as SVG, PNG or PDF, with their scripts and "
          "data.</p>\n",
          out);
    return GB_OK;
}

gb_status gb_html_plots(const gb_report *report) {
    gb_list chosen = choose_charts(report);
    drawings drawn = {0};
    gb_status status = GB_OK;
    for (int size = 0; size < SIZES && !status; size++)
        if (gb_temporary_folder(&drawn.folders[size]) ||
            gb_render_charts(&chosen, &pages[size], drawn.folders[size], &drawn.images[size]))
            status = gb_failure();
    if (status == GB_UNSUPPORTED)
        gb_markup(report->out, "<p>There are none here: %s</p>\n", gb_error_message());
    if (!status)
        status = write_all(report, &chosen, &drawn);
    for (int size = 0; size < SIZES; size++) {
        gb_free_images(&drawn.images[size]);
        gb_remove_folder(drawn.folders[size]);
    }
    gb_list_free(&chosen);
    return status;
}
