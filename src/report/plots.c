/* Each plot is drawn twice, since one made for a desk is too small to read on a phone. As images
 * they can run nothing, whatever their text. */
#include "base/files.h"
#include "plot/plot.h"
#include "report/report.h"

enum { WIDE, NARROW, SIZES };
enum { MOST_CHARTS = 120, MOST_SUMMARIES = 8, LARGEST_IMAGE = 1 << 28 };

static const gb_page pages[SIZES] = {[WIDE] = {.width = 880, .font = 13, .is_embedded = true},
                                     [NARROW] = {.width = 360, .font = 11, .is_embedded = true}};

typedef struct {
    char *folders[SIZES];
    GArray *images[SIZES]; /* the same charts, in the same order */
} drawings;

static gb_status write_source(const drawings *drawn, int size, size_t index, FILE *out) {
    g_autofree char *path =
        g_strdup_printf("%s/%s.svg", drawn->folders[size],
                        g_array_index(drawn->images[size], gb_image, index).name);
    g_autofree char *image = NULL;
    size_t bytes = 0;
    if (gb_read_file(path, LARGEST_IMAGE, &image, &bytes))
        return gb_failure();
    g_autofree char *digits = g_base64_encode((const guchar *)image, bytes);
    fprintf(out, "data:image/svg+xml;base64,%s", digits);
    return GB_OK;
}

/* Of one case, or for NULL those that span several. */
static gb_status write_figures(const drawings *drawn, const gb_study_case *problem, FILE *out) {
    for (size_t i = 0; i < drawn->images[WIDE]->len; i++) {
        const gb_chart *chart = g_array_index(drawn->images[WIDE], gb_image, i).chart;
        if (chart->owner != problem)
            continue;
        gb_markup(out, chart->is_summary ? "<figure>" : "<figure><figcaption>%s</figcaption>\n",
                  chart->caption);
        fputs("<picture><source media=\"(max-width: 640px)\" srcset=\"", out);
        if (write_source(drawn, NARROW, i, out))
            return gb_failure();
        gb_markup(out, "\">\n<img alt=\"%s: %s\" src=\"", chart->caption, chart->title);
        if (write_source(drawn, WIDE, i, out))
            return gb_failure();
        fputs("\"></picture></figure>\n", out);
    }
    return GB_OK;
}

/* Those that span cases come first, and then whole cases while there is room. */
static GPtrArray *choose_charts(const gb_report *report) {
    GPtrArray *chosen = g_ptr_array_new();
    for (size_t i = 0; i <= report->study->case_count && chosen->len < MOST_CHARTS; i++) {
        const gb_study_case *owner = i ? &report->study->cases[i - 1] : NULL;
        for (size_t j = 0; j < report->charts->len; j++) {
            gb_chart *chart = report->charts->pdata[j];
            if (!chart->is_summary && chart->owner == owner && (owner || chosen->len < MOST_CHARTS))
                g_ptr_array_add(chosen, chart);
        }
    }
    return chosen;
}

static GPtrArray *summary_charts(const gb_report *report) {
    GPtrArray *chosen = g_ptr_array_new();
    for (size_t i = 0; i < report->charts->len && chosen->len < MOST_SUMMARIES; i++)
        if (((gb_chart *)report->charts->pdata[i])->is_summary)
            g_ptr_array_add(chosen, report->charts->pdata[i]);
    return chosen;
}

static gb_status write_cases(const gb_study *study, const drawings *drawn, FILE *out) {
    const char *state = " open";
    GB_EACH (problem, study->cases, study->case_count) {
        bool has_charts = false;
        GB_EACH_IN (const gb_image, image, drawn->images[WIDE])
            has_charts |= image->chart->owner == problem;
        if (!has_charts)
            continue;
        gb_markup(out, "<details class=\"case\"%s><summary>%s</summary>\n", state, problem->title);
        state = "";
        if (write_figures(drawn, problem, out))
            return gb_failure();
        fputs("</details>\n", out);
    }
    return GB_OK;
}

static gb_status write_charts(const gb_report *report, const GPtrArray *chosen) {
    g_autoptr(GArray) wide = GB_ARRAY_OF(gb_image), narrow = GB_ARRAY_OF(gb_image);
    drawings drawn = {.images = {[WIDE] = wide, [NARROW] = narrow}};
    gb_status status = GB_OK;
    for (int size = 0; size < SIZES && !status; size++)
        if (gb_temporary_folder(&drawn.folders[size]) ||
            gb_render_charts(chosen, &pages[size], drawn.folders[size], drawn.images[size]))
            status = gb_failure();
    if (!status && (write_figures(&drawn, NULL, report->out) ||
                    write_cases(report->study, &drawn, report->out)))
        status = gb_failure();
    for (int size = 0; size < SIZES; size++)
        gb_remove_folder(drawn.folders[size]);
    return status;
}

gb_status gb_html_summary_plots(const gb_report *report) {
    g_autoptr(GPtrArray) chosen = summary_charts(report);
    gb_status status = write_charts(report, chosen);
    return status == GB_UNSUPPORTED ? GB_OK : status;
}

gb_status gb_html_plots(const gb_report *report) {
    g_autoptr(GPtrArray) chosen = choose_charts(report), summaries = summary_charts(report);
    FILE *out = report->out;
    gb_status status = write_charts(report, chosen);
    if (status == GB_UNSUPPORTED)
        gb_markup(out, "<p>There are none here: %s</p>\n", gb_error_message());
    if (status)
        return status;
    size_t left_out = report->charts->len - chosen->len - summaries->len;
    fputs("<p class=\"faint\">", out);
    if (left_out)
        gb_markup(out, "%zu more plots are left out; <code>--case</code> chooses among them. ",
                  left_out);
    fputs("<code>gpubench plot --kind all</code> draws these as SVG, PNG or PDF, with their "
          "scripts and "
          "data.</p>\n",
          out);
    return GB_OK;
}
