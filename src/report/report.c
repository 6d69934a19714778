#include "report/report.h"

#include "base/files.h"

static const struct {
    const char *id, *heading;
    gb_html_section *write;
    bool is_of_run;
} sections[] = {
    {"findings", "Findings", gb_html_findings, false},
    {"agreement", "Agreement", gb_html_agreement, false},
    {"plots", "Plots", gb_html_plots, false},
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
    if (gb_draw_charts(&report) || write_sections(&report) ||
        gb_write_file(request->out, html->str, html->len))
        return gb_failure();
    fprintf(listing, "%s\n", request->out);
    return report.obstacle
               ? gb_fail(GB_UNSUPPORTED, "%s has no plots: %s", request->out, report.obstacle)
               : GB_OK;
}
