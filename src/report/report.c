#include "report/report.h"

#include "base/files.h"

extern const gb_embedded_file gb_embedded_style[];

/* ---- Plots. Each is drawn twice, since one made for a desk is too small to read on a phone. As
 * images they can run nothing, whatever their text ---- */

enum { MOST_CHARTS = 120, LARGEST_IMAGE = 1 << 28 };

static const gb_page desk = {.width = 880, .font = 13, .is_embedded = true},
                     phone = {.width = 360, .font = 11, .is_embedded = true};

/* Those that span cases come first, and then whole cases while there is room. */
static gb_status draw_charts(gb_report *report) {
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

static gb_status write_plots(gb_report *report) {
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

/* ---- The page ---- */

static const struct {
    const char *id, *heading;
    gb_html_section *write;
    bool is_of_run;
} sections[] = {
    {"findings", "Findings", gb_html_findings, false},
    {"agreement", "Agreement", gb_html_agreement, false},
    {"plots", "Plots", write_plots, false},
    {"tables", "Tables", gb_html_tables, false},
    {"environment", "Environment", gb_html_environment, true},
    {"method", "Method", gb_html_method, true},
    {"replay", "Replay", gb_html_replay, true},
};

/* The policy forbids scripts and anything from outside the file. */
static void write_head(gb_report *report, const char *title) {
    const gb_study *study = report->study;
    const char *runs = "";
    GB_EACH (run, study->runs, study->run_count)
        runs = gb_join(runs, ", ", run->name);
    title = title ? title : gb_intern("gpubench: %s", runs);
    HTML("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
         "<meta http-equiv=\"Content-Security-Policy\" "
         "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
         "<title>%s</title>\n<style>\n",
         title);
    g_string_append(report->html, gb_embedded_style->text);
    HTML("</style>\n</head>\n<body>\n<header>\n<h1>%s</h1>\n<ul class=\"flow\"><li "
         "class=\"faint\">%s of %s</li>",
         title, gb_counted((int64_t)study->entry_count, "result").text,
         gb_counted((int64_t)study->case_count, "case").text);
    GB_EACH (device, study->devices, study->device_count)
        gb_html_device(report, "li", *device, true);
    HTML("</ul>\n<nav><ul class=\"flow\">");
    GB_EACH (section, sections, G_N_ELEMENTS(sections))
        HTML("<li><a href=\"#%s\">%s</a></li>", section->id, section->heading);
    HTML("</ul></nav>\n</header>\n<main>\n");
}

static gb_status write_sections(gb_report *report) {
    GB_EACH (section, sections, G_N_ELEMENTS(sections)) {
        size_t parts = section->is_of_run ? report->study->run_count : 1;
        HTML("<section id=\"%s\">\n<h2>%s</h2>\n", section->id, section->heading);
        GB_EACH (run, report->study->runs, parts) {
            report->run = run;
            if (parts > 1)
                HTML("<h3>%s</h3>\n", run->name);
            if (section->write(report))
                return gb_failure();
        }
        HTML("</section>\n");
    }
    HTML("</main>\n</body>\n</html>\n");
    return GB_OK;
}

gb_status gb_write_report(const gb_plot_request *request, FILE *listing) {
    gb_plot_request all = *request;
    all.charts.kinds = all.charts.kinds ? all.charts.kinds : "all";
    g_auto(gb_plots) plots = {0};
    g_autoptr(gb_folder) folder = NULL;
    if (gb_plots_open(&all, &plots) || gb_study_load_convergence(&plots.study) ||
        gb_temporary_folder(&folder))
        return gb_failure();
    g_autoptr(GString) html = g_string_new(NULL);
    gb_report report = {&plots, &plots.study, .folder = folder, .html = html};
    write_head(&report, request->title);
    if (draw_charts(&report) || write_sections(&report) ||
        gb_write_file(request->out, html->str, html->len))
        return gb_failure();
    fprintf(listing, "%s\n", request->out);
    return report.obstacle
               ? gb_fail(GB_UNSUPPORTED, "%s has no plots: %s", request->out, report.obstacle)
               : GB_OK;
}
