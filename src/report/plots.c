/* Each plot is drawn twice, since one made for a desk is too small to read on a phone. As images
 * they can run nothing, whatever their text. */
#include "base/files.h"
#include "report/report.h"

enum { MOST_CHARTS = 120, LARGEST_IMAGE = 1 << 28 };

static const gb_page desk = {.width = 880, .font = 13, .is_embedded = true},
                     phone = {.width = 360, .font = 11, .is_embedded = true};

/* Those that span cases come first, and then whole cases while there is room. */
gb_status gb_draw_charts(gb_report *report) {
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (size_t i = 0; i <= report->study->case_count && chosen->len < MOST_CHARTS; i++) {
        const gb_study_case *owner = i ? &report->study->cases[i - 1] : NULL;
        GB_EACH_CHART (chart, report->plots)
            if ((*chart)->owner == owner && (owner || chosen->len < MOST_CHARTS))
                g_ptr_array_add(chosen, *chart);
    }
    if (!gb_render_charts(chosen, &desk, gb_intern("%s/desk", report->folder)))
        return gb_render_charts(chosen, &phone, gb_intern("%s/phone", report->folder));
    report->obstacle = gb_intern("%s", gb_error_message());
    return gb_failure() == GB_UNSUPPORTED ? GB_OK : gb_failure();
}

static gb_status write_source(gb_report *report, const char *size, const char *name) {
    g_autofree char *image = NULL;
    size_t bytes = 0;
    if (gb_read_file(gb_intern("%s/%s/%s.svg", report->folder, size, name), LARGEST_IMAGE, &image,
                     &bytes))
        return gb_failure();
    g_autofree char *digits = g_base64_encode((const guchar *)image, bytes);
    g_string_append_printf(report->html, "data:image/svg+xml;base64,%s", digits);
    return GB_OK;
}

gb_status gb_html_figures(gb_report *report, const gb_chart *chart) {
    GB_EACH (name, (const char **)chart->images->pdata, report->obstacle ? 0 : chart->images->len) {
        HTML(chart->is_summary ? "<figure>" : "<figure><figcaption>%s</figcaption>\n",
             chart->caption);
        HTML("<picture><source media=\"(max-width: 640px)\" srcset=\"");
        if (write_source(report, "phone", *name))
            return gb_failure();
        HTML("\">\n<img alt=\"%s: %s\" src=\"", chart->caption, chart->title);
        if (write_source(report, "desk", *name))
            return gb_failure();
        HTML("\"></picture></figure>\n");
    }
    return GB_OK;
}

gb_status gb_html_plots(gb_report *report) {
    if (report->obstacle) {
        HTML("<p>There are none here: %s</p>\n", report->obstacle);
        return GB_OK;
    }
    size_t left_out = 0, cases = 0;
    for (size_t i = 0; i <= report->study->case_count; i++) {
        const gb_study_case *owner = i ? &report->study->cases[i - 1] : NULL;
        size_t drawn = 0;
        GB_EACH_CHART (chart, report->plots) {
            if ((*chart)->owner != owner || (*chart)->is_summary)
                continue;
            left_out += (*chart)->images->len == 0;
            if (owner && (*chart)->images->len && drawn++ == 0)
                HTML("<details class=\"case\"%s><summary>%s</summary>\n", cases++ ? "" : " open",
                     owner->title);
            if (gb_html_figures(report, *chart))
                return gb_failure();
        }
        if (drawn)
            HTML("</details>\n");
    }
    HTML("<p class=\"faint\">");
    if (left_out)
        HTML("%zu more plots are left out; <code>--case</code> chooses among them. ", left_out);
    HTML("<code>gpubench plot --kind all</code> draws these as SVG, PNG or PDF, with their scripts "
         "and data.</p>\n");
    return GB_OK;
}
